"""Normalize each gene of every replicate in a file."""

from genewire.io import store
from genewire.methods.normalization import normalize_dataset
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job


def main(job: Job, normalization: str) -> None:
    datasets = {
        replicate: normalize_dataset(dataset, normalization)
        for replicate, dataset in store.read_expression(job.input["expression"]).items()
    }
    store.write_expression(job.output["expression"], job.build_header("expression"), datasets)


if __name__ == "__main__":
    run_job(main)
