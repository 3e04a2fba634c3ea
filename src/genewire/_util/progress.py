"""Progress display on standard error: a bar on a terminal, and a periodic line in a log or notebook."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
QUIET = ContextVar("quiet", default=False)  # true disables all progress display
LOG_INTERVAL_SECONDS = 30
MIN_ITEM_COUNT = 9  # `iterate_with_progress` shows nothing for shorter sequences
BAR_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} elapsed, {remaining} remaining"


@contextmanager
def show_progress(name: str, enabled: bool = True) -> Iterator[Callable[[float], object]]:
    """Display the progress of the task `name` during the block, if `enabled` and QUIET is false.

    Yields:
        A callback that takes the fraction of the work completed since its previous call.
    """
    if not enabled or QUIET.get():
        yield lambda fraction: None
        return
    if not sys.stderr.isatty():
        yield _ProgressLogger(name)
        return
    from tqdm import tqdm

    with tqdm(
        desc=name, total=1.0, bar_format=BAR_FORMAT, delay=1, leave=False, smoothing=0.05, miniters=0
    ) as bar:
        yield lambda fraction: bar.update(min(fraction, 1 - bar.n))


def iterate_with_progress(name: str, items: Sequence[Item]) -> Iterator[Item]:
    """Yield `items`, and display the fraction that has been consumed as the progress of the task `name`."""
    with show_progress(name, enabled=len(items) >= MIN_ITEM_COUNT) as progress:
        for item in items:
            yield item
            progress(1 / len(items))


class _ProgressLogger:
    """A progress callback that prints at most one line per LOG_INTERVAL_SECONDS."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.completed_fraction = 0.0
        self.start_time = time.monotonic()
        self.last_print_time = self.start_time

    def __call__(self, fraction: float) -> None:
        self.completed_fraction += fraction
        now = time.monotonic()
        if now - self.last_print_time > LOG_INTERVAL_SECONDS and 0 < self.completed_fraction < 1:
            self.last_print_time = now
            line = f"{self.name}: {self.completed_fraction:.0%} after {now - self.start_time:,.0f} s"
            print(line, file=sys.stderr, flush=True)
