"""Score a data set's network, or a control, against its reference."""

from dataclasses import replace
from typing import Any

from genewire.core.dataset import Dataset
from genewire.evaluate.controls import build_control_edges
from genewire.evaluate.metric_rows import MetricRow, write_metric_rows
from genewire.evaluate.reference import CandidatePairs, ReferenceComparison
from genewire.inference.network import Network
from genewire.io import store
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import logger, run_job
from genewire.pipeline.stored_results import read_dataset, restore_network, restore_network_with_prior
from genewire.pipeline.timing import record_resource_usage
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.reference import load_reference


def restore_scored_network(name: str, scores_file: store.StoredFile, dataset: Dataset) -> Network:
    """Return the stored network, without the prior or the perturbations if `name` is such a control."""
    if name == "control_no_prior":
        return restore_network(scores_file, dataset)
    if name == "control_no_perturbed":
        dataset = replace(dataset, perturbed=None)
    return restore_network_with_prior(scores_file, dataset)


def main(job: Job, name: str, labels: dict[str, Any], options: dict[str, Any]) -> None:
    """`name` is the method or control, `labels` identify its rows, and `options` read the reference."""
    scores_file = store.read_file(job.input["scores"]) if job.input["scores"] else None
    header = job.build_header("metrics", labels=labels)
    has_failed = scores_file is not None and bool(scores_file.header.failures)
    dataset = read_dataset(job.input["expression"])
    network = None
    with record_resource_usage(job.output["timing"]):  # learning from a prior or perturbations is fitting too
        if scores_file and not has_failed:
            network = restore_scored_network(name, scores_file, dataset)
    if has_failed:
        rows = [MetricRow("failed", 1, store.SHARED_REPLICATE)]
        write_metric_rows(job.output["metrics"], header, {name: rows})
        return

    reference = load_reference(DataOptions(reference=job.get_input_path("reference"), **options), dataset)
    candidates = CandidatePairs(reference, dataset.prior)
    if network is None:
        control_edges = build_control_edges(name, candidates, dataset, job.derive_seed(name))
        comparison = ReferenceComparison(control_edges, candidates)
    else:
        comparison = ReferenceComparison.from_network(network, candidates)

    accuracy = comparison.compute_accuracy()
    for note in accuracy.notes:
        logger.info(note)
    metrics = accuracy.directed | {f"undirected_{key}": value for key, value in accuracy.undirected.items()}
    rows = [MetricRow(metric, value, store.SHARED_REPLICATE) for metric, value in metrics.items()]
    curve_arrays = {}
    if candidates.is_true_edge.any():
        curve_arrays = comparison.compute_bootstrap_and_curve(job.derive_seed("bootstrap"))
    write_metric_rows(job.output["metrics"], header, {name: rows}, **curve_arrays)


if __name__ == "__main__":
    run_job(main)
