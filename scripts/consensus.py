"""Average the ranks of several methods' stored scores."""

from genewire.io import store
from genewire.methods.consensus import compute_mean_rank
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job
from genewire.pipeline.stored_results import restore_scores


def main(job: Job, **header_settings: object) -> None:
    """Combine the members vote by vote. A replicate fails if any member has failed on it."""
    files = [store.read_file(path) for path in job.input["members"]]
    failures = {
        replicate: f"its member {file.header.settings['name']} failed"
        for file in files
        for replicate in file.header.failures
    }
    members = [restore_scores(file) for file in files]
    results = {}
    for replicate in members[0].keys() - failures:
        votes = list(zip(*(member[replicate] for member in members), strict=True))
        first_scores = members[0][replicate][0]
        results[replicate] = {
            "regulators": [first_scores.genes[index] for index in first_scores.regulators],
            "targets": first_scores.genes,
            "scores": [compute_mean_rank(member_scores) for member_scores in votes],
        }
    store.write_file(job.output["scores"], job.build_header("scores").with_failures(failures), results)


if __name__ == "__main__":
    run_job(main)
