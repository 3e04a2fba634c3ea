import numpy as np
import pytest
from scipy.stats import false_discovery_control

from genewire.stats.fdr import compute_q_values, compute_suffix_minima

P_VALUES = np.random.default_rng(0).random(300).round(3) ** 4  # rounding creates ties


def test_complete_family_matches_scipy():
    assert compute_q_values(P_VALUES, len(P_VALUES)) == pytest.approx(false_discovery_control(P_VALUES))


def test_omitted_tests_count_as_p_values_of_one():
    expected = false_discovery_control(np.append(P_VALUES, np.ones(700)))[:300]
    assert compute_q_values(P_VALUES, 1000) == pytest.approx(expected)


def test_families_are_adjusted_separately():
    families = np.random.default_rng(1).choice([0, 3, 4, 9], len(P_VALUES))
    q_values = compute_q_values(P_VALUES, np.bincount(families)[families], families=families)
    for family in np.unique(families):
        is_member = families == family
        assert q_values[is_member] == pytest.approx(false_discovery_control(P_VALUES[is_member]))


def test_uncounted_tests_add_no_discoveries():
    is_counted = np.array([False, True, True])
    q_values = compute_q_values(np.array([0.001, 0.01, 0.04]), 10, is_counted=is_counted)
    assert q_values == pytest.approx([0.01, 0.1, 0.2])


def test_empty_input_gives_empty_output():
    assert compute_q_values(np.empty(0), 10).shape == (0,)


def test_suffix_minima_stop_at_group_boundaries():
    values = np.array([5.0, 3.0, 4.0, 1.0, 2.0])
    assert compute_suffix_minima(values).tolist() == [1, 1, 1, 1, 2]
    assert compute_suffix_minima(values, np.array([0, 0, 0, 2, 2])).tolist() == [3, 3, 4, 1, 2]
