"""Convert columns and tables to the JSON values that a page embeds."""

import math
from typing import Any

import pandas as pd

SIGNIFICANT_DIGIT_COUNT = 6  # as in the TSV files of results


def to_json_values(column: pd.Series, digit_count: int = SIGNIFICANT_DIGIT_COUNT) -> list[Any]:
    """Return the values of `column`, with floats rounded to `digit_count` digits, and None if not finite."""
    if pd.api.types.is_float_dtype(column):
        values = column.astype(float).tolist()
        return [float(f"{value:.{digit_count}g}") if math.isfinite(value) else None for value in values]
    return column.astype(object).where(column.notna(), None).tolist()


def serialize_records(table: pd.DataFrame, digit_count: int = SIGNIFICANT_DIGIT_COUNT) -> dict[str, Any]:
    """Return the column names as `fields` and the rows as `records`, for `decodeRecords` in table.js."""
    columns = [to_json_values(column, digit_count) for _, column in table.items()]
    return {"fields": list(table), "records": list(zip(*columns, strict=True))}
