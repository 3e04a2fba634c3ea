"""The variance decomposition of a factorial study."""

import numpy as np
import pytest

from genewire.studies.tables.variance import compute_variance_fractions


def test_variance_fractions_match_simulated_effect_sizes():
    topology, simulator, normalization, draw, seed = np.meshgrid(*[[-1, 1]] * 5, indexing="ij")
    values = 7 + topology + 2 * simulator + 3 * normalization + 4 * topology * normalization
    values = values + 5 * draw * simulator + 6 * seed * draw
    assert list(compute_variance_fractions(values).values()) == pytest.approx(np.arange(1, 7) ** 2 / 91)
