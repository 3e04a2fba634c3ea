"""A one-dimensional array in a temporary file, for data that may exceed the memory."""

import os
import tempfile
import weakref
from threading import Lock

import numpy as np

from genewire._util.errors import GenewireError


class DiskBackedArray:
    """An append-only array that is read by contiguous slices. It is thread-safe.

    The file is unnamed, so even a killed process leaves nothing behind. It is not memory-mapped, because
    every page that was read would then count towards this process's memory.
    """

    def __init__(self, dtype: type | np.dtype) -> None:
        self.dtype = np.dtype(dtype)
        self._length = 0
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._position_lock = Lock()  # all threads use one file position
        weakref.finalize(self, self._file.close)

    @classmethod
    def from_chunks(cls, chunks: list[np.ndarray]) -> "DiskBackedArray":
        """Return the concatenation of `chunks`, in the dtype of the first."""
        array = cls(chunks[0].dtype)
        for chunk in chunks:
            array.append(chunk)
        return array

    def __len__(self) -> int:
        return self._length

    def append(self, values: np.ndarray) -> None:
        """Write `values` at the end. Raise a GenewireError if the write fails, as on a full disk."""
        try:
            with self._position_lock:
                self._file.seek(0, os.SEEK_END)
                values.astype(self.dtype, copy=False).tofile(self._file)
        except OSError:
            raise GenewireError(
                f"not enough disk space for a temporary file in {tempfile.gettempdir()}; "
                "set TMPDIR to a larger disk"
            ) from None
        self._length += len(values)

    def __getitem__(self, index_range: slice) -> np.ndarray:
        start, stop, _ = index_range.indices(self._length)
        values = np.empty(stop - start, self.dtype)
        unread_bytes = values.view(np.uint8)
        with self._position_lock:
            self._file.seek(start * self.dtype.itemsize)
            while len(unread_bytes):  # one call reads at most 2 GB
                byte_count = self._file.readinto(unread_bytes.data)
                unread_bytes = unread_bytes[byte_count:]
        return values
