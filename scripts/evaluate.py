"""Threshold and score every run of one setting."""

from collections import defaultdict
from typing import Any

from genewire.evaluate.metric_rows import write_metric_rows
from genewire.evaluate.run_metrics import score_runs
from genewire.io import store
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job


def main(
    job: Job, labels: dict[str, Any], methods: dict[str, dict[str, Any]], scoring: dict[str, Any]
) -> None:
    """The arguments are the attributes of a `genewire.pipeline.plan.studies.Setting`."""
    true_adjacencies = {
        replicate: network["adjacency"]
        for path in job.input["networks"]
        for replicate, network in store.read_replicates(path, "network").items()
    }
    scores_by_method: dict[str, dict[int, Any]] = defaultdict(dict)
    for path in job.input["scores"]:
        file = store.read_file(path)
        for replicate in file.header.settings["replicates"]:
            arrays = file.replicates.get(replicate, {})  # a failed plug-in stores none
            scores_by_method[file.header.settings["name"]][replicate] = arrays.get("scores")

    rows = {
        name: score_runs(true_adjacencies, scores_by_method[name], **threshold_options, **scoring)
        for name, threshold_options in methods.items()
    }
    gene_count = len(next(iter(true_adjacencies.values())))  # unknown during planning for downloaded data
    header = job.build_header("metrics", labels=labels | {"genes": gene_count})
    write_metric_rows(job.output["metrics"], header, rows)


if __name__ == "__main__":
    run_job(main)
