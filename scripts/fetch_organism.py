"""Download and parse an organism's files, so that jobs on offline nodes find them in the cache."""

import pandas as pd

from genewire.differential.scoring.background import load_backgrounds
from genewire.io.organisms import load_organism
from genewire.io.writers.tsv import write_tsv
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job
from genewire.pipeline.mirror import use_mirror


def main(job: Job, organism: str, commercial_use: bool) -> None:
    """The output lists the organism's target libraries."""
    with use_mirror(job.mirror):
        public_data = load_organism(organism, commercial_use=commercial_use)
        public_data.fetch_all()
        load_backgrounds(public_data)  # cached too, so that concurrent jobs do not each fit it
    rows = [(library.name, library.evidence) for library in public_data.libraries]
    write_tsv(pd.DataFrame(rows, columns=["library", "evidence"]), job.output["libraries"])


if __name__ == "__main__":
    run_job(main)
