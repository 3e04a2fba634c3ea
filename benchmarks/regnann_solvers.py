"""RegnANN's solvers and normalizations: `python benchmarks/regnann_solvers.py speed|modules`.

speed: Both solvers at 200 genes, and `genewire infer` with the batch solver at 4,000. Takes 3 minutes.
modules: Table 8 under the paper's normalization and the centered one, from one fit of each solver.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness.measure import Command, Program

from genewire.evaluate.run_metrics import score_runs
from genewire.inference.run import Inference
from genewire.io.public.ecoli import read_modules
from genewire.pipeline.location import RESOURCES

LOAD_SMALL_PROBLEM = """
import functools, genewire, jax, regnann
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)  # as for genewire's default cache
values = regnann.make_problem(200, 160).expression.values
infer = functools.partial(genewire.infer, values, method="regnann", device="cpu")
genewire.infer(values, method="correlation")
"""
WRITE_GENOME = """python -c '
from harness.inputs import simulate_modules, write_expression
frame = simulate_modules(300, 4000)
write_expression("genome", frame, frame.columns[:200])'"""
INFER_GENOME = "genewire infer genome.tsv -o edges.tsv --method regnann --set solver=batch --device cpu"


def measure_speed():
    """Print the time and memory of each job. They share a compilation cache, which starts empty."""
    batch_call = "infer(solver='batch')"
    runners = {
        "200 x 160, sgd": Program(LOAD_SMALL_PROBLEM, "infer()"),
        "200 x 160, batch, compiling": Program(LOAD_SMALL_PROBLEM, batch_call),
        "200 x 160, batch, new process": Program(LOAD_SMALL_PROBLEM, batch_call),
        "200 x 160, batch, second call": Program(LOAD_SMALL_PROBLEM + batch_call, batch_call),
        "4,000 x 300, 200 regulators": Command(f"{INFER_GENOME} --regulators genome.txt"),
        "4,000 x 300, all regulators": Command(INFER_GENOME),
    }
    print(f"{'':32}{'wall s':>9}{'CPU s':>9}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as directory:
        Command(WRITE_GENOME).measure(Path(directory))
        for name, runner in runners.items():
            wall, cpu, megabytes = runner.measure(Path(directory))[1]
            print(f"{name:32}{wall:9.2f}{cpu:9.2f}{megabytes:9.0f}", flush=True)


def compare_on_modules():
    """Print the MCC at the cut of 0.5 and the AUPR on each module, scored as in Table 8."""
    inferences = {
        f"{solver}, {normalization}": Inference.from_settings("regnann", {"solver": solver}, normalization)
        for solver in ("sgd", "batch")
        for normalization in ("rescale", "centered")
    }
    inferences["Pearson"] = Inference.from_settings("correlation", {"estimator": "pearson"})
    rows = []
    for module, (dataset, adjacency) in read_modules(RESOURCES).items():
        for name, inference in inferences.items():
            [scores] = inference.fit([(dataset, 0)])
            runs = {1: scores.matrix[np.newaxis]}
            metrics = score_runs({1: adjacency}, runs, threshold=0.5, signed=True, design="independent")
            rows += [
                (row.metric, name, module, row.value) for row in metrics if row.metric in ("mcc", "aupr")
            ]
    table = pd.DataFrame(rows, columns=["metric", "fit", "module", "value"])
    table = table.pivot(index=["metric", "fit"], columns="module", values="value")
    print(table.assign(mean=table.mean(axis=1)).round(2))


if __name__ == "__main__":
    parts = {"speed": measure_speed, "modules": compare_on_modules}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
