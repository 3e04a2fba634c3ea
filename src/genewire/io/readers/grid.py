"""Rows of text fields: the common view of delimited text, workbooks and DataFrames of names."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, NamedTuple

from genewire._util.errors import GenewireError
from genewire.io.readers.text_patterns import is_missing_value, is_number_like

SAMPLED_ROW_COUNT = 100  # The layout is inferred from this many rows; every row is then checked against it.
COMMENT_PREFIXES = ("#", "!")
RULE_CHARACTERS = "-=:"  # These form the horizontal rule below the header of a Markdown table.


class Row(NamedTuple):
    """The fields of one line. Line numbers start at 1."""

    line_number: int
    fields: list[str]

    @property
    def width(self) -> int:
        """The number of fields up to the last non-empty one. Spreadsheets pad rows with empty fields."""
        return next((count for count in range(len(self.fields), 0, -1) if self.fields[count - 1].strip()), 0)

    @property
    def non_empty_count(self) -> int:
        """The number of fields that contain more than whitespace."""
        return sum(bool(field.strip()) for field in self.fields)

    @property
    def is_comment(self) -> bool:
        """Whether the first field starts with a comment prefix."""
        return self.fields[0].lstrip().startswith(COMMENT_PREFIXES)

    def get_field(self, column: int) -> str:
        """Return the stripped field at index `column`, or an empty string if the row is shorter."""
        return self.fields[column].strip() if column < len(self.fields) else ""

    def get_stripped_fields(self) -> list[str]:
        """Return the first `width` fields, without surrounding whitespace."""
        return list(map(str.strip, self.fields[: self.width]))

    def strip_comment_prefix(self) -> "Row":
        """Return the row without the comment prefix of its first field."""
        return Row(self.line_number, [self.fields[0].lstrip("#! "), *self.fields[1:]])


@dataclass(frozen=True)
class Grid:
    """The lines of a table. They are split on demand, so a large table never exists as millions of strings.

    Attributes:
        lines: One item per line: a string for delimited text, and otherwise whatever `split_line` accepts.
        split_line: Converts an item of `lines` to its fields.
        format_name: The format, for messages.
        delimiter: The field delimiter of delimited text, and None for other formats.
        other_sheets: The names of a workbook's non-empty sheets that were not read.
    """

    lines: Sequence[Any]
    split_line: Callable[[Any], list[str]]
    format_name: str
    delimiter: str | None = None
    other_sheets: tuple[str, ...] = ()

    def iterate_rows(self, first_line_number: int = 1) -> Iterator[Row]:
        """Yield the non-empty rows, starting at `first_line_number`."""
        return filter(None, map(self.get_row, range(first_line_number, len(self.lines) + 1)))

    def get_row(self, line_number: int) -> Row | None:
        """Return the row at `line_number`, or None if the line is blank or a horizontal rule."""
        try:
            fields = self.split_line(self.lines[line_number - 1])
        except csv.Error as error:
            raise GenewireError(f"line {line_number}: {error}") from None
        first_field = next(filter(None, map(str.strip, fields)), None)
        if first_field is None or (first_field[0] in RULE_CHARACTERS and _is_horizontal_rule(fields)):
            return None
        return Row(line_number, fields)

    def read_leading_rows(self) -> list[Row]:
        """Return up to SAMPLED_ROW_COUNT rows from the top, including the header but no titles or comments.

        Raises:
            GenewireError: If there are only comments and blank lines.
        """
        rows = list(islice((row for row in self.iterate_rows() if not row.is_comment), SAMPLED_ROW_COUNT))
        if not rows:
            raise GenewireError("holds no table: it is empty, or only comments")
        table_width = get_modal_width(rows)
        for index, (row, next_row) in enumerate(pairwise(rows)):
            if not self._is_title(row, next_row, rows[-1], table_width):
                return rows[index:]
        return rows[-1:] if rows[0].non_empty_count < min(2, table_width) else rows

    def find_commented_header(self, row: Row) -> Row | None:
        """Return the comment directly above `row` if it has the same width. Some headers start with #."""
        previous_row = next(self.iterate_rows(max(row.line_number - 1, 1)))
        if not previous_row.is_comment or previous_row.width != row.width:
            return None
        return previous_row.strip_comment_prefix()

    def _is_title(self, row: Row, next_row: Row, last_row: Row, table_width: int) -> bool:
        """Return whether `row` is text above a table of `table_width` columns that includes `last_row`."""
        if row.non_empty_count < min(2, table_width):
            return True
        # Edge lists may leave their last fields empty, and R writes no heading above the row names.
        has_short_line = len(row.fields) < table_width
        has_short_content = row.width < table_width - 1
        precedes_header = row.width < next_row.width and not any(
            is_number_like(field) or is_missing_value(field) for field in next_row.fields[1 : next_row.width]
        )
        has_numeric_body = precedes_header and any(map(is_number_like, last_row.fields[1:]))
        if has_numeric_body and (has_short_line or has_short_content):
            return True
        return has_short_line and has_short_content and self._is_prose(row)

    def _is_prose(self, row: Row) -> bool:
        return self.delimiter == " " or any(" " in field.strip() for field in row.fields)


def get_modal_width(rows: Sequence[Row]) -> int:
    """Return the most frequent width among `rows`; in a tie, the largest."""
    counts = Counter(row.width for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _is_horizontal_rule(fields: list[str]) -> bool:
    return len(fields) > 1 and not "".join(map(str.strip, fields)).strip(RULE_CHARACTERS)
