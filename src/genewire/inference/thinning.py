"""Log-scale expression whose expectation does not depend on sequencing depth.

The mean of log(1 + count / size factor) falls with depth, because the logarithm is concave. Binomial thinning
to a common depth removes that bias but adds noise. Its expectation removes the bias and adds none
(Rao-Blackwellization), and for the harmonic number H(k) ≈ log(k) + 0.58 it has a closed form.
The expectation equalizes only means. Rank tests also respond to the skew of sparse counts, so single cells
are first sampled down to a depth that most of them reach, which equalizes their distributions.
"""

import math
import zlib
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import iterate_in_threads, run_in_threads, split_into_blocks
from genewire.core import storage
from genewire.core.sparse_matrix import SparseExpression, SparseRows
from genewire.stats.dropout import compute_single_cell_weight, measure_dropout

BLOCK_VALUE_COUNT = 2**20
TILE_VALUE_COUNT = 2**15  # the temporary arrays of this many values stay in the CPU cache
# Natural logarithms of the bases that normalization tools use. None: normalized without a logarithm.
LN_BASES = (1.0, math.log(2), math.log(10), None)
PROBED_SAMPLE_COUNT = 100
PROBED_LEVEL_COUNT = 4  # the lowest distinct non-zero values of a sample, which should be counts 1, 2, 3, ...
MAX_COUNT_ERROR = 0.05  # median distance from an integer; two decimals give 0.02, and continuous values 0.25
MAX_TABULATED_COUNT = 32  # above it, the series is replaced by its integral, with an error under 1e-4
MAX_EXP1_ARGUMENT = 10  # above it, the exponential integral is under 5e-6
# Cells are sampled down to this quantile of depth. The minimum would halve the variance that PBMC cell types
# explain, and the median leaves rank tests following depth.
SAMPLED_DEPTH_QUANTILE = 0.1
MIN_DETECTION_GENE_COUNT = 100  # in a smaller panel, the number of detected genes is regulation, not depth


class CountScale(NamedTuple):
    """The normalization of a count matrix: value = log(1 + count / size_factor) / ln_base."""

    size_factors: Floats  # per sample
    ln_base: float | None  # the natural logarithm of the base; None: value = count / size_factor
    sampled_size_factor: float | None  # deeper cells are sampled down to it; None for bulk samples

    def thin_values(self, values: storage.ExpressionMatrix, cores: int = 1) -> storage.ExpressionMatrix:
        """Return the expected harmonic numbers of the counts at the depth of the shallowest sample.

        `values` are normalized (samples × genes). The result has the same shape, and is sparse for single
        cells. Covariates that a sparse matrix defers are not applied.
        """
        if self.sampled_size_factor is None and isinstance(values, np.ndarray):
            return self._thin_array(values, cores)
        row_blocks = storage.iterate_stored_blocks(values, BLOCK_VALUE_COUNT)
        thinned_blocks = iterate_in_threads(lambda item: self._thin_sparse_block(*item), row_blocks, cores)
        return SparseExpression.from_values(SparseRows.from_blocks(thinned_blocks, values.shape[1]))

    def _thin_sparse_block(self, rows: slice, block: Any) -> sparse.csr_array:
        size_factors = self.size_factors[rows]
        block = sparse.csr_array(block)
        counts = _invert_logarithm(block.data, self.ln_base)
        counts *= size_factors.repeat(np.diff(block.indptr))
        block = sparse.csr_array((counts, block.indices, block.indptr), block.shape)
        if self.sampled_size_factor is not None:
            block = downsample_counts(block, np.minimum(self.sampled_size_factor / size_factors, 1))
            size_factors = np.minimum(size_factors, self.sampled_size_factor)
        row_indices = np.arange(len(size_factors)).repeat(np.diff(block.indptr))
        rates = self.size_factors.min() / size_factors
        block.data = compute_thinned_harmonic_numbers(block.data, rates, row_indices)
        return block

    def _thin_array(self, values: Floats, cores: int) -> Floats:
        rates = self.size_factors.min() / self.size_factors
        result = np.empty(values.shape, values.dtype)

        def thin_rows(rows: slice) -> None:
            counts = _invert_logarithm(values[rows], self.ln_base)
            counts *= self.size_factors[rows, None]
            result[rows] = compute_thinned_harmonic_numbers(
                counts, rates[rows], np.arange(len(counts))[:, None]
            )

        run_in_threads(thin_rows, split_into_blocks(len(values), TILE_VALUE_COUNT // values.shape[1]), cores)
        return result


def downsample_counts(counts: sparse.csr_array, rates: Floats) -> sparse.csr_array:
    """Return a binomial sample of `counts` (cells × genes), keeping each read with its cell's rate.

    Each cell's generator is seeded by its counts, so the order and the blocking of the cells change nothing.
    The fractional part of a count is scaled by the rate.
    """
    counts = counts.sorted_indices()
    counts.eliminate_zeros()
    integer_counts = np.rint(counts.data).astype(np.int64)
    counts.data -= integer_counts
    counts.data[np.abs(counts.data) < MAX_COUNT_ERROR] = 0
    counts.data *= rates.repeat(np.diff(counts.indptr))
    seed_words = (integer_counts << 32) + counts.indices
    for (start, stop), rate in zip(pairwise(counts.indptr.tolist()), rates.tolist(), strict=True):
        if rate < 1:
            rng = np.random.default_rng(zlib.crc32(seed_words[start:stop].tobytes()))
            integer_counts[start:stop] = rng.binomial(integer_counts[start:stop], rate)
    counts.data += integer_counts
    counts.eliminate_zeros()
    return counts


def compute_detection_covariates(values: storage.ExpressionMatrix) -> Floats | None:
    """Return depth covariates (cells × 2) for cells without recoverable counts, or None for other `values`.

    They are the centred logarithm of the number of detected genes (the cellular detection rate), and its
    square. A gene is detected where it exceeds its minimum, which scaling and other monotone maps preserve.
    """
    if values.shape[1] < MIN_DETECTION_GENE_COUNT or not _is_single_cell(_read_probe_rows(values)):
        return None
    logarithms = np.log1p(storage.count_detected_genes(values))
    logarithms -= logarithms.mean()
    return np.column_stack([logarithms, logarithms**2])


def compute_thinned_harmonic_numbers(counts: Floats, rates: Floats, rate_indices: Ints) -> Floats:
    """Return E[H(K)] for K ~ Binomial(count, rate), which is the sum of (1 - (1 - rate)^k) / k to k = count.

    `rate_indices` selects each count's entry of `rates` (in (0, 1]), and is broadcast against `counts`.
    Fractional counts are interpolated linearly.
    """
    orders = np.arange(1, MAX_TABULATED_COUNT + 2)
    decays = -np.log1p(-np.minimum(rates, 1 - 1e-12))
    terms = -np.expm1(-decays[:, None] * orders) / orders
    partial_sums = terms.cumsum(axis=1) - terms
    # The table is read at the integer part of each count. Buffers are reused, because blocks are large.
    remainders = np.clip(counts, 0, MAX_TABULATED_COUNT)
    table_indices = remainders.astype(np.intp)
    remainders -= table_indices
    table_indices += rate_indices * len(orders)
    remainders *= terms.take(table_indices)
    result = np.add(remainders, partial_sums.take(table_indices), out=remainders)

    # Beyond the table, the sum is an integral with the antiderivative log(k) + E1(k × decay).
    entries = np.flatnonzero(counts > MAX_TABULATED_COUNT)
    lower_limit = MAX_TABULATED_COUNT + 0.5
    upper_limits = counts.take(entries) + 0.5
    integrals = np.log(upper_limits / lower_limit)
    lower_integrals = _compute_exponential_integral(lower_limit * decays)
    if lower_integrals.any():
        indices = table_indices.take(entries) // len(orders)
        integrals += _compute_exponential_integral(upper_limits * decays[indices]) - lower_integrals[indices]
    result.put(entries, result.take(entries) + integrals)
    return result


def find_count_scale(values: storage.ExpressionMatrix, size_factors: Floats | None) -> CountScale | None:
    """Return the normalization that produced `values` (samples × genes) from counts, or None if none did.

    With `size_factors`, the values are log2(1 + count / size factor). Otherwise each sample's lowest non-zero
    value is taken as one count, and the base is the one in which its next values are integers too.
    """
    probe = _read_probe_rows(values)
    if probe.min() < 0:
        return None
    if size_factors is not None:
        return _build_count_scale(size_factors, math.log(2), probe)
    levels = [np.unique(sample[sample > 0])[:PROBED_LEVEL_COUNT] for sample in probe]
    levels = [sample_levels for sample_levels in levels if len(sample_levels) > 1]
    if probe.min() > 0 or not levels:
        return None
    errors = [
        np.median([_measure_count_error(sample_levels, ln_base) for sample_levels in levels])
        for ln_base in LN_BASES
    ]
    if min(errors) > MAX_COUNT_ERROR:
        return None
    ln_base = LN_BASES[np.argmin(errors)]
    row_blocks = storage.iterate_stored_blocks(values, BLOCK_VALUE_COUNT)
    lowest_values = np.concatenate([storage.find_lowest_positive_values(block) for _, block in row_blocks])
    lowest_values[np.isinf(lowest_values)] = lowest_values[
        np.isfinite(lowest_values)
    ].max()  # samples without any count
    if np.ptp(lowest_values) == 0:  # discrete levels, or counts that were not normalized
        return None
    return _build_count_scale(1 / _invert_logarithm(lowest_values, ln_base), ln_base, probe)


def _build_count_scale(size_factors: Floats, ln_base: float | None, probe: Floats) -> CountScale:
    sampled_size_factor = float(np.quantile(size_factors, SAMPLED_DEPTH_QUANTILE))
    return CountScale(size_factors, ln_base, sampled_size_factor if _is_single_cell(probe) else None)


def _read_probe_rows(values: storage.ExpressionMatrix) -> Floats:
    """Return at least PROBED_SAMPLE_COUNT evenly spaced rows of `values`, or all of them, as an array."""
    return storage.read_stored_rows(values, slice(None, None, max(len(values) // PROBED_SAMPLE_COUNT, 1)))


def _is_single_cell(probe: Floats) -> bool:
    return compute_single_cell_weight(measure_dropout(probe)) == 1


def _invert_logarithm(values: Floats, ln_base: float | None) -> Floats:
    """Return a copy of `values` on the linear scale, in double precision."""
    if ln_base is None:
        return np.array(values, float)
    linear_values = np.multiply(values, ln_base, dtype=float)
    np.exp(linear_values, out=linear_values)
    linear_values -= 1  # faster than expm1, and the error of 1e-16 is far below one count
    return linear_values


def _compute_exponential_integral(arguments: Floats) -> Floats:
    """Return E1 of `arguments`, or 0 where they reach MAX_EXP1_ARGUMENT."""
    result = np.zeros(arguments.shape)
    is_small = arguments < MAX_EXP1_ARGUMENT
    if is_small.any():
        from scipy.special import exp1

        result[is_small] = exp1(arguments[is_small])
    return result


def _measure_count_error(levels: Floats, ln_base: float | None) -> float:
    """Return the mean distance of `levels[1:]`, in units of `levels[0]`, from distinct integers."""
    with np.errstate(over="ignore", invalid="ignore"):
        linear_values = _invert_logarithm(levels, ln_base)
        counts = linear_values[1:] / linear_values[0]
        integers = np.clip(np.rint(counts), np.arange(2, len(levels) + 1), MAX_TABULATED_COUNT)
        return float(np.nan_to_num(np.abs(counts - integers).mean(), nan=np.inf))
