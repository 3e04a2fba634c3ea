"""The record of one workflow job, as the planner creates it and its script receives it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from genewire._util.seeds import derive_seed
from genewire.io import store
from genewire.pipeline.fingerprint import CodeFingerprint

JobKey = tuple[str, str]  # a job's rule and name


class Output(NamedTuple):
    """A reference to a file that a planned job writes. Only the rule knows the path."""

    rule: str
    job_name: str
    name: str = ""  # the name of the output in the rule; by default its first output

    @property
    def job_key(self) -> JobKey:
        return self.rule, self.job_name


@dataclass(frozen=True)
class Job:
    """One run of a rule's script.

    The planner sets the fields up to `digests`. The others are set when Snakemake starts the job.

    Attributes:
        rule: The name of the rule.
        name: The variable part of the job's paths, such as barabasi_n50/slc_m40/r2/rescale/aracne.
        settings: The keyword arguments of the script's `main`. They are stored in the output's header.
        needs: The outputs of other jobs that it reads, by the names of the rule's inputs.
        files: The paths of input files that no job writes, by role. They are tracked by content, since
            modification times would miss a file that is replaced by an older one.
        modules: The modules that the script loads through a registry, which its imports do not show.
        seed: The seed from which the script derives all others.
        cpu_seconds: The estimated CPU time.
        memory_mb: The estimated peak memory, without the interpreter's.
        gpu_seconds: The estimated run time on a GPU, or None if the job runs on CPUs.
        digests: The digests that `files` had during planning, by role.
        input: The paths of `needs`.
        output: The paths of the outputs, by their names in the rule.
        log: The path of the log file.
        record_path: The path of the provenance record.
        code: The fingerprint that the code had during planning.
        cores: The number of threads that the job may use.
        device: The config's `device`.
        mirror: The config's `mirror`.
    """

    rule: str
    name: str
    settings: dict[str, Any]
    needs: Mapping[str, Output | list[Output]] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    modules: tuple[str, ...] = ()
    seed: int = 0
    cpu_seconds: float = 5
    memory_mb: float = 100
    gpu_seconds: float | None = None
    digests: Mapping[str, str] = field(default_factory=dict)

    input: Mapping[str, Any] = field(default_factory=dict)
    output: Mapping[str, str] = field(default_factory=dict)
    log: str = ""
    record_path: str = ""
    code: CodeFingerprint = field(default_factory=CodeFingerprint)
    cores: int = 1
    device: str = "auto"
    mirror: str | None = None

    @property
    def key(self) -> JobKey:
        return self.rule, self.name

    @property
    def recipe(self) -> list[Any]:
        """Everything that determines the outputs, apart from the outputs of other jobs."""
        return [self.settings, self.seed, self.digests, self.code.digest]

    def get_input_path(self, role: str) -> Any:
        """Return the path of a data set's file, be it a user's or a fetched one, or None if it has none."""
        return self.files.get(role) or self.input.get(role) or None

    def build_header(self, kind: str, **extra_settings: Any) -> store.Header:
        """Return the header of an HDF5 output of this `kind`."""
        return store.Header(kind, self.settings | extra_settings, self.seed, self.code.digest)

    def derive_seed(self, *labels: str | int) -> int:
        """Return the seed of the part of this job that `labels` name, such as a replicate."""
        return derive_seed(self.seed, *labels)
