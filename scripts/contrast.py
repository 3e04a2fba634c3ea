"""Find the edges that differ between a data set's groups."""

from typing import Any

from genewire.core.notes import SerializedNote
from genewire.differential.design import build_contrast_design
from genewire.differential.edges import find_differential_edges
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import logger, run_job
from genewire.pipeline.stored_results import read_dataset
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.reference import load_reference
from genewire.report.contrast import write_contrast_results


def main(
    job: Job, notes: list[SerializedNote], options: dict[str, Any], control: str | None, max_q: float
) -> None:
    """`options` are the reading options that define the groups and covariates."""
    dataset = read_dataset(job.files["parsed"], notes)
    data_options = DataOptions(reference=job.get_input_path("reference"), **options)
    reference = load_reference(data_options, dataset) if data_options.reference else None
    design = build_contrast_design(dataset, data_options, control)
    differences = find_differential_edges(job.name, dataset, design, max_q, reference)
    write_contrast_results(differences, job.output["edges"], job.output["report"])
    logger.info(differences.headline)


if __name__ == "__main__":
    run_job(main)
