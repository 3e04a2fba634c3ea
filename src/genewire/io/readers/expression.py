"""Reading of expression data: from a path or a Python object to a RawTable.

`read_table` selects one reader, and then validates its result. `_read_text_table` loads text or a workbook
as a Grid, and passes it once through each stage in `text_table/`.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from genewire._util.errors import GenewireError
from genewire.io.readers.anndata_store import read_zarr
from genewire.io.readers.errors import wrap_read_errors
from genewire.io.readers.formats import FileFormat, detect_format
from genewire.io.readers.grid_files import read_grid
from genewire.io.readers.hdf5 import read_hdf5
from genewire.io.readers.matrix_market import read_matrix_market
from genewire.io.readers.matrix_market_files import find_matrix_market_files
from genewire.io.readers.objects import read_frame_file, read_object
from genewire.io.readers.parquet import read_parquet_frame
from genewire.io.readers.table import RawTable
from genewire.io.readers.table_checks import check_not_continued, check_values
from genewire.io.readers.text_table.assembly import build_table
from genewire.io.readers.text_table.body import parse_body
from genewire.io.readers.text_table.columns import classify_columns
from genewire.io.readers.text_table.header import find_header

_MATRIX_MARKET_FORMATS = (FileFormat.MATRIX_MARKET, FileFormat.DIRECTORY)


def read_table(
    source: Any,
    encoding: str = "utf-8",
    layer: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    keep: Sequence[str] = (),
) -> RawTable:
    """Read expression values with their names and annotations, in the orientation of the source.

    Args:
        source: A path, a DataFrame, a 2-D array, a sparse matrix, an AnnData or a MuData. It is not modified.
        encoding: The encoding of text files.
        layer: The layer or modality of a format that has several matrices.
        sheet: The sheet of a workbook.
        decimal: "point" or "comma"; by default, the decimal mark is inferred.
        keep: Wildcard patterns of columns that are measurements, whatever their headings suggest.

    Raises:
        GenewireError: If the source is invalid or an option does not apply to it. The caller adds the
            source's name with `wrap_read_errors`.
    """
    if isinstance(source, str | os.PathLike):
        table = _read_file(Path(source), encoding, layer, sheet, decimal, keep)
    elif sheet is not None:
        raise GenewireError(f"--sheet does not apply to {type(source).__name__} objects")
    else:
        table = read_object(source, layer, decimal, keep)
    check_values(table, decimal)
    return table


def list_source_files(source: str) -> list[str]:
    """Return all files that are read for `source`: a Zarr store's, or a Matrix Market file with its lists."""
    path = Path(source)
    with wrap_read_errors(source):
        file_format = detect_format(path)
        if file_format is FileFormat.ZARR:
            return sorted(str(file) for file in path.rglob("*") if file.is_file())
        if file_format in _MATRIX_MARKET_FORMATS:
            return [str(file) for file in find_matrix_market_files(path).values()]
    return [source]


def _read_file(
    path: Path, encoding: str, layer: str | None, sheet: str | None, decimal: str | None, keep: Sequence[str]
) -> RawTable:
    file_format = detect_format(path)
    if path.exists():
        _check_options_apply(file_format, layer, sheet)
    if file_format is FileFormat.HDF5:
        return read_hdf5(path, layer)
    if file_format is FileFormat.ZARR:
        return read_zarr(path, layer)
    if file_format is FileFormat.PARQUET:
        return read_frame_file(read_parquet_frame(path), "Parquet", decimal, keep)
    if file_format in _MATRIX_MARKET_FORMATS:
        return read_matrix_market(path, encoding)
    table, other_sheets = _read_text_table(path, encoding, sheet, decimal, keep)
    for other_sheet in other_sheets:
        try:
            other_table, _ = _read_text_table(path, encoding, other_sheet, decimal=None, keep=())
        except GenewireError:  # The sheet holds notes or statistics.
            continue
        check_not_continued(table, other_table, other_sheet)
    return table


def _read_text_table(
    path: Path, encoding: str, sheet: str | None, decimal: str | None, keep: Sequence[str]
) -> tuple[RawTable, tuple[str, ...]]:
    """Return the table in a text file or workbook, and the names of the sheets that were not read."""
    grid = read_grid(path, encoding, sheet)
    header = find_header(grid)
    columns = classify_columns(grid, header, keep)
    body = parse_body(grid, header.first_data_line_number, columns, decimal)
    return build_table(grid.format_name, header, columns, body), grid.other_sheets


def _check_options_apply(file_format: FileFormat, layer: str | None, sheet: str | None) -> None:
    if layer is not None and file_format not in (FileFormat.HDF5, FileFormat.ZARR):
        raise GenewireError(f"--layer does not apply to {file_format}, which has one matrix")
    # A pipe is reported as TEXT, and may contain a workbook.
    if sheet is not None and file_format not in (FileFormat.WORKBOOK, FileFormat.TEXT):
        raise GenewireError(f"--sheet does not apply to {file_format}")
