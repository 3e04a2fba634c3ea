"""Filters and transforms of count matrices (samples × genes), which prepare the inputs of measurements."""

import numpy as np
import pandas as pd
from scipy import sparse

from genewire.io.public.convert import MIN_MEAN_COUNT

MIN_EXPRESSING_SAMPLE_COUNT = 2


def drop_unexpressed_genes(counts: pd.DataFrame) -> pd.DataFrame:
    """Return the genes that reach MIN_MEAN_COUNT in MIN_EXPRESSING_SAMPLE_COUNT samples."""
    return counts.loc[:, (counts >= MIN_MEAN_COUNT).sum() >= MIN_EXPRESSING_SAMPLE_COUNT]


def thin_counts(counts: sparse.csr_matrix, rates: np.ndarray, rng: np.random.Generator) -> sparse.csr_matrix:
    """Return `counts` (samples × genes) in which each read of a sample is kept with that sample's rate."""
    thinned = counts.astype(np.float32)
    thinned.data[:] = rng.binomial(counts.data.astype(int), rates.repeat(np.diff(counts.indptr)))
    thinned.eliminate_zeros()
    return thinned


def normalize_counts(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Return log(1 + counts per 10,000), as scanpy and Seurat compute it."""
    return sparse.csr_matrix(counts.multiply(1e4 / counts.sum(axis=1))).log1p().astype(np.float32)
