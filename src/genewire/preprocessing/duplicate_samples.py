"""Detection of samples that are exact copies of other samples."""

import numpy as np

from genewire._util.arrays import Ints
from genewire.core import storage

MAX_PROBED_ROW_COUNT = 200  # for the frequency of each value
MAX_LOG_EXPECTED_TIE_COUNT = -5  # of equal pairs of rows by chance, for equal rows to be copies
MIN_DISTINCT_VALUE_COUNT = 4  # in a row, for it to be a copy


def find_original_rows(values: storage.ExpressionMatrix) -> Ints:
    """Return, for each row of samples × genes, the index of the first row with exactly the same values.

    A row is its own original if chance explains the tie, as in data with few genes or few distinct values.
    """
    row_count = len(values)
    first_row_by_hash: dict[int, int] = {}
    original_rows = np.array(
        [
            first_row_by_hash.setdefault(row_hash, row)
            for row, row_hash in enumerate(storage.hash_rows(values))
        ]
    )
    probed_rows = values[:: row_count // MAX_PROBED_ROW_COUNT + 1]
    all_rows = np.arange(row_count)
    is_coincidental_tie = np.zeros(row_count, bool)  # per original, which has the values of all its copies
    for row in np.unique(original_rows[original_rows != all_rows]):
        value_frequencies = np.maximum((probed_rows == values[row]).mean(axis=0), 1 / row_count)
        log_expected_tie_count = np.log(value_frequencies).sum() + 2 * np.log(row_count)
        is_coincidental_tie[row] = (
            log_expected_tie_count > MAX_LOG_EXPECTED_TIE_COUNT
            or len(np.unique(values[row])) < MIN_DISTINCT_VALUE_COUNT
        )
    return np.where(is_coincidental_tie[original_rows], all_rows, original_rows)
