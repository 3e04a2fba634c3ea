"""Estimators of mutual information (MI) in nats, as R's minet defines them.

    pearson, spearman    -½ ln(1 - r²), with r² capped at 0.999999
    empirical            H(x) + H(y) - H(x, y), over floor(sqrt(samples)) bins
    miller_madow         the same, with (non-empty bins - 1) / (2 samples) added to each entropy

Meyer, Lafitte and Bontempi (2008), BMC Bioinformatics 9:461.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import split_into_blocks
from genewire.methods.kernels.binning import DISCRETIZATIONS
from genewire.stats.ranks import compute_centered_ranks
from genewire.stats.standardize import center_rows

MAX_R_SQUARED = 0.999999  # minet's cap, which keeps the MI finite
# Entropies are summed as integer multiples of this unit. The order of the terms then has no effect, so
# equal contingency tables tie exactly, which ARACNE's strict comparison requires.
ENTROPY_UNIT = 2.0**-56
MIN_SQUARED_NORM = 1e-18  # a centred constant gene is all 0, and any positive norm gives it r = 0
CACHE_BLOCK_VALUE_COUNT = 2**15  # a block of this size stays in the CPU cache
MIN_BLOCK_GENE_COUNT = 16  # however many samples there are

# By correlation coefficient: the transform of genes × samples after which it is the cosine of two rows.
CENTERING_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "spearman": compute_centered_ranks,
    "pearson": center_rows,
}


class Estimator(NamedTuple):
    """A symmetric association measure, as a step per gene and a step per pair of genes."""

    encode: Callable[[Floats], NDArray[Any]]  # centres or discretizes genes × samples
    compare: Callable[[NDArray[Any], NDArray[Any]], Floats]  # two encoded blocks → left × right genes
    encoded_dtype: type


def build_estimator(
    name: str, discretization: str, sample_count: int, precision: type = np.float64
) -> Estimator:
    """Return the MI estimator `name` for data with `sample_count` samples.

    Args:
        name: One of the estimators in the module's docstring.
        discretization: A key of DISCRETIZATIONS, for "empirical" and "miller_madow".
        sample_count: The number of samples.
        precision: The floating-point type of "pearson" and "spearman".
    """
    if name in CENTERING_FUNCTIONS:
        return Estimator(
            encode=CENTERING_FUNCTIONS[name],
            compare=partial(_compute_gaussian_information, precision=precision),
            encoded_dtype=choose_centered_dtype(name, sample_count, precision),
        )
    bin_count = math.isqrt(sample_count)
    corrects_bias = name == "miller_madow"
    entropy_terms = _tabulate_entropy_terms(sample_count, corrects_bias)
    # Each of the three corrections has a term -1 / (2 samples), and one remains in H(x) + H(y) - H(x, y).
    offset = round(0.5 / sample_count / ENTROPY_UNIT) if corrects_bias else 0
    return Estimator(
        encode=lambda expression: DISCRETIZATIONS[discretization](expression, bin_count),
        compare=lambda left, right: _compute_binned_information(
            left, right, bin_count, entropy_terms, offset
        ),
        encoded_dtype=np.uint16,
    )


def choose_centered_dtype(name: str, sample_count: int, precision: type) -> type:
    """Return float32, which is twice as fast, if it is exact for the estimator `name`; else `precision`.

    Sums of products of centred ranks are multiples of ¼, and are less than sample_count³ / 12.
    """
    return np.float32 if name == "spearman" and sample_count**3 / 3 <= 2**24 else precision


def split_genes(gene_count: int, sample_count: int) -> list[slice]:
    """Return blocks of genes whose values in all samples fit in the CPU cache."""
    return split_into_blocks(gene_count, max(CACHE_BLOCK_VALUE_COUNT // sample_count, MIN_BLOCK_GENE_COUNT))


def compute_squared_norms(matrix: Floats) -> Floats:
    """Return the sum of squares of each row of `matrix` as float64, at least MIN_SQUARED_NORM."""
    return np.maximum(np.vecdot(matrix, matrix), MIN_SQUARED_NORM, dtype=np.float64)


def compute_squared_norm_products(left: Floats, right: Floats, precision: type) -> Floats:
    """Return the denominators of r² for each centred row of `left` with each centred row of `right`."""
    return np.multiply.outer(compute_squared_norms(left), compute_squared_norms(right), dtype=precision)


def _compute_gaussian_information(left: Floats, right: Floats, precision: type) -> Floats:
    """Return the MI of a bivariate normal distribution for each pair of centred rows."""
    squared_products = np.square(left @ right.T, dtype=precision)
    r_squared = squared_products / compute_squared_norm_products(left, right, precision)
    return -0.5 * np.log1p(-np.minimum(r_squared, MAX_R_SQUARED))


def _tabulate_entropy_terms(sample_count: int, corrects_bias: bool) -> Ints:
    """Return a bin's contribution to an entropy in ENTROPY_UNIT, indexed by its count."""
    probabilities = np.arange(1, sample_count + 1) / sample_count
    terms = -probabilities * np.log(probabilities)
    if corrects_bias:
        terms += 0.5 / sample_count
    return np.rint(np.append(0, terms) / ENTROPY_UNIT).astype(np.int64)


def _compute_binned_information(
    left: Ints, right: Ints, bin_count: int, entropy_terms: Ints, offset: int
) -> Floats:
    """Return H(x) + H(y) - H(x, y) - `offset`, at least 0, for each pair of discretized rows."""

    def compute_entropies(bins: Ints) -> Ints:
        return np.array([entropy_terms[np.bincount(gene_bins)].sum() for gene_bins in bins])

    information = np.add.outer(compute_entropies(left), compute_entropies(right) - offset)
    for columns in split_into_blocks(len(right), CACHE_BLOCK_VALUE_COUNT // right.shape[1]):
        # One bincount fills the concatenated joint histograms of a left gene with all genes of this block.
        table_count = columns.stop - columns.start
        row_offsets = (right[columns] + np.arange(table_count)[:, None] * bin_count) * bin_count
        for information_row, gene_bins in zip(information, left, strict=True):
            joint_bins = (row_offsets + gene_bins.astype(np.intp)).ravel()
            counts = np.bincount(joint_bins, minlength=table_count * bin_count**2)
            information_row[columns] -= entropy_terms.take(counts).reshape(table_count, -1).sum(axis=1)
    return np.maximum(information, 0) * ENTROPY_UNIT
