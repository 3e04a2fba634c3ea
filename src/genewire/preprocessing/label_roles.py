"""The roles that a perturbation label can have, and the record of a label's meaning."""

from collections.abc import Mapping
from typing import NamedTuple

from genewire.io.readers.text_patterns import is_missing_value

PERTURBED = "perturbed"
CONTROL = "control"
EXCLUDED = "excluded"
NO_CALL_CONTROL_REASON = "no call, and no named controls"
NO_CALL = "no call"  # becomes CONTROL or EXCLUDED, once the other labels are known
UNRESOLVED = "unresolved"


class LabelMeaning(NamedTuple):
    """The role and the perturbed genes of a label, or of one of its parts."""

    role: str
    genes: Mapping[str, int] = {}  # gene → -1 for down, +1 for up, or 0 if the label does not say
    reason: str = ""
    keep_names: tuple[str, ...] = ()  # if unresolved: the names that --keep would make genes


def normalize_label(label: str) -> str:
    """Return the empty label for every spelling of a missing value, and any other label unchanged."""
    return "" if is_missing_value(label) or label == "*" else label
