"""The regulons of a ranking that do not come from an organism: a user's network, or co-expression."""

from typing import Any

import numpy as np
import pandas as pd

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError
from genewire.core import storage
from genewire.core.dataset import Dataset
from genewire.core.edge_table import fill_edge_signs
from genewire.differential.ranking.design import RankingDesign
from genewire.differential.scoring.model import RegulatorModel, build_regulator_model
from genewire.inference.activity_network import read_directed_edges
from genewire.io.organisms import Organism
from genewire.preprocessing.matching import GeneMatcher
from genewire.preprocessing.options import DataOptions
from genewire.stats.linear_model import Term
from genewire.stats.selectors import select_rows
from genewire.stats.standardize import normalize_rows

INFERRED_TARGET_COUNT = 50  # per regulator, as in SCENIC's top-50 modules
# The size of the submatrix in which correlations are computed. It bounds the time and the memory.
MAX_INFERENCE_SAMPLE_COUNT = 5000
MAX_INFERRED_REGULATOR_COUNT = 2000
MAX_CANDIDATE_TARGET_COUNT = 4000
MAX_TARGET_FRACTION = 0.1  # of the candidate targets, so that regulons differ in a small panel
MIN_INFERRED_TARGET_COUNT = 5
SAMPLES_PER_BLOCK = 500


def read_network_edges(network: Any, options: DataOptions) -> pd.DataFrame:
    """Return the columns regulator, sign and weight of `network`, and each column that names its targets."""
    edges = read_directed_edges(network, options)
    magnitudes = edges.score.abs() if "score" in edges else pd.Series(1.0, edges.index)
    weights = magnitudes.fillna(magnitudes.median()).fillna(1)
    return edges.filter(like="target").assign(
        regulator=edges.regulator.astype(str), sign=fill_edge_signs(edges), weight=weights
    )


def match_network(edges: pd.DataFrame, dataset: Dataset, organism: Organism | None) -> pd.DataFrame:
    """Return `edges` with the names of `dataset` wherever exactly one gene matches."""
    matcher = GeneMatcher([*dataset.genes, *dataset.left_out], dataset.aliases)

    def rename_genes(column: pd.Series) -> pd.Series:
        names = column.astype(str).unique().tolist()
        symbols = names if organism is None else organism.to_symbols(names)
        matches = [
            matcher.find(name) or matcher.find(symbol) for name, symbol in zip(names, symbols, strict=True)
        ]
        renamed = {
            name: genes[0] if len(genes) == 1 else name for name, genes in zip(names, matches, strict=True)
        }
        return column.astype(str).map(renamed)

    target_columns = [rename_genes(column) for _, column in edges.filter(like="target").items()]
    targets = max(target_columns, key=lambda column: column.isin(matcher.genes).sum())
    return edges[["sign", "weight"]].assign(regulator=rename_genes(edges.regulator), target=targets)


def build_curated_weights(model: RegulatorModel, organism: Organism, network: pd.DataFrame | None) -> Any:
    """Return the weights of CollecTRI and `network` alone, in the shape of `model.target_weights`."""
    edges = organism.collectri if network is None else pd.concat([network, organism.collectri])
    try:
        curated = build_regulator_model(model.genes, None, edges)
    except GenewireError:  # No regulator has enough curated targets among the genes.
        return None
    return select_rows(
        curated.target_weights, pd.Index(curated.regulators).get_indexer(pd.Index(model.regulators))
    )


def infer_regulons(dataset: Dataset, design: RankingDesign) -> pd.DataFrame:
    """Return each candidate regulator's most correlated genes, as edges with a sign and a weight.

    The correlations are partial to the covariates and, in cells, to depth. The groups are not used, so the
    regulons cannot favour the comparison on which they are tested.
    """
    order = np.arange(len(dataset.values)) if dataset.sample_ranks is None else dataset.sample_ranks.argsort()
    rows = np.sort(np.random.default_rng(0).permutation(order)[:MAX_INFERENCE_SAMPLE_COUNT])
    variances = storage.compute_column_variances(dataset.values)
    regulators = _select_by_variance(dataset.regulator_indices, variances, MAX_INFERRED_REGULATOR_COUNT)
    targets = _select_by_variance(np.arange(len(variances)), variances, MAX_CANDIDATE_TARGET_COUNT)
    columns = np.union1d(regulators, targets)
    blocks = np.array_split(rows, len(rows) // SAMPLES_PER_BLOCK + 1)
    values = np.vstack([dataset.values[block][:, columns].astype(np.float32) for block in blocks])

    nuisance = design.covariates[rows]
    if design.has_cells and dataset.size_factors is not None:
        nuisance = np.column_stack([nuisance, np.log(dataset.size_factors[rows])])
    basis = Term.from_design(np.zeros(len(rows)), nuisance).nuisance_basis.astype(np.float32)
    values -= basis @ (basis.T @ values)
    standardized = normalize_rows(values.T)
    correlations = (
        standardized[columns.searchsorted(regulators)] @ standardized[columns.searchsorted(targets)].T
    )
    correlations[regulators[:, None] == targets] = 0

    target_count = int(
        np.clip(MAX_TARGET_FRACTION * len(targets), MIN_INFERRED_TARGET_COUNT, INFERRED_TARGET_COUNT)
    )
    best_columns = np.argsort(-np.abs(correlations), axis=1, kind="stable")[:, :target_count]
    strengths = np.take_along_axis(correlations, best_columns, axis=1).ravel()
    genes = np.array(dataset.genes, object)
    return pd.DataFrame(
        {
            "regulator": genes[regulators].repeat(best_columns.shape[1]),
            "target": genes[targets[best_columns.ravel()]],
            "sign": np.sign(strengths).astype(int),
            "weight": np.abs(strengths),
        }
    )


def _select_by_variance(indices: Ints, variances: Floats, count: int) -> Ints:
    """Return the `count` gene `indices` with the largest `variances`, in ascending order."""
    return np.sort(indices[np.argsort(-variances[indices], kind="stable")[:count]])
