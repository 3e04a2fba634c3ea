"""Fixtures that hold one completed run of the tiny config."""

import os
import shutil

import pytest
from filelock import FileLock
from project import Project


@pytest.fixture(scope="session")
def completed_project(tmp_path_factory):
    """A project that tests must not modify. One pytest-xdist worker runs it, and each gets a copy."""
    base_directory = tmp_path_factory.getbasetemp()
    shared_directory = base_directory.parent if "PYTEST_XDIST_WORKER" in os.environ else base_directory
    original = Project(shared_directory / "a checkout")
    output_path = shared_directory / "console_output.txt"
    with FileLock(shared_directory / "run.lock"):
        if not output_path.exists():
            shutil.rmtree(original.directory, ignore_errors=True)  # left by a worker whose run failed
            output_path.write_text(Project.create(original.directory).run_workflow(), encoding="utf-8")
    project = original.copy(tmp_path_factory.mktemp("runs") / "a checkout")
    project.console_output = output_path.read_text(encoding="utf-8")
    return project


@pytest.fixture
def project(completed_project, tmp_path):
    """A copy of `completed_project` that a test may modify."""
    return completed_project.copy(tmp_path / "copy")
