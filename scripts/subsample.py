"""Draw subsamples of a data set."""

import numpy as np

from genewire.analysis.subsampling import draw_subsample
from genewire.io import store
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job


def main(job: Job, count: int) -> None:
    """Store the full data set as replicate 0, and the subsamples as replicates 1 to `count`."""
    [full_dataset] = store.read_expression(job.input["expression"]).values()
    datasets = {store.SHARED_REPLICATE: full_dataset}
    for replicate in range(1, count + 1):
        datasets[replicate] = draw_subsample(full_dataset, np.random.default_rng(job.derive_seed(replicate)))
    store.write_expression(job.output["expression"], job.build_header("expression"), datasets)


if __name__ == "__main__":
    run_job(main)
