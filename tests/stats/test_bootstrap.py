"""Tests of the paired bootstrap intervals."""

import numpy as np
import pytest

from genewire.stats.bootstrap import compute_sum_ratios


def test_ratio_interval_is_paired():
    rng = np.random.default_rng(0)
    denominators = rng.lognormal(size=(400, 1))
    noise = rng.normal(size=(400, 1))
    ratios = compute_sum_ratios(np.hstack([2 * denominators, denominators + noise]), denominators, rng)
    assert [values[0] for values in ratios.values()] == pytest.approx([2, 2, 2])
    standard_error = 400**-0.5 / denominators.mean()
    assert ratios["ratio_high"][1] - ratios["ratio_low"][1] == pytest.approx(3.92 * standard_error, rel=0.15)
