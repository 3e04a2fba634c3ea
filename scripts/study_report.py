"""Write a run's figures and tables to one HTML page, and its first finding to a text file."""

from pathlib import Path
from typing import Any

from genewire._util.files import write_text_atomically
from genewire.analysis.assessment import get_package_versions
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job
from genewire.report.studies import write_study_report
from genewire.report.study_content import StudyOutput, StudyReportContent
from genewire.report.study_summary import format_headline_finding
from genewire.studies.study import Study
from genewire.studies.tables.metrics_table import read_metrics
from genewire.studies.tables.tsv import read_table_tsv


def read_study_outputs(job: Job, descriptions: list[dict[str, Any]]) -> list[StudyOutput]:
    """Join the planner's description of each figure and table with its files."""
    png_paths = {Path(path).stem: Path(path) for path in job.input["pngs"]}
    pdf_paths = {Path(path).stem: Path(path) for path in job.input["pdfs"]}
    return [
        StudyOutput(
            description["name"],
            description["kind"],
            Study(**description["study"]),
            read_table_tsv(table_path),
            png_paths.get(description["name"]),
            pdf_paths.get(description["name"]),
            description.get("original", ""),
            description.get("sizes"),
        )
        for description, table_path in zip(descriptions, job.input["numbers"], strict=True)
    ]


def main(
    job: Job,
    scale: str,
    study_outputs: list[dict[str, Any]],
    paragraphs: list[str],
    terms: list[list[str]],
    altered_names: list[str],
) -> None:
    """`genewire.pipeline.plan.summary` builds the arguments."""
    content = StudyReportContent(
        scale,
        read_study_outputs(job, study_outputs),
        read_metrics(job.input["metrics"]),
        read_table_tsv(job.input["scorecard"]) if job.input["scorecard"] else None,
        read_table_tsv(job.input["failures"]) if job.input["failures"] else None,
        paragraphs,
        terms,
        altered_names,
        get_package_versions(),
    )
    write_study_report(content, job.output["report"])
    headline = "".join(f"{line}\n" for line in format_headline_finding(content))
    write_text_atomically(job.output["headline"], headline)


if __name__ == "__main__":
    run_job(main)
