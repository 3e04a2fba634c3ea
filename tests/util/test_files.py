"""Atomic writes, file locks, HDF5 locking and the disk-backed array."""

import errno
import fcntl
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import h5py
import numpy as np
import pytest

import genewire
from genewire._util.disk_array import DiskBackedArray
from genewire._util.files import STALE_SECONDS, try_lock, write_atomically
from genewire._util.hdf5 import open_hdf5


def list_file_names(directory):
    return [path.name for path in directory.iterdir()]


def test_concurrent_writers_do_not_interleave(tmp_path):
    path = tmp_path / "edges.tsv"
    with write_atomically(path) as first_writer, first_writer.open("w") as slow_file:
        slow_file.write("first, ")
        slow_file.flush()
        with write_atomically(path) as second_writer:
            second_writer.write_text("second")
        assert path.read_text() == "second"
        slow_file.write("complete")
    assert path.read_text() == "first, complete"
    assert list_file_names(tmp_path) == ["edges.tsv"]


def test_next_write_removes_temporary_file_of_killed_writer(tmp_path):
    script = (
        "import os; from genewire._util.files import write_atomically\n"
        "with write_atomically('a.tsv'): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert len(list_file_names(tmp_path)) == 1
    with write_atomically(tmp_path / "a.tsv") as temporary:
        temporary.write_text("complete")
    assert list_file_names(tmp_path) == ["a.tsv"]


@pytest.mark.parametrize("name", ["network.h5", "edges.tsv", "edges.csv.gz", "network.graphml"])
def test_full_disk_preserves_previous_output(tmp_path, name):
    network = genewire.infer(np.random.default_rng(0).normal(size=(20, 60)))
    path = tmp_path / name
    network.write(path)
    file_size = path.stat().st_size
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    path.write_text("earlier")
    for max_bytes in (100, file_size // 10, file_size // 2, file_size - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, limits[1]))
        try:
            with pytest.raises(OSError, match=name):
                network.write(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert list_file_names(tmp_path) == [name]
        assert path.read_text() == "earlier"


@pytest.mark.parametrize(("age_seconds", "is_retained"), [(60, True), (STALE_SECONDS + 60, False)])
def test_temporary_file_of_another_host_is_removed_only_when_stale(tmp_path, age_seconds, is_retained):
    temporary = tmp_path / ".partial.00000000-4194305-00000000.a.tsv"
    temporary.touch()
    os.utime(temporary, (time.time() - age_seconds,) * 2)
    with write_atomically(tmp_path / "a.tsv"):
        assert temporary.exists() == is_retained


def test_lock_is_exclusive_until_its_descriptor_closes(tmp_path):
    with (tmp_path / "lock").open("w") as second_writer:
        with (tmp_path / "lock").open("w") as first_writer:
            assert try_lock(first_writer.fileno())
            assert not try_lock(second_writer.fileno())
        assert try_lock(second_writer.fileno())


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.EINVAL, 524])
def test_lock_is_skipped_where_unsupported(tmp_path, monkeypatch, code):
    monkeypatch.setattr(fcntl, "flock", Mock(side_effect=OSError(code, "unsupported")))
    with (tmp_path / "lock").open("w") as file:
        assert try_lock(file.fileno())
    fcntl.flock.assert_called()


@pytest.mark.parametrize("locking", [None, False])
def test_hdf5_opens_while_another_handle_is_open(tmp_path, locking):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["x"] = 7
    with h5py.File(tmp_path / "x.h5", locking=locking), open_hdf5(tmp_path / "x.h5") as file:
        assert file["x"][()] == 7


def test_hdf5_opens_when_the_lock_call_fails(tmp_path):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["x"] = 7
    with (tmp_path / "x.h5").open("ab") as locked_file:
        assert try_lock(locked_file.fileno())
        with open_hdf5(tmp_path / "x.h5") as file:
            assert file["x"][()] == 7


def test_disk_backed_array_supports_concurrent_reads_and_later_appends():
    array = DiskBackedArray.from_chunks([np.arange(50_000)])
    np.testing.assert_array_equal(array[3:5], [3, 4])
    array.append(np.arange(50_000, 100_000))
    starts = range(0, 100_000, 100)
    with ThreadPoolExecutor(4) as pool:
        slices = list(pool.map(lambda start: array[start : start + 100], starts))
    np.testing.assert_array_equal(np.concatenate(slices), np.arange(100_000))
