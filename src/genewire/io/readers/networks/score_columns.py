"""Selection of the column of an edge list that ranks or weights its edges.

The first of these that exists is used, and several equal candidates are an error:

1. The column that `--score-column` names, by heading or number.
2. genewire's probabilities, if it learned them from a prior; or else one headed score, weight, importance,
   MI, force or combined_confidences; or else likelihood, confidence or strength.
3. The one by which the list is sorted, highest first.
4. A correlation, coefficient or z-score; or else a p-value or rank.
5. The only column of numbers that holds no signs.
"""

import re

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers.networks.headings import (
    ASCENDING_SCORE_HEADING,
    CONFIDENCE_HEADING,
    DIRECTED_HEADING,
    LABEL_HEADING,
    POSSIBLE_SIGN_HEADING,
    SCORE_HEADING,
    SIGN_HEADING,
    SIGNED_SCORE_HEADING,
)
from genewire.io.readers.networks.layout import EdgeListLayout
from genewire.io.readers.networks.sign_terms import parse_sign_term
from genewire.io.readers.networks.signs import find_sign_flags
from genewire.io.readers.text_patterns import BOOLEAN_TOKENS, is_number, is_number_like

CONFIDENCE_LEVELS = "ABCDE"  # DoRothEA's, best first; level n has the weight 1 / n
MIN_SORTED_VALUE_COUNT = 6  # Fewer distinct values may be in order by coincidence.
_UNIT_VALUE = re.compile(r"-?[01]([.,]0*)?")  # -1, 0 or 1


def find_ranking_column(layout: EdgeListLayout) -> int | None:
    """Return the column of scores in a ranking, or None if there is none.

    Raises:
        GenewireError: If headings, sort order and values leave several candidates.
    """
    excluded_columns = (*layout.endpoint_columns, *layout.find_columns("sign", DIRECTED_HEADING))
    numeric_columns = [
        column
        for column in range(layout.width)
        if column not in excluded_columns and layout.is_numeric(column)
    ]
    continuous_columns = [
        column for column in numeric_columns if not all(map(_UNIT_VALUE.fullmatch, layout.get_sample(column)))
    ]
    eligible_columns = _exclude_sign_columns(layout, numeric_columns, continuous_columns)
    # Numbers before the ends are row numbers.
    trailing_columns = [column for column in eligible_columns if column >= layout.column_after_ends]
    sorted_columns = [column for column in trailing_columns if _is_descending(layout.get_sample(column))]

    confidence_columns = [
        column
        for column in layout.find_columns(CONFIDENCE_HEADING)
        if column in eligible_columns and column in continuous_columns
    ]
    statistic_columns = [
        column
        for column in layout.find_columns(SIGNED_SCORE_HEADING, ASCENDING_SCORE_HEADING)
        if column in eligible_columns
    ]
    if trailing_columns and trailing_columns[0] in continuous_columns:  # Flags after it do not compete.
        trailing_columns = [column for column in trailing_columns if column in continuous_columns]
    # The first rule that yields any candidates applies.
    candidates = (
        _find_learned_probability_columns(layout)
        or layout.find_columns(SCORE_HEADING)
        or confidence_columns
        or (sorted_columns if len(sorted_columns) == 1 else [])
        or statistic_columns[:1]
        or trailing_columns
        or layout.find_columns(LABEL_HEADING)
    )
    if not candidates:
        # Without a header, text after the ends is parsed as scores, so that it is reported as invalid.
        column = layout.column_after_ends
        has_other_text = None in map(parse_sign_term, layout.get_sample(column))
        return column if has_other_text and not layout.header and column not in excluded_columns else None
    for column in candidates:
        if column in sorted_columns:
            return column
    if len(candidates) > 1:
        raise GenewireError(
            f"has several columns of numbers ({_format_columns(layout, candidates)}); say "
            "which ranks the edges with --score-column (score_column= in Python)"
        )
    return candidates[0]


def _find_learned_probability_columns(layout: EdgeListLayout) -> list[int]:
    """Return the column `probability` of a list that genewire ranked after learning from a prior, or none.

    If it learned nothing, the list is undirected, or all edges of a regulator have one probability.
    """
    columns = [layout.find_columns(heading) for heading in ("probability", "known", DIRECTED_HEADING)]
    if not all(columns):
        return []
    probability_column, _, directed_column = (matches[0] for matches in columns)
    pairs = {
        (row.get_field(layout.regulator_columns[0]), row.get_field(probability_column))
        for row in layout.sample_rows
        if BOOLEAN_TOKENS.get(row.get_field(directed_column).casefold())
    }
    regulators = {regulator for regulator, _ in pairs}
    return [probability_column] if len(pairs) > len(regulators) else []


def find_requested_column(layout: EdgeListLayout, requested: str | int) -> int:
    """Return the column whose heading, or else whose number from 1, is `requested`."""
    columns = [column for column in range(layout.width) if column not in layout.endpoint_columns]
    for column in columns:
        if layout.get_original_heading(column).casefold() == str(requested).casefold():
            return column
    for column in columns:
        if str(column + 1) == str(requested):
            return column
    choices = _format_columns(layout, list(filter(layout.is_numeric, columns)))
    raise GenewireError(f"has no column of scores {requested!r}; --score-column takes {choices}")


def find_weight_column(layout: EdgeListLayout) -> int | None:
    """Return the column of weights or 0/1 labels in a known network, or None if there is none."""
    recognized_columns = layout.find_columns(
        LABEL_HEADING, SCORE_HEADING, CONFIDENCE_HEADING, SIGNED_SCORE_HEADING, POSSIBLE_SIGN_HEADING
    )
    excluded_columns = {
        *layout.endpoint_columns,
        *layout.find_columns("sign", DIRECTED_HEADING),
        *find_sign_flags(layout),
    }
    if find_confidence_level_column(layout) is not None:
        # The level is the weight, and `mor` is only the sign.
        excluded_columns.update(layout.find_columns(SIGN_HEADING, POSSIBLE_SIGN_HEADING, "likelihood"))
        excluded_columns.add(layout.column_after_ends)
        excluded_columns.difference_update(layout.find_columns(SCORE_HEADING, LABEL_HEADING))
    for column in (*recognized_columns, layout.column_after_ends):
        sample = layout.get_sample(column)
        value_count = sum(is_number_like(field) or field.casefold() in BOOLEAN_TOKENS for field in sample)
        # A minority of words among numbers are errors to report, unless the heading is unrecognized.
        min_value_fraction = 0.5 if column in recognized_columns or not layout.get_heading(column) else 1
        if sample and column not in excluded_columns and value_count >= min_value_fraction * len(sample):
            return column
    return None


def find_confidence_level_column(layout: EdgeListLayout) -> int | None:
    """Return the column of DoRothEA's confidence levels A to E, if there is one."""
    for column in layout.find_columns("confidence|score|(confidence|dorothea)?level"):
        levels = layout.get_sample(column)
        if levels and all(re.fullmatch(f"[{CONFIDENCE_LEVELS}]([;_,].*)?", level) for level in levels):
            return column
    return None


def parse_level_weight(level: str) -> float:
    """Return the weight of a DoRothEA confidence `level`. A missing or unknown level counts as the lowest."""
    if level and level[0] in CONFIDENCE_LEVELS:
        return 1 / (CONFIDENCE_LEVELS.index(level[0]) + 1)
    return 1 / len(CONFIDENCE_LEVELS)


def _exclude_sign_columns(
    layout: EdgeListLayout, numeric_columns: list[int], continuous_columns: list[int]
) -> list[int]:
    """Return the `numeric_columns` without those of signs or labels."""
    discrete_columns = set(layout.find_columns(POSSIBLE_SIGN_HEADING, LABEL_HEADING, SIGN_HEADING))
    excluded_columns = discrete_columns.difference(continuous_columns)
    if set(continuous_columns) - set(layout.find_columns(SIGN_HEADING, ASCENDING_SCORE_HEADING)):
        # Another column holds the strength, so even a continuous mode of regulation is only a sign.
        excluded_columns.update(layout.find_columns(SIGN_HEADING))
    return [column for column in numeric_columns if column not in excluded_columns]


def _is_descending(fields: list[str]) -> bool:
    values = [float(field) for field in fields if is_number(field)]
    return len(set(values)) >= MIN_SORTED_VALUE_COUNT and values == sorted(values, reverse=True)


def _format_columns(layout: EdgeListLayout, columns: list[int]) -> str:
    return format_truncated_list(
        (layout.get_original_heading(column) or column + 1 for column in columns), 10
    )
