"""The meaning of --by and --control, which contrasts and rankings share.

A factor is one column of --by. A sample's level is the tuple of its values in all factors.
"""

from typing import Any

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.preprocessing.sample_metadata import SampleMetadata

LEVEL_SEPARATOR = " / "  # between the values of crossed columns, in the name of a group
MAX_GROUP_COUNT = 100
MIN_UNIT_COUNT = 3  # the donors or replicates that a group needs for a test


def normalize_by(by: Any, max_column_count: int) -> Any:
    """Return `by` in the form of `DataOptions.by`, in which a tuple always holds names of columns.

    A list or tuple of distinct strings names columns if it has at most `max_column_count`. Otherwise it
    holds a label per sample.
    """
    if not isinstance(by, list | tuple):
        return by
    has_distinct_strings = len({name for name in by if isinstance(name, str)}) == len(by)
    is_short = 0 < len(by) <= max_column_count
    return tuple(by) if is_short and has_distinct_strings else list(by)


def list_factors(by: Any) -> list[Any]:
    """Return each column of the normalized `by`: its name, or its values."""
    if hasattr(by, "iloc") and by.ndim == 2:
        return [column for _, column in by.items()]
    return list(by) if isinstance(by, tuple) else [by]


def read_factors(metadata: SampleMetadata, by: Any) -> tuple[str, list[tuple[str, ...]]]:
    """Return the name of the grouping, and each sample's value in each of its columns."""
    names = []
    columns = []
    for factor in list_factors(by):
        names.append(factor if isinstance(factor, str) else str(getattr(factor, "name", None) or "group"))
        columns.append(metadata.get_group_labels("--by", factor, complete=False))
    return " × ".join(names), list(zip(*columns, strict=True))


def match_controls(levels: list[tuple[str, ...]], control: str, by: str) -> dict[str, str]:
    """Return the name of each group's control group, which need not exist.

    `control` is a whole group's name, or a value of one crossed column. Then a group's control is the group
    that has this value there, and the same values in the other columns.
    """
    names = [LEVEL_SEPARATOR.join(level) for level in levels]
    if control in names:
        return dict.fromkeys(names, control)
    columns = {level.index(control) for level in levels if control in level}
    if len(columns) != 1:
        problem = "a value of several columns" if columns else "not a value"
        raise GenewireError(
            f"--control {control} is {problem} of {by}, which has "
            f"{format_truncated_list(names, MAX_GROUP_COUNT)}"
        )
    column = columns.pop()
    return {
        name: LEVEL_SEPARATOR.join((*level[:column], control, *level[column + 1 :]))
        for name, level in zip(names, levels, strict=True)
    }
