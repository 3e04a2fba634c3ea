"""The names by which messages and reports refer to an input, which is a path or a Python object."""

import os
from pathlib import Path


def get_source_name(source: object, default_name: str) -> str:
    """Return the path `source` as a string for messages, or `default_name` if `source` is not a path."""
    return str(source) if isinstance(source, str | os.PathLike) else default_name


def get_dataset_name(source: object) -> str:
    """Return the file name of `source` up to its first dot, or "data" if `source` is not a path."""
    return Path(get_source_name(source, "data")).name.split(".")[0]
