"""Conversion of labels and table fields of any type to text."""

from collections.abc import Iterable
from typing import Any


def format_field(value: object) -> str:
    """Return `value` as text. A whole float loses its `.0`, since spreadsheets hold the id 7157 as 7157.0."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return str(value)


def format_labels(values: Iterable[object]) -> list[str]:
    """Return each of `values` as text, without surrounding whitespace."""
    return [(value if type(value) is str else format_field(value)).strip() for value in values]


class CategoricalFields(list[str]):
    """The fields of a categorical column. Its `categories` include those that no field has."""

    def __init__(self, fields: Iterable[str], categories: Iterable[str] = ()) -> None:
        super().__init__(fields)
        self.categories = list(categories)


def format_column(column: Any) -> list[str]:
    """Return an array, a Series or a Categorical as text, with the categories that it may have."""
    fields = format_labels(column.tolist() if hasattr(column, "tolist") else column)
    categories = getattr(column.dtype, "categories", None)
    return fields if categories is None else CategoricalFields(fields, format_labels(categories))


def list_declared_labels(fields: list[str]) -> list[str]:
    """Return the distinct `fields`, and the unused categories if they are `CategoricalFields`."""
    return list(dict.fromkeys([*fields, *getattr(fields, "categories", ())]))


def format_frame_columns(frame: Any) -> dict[str, list[str]]:
    """Return each column of the pandas DataFrame `frame` as text, by heading."""
    return {format_field(name): format_column(column) for name, column in frame.items()}
