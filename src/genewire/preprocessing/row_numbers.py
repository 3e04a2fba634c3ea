"""Row numbers that R, pandas or a database left in a table. They are never genes, samples or gene names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from genewire._util.arrays import Floats
from genewire.io.readers import text_patterns
from genewire.io.readers.table import RawTable, TextColumns

MAX_ROW_NUMBER = 10**6  # No feature table is longer, but Entrez ids reach 10**8.
MIN_CONSECUTIVE_COUNT = 10  # So many consecutive values are row numbers under any heading.

# These match normalized headings. pandas writes "Unnamed: 0", read.csv "X" and readr "...1".
_ROW_NUMBER_HEADING = re.compile(r"|x|1|unnamed\d*|index|idx|level0|row(names?|ids?|n(o|r|um|umber))?|no|nr")
_SYMBOL_HEADING = re.compile(
    "(gene|feature|hgnc|hugo|mgi|external)*(short)?(symbols?|names?)|genes?|features?"
)
_ENTREZ_HEADING = re.compile(".*(entrez|ncbi).*")


def are_row_numbers(names: Sequence[str], heading: str, annotations: TextColumns) -> bool:
    """Return whether `names`, headed `heading`, may be row numbers, even non-consecutive ones."""
    if not names or not all(name.isascii() and name.isdigit() and len(name) < 18 for name in names):
        return False
    if text_patterns.is_default_numbering(list(names)):
        return True
    headings = [heading, *(other for other, values in annotations.items() if values == names)]
    are_identifiers = any(
        _ENTREZ_HEADING.fullmatch(key) or text_patterns.GENE_HEADING.fullmatch(key) or key in ("id", "name")
        for key in map(text_patterns.normalize_heading, headings)
    )
    return not are_identifiers and max(map(int, names)) < MAX_ROW_NUMBER


def find_name_column(annotations: TextColumns) -> str | None:
    """Return the heading of the annotation column that names the genes: symbols, else ids, else any words."""

    def has_names(values: list[str], min_distinct_fraction: float) -> bool:
        distinct = {
            value for value in values if " " not in value and not text_patterns.is_missing_value(value)
        }
        return len(distinct) > min_distinct_fraction * len(values) and text_patterns.is_mostly_text(distinct)

    name_columns = [
        heading
        for heading in annotations
        if text_patterns.is_index_heading(heading) or _is_symbol_heading(heading)
    ]
    candidates = [(heading, 0.5) for heading in sorted(name_columns, key=_is_symbol_heading, reverse=True)]
    candidates += [(heading, 0.9) for heading in annotations]
    return next(
        (heading for heading, fraction in candidates if has_names(annotations[heading], fraction)), None
    )


def _is_symbol_heading(heading: str) -> bool:
    return bool(_SYMBOL_HEADING.fullmatch(text_patterns.normalize_heading(heading)))


def replace_row_numbers(table: RawTable, heading: str) -> RawTable:
    """Return samples × genes with the genes named by an annotation column, if their names are row numbers.

    `heading` belongs to the current names. A gene without a name in that column takes one from another.
    """
    numbers = table.column_names or []
    annotations = table.column_annotations
    if not are_row_numbers(numbers, heading, annotations):
        return table
    name_heading = find_name_column(annotations)
    if name_heading is None:
        return table
    other_heading = find_name_column({key: annotations[key] for key in annotations if key != name_heading})
    names = annotations[name_heading]
    fallbacks = numbers if other_heading is None else annotations[other_heading]
    if other_heading is not None and not table.is_single_cell and len(set(names)) < len(set(fallbacks)):
        # Outside single-cell formats, a repeated name is an error, so the ids become the names.
        fallbacks = annotations[name_heading]
        names = annotations[other_heading]
    names = [
        next((name for name in candidates if not text_patterns.is_missing_value(name)), candidates[-1])
        for candidates in zip(names, fallbacks, numbers, strict=True)
    ]
    other_annotations = {key: values for key, values in annotations.items() if values != numbers}
    is_ascending = all(int(first) < int(second) for first, second in pairwise(numbers))
    if not is_ascending and len(other_annotations) == len(annotations):
        other_annotations["id"] = numbers  # Unordered numbers may be Entrez ids, so they remain as aliases.
    return replace(table, column_names=names, column_annotations=other_annotations)


def find_row_number_vectors(values: Floats, names: Sequence[str], indices: Sequence[int]) -> set[int]:
    """Return those of the first and last `indices` whose row of `values` only numbers the columns."""
    if len(indices) < 2:
        return set()
    matches = set()
    for index in {*indices[:3], indices[-1]}:
        vector = values[index].astype(float)
        steps = np.diff(vector)
        if len(steps) < 2 or not (np.isfinite(vector).all() and (vector == np.rint(vector)).all()):
            continue
        is_consecutive = len(vector) >= MIN_CONSECUTIVE_COUNT and vector[0] in (0, 1) and (steps == 1).all()
        name = names[index]
        has_heading = name != "1" and _ROW_NUMBER_HEADING.fullmatch(text_patterns.normalize_heading(name))
        neighbor = indices[-2] if index == indices[-1] else indices[indices.index(index) + 1]
        # G0 beside G1 belongs to a numbered series of genes.
        has_unique_stem = text_patterns.get_label_stem(name) != text_patterns.get_label_stem(names[neighbor])
        if (is_consecutive and has_unique_stem) or (has_heading and (steps > 0).all()):
            matches.add(index)
    return matches
