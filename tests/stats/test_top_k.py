"""Top-k selection against a full sort."""

import numpy as np
import pytest

from genewire.stats.top_k import find_top_k


@pytest.mark.parametrize("decimals", [1, 9])
@pytest.mark.parametrize(("column_count", "count"), [(5, 5), (95, 1), (96, 1), (2100, 21), (20_011, 3)])
def test_top_k_matches_sort_including_ties(column_count, count, decimals):
    values = np.random.default_rng(column_count).normal(size=(7, column_count)).round(decimals)
    values[0].sort()
    columns = find_top_k(values, count)
    np.testing.assert_array_equal(np.take_along_axis(values, columns, 1), -np.sort(-values)[:, :count])
    assert all(len(set(row)) == count for row in columns)
