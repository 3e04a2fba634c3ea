"""Run one measurement of `genewire.validation`."""

from genewire.io.writers.tsv import write_tsv
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job
from genewire.pipeline.mirror import create_downloads, use_mirror
from genewire.studies.registry import FunctionReference
from genewire.validation.inputs import ValidationInputs


def main(job: Job, function: list[str], run_count: int) -> None:
    """`function` is the measurement's module and name."""
    measure = FunctionReference(*function).load()
    with use_mirror(job.mirror):
        table = measure(ValidationInputs(create_downloads(job.mirror), run_count, job.seed))
    write_tsv(table, job.output["accuracy"], digits=12)


if __name__ == "__main__":
    run_job(main)
