"""Combine the parts of an analysis into the edge table, the regulons and the report."""

from typing import Any

from genewire.analysis.assembly import MethodResults, assemble_assessment
from genewire.core.dataset import Dataset
from genewire.core.edge_table import format_selection_summary
from genewire.core.notes import SerializedNote
from genewire.io import store
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import logger, run_job
from genewire.pipeline.stored_results import read_dataset, restore_inference, restore_network
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.reference import load_reference
from genewire.report.analysis import write_analysis_results


def read_method_results(job: Job, dataset: Dataset, normalization: str | None) -> dict[str, MethodResults]:
    """Return the network, parts and failures of each method by name. The main method is the first."""
    results: dict[str, MethodResults] = {}
    for path in job.input["scores"] + job.input["parts"]:
        file = store.read_file(path)
        header = file.header
        name = header.settings["name"]
        if name not in results:
            results[name] = MethodResults(restore_inference(header, normalization))
        if header.failures:
            results[name].failures[header.kind] = header.failures[store.SHARED_REPLICATE]
        elif header.kind == "scores":
            results[name].store_network(restore_network(file, dataset), is_main=len(results) == 1)
        else:
            results[name].parts[header.kind] = file.replicates[store.SHARED_REPLICATE]
    return results


def main(
    job: Job,
    notes: list[SerializedNote],
    normalize: str | None,
    options: dict[str, Any],
    top: int | None,
    subsamples: int,
    max_q: float,
    q_value_test: str,
) -> None:
    """`options` say how to read the reference, and the last four are the data set's keys in the config."""
    dataset = read_dataset(job.input["expression"], notes)
    results = read_method_results(job, dataset, normalize)
    reference = None
    if reference_path := job.get_input_path("reference"):
        reference = load_reference(DataOptions(reference=reference_path, **options), dataset)
    network, assessment = assemble_assessment(
        job.name, dataset, results, reference, top, subsamples, max_q, q_value_test
    )
    output = job.output
    write_analysis_results(
        network, assessment, output["edges"], output["gmt"], output["decoupler"], output["report"]
    )

    summary = format_selection_summary(assessment.edges)
    inference_notes = network.notes[len(notes) :]
    logger.info(". ".join([summary, *inference_notes]))


if __name__ == "__main__":
    run_job(main)
