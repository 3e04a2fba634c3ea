"""The assignment of samples or cells to pools, which are the units of a ranking's tests."""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.core.dataset import Dataset
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.differential.grouping import LEVEL_SEPARATOR
from genewire.differential.ranking.factors import Factors, check_no_empty_groups
from genewire.preprocessing.sample_metadata import encode_categories
from genewire.stats.grouping import group_indices_by_label

MIN_POOL_CELL_COUNT = 5  # a smaller pool is mostly sampling noise
MAX_SPLIT_COUNT = 4  # cells without donors are split into pools, whose variance scales the gene statistics
MAX_TREND_BIN_COUNT = 12  # cells with more distinct numbers are pooled in quantile bins
MAX_COVARIATE_PATTERN_COUNT = 50  # covariates with more distinct rows are continuous


class Pool(NamedTuple):
    """One sample, or the samples or cells of one replicate in one group."""

    name: str
    stratum: str
    level: tuple[str, ...]  # () in a trend
    replicate: str  # "" without --replicate
    number: float  # the mean of --by in a trend, and otherwise NaN
    rows: Ints


def build_pools(dataset: Dataset, factors: Factors, covariates: Floats, has_cells: bool) -> list[Pool]:
    """Return a pool per stratum, level and replicate. Without replicates, each bulk sample is its own."""
    sample_count = len(factors.levels)
    replicates = factors.replicates or [""] * sample_count
    levels = factors.levels if factors.numbers is None else [()] * sample_count
    labeled_rows = np.array(factors.labeled_rows)
    keys = [(factors.strata[row], levels[row], replicates[row]) for row in factors.labeled_rows]
    patterns = np.zeros(sample_count, int)
    if has_cells and factors.replicates is None and covariates.size:
        row_patterns = encode_categories(map(tuple, covariates.round(6).tolist()))
        patterns = row_patterns if row_patterns.max() < MAX_COVARIATE_PATTERN_COUNT else patterns

    pools = []
    for indices in group_indices_by_label(encode_categories(keys)):
        rows = labeled_rows[indices]
        stratum, level, replicate = keys[indices[0]]
        if not has_cells and not replicate:
            parts = rows if dataset.groups is None else dataset.groups[rows]  # identical samples count once
        elif factors.numbers is not None:
            parts = _bin_numbers(factors.numbers[rows], has_cells, bool(replicate))
        elif replicate:
            parts = np.zeros(len(rows), int)
        else:
            parts = _split_cells(dataset, rows, patterns[rows])
        row_parts = [rows[part] for part in group_indices_by_label(encode_categories(parts.tolist()))]
        for index, part_rows in enumerate(row_parts, 1):
            name = dataset.get_sample_name(part_rows[0])
            if len(part_rows) > 1:
                suffix = f"pool {index}" if len(row_parts) > 1 else ""
                name = LEVEL_SEPARATOR.join(filter(None, (stratum, *level, replicate, suffix))) or name
            number = np.nan if factors.numbers is None else float(factors.numbers[part_rows].mean())
            pools.append(Pool(name, stratum, level, replicate, number, part_rows))
    return sorted(pools, key=lambda pool: (pool.stratum, pool.level, pool.replicate, pool.number, pool.name))


def _bin_numbers(numbers: Floats, has_cells: bool, is_one_donor: bool) -> np.ndarray:
    """Return a label per sample: its number, or its quantile bin for cells with many distinct numbers.

    A donor's cells form two bins, so that each donor contributes one slope and one degree of freedom.
    """
    if not has_cells or len(np.unique(numbers)) <= MAX_TREND_BIN_COUNT:
        return numbers
    bin_count = 2 if is_one_donor else np.clip(len(numbers) // MIN_POOL_CELL_COUNT, 1, MAX_TREND_BIN_COUNT)
    return np.sort(numbers).searchsorted(numbers) * bin_count // len(numbers)


def _split_cells(dataset: Dataset, rows: Ints, patterns: Ints) -> Ints:
    """Return a pool label for each of `rows`. Pools have equal sizes, and do not mix covariate `patterns`."""
    ranks = rows if dataset.sample_ranks is None else dataset.sample_ranks[rows]
    split_counts = np.clip(np.bincount(patterns) // MIN_POOL_CELL_COUNT, 1, MAX_SPLIT_COUNT)
    positions = np.lexsort((ranks, patterns)).argsort()
    return patterns * MAX_SPLIT_COUNT + positions % split_counts[patterns]


def drop_small_pools(pools: list[Pool], notes: list[Note]) -> list[Pool]:
    """Return the pools with MIN_POOL_CELL_COUNT cells, and add a note on the others to `notes`.

    Raises:
        GenewireError: If a group has no such pool. In one value of --within, it may have none.
    """
    large_pools = [pool for pool in pools if len(pool.rows) >= MIN_POOL_CELL_COUNT]
    if not large_pools:
        raise GenewireError(
            f"no replicate has {MIN_POOL_CELL_COUNT} cells in one group; --replicate must name the donor or "
            "culture of each cell"
        )
    empty_levels = {pool.level for pool in pools}.difference(pool.level for pool in large_pools)
    check_no_empty_groups(
        sorted(map(LEVEL_SEPARATOR.join, empty_levels)),
        f"after pooling, which requires {MIN_POOL_CELL_COUNT} cells in one replicate",
    )
    if small_names := [pool.name for pool in pools if len(pool.rows) < MIN_POOL_CELL_COUNT]:
        requirement = f"{MIN_POOL_CELL_COUNT} cells per replicate"
        notes.append(
            Note(
                NoteKind.GROUPS_TOO_SMALL, groups=format_truncated_list(small_names), requirement=requirement
            )
        )
    return large_pools
