"""The output formats, and the check that an output's suffix agrees with what is written to it."""

import os
from collections.abc import Sequence
from pathlib import Path

from genewire._util.errors import GenewireError
from genewire.parameters import format_unknown_name

REGULON_FORMATS = ("gmt", "decoupler")
NEW_TARGETS_FORMAT = "new-targets"
NETWORK_FORMATS = (
    "tsv",
    "csv",
    "beeline",
    "dream",
    "graphml",
    "sif",
    "hdf5",
    *REGULON_FORMATS,
    NEW_TARGETS_FORMAT,
)
ACTIVITY_FORMATS = ("tsv", "csv", "h5ad")
BINARY_FORMATS = ("hdf5", "h5ad")
DEFAULT_TOP_EDGE_COUNT = 1_000_000

# The formats that a file with each suffix may contain. The first is the default.
FORMATS_BY_SUFFIX: dict[str, tuple[str, ...]] = {
    **{f".{name}": (name,) for name in (*NETWORK_FORMATS, *ACTIVITY_FORMATS)},
    "": (*NETWORK_FORMATS, *ACTIVITY_FORMATS),
    ".txt": tuple(name for name in NETWORK_FORMATS if name not in BINARY_FORMATS),
    **dict.fromkeys(
        (".tsv", ".tab"), ("tsv", "beeline", "dream", "sif", *REGULON_FORMATS, NEW_TARGETS_FORMAT)
    ),
    ".csv": ("csv", "beeline"),  # BEELINE's rankedEdges.csv is tab-separated
    ".h5": ("hdf5",),
    ".xml": ("graphml",),
}
# Suffixes by which other programs recognize a format that genewire does not write.
UNSUPPORTED_SUFFIXES = frozenset(
    {
        *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"),
        *(".parquet", ".pq", ".feather", ".arrow", ".orc", ".avro", ".db", ".sqlite", ".duckdb"),
        *(".h5mu", ".h5seurat", ".loom", ".zarr", ".mtx", ".gct", ".gctx", ".gmx", ".nc"),
        *(".rds", ".rda", ".rdata", ".qs", ".pkl", ".pickle", ".npy", ".npz", ".mat", ".dta", ".sav"),
        *(".json", ".jsonl", ".yaml", ".yml", ".gml", ".gexf", ".dot", ".gv", ".cx", ".cx2", ".cys"),
        *(".cyjs", ".xgmml", ".sbml", ".html", ".htm", ".md", ".tex", ".docx", ".pptx"),
        *(".pdf", ".png", ".svg", ".jpg", ".jpeg", ".tif", ".tiff", ".eps"),
        *(".zip", ".gz", ".bz2", ".xz", ".zst", ".lz4", ".7z", ".rar", ".tar", ".tgz"),
    }
)


def resolve_output_format(
    path: str | Path, format: str | None = None, formats: Sequence[str] = NETWORK_FORMATS
) -> str:
    """Return the format to write to `path`, or raise if the suffix of `path` implies another.

    Args:
        path: The output file, or `-` for standard output. A text file may end in `.gz`.
        format: The requested format; by default, that of the suffix. It permits an unknown suffix.
        formats: The formats that the caller can write.
    """
    has_trailing_separator = str(path).endswith(os.sep)
    path = Path(path)
    if format is not None and format not in formats:
        raise GenewireError(format_unknown_name("format", format, formats))
    if has_trailing_separator or path.is_dir():
        raise GenewireError(f"{path} is a directory; name a file")
    name = path.name.removesuffix(".gz").lower()
    suffix = Path(name).suffix
    suffix_formats = [candidate for candidate in FORMATS_BY_SUFFIX.get(suffix, ()) if candidate in formats]
    if not suffix_formats:
        choices = ", ".join(".h5" if candidate == "hdf5" else f".{candidate}" for candidate in formats)
        if suffix in UNSUPPORTED_SUFFIXES or suffix in FORMATS_BY_SUFFIX:
            raise GenewireError(f"{path}: this output cannot be written as {suffix}; use one of {choices}")
        if format is None:
            alternative = ", or pass --format" if formats == NETWORK_FORMATS else ""
            raise GenewireError(f"{path}: no format is known for {suffix}; use one of {choices}{alternative}")
    elif format is not None and format not in suffix_formats:
        raise GenewireError(f"{path}: the suffix {suffix} contradicts the format {format}; change either")
    if format is None:
        is_decoupler = name.endswith(".decoupler.tsv") and "decoupler" in formats
        format = "decoupler" if is_decoupler else suffix_formats[0]
    if format in BINARY_FORMATS and (str(path) == "-" or path.suffix == ".gz"):
        raise GenewireError(f"{path}: HDF5 needs a plain file, without .gz and not standard output")
    return format


def check_output_directory(path: str | Path) -> None:
    """Raise if `path`, which is to be a directory of results, is a file or has a file format's suffix."""
    path = Path(path)
    suffix = path.suffix.lower()
    has_file_suffix = bool(suffix) and (suffix in UNSUPPORTED_SUFFIXES or suffix in FORMATS_BY_SUFFIX)
    if not path.is_dir() and (path.exists() or has_file_suffix):
        raise GenewireError(
            f"{path} names a file, but this output is a directory of several files; name another directory"
        )
