"""The mutual-information methods beside their R peers on real data: times, and whether the scores agree.

    uv run python benchmarks/mutual_information.py log_tpm.csv [--cores 2] [--jobs aracne clr ...]

The table is a CSV with genes in rows, such as PRECISE's log_tpm.csv. $PEERS names the directory of
peers/install.sh. Times cover one call on each side; peak memory is the whole process's.
"""

import argparse
import os
import tempfile
from pathlib import Path

from harness.measure import Program, run_command

LOAD_TABLE_CODE = "import pandas; x = pandas.read_csv({!r}, index_col=0).to_numpy().T"
LOAD_SIMULATED_CODE = (
    "from harness.inputs import simulate_modules; x = simulate_modules(400, 1000).to_numpy()"
)
SPEARMAN = "cor(x, method = 'spearman')"
# name: genewire's arguments, and R's call
JOBS = {
    "aracne": ("'aracne'", f"aracne(gaussian_information({SPEARMAN}))"),
    "clr": ("'clr'", SPEARMAN),
    "mrnet": ("'mrnet'", f"parmigene::mrnet(gaussian_information({SPEARMAN}))"),
    # With eps=100 no edge is pruned, so ARACNE returns the mutual information itself.
    "binned": ("'aracne', estimator='empirical', eps=100", "binned(x)"),
}
SAVE_CODE = "result.scores.to_numpy().tofile('actual'); np.append(x.shape, x.ravel()).tofile('values')"
R_LOAD = """
invisible(lapply(c("parmigene", "infotheo"), loadNamespace))
values <- readBin("values", "double", file.size("values") / 8)
x <- matrix(values[-(1:2)], values[1], values[2], byrow = TRUE)"""
COMPARISON_COMMAND = """python -c "
import numpy as np
actual = np.fromfile('actual')
expected = np.fromfile('expected')
edge_count = np.count_nonzero(expected > 0) // 2
mismatch_count = np.count_nonzero((actual > 0) != (expected > 0)) // 2
max_difference = np.abs(actual - expected).max()
print(f'{edge_count} edges, {mismatch_count} differ; largest difference in score {max_difference:.1e}')"
"""


def compare_with_r(name, table, directory):
    arguments, r_call = JOBS[name]
    load = LOAD_SIMULATED_CODE if name == "binned" else LOAD_TABLE_CODE.format(str(table))
    load += "\nimport numpy as np; from genewire import infer"
    programs = {
        "genewire": Program(load, f"infer(x, {arguments})", SAVE_CODE),
        "R": Program(R_LOAD, r_call, "writeBin(as.vector(result), 'expected')", "R"),
    }
    print(name)
    for tool, program in programs.items():
        _, call = program.measure(directory)
        print("  {:8} {:8.2f} wall s {:8.2f} CPU s {:6.0f} MB".format(tool, *call), flush=True)
    if name != "clr":  # R does only its first step
        run_command(COMPARISON_COMMAND, directory)
        print(f"  {Path(directory, 'log').read_text()}", end="", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=lambda path: Path(path).resolve())
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    with tempfile.TemporaryDirectory() as directory:
        for name in options.jobs:
            compare_with_r(name, options.table, Path(directory))


if __name__ == "__main__":
    main()
