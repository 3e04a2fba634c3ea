"""Concatenate the metrics of all settings into one long-format table."""

from genewire.io.writers.tsv import write_tsv
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job
from genewire.studies.tables.metrics_table import concatenate_metric_files


def main(job: Job) -> None:
    write_tsv(concatenate_metric_files(job.input["metrics"]), job.output["tsv"], digits=12)


if __name__ == "__main__":
    run_job(main)
