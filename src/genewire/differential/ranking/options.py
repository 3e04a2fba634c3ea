"""The options of a regulator ranking, beside those for reading the data."""

from dataclasses import dataclass
from typing import Any

from genewire._util.errors import GenewireError, prefix_errors
from genewire.io.readers.labels import format_labels
from genewire.preprocessing.options import CONTRAST_OPTIONS, MAX_Q, to_tuple

TREND_POLICIES = ("auto", "yes", "no")
RANKING_DATA_OPTIONS = [
    name for name in CONTRAST_OPTIONS if name not in ("prior", "reference", "time", "series", "top_genes")
]


@dataclass(frozen=True)
class RankingOptions:
    """The arguments of the same names of `genewire.rank_regulators`, validated on construction."""

    control: Any = None  # stored as a string, formatted as the labels are
    within: Any = None
    network: Any = None
    trend: str = "auto"
    max_q: float = MAX_Q.default
    exclude_groups: Any = ()  # one label or several; they are stored as a tuple of strings
    allow_confounding: bool = False

    def __post_init__(self) -> None:
        if self.trend not in TREND_POLICIES:
            raise GenewireError(f"--trend takes {' or '.join(TREND_POLICIES)}, not {self.trend!r}")
        if self.control is not None:
            object.__setattr__(self, "control", format_labels([self.control])[0])
        object.__setattr__(self, "exclude_groups", tuple(format_labels(to_tuple(self.exclude_groups))))
        with prefix_errors("max_q: "):
            object.__setattr__(self, "max_q", MAX_Q.parse(self.max_q))  # The dataclass is frozen.
