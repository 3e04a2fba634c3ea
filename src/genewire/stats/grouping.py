"""Operations on values that are grouped by a label."""

import numpy as np

from genewire._util.arrays import Floats, Ints


def group_indices_by_label(labels: Ints | Floats) -> list[Ints]:
    """Return the ascending indices of each distinct value of `labels`, in ascending order of label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def fill_missing_signs(signs: Ints, groups: Ints) -> Ints:
    """Return `signs` with each 0 replaced by the majority sign of its group, or by +1 at a tie.

    Args:
        signs: A vector of -1, 0 and +1.
        groups: A non-negative integer label per sign.
    """
    majority_signs = np.where(np.bincount(groups, signs) < 0, -1, 1)
    return np.where(signs == 0, majority_signs[groups], signs)
