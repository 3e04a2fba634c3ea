"""The membership functions of FuzzyReveal's four fuzzy labels."""

import numpy as np

from genewire._util.arrays import Floats
from genewire.core.dataset import Timeline

FUZZY_LABELS = ("high", "low", "increasing", "decreasing")


def compute_membership_degrees(level: Floats, slope: Floats, s0: float, s1: float) -> Floats:
    """Return the degrees of membership in [0, 1] of the FUZZY_LABELS, along a new last axis.

    Args:
        level: The relative expression, in [0, 1].
        slope: The relative slope, with the same shape.
        s0: "increasing" is 0 up to a slope of -s0, and then rises linearly.
        s1: "increasing" is 1 from this slope on.
    """
    increasing = np.clip((slope + s0) / (s0 + s1), 0, 1)
    # The paper prints a "decreasing" that is negative on its ramp; the mirror image is meant.
    decreasing = np.clip((-slope + s0) / (s0 + s1), 0, 1)
    return np.stack([level, 1 - level, increasing, decreasing], axis=-1)


def compute_memberships(values: Floats, timeline: Timeline, s0: float, s1: float) -> Floats:
    """Return the memberships of `values` (samples × genes) as samples × genes × labels.

    A level is relative to the gene's maximum, and a slope to the gene's mean absolute slope. The level of a
    gene with negative values is measured from its minimum instead of from 0.
    """
    shifted_values = values - np.minimum(values.min(axis=0), 0)
    levels = _scale_columns(shifted_values, shifted_values.max(axis=0))
    slopes = timeline.compute_slopes(values)
    return compute_membership_degrees(levels, _scale_columns(slopes, np.abs(slopes).mean(axis=0)), s0, s1)


def _scale_columns(values: Floats, divisors: Floats) -> Floats:
    return values / np.where(divisors > 0, divisors, 1)
