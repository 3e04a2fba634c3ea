"""Extract one module's expression and network from E. coli data."""

from genewire.io import store
from genewire.io.public.ecoli import read_modules
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job
from genewire.pipeline.location import RESOURCES


def main(job: Job, module: int) -> None:
    """Use the fetched data if the job has inputs, and else the embedded data."""
    fetched_paths = [job.input["expression"], job.input["reference"]] if job.input["expression"] else []
    dataset, adjacency = read_modules(RESOURCES, *fetched_paths)[module]
    datasets = {store.SHARED_REPLICATE: dataset}
    store.write_expression(job.output["expression"], job.build_header("expression"), datasets)
    networks = {store.SHARED_REPLICATE: {"adjacency": adjacency, "genes": dataset.genes}}
    store.write_file(job.output["network"], job.build_header("network"), networks)


if __name__ == "__main__":
    run_job(main)
