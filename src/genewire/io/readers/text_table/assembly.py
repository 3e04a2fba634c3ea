"""Stage 4: assemble the RawTable, with the metadata of GCT, GEO series matrices and featureCounts."""

from collections import Counter
from dataclasses import replace

from genewire._util.errors import GenewireError
from genewire.io.readers.grid import Row
from genewire.io.readers.table import RawTable, TextColumns
from genewire.io.readers.text_patterns import normalize_heading
from genewire.io.readers.text_table.body import TableBody
from genewire.io.readers.text_table.columns import ColumnRoles
from genewire.io.readers.text_table.header import GctPreamble, TableHeader

_FEATURE_COUNTS_HEADINGS = {"chr", "start", "end", "length"}


def build_table(format_name: str, header: TableHeader, columns: ColumnRoles, body: TableBody) -> RawTable:
    """Combine the results of the earlier stages. A recognized program's format replaces `format_name`.

    Raises:
        GenewireError: If a GCT file does not have the size that it declares.
    """
    headings = columns.headings
    table = RawTable(
        body.values,
        row_names=None if columns.name_column is None else body.texts[columns.name_column],
        column_names=None if header.row is None else [headings[column] for column in columns.value_columns],
        format_name=f"{format_name} with decimal commas" if body.has_decimal_comma else format_name,
        index_heading="" if columns.name_column is None else headings[columns.name_column],
        row_annotations={
            headings[column] or f"column {column + 1}": body.texts[column]
            for column in columns.annotation_columns
        },
        line_numbers=body.line_numbers,
        has_decimal_comma=body.has_decimal_comma,
    )
    if header.gct is not None:
        return _add_gct_metadata(table, header.gct, 1 + header.declared_annotation_count)
    if header.geo_metadata is not None:
        annotations = _parse_geo_sample_attributes(header.geo_metadata, table.values.shape[1])
        return replace(
            table, format_name="GEO series matrix", genes_in="rows", column_annotations=annotations
        )
    if set(map(normalize_heading, table.row_annotations)) >= _FEATURE_COUNTS_HEADINGS:
        return replace(table, format_name="featureCounts output", genes_in="rows")
    return table


def _add_gct_metadata(table: RawTable, preamble: GctPreamble, first_sample_column: int) -> RawTable:
    gene_count, sample_count = preamble.shape
    if table.values.shape != preamble.shape:
        raise GenewireError(
            f"line {preamble.line_number} declares {gene_count} genes × {sample_count} samples, but the file "
            f"holds {len(table.values)} × {table.values.shape[1]}; is it truncated?"
        )
    annotations = {
        row.get_field(0): [row.get_field(first_sample_column + sample) for sample in range(sample_count)]
        for row in preamble.sample_annotation_rows
    }
    return replace(
        table, format_name=f"GCT {preamble.version}", genes_in="rows", column_annotations=annotations
    )


def _parse_geo_sample_attributes(metadata_rows: list[Row], sample_count: int) -> TextColumns:
    """Return the `!Sample_` lines of a series matrix as columns, with one for each characteristic.

    No value replaces another. A characteristic of channel 2 that channel 1 has too gets the suffix `_ch2`,
    and any other repeated name the suffix `.1`, `.2` and so on.
    """
    annotations: TextColumns = {}
    channel_1_names = set()
    name_counts: Counter[tuple[str, int]] = Counter()
    rows = [row for row in metadata_rows if row.get_field(0).startswith("!Sample_")]
    for row in sorted(rows, key=lambda row: row.get_field(0).endswith("_ch2")):
        attribute = row.get_field(0).removeprefix("!Sample_")
        for sample in range(sample_count):
            name = attribute
            value = row.get_field(sample + 1)
            if not value:
                continue
            if attribute.startswith("characteristics") and ": " in value:
                name, value = value.split(": ", 1)
            if not attribute.endswith("_ch2"):
                channel_1_names.add(name)
            elif name in channel_1_names:
                name += "_ch2"
            repeat_count = name_counts[name, sample]
            name_counts[name, sample] += 1
            column = f"{name}.{repeat_count}" if repeat_count else name
            annotations.setdefault(column, [""] * sample_count)[sample] = value
    return annotations
