"""Apply the config's `mirror` to pinned files. An organism's are looked up through the environment."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from genewire.io.public.download import MIRROR_VARIABLE, Downloads, read_pins
from genewire.pipeline.location import RESOURCES


def create_downloads(mirror: str | None) -> Downloads:
    """Return the files of resources/downloads.tsv, which are in `mirror` or downloaded to downloads/."""
    return Downloads(read_pins(RESOURCES), Path("downloads"), Path(mirror) if mirror else None)


@contextmanager
def use_mirror(mirror: str | None) -> Iterator[None]:
    """Set GENEWIRE_MIRROR to `mirror` within the `with` block, unless it is set or `mirror` is None."""
    if not mirror or os.environ.get(MIRROR_VARIABLE):
        yield
        return
    os.environ[MIRROR_VARIABLE] = mirror
    try:
        yield
    finally:
        del os.environ[MIRROR_VARIABLE]
