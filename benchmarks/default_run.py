"""Time the workflow's default run on 2 cores, beside that of another checkout, and compare their numbers.

    git worktree add ../baseline COMMIT
    python benchmarks/default_run.py ../baseline [--keep DIRECTORY]

Each checkout runs once, in an empty directory and with no compiled JAX code.
"""

import argparse
import shlex
import tempfile
from pathlib import Path

import pandas as pd
from harness.measure import BENCHMARKS, run_command


def measure_default_run(checkout, directory):
    """Run the workflow of `checkout` with its own library in `directory`, and return the Measurement."""
    directory.mkdir(parents=True)
    root = shlex.quote(str(checkout.resolve()))
    return run_command(f"PYTHONPATH={root}/src snakemake --snakefile {root}/Snakefile --cores 2", directory)


def list_different_tables(baseline_results, results):
    """Return the baseline's TSV files of which any column is absent from `results`, or differs there."""
    different_paths = []
    for directory in ("tables", "figures"):
        for baseline_path in sorted((baseline_results / directory).glob("*.tsv")):
            relative_path = baseline_path.relative_to(baseline_results)
            expected = pd.read_table(baseline_path)
            if not pd.read_table(results / relative_path).reindex(columns=expected.columns).equals(expected):
                different_paths.append(str(relative_path))
    return different_paths


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("baseline", type=Path, help="The checkout to compare this one with.")
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="A new directory for both runs.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(arguments.keep or temporary_directory).absolute()
        wall_seconds = {}
        for name, checkout in [("baseline", arguments.baseline), ("current", BENCHMARKS.parent)]:
            measurement = measure_default_run(checkout, directory / name)
            wall_seconds[name] = measurement.wall
            print(f"{name}: {measurement.wall:.0f} s, {measurement.cpu:.0f} CPU s", flush=True)
        print(f"ratio: {wall_seconds['current'] / wall_seconds['baseline']:.2f}")
        different_paths = list_different_tables(directory / "baseline/results", directory / "current/results")
        print(f"tables that differ: {', '.join(different_paths) or 'none'}")


if __name__ == "__main__":
    main()
