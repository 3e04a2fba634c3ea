"""Concatenate the blocks of one network into the file that a single job would have written."""

import numpy as np

from genewire.io import store
from genewire.pipeline.job import Job
from genewire.pipeline.job_runner import run_job


def main(job: Job, split: str) -> None:
    """`split` is the axis along which the network was divided: `regulators` or `targets`."""
    matrix_axis = -2 if split == "regulators" else -1
    axes_by_array = {"scores": matrix_axis, "over_time": matrix_axis, split: 0}
    blocks = [store.read_file(path) for path in job.input["blocks"]]
    merged = blocks[0]
    for replicate, arrays in merged.replicates.items():
        for name in arrays.keys() & axes_by_array:
            block_arrays = [block.replicates[replicate][name] for block in blocks]
            arrays[name] = np.concatenate(block_arrays, axis=axes_by_array[name])
    del merged.header.settings["block"]
    store.write_file(job.output["scores"], merged.header, merged.replicates)


if __name__ == "__main__":
    run_job(main)
