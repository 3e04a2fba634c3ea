"""Download a benchmark's files, and convert them to the formats of a user's data."""

import pandas as pd

from genewire.io.public.convert import CONVERTERS, withhold_targets
from genewire.io.writers.tsv import write_tsv
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job
from genewire.pipeline.mirror import create_downloads


def main(job: Job, layout: str, downloads: list[str], fold: int | None) -> None:
    """With a `fold`, the edges of its targets form the reference and all others the prior."""
    data = CONVERTERS[layout](*map(create_downloads(job.mirror).get, downloads))
    if fold is None:
        prior = data.reference.head(0)
    else:
        data, prior = withhold_targets(data, fold)
    write_tsv(prior, job.output["prior"])
    write_tsv(data.expression, job.output["expression"], digits=15)
    write_tsv(data.reference, job.output["reference"], digits=15)
    write_tsv(pd.DataFrame({"regulator": data.regulators}), job.output["regulators"])


if __name__ == "__main__":
    run_job(main)
