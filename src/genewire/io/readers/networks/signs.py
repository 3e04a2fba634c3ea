"""The signs of an edge list, from whichever column holds them."""

import re
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from genewire._util.errors import GenewireError
from genewire.io.readers.networks.columns import factorize_column, map_column
from genewire.io.readers.networks.headings import (
    LOG_ASCENDING_SCORE_HEADING,
    POSSIBLE_SIGN_HEADING,
    SIGN_HEADING,
    SIGNED_SCORE_HEADING,
)
from genewire.io.readers.networks.layout import EdgeListLayout
from genewire.io.readers.networks.sign_terms import parse_sign_field, parse_sign_term
from genewire.io.readers.text_patterns import (
    BOOLEAN_TOKENS,
    is_missing_value,
    is_number_like,
    parse_number_or_nan,
)

# Columns whose + and - do not denote activation or repression.
_UNSIGNED_HEADING = re.compile(
    rf".*(strand|dist|offset|position|tss|start|index|r2g).*|{LOG_ASCENDING_SCORE_HEADING}"
)
# Under these headings every word states a sign. Under `type` or `interaction`, it may be anything.
_EFFECT_HEADING = re.compile(f"{SIGN_HEADING}|(regulation|regulatory)?effect")
_UNKNOWN_EFFECT = re.compile(r"(?i)(no|not|non|none|un(clear|defined|determined|specified)|other)\b.*")
# The tables of RACIPE, sRACIPE and NetAct, in which 1 is activation and 2 is repression.
_RACIPE_HEADINGS = {
    ("source", "target", "type"),
    ("source", "target", "interaction"),
    ("from", "to", "relation"),
}
# OmniPath's consensus flags have less weight, so they decide only where both signs have been reported.
_CONSENSUS_FLAG_WEIGHT = 0.25


class EdgeSigns(NamedTuple):
    """The sign of each edge (int8: 1, -1, or 0 if unknown), and the columns that it was read from."""

    values: np.ndarray
    columns: list[int]


def read_signs(fields: pd.DataFrame, layout: EdgeListLayout, score_column: int | None) -> EdgeSigns:
    """Return the signs of the edges in `fields`. The signs of `score_column` itself are left to the caller.

    The first source that exists applies: RACIPE's codes; a column headed as signs; flags such as
    is_inhibition; a column of terms such as "repressor"; a correlation, coefficient or fold change.
    """
    return (
        _read_racipe_codes(fields, layout)
        or _read_sign_column(fields, layout)
        or _read_sign_flags(fields, layout)
        or _read_term_column(fields, layout, score_column)
        or _read_signed_statistic(fields, layout, score_column)
        or EdgeSigns(np.zeros(len(fields), np.int8), [])
    )


def find_sign_flags(layout: EdgeListLayout) -> dict[int, float]:
    """Return the signed weight of each yes/no column such as is_inhibition, by column."""
    weights: dict[int, float] = {}
    for column, heading in enumerate(layout.headings):
        sign = parse_sign_term(re.sub("^(is|consensus)", "", heading))
        if sign and all(field.casefold() in BOOLEAN_TOKENS for field in layout.get_sample(column)):
            weights[column] = sign * _CONSENSUS_FLAG_WEIGHT if heading.startswith("consensus") else sign
    return weights


def check_unread_signs(fields: pd.DataFrame, layout: EdgeListLayout, score_column: int | None) -> None:
    """Raise if a network without signs has an unrecognized column of positive and negative numbers."""
    for column in _list_candidate_columns(layout, score_column):
        if column in layout.find_columns(SIGNED_SCORE_HEADING) and any(
            re.search(r"\d[;, ]+-\d", field) for field in layout.get_sample(column)
        ):
            raise GenewireError(
                f"{layout.describe_column(column)} holds lists of signed numbers; write one edge per line"
            )
        if layout.is_numeric(column) and {-1, 1} <= set(np.unique(_read_numeric_signs(fields, column))):
            raise GenewireError(
                f"{layout.describe_column(column)} has positive and negative values, and no other column "
                "gives signs. If negative means repression, head it `sign`; otherwise remove it"
            )


def _read_racipe_codes(fields: pd.DataFrame, layout: EdgeListLayout) -> EdgeSigns | None:
    column = layout.column_after_ends
    has_racipe_headings = layout.headings[layout.regulator_columns[0] :] in _RACIPE_HEADINGS
    if not has_racipe_headings or not _has_sign_codes(fields, layout, column):
        return None
    codes = map_column(fields, column, parse_number_or_nan, float)
    return EdgeSigns(np.select([codes == 1, codes == 2], [1, -1]).astype(np.int8), [column])


def _read_sign_column(fields: pd.DataFrame, layout: EdgeListLayout) -> EdgeSigns | None:
    for column in layout.find_columns(SIGN_HEADING, POSSIBLE_SIGN_HEADING):
        heading = layout.get_heading(column)
        if heading not in ("mor", "betasignsum") and _has_sign_codes(fields, layout, column):
            raise GenewireError(
                f"{layout.describe_column(column)} holds the codes 1 and 2. Write 1 for activation and -1 "
                "for repression, or remove the column"
            )
        signs = map_column(fields, column, partial(parse_sign_field, heading=heading), np.int8)
        has_repression = (signs < 0).any()
        if _EFFECT_HEADING.fullmatch(heading) and not has_repression:
            _check_effect_words(fields, layout, column, signs)
        # Under a heading such as `interaction`, 1 may only mean that the pair is an edge.
        may_be_labels = layout.is_numeric(column) and not has_repression
        if re.fullmatch(SIGN_HEADING, heading) or (signs.any() and not may_be_labels):
            return EdgeSigns(signs, [column])
    return None


def _read_sign_flags(fields: pd.DataFrame, layout: EdgeListLayout) -> EdgeSigns | None:
    weights = find_sign_flags(layout)
    weighted_sums = np.zeros(len(fields))
    for column, weight in weights.items():
        flags = map_column(fields, column, lambda field: BOOLEAN_TOKENS.get(field.casefold(), 0), float)
        weighted_sums += weight * flags
    if not weighted_sums.any():
        return None
    if len(weights) == 1:  # With only is_repressor, FALSE means activation.
        [weight] = weights.values()
        weighted_sums[weighted_sums == 0] = -weight
    return EdgeSigns(np.sign(weighted_sums).astype(np.int8), list(weights))


def _read_term_column(
    fields: pd.DataFrame, layout: EdgeListLayout, score_column: int | None
) -> EdgeSigns | None:
    for column in _list_candidate_columns(layout, score_column):
        terms = layout.get_sample(column)
        if terms:
            is_candidate = 2 * sum(parse_sign_term(term) is not None for term in terms) > len(terms)
        else:  # The sample omits "-", which is also a missing value.
            is_candidate = column == layout.column_after_ends
        if is_candidate:
            signs = map_column(fields, column, lambda field: parse_sign_term(field) or 0, np.int8)
            if signs.any():
                return EdgeSigns(signs, [column])
    return None


def _read_signed_statistic(
    fields: pd.DataFrame, layout: EdgeListLayout, score_column: int | None
) -> EdgeSigns | None:
    if score_column is not None and (_read_numeric_signs(fields, score_column) < 0).any():
        return None
    candidate_columns = _list_candidate_columns(layout, score_column)
    for column in layout.find_columns(SIGNED_SCORE_HEADING):
        if column in candidate_columns and any(map(is_number_like, layout.get_sample(column))):
            _check_numbers(fields, layout, column)
            signs = _read_numeric_signs(fields, column)
            if (signs < 0).any():
                return EdgeSigns(signs, [column])
    return None


def _has_sign_codes(fields: pd.DataFrame, layout: EdgeListLayout, column: int) -> bool:
    """Return whether the numbers of `column` are 1 and 2, in the rows that have a target."""
    has_target = map_column(fields, layout.target_columns[0], bool, bool)
    numbers = map_column(fields, column, parse_number_or_nan, float)[has_target]
    return np.array_equal(np.unique(numbers[~np.isnan(numbers)]), [1, 2])


def _check_effect_words(fields: pd.DataFrame, layout: EdgeListLayout, column: int, signs: np.ndarray) -> None:
    """Raise if `column`, whose `signs` include no repression, has an unrecognized word that may mean it."""
    words, codes = factorize_column(fields, column)
    for word in (words[code] for code in np.unique(codes[signs == 0])):
        is_known = is_missing_value(word) or is_number_like(word) or parse_sign_term(word) == 0
        if not is_known and not _UNKNOWN_EFFECT.fullmatch(word):
            raise GenewireError(
                f"{layout.describe_column(column)}: {word[:40]!r} is not a known sign. Write 1 for "
                "activation, -1 for repression and 0 if unknown, or remove the column"
            )


def _check_numbers(fields: pd.DataFrame, layout: EdgeListLayout, column: int) -> None:
    """Raise for a field such as (0.7) or 0.7-, whose sign would be lost."""
    if fields.iloc[:, column].dtype.kind in "iuf":
        return
    for field in factorize_column(fields, column)[0]:
        if not is_missing_value(field) and np.isnan(parse_number_or_nan(field)):
            raise GenewireError(f"{layout.describe_column(column)}: {field[:40]!r} is not a number")


def _list_candidate_columns(layout: EdgeListLayout, score_column: int | None) -> list[int]:
    return [
        column
        for column in range(layout.width)
        if column not in (score_column, *layout.endpoint_columns)
        and not _UNSIGNED_HEADING.fullmatch(layout.get_heading(column))
    ]


def _read_numeric_signs(fields: pd.DataFrame, column: int) -> np.ndarray:
    values = fields.iloc[:, column]
    if values.dtype.kind in "iuf":
        return np.sign(values.fillna(0).to_numpy(float)).astype(np.int8)
    return np.sign(np.nan_to_num(map_column(fields, column, parse_number_or_nan, float))).astype(np.int8)
