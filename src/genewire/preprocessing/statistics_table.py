"""The stage that rejects differential-expression results, whose columns would be read as samples."""

from collections.abc import Sequence
from itertools import compress, permutations

import numpy as np

from genewire._util.arrays import Floats
from genewire.io.readers import text_patterns
from genewire.io.readers.statistic_headings import (
    find_statistic_headings,
    is_fold_change,
    is_test_result,
    reject_statistics_table,
)
from genewire.io.readers.table import RawTable, TextColumns
from genewire.preprocessing.records import MIN_NETWORK_SAMPLE_COUNT

MAX_STATISTIC_COUNT = 12  # No tool writes more columns for one contrast beside those with known headings.
MAX_PROBED_GENE_COUNT = 2000
MIN_ORDERED_GENE_COUNT = 20  # With fewer genes, two columns may have the same order by chance.
MAX_SCALE_RATIO = 10  # between one sample's upper decile and that of the median sample
MIN_ADJUSTMENT_RATIO = 3  # A multiple-testing correction multiplies the smallest p-values by at least this.


def check_not_statistics(table: RawTable, sheet: TextColumns, keep: Sequence[str]) -> None:
    """Raise a GenewireError if `table`, in either orientation, holds test results and no samples.

    Test results are recognized by their headings, or by a p-value beside its adjusted value. The other
    columns must then prove to be samples: by their values, their number, the sample `sheet` or `keep`.
    """
    if table.is_single_cell or not isinstance(table.values, np.ndarray):
        return
    sheet_fields = {field for column in sheet.values() for field in column}
    for oriented in (table, table.transpose()):
        names = oriented.column_names or [f"column {index + 1}" for index in range(oriented.values.shape[1])]
        if len(names) > 4 * MAX_STATISTIC_COUNT or not len(oriented.values):
            continue
        is_declared = [
            name in sheet_fields or text_patterns.matches_any_pattern(name, keep) for name in names
        ]
        if sum(is_declared) >= MIN_NETWORK_SAMPLE_COUNT:
            continue
        values = oriented.values[:: len(oriented.values) // MAX_PROBED_GENE_COUNT + 1].astype(float)
        headings = [*oriented.row_annotations, *names]
        first_column = len(oriented.row_annotations)
        indices = find_statistic_headings(headings)
        if not any(is_test_result(headings[index]) for index in indices):
            indices = {first_column + column for column in _find_adjusted_p_values(values)}
        statistics = [headings[index] for index in sorted(indices)]
        is_other = [first_column + column not in indices for column in range(len(names))]
        if statistics and not _are_samples(values[:, is_other], statistics):
            reject_statistics_table(statistics, list(compress(names, is_other)))


def _find_adjusted_p_values(values: Floats) -> list[int]:
    """Return the indices of a column of p-values and of its adjustment, in genes × columns, or no indices.

    An adjusted p-value (Benjamini–Hochberg, Bonferroni, Holm) is a nondecreasing function of the p-value,
    and at least as large.
    """
    values = values[np.isfinite(values).all(axis=1)]
    if len(values) < MIN_ORDERED_GENE_COUNT or values.shape[1] > MAX_STATISTIC_COUNT:
        return []
    is_probability = (values.min(axis=0) >= 0) & (values.max(axis=0) <= 1)
    if is_probability.all():  # Proportions, or a simulation with values from 0 to 1.
        return []
    for raw_index, adjusted_index in permutations(np.flatnonzero(is_probability).tolist(), 2):
        order = np.lexsort((values[:, adjusted_index], values[:, raw_index]))
        raw = values[order, raw_index]
        adjusted = values[order, adjusted_index]
        if (
            len(np.unique(raw)) > MIN_ORDERED_GENE_COUNT // 2
            and np.ptp(adjusted) > 0
            and (np.diff(adjusted) >= 0).all()
            and (adjusted >= raw).all()
            and (adjusted > MIN_ADJUSTMENT_RATIO * raw).any()
        ):
            return [raw_index, adjusted_index]
    return []


def _are_samples(values: Floats, statistics: Sequence[str]) -> bool:
    """Return whether genes × columns, which stand beside the columns `statistics`, are mostly samples.

    Samples share a scale. Unlike fractions, they exceed 1. Columns that are centered on 0 are the
    test's coefficients, unless `statistics` includes the fold change already.
    """
    column_count = values.shape[1]
    if column_count > max(MAX_STATISTIC_COUNT, len(statistics)):
        return True
    if column_count < MIN_NETWORK_SAMPLE_COUNT:
        return False
    values = np.nan_to_num(values, posinf=0, neginf=0)
    lower, median, upper = np.quantile(values, [0.1, 0.5, 0.9], axis=0)
    is_centered = (
        (lower < 0) & (np.abs(median) < (upper - lower) / 8) & (not any(map(is_fold_change, statistics)))
    )
    scale = np.median(upper)
    has_common_scale = (upper <= MAX_SCALE_RATIO * scale) & (MAX_SCALE_RATIO * upper >= scale)
    sample_count = np.count_nonzero((values.max(axis=0) > 1) & ~is_centered & has_common_scale)
    return bool(sample_count >= MIN_NETWORK_SAMPLE_COUNT and 2 * sample_count > column_count)
