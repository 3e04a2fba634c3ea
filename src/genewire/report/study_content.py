"""The input records of the report of a run's studies."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from genewire.studies.study import Study


@dataclass(frozen=True)
class StudyOutput:
    """A study's table, or its figure and the numbers behind it."""

    name: str  # in the config
    kind: str
    study: Study
    table: pd.DataFrame
    png: Path | None = None
    pdf: Path | None = None
    original: str = ""  # its name in the paper, such as "Figure 2"
    sizes: tuple[str, str] | None = None  # the sizes of the networks in this run, and in the paper

    @property
    def heading(self) -> str:
        return self.original or self.name

    @property
    def anchor(self) -> str:
        """The HTML id of this output, such as "figure-2"."""
        words = re.findall(r"\w+", self.original.replace("'s", "").lower())
        return "-".join(words or ["study", self.name])


@dataclass(frozen=True)
class StudyReportContent:
    """The figures, tables and texts of one run."""

    scale: str  # the name that the config gives it
    outputs: Sequence[StudyOutput]
    metrics: pd.DataFrame  # the contents of metrics.tsv
    scorecard: pd.DataFrame | None = None
    failures: pd.DataFrame | None = None  # method, reason, log
    paragraph: Sequence[str] = ()  # the parts of the methods section
    terms: Sequence[Sequence[str]] = ()  # each simulator's name and meaning
    altered: Sequence[str] = ()  # methods and topologies that are not set as the RegnANN paper states
    versions: Mapping[str, str] = field(default_factory=dict)
