"""Select the few largest values of long rows, as in a nearest-neighbour search."""

import numpy as np

from genewire._util.arrays import Floats, Ints

# These affect only the speed.
BUCKETS_PER_VALUE = 24
MIN_BUCKET_SIZE = 4


def find_top_k(values: Floats, count: int) -> Ints:
    """Return the columns of the `count` largest values in each row of `values`, in descending order of value.

    The columns of a long row are distributed over buckets. The largest values are all in the `count` buckets
    with the largest maxima, so only those are partitioned.

    Returns:
        Column indices, as rows × `count`.
    """
    row_count, column_count = values.shape
    bucket_count = BUCKETS_PER_VALUE * count
    bucket_size = column_count // bucket_count
    if bucket_size < MIN_BUCKET_SIZE:
        candidates = np.argpartition(values, -count, axis=1)[:, -count:]
        order: Ints = np.argsort(-np.take_along_axis(values, candidates, axis=1))
    else:
        # Bucket b has the columns b, b + bucket_count, and so on. The last few columns are in no bucket.
        bucketed_count = bucket_size * bucket_count
        bucket_maxima = values[:, :bucketed_count].reshape(row_count, bucket_size, bucket_count).max(axis=1)
        top_buckets = find_top_k(bucket_maxima, count)
        bucket_columns = top_buckets[:, None] + bucket_count * np.arange(bucket_size)[:, None]
        remaining_columns = np.tile(np.arange(bucketed_count, column_count), (row_count, 1))
        candidates = np.hstack([bucket_columns.reshape(row_count, -1), remaining_columns])
        order = find_top_k(np.take_along_axis(values, candidates, axis=1), count)
    return np.take_along_axis(candidates, order, axis=1)
