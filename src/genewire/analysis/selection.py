"""The selection of edges: significant, supported, and not explained by a path through a third gene."""

import numpy as np
import pandas as pd

from genewire._util.arrays import Bools, Ints
from genewire._util.parallel import split_into_blocks
from genewire.core.dataset import Dataset
from genewire.stats.correlation import compute_partial_correlations

MIN_SUPPORT = 0.6  # chosen together with the support cutoff, on simulations (docs/trust.md)
MAX_NULL_CORRELATION_Z = 2  # a correlation within this many standard errors of 0 counts as absent
MIN_SUM_OF_SQUARES = 1e-300  # avoids division by zero for a constant gene
BLOCK_VALUE_COUNT = 2**22


def add_selection_columns(edges: pd.DataFrame, dataset: Dataset, max_q: float) -> pd.DataFrame:
    """Return `edges` with the columns `selected` and `via`, the intermediate gene of an indirect edge.

    Args:
        edges: An edge table, strongest first, with the columns `support` and `q_value`.
        dataset: The data that the edges were inferred from.
        max_q: The largest q-value of a selected edge.
    """
    is_candidate = (edges.q_value <= max_q) & (edges.support >= MIN_SUPPORT)
    via = find_intermediate_genes(edges[is_candidate], dataset).reindex(edges.index)
    return edges.assign(selected=is_candidate & via.isna(), via=via)


def find_intermediate_genes(edges: pd.DataFrame, dataset: Dataset) -> pd.Series:
    """Return the intermediate gene of each indirect edge among `edges` (strongest first), by their index.

    The target's best regulator is an intermediate if both endpoints have a stronger edge with it, and their
    first-order partial correlation given it vanishes. Only edges between two candidate regulators are tested:
    for a gene that is only a target, a second regulator that correlates with the first is too often real.
    """
    gene_columns = {gene: column for column, gene in enumerate(dataset.genes)}
    candidate_regulators = {dataset.genes[column] for column in dataset.regulator_indices}
    pair_scores: dict[frozenset[str], float] = {}
    best_regulators: dict[str, str] = {}
    for regulator, target, score, directed in edges[["regulator", "target", "score", "directed"]].to_numpy():
        pair_scores.setdefault(frozenset((regulator, target)), score)
        best_regulators.setdefault(target, regulator)
        if not directed:
            best_regulators.setdefault(regulator, target)

    def get_pair_score(first: str, second: str) -> float:
        return pair_scores.get(frozenset((first, second)), -np.inf)

    records = []
    for edge, regulator, target, directed in edges[["regulator", "target", "directed"]].itertuples():
        if target not in candidate_regulators:
            continue
        for endpoint in [target] if directed else [target, regulator]:
            via = best_regulators[endpoint]
            path_score = min(get_pair_score(via, regulator), get_pair_score(via, target))
            if path_score > get_pair_score(regulator, target):
                records.append((edge, via, gene_columns[regulator], gene_columns[target], gene_columns[via]))
    triples = pd.DataFrame(records, columns=["edge", "via", "x", "y", "z"])
    if records:
        triples = triples[_is_conditionally_uncorrelated(dataset, triples[["x", "y", "z"]].to_numpy().T)]
    return triples.drop_duplicates("edge").set_index("edge").via.astype(object).rename_axis(None)


def _is_conditionally_uncorrelated(dataset: Dataset, triples: Ints) -> Bools:
    """Return whether x and y are correlated, but not given z, for `triples` (3 × triples) of x, y and z.

    It reads the samples once, in blocks.
    """
    genes, gene_indices = np.unique(triples, return_inverse=True)
    sample_count = len(dataset.values)
    origin = dataset.values[0][genes].astype(float)  # subtracting it avoids cancellation in the covariances
    sums = np.zeros(triples.shape)
    products = np.zeros((3, *triples.shape))
    for rows in split_into_blocks(sample_count, BLOCK_VALUE_COUNT // triples.size):
        block = (dataset.values[rows, genes] - origin).T[gene_indices.reshape(triples.shape)]
        sums += block.sum(axis=2)
        products += np.einsum("ats,bts->abt", block, block)
    products -= sums * sums[:, None] / sample_count
    norms = np.sqrt(np.einsum("aat->at", products).clip(MIN_SUM_OF_SQUARES))
    correlations = products / norms / norms[:, None]  # 3 × 3 × triples

    partial_correlations = compute_partial_correlations(
        correlations[0, 1], correlations[0, 2], correlations[1, 2]
    )
    threshold = MAX_NULL_CORRELATION_Z / np.sqrt(sample_count)
    return (np.abs(correlations[0, 1]) > threshold) & (np.abs(partial_correlations) <= threshold)
