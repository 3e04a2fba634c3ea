"""The linear model of expression on perturbations and covariates, fitted in blocks of genes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from genewire._util.arrays import Floats
from genewire._util.parallel import split_into_blocks
from genewire.core.dataset import Dataset

MAX_SMALL_SCREEN_SIZE = 10  # the median of this few treatments cannot replace the controls
MAX_UNREPLICATED_SCREEN_SIZE = 40  # the median of more single samples is the better baseline
MIN_UNREPLICATED_CONTROL_COUNT = 6
SUFFICIENT_SAMPLE_COUNT = 30  # this many controls, or residual degrees of freedom, are always used
MIN_SINGULAR_VALUE = 1e-6  # below it, a covariate is confounded with the treatments
RANK_TOLERANCE = 1e-9  # relative to the largest eigenvalue of the treatments' Gram matrix
BLOCK_VALUE_COUNT = 2**20


class ResponseModel:
    """Least squares on an indicator per treatment (a gene and a direction), and on the covariates.

    The treatments of one sample are additive.

    Attributes:
        perturbed_rows: The sample of each perturbation.
        perturbed_columns: The gene of each perturbation.
        treatments: The distinct treatments, each encoded as 2 * gene index + (1 if upward).
        treatment_indices: The index in `treatments` of each perturbation.
        design: Sparse indicators, samples × treatments. The controls, if any, are an extra last column.
        treatment_sizes: The number of samples in each column of `design`.
        gram_inverse: The pseudoinverse of `design.T @ design`.
        genes: The ascending indices of the perturbed genes.
        gene_sample_counts: The number of samples of each perturbed gene.
        pooling: Perturbed genes × columns of `design`: the signed average of each gene's treatments.
        standard_errors: Per perturbed gene, the standard error of a change in a gene of variance 1.
    """

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.perturbed_rows, self.perturbed_columns, directions = dataset.perturbations
        sample_count = len(dataset.values)
        self.treatments, self.treatment_indices = np.unique(
            2 * self.perturbed_columns + (directions > 0), return_inverse=True
        )
        controls = np.setdiff1d(np.arange(sample_count), self.perturbed_rows)
        rows = np.append(self.perturbed_rows, controls)
        columns = np.append(self.treatment_indices, np.full(len(controls), len(self.treatments)))
        self.design = sparse.csr_array((np.ones(len(rows)), (rows, columns)))
        self.treatment_sizes = self.design.sum(axis=0)
        self.gram_inverse = _invert_gram_matrix(self.design.T @ self.design)
        self.has_control_baseline = _is_control_baseline(self.treatment_sizes, len(controls))
        self.measured_indices = np.setdiff1d(np.arange(len(dataset.genes)), dataset.unmeasured_indices)
        self.unperturbed_counts = sample_count - np.bincount(
            self.perturbed_columns, minlength=len(dataset.genes)
        )

        # Treatments of one gene are pooled, weighted by their sizes and signed by their directions.
        self.genes, gene_rows = np.unique(self.treatments // 2, return_inverse=True)
        sizes_without_controls = self.treatment_sizes[: len(gene_rows)]
        self.gene_sample_counts = np.bincount(gene_rows, sizes_without_controls)
        treatment_signs = np.where(self.treatments % 2, 1, -1)
        weights = treatment_signs * sizes_without_controls / self.gene_sample_counts[gene_rows]
        self.pooling = sparse.csr_array(
            (weights, (gene_rows, np.arange(len(gene_rows)))), (len(self.genes), len(self.treatment_sizes))
        )
        self.directions = self.pooling.sum(axis=1)

        self.degrees_of_freedom = sample_count - len(self.treatment_sizes)
        self.covariates, self.covariate_solver = self._build_covariate_solver()
        self.degrees_of_freedom -= len(self.covariate_solver)
        self.standard_errors = np.sqrt(self._compute_contrast_variances())

    def has_replicates(self, covariate_rank: int = 0) -> bool:
        """Return whether the residuals estimate the noise, after `covariate_rank` more parameters."""
        return self.degrees_of_freedom - covariate_rank >= min(len(self.genes), SUFFICIENT_SAMPLE_COUNT)

    def iterate_blocks(self) -> Iterator[tuple[slice, Floats]]:
        """Yield slices of genes, and copies of their values that are adjusted for the covariates."""
        sample_count, gene_count = self.dataset.values.shape
        for genes in split_into_blocks(gene_count, BLOCK_VALUE_COUNT // sample_count):
            values = self.dataset.values[:, genes].astype(float)
            if len(self.covariate_solver):
                values -= self.covariates @ (self.covariate_solver @ values)
            yield genes, values

    def fit_block(self, genes: slice, values: Floats) -> tuple[Floats, Floats]:
        """Return the pooled changes (perturbed genes × `genes`) and the residuals, which overwrite `values`.

        A gene's values in its own perturbation say nothing about its noise or its regulators, so they are
        replaced by its mean elsewhere, and only give its own change.
        """
        values -= values[0].copy()  # so that a constant gene is exactly 0
        stop = genes.start + values.shape[1]
        is_in_block = (genes.start <= self.perturbed_columns) & (self.perturbed_columns < stop)
        samples = self.perturbed_rows[is_in_block]
        columns = self.perturbed_columns[is_in_block] - genes.start
        treatments = self.treatment_indices[is_in_block]
        self_values = values[samples, columns]
        values[samples, columns] = 0
        unperturbed_means = values.sum(axis=0) / self.unperturbed_counts[genes].clip(1)
        values[samples, columns] = unperturbed_means[columns]

        baseline = self.compute_baseline(values)
        values -= baseline
        changes = self.gram_inverse @ (self.design.T @ values)
        values -= self.design @ changes
        self_sums = np.bincount(treatments, self_values - baseline[columns], len(self.treatment_sizes))
        changes[treatments, columns] = (self_sums / self.treatment_sizes)[treatments]
        return self.pooling @ changes, values

    def compute_baseline(self, values: Floats) -> Floats:
        """Return the controls' mean of `values` (samples × any), or else the median treatment mean."""
        means = self.design.T @ values / self.treatment_sizes[:, None]
        return means[-1] if self.has_control_baseline else np.median(means, axis=0)

    def _build_covariate_solver(self) -> tuple[Floats, Floats]:
        """Return covariates (samples × rank) and the map from values to their coefficients (rank × samples).

        --regress-out ignored the treatments, which leaks the effects of an unbalanced one into the other
        samples. By the Frisch-Waugh-Lovell theorem, refitting within treatments gives the joint fit.
        """
        covariates = self.dataset.covariates
        if covariates is not None:
            residuals = covariates - self.design @ (self.gram_inverse @ (self.design.T @ covariates))
            left_vectors, singular_values, right_vectors = np.linalg.svd(residuals, full_matrices=False)
            is_estimable = singular_values > MIN_SINGULAR_VALUE
            if self.has_replicates(int(is_estimable.sum())):
                solver = (left_vectors[:, is_estimable] / singular_values[is_estimable]).T
                return covariates @ right_vectors[is_estimable].T, solver
        sample_count = len(self.dataset.values)
        return np.empty((sample_count, 0)), np.empty((0, sample_count))

    def _compute_contrast_variances(self) -> Floats:
        """Return the variance of each pooled change, for a gene with a residual variance of 1."""
        baseline_variance = 1 / self.treatment_sizes[-1]
        if not self.has_control_baseline:  # the asymptotic variance of a median
            baseline_variance = np.pi / 2 * np.mean(1 / self.treatment_sizes) / len(self.treatment_sizes)
        variances = (self.pooling @ self.gram_inverse @ self.pooling.T).diagonal()
        centered = self.covariates - self.compute_baseline(self.covariates)
        imbalance = self.pooling @ (self.gram_inverse @ (self.design.T @ centered))
        adjustment_variances = np.square(imbalance) @ np.square(self.covariate_solver).sum(axis=1)
        return variances + baseline_variance * self.directions**2 + adjustment_variances


def _is_control_baseline(sizes: Floats, control_count: int) -> bool:
    """Return whether the controls are the baseline. If they are too few, the median treatment is."""
    if not control_count:
        return False
    if len(sizes) <= MAX_SMALL_SCREEN_SIZE:
        return True
    if np.median(sizes) > 1:
        return bool(control_count >= min(float(np.median(sizes)), SUFFICIENT_SAMPLE_COUNT))
    return len(sizes) <= MAX_UNREPLICATED_SCREEN_SIZE and control_count >= MIN_UNREPLICATED_CONTROL_COUNT


def _invert_gram_matrix(gram: Any) -> Any:
    """Return the sparse pseudoinverse. Only treatments that share samples need a dense one."""
    is_mixed = gram.count_nonzero(axis=1) > 1
    selector = sparse.eye_array(len(is_mixed), format="csr")[np.flatnonzero(is_mixed)]
    mixed_inverse = np.linalg.pinv((selector @ gram @ selector.T).toarray(), RANK_TOLERANCE, hermitian=True)
    diagonal_inverse = sparse.diags_array(~is_mixed / gram.diagonal())
    return diagonal_inverse + selector.T @ sparse.csr_array(mixed_inverse) @ selector
