import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.preprocessing import normalize

from genewire.stats.quantiles import compute_normal_scores, compute_tail_knots


def test_tail_knots_skip_tied_quantiles_and_end_at_the_maximum():
    sample = np.append(np.zeros(50), np.arange(51.0))
    knots, indices = compute_tail_knots(sample, np.array([0.9, 0.7, 0.25, 0.1]), maximum=80)
    assert_allclose(knots, [0, 25, 40, 80])
    assert indices.tolist() == [0, 2, 3]


def test_normal_scores_match_scipy():
    values = np.random.default_rng(0).exponential(size=(30, 4))
    expected = normalize(stats.norm.ppf(stats.rankdata(values.T, axis=1) / 31))
    assert_allclose(compute_normal_scores(values, np.random.default_rng(0)), expected, atol=1e-6)


def test_normal_scores_preserve_order_and_break_ties_independently():
    values = np.tile(np.repeat([0.0, 5.0], [490, 10])[:, None], 2)
    scores = compute_normal_scores(values, np.random.default_rng(0))
    assert (scores[:, 490:].min(axis=1) > scores[:, :490].max(axis=1)).all()
    assert abs(np.corrcoef(scores[:, :490])[0, 1]) < 0.15
    assert np.linalg.norm(scores, axis=1) == pytest.approx(1)
