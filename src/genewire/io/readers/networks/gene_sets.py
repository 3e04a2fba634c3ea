"""Networks with one regulator per line (GMT, ARACNe's .adj) or per column (GMX)."""

import re
from collections import Counter
from itertools import chain, zip_longest
from pathlib import PurePath
from urllib.parse import unquote

import numpy as np
import pandas as pd

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.formulas import unescape_formula
from genewire.io.readers.grid import Grid, Row
from genewire.io.readers.networks.layout import EdgeListLayout
from genewire.io.readers.networks.sign_terms import parse_sign_term
from genewire.io.readers.text_patterns import BOOLEAN_TOKENS, is_missing_value, is_number, normalize_heading
from genewire.io.writers.regulons import REPRESSED_PREFIX

GMT = "gene sets, one per line (GMT)"
GMX = "gene sets, one per column (GMX)"
ADJ = "ARACNe adjacency file"
MAX_INTEGER_COLUMN_COUNT = 8  # No edge list has more headerless integer columns, so more are Entrez ids.
_MAX_SAMPLED_FIELD_COUNT = 5000
_MIN_GENE_NAME_FRACTION = 0.9
# If more sets than this end with a gene that occurs in another set, the file's genes typically recur.
_MAX_INCIDENTAL_RECURRENCE_COUNT = 20
_SUFFIX_FORMATS = {".gmt": GMT, ".gmx": GMX, ".adj": ADJ}
_WEIGHTED_GENE = re.compile(r"([^,]+),(-?\d+\.\d+(?:[eE][-+]?\d+)?)")  # Enrichr's GENE,1.0
_KEY_VALUE = re.compile(r"\w+=")  # pySCENIC writes score=3.1 after the description
_GENE_NAME = re.compile(r"[^\s=\[\]]+( \(\S+\))?")
_DESCRIPTION = re.compile(r"(?i)regulon|desc(ription)?\d*|.*(=|://).*|GO:\d+")
_TARGET_COLUMN_HEADING = re.compile(r"(target|gene)\w*|(v|x|column|unnamed)\d+|")


def detect_set_format(
    file_name: str, leading_rows: list[Row], layout: EdgeListLayout, regulators_in: str | None
) -> str | None:
    """Return GMT, GMX or ADJ if `leading_rows` hold gene sets, or None for any other layout.

    Args:
        file_name: The name of the source, whose suffix may indicate the format.
        leading_rows: The first rows of the source.
        layout: The layout of these rows if they are read as an edge list.
        regulators_in: "rows" (GMT) or "columns" (GMX); None infers it.
    """
    leading_rows = _drop_parameter_rows(leading_rows) or leading_rows
    if leading_rows[0].get_field(1).startswith(REPRESSED_PREFIX):
        return GMT
    header = _get_header(leading_rows, layout)
    header_line_number = 0 if header is None else header.line_number
    rows = [row for row in leading_rows if row.width > 1 and row.line_number > header_line_number]
    if not rows or (header is not None and not _has_target_columns(header, layout, rows)):
        return None
    suffix_format = _SUFFIX_FORMATS.get(PurePath(file_name.lower().removesuffix(".gz")).suffix)
    if suffix_format is not None:
        has_scores = any(is_number(row.get_field(2)) and not row.get_field(2).isdigit() for row in rows)
        return ADJ if has_scores else suffix_format
    has_unique_first_fields = len({row.get_field(0) for row in rows}) == len(rows)
    if all(map(_has_target_score_pairs, rows)):
        extra_targets = [field for row in rows for field in row.fields[3 : row.width : 2]]
        return ADJ if has_unique_first_fields and _are_gene_names(extra_targets, len(rows)) else None
    if not _has_extra_gene_fields(rows):
        return None
    if header is not None:
        return GMT
    if regulators_in is not None and has_unique_first_fields:
        return GMT if regulators_in == "rows" else GMX
    return _detect_direction(rows, has_unique_first_fields)


def _has_extra_gene_fields(rows: list[Row]) -> bool:
    """Return whether the fields after the first two are genes, and not the attributes of an edge."""
    fields = [field for row in rows for field in row.get_stripped_fields()[2:]]
    fields = [field for field in fields if not is_missing_value(field) and not _KEY_VALUE.match(field)]
    widths = {row.width for row in rows}
    are_mostly_integers = sum(map(str.isdigit, fields)) > len(fields) / 2
    has_edge_list_shape = len(widths) < 3 and max(widths) <= MAX_INTEGER_COLUMN_COUNT
    return _are_gene_names(fields, len(rows)) and not (are_mostly_integers and has_edge_list_shape)


def _detect_direction(rows: list[Row], has_unique_first_fields: bool) -> str | None:
    """Distinguish sets in lines (GMT) from sets in columns (GMX) by their empty fields and descriptions."""
    width = max(row.width for row in rows)
    is_filled = np.array([[bool(row.get_field(column)) for column in range(width)] for row in rows])
    fits_rows = _are_sets_contiguous(is_filled)
    fits_columns = _are_sets_contiguous(is_filled.T)
    has_description_row = len(rows) > 2 and not any(map(_is_gene_name, rows[1].fields))
    if fits_columns and (not fits_rows or has_description_row):
        return GMX
    if not has_unique_first_fields:
        return None
    if not fits_columns or _has_descriptions([row.get_stripped_fields() for row in rows]):
        return GMT
    first_column = format_truncated_list(row.get_field(0) for row in rows)
    first_row = format_truncated_list(rows[0].fields)
    raise GenewireError(
        f"holds only gene names, in {width} columns, so it is unclear whether the regulators begin the lines "
        f"({first_column}) or head the columns ({first_row}). Pass --regulators-in rows (GMT) or "
        "--regulators-in columns (GMX). If it has one edge per line, add a header with `regulator` and "
        "`target`"
    )


def _are_sets_contiguous(is_filled: np.ndarray) -> bool:
    """Return whether each row of the mask has a name, and no gene after an empty field from the third on."""
    has_gene_after_empty_field = (is_filled[:, 3:] & ~is_filled[:, 2:-1]).any()
    return bool(is_filled[:, 0].all() and not has_gene_after_empty_field)


def _get_header(leading_rows: list[Row], layout: EdgeListLayout) -> Row | None:
    """Return the header line. The genes TF and TG, or gene1 and gene2, within a set are not headings."""
    if layout.has_endpoint_headings and layout.header is not None:
        return None if _is_gene_set(layout.header, layout) else layout.header
    has_target_headings = (
        sum(normalize_heading(field).startswith("target") for field in leading_rows[0].fields) > 1
    )
    return leading_rows[0] if has_target_headings else None


def _is_gene_set(header: Row, layout: EdgeListLayout) -> bool:
    """Return whether `header`, in which `layout` has the headings of both ends, is the first gene set."""
    if min(layout.regulator_columns) == 0 or header.width <= 4:
        return False
    target_heading = layout.get_heading(layout.target_columns[0])
    if target_heading not in ("gene2", "geneb"):
        return target_heading == "tg"
    names = set(filter(_is_gene_name, header.fields[1:]))
    do_names_recur = any(
        row.get_field(0) != header.get_field(0) and names & set(row.fields) for row in layout.sample_rows
    )
    numbered_gene_count = sum(bool(re.fullmatch(r"gene(\d+|[a-z])", name)) for name in layout.headings)
    return do_names_recur or numbered_gene_count > 2


def _has_target_columns(header: Row, layout: EdgeListLayout, rows: list[Row]) -> bool:
    """Return whether the header is like `TF, target 1, target 2`, or `TF, targets` above longer lines."""
    headings = [normalize_heading(field) for field in header.fields[1 : header.width]]
    if (
        layout.has_endpoint_headings
        and len(layout.endpoint_columns) > 2
        and not any(name[-1:].isdigit() for name in headings)
    ):
        return False
    is_wide = len(headings) > 1 or max(row.width for row in rows) > header.width
    return is_wide and all(map(_TARGET_COLUMN_HEADING.fullmatch, headings))


def _drop_parameter_rows(rows: list[Row]) -> list[Row]:
    """Return `rows` without the lines of parameters that ARACNe writes first."""
    return [row for row in rows if not row.get_field(0).startswith(">")]


def _has_target_score_pairs(row: Row) -> bool:
    """Return whether `row` is a name and pairs of a target and a score, and not only Entrez ids."""
    scores = [field.replace(",", ".") for field in row.fields[2 : row.width : 2]]
    targets = row.fields[1 : row.width : 2]
    may_be_ids = all(map(str.isdigit, scores)) and any(map(is_number, targets))
    return row.width % 2 == 1 and all(map(is_number, scores)) and not may_be_ids


def _is_gene_name(field: str) -> bool:
    if is_missing_value(field) or not _GENE_NAME.fullmatch(field):
        return False
    return field.isdigit() or not is_number(field.replace(",", "."))


def _are_gene_names(fields: list[str], row_count: int) -> bool:
    """Return whether `fields` are names, more varied than the annotation of `row_count` edges would be."""
    sample = fields[:_MAX_SAMPLED_FIELD_COUNT]
    names = list(filter(_is_gene_name, sample))
    distinct_count = sum(
        name.casefold() not in BOOLEAN_TOKENS and parse_sign_term(name) is None for name in set(names)
    )
    return len(names) > _MIN_GENE_NAME_FRACTION * len(sample) and distinct_count > max(2, row_count / 2)


def _has_descriptions(sets: list[list[str]]) -> bool:
    """Return whether the second fields of the `sets` are descriptions. ChEA3's files have genes there."""
    second_fields = [(fields[0], fields[1]) for fields in sets if len(fields) > 1]
    description_count = sum(_is_description(field, name) for name, field in second_fields)
    if 2 * description_count > len(second_fields):
        return True
    # Genes recur in other sets at other positions; accession numbers and the source's name do not.
    counts = Counter(chain.from_iterable(fields[2:] for fields in sets))
    if any(field in counts for _, field in second_fields):
        return False
    is_constant = len(second_fields) > 2 and len({field for _, field in second_fields}) == 1
    return is_constant or sum(counts[fields[-1]] > 1 for fields in sets) > _MAX_INCIDENTAL_RECURRENCE_COUNT


def _is_description(field: str, set_name: str) -> bool:
    """Return whether `field` is prose, a URL or a repetition of `set_name`, and thus not a target."""
    repeats_name = re.split(r"[_(\s]", field)[0] == re.split(r"[_(\s]", set_name)[0]
    return repeats_name or not _is_gene_name(field) or bool(_DESCRIPTION.fullmatch(field))


def read_sets(
    grid: Grid, leading_rows: list[Row], layout: EdgeListLayout, set_format: str
) -> tuple[pd.DataFrame, list[str]]:
    """Return the edges of a GMT, GMX or ADJ file, and the descriptions that could be gene names."""
    header = _get_header(leading_rows, layout)
    first_line_number = 1 if header is None else header.line_number + 1
    rows = [row for row in grid.iterate_rows(first_line_number) if not row.is_comment]
    if set_format == ADJ:
        return _read_aracne_adjacency(_drop_parameter_rows(rows)), []
    sets = [row.get_stripped_fields() for row in rows]
    if set_format == GMX:
        sets = [list(column) for column in zip_longest(*sets, fillvalue="") if any(column)]
    if unnamed_sets := [fields for fields in sets if not fields[0]]:
        genes = format_truncated_list(filter(None, unnamed_sets[0]))
        raise GenewireError(f"the gene set {genes} has no name in its first field")
    has_descriptions = header is None and _has_descriptions(sets)
    set_names = [fields[0] for fields in sets]
    descriptions = [fields[1] if has_descriptions and len(fields) > 1 else "" for fields in sets]
    target_lists = [fields[2:] if has_descriptions else fields[1:] for fields in sets]
    edges = _build_edges(set_names, target_lists)
    edges["sign"] = np.concatenate(list(map(_parse_signs, descriptions, target_lists)))
    possible_genes = [
        description
        for description, name in zip(descriptions, set_names, strict=True)
        if not _is_description(description, name)
    ]
    return _parse_target_fields(edges), possible_genes


def _parse_target_fields(edges: pd.DataFrame) -> pd.DataFrame:
    """Split targets such as GENE,1.0 into a name and `score`, and drop empty fields and key=value fields."""
    codes, fields = pd.factorize(edges.target)
    matches = [_WEIGHTED_GENE.fullmatch(field) for field in fields]
    if any(matches):
        genes = [match[1] if match else field for match, field in zip(matches, fields, strict=True)]
        weights = np.array([float(match[2]) if match else np.nan for match in matches])
        edges["target"] = pd.Categorical(genes).take(codes)
        edges.insert(2, "score", weights[codes])
    is_gene = np.array([bool(field) and not _KEY_VALUE.match(field) for field in fields], bool)
    return edges[is_gene[codes]]


def _parse_signs(description: str, targets: list[str]) -> np.ndarray:
    """Return the signs that genewire's own GMT `description` encodes, or zeros for any other."""
    if not description.startswith(REPRESSED_PREFIX):
        return np.zeros(len(targets), np.int8)
    repressed = set(map(unquote, description.removeprefix(REPRESSED_PREFIX).split("+")))
    return np.array([-1 if unescape_formula(target) in repressed else 1 for target in targets], np.int8)


def _read_aracne_adjacency(rows: list[Row]) -> pd.DataFrame:
    for row in rows:
        if row.width > 1 and not _has_target_score_pairs(row):
            raise GenewireError(
                f"line {row.line_number} ({format_truncated_list(row.fields)}) is not a regulator followed "
                "by pairs of a target and its mutual information, as in ARACNe's .adj format; is the "
                "file truncated?"
            )
    lines = [row.get_stripped_fields() for row in rows]
    edges = _build_edges([fields[0] for fields in lines], [fields[1::2] for fields in lines])
    scores = [float(field.replace(",", ".")) for fields in lines for field in fields[2::2]]
    return edges.assign(score=scores, sign=np.int8(0))


def _build_edges(regulators: list[str], target_lists: list[list[str]]) -> pd.DataFrame:
    codes, names = pd.factorize(np.array(list(chain.from_iterable(target_lists)), object))
    set_indices = np.repeat(np.arange(len(regulators)), list(map(len, target_lists)))
    return pd.DataFrame(
        {
            "regulator": pd.Categorical(list(map(unescape_formula, regulators))).take(set_indices),
            "target": pd.Categorical(list(map(unescape_formula, names))).take(codes),
        }
    )
