"""The argument of every measurement."""

from collections.abc import Iterator
from typing import NamedTuple

from genewire._util.seeds import derive_seed
from genewire.io.public.download import Downloads


class ValidationInputs(NamedTuple):
    """The public files, and the number and master seed of the random runs of each case."""

    downloads: Downloads
    run_count: int
    seed: int

    def iterate_seeds(self, *labels: object, run_count: int | None = None) -> Iterator[int]:
        """Yield a seed per run of the case that `labels` name. Seeds do not depend on `run_count`."""
        for run_index in range(run_count or self.run_count):
            yield derive_seed(self.seed, "validation", *map(str, labels), run_index)
