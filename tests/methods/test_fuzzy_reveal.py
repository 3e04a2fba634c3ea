"""FuzzyReveal against its formulas and on simulated time series."""

from itertools import product

import numpy as np
import pytest
from helpers import fit_raw_scores, make_problem, make_timeline

from genewire._util.errors import GenewireError
from genewire.core.dataset import Timeline
from genewire.methods.kernels.memberships import compute_memberships

T_NORMS = {
    "minimum": np.minimum,
    "product": np.multiply,
    "lukasiewicz": lambda a, b: np.maximum(0, a + b - 1),
    "mean": lambda a, b: (np.minimum(a, b) + np.maximum(0, a + b - 1)) / 2,
}


def compute_reference_information(x, y, t_norm):
    """Return the fuzzy mutual information of two genes' memberships (times × labels), by plain loops."""
    joint = np.array([[T_NORMS[t_norm](x[:, a], y[:, b]).mean() for b in range(4)] for a in range(4)])
    if t_norm in ("lukasiewicz", "mean"):
        joint /= joint.sum()
        x_marginal = joint.sum(axis=1)
        y_marginal = joint.sum(axis=0)
    else:
        x_marginal = x.mean(axis=0)
        y_marginal = y.mean(axis=0)
    entries = [(a, b) for a, b in product(range(4), repeat=2) if joint[a, b] > 0]
    return sum(joint[a, b] * np.log(joint[a, b] / (x_marginal[a] * y_marginal[b])) for a, b in entries)


def test_memberships_match_worked_example():
    # The slopes are 2, 1, -1 and -2, with a mean magnitude of 1.5.
    memberships = compute_memberships(np.array([[2.0], [4], [4], [2]]), make_timeline(4), s0=0.5, s1=1)
    high, low, increasing, decreasing = memberships[:, 0].T
    np.testing.assert_allclose([high, low], [[0.5, 1, 1, 0.5], [0.5, 0, 0, 0.5]])
    np.testing.assert_allclose([increasing, decreasing], [[1, 7 / 9, 0, 0], [0, 0, 7 / 9, 1]])


@pytest.mark.parametrize("lag", [0, 2])
@pytest.mark.parametrize("t_norm", T_NORMS)
def test_scores_match_reference(t_norm, lag):
    values = np.random.default_rng(1).normal(size=(25, 60)).cumsum(axis=0)
    regulators = np.array([0, 7, 55])
    problem = make_problem(values, make_timeline(25), regulators=regulators)
    scores = fit_raw_scores("fuzzy_reveal", problem, t_norm=t_norm, lag=lag, s0=0.3)
    memberships = compute_memberships(values, make_timeline(25), s0=0.3, s1=1)
    assert 0 <= memberships.min() <= memberships.max() <= 1
    for (row, regulator), target in product(enumerate(regulators), [1, 49, 59]):
        x = memberships[: 25 - lag, regulator]
        y = memberships[lag:, target]
        expected = compute_reference_information(x, y, t_norm) / compute_reference_information(x, x, t_norm)
        assert scores[row, target] == pytest.approx(expected)


@pytest.mark.parametrize("t_norm", T_NORMS)
def test_delayed_copy_ranks_first_and_constant_gene_scores_zero(t_norm):
    values = np.random.default_rng(2).random((200, 6))
    values[3:, 4] = values[:-3, 1]
    values[:, 5] = 7
    scores = fit_raw_scores("fuzzy_reveal", make_problem(values, make_timeline(200)), t_norm=t_norm, lag=3)
    assert np.unravel_index(scores.argmax(), scores.shape) == (1, 4)
    assert not scores[5].any()
    assert not scores[:, 5].any()


def test_scores_are_invariant_to_units_and_to_sample_and_series_order():
    rng = np.random.default_rng(3)
    values = rng.random((30, 5))
    times = rng.random(30)
    series = np.repeat([0, 1, 2], 10)
    expected = fit_raw_scores("fuzzy_reveal", make_problem(values, Timeline(times, series)), lag=1)
    order = rng.permutation(30)
    rescaled_values = values * [1, 10, 100, 3, 0.1]
    problem = make_problem(rescaled_values[order], Timeline(60 * times[order], 2 - series[order]))
    np.testing.assert_allclose(fit_raw_scores("fuzzy_reveal", problem, lag=1), expected)


def test_steady_state_data_is_rejected():
    with pytest.raises(GenewireError, match="fuzzy_reveal needs a time series"):
        fit_raw_scores("fuzzy_reveal", make_problem(np.eye(4)))
