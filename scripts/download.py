"""Download pinned files, so that jobs on offline nodes find them."""

import pandas as pd

from genewire.io.writers.tsv import write_tsv
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job
from genewire.pipeline.mirror import create_downloads


def main(job: Job, names: list[str]) -> None:
    """The output lists each file's checksum."""
    downloads = create_downloads(job.mirror)
    for name in names:
        downloads.get(name)
    checksums = [downloads.pins[name]["sha256"] for name in names]
    write_tsv(pd.DataFrame({"file": names, "sha256": checksums}), job.output["checksums"])


if __name__ == "__main__":
    run_job(main)
