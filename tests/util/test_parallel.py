"""Block splitting and the thread pool."""

import threading

import pytest
from threadpoolctl import threadpool_info

from genewire._util.parallel import iterate_in_threads, run_in_threads, split_into_blocks


@pytest.mark.parametrize(("item_count", "block_size"), [(0, 3), (7, 3), (6, 3), (2, 5), (3, 0)])
def test_blocks_cover_range_exactly_once(item_count, block_size):
    blocks = split_into_blocks(item_count, block_size)
    indices = [index for block in blocks for index in range(block.start, block.stop)]
    assert indices == list(range(item_count))


def test_thread_count_is_bounded_and_progress_runs_in_calling_thread():
    worker_ids = set()
    blas_thread_counts = set()
    progress_calls = []

    def record_threads(item):
        worker_ids.add(threading.get_ident())
        blas_thread_counts.update(
            library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
        )

    run_in_threads(
        record_threads,
        range(8),
        2,
        lambda fraction: progress_calls.append((fraction, threading.get_ident())),
        progress_fraction=0.5,
    )
    assert len(worker_ids) <= 2
    assert blas_thread_counts <= {1}
    assert progress_calls == [(0.5 / 8, threading.get_ident())] * 8


def test_worker_exception_propagates_to_caller():
    with pytest.raises(ZeroDivisionError):
        run_in_threads(lambda item: 1 / item, [1, 0, 2], 2)


def test_iteration_keeps_the_order_and_reads_one_item_per_thread_ahead():
    items = iter(range(7))
    results = iterate_in_threads(lambda item: item**2, items, cores=2)
    assert next(results) == 0
    assert next(items) == 2
    assert list(results) == [1, 9, 16, 25, 36]
