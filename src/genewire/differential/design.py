"""The design of a contrast: its groups, their independent units, and which groups are compared."""

from typing import Any, NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_count, format_truncated_list
from genewire.core.dataset import Dataset
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.differential.grouping import (
    LEVEL_SEPARATOR,
    MAX_GROUP_COUNT,
    MIN_UNIT_COUNT,
    match_controls,
    normalize_by,
    read_factors,
)
from genewire.io.readers.labels import format_labels
from genewire.preprocessing.covariates import build_covariates
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.sample_metadata import MISSING_VALUE_LABELS, SampleMetadata, encode_categories
from genewire.stats.dropout import compute_single_cell_weight

MIN_INDEPENDENT_SAMPLE_COUNT = 10  # per group, after subtracting the covariates' rank
# A longer list of distinct strings could label the samples of two groups, so it is not taken as column names.
MAX_CONTRAST_COLUMN_COUNT = 2 * MIN_INDEPENDENT_SAMPLE_COUNT - 1
LOW_POWER_SAMPLE_COUNT = 50  # in a smaller group, only changes of the strongest edges are detectable
# Units are donors if their median size is at least the median number of units per group, within these bounds.
DONOR_SIZE_BOUNDS = (5, 20)
RANK_TOLERANCE = 1e-8  # singular values of covariates up to this are rounding error


class SampleGroup(NamedTuple):
    """The samples of one group. A unit is a donor, a set of replicates or a time series."""

    name: str
    rows: Ints  # of the data set, sorted by unit
    units: Ints | None  # per row, from 0; None if every sample is independent
    within_units: bool  # whether correlations are taken within each unit, as for a donor's cells, or across
    covariates: Floats  # rows × the terms that are regressed out within the group

    @property
    def unit_count(self) -> int:
        """The number of units; without `units`, that of samples."""
        return len(self.rows) if self.units is None else int(self.units.max()) + 1

    @property
    def unit_indices(self) -> Ints:
        """Each row's unit; without `units`, each row is its own."""
        return np.arange(len(self.rows)) if self.units is None else self.units

    @property
    def independent_sample_count(self) -> int:
        """The number of independent observations behind a correlation."""
        return len(self.rows) - self.unit_count + 1 if self.within_units else self.unit_count

    def __str__(self) -> str:
        units = "" if self.units is None else f" in {format_count(self.unit_count, 'unit')}"
        return f"{self.name} ({format_count(len(self.rows), 'sample')}{units})"


class ContrastDesign(NamedTuple):
    """The groups of a contrast, and what each is compared with."""

    by: str  # the name of the grouping column, or of several joined by " × "
    groups: list[SampleGroup]
    control: str | None  # as the user named it
    control_indices: list[int] | None  # per group: its control's index, which for a control is its own
    notes: list[Note]
    has_inferred_units: bool = False  # whether the units are clusters from hidden_batches.py

    @property
    def comparisons(self) -> list[tuple[int, list[int]]]:
        """The index of each tested group, with the indices of the groups in its baseline."""
        indices = range(len(self.groups))
        if self.control_indices is not None:
            return [
                (index, [control]) for index, control in enumerate(self.control_indices) if index != control
            ]
        if len(indices) == 2:
            return [(1, [0])]
        return [(index, [other for other in indices if other != index]) for index in indices]


def build_contrast_design(dataset: Dataset, options: DataOptions, control: Any = None) -> ContrastDesign:
    """Return the groups of `options.by`, their declared units, and what each group is compared with.

    It reads no expression values, so a design that cannot be tested is refused before any computation.

    Args:
        dataset: The data, with its sample sheet and replicate groups.
        options: Of these, `by` and `regress_out` are used.
        control: A group's name or a value of one crossed column, or None. Without it, each group is compared
            with all others.

    Raises:
        GenewireError: If fewer than two groups are large enough, or if `control` matches no group.
    """
    metadata = SampleMetadata.from_dataset(dataset)
    sample_names = metadata.samples
    by, sample_levels = read_factors(metadata, normalize_by(options.by, MAX_CONTRAST_COLUMN_COUNT))
    levels = sorted(level for level in set(sample_levels) if set(level).isdisjoint(MISSING_VALUE_LABELS))
    group_names = [LEVEL_SEPARATOR.join(level) for level in levels]
    _check_group_names(group_names, by)
    level_indices = {level: index for index, level in enumerate(levels)}
    group_indices = np.array([level_indices.get(level, -1) for level in sample_levels])

    covariates = build_covariates(metadata, options.regress_out)
    notes = list(covariates.notes)
    if unlabeled := [sample_names[row] for row in np.flatnonzero(group_indices < 0)]:
        notes.append(
            Note(NoteKind.SAMPLES_WITHOUT_GROUP, column=by, samples=format_truncated_list(unlabeled))
        )
    groups = _build_groups(dataset, group_names, group_indices, covariates.basis)

    control = None if control is None else format_labels([control])[0]
    control_names = {} if control is None else match_controls(levels, control, by)
    groups = _drop_small_groups(groups, by, set(control_names.values()), notes)
    control_indices = None
    if control is not None:
        groups = _drop_unpaired_groups(groups, control_names, control, notes)
        remaining_names = [group.name for group in groups]
        control_indices = [remaining_names.index(control_names[name]) for name in remaining_names]

    low_power_groups = [
        str(group) for group in groups if group.independent_sample_count < LOW_POWER_SAMPLE_COUNT
    ]
    if low_power_groups:
        notes.append(Note(NoteKind.GROUPS_WITH_LOW_POWER, groups=format_truncated_list(low_power_groups, 8)))
    if groups[0].units is None and compute_single_cell_weight(dataset.dropout or 0) == 1:
        notes.append(Note(NoteKind.DONORS_UNDECLARED))
    notes.append(Note(NoteKind.GROUPS, column=by, groups=format_truncated_list(map(str, groups), 12)))
    return ContrastDesign(by, groups, control, control_indices, notes)


def _check_group_names(names: list[str], by: str) -> None:
    """Raise a GenewireError unless there are 2 to `MAX_GROUP_COUNT` distinct `names`."""
    if not 2 <= len(names) <= MAX_GROUP_COUNT:
        raise GenewireError(
            f"--by {by} has {format_count(len(names), 'different value')} "
            f"({format_truncated_list(names) or 'none'}); a contrast needs 2 to {MAX_GROUP_COUNT} groups"
        )
    if len(set(names)) < len(names):
        raise GenewireError(
            f"--by {by} gives two groups the same name; remove {LEVEL_SEPARATOR!r} from its values"
        )


def _build_groups(
    dataset: Dataset, names: list[str], group_indices: Ints, covariates: Floats | None
) -> list[SampleGroup]:
    """Return a group per name, from each sample's index in `names` and its row of `covariates`."""
    if covariates is None:
        covariates = np.empty((len(group_indices), 0))
    rows_by_group: list[Ints] = [np.flatnonzero(group_indices == index) for index in range(len(names))]
    units = _find_declared_units(dataset, rows_by_group)
    within_units = units is not None and _are_donors([units[rows] for rows in rows_by_group])
    groups = []
    for name, rows in zip(names, rows_by_group, strict=True):
        group_units = None
        if units is not None:
            rows = rows[np.argsort(units[rows], kind="stable")]
            group_units = encode_categories(units[rows])
        groups.append(SampleGroup(name, rows, group_units, within_units, covariates[rows]))
    return groups


def _drop_unpaired_groups(
    groups: list[SampleGroup], control_names: dict[str, str], control: str, notes: list[Note]
) -> list[SampleGroup]:
    """Return the groups that have or are a control group, and add a note on the others to `notes`."""
    names = [group.name for group in groups]
    tested = [name for name in names if name != control_names[name] and control_names[name] in names]
    paired = {*tested, *(control_names[name] for name in tested)}
    if not paired:
        raise GenewireError(
            f"none of the groups {format_truncated_list(names, 12)} has a counterpart with "
            f"--control {control}; pass one group's whole name, or omit --control"
        )
    if unpaired := [name for name in names if name not in paired]:
        notes.append(
            Note(NoteKind.GROUPS_WITHOUT_CONTROL, control=control, groups=format_truncated_list(unpaired, 8))
        )
    return [group for group in groups if group.name in paired]


def _find_declared_units(dataset: Dataset, rows_by_group: list[Ints]) -> Ints | None:
    """Return each sample's replicate group; or else its time series, if every group has enough; or None."""
    if dataset.groups is None and dataset.timeline:
        series = dataset.timeline.series
        return series if all(len(set(series[rows])) >= MIN_UNIT_COUNT for rows in rows_by_group) else None
    return dataset.groups


def _are_donors(units_by_group: list[Ints]) -> bool:
    """Return whether the units are few and large, like donors of cells, and not many small replicate sets."""
    sizes_by_group = [np.unique(units, return_counts=True)[1] for units in units_by_group]
    median_size = np.median(np.concatenate(sizes_by_group))
    median_unit_count = np.median([len(sizes) for sizes in sizes_by_group])
    return bool(median_size >= np.clip(median_unit_count, *DONOR_SIZE_BOUNDS))


def _drop_small_groups(
    groups: list[SampleGroup], by: str, control_names: set[str], notes: list[Note]
) -> list[SampleGroup]:
    """Return the groups that are large enough to test, and add a note on the others to `notes`.

    Raises:
        GenewireError: If that leaves fewer than two groups, or none of the control groups.
    """
    small_groups = {group.name: group for group in groups if _is_too_small(group)}
    if not small_groups:
        return groups
    requirement = _describe_size_requirement(groups[0])
    listing = format_truncated_list(map(str, small_groups.values()), 8)
    if len(groups) - len(small_groups) < 2 or (control_names and control_names <= small_groups.keys()):
        subject = f"a group of {by} is" if len(small_groups) == 1 else f"groups of {by} are"
        raise GenewireError(
            f"{subject} too small to compare: {listing}. A group needs at least {requirement}"
        )
    notes.append(Note(NoteKind.GROUPS_TOO_SMALL, groups=listing, requirement=requirement))
    return [group for group in groups if group.name not in small_groups]


def _is_too_small(group: SampleGroup) -> bool:
    covariate_rank = 0
    if group.covariates.size:
        centered = group.covariates - group.covariates.mean(axis=0)
        covariate_rank = int(np.linalg.matrix_rank(centered, RANK_TOLERANCE))
    residual_count = group.independent_sample_count - covariate_rank
    return residual_count < MIN_INDEPENDENT_SAMPLE_COUNT or group.unit_count < MIN_UNIT_COUNT


def _describe_size_requirement(group: SampleGroup) -> str:
    """Return the minimum size of a group with the kind of units and covariates that `group` has."""
    if group.units is None:
        requirement = f"{MIN_INDEPENDENT_SAMPLE_COUNT} samples"
    elif group.within_units:
        requirement = (
            f"{MIN_UNIT_COUNT} units (donors or replicates) and {MIN_INDEPENDENT_SAMPLE_COUNT} samples "
            "beyond one for each"
        )
    else:
        requirement = f"{MIN_INDEPENDENT_SAMPLE_COUNT} units (sets of replicates)"
    if group.covariates.size:
        requirement += ", and one more for each term of --regress-out"
    return requirement
