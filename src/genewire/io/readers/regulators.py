"""Reading of regulator lists: names in any arrangement, or a table that has them in a column."""

import os
import re
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers.errors import wrap_read_errors
from genewire.io.readers.frames import to_flat_frame, to_grid
from genewire.io.readers.grid import Row, get_modal_width
from genewire.io.readers.grid_files import read_grid
from genewire.io.readers.labels import format_labels
from genewire.io.readers.source_names import get_source_name
from genewire.io.readers.text_patterns import (
    BOOLEAN_TOKENS,
    GENE_HEADING,
    is_missing_value,
    is_mostly_text,
    is_number,
    normalize_heading,
)

_REGULATOR_TERM = "(tf|regulator|transcriptionfactor)"
# In order of preference.
_NAME_HEADINGS = (f"{_REGULATOR_TERM}(s|names?|symbols?|ids?)?|names?", GENE_HEADING.pattern, "source")
_REGULATOR_FLAG_HEADING = f"(is)?(a|known|likely)?{_REGULATOR_TERM}(status|flag|call)?"
_FLAG_TOKENS = BOOLEAN_TOKENS | {"y": 1, "t": 1, "x": 1, "n": 0, "f": 0}
_HEADER_SEARCH_ROW_COUNT = 20
# A column of names has mostly distinct fields, whereas annotation repeats its values.
_MIN_DISTINCT_NAME_FRACTION = 0.8
# Another identifier of the regulators has about as many distinct values as the preferred one. Families have
# far fewer, and targets far more.
_MIN_ALTERNATIVE_NAME_RATIO = 0.5
_MAX_ALTERNATIVE_NAME_RATIO = 1.25


class _Column(NamedTuple):
    number: int  # from 1
    heading: str
    fields: list[str]

    @property
    def distinct_count(self) -> int:
        return len(set(self.fields) - {""})


def read_regulators(source: Any, encoding: str = "utf-8") -> dict[str, list[str]]:
    """Read the names of regulators.

    Args:
        source: A path, a DataFrame, or an iterable of names.
        encoding: The encoding of a text file.

    Returns:
        The distinct names in each column that may identify the regulators, in order of preference. Each key
        describes its column for a message, such as ", from the column TF"; it is empty for a plain list.
    """
    with wrap_read_errors(get_source_name(source, "--regulators")):
        if isinstance(source, str | os.PathLike):
            rows = [row for row in read_grid(Path(source), encoding).iterate_rows() if not row.is_comment]
            name_lists = _select_names(*_split_header(rows))
        elif hasattr(source, "columns"):
            frame = to_flat_frame(source)
            name_lists = _select_names(format_labels(frame.columns), list(to_grid(frame).iterate_rows(2)))
        elif np.iterable(source):
            name_lists = {"": format_labels(source)}
        else:
            raise GenewireError("takes a path, or a list of names")
        if not any(map(any, name_lists.values())):
            raise GenewireError("lists no regulators")
    return {origin: list(dict.fromkeys(filter(None, names))) for origin, names in name_lists.items()}


def _split_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Return the headings and the rows below them, or no headings and all `rows`. Titles are skipped."""
    width = get_modal_width(rows[-_HEADER_SEARCH_ROW_COUNT:]) if rows else 0
    for index, row in enumerate(rows[:-1][:_HEADER_SEARCH_ROW_COUNT]):
        if row.width < width - 1:
            continue
        fields = row.fields[: row.width]
        body_rows = rows[index + 1 :]
        if row.non_empty_count < width and _precedes_header(row, body_rows[0]):
            continue
        if get_modal_width(body_rows) == row.width + 1:
            fields = ["", *fields]  # R writes no heading above the row names.
        if any(_is_heading(field, column, body_rows) for column, field in enumerate(fields)):
            return fields, body_rows
        if row.width >= width:
            break
    return [], rows


def _precedes_header(row: Row, next_row: Row) -> bool:
    """Return whether only `next_row` has a heading of names, so that `row` is a title."""
    return any(map(_is_name_heading, next_row.fields)) and not any(map(_is_name_heading, row.fields))


def _is_name_heading(field: str) -> bool:
    """Return whether `field` matches one of _NAME_HEADINGS, or is x, which is R's heading for a vector."""
    return field == "x" or any(re.fullmatch(pattern, normalize_heading(field)) for pattern in _NAME_HEADINGS)


def _is_heading(field: str, column: int, body_rows: list[Row]) -> bool:
    """Return whether `field` is a heading of names, or stands above a column of yes/no flags."""
    if _is_name_heading(field):
        return True
    if not field.strip() or len(body_rows) < 2 or _are_flags([field]):
        return False
    return _are_flags([row.get_field(column) for row in body_rows])


def _select_names(headings: list[str], rows: list[Row]) -> dict[str, list[str]]:
    """Return the lists of names in a table, keyed as in `read_regulators`."""
    if not rows:
        return {}
    width = max(row.width for row in rows)
    headings = format_labels(headings) + [""] * width
    columns = [
        _Column(index + 1, headings[index], [row.get_field(index) for row in rows]) for index in range(width)
    ]
    flag_columns = [
        column
        for column in columns
        if len(rows) > 1 and (_are_flags(column.fields) or _are_protein_classes(column.fields))
    ]
    candidates = [
        column
        for column in columns
        if column not in flag_columns and any(column.fields) and not _are_row_numbers(column.fields)
    ]
    name_columns = [
        column
        for pattern in _NAME_HEADINGS
        for column in candidates
        if re.fullmatch(pattern, normalize_heading(column.heading))
    ]
    if len(candidates) > 1 and any(headings) and not name_columns and not flag_columns:
        raise GenewireError("has no column headed TF, regulator or gene, to say which names them")
    preferred = (name_columns or candidates or columns)[0]
    is_regulator, row_origin = _find_regulator_rows(flag_columns, preferred)
    if preferred not in candidates or not _is_numeric(preferred):
        candidates = [column for column in candidates if column in name_columns or not _is_numeric(column)]

    if not any(headings):
        selected = candidates if len(rows) == 1 else _find_wrapped_list_columns(preferred, candidates)
        column_origin = f", from column {preferred.number}" if len(selected) < len(candidates) else ""
        names = [name for column in selected for name in compress(column.fields, is_regulator)]
        return {column_origin + row_origin: names}
    return _list_names_by_column(preferred, candidates, is_regulator, row_origin)


def _list_names_by_column(
    preferred: _Column, candidates: list[_Column], is_regulator: list[bool], row_origin: str
) -> dict[str, list[str]]:
    """Return the regulators' names in `preferred` and in the `candidates` that may be other identifiers."""
    alternatives = [
        column
        for column in candidates
        if _MIN_ALTERNATIVE_NAME_RATIO
        <= column.distinct_count / preferred.distinct_count
        <= _MAX_ALTERNATIVE_NAME_RATIO
    ]
    name_lists = {}
    for column in [preferred, *alternatives]:
        if "target" not in normalize_heading(column.heading):
            origin = f", from the column {column.heading or column.number}{row_origin}"
            needs_origin = len(candidates) > 1 or row_origin
            name_lists[origin if needs_origin else ""] = list(compress(column.fields, is_regulator))
    return name_lists


def _find_wrapped_list_columns(preferred: _Column, candidates: list[_Column]) -> list[_Column]:
    """Return the columns of a list with several names per line, or else only `preferred`."""
    name_columns = [
        column
        for column in candidates
        if column.distinct_count > _MIN_DISTINCT_NAME_FRACTION * sum(map(bool, column.fields))
        and " " not in "".join(column.fields)
    ]
    return [preferred, *name_columns] if preferred in name_columns else [preferred]


def _find_regulator_rows(flag_columns: list[_Column], name_column: _Column) -> tuple[list[bool], str]:
    """Return for each row whether it is a regulator, and a description of the filter if there is one."""
    flags_by_heading = {
        column.heading: list(map(_is_regulator_flag, column.fields)) for column in flag_columns
    }
    mixed_headings = [heading for heading, flags in flags_by_heading.items() if any(flags) and not all(flags)]
    filter_headings = [
        heading
        for heading in flags_by_heading
        if re.fullmatch(_REGULATOR_FLAG_HEADING, normalize_heading(heading))
    ]
    if "" in mixed_headings:
        filter_headings.append("")
    if filter_headings:
        heading = filter_headings[0]
        flags = flags_by_heading[heading]
        location = f" under {heading}" if heading else ""
        return flags, f", in the {sum(flags):,} of {len(flags):,} rows that say yes{location}"
    if mixed_headings and not re.match(_REGULATOR_TERM, normalize_heading(name_column.heading)):
        raise GenewireError(
            f"marks only some genes under {format_truncated_list(mixed_headings)}. If that tells which genes "
            "are regulators, head the column 'is TF'; if they all are, head their names 'TF'"
        )
    return [True] * len(name_column.fields), ""


def _is_numeric(column: _Column) -> bool:
    return any(map(is_number, column.fields)) and not is_mostly_text(column.fields)


def _are_flags(fields: list[str]) -> bool:
    """Return whether `fields` are yes/no flags. Among spelled-out flags, a minority may be other words."""
    tokens = [field.casefold() for field in fields if not is_missing_value(field)]
    spelled_out_count = sum(token in BOOLEAN_TOKENS and token.isalpha() for token in tokens)
    return bool(tokens) and (set(tokens) <= _FLAG_TOKENS.keys() or 2 * spelled_out_count > len(tokens))


def _are_protein_classes(fields: list[str]) -> bool:
    """Return whether `fields` are classes such as TF and kinase. A single TF is the transferrin gene."""
    term_count = sum(bool(re.fullmatch(_REGULATOR_TERM, normalize_heading(field))) for field in fields)
    return term_count > max(1, 0.01 * len(fields))


def _is_regulator_flag(field: str) -> bool:
    return bool(_FLAG_TOKENS.get(field.casefold()) or re.fullmatch(_REGULATOR_TERM, normalize_heading(field)))


def _are_row_numbers(fields: list[str]) -> bool:
    """Return whether `fields` are row numbers, of which up to half may be absent. Entrez ids are sparser."""
    return len(fields) > 1 and all(map(str.isdigit, fields)) and max(map(int, fields)) <= 2 * len(fields)
