"""The stage that finds when each sample was taken, and in which time series.

Without a series column, all samples form one series, except in these cases:

- The times are in the expression table, or the samples have no names. A series then begins where time returns
  to its first value, or after a blank line.
- Each `--replicate` value has each time at most once. Each value is then a series.
- Time decreases between long runs, as in 0 to 18 and then 1 to 19. The error then asks for `--series`.

In BEELINE's PseudoTime.csv, each trajectory is a series, and a cell on several belongs to the first.
"""

import re
import shlex
from typing import Any, NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError
from genewire.core.dataset import Timeline
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.io.readers.text_patterns import (
    TIME_HEADING,
    is_index_heading,
    is_missing_value,
    is_mostly_text,
    is_number_like,
    normalize_heading,
)
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.sample_metadata import SampleMetadata, encode_categories

MIN_ORDERED_RUN_LENGTH = 3  # consecutive rising times; in shuffled times, such runs average 2

# These patterns match normalized headings.
_TRAJECTORY_HEADING = re.compile(r"pseudotime\d+")  # BEELINE has a column for each trajectory
_ANY_TIME_HEADING = re.compile(f"{TIME_HEADING.pattern}|{_TRAJECTORY_HEADING.pattern}")
_TIME_COURSE_HEADING = re.compile(
    rf"{_ANY_TIME_HEADING.pattern}|series|(bio\w*|tech\w*)?rep(licate)?s?(ids?|no|number)?"
)
_TIME_UNIT_HEADING = re.compile("(min|minute|hour|hr|day|week)s?")


class SampleTimes(NamedTuple):
    """The samples' times and series."""

    timeline: Timeline | None  # None for steady states
    notes: list[Note]


def find_timeline(metadata: SampleMetadata, options: DataOptions) -> SampleTimes:
    """Return the timeline from `options.time` and `options.series`, or from a column that is clearly time.

    Raises:
        GenewireError: A time is missing or not a number, or the boundaries of the series are ambiguous.
    """
    time_column = options.time
    series_column = options.series
    notes: list[Note] = []
    if time_column is None:
        time_column, notes = _detect_time_column(metadata)
    elif isinstance(time_column, str) and time_column == "none" and time_column not in metadata.sheet:
        time_column = None
    if time_column is None:
        if series_column is not None:
            raise GenewireError("--series needs --time as well")
        return SampleTimes(None, notes)

    trajectories = [name for name in metadata.sheet if _has_heading(name, _TRAJECTORY_HEADING)]
    if trajectories and isinstance(time_column, str) and time_column.casefold() == "pseudotime":
        time_column, cell_trajectories = _merge_trajectories(metadata, trajectories)
        if series_column is None:
            series_column = cell_trajectories
    times = metadata.parse_numbers("--time", metadata.get_column("--time", time_column))

    if series_column is None:
        series_column = next((name for name in metadata.sheet if normalize_heading(name) == "series"), None)
    if series_column is not None:
        timeline = Timeline(times, encode_categories(metadata.get_group_labels("--series", series_column)))
    else:
        table_column_keys = {name.casefold() for name in metadata.table_column_names}
        is_table_column = isinstance(time_column, str) and time_column.casefold() in table_column_keys
        # Samples that are matched to their times by name may be in any order.
        is_order_informative = is_table_column or metadata.has_positional_index
        timeline = _infer_series(metadata, times, options.replicate, is_order_informative)
    return SampleTimes(timeline, [timeline.create_note()])


def _has_heading(column_name: str, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.fullmatch(normalize_heading(column_name)))


def _detect_time_column(metadata: SampleMetadata) -> tuple[str | None, list[Note]]:
    """Return the value of --time to use by default, or else None and a note on any unused time column.

    A time column is used by default if it is in the table itself, or in a sample sheet about nothing else.
    """
    sheet = metadata.sheet
    time_columns = [
        name
        for name in sheet
        if _has_heading(name, _ANY_TIME_HEADING) or _has_heading(name, _TIME_UNIT_HEADING)
    ]
    numeric_columns = [
        name
        for name in time_columns
        if any(map(is_number_like, sheet[name])) and not is_mostly_text(sheet[name])
    ]
    eligible_columns = set(metadata.table_column_names)
    if all(
        _has_heading(name, _TIME_COURSE_HEADING) or _is_id_column(metadata, name)
        for name in metadata.sheet_column_names
    ):
        eligible_columns.update(metadata.sheet_column_names)
    for name in numeric_columns:
        if name in eligible_columns and _has_heading(name, _ANY_TIME_HEADING):
            return _get_time_argument(name), []
    if not time_columns:
        return None, []

    name = (numeric_columns or time_columns)[0]
    # A trajectory's column has no value for the cells of other trajectories.
    is_complete = _has_heading(name, _TRAJECTORY_HEADING) or not any(map(is_missing_value, sheet[name]))
    note = Note(
        NoteKind.TIME_COLUMN_IGNORED,
        column=name,
        argument=shlex.quote(_get_time_argument(name)),
        has_invalid_values=not (name in numeric_columns and is_complete),
    )
    return None, [note]


def _get_time_argument(column_name: str) -> str:
    """Return the value of --time that selects this column."""
    return "pseudotime" if _has_heading(column_name, _TRAJECTORY_HEADING) else column_name


def _is_id_column(metadata: SampleMetadata, column_name: str) -> bool:
    fields = metadata.sheet[column_name]
    is_unique = len(set(fields)) == len(fields)
    return is_unique and (
        fields == metadata.samples or is_index_heading(column_name) or is_mostly_text(fields)
    )


def _merge_trajectories(metadata: SampleMetadata, trajectories: list[str]) -> tuple[list[str], list[str]]:
    """Return each cell's pseudotime and trajectory. A cell on several `trajectories` belongs to the first."""
    pseudotimes = []
    cell_trajectories = []
    for row in range(len(metadata.samples)):
        present = [name for name in trajectories if not is_missing_value(metadata.sheet[name][row])]
        trajectory = (present or trajectories)[0]
        pseudotimes.append(metadata.sheet[trajectory][row])
        cell_trajectories.append(trajectory)
    return pseudotimes, cell_trajectories


def _infer_series(
    metadata: SampleMetadata, times: Floats, replicate_column: Any, is_order_informative: bool
) -> Timeline:
    """Return the timeline of `times` without --series: consecutive series, one per replicate, or just one."""
    single_series = Timeline(times, np.zeros(len(times), int))
    should_use_order = is_order_informative or not single_series.has_replicates
    if should_use_order:
        series = _split_consecutive_series(times, metadata.line_numbers)
        if series.any():
            return Timeline(times, series)
    if single_series.has_replicates and replicate_column is not None:
        replicates = encode_categories(metadata.get_group_labels("--replicate", replicate_column))
        series_per_replicate = Timeline(times, replicates)
        if not series_per_replicate.has_replicates:  # Each replicate has each time at most once.
            return series_per_replicate
    if should_use_order:
        _check_no_undeclared_series(times, metadata.samples)
    return single_series


def _split_consecutive_series(times: Floats, line_numbers: list[int] | None) -> Ints:
    """Return a series number per sample, or zeros unless every series has several rising times.

    A series begins where the first time recurs, or else after a blank line.
    """
    is_restart = np.diff(times) <= 0
    if is_restart.any() and (times[1:][is_restart] == times[0]).all():
        is_boundary = is_restart
    elif line_numbers is not None:
        is_boundary = np.diff(line_numbers) > 1
    else:
        is_boundary = np.zeros_like(is_restart)
    series = np.concatenate([[0], np.cumsum(is_boundary)])
    is_valid = np.bincount(series).min() > 1 and not (is_restart & ~is_boundary).any()
    return series if is_valid else np.zeros_like(series)


def _check_no_undeclared_series(times: Floats, sample_names: list[str]) -> None:
    """Raise an error if `times` decrease between long rising runs, which are probably separate series."""
    steps = np.diff(times)
    run_lengths = np.bincount(np.concatenate([[0], np.cumsum(steps <= 0)]))
    has_long_runs = (
        run_lengths.min() >= MIN_ORDERED_RUN_LENGTH or run_lengths.mean() > MIN_ORDERED_RUN_LENGTH + 1
    )
    if has_long_runs and (steps < 0).any():
        row = np.argmax(steps < 0) + 1
        raise GenewireError(
            f"time decreases from {times[row - 1]:g} to {times[row]:g} at sample {sample_names[row]}. If a "
            "new series begins there, name the series with --series or a column headed series; if not, sort "
            "the samples by time"
        )
