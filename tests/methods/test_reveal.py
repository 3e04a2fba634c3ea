"""REVEAL's pairwise form and Liang's search over regulator sets."""

import numpy as np
import pytest
from helpers import fit_raw_scores, make_problem
from sklearn.metrics import mutual_info_score

from genewire._util.errors import GenewireError
from genewire.core.dataset import Timeline
from genewire.methods.reveal import compute_entropy, quantize_at_median

GENE_COUNT = 12
TRANSITION_COUNT = 400


def test_scores_match_worked_example_of_fuzzy_reveal_paper():
    values = np.array([[int(bit) for bit in bits] for bits in ("0111111000", "0001100111")]).T
    np.testing.assert_allclose(compute_entropy(quantize_at_median(values)), [0.970951, 1], atol=1e-6)
    scores = fit_raw_scores("reveal", make_problem(values))
    np.testing.assert_allclose(scores, [[0, 0.124511], [0.124511, 0]], atol=1e-6)


def test_lagged_scores_match_scikit_learn_within_each_series():
    values = np.random.default_rng(0).normal(size=(40, 4))
    timeline = Timeline(np.tile(np.arange(20.0) ** 2, 2), np.repeat([0, 1], 20))
    scores = fit_raw_scores("reveal", make_problem(values, timeline), lag=2)
    states = values > np.median(values, axis=0)
    earlier_rows = np.r_[0:18, 20:38]
    expected_nats = mutual_info_score(states[earlier_rows, 1], states[earlier_rows + 2, 3])
    assert scores[1, 3] == pytest.approx(expected_nats / np.log(2))


def draw_truth_table(input_count, rng):
    """Return a random Boolean function that depends on each of its inputs."""
    while True:
        table = rng.integers(0, 2, (2,) * input_count)
        if all((table != np.flip(table, axis)).any() for axis in range(input_count)):
            return table


def simulate_boolean_network(seed, flip_probability):
    """Return two-point series of a network with 1 to 3 inputs per gene, and its off-diagonal adjacency."""
    rng = np.random.default_rng(seed)
    states = rng.integers(0, 2, (TRANSITION_COUNT, GENE_COUNT))
    next_states = np.empty_like(states)
    adjacency = np.zeros((GENE_COUNT, GENE_COUNT), dtype=bool)
    for target in range(GENE_COUNT):
        inputs = rng.choice(GENE_COUNT, 1 + target % 3, replace=False)
        next_states[:, target] = draw_truth_table(len(inputs), rng)[tuple(states[:, inputs].T)]
        adjacency[inputs, target] = True
    next_states ^= rng.random(next_states.shape) < flip_probability
    np.fill_diagonal(adjacency, False)
    timeline = Timeline(np.repeat([0.0, 1], TRANSITION_COUNT), np.tile(np.arange(TRANSITION_COUNT), 2))
    return make_problem(np.vstack([states, next_states]), timeline), adjacency


@pytest.mark.parametrize("flip_probability", [0, 0.03])
@pytest.mark.parametrize("seed", range(5))
def test_set_search_recovers_boolean_network_exactly(seed, flip_probability):
    problem, adjacency = simulate_boolean_network(seed, flip_probability)
    np.testing.assert_array_equal(fit_raw_scores("reveal", problem, max_regulators=3) > 0, adjacency)


def test_set_search_detects_xor_that_pairwise_form_misses():
    a, b, unrelated = np.array(np.meshgrid([0, 1], [0, 1], [0, 1])).reshape(3, -1)
    problem = make_problem(np.column_stack([a, b, unrelated, a ^ b]))
    assert not fit_raw_scores("reveal", problem).any()
    assert fit_raw_scores("reveal", problem, max_regulators=2, lag=0)[:, 3].tolist() == [1, 1, 0, 0]


def test_lag_requires_time_series():
    with pytest.raises(GenewireError, match="needs a time series"):
        fit_raw_scores("reveal", make_problem(np.eye(4)), max_regulators=2)
