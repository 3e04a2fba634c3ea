"""Parse a user's files while planning, to reject bad ones before any job starts and to size the jobs."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from genewire._util.errors import GenewireError
from genewire.core.dataset import Dataset
from genewire.io import store
from genewire.pipeline.digests import CACHE_DIRECTORY, hash_file, hash_value, require_unchanged_files
from genewire.pipeline.fingerprint import CodeFingerprint
from genewire.preprocessing.options import FILE_OPTIONS, DataOptions


def parse_dataset_cached(
    expression: str, options: DataOptions, digests: dict[str, str], **load_arguments: Any
) -> tuple[Dataset, Path]:
    """Parse a data set into a cache, unless it is there already. Every cluster job plans again.

    Args:
        expression: The path of the expression data.
        options: The reading options, with the paths of the data set's other files.
        digests: The digests of files by path. Those of the files that are read are added to it.
        load_arguments: Further keywords of `load_dataset`, which must be serializable as JSON.

    Returns:
        The data set's metadata, which is a `Dataset` whose values have no columns, and the path of the
        cached HDF5 file with its values. A later edit of the user's files does not affect that file.
    """
    arguments = {"expression": expression, **asdict(options), **load_arguments}
    source_paths = _list_source_paths(expression, options)
    source_digests = {path: digests.setdefault(path, hash_file(path)) for path in source_paths}
    directory = CACHE_DIRECTORY / hash_value(arguments)
    version = hash_value([source_digests, CodeFingerprint.from_script(__file__).digest])
    metadata_path = directory / f"{version}.design.h5"
    values_path = directory / f"{version}.h5"

    if not (metadata_path.exists() and values_path.exists()):
        from genewire.preprocessing.dataset import load_dataset

        with require_unchanged_files(source_digests):
            dataset = load_dataset(expression, options, **load_arguments)
        directory.mkdir(parents=True, exist_ok=True)
        for outdated_path in set(directory.glob("[!.]*.h5")) - {metadata_path, values_path}:
            outdated_path.unlink(missing_ok=True)
        # The notes name paths and the reference, a change of which must not rerun any method.
        _write_dataset(values_path, replace(dataset, notes=()))
        _write_dataset(metadata_path, replace(dataset, values=np.empty((len(dataset.values), 0))))
    return store.read_expression(metadata_path)[store.SHARED_REPLICATE], values_path


def _list_source_paths(expression: str, options: DataOptions) -> list[str]:
    """Return every file that loading reads, and reject pipes and devices, which cannot be hashed first."""
    from genewire.io.readers.expression import list_source_files

    option_paths = [getattr(options, key) for key in FILE_OPTIONS if getattr(options, key, None)]
    for path in [expression, *option_paths]:
        if Path(path).is_fifo() or Path(path).is_char_device():
            raise GenewireError(f"{path} can be read only once; save it as a file")
    return [*list_source_files(expression), *option_paths]


def _write_dataset(path: Path, dataset: Dataset) -> None:
    store.write_expression(path, store.Header("expression", {}, 0, ""), {store.SHARED_REPLICATE: dataset})
