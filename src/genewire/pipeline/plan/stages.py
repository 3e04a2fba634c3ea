"""Plan the jobs of each stage, from a topology or a download to normalized expression.

The coefficients in `cpu_seconds` and `memory_mb` only size the requests to a cluster. They change no result.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from genewire._util.errors import GenewireError, prefix_errors
from genewire._util.seeds import derive_seed
from genewire.core.dataset import Size
from genewire.io.public import ecoli
from genewire.io.public.catalog import SOURCES
from genewire.pipeline.job import Job, Output
from genewire.pipeline.location import RESOURCES
from genewire.pipeline.plan.jobs import Plan, find_files
from genewire.pipeline.plan.schema import Config
from genewire.pipeline.plan.variants import MethodVariant, ModelVariant, strip_sweep_suffix
from genewire.simulate import get_simulator, get_topology

SHARED_REPLICATES = range(1)  # only replicate 0, which stands for every replicate
GPU_REPLICATES_PER_JOB = 10  # a GPU needs several replicates to be fully used
MB_PER_FLOAT64 = 8e-6


class ExpressionFile(NamedTuple):
    """A planned file with some replicates of a data set.

    Attributes:
        output: The job output that holds the expression.
        dataset_name: The name of the data set, which is part of the paths of everything made from it.
        size: The size of each replicate.
        replicates: The numbers of the replicates in the file.
        true_network: The job output that holds the true networks, if they are known.
        seed_name: The name from which seeds are derived, if that is not `dataset_name`.
    """

    output: Output
    dataset_name: str
    size: Size
    replicates: range = SHARED_REPLICATES
    true_network: Output | None = None
    seed_name: str = ""

    @property
    def name(self) -> str:
        """The name of the data set, followed by the replicates unless the file holds the shared one."""
        if self.replicates[0] == 0:
            return self.dataset_name
        return f"{self.dataset_name}/{format_replicates(self.replicates)}"


@dataclass(frozen=True)
class StagePlanner:
    """Adds the jobs that prepare expression data to `plan`."""

    config: Config
    plan: Plan

    def split_replicates(self, replicate_count: int, batch_size: int | None = None) -> list[range]:
        """Split the replicates 1 to `replicate_count` into the batches that share a job."""
        default_batch_size = GPU_REPLICATES_PER_JOB if self.config.device == "gpu" else 1
        batch_size = batch_size or self.config.replicates_per_job or default_batch_size
        replicates = range(1, replicate_count + 1)
        return [replicates[start : start + batch_size] for start in range(0, replicate_count, batch_size)]

    def add_topology(self, topology: ModelVariant, gene_count: int, replicates: range) -> Output:
        """Add the job that generates a true network for each replicate."""
        with prefix_errors(f"genes: too few or too many for topologies.{strip_sweep_suffix(topology.name)}."):
            get_topology(topology.base_name).check(gene_count, **topology.parameters)
        job = Job(
            "topology",
            f"{topology.name}_n{gene_count}/{format_replicates(replicates)}",
            settings={
                "topology": topology.base_name,
                "genes": gene_count,
                "parameters": topology.parameters,
                "replicates": list(replicates),
            },
            modules=(f"genewire.simulate.{topology.base_name}",),
            seed=self.derive_seed("topology", f"{topology.base_name}_n{gene_count}"),
            cpu_seconds=len(replicates) * (0.005 + 1e-7 * gene_count**2),
            memory_mb=100 + 10e-6 * len(replicates) * gene_count**2,
        )
        return self.plan.add_job(job)

    def add_simulation(
        self,
        topology: ModelVariant,
        simulator: ModelVariant,
        gene_count: int,
        profile_count: int,
        replicates: range,
        fixed_network: bool = False,
    ) -> ExpressionFile:
        """Add the jobs that simulate each replicate from a new network, or all from one `fixed_network`."""
        base_simulator = get_simulator(simulator.base_name)
        simulator_key = f"simulators.{strip_sweep_suffix(simulator.name)}"
        with prefix_errors(f"profiles: {profile_count} cannot be simulated with {simulator_key}."):
            base_simulator.check(gene_count, profile_count, **simulator.parameters)
        network = self.add_topology(topology, gene_count, SHARED_REPLICATES if fixed_network else replicates)

        network_suffix = f"_n{gene_count}_fixed" if fixed_network else f"_n{gene_count}"
        dataset_name = f"{topology.name}{network_suffix}/{simulator.name}_m{profile_count}"
        # A variant draws the same random numbers as its base, so that only the parameters differ.
        seed_name = f"{topology.base_name}{network_suffix}/{simulator.base_name}_m{profile_count}"
        job = Job(
            "simulate",
            f"{dataset_name}/{format_replicates(replicates)}",
            settings={
                "simulator": simulator.base_name,
                "profiles": profile_count,
                "parameters": simulator.parameters,
                "replicates": list(replicates),
            },
            needs={"network": network},
            modules=(f"genewire.simulate.{simulator.base_name}",),
            seed=self.derive_seed("simulate", seed_name),
            cpu_seconds=len(replicates) * 3e-5 * gene_count * profile_count,
            memory_mb=100 + 600e-6 * gene_count * profile_count + 20e-6 * gene_count**2,
        )
        size = Size(
            sample_count=profile_count,
            gene_count=gene_count,
            regulator_count=gene_count,
            time_point_count=profile_count if base_simulator.timed else 0,
        )
        return ExpressionFile(self.plan.add_job(job), dataset_name, size, replicates, network, seed_name)

    def add_ecoli_module(self, module: int, source: str) -> ExpressionFile:
        """Add the job that extracts a module from the embedded PRECISE data or, if `source` is m3d, M3D."""
        if module not in self._ecoli_modules:
            valid_modules = ", ".join(map(str, self._ecoli_modules))
            raise GenewireError(f"modules: there is no module {module}; known: {valid_modules}")
        dataset, _ = self._ecoli_modules[module]
        size = dataset.size
        name = f"module{module}"
        needs = {}
        if source == "m3d":
            size = size._replace(sample_count=SOURCES["m3d_regulondb"].size.sample_count)
            name = f"m3d_{name}"
            needs = self.add_fetch("m3d_regulondb", "expression", "reference")
        files = find_files(RESOURCES, *ecoli.FILES)
        output = self.plan.add_job(
            Job("ecoli_module", name, {"module": module}, needs, files, cpu_seconds=0.1)
        )
        return ExpressionFile(output, f"ecoli_{name}", size, true_network=output._replace(name="network"))

    def add_subsamples(self, data: ExpressionFile, subsample_count: int) -> ExpressionFile:
        """Add the job that stores `data` as replicate 0, and its subsamples as 1 to `subsample_count`."""
        job = Job(
            "subsample",
            f"{data.dataset_name}_sub{subsample_count}",
            settings={"count": subsample_count},
            needs={"expression": data.output},
            seed=self.derive_seed("subsample", data.seed_name),
            cpu_seconds=0.1,
        )
        return data._replace(
            output=self.plan.add_job(job),
            dataset_name=job.name,
            replicates=range(subsample_count + 1),
            seed_name=f"{data.seed_name}_sub{subsample_count}",
        )

    def add_normalization(self, data: ExpressionFile, normalization: str) -> Output:
        """Add the job that normalizes `data`. The normalization `none` needs no job."""
        if normalization == "none":
            return data.output
        data_mb = MB_PER_FLOAT64 * data.size.sample_count * data.size.gene_count * len(data.replicates)
        job = Job(
            "normalize",
            f"{data.name}/{normalization}",
            settings={"normalization": normalization},
            needs={"expression": data.output},
            cpu_seconds=data_mb / 50,
            memory_mb=50 + 5 * data_mb,
        )
        return self.plan.add_job(job)

    def add_fetch(self, source_name: str, *output_names: str) -> dict[str, Output]:
        """Add the job that downloads a public data set, and return its outputs of these names."""
        source = SOURCES[source_name]
        job = Job(
            "fetch",
            source_name,
            settings={"layout": source.layout, "downloads": source.files, "fold": source.fold},
            files=find_files(RESOURCES, "downloads.tsv"),
        )
        output = self.plan.add_job(job)
        return {name: output._replace(name=name) for name in output_names}

    def uses_gpu(self, variant: MethodVariant) -> bool:
        return variant.method.gpu_seconds is not None and self.config.device == "gpu"

    def derive_seed(self, stage: str, name: str) -> int:
        """Return a job's seed, from the config's master seed and names."""
        return derive_seed(self.config.seed, stage, name)

    @cached_property
    def _ecoli_modules(self) -> dict[int, Any]:
        return ecoli.read_modules(RESOURCES)


def format_replicates(replicates: range) -> str:
    """Return a path component such as r2 or r1-10."""
    if len(replicates) == 1:
        return f"r{replicates[0]}"
    return f"r{replicates[0]}-{replicates[-1]}"
