"""Opening HDF5 files for reading."""

from pathlib import Path
from typing import Any


def open_hdf5(path: str | Path) -> Any:
    """Return the `h5py.File` at `path`, read-only, whether or not its file system supports locks.

    HDF5 requires all handles of a file in one process to have the same locking mode. The default mode is
    tried first, so that the caller's own handles, such as a backed AnnData, stay compatible.
    """
    import h5py

    try:
        return h5py.File(path, "r")
    except OSError:
        return h5py.File(path, "r", locking=False)
