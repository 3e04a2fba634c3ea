"""False discovery rate control for the cases that `scipy.stats.false_discovery_control` does not cover.

Call SciPy's function where the p-values of all tests are at hand and have equal weights.
"""

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints


def compute_q_values(
    p_values: Floats,
    test_counts: Floats | Ints | float,
    *,
    families: Ints | None = None,
    is_counted: Bools | None = None,
) -> Floats:
    """Return Benjamini-Hochberg q-values for a subset of the tests, optionally weighted and per family.

    The result equals that of the ordinary step-up procedure if every omitted test has a p-value of 1.

    Args:
        p_values: One p-value per test that was computed.
        test_counts: The total number of tests in the family, as a scalar or per p-value. For the weighted
            procedure, pass the reciprocal of weights that sum to at most 1 in each family.
        families: A non-negative integer label per p-value. Each family is adjusted separately.
        is_counted: Per p-value, whether its rejection adds to the number of discoveries. By default, all do.

    Returns:
        The q-values, in the order of `p_values` and at most 1.
    """
    scaled_p_values = p_values * test_counts
    if families is None:
        families = np.zeros(len(p_values), np.int64)
    if is_counted is None:
        is_counted = np.ones(len(p_values), bool)

    order = np.lexsort((scaled_p_values, families))
    sorted_families = families[order]
    cumulative_counts = np.append(0, np.cumsum(is_counted[order]))
    family_starts = sorted_families.searchsorted(sorted_families)
    discovery_counts = cumulative_counts[1:] - cumulative_counts[family_starts]
    rates = scaled_p_values[order] / discovery_counts.clip(1)

    q_values = np.empty(len(p_values))
    q_values[order] = compute_suffix_minima(rates, sorted_families)
    return q_values.clip(max=1)


def compute_suffix_minima(values: Floats, groups: Ints | None = None) -> Floats:
    """Return the minimum of each value and all later ones, which makes step-up error rates monotone.

    Args:
        values: A vector.
        groups: An ascending integer label per value. Only later values with the same label count.
    """
    if groups is None or not len(groups) or groups[0] == groups[-1]:
        return np.minimum.accumulate(values[::-1])[::-1]
    # Integer ranks can be offset per group without rounding, so one pass serves all groups.
    distinct_values, ranks = np.unique(values, return_inverse=True)
    offsets = groups.astype(np.int64) * len(distinct_values)
    minimum_ranks = np.minimum.accumulate((ranks + offsets)[::-1])[::-1] - offsets
    return distinct_values[minimum_ranks]
