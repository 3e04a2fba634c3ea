"""Store a user's or a benchmark's data set as HDF5."""

from typing import Any

from genewire.io import store
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job


def main(job: Job, options: dict[str, Any]) -> None:
    """A user's files were parsed during planning, and a benchmark's are read here with `options`."""
    if "parsed" in job.files:
        datasets = store.read_expression(job.files["parsed"])
    else:
        from genewire.preprocessing.dataset import load_dataset
        from genewire.preprocessing.options import DataOptions

        data_options = DataOptions(
            **options, regulators=job.input["regulators"], prior=job.get_input_path("prior")
        )
        datasets = {store.SHARED_REPLICATE: load_dataset(job.input["expression"], data_options)}
    store.write_expression(job.output["expression"], job.build_header("expression"), datasets)


if __name__ == "__main__":
    run_job(main)
