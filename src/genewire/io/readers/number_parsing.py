"""Parsing of single fields and rows as numbers. It defines which spellings are valid, and the errors.

`bulk_parsing.py` computes the same values faster for large blocks of plain numbers.
"""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from genewire._util.errors import GenewireError, prefix_errors
from genewire.io.readers.text_patterns import BOOLEAN_TOKENS, is_missing_value, is_number, is_number_like

_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_AMBIGUOUS_COMMA = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")  # 1,234 may have a thousands separator.
_GROUPED_DIGITS = re.compile(r"[+-]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d*)?")
_SWAP_COMMA_AND_POINT = str.maketrans(",.", ".,")


class NumberParser:
    """Parses numbers with one decimal mark, which is either specified or inferred from a sample of fields.

    Args:
        sample_fields: Fields from the first rows, from which the decimal mark is inferred.
        delimiter: The file's field delimiter. Between semicolons, 1,234 has a decimal comma.
        decimal: "point" or "comma" overrides the inference, and permits thousands separators.
        accept_booleans: Whether yes and true are 1, and no and false are 0.
    """

    def __init__(
        self,
        sample_fields: Sequence[str],
        *,
        delimiter: str | None = None,
        decimal: str | None = None,
        accept_booleans: bool = False,
    ) -> None:
        if decimal:
            self.has_decimal_comma = decimal == "comma"
        else:
            self.has_decimal_comma = _has_decimal_comma(sample_fields, delimiter)
        self._accepts_thousands_separators = decimal is not None
        self._boolean_tokens = BOOLEAN_TOKENS if accept_booleans else {}
        # Each spelling of a missing value that `parse` has seen maps to "nan", which `float` accepts.
        self._missing_value_replacements: dict[str, str] = {}

    def parse(self, field: str) -> float:
        """Return the value of `field`, or NaN for a missing value. Raise a GenewireError for other text."""
        text = field.strip().replace("−", "-")
        if is_missing_value(text):
            self._missing_value_replacements[field] = "nan"
            return math.nan
        if text.casefold() in self._boolean_tokens:
            return self._boolean_tokens[text.casefold()]
        if self.has_decimal_comma:
            text = text.translate(_SWAP_COMMA_AND_POINT)
        if self._accepts_thousands_separators and _GROUPED_DIGITS.fullmatch(text):
            text = re.sub(r"[,'’\s]", "", text)
        if is_number(text):
            return float(text)
        message = f"{field.strip()[:40]!r} is not a number"
        if is_number_like(field):
            message += "; if it has thousands separators, name the decimal mark with --decimal point or comma"
        raise GenewireError(message)

    def parse_fields(self, fields: Sequence[str], describe_location: Callable[[int], str]) -> list[float]:
        """Return the values of `fields`. An error starts with `describe_location(index of the field)`."""
        with suppress(ValueError):
            return list(map(float, self._normalize_fields(fields)))
        values = []
        for index, field in enumerate(fields):
            with prefix_errors(f"{describe_location(index)}: "):
                values.append(self.parse(field))
        return values

    def _normalize_fields(self, fields: Sequence[str]) -> Sequence[str]:
        """Return `fields` in the notation of `float`, where simple replacements achieve that."""
        if self._missing_value_replacements:
            fields = list(map(self._missing_value_replacements.get, fields, fields))
        if self.has_decimal_comma:
            # A point becomes invalid, because only `parse` can decide whether it separates thousands.
            fields = "\0".join(fields).replace(".", "?").replace(",", ".").split("\0")
        return fields


def _has_decimal_comma(fields: Sequence[str], delimiter: str | None) -> bool:
    comma_numbers = [
        field.strip() for field in fields if "," in field and _DECIMAL_COMMA.fullmatch(field.strip())
    ]
    if not comma_numbers or any("." in field and is_number(field) for field in fields):
        return False
    return delimiter == ";" or not all(map(_AMBIGUOUS_COMMA.fullmatch, comma_numbers))
