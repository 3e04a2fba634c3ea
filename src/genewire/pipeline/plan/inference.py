"""Plan the jobs that turn a data set into a method's scores: one job, blocks of genes, or a consensus."""

import math
from dataclasses import dataclass, replace

from genewire._util.errors import GenewireError, prefix_errors
from genewire.methods.base import evaluate_flag
from genewire.methods.fitting import check_package, check_size
from genewire.pipeline.job import Job, Output
from genewire.pipeline.plan.resources import get_estimated_seconds
from genewire.pipeline.plan.stages import MB_PER_FLOAT64, ExpressionFile, StagePlanner, format_replicates
from genewire.pipeline.plan.variants import MethodVariant

MAX_BLOCK_SECONDS = 3600  # the most work that a killed job should lose


@dataclass(frozen=True)
class InferencePlanner:
    """Adds the jobs that fit any method on `data`.

    Attributes:
        stages: The planner of the preceding stages, with the config and the plan.
        data: The expression to fit.
        normalization: The normalization of the data, or None for each method's default.
        repeats: The replicate numbers under which a vote is repeated, or None to fit those of `data`.
        vote_count: The number of fits per replicate, each with its own seed.
        exact_seed: A seed to use without derivation, so that the scores equal those of `genewire infer`.
    """

    stages: StagePlanner
    data: ExpressionFile
    normalization: str | None = None
    repeats: range | None = None
    vote_count: int = 1
    exact_seed: int | None = None

    def add_scores(self, variant: MethodVariant) -> Output:
        """Add the jobs that compute the scores of `variant`, and return the output that holds them all."""
        size = self.data.size
        with prefix_errors("compare: "):
            check_package(variant.method)
        with prefix_errors("genes or profiles: "):
            check_size(variant.method, size.sample_count, size.gene_count)
        if evaluate_flag(variant.method.needs_time, variant.parameters) and not size.time_point_count:
            raise GenewireError(
                f"compare: {variant.name} needs a time series, and {self.data.dataset_name} is steady states"
            )
        job = self._build_fit_job(variant)
        if variant.members:
            return self._add_consensus(job, variant)
        block_count = self._count_blocks(variant, get_estimated_seconds(job))
        if block_count > 1:
            return self._add_blocks(job, variant, block_count)
        return self.stages.plan.add_job(job)

    def _build_fit_job(self, variant: MethodVariant) -> Job:
        """Return the job that would fit `variant` on all genes, and add its normalization to the plan."""
        method = variant.method
        size = self.data.size
        normalization = self.normalization or method.normalization
        replicates = self.repeats or self.data.replicates
        name = f"{self.data.name}/{normalization}/{variant.name}"
        if self.repeats:
            name += f"/votes{self.vote_count}_{format_replicates(replicates)}"

        seed = self.exact_seed
        if seed is None:
            seed_name = self.data.seed_name or self.data.dataset_name
            seed = self.stages.derive_seed(f"infer {method.name}", seed_name)

        fit_count = self.vote_count * len(replicates)
        fit_cost = method.cost(size, **variant.parameters)
        gpu_seconds = None
        if method.gpu_seconds and self.stages.uses_gpu(variant):
            batch_size = size._replace(regulator_count=fit_count * size.regulator_count)
            gpu_seconds = method.gpu_seconds(batch_size, **variant.parameters)
        # Each finished fit is held twice: once alone, and once stacked with the others.
        finished_fits_mb = 2 * (fit_count - 1) * self._matrix_mb * (size.time_point_count or 1)

        return Job(
            "train" if method.gpu_seconds else "infer",
            name,
            settings={
                **variant.settings,
                "replicates": list(replicates),
                "votes": self.vote_count,
                "exact_seed": self.exact_seed is not None,
            },
            needs={"expression": self.stages.add_normalization(self.data, normalization)},
            files=variant.source_files,
            modules=variant.modules,
            seed=seed,
            cpu_seconds=fit_count * fit_cost.cpu_seconds,
            memory_mb=fit_cost.memory_mb + finished_fits_mb,
            gpu_seconds=gpu_seconds,
        )

    def _add_consensus(self, fit_job: Job, variant: MethodVariant) -> Output:
        """Add the members' jobs, and in place of `fit_job` one that combines their stored scores."""
        members = [self.add_scores(member) for member in variant.members]
        job = replace(
            fit_job,
            rule="consensus",
            needs={"members": members},
            modules=(),
            cpu_seconds=5 + len(members) * self._matrix_mb / 30,
            memory_mb=100 + (10 + len(members)) * self._matrix_mb,
            gpu_seconds=None,
        )
        return self.stages.plan.add_job(job)

    def _add_blocks(self, fit_job: Job, variant: MethodVariant, block_count: int) -> Output:
        """Add one job for each block of `fit_job`'s genes, and one that merges them."""
        blocks = []
        for index in range(block_count):
            block_job = replace(
                fit_job,
                name=f"{fit_job.name}/{index + 1}of{block_count}",
                settings=fit_job.settings | {"block": [index, block_count]},
                cpu_seconds=fit_job.cpu_seconds / block_count,
                gpu_seconds=None if fit_job.gpu_seconds is None else fit_job.gpu_seconds / block_count,
            )
            blocks.append(self.stages.plan.add_job(block_job))
        fit_count = self.vote_count * len(fit_job.settings["replicates"])
        scores_mb = self._matrix_mb * fit_count * (self.data.size.time_point_count or 1)
        merge_job = Job(
            "merge_blocks",
            fit_job.name,
            settings={"split": variant.method.split_axis},
            needs={"blocks": blocks},
            cpu_seconds=5 + scores_mb / 50,
            memory_mb=100 + 2 * scores_mb,
        )
        return self.stages.plan.add_job(merge_job)

    def _count_blocks(self, variant: MethodVariant, estimated_seconds: float) -> int:
        """Return the number of jobs to split a fit into: by `genes_per_job`, or else by its run time."""
        split_axis = variant.method.split_axis
        if not split_axis:
            return 1
        size = self.data.size
        axis_length = size.regulator_count if split_axis == "regulators" else size.gene_count
        if self.stages.config.genes_per_job:
            return math.ceil(axis_length / self.stages.config.genes_per_job)
        return min(math.ceil(estimated_seconds / MAX_BLOCK_SECONDS), axis_length)

    @property
    def _matrix_mb(self) -> float:
        """The size of one regulators × genes matrix of scores."""
        return MB_PER_FLOAT64 * self.data.size.regulator_count * self.data.size.gene_count
