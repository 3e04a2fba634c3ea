"""List the failed runs of plug-ins, each with its reason and the path of its log."""

from pathlib import Path

import pandas as pd

from genewire.io import store
from genewire.io.writers.tsv import write_tsv
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job


def main(job: Job, names: list[str]) -> None:
    """`names` are those of the `infer` jobs that wrote the inputs."""
    rows = []
    for path, job_name in zip(job.input["scores"], names, strict=True):
        header = store.read_header(path)
        log_path = f"{Path(job.log).parent}/infer/{job_name}.log"
        for replicate, reason in sorted(header.failures.items()):
            rows.append((header.settings["name"], replicate, reason, log_path))
    write_tsv(pd.DataFrame(rows, columns=["method", "replicate", "reason", "log"]), job.output["tsv"])


if __name__ == "__main__":
    run_job(main)
