"""Rank the regulators of a data set's groups, or of a signature."""

from collections.abc import Iterable
from typing import Any

from genewire.core.notes import Note, SerializedNote
from genewire.differential.ranking.options import RankingOptions
from genewire.differential.ranking.run import rank_dataset
from genewire.differential.ranking.signature_run import run_signature_ranking
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import logger, run_job
from genewire.pipeline.stored_results import read_dataset
from genewire.preprocessing.options import DataOptions
from genewire.report.ranking import write_regulator_ranking
from genewire.report.ranking_anndata import write_h5ad


def log_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        logger.info(note)


def main(job: Job, notes: list[SerializedNote], options: dict[str, Any], ranking: dict[str, Any]) -> None:
    """`options` are reading options, and `ranking` holds the other fields of `RankingOptions`."""
    data_options = DataOptions(regulators=job.get_input_path("regulators"), **options)
    ranking_options = RankingOptions(network=job.get_input_path("network"), **ranking)
    if "signature" in job.files:
        result = run_signature_ranking(job.files["signature"], data_options, ranking_options, log_notes)
    else:
        dataset = read_dataset(job.files["parsed"], notes)
        result = rank_dataset(job.name, dataset, data_options, ranking_options, log_notes)
    if "h5ad" in job.output:
        write_h5ad(result, job.output["h5ad"])
    else:
        write_regulator_ranking(result, job.output["regulators"], job.output["targets"], job.output["report"])
    logger.info(result.headline)


if __name__ == "__main__":
    run_job(main)
