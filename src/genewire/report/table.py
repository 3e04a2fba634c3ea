"""The tables that a template renders. In the browser, table.js adds sorting, filters, pages and saving."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from genewire._util.formatting import format_decimal
from genewire.report.json_values import serialize_records, to_json_values

SAVED_DIGIT_COUNT = 10

Row = Mapping[Any, Any]


class Column(NamedTuple):
    """A displayed column of a table."""

    field: str  # the column of the DataFrame by which it is sorted and filtered
    title: str
    format: Callable[[Any], str] = str  # returns the text of a value
    render: Callable[[Row], str] | None = None  # returns a row's text or Markup, and replaces `format`
    is_prose: bool = False  # whether the text wraps


class Table(NamedTuple):
    """What the macro `render_table` shows."""

    columns: list[dict[str, Any]]
    rows: list[list[str]]  # the content of each cell
    data: dict[str, Any]  # for `initializeRenderedTable` in table.js


def build_table(
    name: str, frame: pd.DataFrame, columns: Sequence[Column], noun: str = "row", key_count: int = 1
) -> Table:
    """Return a table that displays `columns` of `frame`, and saves all columns of `frame`.

    Args:
        name: Unique in the page. It names saved files, and the table's keys in the URL.
        frame: The rows, in their initial order.
        columns: The displayed columns.
        noun: What a row represents.
        key_count: The number of leading columns that identify a row. They stay in view: a narrow screen
            shows them together in the first cell.
    """
    rows = [
        [column.render(row) if column.render else column.format(row[column.field]) for column in columns]
        for row in frame.to_dict("records")
    ]
    numeric_flags = [pd.api.types.is_numeric_dtype(frame[column.field]) for column in columns]
    displayed_values = [
        to_json_values(frame[column.field], SAVED_DIGIT_COUNT)
        if is_numeric
        else [Markup.escape(row[index]).striptags() for row in rows]
        for index, (column, is_numeric) in enumerate(zip(columns, numeric_flags, strict=True))
    ]
    varying_keys = [index for index in range(1, key_count) if len({row[index] for row in rows}) > 1]
    for row in rows if varying_keys else ():
        keys = [f"{row[i]} {columns[i].title.lower()}" if numeric_flags[i] else row[i] for i in varying_keys]
        row[0] = Markup('{}<small class="narrow-only">{}</small>').format(row[0], ", ".join(keys))

    descriptions = []
    for index, (column, is_numeric) in enumerate(zip(columns, numeric_flags, strict=True)):
        flags_by_class = {
            "number": is_numeric,
            "prose": column.is_prose,
            "pinned": index < key_count == 2,
            "wide-only": 0 < index < key_count,
        }
        descriptions.append(
            {
                "field": column.field,
                "title": column.title,
                "filter": _select_filter(column, is_numeric),
                "isCount": pd.api.types.is_integer_dtype(frame[column.field]),
                "className": " ".join(name for name, flag in flags_by_class.items() if flag),
            }
        )
    data = {
        "name": name,
        "noun": noun,
        "columns": descriptions,
        "values": displayed_values,
        "saved": serialize_records(frame, SAVED_DIGIT_COUNT),
    }
    return Table(descriptions, rows, data)


def _select_filter(column: Column, is_numeric: bool) -> str:
    """Return how table.js reads a filter: as "text", or a bare number as a "min" or "max"."""
    if not is_numeric:
        return "text"
    return "max" if column.field == "q_value" else "min"


def create_number_column(field: str, title: str, decimal_count: int = 0) -> Column:
    """Return a column that shows `decimal_count` decimals, and a dash for NaN."""
    return Column(field, title, lambda value: format_decimal(value, decimal_count))


def render_state_button(text: str, changes: Mapping[str, str]) -> Markup:
    """Return a button that applies `changes` to `urlState`, and scrolls to the element `changes["at"]`."""
    button = Markup('<button type="button" class="link" data-state="{}">{}</button>')
    return button.format(json.dumps(changes, ensure_ascii=False), text)


def render_gene_buttons(genes: Iterable[str], changes: Mapping[str, str] | None = None) -> Markup:
    """Return a button per gene that shows it in the network, and applies `changes` to `urlState` too."""
    return render_list(
        [render_state_button(gene, {"gene": gene, **(changes or {}), "at": "network"}) for gene in genes]
    )


def render_list(items: Sequence[Markup]) -> Markup:
    """Return `items` separated by commas, such that a line breaks only after a comma."""
    return Markup(" ").join(
        Markup('<span class="list-item">{}{}</span>').format(item, "," if number < len(items) else "")
        for number, item in enumerate(items, 1)
    )
