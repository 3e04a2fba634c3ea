"""The mutual information (MI) of every regulator with every gene: the first step of ARACNE, CLR and MRNET.

Those methods modify the matrix in place, so a fit needs little more memory than its result.

The estimators, in nats:

    spearman, pearson    -ln(1 - r²) / 2, with r² at most 0.999999
    empirical            H(x) + H(y) - H(x, y), over ⌊√samples⌋ bins per gene
    miller_madow         the same, with (occupied bins - 1) / (2 samples) added to each entropy; at least 0

`discretization` is `equal_frequency` or `equal_width`. The matrix takes 8 bytes × regulators × genes.
"""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats
from genewire._util.parallel import run_in_threads
from genewire.core.dataset import Size
from genewire.methods.base import Cost, Problem
from genewire.methods.kernels.binning import DISCRETIZATIONS
from genewire.methods.kernels.estimators import Estimator, build_estimator, split_genes
from genewire.methods.kernels.pairs import compute_pairwise_matrix, order_regulators_first
from genewire.parameters import Parameter

BINNED_ESTIMATORS = ("empirical", "miller_madow")
PARAMETERS = {
    "estimator": Parameter(
        "spearman",
        "How mutual information is estimated: from a correlation, or from bins",
        choices=("spearman", "pearson", *BINNED_ESTIMATORS),
    ),
    "discretization": Parameter(
        "equal_frequency",
        "The bins of the empirical and miller_madow estimators",
        choices=tuple(DISCRETIZATIONS),
        only_if=lambda estimator, **_: estimator in BINNED_ESTIMATORS,
    ),
}


class Associations(NamedTuple):
    """A symmetric association measure of every regulator with every gene."""

    matrix: Floats  # regulators × genes; exactly symmetric among the regulators; 0 for self-pairs
    is_variable: Bools  # per gene; a gene that is constant after encoding has only associations of 0


def compute_mutual_information(
    problem: Problem, estimator: str, discretization: str, progress_fraction: float
) -> Associations:
    """Return the MI in nats, by the `estimator` and `discretization` that PARAMETERS describes.

    `progress_fraction` is this step's fraction of the fit.
    """
    sample_count = len(problem.expression.values)
    information_estimator = build_estimator(estimator, discretization, sample_count, problem.precision)
    return compare_gene_pairs(problem, information_estimator, progress_fraction)


def compare_gene_pairs(problem: Problem, estimator: Estimator, progress_fraction: float) -> Associations:
    """Encode every gene with `estimator`, and then compare every regulator with every gene."""
    values = problem.expression.values
    sample_count, gene_count = values.shape
    gene_order = order_regulators_first(problem)
    encoded = np.empty((gene_count, sample_count), estimator.encoded_dtype)  # type: ignore[var-annotated]
    is_variable = np.empty(gene_count, dtype=bool)

    def encode_block(block: slice) -> None:
        genes = gene_order[block]
        encoded[block] = estimator.encode(np.ascontiguousarray(values[:, genes].T, dtype=np.float64))
        is_variable[genes] = np.ptp(encoded[block], axis=1) > 0

    def compute_tile(rows: slice, columns: slice) -> Floats:
        return estimator.compare(encoded[rows], encoded[columns])

    gene_blocks = split_genes(gene_count, sample_count)
    run_in_threads(encode_block, gene_blocks, problem.cores, problem.progress, progress_fraction / 5)
    return Associations(
        compute_pairwise_matrix(problem, compute_tile, progress_fraction * 4 / 5), is_variable
    )


def estimate_information_cost(size: Size, estimator: str) -> Cost:
    """Return the cost of the MI matrix, from timings on one AVX2 core. The memory includes the input."""
    value_count = size.sample_count * size.gene_count
    entry_count = size.regulator_count * size.gene_count
    pair_count = entry_count - size.regulator_count**2 / 2
    is_binned = estimator in BINNED_ESTIMATORS
    seconds_per_pair = size.sample_count * 4e-9 if is_binned else size.sample_count * 6e-11 + 2e-8
    bytes_per_value = 10 if is_binned else 16
    return Cost(
        cpu_seconds=value_count * 5e-8 + pair_count * seconds_per_pair,
        memory_mb=(value_count * bytes_per_value + entry_count * 8) / 1e6,
    )
