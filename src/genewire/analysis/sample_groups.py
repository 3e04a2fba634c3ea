"""The categorical columns of a sample sheet, as opposed to identifiers, free text and measurements."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from genewire._util.arrays import Ints, Strings

MAX_GROUP_COUNT = 100
MAX_UNAMBIGUOUS_GROUP_COUNT = 12  # a column with more distinct values may hold replicates or measurements
MIN_CONDITION_SIZE = 5  # the mean number of samples per group; many smaller groups are replicates
MIN_MEDIAN_GROUP_SIZE = 2


class Grouping(NamedTuple):
    """A partition of the samples."""

    labels: list[str]  # one per group
    codes: Ints  # per sample, its index in `labels`

    @property
    def is_replicates(self) -> bool:
        """Whether the groups are sets of replicates, within which even a true edge shows no correlation."""
        return len(self.labels) > max(MAX_UNAMBIGUOUS_GROUP_COUNT, len(self.codes) / MIN_CONDITION_SIZE)

    def has_valid_groups(self, max_group_count: int = MAX_GROUP_COUNT) -> bool:
        """Return whether there are 2 to `max_group_count` groups, too large to be identifiers."""
        if not 1 < len(self.labels) <= max_group_count:
            return False
        return bool(np.median(np.bincount(self.codes)) >= MIN_MEDIAN_GROUP_SIZE)

    def cross_with(self, other: "Grouping") -> "Grouping":
        """Return the grouping by the combinations of this label and `other`'s that occur."""
        combinations, codes = np.unique(self.codes * len(other.labels) + other.codes, return_inverse=True)
        code_pairs = zip(*np.divmod(combinations, len(other.labels)), strict=True)
        return Grouping(
            [f"{self.labels[first]} × {other.labels[second]}" for first, second in code_pairs], codes
        )


def find_groupings(
    sheet: Mapping[str, Strings], max_group_count: int = MAX_GROUP_COUNT
) -> dict[str, Grouping]:
    """Return the categorical columns of `sheet` by name, fewest groups first. Empty fields form a group.

    A column is categorical if it has 2 to `max_group_count` different values, and at least half of them
    repeat. More than MAX_UNAMBIGUOUS_GROUP_COUNT different numbers are a measurement, unless they count up
    from 0 or 1.
    """
    groupings = {}
    for name, column in sheet.items():
        codes, labels = pd.factorize(np.asarray(column, dtype=object))
        grouping = Grouping(list(labels), codes)
        if grouping.has_valid_groups(max_group_count) and not _is_continuous_variable(grouping.labels):
            groupings[name] = grouping
    return dict(sorted(groupings.items(), key=lambda item: len(item[1].labels)))


def find_condition_groupings(sheet: Mapping[str, Strings]) -> dict[str, Grouping]:
    """Return the result of `find_groupings` without the columns that label replicates."""
    return {name: grouping for name, grouping in find_groupings(sheet).items() if not grouping.is_replicates}


def _is_continuous_variable(labels: list[str]) -> bool:
    """Return whether `labels` hold many numbers, other than cluster IDs (consecutive from 0 or 1)."""
    numbers = np.sort(pd.to_numeric(pd.Series(labels).str.replace(",", "."), errors="coerce").dropna())
    if len(numbers) <= MAX_UNAMBIGUOUS_GROUP_COUNT:
        return False
    return not (numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())
