"""The single path from a data set to scores, for Python, the command line, the workflow and all refits."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from genewire._util.arrays import Ints
from genewire._util.parallel import ProgressCallback
from genewire.core.dataset import Dataset
from genewire.core.notes import Note
from genewire.core.scores import Scores
from genewire.inference.resource_estimate import ResourceEstimate
from genewire.methods import configure_method
from genewire.methods.base import Method, Problem
from genewire.methods.devices import DEVICES, choose_gpu
from genewire.methods.fitting import check_data, fit_problems, get_method_notes
from genewire.methods.normalization import NORMALIZATIONS, SPARSE_NORMALIZATIONS
from genewire.parameters import parse_core_count, parse_setting

# Score matrices with more entries (regulators × genes) are computed in single precision.
MAX_DOUBLE_PRECISION_REFIT_ENTRIES = 10**6  # for a refit
MAX_DOUBLE_PRECISION_PRIOR_ENTRIES = 10**8  # for a fit with a prior
MAX_BATCH_VALUES = 2**23  # expression values and scores of the problems that a method fits as one batch


@dataclass(frozen=True)
class Inference:
    """A method with validated settings. It is created before any data is read, so that a typo fails early.

    Attributes:
        method: The method to fit.
        parameters: All of its parameters, with defaults filled in.
        normalization: A key of NORMALIZATIONS.
        seed: The seed of the main fit.
        cores: The maximum number of threads.
        device: One of DEVICES.
        ignores_perturbations: Whether to return the method's scores without the responses to perturbations.
        is_refit: Whether only the scores are needed, so that `Scores.responses` is not computed.
        precision: The floating-point type that the method computes in.
        original_sample_count: As in `Problem`.
    """

    method: Method
    parameters: dict[str, Any]
    normalization: str
    seed: int
    cores: int
    device: str
    ignores_perturbations: bool = False
    is_refit: bool = False
    precision: type[np.floating] = np.float64
    original_sample_count: int = 0

    @classmethod
    def from_settings(
        cls,
        method: str,
        parameters: Mapping[str, Any],
        normalization: str | None = None,
        seed: int = 0,
        cores: int | None = None,
        device: str = "auto",
    ) -> "Inference":
        """Validate a user's settings, and fill in the defaults.

        Args:
            method: The name of a built-in method or a plug-in.
            parameters: The method parameters that differ from their defaults.
            normalization: A key of NORMALIZATIONS; by default, the method's.
            seed: A non-negative integer.
            cores: The maximum number of threads; by default, all available cores.
            device: One of DEVICES.

        Raises:
            GenewireError: A setting is unknown or out of range.
        """
        method_record, resolved_parameters = configure_method(method, parameters)
        if normalization is None:
            normalization = method_record.normalization
        return cls(
            method=method_record,
            parameters=resolved_parameters,
            normalization=parse_setting("normalize", normalization, choices=tuple(NORMALIZATIONS)),
            seed=parse_setting("seed", seed, kind=int, at_least=0, below=2**63),
            cores=parse_core_count(cores),
            device=parse_setting("device", device, choices=DEVICES),
        )

    @cached_property
    def on_gpu(self) -> bool:
        """Whether the method will run on a GPU."""
        return self.method.gpu_seconds is not None and choose_gpu(self.device) is not None

    def configure_for_refits(self, dataset: Dataset) -> "Inference":
        """Return the settings for refitting subsamples or surrogates of `dataset`.

        A refit's scores are only compared with a threshold, so large steady-state problems use single
        precision, which is twice as fast.
        """
        is_large = _count_score_entries(dataset) > MAX_DOUBLE_PRECISION_REFIT_ENTRIES
        precision = np.float32 if is_large and dataset.timeline is None else self.precision
        return replace(self, precision=precision, is_refit=True, original_sample_count=len(dataset.values))

    def estimate_resources(self, dataset: Dataset, fit_count: float = 1) -> ResourceEstimate:
        """Return the time and memory of `fit_count` fits to `dataset`.

        Raises:
            GenewireError: The method does not accept this data set.
        """
        check_data(self.method, self.parameters, dataset)
        return ResourceEstimate(
            method=self.method,
            parameters=self.parameters,
            size=dataset.size,
            cores=self.cores,
            on_gpu=self.on_gpu,
            fit_count=fit_count,
            has_prior=dataset.prior is not None,
            has_organism=dataset.organism is not None,
            normalization_densifies=self.normalization not in SPARSE_NORMALIZATIONS,
            perturbed_count=len(np.unique(dataset.perturbations.columns)),
        )

    def collect_notes(self, dataset: Dataset) -> tuple[Note, ...]:
        """Return the notes of `dataset` together with the method's notes on it."""
        return get_method_notes(self.method, self.parameters, dataset)

    def fit(
        self,
        runs: Iterable[tuple[Dataset, int]],
        progress: ProgressCallback = lambda fraction: None,
        block: tuple[int, int] | None = None,
    ) -> Iterator[Scores]:
        """Fit the method to each data set, with only one batch of them in memory at a time.

        Args:
            runs: Pairs of a data set and its seed.
            progress: Receives each fraction of a fit as it completes.
            block: The index of one block of genes and the number of blocks, for a method that can split
                its genes among jobs. By default, all genes are fitted.

        Yields:
            The scores of each run, in order.
        """
        problems = (self._build_problem(dataset, seed, progress, block) for dataset, seed in runs)
        for first_problem in problems:
            batch = [first_problem]
            if self.method.fit_batch:
                score_count = len(first_problem.regulators) * len(first_problem.targets)
                value_count = first_problem.expression.values.size + score_count
                batch += islice(problems, MAX_BATCH_VALUES // value_count)
            # Unlike a loop variable, `map` holds no reference to a result while the next one is computed.
            yield from map(
                self.apply_perturbations,
                fit_problems(self.method, batch, self.parameters, self.normalization),
                [problem.expression for problem in batch],
            )

    def _build_problem(
        self, dataset: Dataset, seed: int, progress: ProgressCallback, block: tuple[int, int] | None
    ) -> Problem:
        axes = get_block_axes(dataset, self.method, block)
        precision = self.precision
        if dataset.prior is not None and _count_score_entries(dataset) > MAX_DOUBLE_PRECISION_PRIOR_ENTRIES:
            # Learning from a prior needs additional memory, and keeps only single precision anyway.
            precision = self.configure_for_refits(dataset).precision
        return Problem(
            dataset,
            axes["regulators"],
            axes["targets"],
            seed,
            self.cores,
            self.device,
            progress,
            precision,
            self.original_sample_count,
        )

    def apply_perturbations(self, scores: Scores, dataset: Dataset) -> Scores:
        """Return the method's `scores` combined with the responses to any perturbations of `dataset`."""
        if self.ignores_perturbations or dataset.perturbed is None:
            return scores
        from genewire.inference.perturbation_scores import combine_with_perturbations

        return combine_with_perturbations(
            scores, dataset, rescore=not self.method.takes_perturbed, is_refit=self.is_refit
        )


def get_block_axes(dataset: Dataset, method: Method, block: tuple[int, int] | None) -> dict[str, Ints]:
    """Return the gene indices of the "regulators" and "targets" of `block`, which is (index, block count).

    Without `block`, or for a method without a `split_axis`, both are complete.
    """
    axes = {"regulators": dataset.regulator_indices, "targets": np.arange(len(dataset.genes))}
    if block and method.split_axis:
        block_index, block_count = block
        axes[method.split_axis] = np.array_split(axes[method.split_axis], block_count)[block_index]
    return axes


def _count_score_entries(dataset: Dataset) -> int:
    return len(dataset.regulator_indices) * len(dataset.genes)
