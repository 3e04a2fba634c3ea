"""Parquet files, read through pyarrow."""

from pathlib import Path
from typing import Any

from genewire.io.readers.errors import wrap_parser_errors
from genewire.io.readers.formats import FileFormat, detect_format, open_decompressed


def read_parquet_frame(source: Path | bytes) -> Any:
    """Return the pandas DataFrame in `source`, a path or the decompressed content of a Parquet file."""
    import pyarrow  # type: ignore[import-untyped]
    import pyarrow.parquet  # type: ignore[import-untyped]

    with wrap_parser_errors("Parquet"):
        if isinstance(source, Path):
            with source.open("rb") as file:
                source = open_decompressed(file).read()
        table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(source)).read(use_threads=False)
        return table.to_pandas(use_threads=False)


def read_frame_if_parquet(path: Path) -> Any:
    """Return the pandas DataFrame in `path` if that is a Parquet file, and otherwise None."""
    return read_parquet_frame(path) if detect_format(path) is FileFormat.PARQUET else None
