"""Parsing of single fields that state the sign of an edge: 1 activates, -1 represses, and 0 is unknown."""

import math
import re

from genewire._util.errors import GenewireError
from genewire.io.readers.text_patterns import is_missing_value, parse_number_or_nan

_TERMS_BY_SIGN = {
    0: r"\+/?-|-/?\+|±|\?|[+-]\?|dual|both|unknown|unsigned|pp|pd|regulat(es|ion)|interacts( with)?",
    -1: r"[-−–]|-\||neg|(repress|inhibit|negativ|down(?!stream)|suppress|decreas|silenc).*",
    1: r"\+|->|pos|enhances|promotes|(activat|positiv|up(?!stream)|induc|stimulat|increas).*",
}
_NEGATIONS = {"no", "not", "non"}
_ABBREVIATIONS = {"a": 1, "act": 1, "r": -1, "rep": -1, "inh": -1}  # valid only in a column of signs


def parse_sign_term(field: str) -> int | None:
    """Return the sign of a word or symbol such as "repressor" or "+", or None if `field` is no such term."""
    term = field.strip().lstrip("'").casefold()
    return next((sign for sign, pattern in _TERMS_BY_SIGN.items() if re.fullmatch(pattern, term)), None)


def parse_sign_field(field: str, heading: str) -> int:
    """Return the sign of a number, term or phrase in a column with the normalized `heading`.

    Raises:
        GenewireError: If `field` is unrecognized, and either has no letters or the heading is "sign". Under
            other headings, such as "type", unrecognized words have the sign 0.
    """
    number = parse_number_or_nan(field)
    if not math.isnan(number):
        return _combine_signs(number > 0, number < 0)
    if heading == "context":  # pySCENIC's frozenset({'activating', 'top50'})
        return _combine_signs("activating" in field, "repressing" in field)
    if field.casefold() in _ABBREVIATIONS and not heading.endswith("type"):
        return _ABBREVIATIONS[field.casefold()]
    sign = parse_sign_term(field)
    if sign is not None:
        return sign
    has_letters = re.search(r"[^\W\d]", field)
    if (heading == "sign" or not has_letters) and not is_missing_value(field):
        raise GenewireError(f"the sign {field[:40]!r} is not 1, -1, 0, + or -")
    return _parse_sign_phrase(field)


def _parse_sign_phrase(phrase: str) -> int:
    """Return the sign of a `phrase` such as "transcriptional repression"; 0 if it is mixed or negated."""
    words = set(re.findall(r"[^\W\d_]+", phrase.casefold()))
    signs = {parse_sign_term(word) for word in words}
    return 0 if words & _NEGATIONS else _combine_signs(1 in signs, -1 in signs)


def _combine_signs(is_positive: bool, is_negative: bool) -> int:
    """Return 1 or -1 if exactly one argument is true, and otherwise 0."""
    return int(is_positive) - int(is_negative)
