"""Detection of whether the regulators of a network matrix are its rows or its columns.

The first of these that applies decides, and otherwise the error asks for `--regulators-in`:

1. `--regulators-in`, or a first field such as "regulator", "TF" or "target", which describes the rows.
2. The matrix is symmetric, so the side does not matter.
3. One side's names are a subset of the other's.
4. One side matches the regulator list much better.
5. Far fewer genes on one side hold most of the edges.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.core.edge_table import reverse_edges

MATRIX_FORMAT = "matrix"  # `attrs["format"]` of a matrix whose orientation is not yet decided

# A side has the regulators if more than this fraction of its connected genes are listed as regulators, and
# the fraction exceeds that of the other side by this factor.
_MIN_LISTED_FRACTION = 0.5
_MIN_LISTED_RATIO = 1.5
# Otherwise, it has them if its effective number of genes is smaller by this factor. A square matrix usually
# has the regulators in rows, so that conclusion needs less evidence.
_MIN_EFFECTIVE_COUNT_RATIO = 3
_MIN_EFFECTIVE_COUNT_RATIO_FOR_SQUARE_ROWS = 1.5
_SIDE_PAIRS = (("rows", "columns"), ("columns", "rows"))


def orient_matrix_edges(edges: pd.DataFrame, option: str, regulators: Collection[str] = ()) -> pd.DataFrame:
    """Return the edges of a matrix from regulator to target. Edges in any other format are unchanged.

    Args:
        edges: The edges as read. `attrs["format"]` receives the orientation and the reason for it.
        option: The command-line option that specifies the orientation, for the error message.
        regulators: Those of the matrix's names that are known to be regulators.

    Raises:
        GenewireError: If the orientation was not specified and cannot be inferred.
    """
    if edges.attrs["format"] != MATRIX_FORMAT:
        return edges
    side = edges.attrs["regulators_in"]
    reason = "as specified"
    if not side:
        side, reason = _infer_regulator_side(edges, option, regulators)
    if side == "columns":
        edges = reverse_edges(edges)
    edges.attrs["format"] = f"matrix with regulators in {side}, {reason}"
    return edges


def _infer_regulator_side(entries: pd.DataFrame, option: str, regulators: Collection[str]) -> tuple[str, str]:
    """Return "rows" or "columns" and the reason. `entries.regulator` holds the row names."""
    names = {"rows": set(entries.regulator.unique()), "columns": set(entries.target.unique())}
    if declared_side := entries.attrs["declared_side"]:
        # The heading may refer to the other side, if the targets would be a proper subset of the regulators.
        if names[dict(_SIDE_PAIRS)[declared_side]] < names[declared_side]:
            raise _build_orientation_error(names, option)
        return declared_side, "from the heading of its row names"

    edges = entries[(entries.score != 0) & (entries.regulator.to_numpy() != entries.target.to_numpy())]
    edge_ends = {"rows": edges.regulator, "columns": edges.target}
    connected_names = {side: set(ends.unique()) for side, ends in edge_ends.items()}
    is_square = names["rows"] == names["columns"]
    if is_square and connected_names["rows"] == connected_names["columns"]:
        matrix = np.zeros((len(names["rows"]), len(names["rows"])))
        matrix[edges.regulator.cat.codes, edges.target.cat.codes] = edges.score
        if np.allclose(matrix, matrix.T):
            return "rows", "as it is symmetric"

    for side, other_side in _SIDE_PAIRS:
        if names[side] < names[other_side]:
            return side, f"as they are some of the {other_side}"

    listed_fractions = {
        side: len(genes.intersection(regulators)) / max(len(genes), 1)
        for side, genes in connected_names.items()
    }
    for side, other_side in _SIDE_PAIRS:
        if listed_fractions[side] > max(
            _MIN_LISTED_FRACTION, _MIN_LISTED_RATIO * listed_fractions[other_side]
        ):
            return side, "as they match the regulators"

    effective_counts = {side: _compute_effective_gene_count(ends) for side, ends in edge_ends.items()}
    for side, other_side in _SIDE_PAIRS:
        is_conventional = is_square and side == "rows"
        ratio = _MIN_EFFECTIVE_COUNT_RATIO_FOR_SQUARE_ROWS if is_conventional else _MIN_EFFECTIVE_COUNT_RATIO
        if effective_counts[side] * ratio <= effective_counts[other_side]:
            return side, f"as far fewer {side} than {other_side} hold most of the edges"
    raise _build_orientation_error(
        names, option, ", or write 'regulator' or 'target' above the names of the rows"
    )


def _compute_effective_gene_count(ends: pd.Series) -> float:
    """Return the inverse Simpson index of the genes' degrees, to which hubs contribute most."""
    return len(ends) ** 2 / max(float((ends.value_counts() ** 2).sum()), 1)


def _build_orientation_error(names: dict[str, set[str]], option: str, alternative: str = "") -> GenewireError:
    row_names = format_truncated_list(sorted(names["rows"]), 3)
    column_names = format_truncated_list(sorted(names["columns"]), 3)
    return GenewireError(
        f"is a matrix that does not show whether the regulators are its rows ({row_names}) or its "
        f"columns ({column_names}). Pass {option} rows (as GENIE3 writes them) or {option} "
        f"columns (as the Inferelator does){alternative}"
    )
