"""Content digests of values and files, by which the workflow detects changes."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from genewire._util.errors import GenewireError
from genewire._util.files import compute_file_digest, write_text_atomically

CACHE_DIRECTORY = Path(".snakemake/genewire")  # deleting it costs only time
LARGE_FILE_BYTES = 2**24  # the digest of a larger file is cached until its metadata changes


class FileMetadata(NamedTuple):
    """The fields of `stat` of which at least one changes whenever a file is written or replaced."""

    size: int
    inode: int
    modification_time_ns: int
    change_time_ns: int


def hash_value(value: Any) -> str:
    """Return a digest of a JSON-serializable value that does not depend on the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def hash_file(path: str | Path) -> str:
    """Return the digest of a file's bytes, or the empty string if there is no such file."""
    metadata = _read_metadata(path)
    if metadata is None:
        return ""
    cache_path = CACHE_DIRECTORY / "digests" / hash_value(metadata)
    is_large = metadata.size > LARGE_FILE_BYTES
    if is_large and cache_path.exists():
        return cache_path.read_text()
    digest = compute_file_digest(Path(path))[:16]
    if is_large:
        write_text_atomically(cache_path, digest)
    return digest


@contextmanager
def require_unchanged_files(expected_digests: Mapping[str, str]) -> Iterator[None]:
    """Raise a GenewireError unless each path has its expected digest throughout the `with` block."""
    initial_metadata = {path: _read_metadata(path) for path in expected_digests}

    def check_files() -> None:
        for path, expected_digest in expected_digests.items():
            # The metadata also reveals an edit that has been undone.
            if hash_file(path) != expected_digest or _read_metadata(path) != initial_metadata[path]:
                raise GenewireError(f"{path} was changed during the run; run again")

    check_files()
    yield
    check_files()


def _read_metadata(path: str | Path) -> FileMetadata | None:
    if not Path(path).is_file():
        return None
    stat = Path(path).stat()
    return FileMetadata(stat.st_size, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns)
