"""A cache of an analysis's intermediate results, so that a second run computes only what has changed."""

import hashlib
import json
import pickle
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from zipfile import BadZipFile

import numpy as np

from genewire._util.files import compute_file_digest, write_atomically
from genewire.analysis.assessment import Assessment
from genewire.core.dataset import Dataset
from genewire.core.storage import iterate_stored_arrays
from genewire.inference.run import Inference

PACKAGE_DIRECTORY = Path(__file__).parents[1]
SOURCE_SUFFIXES = (".py", ".html", ".css", ".js", ".json")
KEY_ARRAY_NAME = "cache_key"
RESULTS_KEY_FILE_NAME = "results.sha256"

Arrays = Mapping[str, Any]


class PartCache:
    """One .npz file per method and part, which holds the part's arrays and a digest of all their inputs.

    The digest covers genewire's source code, the data set, the method's settings (which include a digest of
    a plug-in's files) and the part's options. A file whose digest differs is replaced, so the cache does not
    grow with the number of runs. Files are written atomically and hold no pickled objects.
    """

    def __init__(self, directory: Path, dataset: Dataset) -> None:
        directory.mkdir(exist_ok=True)
        self._directory = directory
        self._shared_digests = [compute_source_digest(), compute_dataset_digest(dataset)]

    def load_or_compute(
        self, inference: Inference, part: str, part_options: Mapping[str, Any], compute: Callable[[], Arrays]
    ) -> Arrays:
        """Return the stored arrays of `part` if its inputs are unchanged; else `compute` and store them."""
        # A plug-in's name may be a path, which cannot be part of a file name.
        path = self._directory / f"{part}-{_compute_json_digest(inference.method.name)[:12]}.npz"
        method_settings = [inference.parameters, inference.normalization, inference.seed, inference.on_gpu]
        key = _compute_json_digest([self._shared_digests, method_settings, part_options])
        # A missing or damaged file is a cache miss.
        with (
            suppress(OSError, ValueError, KeyError, EOFError, BadZipFile),
            path.open("rb") as file,
            np.load(file) as archive,
        ):
            if archive[KEY_ARRAY_NAME] == key:
                return {name: archive[name] for name in archive.files if name != KEY_ARRAY_NAME}
        arrays = compute()
        with write_atomically(path) as temporary_path:
            np.savez(temporary_path, **{KEY_ARRAY_NAME: key, **arrays})
        return arrays


def update_results(
    directory: Path, assessment: Assessment, result_paths: Sequence[Path], write_results: Callable[[], None]
) -> None:
    """Call `write_results`, unless this code already wrote `result_paths` from an equal `assessment`.

    Current results only get a new modification time. `directory` is the cache, which stores their key.
    """
    key_path = directory / RESULTS_KEY_FILE_NAME
    input_digests = [compute_source_digest(), compute_assessment_digest(assessment)]

    def compute_key() -> str:
        return _compute_json_digest([input_digests, [compute_file_digest(path) for path in result_paths]])

    with suppress(OSError):  # a missing file is a cache miss
        if key_path.read_bytes() == compute_key().encode():
            for path in result_paths:
                path.touch()
            return
    write_results()
    key_path.write_text(compute_key())


def compute_assessment_digest(assessment: Assessment) -> str:
    """Return the SHA-256 digest of `assessment` as a pickle, which is streamed and never stored."""
    dataset = assessment.dataset
    digest = hashlib.sha256()
    pickler = pickle.Pickler(SimpleNamespace(write=digest.update), protocol=4)
    pickler.fast = True  # otherwise the bytes depend on which equal objects are identical
    pickler.dump([vars(assessment) | {"dataset": compute_dataset_digest(dataset)}, dataset.notes])
    return digest.hexdigest()


def compute_source_digest() -> str:
    """Return the SHA-256 digest of genewire's Python files, and of its reports' templates."""
    digest = hashlib.sha256()
    for path in sorted(PACKAGE_DIRECTORY.rglob("*")):
        if path.suffix in SOURCE_SUFFIXES:
            digest.update(path.read_bytes())
    return digest.hexdigest()


def compute_dataset_digest(dataset: Dataset) -> str:
    """Return the SHA-256 digest of every field of `dataset` but its notes.

    The notes name the input's path and the reference, on which no fit depends.
    """
    contents = {
        field.name: getattr(dataset, field.name) for field in fields(dataset) if field.name != "notes"
    }
    contents["values"] = [_compute_json_digest(array) for array in iterate_stored_arrays(dataset.values)]
    return _compute_json_digest(contents)


def _compute_json_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=_convert_for_digest).encode()).hexdigest()


def _convert_for_digest(value: Any) -> Any:
    """Return a JSON-serialisable stand-in that determines `value`, for a type that JSON lacks."""
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return value.tolist()
        return [value.dtype.str, value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()]
    if hasattr(value, "to_csv"):  # a DataFrame, whose repr is truncated
        return value.to_csv()
    return repr(value)
