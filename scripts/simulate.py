"""Simulate expression from true networks."""

from typing import Any

import numpy as np

from genewire.io import store
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job
from genewire.simulate import get_simulator


def main(job: Job, simulator: str, profiles: int, parameters: dict[str, Any], replicates: list[int]) -> None:
    """Simulate `profiles` samples for each replicate, from its own network or from the shared one."""
    networks = store.read_replicates(job.input["network"], "network")
    datasets = {}
    for replicate in replicates:
        adjacency = store.get_replicate(networks, replicate)["adjacency"]
        rng = np.random.default_rng(job.derive_seed(replicate))
        datasets[replicate] = get_simulator(simulator).run(adjacency, profiles, rng, **parameters)
    store.write_expression(job.output["expression"], job.build_header("expression"), datasets)


if __name__ == "__main__":
    run_job(main)
