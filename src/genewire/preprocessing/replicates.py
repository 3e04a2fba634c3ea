"""The stage that finds the groups of replicates, which stay together in every resample.

A column called "replicate" often only numbers the replicates within each condition. The groups are then the
conditions, and not the samples that share a number.
"""

import re
from itertools import combinations
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Ints
from genewire._util.formatting import format_truncated_list
from genewire.core.dataset import Timeline
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.core.storage import ExpressionMatrix
from genewire.io.readers.text_patterns import normalize_heading
from genewire.preprocessing.duplicate_samples import find_original_rows
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.sample_metadata import SampleMetadata, encode_categories
from genewire.stats.sampling import MIN_SUBSAMPLED_UNIT_COUNT, sample_evenly

MAX_CANDIDATE_COLUMN_COUNT = 15  # of the metadata, among which the conditions are sought
MAX_CROSSED_COLUMN_COUNT = 3
# The size of the submatrix in which nearest neighbours are found.
MAX_PROBED_SAMPLE_COUNT = 1000
MAX_PROBED_GENE_COUNT = 2000

_NUMBERED_LABEL = re.compile(r"(?P<stem>.*?)0*(?P<number>\d+|[a-z])")
_REPLICATE_WORD = re.compile("rep|^[bt]?r$")
_REPLICATE_SUFFIX = re.compile(r"(\d+|[\W_][A-Za-z])$")


class ReplicateGroups(NamedTuple):
    """The samples that are not independent of each other."""

    groups: Ints | None  # a number per sample; None if all samples are independent
    notes: list[Note]  # on --replicate
    duplicate_notes: list[Note]  # on samples with identical values


def group_replicates(
    values: ExpressionMatrix, metadata: SampleMetadata, timeline: Timeline | None, options: DataOptions
) -> ReplicateGroups:
    """Return the groups of `options.replicate`, merged so that identical samples share a group.

    `values` is samples × genes. In a time series, identical samples are a steady state, and stay apart.
    """
    groups = None
    notes: list[Note] = []
    duplicate_notes: list[Note] = []
    if options.replicate is not None:
        groups, notes = _read_declared_groups(values, metadata, timeline, options)
    if timeline is None:
        groups, duplicate_notes = _merge_identical_samples(values, metadata.samples, groups)
    return ReplicateGroups(groups, notes, duplicate_notes)


def _read_declared_groups(
    values: ExpressionMatrix, metadata: SampleMetadata, timeline: Timeline | None, options: DataOptions
) -> tuple[Ints | None, list[Note]]:
    """Return the groups that `options.replicate` means, or None if it is unusable, and a note on them."""
    column = options.replicate
    labels = metadata.get_group_labels("--replicate", column)
    groups = encode_categories(labels)
    group_count = groups.max() + 1
    group_notes = [Note(NoteKind.REPLICATE_GROUPS, group_count=group_count)]
    column_name = column if isinstance(column, str) else str(getattr(column, "name", None) or "replicate")
    are_time_series = timeline is not None and np.array_equal(groups, timeline.series)
    if are_time_series or not _are_replicate_numbers(column_name, labels):
        return groups, group_notes

    condition_columns, conditions = _find_conditions(metadata, groups)
    if group_count >= MIN_SUBSAMPLED_UNIT_COUNT:
        may_number_within_conditions = bool(condition_columns) or group_count**2 <= len(labels)
        if not may_number_within_conditions or _are_neighbors_in_same_group(values, groups):
            return groups, group_notes

    distinct_labels = format_truncated_list(dict.fromkeys(labels))
    condition_count = conditions.max() + 1
    if condition_count >= MIN_SUBSAMPLED_UNIT_COUNT:
        note = Note(
            NoteKind.REPLICATES_FROM_CONDITIONS,
            labels=distinct_labels,
            group_count=condition_count,
            columns=" and ".join(condition_columns),
        )
        return conditions, [note]
    if options.by is not None:
        return groups, []  # A contrast does not resample, and the replicates are the units of its test.
    return None, [Note(NoteKind.REPLICATE_COLUMN_IGNORED, labels=distinct_labels)]


def _are_replicate_numbers(column_name: str, labels: list[str]) -> bool:
    """Return whether `labels` are like 1, 2 or A, B in a column called replicate, or like r1, r2 in any."""
    stems = set()
    numbers = set()
    for label in set(labels):
        match = _NUMBERED_LABEL.fullmatch(normalize_heading(label))
        if match is None:
            return False
        stems.add(match["stem"])
        numbers.add(match["number"])
    counts_from_one = "0" not in numbers and not numbers.isdisjoint({"1", "a"})
    if len(stems) > 1 or not counts_from_one:
        return False
    return bool(_REPLICATE_WORD.search(stems.pop() or normalize_heading(column_name)))


def _find_conditions(metadata: SampleMetadata, replicate_numbers: Ints) -> tuple[list[str], Ints]:
    """Return the fewest columns within whose joint levels no replicate number repeats, and those levels.

    If there are no such columns, all samples have the level 0.
    """
    sample_count = len(replicate_numbers)
    levels_by_column = {
        name or "the row names": encode_categories(fields) for name, fields in metadata.sheet.items()
    }
    name_stems = [_REPLICATE_SUFFIX.sub("", name) for name in metadata.samples]
    levels_by_column["the samples' names"] = encode_categories(name_stems)
    max_level_count = 2 * sample_count / 3  # over half, because some conditions may lack replicates
    candidates = [
        name for name, levels in levels_by_column.items() if 1 < levels.max() + 1 <= max_level_count
    ]
    for column_count in range(1, MAX_CROSSED_COLUMN_COUNT + 1):
        for names in combinations(candidates[:MAX_CANDIDATE_COLUMN_COUNT], column_count):
            columns = [levels_by_column[name].tolist() for name in names]
            conditions = encode_categories(zip(*columns, strict=True))
            sample_keys = conditions * sample_count + replicate_numbers
            if conditions.max() < max_level_count and len(np.unique(sample_keys)) == sample_count:
                return list(names), conditions
    return [], np.zeros_like(replicate_numbers)


def _are_neighbors_in_same_group(values: ExpressionMatrix, groups: Ints) -> bool:
    """Return whether nearest neighbours share a group at a rate over halfway from chance to 1."""
    rows = sample_evenly(np.argsort(groups, kind="stable"), MAX_PROBED_SAMPLE_COUNT)
    block = values[rows, :: values.shape[1] // MAX_PROBED_GENE_COUNT + 1]
    block = block - block.mean(axis=0)
    # Squared Euclidean distances, up to a constant per row.
    distances = np.sum(block**2, axis=1) - 2 * block @ block.T
    np.fill_diagonal(distances, np.inf)
    neighbor_rows = rows[distances.argmin(axis=1)]
    observed_rate = np.mean(groups[neighbor_rows] == groups[rows])
    null_rate = np.sum((np.bincount(groups) / len(groups)) ** 2)
    return bool(observed_rate > (1 + null_rate) / 2)


def _merge_identical_samples(
    values: ExpressionMatrix, sample_names: list[str], groups: Ints | None
) -> tuple[Ints | None, list[Note]]:
    """Return `groups` with each copy of a sample in its original's group, so no resample counts it twice."""
    original_rows = find_original_rows(values)
    all_rows = np.arange(len(original_rows))
    copied_rows = np.flatnonzero(original_rows != all_rows)
    if not len(copied_rows):
        return groups, []
    if groups is None:
        merged_groups = original_rows
    else:
        merged_groups = groups.copy()
        for row in copied_rows:
            merged_groups[merged_groups == merged_groups[row]] = merged_groups[original_rows[row]]
    note = Note(
        NoteKind.IDENTICAL_SAMPLES,
        copies=format_truncated_list(sample_names[row] for row in copied_rows),
        originals=format_truncated_list(
            sample_names[row] for row in dict.fromkeys(original_rows[copied_rows])
        ),
    )
    return np.unique(merged_groups, return_inverse=True)[1], [note]
