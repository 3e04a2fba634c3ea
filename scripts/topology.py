"""Generate true networks."""

from typing import Any

import numpy as np

from genewire.core.dataset import generate_gene_names
from genewire.io import store
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job
from genewire.simulate import get_topology
from genewire.simulate.base import adjacency_of


def main(job: Job, topology: str, genes: int, parameters: dict[str, Any], replicates: list[int]) -> None:
    """Generate one network of `genes` genes for each replicate."""
    networks = {}
    for replicate in replicates:
        rng = np.random.default_rng(job.derive_seed(replicate))
        graph = get_topology(topology).draw(genes, rng, **parameters)
        networks[replicate] = {"adjacency": adjacency_of(graph), "genes": generate_gene_names(genes)}
    store.write_file(job.output["network"], job.build_header("network"), networks)


if __name__ == "__main__":
    run_job(main)
