"""Loading of delimited text, workbooks and Parquet files as a Grid."""

import csv
import io
import re
from collections.abc import Callable
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers import formats
from genewire.io.readers.errors import wrap_parser_errors
from genewire.io.readers.formats import FileFormat
from genewire.io.readers.frames import move_row_names_to_columns
from genewire.io.readers.grid import COMMENT_PREFIXES, SAMPLED_ROW_COUNT, Grid
from genewire.io.readers.labels import format_field
from genewire.io.readers.parquet import read_parquet_frame

# In order of precedence.
_DELIMITER_NAMES = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
_SAMPLED_LINE_LENGTH = 5000
_DECIMAL_COMMA_BETWEEN_SEMICOLONS = re.compile(r";-?\d+,\d+;")
_DECIMAL_COMMAS_BETWEEN_SPACES = re.compile(r" -?\d+,\d+ [-\d ]*\d,\d")


def read_grid(path: str | Path, encoding: str = "utf-8", sheet: str | None = None) -> Grid:
    """Read delimited text, a workbook or Parquet, compressed or not.

    Args:
        path: A file or a pipe.
        encoding: The encoding of a text file.
        sheet: The sheet of a workbook; by default, the first that is not empty.

    Raises:
        GenewireError: For any other format, which the message names.
    """
    file_format, content = _read_content(Path(path))
    if file_format is FileFormat.WORKBOOK:
        return _read_workbook_grid(content, sheet)
    if sheet is not None:
        raise GenewireError(f"--sheet does not apply to {file_format}")
    if file_format is FileFormat.PARQUET:
        return _read_parquet_grid(content)
    text = _decode_text(content, encoding)
    del content  # This frees a copy of the file before the lines make another.
    lines = _split_lines(text)
    delimiter = _detect_delimiter(lines)
    _join_multiline_records(lines, delimiter)
    format_name = f"{_DELIMITER_NAMES[delimiter]}-separated text"
    return Grid(lines, _build_line_splitter(delimiter), format_name, delimiter)


def _read_content(path: Path) -> tuple[FileFormat, bytes]:
    """Return the format and the decompressed content of a table. The file is read once, so a pipe works."""
    if path.is_dir():
        file_format = formats.detect_format(path)
    else:
        with path.open("rb") as file, wrap_parser_errors(formats.DAMAGED_ARCHIVE):
            stream = formats.open_decompressed(file)
            header = stream.read(formats.HEADER_BYTE_COUNT)
            file_format = formats.detect_header_format(header)
            if file_format in (FileFormat.TEXT, FileFormat.WORKBOOK, FileFormat.PARQUET):
                return file_format, header + stream.read()
    raise GenewireError(
        f"is {file_format}, which is read only as expression data, and not from a pipe; "
        "this table must be text, a workbook or Parquet"
    )


def _decode_text(content: bytes, encoding: str) -> str:
    """Return `content` as text, without a byte order mark."""
    try:
        text = content.decode(encoding)
    except LookupError:
        raise GenewireError(f"--encoding {encoding} is not a known text encoding") from None
    except UnicodeError:
        text = None
    if text is None or "\0" in text:
        raise GenewireError(
            f"is not {encoding} text. If it is a table, name its encoding with --encoding "
            "(such as cp1252 or utf-16), or save it as UTF-8"
        )
    return text.lstrip("\ufeff")


def _split_lines(text: str) -> list[str]:
    """Split `text` at LF, CRLF and CR. `str.splitlines` would also split at other control characters."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def _detect_delimiter(lines: list[str]) -> str:
    """Return the first delimiter that most of the leading `lines` have outside quotes; by default, a tab."""
    table_lines = (
        line for line in lines if line.strip() and not line.lstrip('"').startswith(COMMENT_PREFIXES)
    )
    sample = [
        re.sub('"[^"]*"', "q", line[:_SAMPLED_LINE_LENGTH].rstrip(" "))
        for line in islice(table_lines, SAMPLED_ROW_COUNT)
    ]
    line_counts = {delimiter: sum(delimiter in line for line in sample) for delimiter in _DELIMITER_NAMES}
    if line_counts[";"] < line_counts[","] and not any(map(_DECIMAL_COMMA_BETWEEN_SEMICOLONS.search, sample)):
        line_counts[";"] = 0  # The semicolons only join names, as in flhD;flhC.
    if 2 * sum(bool(_DECIMAL_COMMAS_BETWEEN_SPACES.search(line)) for line in sample) >= len(sample):
        line_counts[","] = 0
    return next((delimiter for delimiter, count in line_counts.items() if 2 * count > len(sample)), "\t")


def _join_multiline_records(lines: list[str], delimiter: str) -> None:
    """Move each record with a quoted line break to the first of its `lines`, with a space for the break.

    Its other lines become empty, so line numbers are unchanged. If several of the lines have the width of a
    whole record, they are rows with unbalanced quotes, and are not joined.
    """
    unbalanced_indices = [index for index, line in enumerate(lines) if '"' in line and line.count('"') % 2]
    for first_index, last_index in pairwise(unbalanced_indices):
        record_lines = lines[first_index : last_index + 1]
        if not record_lines[0] or record_lines[0].lstrip().startswith(COMMENT_PREFIXES):
            continue
        reader = csv.reader(record_lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            field_count = len(next(reader))
        except csv.Error:
            continue
        full_width_count = sum(line.count(delimiter) + 1 >= field_count for line in record_lines)
        if reader.line_num == len(record_lines) and full_width_count <= 1:
            lines[first_index : last_index + 1] = [" ".join(record_lines), *[""] * (last_index - first_index)]


def _build_line_splitter(delimiter: str) -> Callable[[str], list[str]]:
    """Return a function that splits a line at `delimiter`. A space stands for any run of whitespace."""
    csv.field_size_limit(2**31 - 1)  # A field of pySCENIC's output can exceed the default of 128 kB.

    def split_line(line: str) -> list[str]:
        if '"' in line:
            line = line.strip() if delimiter == " " else line
            return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        return line.split(None if delimiter == " " else delimiter)

    return split_line


def _read_workbook_grid(content: bytes, sheet: str | None) -> Grid:
    from python_calamine import CalamineWorkbook

    formats.check_zip_is_workbook(content)
    with wrap_parser_errors("a workbook"):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is not None and sheet not in workbook.sheet_names:
            choices = format_truncated_list(workbook.sheet_names, 10)
            raise GenewireError(f"has no sheet {sheet!r}; --sheet takes {choices}")
        sheet_names = workbook.sheet_names if sheet is None else [sheet]
        worksheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in sheet_names]
        selected, *others = [worksheet for worksheet in worksheets if worksheet.height] or worksheets[:1]
        rows = selected.to_python(skip_empty_area=False)
    format_name = f"workbook, sheet {selected.name!r}"
    if others:
        format_name += f" (the first of {len(others) + 1}; --sheet picks another)"
    return Grid(
        rows,
        lambda row: list(map(format_field, row)),
        format_name,
        other_sheets=tuple(worksheet.name for worksheet in others),
    )


def _read_parquet_grid(content: bytes) -> Grid:
    """Return the rows of the CSV export of a Parquet file. An unnamed integer index is omitted."""
    frame = move_row_names_to_columns(read_parquet_frame(content))
    rows = [frame.columns, *frame.astype(object).to_numpy(na_value="")]
    return Grid(rows, lambda row: [_format_parquet_field(field) for field in row], "Parquet")


def _format_parquet_field(field: Any) -> str:
    """Return `field` as text, with the elements of a list joined by commas."""
    return ",".join(map(format_field, field)) if getattr(field, "ndim", 0) else format_field(field)
