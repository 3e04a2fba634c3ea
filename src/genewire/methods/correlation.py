"""Correlation (a relevance network): the baseline in which an edge's score is its two genes' correlation."""

from functools import partial

import numpy as np

from genewire._util.arrays import Floats
from genewire.methods.base import Method, Problem
from genewire.methods.kernels.estimators import (
    CENTERING_FUNCTIONS,
    Estimator,
    choose_centered_dtype,
    compute_squared_norm_products,
)
from genewire.methods.kernels.mutual_information import compare_gene_pairs, estimate_information_cost
from genewire.parameters import Parameter


def fit(problem: Problem, estimator: str) -> Floats:
    """Return the "spearman" or "pearson" correlations as regulators × genes, with 0 for constant genes."""
    correlation_estimator = Estimator(
        encode=CENTERING_FUNCTIONS[estimator],
        compare=partial(_correlate_rows, precision=problem.precision),
        encoded_dtype=choose_centered_dtype(estimator, len(problem.expression.values), problem.precision),
    )
    return compare_gene_pairs(problem, correlation_estimator, progress_fraction=1).matrix


def _correlate_rows(left: Floats, right: Floats, precision: type) -> Floats:
    """Return the correlation of each centred row of `left` with each centred row of `right`."""
    return np.clip(left @ right.T / np.sqrt(compute_squared_norm_products(left, right, precision)), -1, 1)


METHOD = Method(
    summary="The correlation of each pair of genes",
    citation="Butte et al. (2000), PNAS 97:12182",
    fit=fit,
    cost=estimate_information_cost,
    directed=False,
    signed=True,
    min_genes=2,
    parameters={
        "estimator": Parameter("spearman", "Correlate ranks, or values", choices=tuple(CENTERING_FUNCTIONS)),
    },
)
