"""Alternative names of the genes, such as a column of symbols beside their Ensembl ids."""

import re
from collections.abc import Iterator, Sequence

from genewire.io.readers import text_patterns
from genewire.io.readers.table import RawTable, TextColumns

MAX_PROBED_FIELD_COUNT = 2000  # per column


def find_aliases(table: RawTable, gene_columns: Sequence[int]) -> dict[str, str]:
    """Return alias → gene for the `gene_columns` of samples × genes. An alias of several genes maps to ""."""
    genes = table.column_names or []
    aliases: dict[str, str] = {}
    for alias_column in iterate_name_columns(table.column_annotations):
        for column in gene_columns:
            gene = genes[column]
            alias = alias_column[column]
            if alias != gene and not text_patterns.is_missing_value(alias):
                is_ambiguous = aliases.get(alias, gene) != gene
                aliases[alias] = "" if is_ambiguous else gene
    return aliases


def iterate_name_columns(annotations: TextColumns) -> Iterator[list[str]]:
    """Yield the columns that have the heading of an index, or whose fields are mostly distinct words."""
    for heading, fields in annotations.items():
        probed_fields = fields[:MAX_PROBED_FIELD_COUNT]
        present_fields = [field for field in probed_fields if not text_patterns.is_missing_value(field)]
        distinct_words = {field for field in present_fields if not re.search(r"[\s;]", field)}
        is_mostly_distinct = 2 * len(distinct_words) > len(present_fields)
        if text_patterns.is_index_heading(heading) or (
            is_mostly_distinct and text_patterns.is_mostly_text(distinct_words)
        ):
            yield fields
