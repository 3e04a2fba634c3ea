"""Simulate data of a data set's size, on which each method's advice is measured."""

from genewire.analysis.scenarios import simulate_scenarios
from genewire.core.dataset import Size
from genewire.io import store
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job


def main(job: Job, size: list[int]) -> None:
    """Store the scenarios as replicates 1, 2 and so on. `size` has the fields of a `Size`."""
    datasets = dict(enumerate(simulate_scenarios(Size(*size), job.seed), start=1))
    store.write_expression(job.output["scenarios"], job.build_header("expression"), datasets)


if __name__ == "__main__":
    run_job(main)
