"""The text formats of an edge list: their headers, line templates and rules for gene names."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from html import escape
from typing import NamedTuple

import numpy as np

from genewire._util.errors import GenewireError
from genewire.core.scores import EDGE_COLUMNS
from genewire.io.formulas import escape_formula
from genewire.io.writers.output import quote_field

DELIMITERS = {"tsv": "\t", "csv": ","}

EdgeColumns = Mapping[str, np.ndarray]  # heading → one value per ranked edge


class TextFormat(NamedTuple):
    """How one format writes a network.

    Attributes:
        format_header: Returns the header, given the formatted gene names and whether edges are directed.
        line_template: A %-template for one edge, in which `{directed}` stands for true or false.
        columns: The columns that fill `line_template`.
        format_name: Returns a gene name as it is written, or raises a GenewireError if it cannot be.
        sign_labels: The text of each sign.
        footer: The text after the last edge.
        writes_both_directions: Whether an undirected pair of regulators is written twice, because programs
            that read the format take every line as a directed edge.
    """

    format_header: Callable[[Sequence[str], bool], str]
    line_template: str
    columns: tuple[str, ...]
    format_name: Callable[[str], str]
    sign_labels: Mapping[int, str] = {1: "1", -1: "-1", 0: "0"}
    footer: str = ""
    writes_both_directions: bool = False


def check_gene_names(genes: Iterable[str], format: str) -> None:
    """Raise a GenewireError if `format` cannot represent one of `genes`, so that a run can fail early."""
    if format in TEXT_FORMATS:
        for gene in genes:
            TEXT_FORMATS[format].format_name(gene)


def _format_column(values: np.ndarray, delimiter: str) -> np.ndarray:
    """Return `values` as an object array of fields. Numbers without NaN are left to the line template."""
    if values.dtype == object:
        quote = cache(partial(quote_field, delimiter=delimiter))  # a column has few distinct values
        return np.array([quote(value) if isinstance(value, str) else "" for value in values], object)
    if values.dtype == bool or np.isnan(values).any():
        return _format_values(values)
    return values


def _format_values(values: np.ndarray) -> np.ndarray:
    """Return numbers or flags as an object array of strings, with an empty string for NaN."""
    if values.dtype == bool:
        return np.array(["false", "true"], dtype=object)[values.astype(int)]
    texts = np.full(len(values), "", object)
    is_present = ~np.isnan(values)
    texts[is_present] = [f"{value:.6g}" for value in values[is_present].tolist()]
    return texts


def _validate_single_line_name(name: str) -> str:
    if re.search("[\t\r\n]", name):
        raise GenewireError(f"the gene name {name!r} has a tab or line break; write tsv, csv or hdf5")
    return name


def _validate_unquoted_name(name: str) -> str:
    """Return `name` if it needs no escaping, which the format's readers would take as part of the name."""
    if escape_formula(name) != name or name.startswith('"'):
        raise GenewireError(
            f"the gene name {name!r} would be taken for a formula, comment or quotation in the "
            "beeline, dream and sif layouts; rename the gene, or write tsv, csv, graphml or hdf5"
        )
    return _validate_single_line_name(name)


def _build_delimited_format(delimiter: str, extra_templates: Mapping[str, str]) -> TextFormat:
    """Return the tsv or csv format. `extra_templates` has the %-template of each additional column."""
    header = delimiter.join([*EDGE_COLUMNS, *extra_templates]) + "\n"
    field_templates = ["%s", "%s", "%.10g", "%s", "{directed}", *extra_templates.values()]
    return TextFormat(
        format_header=lambda genes, directed: header,
        line_template=delimiter.join(field_templates) + "\n",
        columns=("regulator", "target", "score", "sign", *extra_templates),
        format_name=partial(quote_field, delimiter=delimiter),
    )


def extend_delimited_format(delimiter: str, columns: EdgeColumns) -> tuple[TextFormat, EdgeColumns]:
    """Return the tsv or csv format with the extra `columns`, and each column as its fields."""
    fields = {heading: _format_column(values, delimiter) for heading, values in columns.items()}
    templates = {heading: "%s" if values.dtype == object else "%.6g" for heading, values in fields.items()}
    return _build_delimited_format(delimiter, templates), fields


def _build_three_column_format(header: str) -> TextFormat:
    return TextFormat(
        format_header=lambda genes, directed: header,
        line_template="%s\t%s\t%.10g\n",
        columns=("regulator", "target", "score"),
        format_name=_validate_unquoted_name,
        writes_both_directions=True,
    )


def _format_graphml_header(genes: Sequence[str], directed: bool, extra_keys: str = "") -> str:
    edge_default = "directed" if directed else "undirected"
    nodes = "".join(f'<node id="{gene}"><data key="name">{gene}</data></node>\n' for gene in genes)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        '<key id="name" for="node" attr.name="name" attr.type="string"/>\n'
        '<key id="score" for="edge" attr.name="score" attr.type="double"/>\n'
        '<key id="sign" for="edge" attr.name="sign" attr.type="int"/>\n'
        f'{extra_keys}<graph edgedefault="{edge_default}">\n{nodes}'
    )


def extend_graphml(columns: EdgeColumns) -> tuple[TextFormat, EdgeColumns]:
    """Return the GraphML format with the extra `columns`, and each column as its `<data>` elements."""
    types_by_dtype_kind = {"b": "boolean", "i": "int", "f": "double", "O": "string"}
    keys = ""
    elements = {}
    for name, values in columns.items():
        value_type = types_by_dtype_kind[values.dtype.kind]
        keys += f'<key id="{name}" for="edge" attr.name="{name}" attr.type="{value_type}"/>\n'
        texts = values if values.dtype == object else _format_values(values)
        elements[name] = np.array(
            [f'<data key="{name}">{text}</data>' if text else "" for text in texts], object
        )
    graphml = TEXT_FORMATS["graphml"]
    extended_format = graphml._replace(
        format_header=partial(_format_graphml_header, extra_keys=keys),
        line_template=graphml.line_template.replace("</edge>", "%s" * len(columns) + "</edge>"),
        columns=(*graphml.columns, *columns),
    )
    return extended_format, elements


TEXT_FORMATS = {
    **{name: _build_delimited_format(delimiter, {}) for name, delimiter in DELIMITERS.items()},
    "beeline": _build_three_column_format("Gene1\tGene2\tEdgeWeight\n"),
    "dream": _build_three_column_format(""),
    "sif": TextFormat(
        format_header=lambda genes, directed: "",
        line_template="%s\t%s\t%s\n",
        columns=("regulator", "sign", "target"),
        format_name=_validate_unquoted_name,
        sign_labels={1: "positive", -1: "negative", 0: "unsigned"},
    ),
    "graphml": TextFormat(
        format_header=_format_graphml_header,
        line_template=(
            '<edge source="%s" target="%s"><data key="score">%.10g</data><data key="sign">%s</data></edge>\n'
        ),
        columns=("regulator", "target", "score", "sign"),
        format_name=lambda name: escape(_validate_single_line_name(name)),
        footer="</graph>\n</graphml>\n",
    ),
}
