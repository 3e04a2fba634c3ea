"""Draw a study as a PNG and a PDF, and write the numbers behind it."""

from typing import Any

from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job
from genewire.pipeline.study_outputs import load_arguments
from genewire.studies.figures.style import save_figure, use_figure_style
from genewire.studies.registry import FIGURES
from genewire.studies.study import Study
from genewire.studies.tables.tsv import write_table_tsv


def main(job: Job, kind: str, study: dict[str, Any], options: dict[str, Any]) -> None:
    draw_figure = FIGURES[kind].load()
    arguments = load_arguments(job, kind, Study(**study), options)
    with use_figure_style():
        figure, table = draw_figure(**arguments)
        save_figure(figure, job.output["png"], job.output["pdf"])
    write_table_tsv(table, job.output["tsv"])


if __name__ == "__main__":
    run_job(main)
