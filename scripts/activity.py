"""Estimate a data set's regulator activities."""

from typing import Any

from genewire._util.errors import PluginError
from genewire.inference.activities import estimate_dataset_activity
from genewire.io import store
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import logger, run_job
from genewire.pipeline.stored_results import read_dataset, restore_network_with_prior


def main(job: Job, options: dict[str, Any]) -> None:
    """Use the inferred network if the job has scores, and else the file of known edges with `options`."""
    dataset = read_dataset(job.input["expression"])
    network = job.get_input_path("network")
    if job.input["scores"]:
        scores_file = store.read_file(job.input["scores"])
        if scores_file.header.failures:
            raise PluginError(f"there is no network: {scores_file.header.failures[store.SHARED_REPLICATE]}")
        network = restore_network_with_prior(scores_file, dataset)
    activity = estimate_dataset_activity(dataset, network, **options)
    activity.write(job.output["activity"])
    logger.info(activity.notes[-1])


if __name__ == "__main__":
    run_job(main)
