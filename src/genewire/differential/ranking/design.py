"""The design of a ranking: which pools are compared, and the linear model of each comparison."""

from collections import Counter
from itertools import product
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.core import storage
from genewire.core.dataset import Dataset
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.differential.grouping import LEVEL_SEPARATOR, MIN_UNIT_COUNT, match_controls
from genewire.differential.ranking.confounding import Assignment, check_undeclared_batches
from genewire.differential.ranking.factors import Factors, check_no_empty_groups, read_ranking_factors
from genewire.differential.ranking.options import RankingOptions
from genewire.differential.ranking.pools import Pool, build_pools, drop_small_pools
from genewire.differential.ranking.result import Comparison
from genewire.preprocessing.counts import is_single_cell_data
from genewire.preprocessing.covariates import build_covariates
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.sample_metadata import SampleMetadata
from genewire.stats.dropout import MIN_DROPOUT_SAMPLE_COUNT, compute_single_cell_weight
from genewire.stats.linear_model import Term

REST = "rest"
TREND = "trend"
MIN_CELL_COUNT = 20  # fewer samples with many zeros are shallow libraries, and not cells
MAX_CELL_DETECTED_FRACTION = 0.5  # of the matrix entries; bulk libraries detect more, even shallow ones
MIN_DEGREES_OF_FREEDOM = 2  # as in three pairs
MAX_LISTED_GROUP_COUNT = 30  # in a note


class ComparisonDesign(NamedTuple):
    """The linear model of one comparison. A unit is a pool, or all of one replicate's pools in the rest."""

    comparison: Comparison
    units: list[list[int]]  # the indices of each unit's pools
    is_in_group: np.ndarray  # per unit; in a trend, whether it is in the upper half
    term: Term


class RankingDesign(NamedTuple):
    """All comparisons of a ranking."""

    by: str
    is_trend: bool
    has_control: bool
    has_cells: bool
    pools: list[Pool]
    comparisons: list[ComparisonDesign]
    covariates: Floats  # samples × terms of --regress-out
    notes: list[Note]

    @property
    def compares_cell_types(self) -> bool:
        """Whether groups of cells are each compared with the rest, as in a search for markers."""
        return self.has_cells and not self.is_trend and not self.has_control

    def get_group_name(self, pool: Pool) -> str:
        """Return the name that the tables give the group of `pool`."""
        return _format_group_name(pool.stratum, self.get_level_name(pool))

    def get_level_name(self, pool: Pool) -> str:
        """Return the value of --by in `pool`; in a trend, the name of that column."""
        return LEVEL_SEPARATOR.join(pool.level) or self.by

    def describe_comparison(self, group: str, against: str) -> str:
        """Return a noun phrase for messages, such as "ko against wt"."""
        return f"the trend with {group}" if self.is_trend else f"{group} against {against}"


class _ComparedPools(NamedTuple):
    """The two sides of one comparison, by their names and their indices in `RankingDesign.pools`."""

    group: str
    against: str
    group_pools: list[int]
    baseline_pools: list[int]  # none in a trend


def build_ranking_design(
    dataset: Dataset, data_options: DataOptions, options: RankingOptions
) -> RankingDesign:
    """Return the pools and the comparisons. Of the expression values, only the zeros are read.

    Args:
        dataset: The data, with its sample sheet.
        data_options: Of these, `by`, `replicate` and `regress_out` are used.
        options: Of these, all but `network` and `max_q` are used.

    Raises:
        GenewireError: If a group has no samples, nothing can be compared, or a group is confounded.
    """
    metadata = SampleMetadata.from_dataset(dataset)
    sample_count = len(metadata.samples)
    has_cells = _has_single_cells(dataset, has_replicates=data_options.replicate is not None)
    factors = read_ranking_factors(metadata, dataset.absent_labels, data_options, options, has_cells)
    basis, covariate_notes = build_covariates(metadata, data_options.regress_out)
    # The columns are scaled to unit variance, so that rank tolerances do not depend on the sample count.
    covariates = np.empty((sample_count, 0)) if basis is None else basis * np.sqrt(sample_count)
    notes = [*factors.notes, *covariate_notes]

    pools = build_pools(dataset, factors, covariates, has_cells)
    if has_cells:
        pools = drop_small_pools(pools, notes)
    design = RankingDesign(
        by=factors.by,
        is_trend=factors.numbers is not None,
        has_control=options.control is not None,
        has_cells=has_cells,
        pools=pools,
        comparisons=[],
        covariates=covariates,
        notes=notes,
    )
    for sides in _list_comparisons(design, factors, options):
        comparison = _build_comparison(design, sides)
        if not comparison.term.is_estimable:
            raise GenewireError(
                f"{design.describe_comparison(sides.group, sides.against)} is confounded with --regress-out "
                f"{format_truncated_list(data_options.regress_out)}: the covariates determine {factors.by}, "
                "so their effects cannot be separated. Add a batch in which it varies, or omit the "
                "covariate and pass --allow-confounding to rank the sum of both effects"
            )
        design.comparisons.append(comparison)
    notes += check_undeclared_batches(
        _list_assignments(design), metadata.sheet, factors, has_cells, options.allow_confounding
    )
    notes += _describe_design(design, factors)
    return design


def _has_single_cells(dataset: Dataset, has_replicates: bool) -> bool:
    """Return whether the samples are cells, which are pooled and never count as replicates.

    Below MIN_DROPOUT_SAMPLE_COUNT samples, `dataset.dropout` is not measured. They are then cells if most
    values are 0, unless replicates are named, as for pseudobulk samples of a rare cell type.
    """
    sample_count, gene_count = dataset.values.shape
    if sample_count >= MIN_DROPOUT_SAMPLE_COUNT:
        return compute_single_cell_weight(dataset.dropout or 0) > 0.5
    if has_replicates or sample_count < MIN_CELL_COUNT:
        return False
    detection_counts = np.count_nonzero(storage.to_dense(dataset.values), axis=0)
    is_mostly_zero = detection_counts.sum() < MAX_CELL_DETECTED_FRACTION * sample_count * gene_count
    return bool(is_mostly_zero and is_single_cell_data(detection_counts, sample_count))


def _format_group_name(stratum: str, level_name: str) -> str:
    return stratum + LEVEL_SEPARATOR + level_name if stratum else level_name


def _list_comparisons(
    design: RankingDesign, factors: Factors, options: RankingOptions
) -> list[_ComparedPools]:
    """Return the sides of each comparison, for each value of --within and each group but the control.

    A rare value of --within may lack a group or its baseline. A note on these is added to `design.notes`.

    Raises:
        GenewireError: If a group can be compared in no value of --within.
    """
    indices_by_stratum: dict[str, dict[str, list[int]]] = {}
    for index, pool in enumerate(design.pools):
        level_name = design.get_level_name(pool)
        indices_by_stratum.setdefault(pool.stratum, {}).setdefault(level_name, []).append(index)
    control_names = {}
    if options.control is not None:
        levels = sorted({factors.levels[row] for row in factors.labeled_rows})
        control_names = match_controls(levels, str(options.control), design.by)

    level_names = {name for indices_by_name in indices_by_stratum.values() for name in indices_by_name}
    tested_names = sorted(name for name in level_names if control_names.get(name) != name)
    comparisons = []
    compared_names = set()
    skipped_groups = []
    strata = sorted({factors.strata[row] for row in factors.labeled_rows})
    for stratum, name in product(strata, tested_names):
        indices_by_name = indices_by_stratum.get(stratum, {})
        indices = indices_by_name.get(name, [])
        against = TREND if design.is_trend else control_names.get(name, REST)
        if control_names:
            baseline = indices_by_name.get(against, [])
        else:
            baseline = [index for other in indices_by_name.values() if other != indices for index in other]
        has_slope = design.is_trend and len({design.pools[index].number for index in indices}) > 1
        group = _format_group_name(stratum, name)
        if indices and (baseline or has_slope):
            comparisons.append(_ComparedPools(group, against, indices, baseline))
            compared_names.add(name)
        else:
            skipped_groups.append(group)
    scope = "" if options.within is None else " inside one value of --within"
    if not comparisons:
        raise GenewireError(
            f"no group of {design.by} has samples to be compared with{scope}: "
            f"{format_truncated_list(skipped_groups or control_names, 8)}. Check --by, --control and --within"
        )
    uncompared_names = [name for name in tested_names if name not in compared_names]
    baseline_name = "another group" if options.control is None else f"--control {options.control}"
    check_no_empty_groups(uncompared_names, f"of {baseline_name} to be compared with{scope}")
    if skipped_groups:
        groups = format_truncated_list(skipped_groups, MAX_LISTED_GROUP_COUNT)
        design.notes.append(Note(NoteKind.GROUPS_WITHOUT_BASELINE, groups=groups))
    return comparisons


def _build_comparison(design: RankingDesign, sides: _ComparedPools) -> ComparisonDesign:
    """Return the model with the tested term, a block per repeated replicate, and the covariates."""
    pools = design.pools
    group, against, group_pools, baseline_pools = sides
    baseline_units: dict[str | int, list[int]] = {}
    for index in baseline_pools:
        baseline_units.setdefault(pools[index].replicate or index, []).append(index)
    units = [*([index] for index in group_pools), *baseline_units.values()]
    first_pools = [pools[unit[0]] for unit in units]
    is_in_group = np.arange(len(units)) < len(group_pools)
    predictor = is_in_group.astype(float)
    if design.is_trend:
        predictor = np.array([pool.number for pool in first_pools])
        predictor = (predictor - predictor.min()) / np.ptp(predictor)
        is_in_group = predictor > predictor.mean()

    replicates = np.array([pool.replicate for pool in first_pools], object)
    has_replicates = bool(replicates[0])
    repeated = [name for name, count in Counter(replicates).items() if name and count > 1]
    nuisance = [replicates == name for name in repeated]
    if not has_replicates:
        # Differences among the groups of the rest are no noise. Centring keeps the rest's mean the baseline.
        for level in sorted({pools[index].level for index in baseline_pools})[1:]:
            is_level = np.array([pool.level == level for pool in first_pools])
            nuisance.append(~is_in_group * (is_level - is_level.sum() / len(baseline_pools)))
    unit_rows = [np.concatenate([pools[index].rows for index in unit]) for unit in units]
    covariates = np.array([design.covariates[rows].mean(axis=0) for rows in unit_rows])
    term = Term.from_design(predictor, np.column_stack([*nuisance, covariates]))

    unit_count = len(group_pools)
    baseline_unit_count = len(baseline_units)
    if design.has_cells and not has_replicates:  # Cells are no replicates.
        unit_count = 0
        baseline_unit_count = 0
    elif design.is_trend and has_replicates:
        unit_count = len(set(replicates))
    min_unit_count = unit_count if design.is_trend else min(unit_count, baseline_unit_count)
    comparison = Comparison(
        group=group,
        against=against,
        within=first_pools[0].stratum,
        unit_count=unit_count,
        baseline_unit_count=baseline_unit_count,
        is_paired=bool(repeated),
        is_tested=min_unit_count >= MIN_UNIT_COUNT and term.degrees_of_freedom >= MIN_DEGREES_OF_FREEDOM,
    )
    return ComparisonDesign(comparison, units, is_in_group, term)


def _list_assignments(design: RankingDesign) -> list[Assignment]:
    """Return the pools of each group's comparisons, merged over the values of --within."""
    assignments: dict[tuple[str, ...], Assignment] = {}
    for model in design.comparisons:
        first_pool = design.pools[model.units[0][0]]
        description = design.describe_comparison(design.get_level_name(first_pool), model.comparison.against)
        assignment = assignments.setdefault(first_pool.level, Assignment(description, []))
        for unit, is_in_group in zip(model.units, model.is_in_group, strict=True):
            for pool in (design.pools[index] for index in unit):
                assignment.parts.append((pool.rows, pool.number if design.is_trend else float(is_in_group)))
    return list(assignments.values())


def _describe_design(design: RankingDesign, factors: Factors) -> list[Note]:
    """Return the notes on the comparisons, and on those without q-values."""
    comparisons = [model.comparison for model in design.comparisons]
    notes = []
    if not design.is_trend:
        levels = sorted({LEVEL_SEPARATOR.join(pool.level) for pool in design.pools})
        groups = format_truncated_list(levels, MAX_LISTED_GROUP_COUNT)
        notes.append(Note(NoteKind.GROUPS, column=design.by, groups=groups))
    if untested := [
        design.describe_comparison(comparison.group, TREND) if design.is_trend else comparison.group
        for comparison in comparisons
        if not comparison.is_tested
    ]:
        notes.append(
            Note(
                NoteKind.RANKS_DESCRIPTIVE,
                groups=format_truncated_list(untested, MAX_LISTED_GROUP_COUNT),
                min_unit_count=MIN_UNIT_COUNT,
                scope="" if design.is_trend else " per group",
                lacks_donors=design.has_cells and factors.replicates is None,
            )
        )
    return notes
