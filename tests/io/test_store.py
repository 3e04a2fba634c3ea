"""The HDF5 store."""

import h5py
import numpy as np
import pytest

from genewire._util.errors import GenewireError
from genewire._util.files import write_atomically
from genewire.core.dataset import Dataset, Timeline
from genewire.io import store

HEADER = store.Header("expression", {"b": 1, "a": [2]}, 2**62, "code")


def test_expression_round_trips_with_its_header(tmp_path):
    timeline = Timeline(np.array([0.0, 1.5, 0]), np.array([0, 0, 1]))
    written = {
        replicate: Dataset(np.arange(6.0).reshape(3, 2) * replicate, ("NA", "é/1"), timeline)
        for replicate in (10, 2)
    }
    store.write_expression(tmp_path / "x.h5", HEADER, written)
    loaded = store.read_expression(tmp_path / "x.h5")
    assert store.read_header(tmp_path / "x.h5") == HEADER
    assert list(loaded) == [2, 10]
    assert loaded[10].genes == ("NA", "é/1")
    np.testing.assert_array_equal(loaded[10].values, written[10].values)
    np.testing.assert_array_equal(loaded[2].timeline, timeline)


def test_wrong_kind_and_newer_format_version_are_rejected(tmp_path):
    path = tmp_path / "x.h5"
    store.write_file(path, HEADER, {})
    with pytest.raises(GenewireError, match="expected a file of scores"):
        store.read_replicates(path, "scores")
    with h5py.File(path, "a") as file:
        file.attrs["format_version"] = store.FORMAT_VERSION + 1
    with pytest.raises(GenewireError, match="newer genewire"):
        store.read_replicates(path, "expression")


def test_failed_write_preserves_old_file_and_removes_temporary_file(tmp_path):
    path = tmp_path / "edges.tsv"
    path.write_text("old")
    with pytest.raises(OSError, match="disk full"), write_atomically(path) as temporary:
        temporary.write_text("half")
        raise OSError("disk full")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"
