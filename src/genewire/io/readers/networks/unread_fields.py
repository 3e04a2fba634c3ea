"""The fields of a network file that did not become edges.

A reader records their text in `attrs["unread"]`, by location. Preprocessing stops the run if they name genes,
so a layout that is misread cannot yield a fraction of the file's edges.
"""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from genewire.io.readers.grid import Row
from genewire.io.readers.networks.columns import factorize_column
from genewire.io.readers.networks.layout import EdgeListLayout
from genewire.io.readers.text_patterns import is_number_like
from genewire.stats.sampling import sample_evenly

MAX_SAMPLED_ROW_COUNT = 5000  # of the rows in which a column is not empty; sufficient to recognize genes
_MAX_SAMPLED_FIELD_LENGTH = 1000
_SEPARATORS = re.compile(r"""[\s,;|/"'()\[\]{}]+""")


def split_names(text: str) -> list[str]:
    """Return the distinct words of `text`, without list punctuation."""
    return list(dict.fromkeys(filter(None, _SEPARATORS.split(text))))


def join_names(names: Iterable[str]) -> str:
    """Join the distinct `names` into one string, which pandas does not have to deep-copy with `attrs`."""
    return "\n".join(dict.fromkeys(names))


def join_text_fields(rows: Iterable[Row]) -> str:
    """Join the distinct fields of `rows` that are not numbers."""
    return join_names(field for row in rows for field in row.fields if not is_number_like(field))


def collect_unread_columns(
    fields: pd.DataFrame, layout: EdgeListLayout, read_columns: Collection[int]
) -> dict[str, str]:
    """Return the words of each non-empty column outside `read_columns`, by the column's description.

    Words that cannot be further edges are omitted: numbers, the row's genes, and attributes of a gene.
    """
    columns = [column for column in range(layout.width) if column not in read_columns]
    if not columns:
        return {}
    ends = [
        factorize_column(fields, column) for column in (layout.regulator_columns[0], layout.target_columns[0])
    ]
    may_hold_ids = layout.header is None and layout.is_numeric(layout.target_columns[0])
    unread = {}
    for column in columns:
        if layout.is_numeric(column) and layout.header is not None:
            if layout.get_original_heading(column):  # Otherwise these are row numbers.
                unread[layout.describe_column(column)] = ""
            continue
        values, codes = factorize_column(fields, column)
        if not any(values):
            continue
        may_be_name = [bool(value) and (value.isdigit() or not is_number_like(value)) for value in values]
        rows = np.flatnonzero(np.array(may_be_name)[codes])
        words = []
        if not any(_is_gene_attribute(codes, end_codes) for _, end_codes in ends):
            for row in sample_evenly(rows, MAX_SAMPLED_ROW_COUNT):
                end_names = [names[end_codes[row]] for names, end_codes in ends]
                words += _list_other_words(values[codes[row]], end_names)
        unread[layout.describe_column(column)] = join_names(
            word for word in words if may_hold_ids or not word.isdigit()
        )
    return unread


def _list_other_words(field: str, end_names: list[str]) -> list[str]:
    """Return the words of `field` other than `end_names` and edge labels such as STAT1_IRF1."""
    folded_names = [name.casefold() for name in end_names]
    return [
        word
        for word in split_names(field[:_MAX_SAMPLED_FIELD_LENGTH])
        if word.casefold() not in folded_names and not all(name in word for name in end_names)
    ]


def _is_gene_attribute(codes: np.ndarray, end_codes: np.ndarray) -> bool:
    """Return whether a column is a function of an end whose names recur, as a TF's family is."""
    name_count = end_codes.max() + 1
    value_by_name = np.zeros(name_count + 1, codes.dtype)
    value_by_name[end_codes] = codes
    return bool(2 * name_count <= len(codes) and (value_by_name[end_codes] == codes).all())
