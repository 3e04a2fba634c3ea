"""The cross-validation of the probabilities that an analysis learns from a prior."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import limit_blas_threads
from genewire.core.dataset import Dataset
from genewire.core.prior import find_annotated_genes, find_edge_indices
from genewire.core.scores import Scores
from genewire.evaluate.metrics import RankingCurve, compare_with_degree_baseline

CROSS_VALIDATION_FOLD_COUNT = 5
PROBABILITY_BIN_EDGES = (0, 0.1, 0.3, 0.5, 0.7, 1)


class PriorCheck(NamedTuple):
    """The result of cross-validating a prior."""

    # `aupr` and `regulator_aupr` of the withheld edges, and of two baselines: `*_degree` and `*_no_prior`.
    accuracy: dict[str, float]
    # A reliability table. Per bin of probability from `low` to `high`: the number of `pairs`, their mean
    # `probability`, the fraction that is `known` to the prior, and twice its standard error as `two_sd`.
    calibration: pd.DataFrame


def cross_validate_prior(scores: Scores, dataset: Dataset, calibrated: bool) -> PriorCheck:
    """Withhold the prior edges of each fold of target genes, learn from the rest, and score the predictions.

    The pairs that are scored are the regulators with a prior edge × the genes that the prior names.

    Args:
        scores: The method's scores from expression alone.
        dataset: The data, with a prior.
        calibrated: Whether the analysis learned probabilities. If not, the accuracy is that of `scores`, and
            the calibration that of the degree baseline.
    """
    assert dataset.prior is not None
    annotated_genes = find_annotated_genes(dataset.prior, dataset.genes)
    prior_regulators, prior_targets = find_edge_indices(dataset.prior, dataset.genes)
    regulators = np.unique(prior_regulators)
    is_prior_edge = np.zeros((len(regulators), len(annotated_genes)), bool)
    is_prior_edge[regulators.searchsorted(prior_regulators), annotated_genes.searchsorted(prior_targets)] = (
        True
    )
    with limit_blas_threads(1):
        degree_probabilities, probabilities = _predict_out_of_fold(
            scores, dataset, regulators, annotated_genes, calibrated
        )

    rows, columns = np.nonzero(regulators[:, None] != annotated_genes)
    labels = is_prior_edge[rows, columns]

    def compute_accuracy(strengths: Floats) -> dict[str, float]:
        comparison = compare_with_degree_baseline(
            labels, strengths, rows, degree_probabilities[rows, columns]
        )
        return {"aupr": RankingCurve.from_scores(labels, strengths).aupr} | comparison

    score_rows = scores.regulators.searchsorted(regulators)
    expression_accuracy = compute_accuracy(scores.get_strengths(score_rows[rows], annotated_genes[columns]))
    accuracy = compute_accuracy(probabilities[rows, columns]) if calibrated else expression_accuracy
    baselines = {f"{name}_no_prior": expression_accuracy[name] for name in ("aupr", "regulator_aupr")}
    pairs = pd.DataFrame({"gene": columns, "probability": probabilities[rows, columns], "known": labels})
    return PriorCheck(accuracy | baselines, _build_calibration_table(pairs))


def _predict_out_of_fold(
    scores: Scores, dataset: Dataset, regulators: Ints, annotated_genes: Ints, calibrated: bool
) -> tuple[Floats, Floats]:
    """Return the edge probabilities (`regulators` × `annotated_genes`) of the degree baseline and the model.

    The baseline is the fraction of the training genes that a regulator targets. It stands in for the model
    unless `calibrated`.
    """
    from genewire.inference.kernel_ridge import compute_gene_embedding
    from genewire.inference.prior_learning import PriorModel

    prior = dataset.prior
    assert prior is not None
    prior_regulators, prior_targets = find_edge_indices(prior, dataset.genes)
    score_rows = scores.regulators.searchsorted(regulators)
    degree_probabilities = np.zeros((len(regulators), len(annotated_genes)), np.float32)
    probabilities = np.zeros_like(degree_probabilities)
    embedding = compute_gene_embedding(dataset)
    folds = assign_gene_folds(embedding[annotated_genes])
    for fold in np.unique(folds):
        is_withheld = folds == fold
        training_genes = annotated_genes[~is_withheld]
        is_training_edge = ~np.isin(prior_targets, annotated_genes[is_withheld])
        out_degrees = np.bincount(prior_regulators[is_training_edge], minlength=len(dataset.genes))
        degree_probabilities[:, is_withheld] = out_degrees[regulators, None] / (len(training_genes) + 1)
        probabilities[:, is_withheld] = degree_probabilities[:, is_withheld]
        if not calibrated or not is_training_edge.any():
            continue
        model = PriorModel(
            scores, embedding, prior[is_training_edge], training_genes, annotated_genes[is_withheld]
        )
        for block_rows, block in model.iterate_probabilities(score_rows):
            entries = np.ix_(score_rows.searchsorted(block_rows), is_withheld)
            probabilities[entries] = block[:, model.annotated_count :]
    return degree_probabilities, probabilities


def assign_gene_folds(embedding: Floats) -> Ints:
    """Return a fold index for each row of `embedding` (genes × components).

    Each gene is in the fold of its nearest neighbour, so that an operon is withheld whole.
    """
    from scipy.sparse.csgraph import connected_components

    from genewire.inference.kernel_ridge import build_neighbor_matrix, find_nearest_genes

    neighbors = find_nearest_genes(embedding, 1)
    graph = build_neighbor_matrix(neighbors, np.ones(neighbors.shape))
    component_count, components = connected_components(graph, directed=False)
    if np.bincount(components).max() > len(components) / 2:  # too few genes would be left for training
        component_count = len(components)
        components = np.arange(component_count)
    return np.random.default_rng(0).permutation(component_count)[components] % CROSS_VALIDATION_FOLD_COUNT


def _build_calibration_table(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return `PriorCheck.calibration` from each pair's target `gene`, `probability` and `known` label."""
    bin_indices = np.digitize(pairs.probability, PROBABILITY_BIN_EDGES[1:-1])
    rows = []
    for index in np.unique(bin_indices):
        members = pairs[bin_indices == index]
        known_fraction = members.known.mean()
        # A cluster-robust standard error, since one gene's edges are not independent.
        gene_residuals = (members.known - known_fraction).groupby(members.gene).sum()
        rows.append(
            {
                "low": PROBABILITY_BIN_EDGES[index],
                "high": PROBABILITY_BIN_EDGES[index + 1],
                "pairs": len(members),
                "probability": members.probability.mean(),
                "known": known_fraction,
                "two_sd": 2 * np.sqrt((gene_residuals**2).sum() + 1) / len(members),
            }
        )
    return pd.DataFrame(rows)
