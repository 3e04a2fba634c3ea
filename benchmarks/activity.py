"""The CPU time of `activity` beside that of decoupler's ULM, for docs/timings.md.

Each tool runs in a process of its own, on one thread, with the data already in memory.
"""

import argparse
import logging
import os
import pickle
import subprocess
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse

POOL_COUNTS = (100, 300, 1000)  # of pseudo-bulk samples
POOLED_CELL_FRACTION = 0.2


def load_cases(mirror):
    """Return (values, samples, genes, edges) by name, as plain types that both environments can unpickle."""
    from genewire.pipeline.mirror import create_downloads
    from genewire.validation.counts import normalize_counts
    from genewire.validation.public_data import read_blood_cells

    collectri = pd.read_csv(mirror / "human/collectri.csv.gz").iloc[:, :3].to_dict("list")
    cells = read_blood_cells(create_downloads(str(mirror)))
    genes = cells.var_names.tolist()
    counts = cells.X.astype(float)
    pooled = (np.random.default_rng(0).random((max(POOL_COUNTS), len(cells))) < POOLED_CELL_FRACTION) @ counts
    bulk = np.log2(1 + 1e6 * pooled / pooled.sum(axis=1, keepdims=True))
    cases = {
        f"{count} pools, dense": (bulk[:count], [f"pool{index}" for index in range(count)], genes, collectri)
        for count in POOL_COUNTS
    }
    return cases | {"PBMC, sparse": (normalize_counts(counts), cells.obs_names.tolist(), genes, collectri)}


def time_tool(tool, path):
    """Print the CPU time of `tool` for each of the cases pickled at `path`."""
    import anndata

    module = __import__(tool)
    for name, (values, samples, genes, edges) in pickle.loads(Path(path).read_bytes()).items():
        edges = pd.DataFrame(edges)
        seconds = []
        for _ in range(3):
            values = sparse.csr_matrix(values) if sparse.issparse(values) else values
            data = anndata.AnnData(values, pd.DataFrame(index=samples), pd.DataFrame(index=genes))
            start = time.process_time()
            if tool == "genewire":
                activity = module.activity(data, edges)
            else:
                activity = (module.mt.ulm(data, edges) or data).obsm["score_ulm"]
            seconds.append(time.process_time() - start)
        print(f"{tool:10} {name:20} {activity.shape}  {min(seconds[1:]):.3f} s (first call {seconds[0]:.2f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mirror", type=Path, help="A directory with human/.")
    parser.add_argument("--decoupler", metavar="PYTHON", help="An interpreter with decoupler.")
    parser.add_argument("--tool", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    if arguments.tool:
        sys.exit(time_tool(arguments.tool, arguments.mirror))
    os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")
    with TemporaryDirectory() as directory:
        path = Path(directory, "cases.pickle")
        path.write_bytes(pickle.dumps(load_cases(arguments.mirror)))
        for python, tool in (sys.executable, "genewire"), (arguments.decoupler, "decoupler"):
            if python:
                subprocess.run([python, __file__, path, "--tool", tool], check=True)
