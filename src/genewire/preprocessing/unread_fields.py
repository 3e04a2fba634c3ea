"""The invariant that no network is used in part: fields that were not read must not name genes."""

from collections.abc import Collection
from itertools import filterfalse

import pandas as pd

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers.networks.unread_fields import split_names
from genewire.preprocessing.matching import GeneMatcher

# Annotation has a few words that are gene symbols too. A column of genes matches about as often as the
# targets do, so the limit is this fraction of the targets' match rate.
MAX_RELATIVE_MATCH_RATE = 0.5
MIN_MATCHED_GENE_COUNT = 3  # unless a location has fewer words
_REMEDY = (
    "Save the network with one regulator and one target per line, under the headings `regulator` and `target`"
)


def check_unread_fields(edges: pd.DataFrame, matcher: GeneMatcher) -> None:
    """Raise if genes of `matcher` are in `edges.attrs["unread"]`, or in targets that are unsplit lists."""
    target_columns = [column.unique().tolist() for _, column in edges.filter(like="target").items()]
    targets = max(target_columns, key=lambda names: _compute_match_rate(names, matcher))
    max_rate = MAX_RELATIVE_MATCH_RATE * _compute_match_rate(targets, matcher)
    for location, text in edges.attrs.get("unread", {}).items():
        names = [name for name in split_names(text) if len(name) > 1]  # not confidence levels A to E
        genes = list(filter(matcher.find, names))
        if len(genes) >= min(MIN_MATCHED_GENE_COUNT, len(names)) and len(genes) > max_rate * len(names):
            raise GenewireError(
                f"{location} names genes ({format_truncated_list(genes)}) that were not read as regulators "
                f"or targets, so edges would be lost. {_REMEDY}, or remove those fields"
            )
    for name in filterfalse(matcher.find, targets):
        if sum(bool(matcher.find(word)) for word in split_names(name)) > 1:
            raise GenewireError(f"the target {name[:40]!r} lists several genes. {_REMEDY}")


def describe_unread_fields(edges: pd.DataFrame) -> str:
    """Return the end of a note that lists what was not read from the source of `edges`, or ""."""
    locations = edges.attrs.get("unread")
    return f"; not used: {format_truncated_list(locations, 6)}" if locations else ""


def _compute_match_rate(names: Collection[str], matcher: GeneMatcher) -> float:
    return sum(bool(matcher.find(name)) for name in names) / max(len(names), 1)
