"""Write a data set's network in an output format."""

from genewire._util.files import write_text_atomically
from genewire.core.notes import SerializedNote
from genewire.io import store
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import logger, run_job
from genewire.pipeline.stored_results import read_dataset, restore_network_with_prior


def main(job: Job, format: str, top: int | None, notes: list[SerializedNote]) -> None:
    """Write the `top` edges or, if a plug-in has failed, one line with the reason."""
    scores_file = store.read_file(job.input["scores"])
    if scores_file.header.failures:
        reason = scores_file.header.failures[store.SHARED_REPLICATE]
        write_text_atomically(job.output["edges"], f"FAILED: {reason}\n")
        return
    network = restore_network_with_prior(scores_file, read_dataset(job.input["expression"], notes))
    for inference_note in network.notes[len(notes) :]:
        logger.info(inference_note)
    summary = network.write(job.output["edges"], format, top)
    logger.info(summary)


if __name__ == "__main__":
    run_job(main)
