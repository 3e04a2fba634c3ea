"""Surprisals: minus the logarithm of an empirical upper-tail probability, a common scale for any score."""

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire.core.scores import Scores
from genewire.stats.quantiles import compute_tail_knots
from genewire.stats.ranks import compute_centered_ranks

MAX_QUANTILE_REGULATOR_COUNT = 256  # rows from which the quantiles of the method's scores are estimated


def compute_surprisal_knots(scores: Scores, rows: Ints) -> tuple[Floats, Floats]:
    """Return knots for `np.interp` from a strength to -log of the fraction of stronger pairs in `rows`."""
    step = len(rows) // MAX_QUANTILE_REGULATOR_COUNT + 1
    sample = scores.get_strengths(rows[::step, None], np.arange(len(scores.genes)))
    # Evenly spaced, from nearly the minimum to the sample's resolution.
    surprisals = np.append(0.02, np.arange(1, np.log(sample.size)))
    strength_knots, indices = compute_tail_knots(sample, np.exp(-surprisals), scores.max_magnitude)
    return np.r_[sample.min(), strength_knots], np.r_[0, surprisals[indices], surprisals[-1] + 1]


def compute_row_surprisals(values: Floats) -> Floats:
    """Return -log of the fraction of its row that exceeds each entry of `values`, from mid-ranks."""
    return -np.log(0.5 - compute_centered_ranks(values) / values.shape[1])
