"""The interface of a method: its input (`Problem`), its record (`Method`) and its cost estimate (`Cost`)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import ProgressCallback
from genewire.core.dataset import Dataset
from genewire.core.notes import Note
from genewire.parameters import Parameter


@dataclass(frozen=True)
class Problem:
    """The input of one fit. The scores must depend neither on `cores` nor on how the genes are split.

    Attributes:
        expression: The normalized data set.
        regulators: Ascending gene indices, which are the rows of the score matrix.
        targets: Ascending gene indices, which are its columns. They are all genes, unless the method's
            `split_axis` is "targets".
        seed: The seed of a stochastic method.
        cores: The maximum number of threads.
        device: "auto", "cpu" or "gpu".
        progress: Takes the fraction of the fit that was completed since its previous call.
        precision: With float32, a method may compute and return its scores in single precision.
        original_sample_count: For a refit, the sample count of the data set that `expression` is drawn from,
            so that a method can make the approximations that it made there. Otherwise 0.
    """

    expression: Dataset
    regulators: Ints
    targets: Ints
    seed: int = 0
    cores: int = 1
    device: str = "auto"
    progress: ProgressCallback = lambda fraction: None
    precision: type[np.floating] = np.float64
    original_sample_count: int = 0


class Cost(NamedTuple):
    """The estimated resources of one fit on a CPU, excluding the interpreter's startup."""

    cpu_seconds: float
    memory_mb: float


Flag = bool | Callable[..., bool]  # a constant, or a function of the method's parameters


@dataclass(frozen=True)
class Method:
    """A method's functions and properties. Each function takes the method's parameters as keywords.

    Attributes:
        summary: A one-line description for the user.
        citation: The method's publication.
        fit: `fit(problem, **parameters)` returns scores as regulators × targets, with 0 for self-edges.
            A time-varying method returns one such matrix per distinct time, in ascending order of time.
        cost: `cost(size, **parameters)` estimates the resources of one fit.
        directed: Whether a → b and b → a are different edges.
        normalization: The normalization that is applied unless the caller selects another.
        name: The method's name, which the registry sets.
        code_modules: The modules that, with their imports, determine the scores. The registry sets them.
        parameters: The parameter declarations by name.
        is_ensemble: Whether it combines the scores of the methods in its parameter `methods`.
        signed: Whether a score's magnitude is the edge's strength, and its sign that of the association.
        stochastic: Whether the scores depend on the seed.
        needs_time: Whether the data must be a time series.
        takes_prior: Whether it uses a prior itself, in which case its scores are not combined with one.
        takes_perturbed: The same, for perturbations.
        supports_streaming: Whether it reads the values in blocks, so that sparse storage is not densified.
        keeps_sample_order: Whether it gets the samples in input order instead of the canonical order.
        required_package: An optional dependency that must be installed.
        min_time_steps: For a method that also runs without times, returns the number of transitions
            between time points from which it uses them, or None if it never does.
        notes: `notes(dataset, **parameters)` returns the data set's notes, amended for this method.
        min_samples: The smallest valid number of samples.
        min_genes: The smallest valid number of genes.
        split_axis: The axis of the score matrix whose blocks can be fitted in separate jobs.
        gpu_seconds: `gpu_seconds(size, **parameters)` estimates one fit on a GPU, if the method can use one.
        lag: Returns the number of time points from a regulator to its effect, which edge signs use.
        fit_batch: `fit_batch(problems, **parameters)` fits problems of equal shape at once, with the same
            scores as `fit`.
        fast_parameters: Parameter values that make a fit much faster. The estimate of a long fit names them.
    """

    summary: str
    citation: str
    fit: Callable[..., Floats]
    cost: Callable[..., Cost]
    directed: Flag
    normalization: str = "none"
    name: str = ""
    code_modules: tuple[str, ...] = ()
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    is_ensemble: bool = False
    signed: bool = False
    stochastic: bool = False
    needs_time: Flag = False
    takes_prior: bool = False
    takes_perturbed: bool = False
    supports_streaming: Flag = False
    keeps_sample_order: bool = False
    required_package: str | None = None
    min_time_steps: Callable[..., int | None] = lambda **parameters: None
    notes: Callable[..., tuple[Note, ...]] = lambda dataset, **parameters: dataset.notes
    min_samples: int = 3
    min_genes: int = 3
    split_axis: Literal["regulators", "targets"] | None = None
    gpu_seconds: Callable[..., float] | None = None
    lag: Callable[..., int] = lambda **parameters: 0
    fit_batch: Callable[..., list[Floats]] | None = None
    fast_parameters: Mapping[str, object] = field(default_factory=dict)


def evaluate_flag(flag: Flag, parameters: Mapping[str, object]) -> bool:
    """Return the value of a property such as `Method.directed` for the method's `parameters`."""
    return flag(**parameters) if callable(flag) else flag
