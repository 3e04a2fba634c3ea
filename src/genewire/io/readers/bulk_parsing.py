"""Fast parsing of large blocks of plain numbers, by pyarrow.

The values equal those of `NumberParser` bit for bit. Where that is not certain, the result is None and the
caller uses `NumberParser`, which also locates errors.
"""

import numpy as np

from genewire._util.arrays import Floats

BLOCK_FIELD_COUNT = 2**17  # Callers pass about this many fields at a time.
# Below this table size, importing pyarrow takes longer than it saves.
MIN_PYARROW_FIELD_COUNT = 200_000

_MISSING_VALUE_TOKENS = ["", "NA", "NaN", "nan"]


def should_parse_in_bulk(field_count: int) -> bool:
    """Return whether a table of `field_count` numbers is large enough to repay the parser's import."""
    return field_count >= MIN_PYARROW_FIELD_COUNT


def parse_number_block(lines: list[str], delimiter: str, has_decimal_comma: bool = False) -> Floats | None:
    """Parse lines that consist only of numbers and missing values.

    Args:
        lines: The lines, without line terminators.
        delimiter: The character between the fields of a line.
        has_decimal_comma: Whether the decimal mark is a comma.

    Returns:
        The values of all fields as one flat array, with NaN for missing values. None if any field has another
        spelling, such as a thousands separator, or cannot be parsed exactly.
    """
    # A single column avoids pyarrow's overhead per column, which dominates in wide tables.
    content = "\n".join([*lines, ""]).replace(delimiter, "\n").encode(errors="replace")
    if has_decimal_comma:
        if b"." in content:
            return None
        content = content.replace(b",", b".")
    try:
        return _parse_with_pyarrow(content)
    except ValueError:
        return None


def _parse_with_pyarrow(content: bytes) -> Floats | None:
    """Parse one number per line."""
    import pyarrow  # type: ignore[import-untyped]
    from pyarrow import csv

    if b"(" in content or not content.isascii():  # pyarrow accepts nan(123) and a byte order mark.
        return None
    table = csv.read_csv(
        pyarrow.py_buffer(content),
        csv.ReadOptions(column_names=["value"], use_threads=False),
        csv.ParseOptions(quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(column_types={"value": pyarrow.float64()}, null_values=_MISSING_VALUE_TOKENS),
    )
    # `to_numpy` would import pandas.
    return np.concatenate([batch.to_tensor(null_to_nan=True) for batch in table.to_batches()]).ravel()
