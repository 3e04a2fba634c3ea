"""Tabulate a study as a TSV, and as Markdown and HTML with its caption."""

from typing import Any

from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job
from genewire.pipeline.study_outputs import load_arguments
from genewire.studies.registry import TABLES
from genewire.studies.study import Study
from genewire.studies.tables.formatting import write_formatted_table
from genewire.studies.tables.tsv import read_table_tsv, write_table_tsv


def main(job: Job, kind: str, study: dict[str, Any], options: dict[str, Any]) -> None:
    build_table = TABLES[kind].load()
    description = Study(**study)
    arguments = load_arguments(job, kind, description, options)
    write_table_tsv(build_table(**arguments), job.output["tsv"])

    rounded_table = read_table_tsv(job.output["tsv"])  # so that all formats show the same numbers
    caption = f"{description.caption} {description.format_footnote(arguments.get('metrics'))}".strip()
    write_formatted_table(
        rounded_table, description.title, caption, job.output["markdown"], job.output["html"]
    )


if __name__ == "__main__":
    run_job(main)
