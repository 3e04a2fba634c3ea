"""A small submatrix without missing values, on which the screening rules run."""

import numpy as np

from genewire._util.arrays import Floats

CENTERED_NEGATIVE_FRACTION_RANGE = (0.25, 0.75)  # exclusive; log ratios and z-scores are about half negative


def is_centered(values: Floats) -> bool:
    """Return whether about half of `values` are negative."""
    min_fraction, max_fraction = CENTERED_NEGATIVE_FRACTION_RANGE
    return bool(min_fraction < np.mean(values < 0) < max_fraction)


def probe_values(values: np.ndarray, rows: list[int], columns: list[int], max_column_count: int) -> Floats:
    """Return `rows` of `values`, in up to `max_column_count` evenly spaced `columns` with finite values.

    If fewer than a quarter of that many columns are complete, non-finite values are replaced by 0 instead.
    """
    column_step = len(columns) // (2 * max_column_count) + 1
    block = values[np.ix_(rows, columns[::column_step])].astype(float)
    is_complete = np.isfinite(block).all(axis=0)
    complete_count = is_complete.sum()
    if complete_count < min(max_column_count, block.shape[1]) / 4:
        return np.nan_to_num(block[:, :max_column_count], posinf=0, neginf=0)
    return block[:, is_complete][:, :: complete_count // (max_column_count + 1) + 1]
