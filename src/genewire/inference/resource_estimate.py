"""The time and memory that a fit will need, and the check that refuses a fit beyond the limits."""

import math
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_count
from genewire._util.memory import get_memory_limit_mb, get_process_limits
from genewire.core.dataset import Size
from genewire.methods.base import Cost, Method, evaluate_flag
from genewire.methods.plugins import is_plugin

MAX_SECONDS = 24 * 3600  # a longer fit is refused
# The smaller problems that the error message suggests stay within this time and fraction of the memory.
TARGET_SECONDS = 3600
TARGET_MEMORY_FRACTION = 0.8
LONG_FIT_SECONDS = 60  # the estimate of a longer fit names the method's `fast_parameters`
INTERPRETER_MB = 100
NORMALIZATION_MB_PER_VALUE = 16e-6  # 16 bytes, or two float64 copies, per expression value
SECONDS_BY_UNIT = {"years": 365 * 86400, "days": 86400, "hours": 3600, "minutes": 60}


@dataclass(frozen=True)
class ResourceEstimate:
    """The estimated wall time and peak memory of fitting a method to data of one size.

    Attributes:
        method: The method to fit.
        parameters: Its resolved parameters.
        size: The size of the data set.
        cores: The number of CPU cores.
        on_gpu: Whether the method runs on a GPU.
        fit_count: The number of fits, including refits, in units of a fit to the whole data set.
        has_prior: Whether a prior is learned from, which happens once.
        normalization_densifies: Whether the normalization makes sparse values an array.
        has_organism: Whether public evidence is added, which happens once.
        perturbed_count: The number of perturbed genes.
        estimate_extra_seconds: Returns the caller's wall time between the fits, for a size and a core count.
        extra_memory_mb: Memory that the caller holds during the fits.
    """

    method: Method
    parameters: Mapping[str, Any]
    size: Size
    cores: int
    on_gpu: bool = False
    fit_count: float = 1
    has_prior: bool = False
    normalization_densifies: bool = False
    perturbed_count: int = 0
    estimate_extra_seconds: Callable[[Size, int], float] = lambda size, cores: 0
    extra_memory_mb: float = 0
    has_organism: bool = False

    @property
    def seconds(self) -> float:
        """The wall time of all fits."""
        overhead_seconds = self._prior_cost.cpu_seconds + self.fit_count * self._perturbation_cost.cpu_seconds
        overhead_seconds += self.estimate_extra_seconds(self.size, self.cores)
        if self.on_gpu and self.method.gpu_seconds:
            return overhead_seconds + self.fit_count * self.method.gpu_seconds(self.size, **self.parameters)
        return overhead_seconds + self.fit_count * self._method_cost.cpu_seconds / self.cores

    @property
    def memory_mb(self) -> float:
        """The peak memory of the process, in megabytes."""
        sign_matrix_mb = 1e-6 * self.size.regulator_count * self.size.gene_count  # int8
        normalization_mb = 0.0
        if self.normalization_densifies and self._is_streaming:  # other methods' costs include the array
            normalization_mb = NORMALIZATION_MB_PER_VALUE * self.size.sample_count * self.size.gene_count
        return (
            INTERPRETER_MB
            + sign_matrix_mb
            + self._prior_cost.memory_mb
            + normalization_mb
            + self._perturbation_cost.memory_mb
            + self._method_cost.memory_mb
            + self.extra_memory_mb
        )

    @property
    def _is_streaming(self) -> bool:
        return evaluate_flag(self.method.supports_streaming, self.parameters)

    @property
    def _method_cost(self) -> Cost:
        return self.method.cost(self.size, **self.parameters)

    @property
    def _prior_cost(self) -> Cost:
        return estimate_knowledge_cost(self.size, int(self.has_prior), self.has_organism)

    @property
    def _perturbation_cost(self) -> Cost:
        return estimate_perturbation_cost(self.size, self.perturbed_count)

    def __str__(self) -> str:
        if is_plugin(self.parameters):
            return "at a cost that is not known"
        if self.seconds > LONG_FIT_SECONDS:
            return ". ".join([self._describe_cost(), *self._suggest_fast_parameters()]).removesuffix(".")
        return self._describe_cost()

    def _describe_cost(self) -> str:
        hardware = "a GPU" if self.on_gpu else format_count(self.cores, "core")
        return f"about {format_duration(self.seconds)} on {hardware}, and {self.memory_mb / 1000:.1f} GB"

    def check_resource_limits(self, override_hint: str) -> None:
        """Refuse a fit that would exceed MAX_SECONDS or the usable memory.

        Args:
            override_hint: The instruction for skipping this check, such as "pass --force".

        Raises:
            GenewireError: A limit is exceeded. The message suggests smaller problems and other hardware.
        """
        usable_mb = get_usable_memory_mb()
        if self.seconds <= MAX_SECONDS and self.memory_mb <= usable_mb:
            return
        size = self.size
        memory_limit = f", of the {usable_mb / 1000:.1f} GB here" if self.memory_mb > usable_mb else ""
        suggestions = " ".join(self._suggest_alternatives(usable_mb))
        raise GenewireError(
            f"{self.method.name} on {size.regulator_count:,} regulators × {size.gene_count:,} genes × "
            f"{size.sample_count:,} samples would take {self._describe_cost()}{memory_limit}. {suggestions} "
            f"To run it all the same, {override_hint}."
        )

    def _suggest_alternatives(self, usable_mb: float) -> list[str]:
        """Return a sentence for each way to make the fit feasible."""
        sentences = self._suggest_fast_parameters()
        if size_reductions := self._suggest_size_reductions(usable_mb):
            sentences.append(f"Within an hour here: {', or '.join(size_reductions)}.")
        if self.method.gpu_seconds and not self.on_gpu:
            sentences.append(f"A GPU would take about {format_duration(replace(self, on_gpu=True).seconds)}.")
        if self.size.exceeds_dense_limit and (self.normalization_densifies or not self._is_streaming):
            sentences.append("The default method, without --normalize, takes any number of cells.")
        if self.method.split_axis:
            sentences.append(
                "A cluster can run it in parallel: list it under `datasets:` for "
                "`genewire run --profile slurm`."
            )
        return sentences

    def _suggest_fast_parameters(self) -> list[str]:
        """Return a sentence on the method's `fast_parameters`, or none if they are in use."""
        if self.method.fast_parameters.items() <= self.parameters.items():
            return []
        fast_estimate = replace(self, parameters={**self.parameters, **self.method.fast_parameters})
        values = self.method.fast_parameters.items()
        options = " ".join(f"--set {name}={value}" for name, value in values)
        config_keys = ", ".join(f"methods.{self.method.name}.{name}" for name, _ in values)
        duration = format_duration(fast_estimate.seconds)
        return [f"With {options} ({config_keys} in a workflow) it would take about {duration}."]

    def _suggest_size_reductions(self, usable_mb: float) -> list[str]:
        """Return a phrase for each of fewer regulators, genes and cells that meets the targets by itself."""
        size = self.size

        def find_max_count(current_count: int, resize: Callable[[int], Size]) -> int:
            def exceeds_target(count: int) -> bool:
                estimate = replace(self, size=resize(count))
                max_memory_mb = TARGET_MEMORY_FRACTION * usable_mb
                return estimate.seconds > TARGET_SECONDS or estimate.memory_mb > max_memory_mb

            return _round_down_to_two_digits(bisect_right(range(1, current_count), False, key=exceeds_target))

        def resize_genes(count: int) -> Size:
            return size._replace(gene_count=count + 1, regulator_count=min(count, size.regulator_count))

        regulator_count = find_max_count(
            size.regulator_count, lambda count: size._replace(regulator_count=count)
        )
        gene_count = find_max_count(size.gene_count, resize_genes)
        cell_count = find_max_count(size.sample_count, lambda count: size._replace(sample_count=count))
        phrases = []
        if regulator_count:
            phrases.append(f"a list of {regulator_count:,} regulators (--regulators)")
        if gene_count >= self.method.min_genes:
            phrases.append(f"the {gene_count:,} most variable genes (--top-genes)")
        if size.exceeds_dense_limit and cell_count >= self.method.min_samples:
            phrases.append(f"{cell_count:,} random cells (--max-cells)")
        return phrases


def get_usable_memory_mb() -> float:
    """Return the lowest limit on this process's resident memory.

    A `ulimit` also counts mapped address space that is not resident, so that is subtracted from it.
    """
    import psutil

    usage = psutil.Process().memory_info()
    limits_mb = [get_memory_limit_mb()]
    for usage_field, limit_bytes in get_process_limits().items():
        non_resident_bytes = max(getattr(usage, usage_field) - usage.rss, 0)
        limits_mb.append((limit_bytes - non_resident_bytes) / 1e6)
    return min(limits_mb)


def estimate_perturbation_cost(size: Size, perturbed_count: int) -> Cost:
    """Return the cost of the responses to `perturbed_count` genes, on one core; fitted to measurements.

    The values are held as an array, twice; the responses take five matrices, and the new scores one.
    """
    if not perturbed_count:
        return Cost(0, 0)
    value_count = size.sample_count * size.gene_count
    response_count = min(perturbed_count, size.sample_count) * size.gene_count
    pair_count = size.regulator_count * size.gene_count
    return Cost(
        5e-8 * value_count + 2e-7 * response_count + 5e-8 * pair_count,
        8e-6 * value_count + 40e-6 * response_count + 9e-6 * pair_count,
    )


def estimate_knowledge_cost(size: Size, prior_fit_count: int, has_organism: bool) -> Cost:
    """Return the cost of learning from a prior `prior_fit_count` times, and of adding public evidence."""
    learning_cost = estimate_learning_cost(size) if prior_fit_count else Cost(0, 0)
    evidence_cost = estimate_evidence_cost(size) if has_organism else Cost(0, 0)
    return Cost(
        prior_fit_count * learning_cost.cpu_seconds + evidence_cost.cpu_seconds,
        learning_cost.memory_mb + evidence_cost.memory_mb,
    )


def estimate_evidence_cost(size: Size) -> Cost:
    """Return the cost of ranking with public evidence that is cached, on one core; fitted to measurements."""
    pair_count = size.regulator_count * size.gene_count
    component_cost = _estimate_component_cost(size)
    return Cost(
        2 + 2e-7 * pair_count + component_cost.cpu_seconds,
        200 + 0.01 * size.gene_count + 10e-6 * pair_count + component_cost.memory_mb,
    )


def estimate_learning_cost(size: Size) -> Cost:
    """Return the cost of learning from a prior as large as CollecTRI, on one core; fitted to measurements."""
    pair_count = size.regulator_count * size.gene_count
    seconds = size.gene_count * min(size.gene_count, 10_000) * 6e-8 + pair_count * 1e-7
    memory_mb = 0.02 * size.gene_count + 8e-6 * pair_count  # the probabilities, and the damped scores
    component_cost = _estimate_component_cost(size)
    return Cost(seconds + component_cost.cpu_seconds, memory_mb + component_cost.memory_mb)


def _estimate_component_cost(size: Size) -> Cost:
    """Return the cost of `compute_gene_components`."""
    value_count = size.sample_count * size.gene_count
    if size.exceeds_dense_limit:
        return Cost(value_count * 5e-8, 0.02 * size.gene_count)
    return Cost(value_count * 1.5e-7, 12e-6 * value_count)


def format_duration(seconds: float) -> str:
    """Return `seconds` in the largest unit of which it has at least 2, such as "36 hours" or "90 s"."""
    for unit, unit_seconds in SECONDS_BY_UNIT.items():
        if seconds >= 2 * unit_seconds:
            return f"{seconds / unit_seconds:,.0f} {unit}"
    return f"{math.ceil(seconds)} s"


def _round_down_to_two_digits(count: int) -> int:
    """Return `count` rounded down to two significant digits, which is the precision of the estimates."""
    step = 10 ** max(len(str(count)) - 2, 0)
    return count // step * step
