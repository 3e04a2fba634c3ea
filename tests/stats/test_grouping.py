import numpy as np

from genewire.stats.grouping import fill_missing_signs, group_indices_by_label


def test_indices_are_grouped_in_label_order():
    groups = group_indices_by_label(np.array([7, 2, 7, 2, 5]))
    assert [group.tolist() for group in groups] == [[1, 3], [4], [0, 2]]


def test_missing_signs_follow_the_group_majority():
    signs = np.array([-1, -1, 1, 0, -1, 1, 0, 0])
    groups = np.array([0, 0, 0, 0, 1, 1, 1, 2])
    assert fill_missing_signs(signs, groups).tolist() == [-1, -1, 1, -1, -1, 1, 1, 1]
