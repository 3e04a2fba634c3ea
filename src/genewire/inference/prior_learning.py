"""Learning from a prior: the probability of each edge, from known edges, expression and a method's scores.

A gene whose expression resembles that of a regulator's known targets is likely to be a target too. Kernel
ridge regressions measure this similarity, and a logistic model combines them with the regulator's out-degree
and the method's score. The logistic model is trained on features for which the edges of each gene and of its
nearest neighbours are held out, because genes of one operon or complex are annotated together, and a new
target has no annotated neighbours.

The prior's targets have been studied already, so the odds of a further edge to one of them are divided by
four. A new edge takes the sign of the known targets that its gene resembles. A heavier known edge counts for
more, up to the 90th percentile of the weights. The test of the prior passes about 1 in 100 shuffled priors.
A regulator without known targets has low probabilities, which rank its targets as the method does.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.parallel import limit_blas_threads, split_into_blocks
from genewire.core.dataset import Dataset
from genewire.core.edge_table import fill_edge_signs
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.core.prior import find_annotated_genes, find_edge_indices
from genewire.core.scores import Scores, ScoresT
from genewire.inference.ceiling_logistic import CeilingLogisticModel
from genewire.inference.kernel_ridge import (
    KernelRidgeSmoother,
    build_neighbor_matrix,
    compute_gene_embedding,
    find_nearest_genes,
)
from genewire.inference.surprisal import compute_surprisal_knots
from genewire.stats.standardize import normalize_rows

MAX_NEIGHBOR_COUNT = 8  # held out together with each gene
ANNOTATED_GENES_PER_NEIGHBOR = 10  # a small prior holds out fewer neighbours

# The three ridge regressions: a kernel on all components (fine), a kernel on the leading ones (broad), and a
# linear model of the signed edges. Landmarks are the genes that span a kernel's Nyström approximation.
FINE_PENALTY = 0.7
FINE_LANDMARK_COUNT = 2500
BROAD_PENALTY = 3
BROAD_LANDMARK_COUNT = 500
BROAD_COMPONENT_COUNT = 30
SIGNED_PENALTY = 3
MIN_EMBEDDING_NORM = 1e-6  # a constant gene's embedding is rounding error, and is not scaled up

# The transforms of the features. arcsinh(x / scale) is linear below the scale and logarithmic above it.
PREDICTION_SCALE = 0.02
RELATIVE_PREDICTION_GAIN = 5
TOP_SURPRISAL = 4  # -log of the fraction of pairs, about 2%, whose method score gets a feature of its own
UNCONSTRAINED_FEATURES = ("log_base_rate", "has_no_targets")  # all others have non-negative coefficients

REGULATORS_PER_BLOCK = 64
TRAINING_PAIR_COUNT = 60_000  # approximately
MAX_SAMPLED_REGULATOR_COUNT = 256  # regulators without a known target that represent all such in training
MIN_Z_SCORE = 2.7  # a shuffled prior reaches this z-score in about 1 run of 100
# Multiplies the odds of a new edge to a gene with known regulators, which has been studied already.
ANNOTATED_TARGET_ODDS_RATIO = 0.25


def learn_from_prior(
    scores: ScoresT, dataset: Dataset, overwrite: bool = False, cores: int = 1
) -> tuple[ScoresT, Note]:
    """Replace `scores` by edge probabilities, if expression predicts the prior of `dataset`.

    Args:
        scores: A method's scores for `dataset`.
        dataset: A data set with a prior.
        overwrite: Whether the matrix of `scores` may be reused for the probabilities.
        cores: The maximum number of threads.

    Returns:
        The probabilities, or the unchanged scores if the prior is uninformative; and a note that says which.
    """
    prior = dataset.prior
    assert prior is not None
    scores = replace(scores, prior=prior)
    annotated_genes = find_annotated_genes(prior, dataset.genes)
    other_genes = np.setdiff1d(np.arange(len(dataset.genes)), annotated_genes)
    with limit_blas_threads(1):  # so that rounding does not depend on the cores
        model = PriorModel(
            scores, compute_gene_embedding(dataset, cores), prior, annotated_genes, other_genes
        )
        if not model.is_informative:
            return scores, Note(NoteKind.PRIOR_UNINFORMATIVE, z_score=model.z_score)
        model_columns = np.argsort(model.gene_order)
        signs = scores.signs
        for rows, block_signs in model.iterate_signs():
            signs[rows] = block_signs[:, model_columns]
        # An undirected score is read from both of its entries, so neither can be overwritten.
        matrix = scores.matrix if overwrite and scores.directed else np.empty(signs.shape, np.float32)
        for rows, probabilities in model.iterate_probabilities(np.arange(len(matrix))):
            matrix[rows] = probabilities[:, model_columns]
    scores = replace(
        scores, matrix=matrix, directed=True, signed=False, external_signs=signs, calibrated=True
    )
    return scores, Note(NoteKind.PRIOR_LEARNED, z_score=model.z_score)


class PriorModel:
    """A model of edge probabilities that is fitted to one prior on construction.

    Rows are those of the score matrix. Columns are in `gene_order`.

    Args:
        scores: A method's scores.
        embedding: Genes × components, from `compute_gene_embedding`.
        prior: The known edges, whose targets are all in `annotated_genes`.
        annotated_genes: The ascending indices of the genes to train on.
        other_genes: The indices of further genes to predict.

    Attributes:
        gene_order: `annotated_genes` followed by `other_genes`.
        labels: The prior's weights, as sparse regulators × annotated genes.
        z_score: The evidence that expression predicts the prior's edges better than their degrees do.
    """

    def __init__(
        self, scores: Scores, embedding: Floats, prior: pd.DataFrame, annotated_genes: Ints, other_genes: Ints
    ) -> None:
        self.scores = scores
        self.annotated_genes = annotated_genes
        self.annotated_count = len(annotated_genes)
        self.gene_order = np.append(annotated_genes, other_genes)

        regulators, targets = find_edge_indices(prior, scores.genes)
        rows = scores.regulators.searchsorted(regulators)
        columns = annotated_genes.searchsorted(targets)
        shape = (len(scores.regulators), self.annotated_count)

        def build_edge_matrix(edge_values: pd.Series) -> sparse.csr_array:
            return sparse.csr_array((edge_values, (rows, columns)), shape, np.float32)

        self.labels = build_edge_matrix(prior.weight)
        self.signed_labels = build_edge_matrix(prior.weight * fill_edge_signs(prior))
        self.prior_signs = build_edge_matrix(prior.sign)
        self.in_degrees = np.bincount(columns, minlength=self.annotated_count)
        self.regulators_with_prior = np.unique(rows)
        self.regulators_without_prior = np.setdiff1d(np.arange(shape[0]), self.regulators_with_prior)

        embedding = embedding[self.gene_order]
        broad_embedding = normalize_rows(embedding[:, :BROAD_COMPONENT_COUNT], MIN_EMBEDDING_NORM)
        neighbor_count = min(MAX_NEIGHBOR_COUNT, self.annotated_count // ANNOTATED_GENES_PER_NEIGHBOR)
        self.neighbors = find_nearest_genes(embedding[: self.annotated_count], neighbor_count)
        self.fine_smoother = KernelRidgeSmoother.from_nonlinear_kernel(
            embedding, self.neighbors, FINE_PENALTY, FINE_LANDMARK_COUNT
        )
        self.broad_smoother = KernelRidgeSmoother.from_nonlinear_kernel(
            broad_embedding, self.neighbors, BROAD_PENALTY, BROAD_LANDMARK_COUNT
        )
        self.signed_smoother = KernelRidgeSmoother.from_linear_kernel(
            embedding, self.neighbors, SIGNED_PENALTY
        )
        self.classifier, self.z_score = self._train_classifier()

    @property
    def is_informative(self) -> bool:
        """Whether expression predicts the prior's edges significantly."""
        return bool(self.z_score >= MIN_Z_SCORE)

    def iterate_probabilities(self, regulator_rows: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Yield blocks of `regulator_rows`, and their edge probabilities for the genes in `gene_order`."""
        rows_with_prior = np.intersect1d(regulator_rows, self.regulators_with_prior)
        rows_without_prior = np.setdiff1d(regulator_rows, self.regulators_with_prior)
        for rows in _split_rows(rows_with_prior) + _split_rows(rows_without_prior):
            probabilities = self.classifier(list(self._compute_features(rows, held_out=False).values()))
            if self.labels[rows].nnz:
                self._discount_annotated_targets(rows, probabilities[:, : self.annotated_count])
            is_distinct_pair = self.scores.regulators[rows, None] != self.gene_order
            yield rows, probabilities * is_distinct_pair

    def _discount_annotated_targets(self, rows: Ints, probabilities: Floats) -> None:
        """Apply ANNOTATED_TARGET_ODDS_RATIO in place to `probabilities` (`rows` × annotated genes)."""
        is_discounted = (self.in_degrees > 0) & (self.labels[rows].toarray() == 0)
        if self.scores.effects is not None:  # a response to a perturbation outweighs absence from the prior
            is_discounted &= self.scores.effects[rows][:, self.annotated_genes] == 0
        factors = ANNOTATED_TARGET_ODDS_RATIO / (1 - (1 - ANNOTATED_TARGET_ODDS_RATIO) * probabilities)
        probabilities *= np.where(is_discounted, factors, 1)

    def iterate_signs(self) -> Iterator[tuple[Ints, Floats]]:
        """Yield blocks of the rows that have signed known edges, and their signs for `gene_order`.

        A sign is the prior's if it has one, and otherwise that of the known targets with similar expression.
        """
        for rows in _split_rows(np.unique(self.prior_signs.nonzero()[0])):
            signs = np.sign(self.signed_smoother.predict(self.signed_labels[rows].toarray(), held_out=False))
            prior_signs = self.prior_signs[rows].toarray()
            np.copyto(signs[:, : self.annotated_count], prior_signs, where=prior_signs != 0)
            yield rows, signs

    def _compute_features(self, rows: Ints, held_out: bool) -> dict[str, Floats]:
        """Return the classifier's features by name, each broadcastable to `rows` × genes.

        No feature of a gene uses that gene's own edges. With `held_out`, none uses its neighbours' edges
        either, only the annotated genes are included, and there is also `similarity`, for the test of the
        prior. It sums both kernels' predictions, since noisy cells show a regulon only in leading components.
        """
        genes = self.annotated_genes if held_out else self.gene_order
        strengths = self.scores.get_strengths(rows[:, None], genes)
        surprisal = np.interp(strengths, *self._surprisal_knots).astype(np.float32)
        if self.labels[rows].nnz:
            labels = self.labels[rows].toarray()
            fine_predictions = self.fine_smoother.predict(labels, held_out)
            broad_predictions = self.broad_smoother.predict(labels, held_out)
            signed_predictions = self.signed_smoother.predict(self.signed_labels[rows].toarray(), held_out)
            degrees = self._count_visible_targets(np.sign(labels), len(genes), held_out)
        else:
            degrees = np.zeros((1, 1), np.float32)
            fine_predictions = np.zeros_like(degrees)
            broad_predictions = np.zeros_like(degrees)
            signed_predictions = np.zeros_like(degrees)
        has_targets = degrees > 0
        base_rates = (degrees + 0.5) / self.annotated_count  # with a pseudocount of ½

        def scale_by_base_rates(predictions: Floats) -> Floats:
            excess = (predictions - base_rates) / np.sqrt(base_rates)
            return np.arcsinh(RELATIVE_PREDICTION_GAIN * excess) * has_targets

        features = {
            "log_base_rate": np.log(base_rates),
            "has_no_targets": (~has_targets).astype(np.float32),
            "fine": fine_predictions,
            "arcsinh_fine": np.arcsinh(fine_predictions / PREDICTION_SCALE),
            "relative_fine": scale_by_base_rates(fine_predictions),
            "arcsinh_broad": np.arcsinh(broad_predictions / PREDICTION_SCALE),
            "signed": np.abs(signed_predictions) / np.sqrt(base_rates),
            "surprisal": surprisal * has_targets,
            "excess_surprisal": (surprisal - TOP_SURPRISAL).clip(0) / np.sqrt(degrees.clip(1)) * has_targets,
            "surprisal_without_targets": surprisal * ~has_targets,
        }
        if held_out:
            features["similarity"] = features["relative_fine"] + scale_by_base_rates(broad_predictions)
        return features

    def _count_visible_targets(self, adjacency: Floats, gene_count: int, held_out: bool) -> Floats:
        """Return regulators × genes: the out-degree without the gene itself, or also its neighbours."""
        hidden_genes = self.neighbors if held_out else self.neighbors[:, :1]
        hidden_counts = adjacency @ build_neighbor_matrix(hidden_genes, np.ones(hidden_genes.shape)).T
        degrees = adjacency.sum(axis=1, keepdims=True).repeat(gene_count, axis=1)
        degrees[:, : self.annotated_count] -= hidden_counts
        return degrees

    @cached_property
    def _surprisal_knots(self) -> tuple[Floats, Floats]:
        """Knots for `np.interp` from a strength to its surprisal: -log of the fraction of stronger pairs."""
        return compute_surprisal_knots(self.scores, self.regulators_with_prior)

    def _train_classifier(self) -> tuple[CeilingLogisticModel, float]:
        """Return the logistic model and the z-score of the prior, from one pass over the held-out features.

        The model is trained on an importance sample of the pairs, which favours known and likely edges.
        """
        rng = np.random.default_rng(0)
        edge_count = self.labels.nnz
        sampled_rows = np.sort(rng.permutation(self.regulators_without_prior)[:MAX_SAMPLED_REGULATOR_COUNT])
        density = edge_count / (len(self.regulators_with_prior) + len(sampled_rows)) / self.annotated_count
        score_test = _EdgeScoreTest(self.in_degrees, edge_count)
        feature_chunks = []
        label_chunks = []
        weight_chunks = []
        for rows in _split_rows(self.regulators_with_prior) + _split_rows(sampled_rows):
            features = self._compute_features(rows, held_out=True)
            is_edge = self.labels[rows].toarray() > 0
            is_distinct_pair = self.scores.regulators[rows, None] != self.annotated_genes
            score_test.add_block(features.pop("similarity"), features["surprisal"], is_edge, is_distinct_pair)

            # Each of the three terms sums to roughly `edge_count` over all pairs.
            surprisal = features["surprisal"] + features["surprisal_without_targets"]
            importance = is_edge + features["fine"].clip(0) + density * (1 + surprisal**2) / 3
            inclusion_probabilities = np.minimum(importance * TRAINING_PAIR_COUNT / (3 * edge_count), 1)
            is_sampled = is_distinct_pair & (rng.random(is_edge.shape) < inclusion_probabilities)
            row_weight = 1 if is_edge.any() else len(self.regulators_without_prior) / len(sampled_rows)
            sampled_features = [
                np.broadcast_to(values, is_edge.shape)[is_sampled] for values in features.values()
            ]
            feature_chunks.append(np.array(sampled_features, float))
            label_chunks.append(is_edge[is_sampled])
            weight_chunks.append(row_weight / inclusion_probabilities[is_sampled])
        is_monotonic = [name not in UNCONSTRAINED_FEATURES for name in features]
        classifier = CeilingLogisticModel.fit(
            np.hstack(feature_chunks), np.hstack(label_chunks), np.hstack(weight_chunks), is_monotonic
        )
        return classifier, score_test.compute_z_score()


class _EdgeScoreTest:
    """A score test of whether expression predicts known edges beyond the degrees of their two genes.

    It tests two features: the similarity to the known targets, and the method's score.
    """

    def __init__(self, in_degrees: Ints, edge_count: int) -> None:
        gene_count = len(in_degrees)
        self.edge_count = edge_count
        # Where genes without a known regulator count as negatives, all targets are equally likely.
        self.in_degrees = in_degrees if in_degrees.all() else np.full(gene_count, edge_count / gene_count)
        self.gene_statistics = np.zeros((2, gene_count))
        self.null_variances = np.full(2, 1e-9)

    def add_block(
        self, similarity: Floats, surprisal: Floats, is_edge: Bools, is_distinct_pair: Bools
    ) -> None:
        """Accumulate the statistics of one block of regulators × annotated genes."""
        null_probabilities = (np.outer(is_edge.sum(axis=1), self.in_degrees) / self.edge_count).clip(max=1)
        predictors = np.array(np.broadcast_arrays(similarity, surprisal))
        predictors = is_distinct_pair * (predictors - predictors.mean(axis=2, keepdims=True))
        self.gene_statistics += np.sum(predictors * (is_edge - null_probabilities), axis=1)
        self.null_variances += np.sum(
            predictors**2 * null_probabilities * (1 - null_probabilities), axis=(1, 2)
        )

    def compute_z_score(self) -> float:
        """Return the largest z-score of the two features and of their combination (Stouffer's method)."""
        # The null variance gives a few clear edges power, and the empirical one limits a single outlier.
        variances = (self.null_variances + np.sum(self.gene_statistics**2, axis=1)) / 2
        similarity_z, method_z = self.gene_statistics.sum(axis=1) / np.sqrt(variances)
        similarity_z /= np.sqrt(2)  # two similar targets each predict the other, and so count twice
        return max(similarity_z, method_z, (similarity_z + method_z) / np.sqrt(2))


def _split_rows(rows: Ints) -> list[Ints]:
    return [rows[block] for block in split_into_blocks(len(rows), REGULATORS_PER_BLOCK)]
