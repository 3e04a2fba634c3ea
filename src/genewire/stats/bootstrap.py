"""Paired bootstrap intervals."""

import numpy as np

from genewire._util.arrays import Floats

RESAMPLE_COUNT = 2000
INTERVAL_QUANTILES = (0.025, 0.975)


def compute_sum_ratios(
    numerators: Floats, denominators: Floats, rng: np.random.Generator
) -> dict[str, Floats]:
    """Return the ratio of the column sums of two arrays, with a 95% interval from resampling their rows.

    Both arrays are units × columns, and one of them may have a single column. They get the same resamples.

    Returns:
        `ratio`, `ratio_low` and `ratio_high`, each with a value per column.
    """
    unit_indices = rng.integers(len(numerators), size=(RESAMPLE_COUNT, len(numerators)))
    ratios = numerators[unit_indices].sum(axis=1) / denominators[unit_indices].sum(axis=1)
    low, high = np.quantile(ratios, INTERVAL_QUANTILES, axis=0)
    return {"ratio": numerators.sum(axis=0) / denominators.sum(axis=0), "ratio_low": low, "ratio_high": high}
