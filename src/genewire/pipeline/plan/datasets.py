"""Plan the jobs of a data set in files: its import, its networks, their export and scoring, and analyses."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from genewire._util.errors import GenewireError, prefix_errors
from genewire.analysis.options import get_analyzed_edge_count
from genewire.analysis.parts import (
    BASELINE_METHODS,
    estimate_total_fit_count,
    list_parts,
)
from genewire.analysis.q_value_tests import create_test_notes, select_q_value_test
from genewire.analysis.scenarios import select_simulators
from genewire.core.dataset import MAX_DENSE_SAMPLE_COUNT, Size
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note, serialize_notes
from genewire.core.signs import MAX_CORRELATION_SAMPLE_COUNT
from genewire.inference.resource_estimate import ResourceEstimate, estimate_knowledge_cost
from genewire.io.writers.text_formats import check_gene_names
from genewire.methods import DEFAULT_METHOD
from genewire.methods.fitting import check_data, get_method_notes
from genewire.pipeline.job import Job, Output
from genewire.pipeline.plan.contrast import add_contrast_job
from genewire.pipeline.plan.inference import InferencePlanner
from genewire.pipeline.plan.jobs import find_report_assets
from genewire.pipeline.plan.organisms import add_organism_fetch
from genewire.pipeline.plan.parsing import parse_dataset_cached
from genewire.pipeline.plan.ranking import add_ranking_jobs, is_ranked
from genewire.pipeline.plan.schema import DatasetConfig
from genewire.pipeline.plan.stages import MB_PER_FLOAT64, ExpressionFile, StagePlanner
from genewire.pipeline.plan.variants import MethodVariant, resolve_method
from genewire.preprocessing.options import FILE_OPTIONS, OPTIONS, DataOptions, select_data_options

# The file extension of each output format whose name is not its extension.
EXTENSIONS = {
    "hdf5": "h5",
    "beeline": "beeline.tsv",
    "dream": "dream.tsv",
    "decoupler": "decoupler.tsv",
    "new-targets": "new-targets.tsv",
}
EDGE_LEVEL_PARTS = ("support", "q_values")  # the parts of an analysis that have one value per edge
# A data set that is ranked gets a network too only if it sets one of these keys.
NETWORK_KEYS = {
    *("compare", "analyze", "activity", "reference", "prior"),
    *("perturbed", "formats", "top", "normalize", "top_genes"),
}
ANALYSIS_PRIOR_FIT_COUNT = 4  # an analysis learns from the prior again for each fold of its check


def add_dataset_jobs(stages: StagePlanner, name: str, dataset_config: DatasetConfig) -> None:
    """Parse the entry `name` under the config's `datasets`, and add every job that it asks for."""
    key = f"datasets.{name}"
    if dataset_config.expression is None and dataset_config.signature is None:
        raise GenewireError(f"{key}.expression: this key is required")
    options = DataOptions(**select_data_options(dict(dataset_config)))
    with prefix_errors(f"{key}: "):
        add_ranking_jobs(stages.plan, name, dataset_config, options)
    if _needs_network(dataset_config):
        _add_network_jobs(stages, name, dataset_config, options)
    with prefix_errors(f"{key}: "):
        add_contrast_job(stages.plan, name, dataset_config, options)


def _needs_network(dataset_config: DatasetConfig) -> bool:
    """Return whether the data set has no ranking of regulators, or a value for one of NETWORK_KEYS."""
    network_keys = NETWORK_KEYS & dataset_config.model_fields_set
    return not is_ranked(dataset_config) or any(getattr(dataset_config, key) for key in network_keys)


def _add_network_jobs(
    stages: StagePlanner, name: str, dataset_config: DatasetConfig, options: DataOptions
) -> None:
    """Add the jobs that infer the data set's networks, and those that use them."""
    plan = stages.plan
    key = f"datasets.{name}"
    with prefix_errors(f"{key}: "):
        metadata, parsed_path = parse_dataset_cached(dataset_config.expression, options, plan.digests)
        for output_format in dataset_config.formats:
            check_gene_names(metadata.genes, output_format)
    files = dataset_config.model_dump(include={"reference", "network"}, exclude_none=True)
    planner = DatasetPlanner(
        stages, name, dataset_config, metadata.size, files | {"parsed": str(parsed_path)}
    )

    networks: list[tuple[MethodVariant, Output]] = []
    for index, method_name in enumerate(_list_method_names(dataset_config, metadata.size)):
        variant = resolve_method(stages.config, method_name)
        with prefix_errors(f"{key}."):
            scores = planner.add_scores(variant)
        with prefix_errors(f"{key}: "):
            check_data(variant.method, variant.parameters, metadata)
        networks.append((variant, scores))
        if not dataset_config.force:
            parts = list_parts(is_main=index == 0) if dataset_config.analyze else []
            with prefix_errors(f"{key}: "):
                plan.estimates[name, method_name] = planner.estimate_resources(
                    variant, parts, extra_fit_count=1
                )
        for output_format in dataset_config.formats:
            planner.add_export(method_name, scores, output_format, metadata.notes)
        if dataset_config.reference:
            planner.add_reference_scoring(method_name, scores)

    main_variant, main_scores = networks[0]
    notes = get_method_notes(main_variant.method, main_variant.parameters, metadata)
    if dataset_config.analyze:
        with prefix_errors(f"{key}: "):
            notes = (*notes, *create_test_notes(metadata, dataset_config.q_value_test))
    plan.notes += [f"{name}: {note}" for note in notes]
    if dataset_config.activity or (dataset_config.network and not is_ranked(dataset_config)):
        planner.add_activity(None if dataset_config.network else main_scores)
    if dataset_config.analyze:
        planner.add_analysis(networks, metadata.strip_directories_from_notes(dataset_config.expression).notes)


def _list_method_names(dataset_config: DatasetConfig, size: Size) -> list[str]:
    """Return `compare`, or the default method, which an analysis of dense data compares with baselines."""
    if dataset_config.compare:
        return dataset_config.compare
    if dataset_config.analyze and not size.exceeds_dense_limit:
        return [DEFAULT_METHOD, *BASELINE_METHODS]
    return [DEFAULT_METHOD]


@dataclass(frozen=True)
class DatasetPlanner:
    """Adds the jobs of one data set, which is a user's or a benchmark's.

    Attributes:
        stages: The planner of the shared stages, with the whole config and the plan.
        name: The name of the data set in paths.
        dataset_config: Its entry under `datasets`.
        size: Its size.
        files: The paths of a user's files, by role, such as `reference`.
        fetched: The outputs that hold a benchmark's files, by role.
    """

    stages: StagePlanner
    name: str
    dataset_config: DatasetConfig
    size: Size
    files: Mapping[str, str] = field(default_factory=dict)
    fetched: Mapping[str, Output] = field(default_factory=dict)

    @cached_property
    def data(self) -> ExpressionFile:
        """The imported data set. Its job does not read the reference, so no inference depends on that."""
        option_names = OPTIONS.keys() - {*FILE_OPTIONS, "regulators_in"}
        data_mb = MB_PER_FLOAT64 * self.size.sample_count * self.size.gene_count
        needs = {}
        if organism := self.dataset_config.organism:  # every job that reads its files comes after this one
            commercial_use = self.dataset_config.commercial_use
            needs["organism"] = add_organism_fetch(self.stages.plan, organism, commercial_use)
        job = Job(
            "import_data",
            self.name,
            settings={"options": {name: getattr(self.dataset_config, name) for name in option_names}},
            needs=needs,
            cpu_seconds=2 + data_mb / 10,
            memory_mb=1000 if self.size.exceeds_dense_limit else 200 + 4 * data_mb,
        )
        output = self._add_job_with_files(job, "parsed", "expression", "regulators", "prior")
        return ExpressionFile(output, f"datasets/{self.name}", self.size)

    def add_scores(self, variant: MethodVariant, normalization: str | None = None) -> Output:
        """Add the jobs that fit `variant` on the data set. `normalization` overrides the key `normalize`."""
        config = self.dataset_config
        normalization = normalization or config.normalize
        inference = InferencePlanner(self.stages, self.data, normalization, exact_seed=config.seed)
        return inference.add_scores(variant)

    def estimate_resources(
        self, variant: MethodVariant, parts: list[str], extra_fit_count: int = 0
    ) -> ResourceEstimate:
        """Return the cost on one core of the analysis `parts`, plus `extra_fit_count` fits of all data."""
        config = self.dataset_config
        part_fit_count = estimate_total_fit_count(parts, self.size, config.subsamples, config.q_value_test)
        dense_copy_mb = 0.0
        if "q_values" in parts and self.size.exceeds_dense_limit:
            bytes_per_value = select_q_value_test(self.size, config.q_value_test).dense_bytes_per_value
            dense_copy_mb = 1e-6 * bytes_per_value * self.size.sample_count * self.size.gene_count
        return ResourceEstimate(
            variant.method,
            variant.parameters,
            self.size,
            cores=1,
            on_gpu=self.stages.uses_gpu(variant),
            fit_count=part_fit_count + extra_fit_count,
            extra_memory_mb=dense_copy_mb,
        )

    def add_export(
        self, method_name: str, scores: Output, output_format: str, notes: tuple[Note, ...]
    ) -> None:
        """Add the job that writes a network in `output_format`."""
        # Only HDF5 stores notes. That on the reference is omitted, so that a new reference reruns no export.
        stored_notes = []
        if output_format == "hdf5":
            stored_notes = [note for note in notes if note.kind is not NoteKind.REFERENCE_MATCHED]
        name = f"{self.name}/{method_name}.{EXTENSIONS.get(output_format, output_format)}"
        settings = {
            "format": output_format,
            "top": self._max_edge_count,
            "notes": serialize_notes(stored_notes),
        }
        self.stages.plan.add_job(self._build_network_job("export", name, settings, {"scores": scores}))

    def add_activity(self, scores: Output | None) -> None:
        """Add the job that estimates activities from `scores` or, without them, from the key `network`."""
        settings = {"options": self._reference_options}
        job = self._build_network_job("activity", self.name, settings, {"scores": scores or []})
        self._add_job_with_files(job, "network")

    def add_reference_scoring(self, method_name: str, scores: Output | None) -> Output:
        """Add the job that scores a network. Without `scores`, it is a control that uses no expression."""
        labels = {
            "setting": self.data.dataset_name,
            "design": "reference",
            "topology": self.name,
            "simulator": "none",
            "genes": self.size.gene_count,
            "profiles": self.size.sample_count,
            "normalization": self.dataset_config.normalize or "own",
        }
        settings = {"labels": labels, "name": method_name, "options": self._reference_options}
        name = f"{self.name}/{method_name}"
        job = self._build_network_job("score_reference", name, settings, {"scores": scores or []})
        job = replace(job, seed=self.stages.derive_seed("score", self.name))
        return self._add_job_with_files(job, "reference")

    def add_analysis(self, networks: list[tuple[MethodVariant, Output]], notes: tuple[Note, ...]) -> None:
        """Add an analysis of the first of `networks`, in which the others serve for comparison."""
        parts = [
            self._add_analysis_part(part, variant, scores)
            for index, (variant, scores) in enumerate(networks)
            for part in list_parts(is_main=index == 0)
        ]
        settings = {
            **self.dataset_config.model_dump(include={"normalize", "max_q", "subsamples", "q_value_test"}),
            "top": self._max_edge_count,
            "notes": serialize_notes(notes),
            "options": self._reference_options,
        }
        needs = {"scores": [scores for _, scores in networks], "parts": parts}
        job = self._build_network_job(
            "analysis", self.name, settings, needs, len(networks), ANALYSIS_PRIOR_FIT_COUNT
        )
        self._add_job_with_files(replace(job, files=find_report_assets()), "reference")

    def _add_analysis_part(self, part: str, variant: MethodVariant, scores: Output) -> Output:
        config = self.dataset_config
        settings = variant.settings | {"part": part, "normalization": config.normalize}
        needs = {"expression": self.data.output}
        if part in EDGE_LEVEL_PARTS:
            settings["top"] = get_analyzed_edge_count(self._max_edge_count)
            needs["scores"] = scores
        if part == "support":
            settings["subsamples"] = config.subsamples
        if part == "q_values":
            settings["q_value_test"] = config.q_value_test
        if part == "advice":
            needs["scenarios"] = self._scenarios

        estimate = self.estimate_resources(variant, [part])
        job = Job(
            "assess",
            f"{self.name}/{variant.name}/{part}",
            settings=settings,
            needs=needs,
            files=variant.source_files,
            modules=variant.modules,
            seed=config.seed,
            cpu_seconds=1 + estimate.seconds,
            memory_mb=estimate.memory_mb + 2 * self._network_memory_mb,
            gpu_seconds=estimate.seconds if estimate.on_gpu else None,
        )
        return self.stages.plan.add_job(job)

    @cached_property
    def _scenarios(self) -> Output:
        """The simulated data that all methods' advice shares, since it takes longer than their fits."""
        job = Job(
            "scenarios",
            self.name,
            settings={"size": self.size},
            modules=tuple(f"genewire.simulate.{name}" for name in select_simulators(self.size)),
            seed=self.dataset_config.seed,
            cpu_seconds=15,
            memory_mb=200,
        )
        return self.stages.plan.add_job(job)

    def _add_job_with_files(self, job: Job, *roles: str) -> Output:
        """Add `job`, with those of the data set's files that have one of `roles` as further inputs."""
        needs = {role: output for role, output in self.fetched.items() if role in roles}
        files = {role: path for role, path in self.files.items() if role in roles}
        return self.stages.plan.add_job(
            replace(job, needs={**job.needs, **needs}, files={**job.files, **files})
        )

    def _build_network_job(
        self,
        rule: str,
        name: str,
        settings: dict[str, Any],
        needs: dict[str, Any],
        network_count: int = 1,
        prior_fit_count: int = 1,
    ) -> Job:
        """Return a job whose cost is that of ranking and signing networks, with any prior and evidence."""
        pair_count = self.size.regulator_count * self.size.gene_count
        seconds_per_pair = 5e-8 + 4e-11 * min(self.size.sample_count, MAX_CORRELATION_SAMPLE_COUNT)
        cpu_seconds = network_count * (5 + pair_count * seconds_per_pair)
        memory_mb = network_count * self._network_memory_mb
        has_prior = bool(self.dataset_config.prior or "prior" in self.fetched)
        has_organism = bool(self.dataset_config.organism)
        knowledge_cost = estimate_knowledge_cost(self.size, has_prior * prior_fit_count, has_organism)
        cpu_seconds += knowledge_cost.cpu_seconds
        memory_mb += knowledge_cost.memory_mb
        needs = needs | {"expression": self.data.output}
        return Job(rule, name, settings, needs, cpu_seconds=cpu_seconds, memory_mb=memory_mb)

    @property
    def _network_memory_mb(self) -> float:
        """The memory that holds one network and the dense part of the expression."""
        dense_sample_count = (
            MAX_DENSE_SAMPLE_COUNT if self.size.exceeds_dense_limit else self.size.sample_count
        )
        return 300 + 12e-6 * (self.size.regulator_count + dense_sample_count) * self.size.gene_count

    @property
    def _reference_options(self) -> dict[str, Any]:
        """The reading options that apply to a file of known edges."""
        return self.dataset_config.model_dump(
            include={"encoding", "regulators_in", "organism", "commercial_use"}
        )

    @property
    def _max_edge_count(self) -> int | None:
        return None if self.dataset_config.top == "all" else self.dataset_config.top
