"""The record of a finished analysis."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any, NamedTuple

import pandas as pd

from genewire.analysis.drivers import Driver
from genewire.analysis.options import PERMUTATION_TEST
from genewire.analysis.prior_validation import PriorCheck
from genewire.analysis.recommendation import Recommendation
from genewire.core.dataset import Dataset
from genewire.core.edge_table import MIN_PROBABILITY, build_regulons
from genewire.evaluate.reference import Accuracy
from genewire.inference.run import Inference
from genewire.methods.reported_parameters import get_reported_parameters

NO_PRIOR_CONTROL = "control_no_prior"  # the key in `Assessment.accuracy` of the main method without the prior
REPORTED_PACKAGES = ("genewire", "snakemake", "numpy", "jax", "numba")


class MethodDescription(NamedTuple):
    """A method and its settings, as a report shows them."""

    name: str
    summary: str
    citation: str
    parameters: Mapping[str, Any]  # only those that have an effect
    normalization: str

    @classmethod
    def from_inference(cls, name: str, inference: Inference, timed: bool) -> "MethodDescription":
        """Return the description of `inference`, under the user's `name`, for data that may be `timed`."""
        method = inference.method
        parameters = get_reported_parameters(method, inference.parameters, timed)
        return cls(name, method.summary, method.citation, parameters, inference.normalization)


@dataclass(frozen=True)
class Assessment:
    """All results of an analysis as plain data, which the report only presents."""

    name: str
    dataset: Dataset
    seed: int
    methods: Sequence[MethodDescription]  # the first is the main method, which gave `edges`
    signed: bool  # whether the signs of the edges come from the main method's scores
    lag: int  # time points from regulator to target
    edges: pd.DataFrame  # the columns of edges.tsv for all analyzed edges, strongest first
    top: int | None  # how many of them edges.tsv lists; None for all
    unanalysed_edge_count: int  # edges that are weaker than those in `edges`
    drivers: Mapping[int, Driver]  # by row of `edges`, for the supported or selected edges
    subsamples: int  # the number of subsamples
    subsampling: str  # the description of one subsample
    support_top: int  # support is the fraction of subsamples in which an edge is among this many top pairs
    min_support: float
    max_q: float
    q_value_description: str  # a few sentences on the test and what it controls
    agreement: pd.DataFrame  # methods × methods: the overlap of their `support_top` strongest pairs
    instability: pd.DataFrame  # method, source (seed, samples, normalization), instability in [0, 1], two_sd
    # Accuracy in simulation: method, simulator, genes, samples, precision, recall, aupr, and *_two_sd
    advice: pd.DataFrame
    advice_note: str  # the description of those simulations
    recommendation: Recommendation
    accuracy: Mapping[str, Accuracy]  # by method; empty without a reference
    selected_accuracy: Mapping[str, float]  # from `compute_selection_metrics`; empty without a reference
    failures: Mapping[str, str]  # by plug-in method, the reason
    versions: Mapping[str, str]  # by package
    prior_check: PriorCheck | None = None  # None without a prior
    calibrated: bool = False  # whether probabilities were learned from the prior
    min_probability: float = MIN_PROBABILITY
    q_value_test: str = PERMUTATION_TEST  # the name of the test that ran; never "auto"
    # If `edges` is ranked with public evidence: `support` and `selected` in the order of the method's scores.
    method_ranking: pd.DataFrame | None = None
    new_targets: pd.DataFrame | None = None  # the best of each regulator; None without an organism or a prior

    @property
    def edges_by_method_score(self) -> pd.DataFrame:
        """The `support` and `selected` of the edges, in an order that public evidence has not changed."""
        return self.edges if self.method_ranking is None else self.method_ranking

    @property
    def listed_edges(self) -> pd.DataFrame:
        """The rows of `edges` that edges.tsv lists."""
        return self.edges.iloc[: self.top]

    @property
    def regulators(self) -> list[str]:
        """The names of the candidate regulators."""
        return [self.dataset.genes[column] for column in self.dataset.regulator_indices]

    def build_regulons(self) -> pd.DataFrame:
        """Return the selected edges, and those of a prior that the data supports: source, target, weight."""
        return build_regulons(self.edges, self.regulators, self.dataset.prior if self.calibrated else None)


def get_package_versions() -> dict[str, str]:
    """Return the versions of Python and of those `REPORTED_PACKAGES` that are installed."""
    versions = {name: version(name) for name in REPORTED_PACKAGES if find_spec(name)}
    return versions | {"Python": platform.python_version()}
