"""Sampling without replacement, at random or at even intervals."""

from collections.abc import Sequence
from typing import TypeVar, cast

import numpy as np

from genewire._util.arrays import Ints

SUBSAMPLE_FRACTION = 2 / 3  # of the independent units, rounded up
MIN_SUBSAMPLED_UNIT_COUNT = 3  # of fewer units, that fraction is all of them

Items = TypeVar("Items", bound=Sequence | np.ndarray)


def sample_indices(population_size: int, max_count: int, rng: np.random.Generator | None = None) -> Ints:
    """Return up to `max_count` distinct random indices below `population_size`, in ascending order.

    Without `rng`, the same arguments always give the same indices.
    """
    rng = rng or np.random.default_rng(0)
    return np.sort(rng.choice(population_size, min(population_size, max_count), replace=False))


def sample_evenly(items: Items, max_count: int) -> Items:
    """Return at most `max_count` evenly spaced `items`, beginning with the first."""
    return cast(Items, items[:: len(items) // max_count + 1])


def get_evenly_spaced_indices(population_size: int, max_count: int) -> Ints:
    """Return `max_count` ascending indices from 0 to `population_size` - 1, or all if there are no more."""
    return np.linspace(0, population_size - 1, min(population_size, max_count)).astype(int)
