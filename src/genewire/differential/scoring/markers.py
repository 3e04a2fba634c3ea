"""Recognition of marker tables, which compare each group of cells with all other cells.

In such a table, a group's decreases are the other groups' markers, so they point to the other groups'
regulators. Seurat and scanpy write the same columns for comparisons with a control, whose decreases matter.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

MAX_PROBED_DECREASE_COUNT = 100
GENES_PER_PROBED_DECREASE = 30  # in a small panel, only the few strongest decreases are more than noise
MIN_MIRRORED_RATIO = 0.5  # a decrease is mirrored by an increase of at least this fraction of its magnitude
# In two sets of blood cells, the fraction was 0.81 to 1 for markers of 2 to 20 clusters. It was at most 0.07
# for knock-outs or cell types against a control, and for a stimulus within each cell type.
MIN_MIRRORED_FRACTION = 0.5


def has_mirrored_decreases(rows: "pd.DataFrame") -> bool:
    """Return whether most of the strongest decreases in `rows` are strong increases in another group.

    `rows` has the columns `gene` and `statistic`, and at most one row per gene and group.
    """
    max_statistics = rows.groupby("gene").statistic.max()
    probed_count = min(len(max_statistics) // GENES_PER_PROBED_DECREASE + 1, MAX_PROBED_DECREASE_COUNT)
    decreases = rows[rows.statistic < 0].nsmallest(probed_count, "statistic")
    is_mirrored = decreases.gene.map(max_statistics) >= -MIN_MIRRORED_RATIO * decreases.statistic
    return bool(is_mirrored.sum() > MIN_MIRRORED_FRACTION * len(decreases))
