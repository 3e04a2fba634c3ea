"""Estimated time and memory beside the measured ones: python benchmarks/estimates.py [METHOD...]

Every fit runs on one core in a process of its own, on wide, long and square data.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd

from genewire.core.dataset import Dataset, Size, Timeline, generate_gene_names
from genewire.inference.network import Network
from genewire.inference.run import Inference
from genewire.methods import BUILTIN_METHOD_NAMES
from genewire.stats.redundancy import estimate_redundancy

SHAPES = {"wide": (100, 20_000, 1600), "long": (20_000, 2000, 100), "square": (500, 4000, 4000)}
REDUCED_SETTINGS = {"regnann": {"epochs": 100}, "genie3": {"trees": 20}}
MAX_ESTIMATED_SECONDS = 4  # each shape is shrunk until its estimate is under this


def simulate_dataset(sample_count, gene_count, regulator_count, factor_count, has_timeline):
    """Return a data set in which each gene depends on one regulator and on `factor_count` shared factors."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(sample_count, gene_count))
    loadings = np.random.default_rng(1).normal(0, 0.3, (factor_count, gene_count))
    for block in np.array_split(values, 20):  # so that temporary arrays do not raise the peak memory
        block[:, 1:] += 0.7 * block[:, np.arange(gene_count - 1) % regulator_count]
        block += rng.normal(size=(len(block), factor_count)) @ loadings
    timeline = (
        Timeline(np.arange(sample_count) % 10.0, np.arange(sample_count) // 10) if has_timeline else None
    )
    return Dataset(
        values,
        generate_gene_names(gene_count),
        timeline,
        regulators=np.arange(regulator_count),
        redundancy=estimate_redundancy(values),
    )


def shrink_size(size, inference):
    """Return `size` with fewer genes, and then fewer samples, until a fit takes MAX_ESTIMATED_SECONDS."""
    while inference.method.cost(size, **inference.parameters).cpu_seconds > MAX_ESTIMATED_SECONDS:
        gene_count = int(0.9 * size.gene_count) + 1
        size = size._replace(
            sample_count=size.sample_count if gene_count > 40 else int(0.8 * size.sample_count),
            gene_count=gene_count,
            regulator_count=int(0.9 * size.regulator_count) + 1,
        )
    return size


def measure_fit(method, shape, factor_count):
    """Return the measured time and memory of one fit, and the ratios of their estimates to them."""
    inference = Inference.from_settings(method, REDUCED_SETTINGS.get(method, {}), cores=1)
    has_timeline = "reveal" in method
    small_dataset = simulate_dataset(20, 8, 4, 1, has_timeline)
    Network.from_inference(inference, small_dataset)  # loads and compiles
    size = shrink_size(Size(*SHAPES[shape], small_dataset.size.time_point_count), inference)
    data = simulate_dataset(*size[:3], factor_count, has_timeline)
    estimate = inference.estimate_resources(data)
    start = time.process_time()
    Network.from_inference(inference, data)
    seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return {
        "method": method,
        "samples × genes × regulators": " × ".join(map(str, size[:3])),
        "programmes": factor_count,
        "seconds": seconds,
        "estimated / measured time": estimate.seconds / seconds,
        "MB": megabytes,
        "estimated / measured memory": estimate.memory_mb / megabytes,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=BUILTIN_METHOD_NAMES)
    # Only weave's work depends on whether genes share programmes.
    cases = [
        (method, shape, factor_count)
        for method in parser.parse_args().methods
        for shape in SHAPES
        for factor_count in ([0, 10] if method == "weave" else [10])
    ]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        print(pd.DataFrame(pool.map(measure_fit, *zip(*cases, strict=True))).round(2).to_string(index=False))
