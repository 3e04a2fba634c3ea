"""The last step of every simulator: from true expression levels to measured profiles."""

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire.core.dataset import Dataset, Timeline, generate_gene_names
from genewire.parameters import Parameter

MIN_STANDARD_DEVIATION = 1e-6  # if no gene reaches it, the profiles count as identical
NOISE = Parameter(0.0, "the SD of Gaussian noise added to every measured value", float, at_least=0)


def check_profiles_vary(levels: Floats, hint: str) -> None:
    """Raise a GenewireError that ends with `hint` if all rows of `levels` (profiles × genes) are identical.

    Rank-based scores of identical profiles look plausible, but measure only rounding error or noise.
    """
    if levels.std(axis=0).max() < MIN_STANDARD_DEVIATION:
        raise GenewireError(
            f"the simulated profiles collapsed (every gene's SD is under {MIN_STANDARD_DEVIATION:g}): {hint}"
        )


def measure_expression(
    levels: Floats, rng: np.random.Generator, noise: float, timeline: Timeline | None = None
) -> Dataset:
    """Return a Dataset of `levels` (profiles × genes) plus Gaussian noise of standard deviation `noise`.

    The noise is drawn last, so a seed gives the same true levels for every value of `noise`.
    """
    if noise:
        levels = levels + rng.normal(0, noise, levels.shape)
    return Dataset(np.ascontiguousarray(levels), generate_gene_names(levels.shape[1]), timeline)
