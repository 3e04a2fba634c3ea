"""The plan: every job of a run, by its rule and name."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from genewire._util.errors import GenewireError, prefix_errors
from genewire.core import note_templates
from genewire.inference.resource_estimate import ResourceEstimate
from genewire.pipeline.digests import hash_file
from genewire.pipeline.job import Job, JobKey, Output
from genewire.pipeline.location import PACKAGE


@dataclass
class Plan:
    """Every job of a run, and what planning has found out about the user's data.

    Attributes:
        jobs: The jobs, in the order in which they were added.
        digests: The digest of each input file by path, so that all jobs expect the same version of it.
        estimates: The cost of each method on a user's data set, by the names of the data set and method.
        notes: Lines to show when the run starts, on how the user's data was read.
    """

    jobs: dict[JobKey, Job] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    estimates: dict[tuple[str, str], ResourceEstimate] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add_job(self, job: Job) -> Output:
        """Add `job`, unless another study has added an equal one, and return its first output."""
        for path in job.files.values():
            if path not in self.digests:
                self.digests[path] = hash_file(path)
        job = replace(job, digests={role: self.digests[path] for role, path in job.files.items()})
        if self.jobs.setdefault(job.key, job) != job:
            raise GenewireError(f"compare: {job.name} is requested with two settings; name a variant")
        return Output(job.rule, job.name)

    def get_jobs(self, *rules: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.rule in rules]

    def get_outputs(self, *rules: str) -> list[Output]:
        """Return the first output of each job of `rules`."""
        return [Output(job.rule, job.name) for job in self.get_jobs(*rules)]

    def get_producer(self, output: Output) -> Job:
        """Return the job that writes `output`."""
        return self.jobs[output.job_key]

    def check_resource_limits(self, core_count: int) -> None:
        """Raise a GenewireError if a method needs too much time or memory for a run on this machine."""
        for (dataset_name, _), estimate in self.estimates.items():
            key = f"datasets.{dataset_name}"
            local_estimate = replace(estimate, cores=core_count)
            with prefix_errors(f"{key}: "):
                local_estimate.check_resource_limits(override_hint=f"set {key}.force to true")


def find_files(directory: Path, *patterns: str) -> dict[str, str]:
    """Return the paths that match the glob `patterns`, keyed by their paths relative to `directory`."""
    paths = sorted(path for pattern in patterns for path in directory.glob(pattern))
    return {str(path.relative_to(directory)): str(path) for path in paths}


def find_report_assets() -> dict[str, str]:
    """Return the templates, styles and scripts of the reports, which the code's fingerprint omits."""
    assets = find_files(PACKAGE / "report", "templates/*.*", "vendor/*.*")
    return assets | {"note_templates.py": note_templates.__file__}


def find_scoring_weights() -> dict[str, str]:
    """Return the fitted weights of the regulator model, which the code's fingerprint omits."""
    return find_files(PACKAGE / "differential" / "scoring", "*.json")
