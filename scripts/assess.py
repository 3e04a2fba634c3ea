"""Compute one part of an analysis for one method: support, q-values, instability or advice."""

from typing import Any

from genewire._util.errors import PluginError
from genewire.analysis.options import AUTOMATIC_TEST
from genewire.analysis.parts import compute_part
from genewire.core.dataset import Dataset
from genewire.core.scores import RankedEdges
from genewire.inference.run import Inference
from genewire.io import store
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import logger, run_job
from genewire.pipeline.stored_results import read_dataset, restore_scores


def read_ranked_edges(path: str, inference: Inference, dataset: Dataset, top: int | None) -> RankedEdges:
    """Return the `top` edges of a scores file. Its matrix, which can take gigabytes, is then released."""
    scores_file = store.read_file(path)
    if scores_file.header.failures:
        raise PluginError(scores_file.header.failures[store.SHARED_REPLICATE])
    scores = restore_scores(scores_file)[store.SHARED_REPLICATE][0]
    return inference.apply_perturbations(scores, dataset).rank_edges(top)


def main(
    job: Job,
    part: str,
    name: str,
    method: str,
    parameters: dict[str, Any],
    normalization: str | None,
    top: int | None = None,
    subsamples: int = 0,
    q_value_test: str = AUTOMATIC_TEST,
) -> None:
    """Write the part's columns or, if a plug-in fails, a file whose header has the reason."""
    inference = Inference.from_settings(method, parameters, normalization, job.seed, job.cores, job.device)
    dataset = read_dataset(job.input["expression"])
    scenarios = store.read_expression(job.input["scenarios"]) if job.input["scenarios"] else {}
    header = job.build_header(part)
    try:
        ranked_edges = None
        if job.input["scores"]:
            ranked_edges = read_ranked_edges(job.input["scores"], inference, dataset, top)
        columns = compute_part(
            part, inference, dataset, ranked_edges, subsamples, scenarios.values(), q_value_test
        )
    except PluginError as error:
        logger.error("%s failed: %s", name, error)
        store.write_file(job.output["part"], header.with_failures({store.SHARED_REPLICATE: str(error)}), {})
    else:
        store.write_file(job.output["part"], header, {store.SHARED_REPLICATE: columns})


if __name__ == "__main__":
    run_job(main)
