"""Record what made each result. Records hold content digests, so they stay valid when a project is copied."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from genewire._util.files import write_text_atomically
from genewire.pipeline.digests import hash_file, hash_value

UNTRACKED_FILE_NAME = "timing"  # the name, in a rule, of the file that differs from run to run


class ProvenanceRecord(NamedTuple):
    """The digests of a finished job's recipe, and of its inputs and outputs by their names in the rule."""

    recipe: str
    inputs: dict[str, Any]
    outputs: dict[str, str]

    @classmethod
    def read(cls, path: str) -> "ProvenanceRecord | None":
        """Return the record at `path`, or None if it is missing or malformed."""
        try:
            return cls(**json.loads(Path(path).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def write(self, path: str | Path) -> None:
        write_text_atomically(path, json.dumps(self._asdict(), sort_keys=True))

    def matches_recipe(self, recipe: Any) -> bool:
        return self.recipe == hash_value(recipe)

    def matches_job(self, recipe: Any, output_paths: Mapping[str, str]) -> bool:
        """Return whether `recipe` is the recorded one, and every output that exists is unaltered.

        A missing output does not count, because Snakemake makes it again if another job needs it.
        """
        if not self.matches_recipe(recipe):
            return False
        existing_paths = {name: path for name, path in output_paths.items() if Path(path).exists()}
        return hash_files(existing_paths).items() <= self.outputs.items()


def hash_files(paths_by_name: Mapping[str, Any]) -> dict[str, Any]:
    """Return the digests of a job's named inputs or outputs, each of which is a path or a list of paths."""
    return map_tracked_files(hash_file, paths_by_name)


def map_tracked_files(function: Callable[[Any], Any], files_by_name: Mapping[str, Any]) -> dict[str, Any]:
    """Apply `function` to a job's named inputs or outputs, except for empty ones and the timing file."""
    return {
        name: map_files(function, files)
        for name, files in files_by_name.items()
        if files and name != UNTRACKED_FILE_NAME
    }


def map_files(function: Callable[[Any], Any], files: Any) -> Any:
    """Apply `function` to one file, or to each file of a list."""
    return list(map(function, files)) if isinstance(files, list) else function(files)
