"""A prior: known edges to learn from, as a DataFrame with the columns PRIOR_COLUMNS."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

PRIOR_COLUMNS = ("regulator", "target", "sign", "weight")
# With fewer regulators, the targets of one are too few to serve as the negative examples of another.
MIN_REGULATOR_COUNT = 5


def find_edge_indices(prior: "pd.DataFrame", genes: Sequence[str]) -> tuple[Ints, Ints]:
    """Return the indices in `genes` of each edge's regulator and target, with -1 for an absent gene."""
    import pandas as pd

    gene_index = pd.Index(genes)
    return gene_index.get_indexer(pd.Index(prior.regulator)), gene_index.get_indexer(pd.Index(prior.target))


def contains_edges(prior: "pd.DataFrame", genes: Sequence[str], regulators: Ints, targets: Ints) -> Bools:
    """Return whether `prior` has each edge from `regulators` to `targets`, which are indices in `genes`."""
    prior_regulators, prior_targets = find_edge_indices(prior, genes)
    is_present = (prior_regulators >= 0) & (prior_targets >= 0)
    prior_keys = (prior_regulators * len(genes) + prior_targets)[is_present]
    return np.isin(regulators * len(genes) + targets, prior_keys)


def find_annotated_genes(prior: "pd.DataFrame", genes: Sequence[str]) -> Ints:
    """Return the ascending indices of the `genes` for which an edge absent from `prior` counts as negative.

    These are the prior's targets, since a gene without any known regulator may never have been studied.
    With fewer than MIN_REGULATOR_COUNT regulators, they are all genes.
    """
    if prior.regulator.nunique() < MIN_REGULATOR_COUNT:
        return np.arange(len(genes))
    _, targets = find_edge_indices(prior, genes)
    return np.setdiff1d(targets, -1)


def compute_out_degree_fractions(prior: "pd.DataFrame", genes: Sequence[str]) -> Floats:
    """Return the fraction of the annotated genes that each of `genes` regulates in `prior`.

    This is the probability of an edge from that gene when expression is ignored.
    """
    regulators, _ = find_edge_indices(prior, genes)
    out_degrees = np.bincount(regulators[regulators >= 0], minlength=len(genes))
    return out_degrees / (len(find_annotated_genes(prior, genes)) + 1)
