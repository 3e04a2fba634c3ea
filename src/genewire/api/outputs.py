"""Checks on the public functions' output paths, which run before any data is read."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from genewire._util.errors import GenewireError
from genewire._util.files import ensure_writable
from genewire.api.arguments import FilePath
from genewire.io.readers.expression import list_source_files
from genewire.preprocessing.options import FILE_OPTIONS, DataOptions
from genewire.report.output_directory import ResultWriter, check_not_published, lock_output_directory

STANDARD_OUTPUT = "-"


def list_input_paths(options: DataOptions, *sources: Any) -> list[str]:
    """Return those `sources` and file options that are paths, and not objects such as DataFrames."""
    file_options = [getattr(options, name) for name in FILE_OPTIONS if name != "expression"]
    return [
        os.fspath(source) for source in [*sources, *file_options] if isinstance(source, str | os.PathLike)
    ]


def check_output_is_not_input(output_path: FilePath, input_paths: Iterable[str]) -> None:
    """Raise a GenewireError if `output_path` is a file that is read for one of `input_paths`."""
    if not Path(output_path).exists():
        return
    for input_path in input_paths:
        # If `input_path` is the output directory of an analysis, its edges.tsv is read.
        source_files = [input_path, f"{input_path}/edges.tsv"]
        with suppress(GenewireError):  # the input's reader reports this error later
            source_files += list_source_files(input_path)
        if any(Path(path).exists() and Path(output_path).samefile(path) for path in source_files):
            raise GenewireError(f"{output_path} is one of the inputs; name another output")


def check_output_file(output_path: str, input_paths: Iterable[str]) -> None:
    """Raise a GenewireError if `output_path` is an input, belongs to a report, or is not writable."""
    if output_path != STANDARD_OUTPUT:
        check_output_is_not_input(output_path, input_paths)
        check_not_published(output_path)
        ensure_writable(output_path)


@contextmanager
def check_and_lock_output_directory(
    output_directory: FilePath, file_names: tuple[str, ...], input_paths: list[str]
) -> Iterator[Callable[[ResultWriter], None]]:
    """Check that no result would replace an input, and then act as `lock_output_directory`."""
    for file_name in file_names:
        check_output_is_not_input(Path(output_directory, file_name), input_paths)
    with lock_output_directory(os.fspath(output_directory), file_names) as publish:
        yield publish
