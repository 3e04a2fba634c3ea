"""Compare each published value with ours."""

import pandas as pd

from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job
from genewire.studies.tables.metrics_table import read_metrics
from genewire.studies.tables.scorecard import build_scorecard
from genewire.studies.tables.tsv import write_table_tsv


def main(job: Job, as_published: list[str]) -> None:
    """`as_published` names the methods and topologies that have the paper's settings."""
    metrics = read_metrics(job.input["metrics"])
    published = pd.read_table(job.files["published"])
    write_table_tsv(build_scorecard(metrics, published, as_published), job.output["tsv"])


if __name__ == "__main__":
    run_job(main)
