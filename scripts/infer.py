"""Run a method on every replicate in a file: on all genes, or on one block of them."""

from dataclasses import replace
from typing import Any

import numpy as np

from genewire._util.errors import PluginError
from genewire.core.scores import Scores
from genewire.inference.run import Inference, get_block_axes
from genewire.io import store
from genewire.pipeline.fit_cache import Fit, build_scores_header, load_cached_fits
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import logger, run_job
from genewire.pipeline.timing import record_resource_usage


def convert_to_arrays(scores: Scores) -> Fit:
    arrays = {"scores": scores.matrix}
    if scores.matrices_over_time:
        arrays["over_time"] = np.array(list(scores.matrices_over_time.values()))
    return arrays


def stack_fits(fits: list[Fit]) -> Fit:
    """Stack the arrays of a replicate's votes along a new first axis."""
    if len(fits) == 1:  # a view avoids copying a matrix that can take gigabytes
        return {name: array[np.newaxis] for name, array in fits[0].items()}
    return {name: np.stack([fit[name] for fit in fits]) for name in fits[0]}


def main(
    job: Job,
    name: str,
    method: str,
    parameters: dict[str, Any],
    replicates: list[int],
    votes: int,
    exact_seed: bool,
    block: tuple[int, int] | None = None,
) -> None:
    """Compute the fits that are not cached, and write the scores of `replicates`.

    Args:
        job: The job, whose input is normalized already.
        name: The method's name in the config.
        method: The name of the built-in method or plug-in.
        parameters: Its parameters.
        replicates: The replicates whose scores the output holds.
        votes: The number of fits per replicate.
        exact_seed: Whether to use the job's seed itself, instead of deriving one per replicate and vote.
        block: The index of the block of genes and the number of blocks, or None for all genes.
    """
    inference = Inference.from_settings(method, parameters, "none", cores=job.cores, device=job.device)
    inference = replace(inference, ignores_perturbations=True)  # they are applied to the merged blocks
    stored_datasets = store.read_expression(job.input["expression"])
    datasets = {replicate: store.get_replicate(stored_datasets, replicate) for replicate in replicates}
    header = build_scores_header(job, datasets)
    fits = load_cached_fits(job, header)

    # Unless the method trains a batch at once, replicates run singly, so that a failure loses only one.
    batches = [list(datasets)] if inference.method.fit_batch else [[replicate] for replicate in datasets]
    failures: dict[int, str] = {}
    with record_resource_usage(job.output["timing"]):
        for batch in batches:
            pending = [
                (replicate, vote) for replicate in batch for vote in range(len(fits[replicate]), votes)
            ]
            runs = [
                (datasets[replicate], job.seed if exact_seed else job.derive_seed(replicate, vote))
                for replicate, vote in pending
            ]
            try:
                for (replicate, _), scores in zip(pending, inference.fit(runs, block=block), strict=True):
                    fits[replicate].append(convert_to_arrays(scores))
            except PluginError as error:
                logger.error("%s failed: %s", name, error)
                failures |= dict.fromkeys(batch, str(error))

    first_dataset = datasets[replicates[0]]
    axis_labels = {
        axis: [first_dataset.genes[index] for index in indices]
        for axis, indices in get_block_axes(first_dataset, inference.method, block).items()
    }
    results = {
        replicate: {**axis_labels, **stack_fits(fits[replicate])}
        for replicate in datasets
        if replicate not in failures
    }
    store.write_file(job.output["scores"], header.with_failures(failures), results)


if __name__ == "__main__":
    run_job(main)
