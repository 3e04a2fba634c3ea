"""The log2 fold change of each gene under each perturbation, for values on any common scale."""

import numpy as np
from scipy import sparse

from genewire._util.arrays import Floats
from genewire.core.dataset import MAX_LOG_VALUE, Dataset
from genewire.inference.response_model import ResponseModel
from genewire.stats.sampling import sample_indices

MIN_SPARSE_ZERO_FRACTION = 0.3  # log-transformed bulk data has fewer zeros
PROBED_SAMPLE_COUNT = 100  # examined to detect the base of the logarithm
PSEUDOCOUNT = 0.5  # per perturbed group, so that a gene without reads has a finite fold change


def compute_log2_fold_changes(dataset: Dataset) -> Floats:
    """Return log2(perturbed / baseline), perturbed genes × all genes, in single precision.

    Counts, log1p-normalized cells and unlogged values give the ratio of arithmetic means. Other values are
    taken as log2, and give the difference of means. A gene that was perturbed in both directions is
    reported for its more frequent direction.
    """
    model = ResponseModel(dataset)
    log_base = _detect_log1p_base(dataset)
    is_unlogged = log_base is None and dataset.values.max() > MAX_LOG_VALUE
    group_indices = np.unique(np.asarray(dataset.perturbed), axis=0, return_inverse=True)[1].ravel()
    group_sizes = np.bincount(group_indices)
    averaging = sparse.csr_array(
        (1 / group_sizes[group_indices], (group_indices, np.arange(len(group_indices))))
    )
    # The same pseudocount in every group keeps the fold change of an unaffected gene at 0.
    pseudocount = PSEUDOCOUNT / np.median(model.gene_sample_counts)
    fold_changes = np.empty((len(model.genes), len(dataset.genes)), np.float32)
    for genes, values in model.iterate_blocks():
        if log_base:
            values = np.expm1(values * np.log(log_base))
        if log_base or is_unlogged:
            values = np.log2((averaging @ values).clip(0) + pseudocount)[group_indices]
        fold_changes[:, genes] = model.fit_block(genes, values)[0]
    fold_changes *= np.where(model.directions > 0, 1, -1)[:, None]
    return fold_changes


def _detect_log1p_base(dataset: Dataset) -> float | None:
    """Return b if the values are log_b(1 + normalized count), and otherwise None.

    Normalized cells have equal totals under the right base. A subset of their genes does not, but is mostly
    0, and gets the natural logarithm of scanpy and Seurat.
    """
    if dataset.size_factors is not None:
        return 2
    rows = sample_indices(len(dataset.values), PROBED_SAMPLE_COUNT)
    values = np.delete(dataset.values[rows], dataset.unmeasured_indices, axis=1)
    # --regress-out hides the zeros, but `dropout` was measured before it.
    is_sparse = max(np.mean(values == 0), dataset.dropout or 0) > MIN_SPARSE_ZERO_FRACTION
    if not is_sparse or dataset.values.max() > MAX_LOG_VALUE:
        return None
    natural_totals = np.expm1(values).sum(axis=1)
    binary_totals = np.expm1(values * np.log(2)).sum(axis=1)
    # Base 2 must at least halve the totals' coefficient of variation.
    is_binary = 2 * binary_totals.std() * natural_totals.mean() < natural_totals.std() * binary_totals.mean()
    return 2 if is_binary else np.e
