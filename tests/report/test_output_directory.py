"""Locking an output directory, and publishing results into it."""

import errno
import fcntl
from pathlib import Path
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

from genewire import GenewireError
from genewire.cli import main
from genewire.report.output_directory import (
    ANALYSIS_FILE_NAMES,
    CONTRAST_FILE_NAMES,
    MANIFEST_FILE_NAME,
    RESULT_KINDS,
    lock_output_directory,
)


def publish_text(directory, text, names=ANALYSIS_FILE_NAMES):
    with lock_output_directory(directory, names) as publish:
        publish(lambda *paths: [path.write_text(text) for path in paths])


def read_results(directory):
    return [(directory / name).read_text() for name in ANALYSIS_FILE_NAMES]


@pytest.mark.parametrize("name", ANALYSIS_FILE_NAMES)
def test_published_files_are_replaced_unless_edited(tmp_path, name):
    publish_text(tmp_path, "first")
    publish_text(tmp_path, "second")
    assert read_results(tmp_path) == ["second"] * len(ANALYSIS_FILE_NAMES)
    (tmp_path / name).write_text("edited")
    with pytest.raises(GenewireError, match=f"{name} was not written by genewire, or has been edited"):
        publish_text(tmp_path, "third")
    assert set(read_results(tmp_path)) == {"edited", "second"}


@pytest.mark.parametrize(("output", "message"), [("edges.tsv", "is a result of"), ("new/", "name a file")])
def test_infer_rejects_published_result_or_directory_as_output(tmp_path, output, message):
    publish_text(tmp_path, "contrast", CONTRAST_FILE_NAMES)
    (tmp_path / "x.csv").touch()
    result = CliRunner().invoke(main, ["infer", str(tmp_path / "x.csv"), "-o", f"{tmp_path}/{output}"])
    assert result.exit_code == 1
    assert message in result.output
    assert (tmp_path / "edges.tsv").read_text() == "contrast"


def test_file_created_while_locked_is_not_replaced(tmp_path):
    with lock_output_directory(tmp_path) as publish:
        (tmp_path / "report.html").write_text("user content")
        with pytest.raises(GenewireError, match="name another"):
            publish(lambda *paths: [path.write_text("new") for path in paths])
    assert {path.name: path.read_text() for path in tmp_path.glob("*.?*")} == {
        ".genewire": "",
        "report.html": "user content",
    }


def test_results_without_manifest_are_identified_by_workflow_copies(tmp_path):
    (workflow_directory := tmp_path / "workflow/results/analysis/x").mkdir(parents=True)
    for name in ANALYSIS_FILE_NAMES:
        (workflow_directory / name).write_text(name)
        (tmp_path / name).write_text(name)
    with lock_output_directory(tmp_path):
        (workflow_directory / "edges.tsv").unlink()  # as a failed run does
    publish_text(tmp_path, "new")
    assert read_results(tmp_path) == ["new"] * len(ANALYSIS_FILE_NAMES)


def test_failed_writer_preserves_all_previous_results(tmp_path):
    def write_first_file_and_fail(edges_path, *other_paths):
        edges_path.write_text("second")
        raise MemoryError

    publish_text(tmp_path, "first")
    with pytest.raises(MemoryError), lock_output_directory(tmp_path) as publish:
        publish(write_first_file_and_fail)
    assert read_results(tmp_path) == ["first"] * len(ANALYSIS_FILE_NAMES)


@pytest.mark.parametrize("has_kinds", [True, False])
@pytest.mark.parametrize(
    ("first", "second"),
    [(ANALYSIS_FILE_NAMES, CONTRAST_FILE_NAMES), (CONTRAST_FILE_NAMES, ANALYSIS_FILE_NAMES)],
)
def test_results_of_another_kind_are_not_replaced(tmp_path, first, second, has_kinds):
    publish_text(tmp_path, "first", first)
    if not has_kinds:  # as version 0.2.0 wrote the manifest
        (tmp_path / MANIFEST_FILE_NAME).write_text(
            (tmp_path / MANIFEST_FILE_NAME).read_text().replace(f" {RESULT_KINDS[first]}", "")
        )
    with pytest.raises(GenewireError, match=f"holds the results of an? {RESULT_KINDS[first]}"):
        publish_text(tmp_path, "second", second)
    assert {(tmp_path / name).read_text() for name in first} == {"first"}
    publish_text(tmp_path, "rerun", first)
    for name in first:
        (tmp_path / name).unlink()
    publish_text(tmp_path, "second", second)
    assert (tmp_path / "edges.tsv").read_text() == "second"


def test_analysis_is_protected_after_its_regulons_are_deleted(tmp_path):
    publish_text(tmp_path, "first")
    for name in set(ANALYSIS_FILE_NAMES) - set(CONTRAST_FILE_NAMES):
        (tmp_path / name).unlink()
    with pytest.raises(GenewireError, match="results of an analysis"):
        publish_text(tmp_path, "second", CONTRAST_FILE_NAMES)


def test_results_are_published_without_file_locks(tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", Mock(side_effect=OSError(errno.ENOSYS, "Function not implemented")))
    publish_text(tmp_path, "first")
    publish_text(tmp_path, "second")
    assert read_results(tmp_path) == ["second"] * len(ANALYSIS_FILE_NAMES)


def test_locked_file_is_accessed_through_one_descriptor(tmp_path, monkeypatch):
    """On SMB, I/O on a locked file fails through any other descriptor."""
    publish_text(tmp_path, "first")
    opened_names = []
    open_path = Path.open

    def record_open(path, *arguments, **options):
        opened_names.append(path.name)
        return open_path(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", record_open)
    monkeypatch.setattr(fcntl, "flock", Mock())
    publish_text(tmp_path, "second")
    assert opened_names.count(MANIFEST_FILE_NAME) == fcntl.flock.call_count == 1
