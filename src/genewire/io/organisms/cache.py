"""The user's cache of pinned files, and of the arrays that are parsed from them.

Every entry is written atomically and named by its inputs' checksums, so concurrent runs need no lock.
"""

import hashlib
import logging
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeAlias
from zipfile import BadZipFile

import numpy as np

from genewire._util.errors import GenewireError
from genewire._util.files import write_atomically
from genewire.io.organisms.sources import PINNED_FILES, Source

Arrays: TypeAlias = dict[str, np.ndarray]

CACHE_VARIABLE = "GENEWIRE_CACHE"
FORMAT_VERSION = 3  # increment it when a parser's result changes

logger = logging.getLogger("genewire.api")


def get_cache_directory() -> Path:
    """Return the directory of the pinned files, which is laid out as a mirror. `parsed` is inside it."""
    from platformdirs import user_cache_path

    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("genewire") / "organisms")


def fetch_file(name: str) -> Path:
    """Return the verified file `name` of PINNED_FILES: from GENEWIRE_MIRROR, the cache, or a download."""
    from genewire.io.public.download import Downloads

    pinned_file = PINNED_FILES[name]
    _log_terms(pinned_file.source)
    pins = {name: {"source": pinned_file.url, "sha256": pinned_file.sha256}}
    return Downloads(pins, _create_directory(get_cache_directory())).get(name)


def load_arrays(parse: Callable[..., Arrays], *file_names: str) -> Arrays:
    """Return `parse(*paths)` for the pinned `file_names`. The files are fetched only on a cache miss."""
    return load_derived_arrays(parse.__name__, file_names, lambda: parse(*map(fetch_file, file_names)))


def load_derived_arrays(name: str, file_names: Sequence[str], compute: Callable[[], Arrays]) -> Arrays:
    """Return `compute()`, cached under `name` and the checksums of the pinned `file_names` that it uses."""
    checksums = " ".join(PINNED_FILES[file_name].sha256 for file_name in file_names)
    digest = hashlib.sha256(checksums.encode()).hexdigest()
    path = get_cache_directory() / "parsed" / f"{name}.v{FORMAT_VERSION}.{digest[:16]}.npz"
    # A missing or damaged entry is computed again.
    with (
        suppress(OSError, ValueError, EOFError, BadZipFile),
        path.open("rb") as file,
    ):
        return dict(np.load(file))
    _create_directory(path.parent)
    arrays = compute()
    # A cache that is read-only or full costs only the time to parse the files again.
    with suppress(OSError), write_atomically(path) as temporary_path:
        np.savez(temporary_path, **arrays)  # type: ignore[arg-type]
    return arrays


def _create_directory(directory: Path) -> Path:
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise GenewireError(
            f"--organism cannot create its cache {directory} ({error.strerror}); "
            f"set {CACHE_VARIABLE} to a writable directory"
        ) from None
    return directory


@cache
def _log_terms(source: Source) -> None:
    """Log the credit and the terms of `source`, once per process."""
    restriction = (
        " Not for commercial use: --commercial-use leaves it out." if source.is_non_commercial else ""
    )
    logger.warning(f"Fetching {source.name} ({source.credit}). Terms: {source.terms}.{restriction}")
