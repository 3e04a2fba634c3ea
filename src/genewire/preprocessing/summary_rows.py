"""Detection of matrix rows that summarize other rows, such as a sum, a mean or a standard deviation."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire.io.readers import text_patterns
from genewire.stats.ranks import compute_centered_ranks
from genewire.stats.standardize import normalize_rows

MAX_NULL_LOG_PROBABILITY = -20  # of a row's agreement with a statistic, for it to be that statistic
MIN_MATCHING_COLUMN_FRACTION = 0.95
RELATIVE_TOLERANCE = 1e-3
SCREENED_COLUMN_STEP = 8  # these columns rule out most rows quickly, and never one that would match
MIN_RANKED_COLUMN_COUNT = 50  # for a comparison of rank orders
MAX_NAMED_GROUP_COUNT = 24
MAX_RUN_SEARCH_ROW_COUNT = 60  # the search for runs of adjacent rows is cubic in the number of rows
RUN_SEARCH_COLUMN_COUNT = 16
MAX_RUN_MEAN_ERROR = 0.03  # of a row from a run's mean, relative to the range of the run's first rows
MIN_COPY_COLUMN_FRACTION = 0.9  # a row that matches another in more of its columns is a near copy
# A row is an average if its distance from it is this fraction of that of a sample without noise. Samples
# closer to their average than the minimum leave no margin for that test.
MAX_AVERAGE_DISTANCE_FRACTION = 0.1
MIN_SAMPLE_DISTANCE = 1e-3

_SUM_INDEX = 0  # among the rows of `_compute_statistics`
_TINY = 1e-300  # avoids a division by 0 or the logarithm of 0


def find_statistic_rows(values: Floats, groups: list[Ints]) -> set[int]:
    """Return the rows that equal a column-wise statistic of a group of other rows, up to rounding.

    Args:
        values: Rows × columns, all finite.
        groups: The sets of row indices whose statistics are tried.
    """
    if values.shape[1] < 3:
        return set()
    rounding_errors = _estimate_rounding_errors(values)
    is_variable = np.ptp(values, axis=1) > 0
    max_mismatch_count = (1 - MIN_MATCHING_COLUMN_FRACTION) * values.shape[1]
    screened_values = values[:, ::SCREENED_COLUMN_STEP]
    statistic_rows = set()
    for group in groups:
        is_in_group = np.bincount(group, minlength=len(values)) > 0
        other_rows = np.flatnonzero(is_variable & ~is_in_group)
        is_match = _compare_with_statistics(screened_values, group, other_rows, rounding_errors)[0]
        other_rows = other_rows[((~is_match).sum(axis=2) <= max_mismatch_count).any(axis=1)]
        if not len(other_rows):
            continue
        group_values = values[group]
        is_match, statistics, tolerances = _compare_with_statistics(
            values, group, other_rows, rounding_errors
        )
        for index, statistic_index in np.argwhere(is_match.mean(axis=2) >= MIN_MATCHING_COLUMN_FRACTION):
            row = int(other_rows[index])
            ranges = np.ptp(group_values, axis=0)
            if statistic_index == _SUM_INDEX:  # A sum lies outside the range of its terms.
                ranges = ranges + np.abs(statistics[_SUM_INDEX])
            if _is_match_significant(values[row], group_values, tolerances[index, statistic_index], ranges):
                statistic_rows.add(row)
    return statistic_rows


def _compare_with_statistics(
    values: Floats, group: Ints, other_rows: Ints, rounding_errors: Floats
) -> tuple[Bools, Floats, Floats]:
    """Return where `other_rows` equal the statistics of the rows `group`, the statistics, and the tolerances.

    The statistics are statistics × columns, and both other results are other rows × statistics × columns.
    """
    statistics = _compute_statistics(values[group])
    # Integers, whose entry in `rounding_errors` is 0.5, are exact. Other errors accumulate in a sum.
    statistic_errors = np.full((len(statistics), 1), rounding_errors[group].min() % 0.5)
    statistic_errors[_SUM_INDEX] *= 2 * np.sqrt(len(group))
    tolerances = (
        1.01 * rounding_errors[other_rows, None, None]
        + statistic_errors
        + RELATIVE_TOLERANCE * np.abs(statistics)
    )
    return np.abs(values[other_rows, None] - statistics) <= tolerances, statistics, tolerances


def _estimate_rounding_errors(values: Floats) -> Floats:
    """Return, per row, half a unit of the last decimal place that its values use."""
    rounding_errors = np.full(len(values), 1e-7)
    for decimal_count in range(6, -1, -1):
        is_rounded = (values == values.round(decimal_count)).all(axis=1)
        rounding_errors[is_rounded] = 0.5 / 10**decimal_count
    return rounding_errors


def _compute_statistics(rows: Floats) -> Floats:
    """Return the summary statistics that users add to tables, of each column: statistics × columns."""
    row_count = len(rows)
    sorted_columns = np.sort(np.ascontiguousarray(rows.T))
    means = sorted_columns.mean(axis=1)
    population_variances = sorted_columns.var(axis=1)
    sample_variances = population_variances * (row_count / (row_count - 1))
    sample_sds = np.sqrt(sample_variances)
    upper_quartiles, lower_quartiles = np.quantile(sorted_columns, [0.75, 0.25], axis=1)
    statistics = {
        "sum": row_count * means,
        "mean": means,
        "geometric mean": np.exp(np.log(sorted_columns.clip(_TINY)).mean(axis=1)),
        "sample variance": sample_variances,
        "population variance": population_variances,
        "sample standard deviation": sample_sds,
        "population standard deviation": np.sqrt(population_variances),
        "standard error": sample_sds / row_count**0.5,
        "coefficient of variation": sample_sds / np.where(means, means, 1),
        "range": np.ptp(sorted_columns, axis=1),
        "interquartile range": upper_quartiles - lower_quartiles,
        "median": (sorted_columns[:, row_count // 2] + sorted_columns[:, (row_count - 1) // 2]) / 2,
        "minimum": sorted_columns[:, 0],
        "maximum": sorted_columns[:, -1],
        "non-zero count": np.count_nonzero(sorted_columns, axis=1),
    }
    return np.array(list(statistics.values()))


def _is_match_significant(row: Floats, group_values: Floats, tolerances: Floats, ranges: Floats) -> bool:
    """Return whether a `row` that matches a statistic of `group_values` is unlikely to do so by chance.

    `tolerances` and `ranges` have one entry per column: the allowed error, and the range of plausible values.
    """
    is_close = np.abs(group_values - row) <= tolerances
    # A near copy of one row is no statistic. The last samples of a series in equilibrium are such copies.
    if is_close.mean(axis=1).max() > MIN_COPY_COLUMN_FRACTION:
        return False
    match_probabilities = np.maximum(is_close.mean(axis=0), 2 * tolerances / (ranges + _TINY))
    return bool(np.log(np.minimum(match_probabilities, 1)).sum() < MAX_NULL_LOG_PROBABILITY)


def find_average_rows(values: Floats, max_end_count: int) -> set[int]:
    """Return the rows that are a monotonic function of an average of the others, such as its rank or log.

    The distance of a row from an average is 1 minus their Spearman correlation. Even a sample without noise
    is 1/n as distant from the mean of n samples as they are, so a row that is far closer is the average.

    Args:
        values: Rows × columns, all finite.
        max_end_count: The averages leave out up to this many first or last rows.
    """
    if values.shape[1] < MIN_RANKED_COLUMN_COUNT:
        return set()
    ranks = normalize_rows(compute_centered_ranks(values))
    # A row of ranks may be descending. A sample of centred data may be too, but not in multiples of 1/2.
    may_be_ranks = (2 * values == np.rint(2 * values)).all(axis=1)
    average_rows: set[int] = set()
    for group in _iterate_end_trimmed_groups(len(values), max_end_count):
        if len(group) <= 2:
            continue
        block = values[group]
        transformed_blocks = [
            block,
            np.log(block.clip(_TINY)),
            np.log1p(block.clip(0)),
            2 ** block.clip(max=100),
        ]
        averages = np.array([transformed.mean(axis=0) for transformed in transformed_blocks])
        for average_ranks in normalize_rows(compute_centered_ranks(averages)):
            correlations = (ranks * average_ranks).sum(axis=1)
            distances = 1 - np.where(may_be_ranks, np.abs(correlations), correlations)
            min_group_distance = distances[group].min()
            if min_group_distance > MIN_SAMPLE_DISTANCE:
                is_average = distances < MAX_AVERAGE_DISTANCE_FRACTION * min_group_distance / len(group)
                average_rows.update(np.flatnonzero(is_average).tolist())
    return average_rows


def list_candidate_groups(values: Floats, names: list[str], min_size: int, max_end_count: int) -> list[Ints]:
    """Return the sets of row indices that a summary row may describe.

    Args:
        values: Rows × columns, all finite.
        names: The row names, which show groups of replicates; or an empty list.
        min_size: The smallest number of rows in a set.
        max_end_count: The sets include all rows except up to this many first or last ones.
    """
    largest_row = np.abs(values).sum(axis=1).argmax()
    groups = [
        *_iterate_end_trimmed_groups(len(values), max_end_count),
        np.delete(np.arange(len(values)), largest_row),
        *_iterate_replicate_groups(names),
    ]
    if names and len(values) <= MAX_RUN_SEARCH_ROW_COUNT:
        groups += _iterate_averaged_runs(values[:, :RUN_SEARCH_COLUMN_COUNT])
    return [group for group in groups if min_size <= len(group) < len(values)]


def _iterate_end_trimmed_groups(row_count: int, max_end_count: int) -> Iterator[Ints]:
    """Yield all rows except the first k, and all except the last k, for k from 1 to `max_end_count`."""
    rows = np.arange(row_count)
    for end_count in range(1, max_end_count + 1):
        yield rows[end_count:]
        yield rows[:-end_count]


def _iterate_replicate_groups(names: list[str]) -> Iterator[Ints]:
    """Yield all rows whose name shares its stem with another, and then the rows of each stem."""
    rows_by_stem = defaultdict(list)
    for row, name in enumerate(names):
        rows_by_stem[text_patterns.get_label_stem(name)].append(row)
    groups = [rows for rows in rows_by_stem.values() if len(rows) > 1]
    yield np.array(sorted(row for rows in groups for row in rows), int)
    for rows in groups[:MAX_NAMED_GROUP_COUNT]:
        yield np.array(rows)
        # A group's mean or standard deviation is named after it: Ctrl or Ctrl_s, beside Ctrl_1 and Ctrl_2.
        numbered_rows = [row for row in rows if any(map(str.isdigit, names[row]))]
        if len(numbered_rows) < len(rows):
            yield np.array(numbered_rows, int)


def _iterate_averaged_runs(values: Floats) -> Iterator[Ints]:
    """Yield runs of adjacent rows whose mean is close to some row; up to four runs for each first row."""
    row_count = len(values)
    cumulative_sums = np.vstack([np.zeros_like(values[0]), values]).cumsum(axis=0)
    for start in range(row_count):
        run_lengths = np.arange(1, row_count - start + 1)
        run_means = (cumulative_sums[start + 1 :] - cumulative_sums[start]) / run_lengths[:, None]
        nearest_distances = np.abs(run_means[:, None] - values).sum(axis=2).min(axis=1)
        max_distance = MAX_RUN_MEAN_ERROR * np.ptp(values[start : start + 3], axis=0).sum()
        for run_length in run_lengths[nearest_distances < max_distance][:4]:
            yield np.arange(start, start + run_length)
