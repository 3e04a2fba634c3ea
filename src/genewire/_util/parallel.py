"""Process blocks of an array in threads. They run concurrently because NumPy releases the GIL."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from itertools import islice
from threading import Event, Lock
from typing import Any, TypeVar

MAX_STREAMING_THREAD_COUNT = 4  # for `iterate_in_threads`, in which each thread holds a block in memory

Item = TypeVar("Item")
Result = TypeVar("Result")
# Called with the fraction of the total work that was completed since the previous call.
ProgressCallback = Callable[[float], object]
# Passes a fraction to a ProgressCallback from a worker thread; see `run_cancellable_in_threads`.
ProgressReporter = Callable[[ProgressCallback, float], None]


def split_into_blocks(item_count: int, block_size: int) -> list[slice]:
    """Return consecutive slices that cover `range(item_count)`. A `block_size` below 1 is treated as 1."""
    block_size = max(block_size, 1)
    return [slice(start, min(start + block_size, item_count)) for start in range(0, item_count, block_size)]


def limit_blas_threads(thread_count: int) -> AbstractContextManager[object]:
    """Return a context manager in which BLAS uses at most `thread_count` threads."""
    return _get_threadpool_controller().limit(limits=thread_count)


@cache
def _get_threadpool_controller() -> Any:
    """Return one shared controller, because scanning the loaded libraries takes longer than a small fit.

    NumPy's BLAS, the only library that must be limited, is loaded before the first call.
    """
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def run_in_threads(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    cores: int,
    progress: ProgressCallback = lambda fraction: None,
    progress_fraction: float = 1.0,
    on_exit: Callable[[], object] = lambda: None,
) -> list[Result]:
    """Call `function` on each of `items` in a thread pool, and return the results in the order of `items`.

    BLAS is limited to one thread during the call. So `cores` bounds the total thread count, and the
    rounding of a result depends only on its item, never on `cores`.

    Args:
        function: Takes one item.
        items: The work items, usually slices from `split_into_blocks`.
        cores: The number of worker threads.
        progress: Called from the calling thread after each item.
        progress_fraction: The sum of the fractions that are passed to `progress`.
        on_exit: Called on success or failure, before the running items are awaited.

    Raises:
        MemoryError: If a thread cannot be started.
    """
    # Starting a thread takes longer than processing a small block.
    is_parallel = min(cores, len(items)) > 1
    results = []
    with limit_blas_threads(1):
        pool = ThreadPoolExecutor(cores)
        try:
            try:
                pending = pool.map(function, items) if is_parallel else map(function, items)
            except RuntimeError:  # raised by the pool; errors of `function` surface in the loop below
                raise MemoryError("cannot start another thread") from None
            for result in pending:
                results.append(result)
                progress(progress_fraction / len(items))
        finally:
            on_exit()
            pool.shutdown(cancel_futures=True)  # after an error or Ctrl-C, queued items are skipped
    return results


def iterate_in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], cores: int
) -> Iterator[Result]:
    """Yield `function(item)` for each of `items` in order, computing only one result per thread ahead."""
    iterator = iter(items)
    while batch := list(islice(iterator, min(cores, MAX_STREAMING_THREAD_COUNT))):
        yield from run_in_threads(function, batch, cores)


def run_cancellable_in_threads(
    function: Callable[[Item, ProgressReporter], object], items: Sequence[Item], cores: int
) -> None:
    """Call `function(item, report_or_cancel)` on each of the long-running `items` in `cores` threads.

    `function` must call `report_or_cancel(progress, fraction)` periodically. That calls `progress(fraction)`
    under a lock, or raises CancelledError after Ctrl-C or an error in another item.
    """
    cancelled = Event()
    progress_lock = Lock()

    def report_or_cancel(progress: ProgressCallback, fraction: float) -> None:
        if cancelled.is_set():
            raise CancelledError
        with progress_lock:
            progress(fraction)

    run_in_threads(lambda item: function(item, report_or_cancel), items, cores, on_exit=cancelled.set)
