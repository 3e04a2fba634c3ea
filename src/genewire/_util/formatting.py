"""Format numbers and lists for messages and reports."""

import math
from collections.abc import Iterable, Mapping

MAX_NAME_LENGTH = 40  # characters


def format_truncated_list(names: Iterable[object], limit: int = 4) -> str:
    """Return the first `limit` names and the count of the others, as in "a, b and 3 more".

    Each name is put on one line and abbreviated to MAX_NAME_LENGTH characters.
    """
    all_names = list(names)
    single_line_names = (" ".join(str(name).split()) for name in all_names[:limit])
    text = ", ".join(map(_abbreviate_name, single_line_names))
    omitted_count = len(all_names) - limit
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text


def _abbreviate_name(name: str) -> str:
    """Return `name` with an ellipsis for its middle if it is too long. Paths differ mostly at the end."""
    if len(name) <= MAX_NAME_LENGTH:
        return name
    end_length = MAX_NAME_LENGTH // 2
    return f"{name[: end_length - 1]}…{name[-end_length:]}"


def format_list(items: Iterable[str]) -> str:
    """Return all `items` as an English list, as in "a, b and c"."""
    *leading_items, last_item = list(items) or [""]
    return f"{', '.join(leading_items)} and {last_item}" if leading_items else last_item


def format_count(number: int, noun: str) -> str:
    """Return `number` and the singular or regular plural of `noun`, as in "1 gene" and "1,200 genes"."""
    suffix = "" if number == 1 else "s"
    return f"{number:,} {noun}{suffix}"


def format_percent(fraction: float) -> str:
    """Return `fraction` as a percentage, or a dash for NaN. Only exactly 0 and 1 give "0%" and "100%"."""
    if math.isnan(fraction):
        return "–"
    if 0 < fraction < 0.0001:
        return "under 0.01%"
    if 0.995 <= fraction < 1:
        return "over 99%"
    return f"{100 * fraction:.2g}%" if fraction < 0.1 else f"{fraction:.0%}"


def format_decimal(value: float, decimal_places: int = 2) -> str:
    """Return `value` in fixed-point notation without a negative zero, or a dash for NaN."""
    return "–" if math.isnan(value) else f"{value:z,.{decimal_places}f}"


def capitalize_first(text: str) -> str:
    """Return `text` with its first letter in upper case. `str.capitalize` would lower the others."""
    return text[:1].upper() + text[1:]


def group_by_reason(reason_by_gene: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the excluded genes for each reason, in the order of `reason_by_gene`."""
    genes_by_reason: dict[str, list[str]] = {}
    for gene, reason in reason_by_gene.items():
        genes_by_reason.setdefault(reason, []).append(gene)
    return genes_by_reason
