"""The canonical order of the samples, which makes results independent of the input order.

A data set keeps its input order, which per-sample outputs follow. Every computation that draws, blocks or
sketches samples by row index runs on `sort_samples(dataset)`. `preprocessing/sample_statistics.py` derives
the order from the values.
"""

from dataclasses import replace

import numpy as np

from genewire._util.arrays import Ints
from genewire.core.dataset import Dataset


def get_canonical_rows(dataset: Dataset, by_time: bool = False) -> Ints:
    """Return the row indices of `dataset` in canonical order; with `by_time`, by series and time first.

    Simulated data has no `sample_ranks`, because its seed determines its order.
    """
    if dataset.sample_ranks is None:
        return np.arange(len(dataset.values))
    time_keys = dataset.timeline if by_time and dataset.timeline else ()
    return np.lexsort((dataset.sample_ranks, *time_keys))


def sort_samples(dataset: Dataset, by_time: bool = True) -> Dataset:
    """Return `dataset` in canonical order, with replicate groups numbered by first occurrence in that order.

    With `by_time`, a time series is sorted by series and time first, as a plug-in may expect of a subsample.
    A dense matrix is copied and a sparse one is not. The result has no `sample_ranks`, so sorting it or a
    subsample of it again costs nothing.
    """
    if dataset.sample_ranks is None:
        return dataset
    dataset = replace(dataset.select_samples(get_canonical_rows(dataset, by_time)), sample_ranks=None)
    if dataset.groups is None:
        return dataset
    _, first_rows, group_indices = np.unique(dataset.groups, return_index=True, return_inverse=True)
    return replace(dataset, groups=first_rows.argsort().argsort()[group_indices])
