"""Format a table as Markdown and HTML, with each mean and its two SD in one field."""

from html import escape
from typing import Any

import pandas as pd

from genewire._util.files import write_atomically
from genewire.labels import get_label

TWO_SD_SUFFIX = "_two_sd"  # a column with this suffix is merged into the column of its mean
AUPR_SUFFIX = "_aupr"  # after a name, it makes the column of that name's AUPR
PUBLISHED_PREFIX = "paper_"  # before a name, it makes the column of the published values
HTML_HEAD = """<!doctype html><meta charset="utf-8"><style>
body { font: 15px system-ui, sans-serif; margin: 2em } h1 { font-size: 1.3em } p { max-width: 60em }
table { border-collapse: collapse }
th, td { padding: .3em .8em; border-bottom: 1px solid #ddd; text-align: right } td { white-space: nowrap }
</style>"""


def write_formatted_table(
    table: pd.DataFrame, title: str, caption: str, markdown_path: str, html_path: str
) -> None:
    """Write `table` with its title and caption as Markdown and as HTML."""
    fields_by_heading = {
        format_heading(column): [
            format_field(row[column], row.get(column + TWO_SD_SUFFIX)) for row in table.to_dict("records")
        ]
        for column in table.columns
        if not column.endswith(TWO_SD_SUFFIX)
    }
    rows = [
        list(fields_by_heading),
        ["---"] * len(fields_by_heading),
        *zip(*fields_by_heading.values(), strict=True),
    ]
    title = escape(title, quote=False)
    caption = escape(caption, quote=False)
    lines_by_path = {
        markdown_path: [f"# {title}", "", caption, "", *(f"| {' | '.join(row)} |" for row in rows)],
        html_path: [
            HTML_HEAD,
            f"<h1>{title}</h1><p>{caption}</p>",
            pd.DataFrame(fields_by_heading).to_html(index=False, border=0),
        ],
    }
    for path, lines in lines_by_path.items():
        with write_atomically(path) as temporary_path:
            temporary_path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def format_heading(column: str) -> str:
    """Return the display name of `column`. The prefix `paper_` marks published values."""
    if column.endswith(AUPR_SUFFIX) and get_label(column) == column:
        return f"{get_label(column.removesuffix(AUPR_SUFFIX))} AUPR"
    name = column.removeprefix(PUBLISHED_PREFIX)
    return get_label(name) if name == column else f"{get_label(name)} (paper)"


def format_field(value: Any, two_sd: float | None) -> str:
    """Return a float as "mean ± two SD" with three decimals, and any other value as its label."""
    if not isinstance(value, float):
        return get_label(str(value))
    if pd.isna(value):
        return "–"
    return f"{value:z.3f}" if pd.isna(two_sd) else f"{value:z.3f} ± {two_sd:.3f}"
