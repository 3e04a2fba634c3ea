"""Atomic writes and file locks. A crash, a full disk or a concurrent writer never leaves a partial file."""

import hashlib
import os
import platform
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from genewire._util.errors import GenewireError

HOST_ID = f"{zlib.crc32(platform.node().encode()):08x}"
TEMPORARY_NAME = re.compile(r"\.partial\.(?P<host>[0-9a-f]{8})-(?P<pid>\d+)-[0-9a-f]{8}\.(?P<name>.+)")
# A process on another host cannot be queried. Its temporary file is stale after this long without a write.
STALE_SECONDS = 24 * 3600


@contextmanager
def write_atomically(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path that is renamed to `path` if the block raises no exception.

    Each writer gets a unique name, so no lock is required. The name keeps the suffix of `path`, from which
    some writers take the format.
    """
    destination = Path(path)
    # A device or a pipe, such as /dev/null, must not be replaced.
    if destination.exists() and not destination.is_file():
        yield destination
        return
    destination = destination.resolve()  # replace a symlink's target, not the symlink
    _remove_stale_temporaries(destination)
    temporary = destination.with_name(
        f".partial.{HOST_ID}-{os.getpid()}-{os.urandom(4).hex()}.{destination.name}"
    )
    try:
        temporary.touch(exist_ok=False)
        yield temporary
        temporary.replace(destination)
    except BaseException as error:
        with suppress(OSError):
            temporary.unlink()
        if isinstance(error, OSError) and error.errno and error.filename in (None, str(temporary)):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise


def write_text_atomically(path: str | Path, text: str) -> None:
    """Write `text` to `path` as UTF-8 with `write_atomically`, and create the parent directory."""
    write_bytes_atomically(path, text.encode())


def write_bytes_atomically(path: str | Path, content: bytes) -> None:
    """Write `content` to `path` with `write_atomically`, and create the parent directory."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


def _remove_stale_temporaries(destination: Path) -> None:
    """Delete the temporary files that killed writers of `destination` left in its directory."""
    with suppress(OSError), os.scandir(destination.parent) as entries:
        for entry in entries:
            match = TEMPORARY_NAME.fullmatch(entry.name)
            if not match or match["name"] != destination.name:
                continue
            has_exited = match["host"] == HOST_ID and not _is_running(int(match["pid"]))
            if has_exited or time.time() - entry.stat().st_mtime > STALE_SECONDS:
                Path(entry).unlink(missing_ok=True)


def _is_running(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)


def try_lock(descriptor: int) -> bool:
    """Lock an open, writable file exclusively. Return False only if another descriptor holds the lock.

    The lock is released when `descriptor` is closed or its process exits. On SMB and Windows it is mandatory,
    so all access to the file must use `descriptor`. Where the file system has no locks (Lustre, some NFS),
    the caller proceeds unlocked: a marker file would outlive a killed job and block its restart elsewhere.
    """
    from filelock import lock_descriptor

    try:
        return lock_descriptor(descriptor, blocking=False)
    except OSError:
        return True


def ensure_writable(path: str | Path) -> None:
    """Create the parent directory of the output `path`, and raise a GenewireError if it is not writable.

    Call it before a long computation, so that an invalid path fails early.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise GenewireError(f"{path}: no permission to write there")


def compute_file_digest(path: Path) -> str:
    """Return the SHA-256 digest of a file's bytes, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
