"""The columns that describe each sample of a ranking: its group or number, stratum and replicate."""

import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_count, format_truncated_list
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.differential.grouping import (
    LEVEL_SEPARATOR,
    MAX_GROUP_COUNT,
    list_factors,
    normalize_by,
    read_factors,
)
from genewire.differential.ranking.options import RankingOptions
from genewire.io.readers.labels import format_column, list_declared_labels
from genewire.io.readers.number_parsing import NumberParser
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.sample_metadata import MISSING_VALUE_LABELS, SampleMetadata

MAX_CROSSED_COLUMN_COUNT = 3  # a longer list of distinct strings holds labels, and not names of columns
MIN_TREND_VALUE_COUNT = 3

_CATEGORY_HEADING = re.compile(
    r"cluster|leiden|louvain|snn|_res\b|type|ident|batch|donor|patient|subject|clone|guide", re.IGNORECASE
)
_QUANTITY_HEADING = re.compile(
    r"time|day|hour|minute|week|month|year|(?<!line)age\b|dose|conc", re.IGNORECASE
)


class Factors(NamedTuple):
    """Per sample, the values of --by, --within and --replicate."""

    by: str
    levels: list[tuple[str, ...]]  # the value in each column of --by
    numbers: Floats | None  # for a trend; NaN where the value is missing
    strata: list[str]  # all "" without --within
    replicates: list[str] | None
    labeled_rows: list[int]  # the samples that have a value in --by and --within
    notes: list[Note]


def get_column_name(column: Any, default_name: str) -> str | None:
    """Return the name of an option's `column`, `default_name` for unnamed values, or None for None."""
    if column is None or isinstance(column, str):
        return column
    return str(getattr(column, "name", None) or default_name)


def read_ranking_factors(
    metadata: SampleMetadata,
    absent_labels: Mapping[str, list[str]],
    data_options: DataOptions,
    options: RankingOptions,
    has_cells: bool,
) -> Factors:
    """Read the columns, and decide whether --by holds groups or the numbers of a trend.

    Args:
        metadata: The samples' columns.
        absent_labels: As in `Dataset`.
        data_options: Of these, `by` and `replicate` are used.
        options: Of these, `control`, `within`, `trend` and `exclude_groups` are used.
        has_cells: Whether the samples are single cells.

    Raises:
        GenewireError: If a column is unknown, a group has no samples, or the groups are too few or too many.
    """
    by = normalize_by(data_options.by, MAX_CROSSED_COLUMN_COUNT)
    by_name, levels = read_factors(metadata, by)
    strata = [""] * len(levels)
    if options.within is not None:
        strata = metadata.get_group_labels("--within", options.within, complete=False)
    replicates = None
    if data_options.replicate is not None:
        replicates = metadata.get_group_labels("--replicate", data_options.replicate)
    rows, notes = _find_labeled_rows(metadata, by_name, levels, strata, options)
    if options.exclude_groups:
        notes.append(Note(NoteKind.GROUPS_EXCLUDED, groups=", ".join(options.exclude_groups)))
    declared_labels = _list_declared_labels(by, levels, absent_labels)
    rows = _remove_excluded_rows(rows, levels, strata, declared_labels, options)
    distinct_levels = sorted({levels[row] for row in rows})
    names = [LEVEL_SEPARATOR.join(level) for level in distinct_levels]
    numbers = None
    values = _parse_trend_values(names, by_name, options)
    if values is not None and len(names) > 1:
        is_categorical = str(getattr(by, "dtype", "")) == "category"
        if options.trend == "auto" and _are_category_numbers(values, by_name, has_cells, is_categorical):
            notes.append(Note(NoteKind.NUMBERS_AS_GROUPS, column=by_name))
        else:
            value_by_level = dict(zip(distinct_levels, values, strict=True))
            numbers = np.array([value_by_level.get(level, np.nan) for level in levels])
            if options.trend == "auto":
                notes.append(Note(NoteKind.NUMBERS_AS_TREND, column=by_name))
    if numbers is None:
        _check_declared_labels(declared_labels, distinct_levels, by_name, options)
    if len(names) < 2 or (numbers is None and len(names) > MAX_GROUP_COUNT):
        raise GenewireError(
            f"--by {by_name} has {format_count(len(names), 'different value')} among the samples "
            f"({format_truncated_list(names) or 'none'}); a ranking needs 2 to {MAX_GROUP_COUNT} groups with "
            "samples, or numbers"
        )
    return Factors(by_name, levels, numbers, strata, replicates, rows, notes)


def check_no_empty_groups(empty_names: list[str], reason: str) -> None:
    """Raise a GenewireError if there are `empty_names`. `reason` continues "<name> has no samples"."""
    if empty_names:
        verb = "has" if len(empty_names) == 1 else "have"
        raise GenewireError(
            f"{format_truncated_list(empty_names, MAX_GROUP_COUNT)} {verb} no samples {reason}. Add the "
            f"samples, or leave each such group out, as with --exclude-group {shlex.quote(empty_names[0])}"
        )


def _find_labeled_rows(
    metadata: SampleMetadata,
    by: str,
    levels: list[tuple[str, ...]],
    strata: list[str],
    options: RankingOptions,
) -> tuple[list[int], list[Note]]:
    """Return the rows with a value in each column of --by and in --within, and a note on any others."""
    columns = by
    if options.within is not None:
        columns += f" or {get_column_name(options.within, '--within')}"
        levels = [(*level, stratum) for level, stratum in zip(levels, strata, strict=True)]
    is_labeled = np.array([set(level).isdisjoint(MISSING_VALUE_LABELS) for level in levels])
    notes = []
    if not is_labeled.all():
        samples = format_truncated_list([metadata.samples[row] for row in np.flatnonzero(~is_labeled)])
        notes.append(Note(NoteKind.SAMPLES_WITHOUT_GROUP, column=columns, samples=samples))
    return np.flatnonzero(is_labeled).tolist(), notes


def _check_declared_labels(
    declared_labels: set[str], levels: list[tuple[str, ...]], by: str, options: RankingOptions
) -> None:
    """Raise a GenewireError if one of `declared_labels` is neither in `levels` nor excluded by `options`."""
    present_labels = {label for level in levels for label in level}
    excluded_labels = {label for name in options.exclude_groups for label in name.split(LEVEL_SEPARATOR)}
    check_no_empty_groups(
        sorted(declared_labels.difference(present_labels, excluded_labels, options.exclude_groups)),
        f"({by} has this value only in the sample sheet, as an unused category, or in samples that were left "
        "out)",
    )


def _list_declared_labels(
    by: Any, levels: list[tuple[str, ...]], absent_labels: Mapping[str, list[str]]
) -> set[str]:
    """Return the labels in the columns of `by`, including those that no sample has."""
    labels = {label for level in set(levels) for label in level}
    for column in list_factors(by):
        if isinstance(column, str):
            labels.update(
                *(absent_labels[name] for name in absent_labels if name.casefold() == column.casefold())
            )
        elif hasattr(column, "dtype"):  # A Series may have further samples, and unused categories.
            labels.update(list_declared_labels(format_column(column)))
    return labels.difference(MISSING_VALUE_LABELS)


def _remove_excluded_rows(
    rows: list[int],
    levels: list[tuple[str, ...]],
    strata: list[str],
    declared_labels: set[str],
    options: RankingOptions,
) -> list[int]:
    """Return the `rows` whose stratum, group and labels are not in `options.exclude_groups`."""
    names_by_key = {
        (stratum, level): {stratum, LEVEL_SEPARATOR.join(level), *level}
        for stratum, level in set(zip(strata, levels, strict=True))
    }
    known_names = declared_labels.union(*names_by_key.values()).difference(MISSING_VALUE_LABELS)
    for name in options.exclude_groups:
        if name not in known_names:
            choices = format_truncated_list(sorted(known_names), MAX_GROUP_COUNT)
            raise GenewireError(
                f"--exclude-group {name} is not a value of --by or --within, which have {choices}"
            )
    return [row for row in rows if names_by_key[strata[row], levels[row]].isdisjoint(options.exclude_groups)]


def _parse_trend_values(names: list[str], by: str, options: RankingOptions) -> Floats | None:
    """Return the distinct values `names` as numbers if they can be those of a trend, and otherwise None."""
    if options.trend == "yes" and options.control is not None:
        raise GenewireError("--trend yes tests a slope, which has no --control; pass only one of them")
    is_below_min_count = options.trend == "auto" and len(names) < MIN_TREND_VALUE_COUNT
    if options.trend == "no" or options.control is not None or is_below_min_count:
        return None
    with suppress(GenewireError):  # Unlike `float`, the parser rejects 1_2 and an ambiguous 1,000.
        values = np.array(list(map(NumberParser(names).parse, names)))
        if np.isfinite(values).all():
            return values
    if options.trend == "yes":
        raise GenewireError(
            f"--trend yes needs one column of finite numbers without thousands separators, but {by} has "
            f"{format_truncated_list(names)}"
        )
    return None


def _are_category_numbers(values: Floats, heading: str, has_cells: bool, is_categorical: bool) -> bool:
    """Return whether the distinct `values` are identifiers of unordered categories, such as clusters."""
    if len(values) > MAX_GROUP_COUNT or _QUANTITY_HEADING.search(heading):
        return False
    if is_categorical or _CATEGORY_HEADING.search(heading):
        return True
    return has_cells and values.min() in (0, 1) and bool((np.diff(np.sort(values)) == 1).all())
