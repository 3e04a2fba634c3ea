"""Fields of a network file that hold more than one gene name: lists of genes, and regulon names."""

import re
from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from genewire.io.readers.text_patterns import ENSEMBL_ID, is_number

# pySCENIC's STAT1(-), SCENIC's "STAT1_extended (25g)", and SCENIC+'s STAT1_direct_-/+_(25g).
_REGULON_NAME = re.compile(
    r"(.+?)(?:_extended|_direct)?(?:[ _]?\(([-+−])\)|_([-+])[/_][-+])?(?:[ _]?\(\d+[gr]\))?"
)
_LIST_LITERAL = re.compile(r"""(?:c|list|set|frozenset)?[\[({]+\s*(?:["'].*)?[\])}]|\[[^\[\]]*\]""")
_LITERAL_ITEM = re.compile(
    r"""(["'])(.+?)\1(?:\s*[,:]\s*(?:np\.float\d+\()?([-+]?\d[\d.]*(?:e[-+]?\d+)?))?"""
)
_LIST_DELIMITERS = (r"\s*;\s*", r"\s*,\s*", r"\s*\|\s*", r"\s*/+\s*", r"\s+")
_IDENTIFIER = re.compile(rf"[(\[].*|\d+|{ENSEMBL_ID}.*")

WeightedNames = list[tuple[str, float]]


def apply_regulon_names(edges: pd.DataFrame) -> pd.DataFrame:
    """Replace regulon names such as `STAT1(-)` by their regulator, and set `sign` from them."""
    codes, names = pd.factorize(edges.regulator)
    targets = set(edges.target.unique())
    parsed = [(name, 0) if name in targets else _parse_regulon_name(name) for name in names]
    regulators = [regulator for regulator, _ in parsed]
    if regulators == list(names):
        return edges
    signs = np.array([sign for _, sign in parsed], np.int8)[codes]
    return edges.assign(
        regulator=pd.Categorical(regulators).take(codes), sign=np.where(signs == 0, edges.sign, signs)
    )


def _parse_regulon_name(name: str) -> tuple[str, int]:
    """Return the regulator in a regulon's `name`, and its sign or 0."""
    match = _REGULON_NAME.fullmatch(name)
    if match is None:
        return name, 0
    symbol = match[2] or match[3]
    if symbol is None:
        return match[1], 0
    return match[1], 1 if symbol == "+" else -1


def add_set_name_prefixes(edges: pd.DataFrame) -> pd.DataFrame:
    """Add the first word of set names such as `STAT1_HELAS3_HG19` as the alternative `regulator_prefix`."""
    codes, names = pd.factorize(edges.regulator)
    prefixes = [re.split(r"[_\s]", name, maxsplit=1)[0] for name in names]
    if 2 * len(set(names).difference(prefixes)) <= len(names):  # A minority of such names are complexes.
        return edges
    return edges.assign(regulator_prefix=pd.Categorical(prefixes).take(codes))


def expand_gene_lists(edges: pd.DataFrame, plural_ends: Collection[str]) -> pd.DataFrame:
    """Return one row per gene where the fields of `target` or `regulator` are lists of genes.

    `plural_ends` are the ends whose heading is a plural, such as "Target genes". Weights inside a
    list, as in pySCENIC's [('IRF1', 2.5), ...], become the column `list_weight`.
    """
    for end, other_end in (("target", "regulator"), ("regulator", "target")):
        for column in edges.filter(like=end):
            codes, fields = pd.factorize(edges[column])
            is_list_column = end in plural_ends or (len(edges) > 1 and edges[other_end].is_unique)
            lists = _split_fields(fields.tolist(), end == "target", is_list_column)
            if lists is not None:
                edges = _repeat_rows(edges, str(column), codes, lists)
    return edges


def _split_fields(fields: list[str], are_targets: bool, is_list_column: bool) -> list[WeightedNames] | None:
    """Split each of a column's distinct `fields` into (name, weight) pairs; None if no field is a list."""
    indices = [index for index, field in enumerate(fields) if re.search(r"[\s,;|/\[({]", field)]
    if not indices:
        return None
    delimiters = _select_delimiters(
        [fields[index] for index in indices], len(fields), are_targets, is_list_column
    )
    lists: list[WeightedNames] = [[(field, np.nan)] for field in fields]
    has_lists = False
    for index in indices:
        field = fields[index]
        if _LIST_LITERAL.fullmatch(field):
            lists[index] = _parse_list_literal(field)
        elif delimiters and len(parts := _split_list(field, delimiters)) > 0 and parts != [field]:
            lists[index] = [(part, np.nan) for part in parts]
        else:
            continue
        has_lists = True
    return lists if has_lists else None


def _select_delimiters(fields: list[str], field_count: int, are_targets: bool, is_list_column: bool) -> str:
    """Return a pattern of the delimiters that separate genes in `fields`, and are not part of names."""
    selected: list[str] = []
    for delimiter in _LIST_DELIMITERS:
        lengths = [len(_split_list(field, delimiter)) for field in fields]
        is_majority = 2 * sum(length > 1 for length in lengths) > field_count
        if ";" in delimiter and not are_targets:  # It also joins the subunits of a complex.
            is_delimiter = is_majority and is_list_column
        elif any(character in delimiter for character in ";,|"):
            is_delimiter = max(lengths) > 2 or (max(lengths) > 1 and is_majority and is_list_column)
        else:  # Names can contain spaces and slashes, as in "16S rRNA" and p44/42.
            is_delimiter = is_majority and max(lengths) > 2 and is_list_column and not selected
        if is_delimiter and max(lengths) > 1:
            selected.append(delimiter)
    return "|".join(selected)


def _split_list(field: str, delimiter: str) -> list[str]:
    """Split `field`, unless it is one gene, such as ADE5,7, TP53|7157 or TP53 (7157)."""
    parts = list(filter(None, re.split(delimiter, field)))
    is_one_gene = len(parts) == 2 and sum(bool(_IDENTIFIER.fullmatch(part)) for part in parts) == 1
    return [field] if is_one_gene and ";" not in field else parts


def _parse_list_literal(field: str) -> WeightedNames:
    """Parse a Python or R list of names, or of (name, weight) pairs, without evaluating it."""
    if items := _LITERAL_ITEM.findall(field):
        return [(name, float(weight) if is_number(weight) else np.nan) for _, name, weight in items]
    return [(name, np.nan) for name in re.findall(r"[^\s,;]+", re.sub(r"^\w*[\[({]+|[\])}]+$", "", field))]


def _repeat_rows(
    edges: pd.DataFrame, column: str, codes: np.ndarray, lists: Sequence[WeightedNames]
) -> pd.DataFrame:
    """Repeat row i once for each name in `lists[codes[i]]`."""
    lengths = np.array([len(names) for names in lists])
    row_lengths = lengths[codes]
    rows = np.repeat(np.arange(len(edges)), row_lengths)
    list_starts = np.cumsum(lengths) - lengths  # of each list, in `items`
    row_starts = np.cumsum(row_lengths) - row_lengths  # of each input row, in the result
    indices_in_list = np.arange(len(rows)) - row_starts[rows]
    item_indices = list_starts[codes[rows]] + indices_in_list
    items = list(chain.from_iterable(lists))
    expanded = edges.iloc[rows].assign(
        **{column: pd.Categorical([name for name, _ in items]).take(item_indices)}
    )
    weights = np.array([weight for _, weight in items], float)[item_indices]
    return expanded if np.isnan(weights).all() else expanded.assign(list_weight=weights)
