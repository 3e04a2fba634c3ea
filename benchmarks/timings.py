"""Time whole jobs, each beside the tool that a user would otherwise run: the table in docs/timings.md.

    benchmarks/peers/install.sh peers
    python benchmarks/timings.py DIRECTORY --mirror MIRROR [--only PATTERN]

DIRECTORY gets the inputs, which are made from MIRROR and kept for the next run. $PEERS names the peers'
directory, if it is not ./peers. Each side runs once, in a fresh process that may use all the cores.
"""

import argparse
import os
import re
import shlex
import sys
import tempfile
from functools import cache
from pathlib import Path

from harness.measure import CommandError, run_command
from jobs import INPUTS, JOBS

COLUMNS = ["job", "interface", "samples × genes", "s", "MB", "peer", "its s", "its MB", "times as fast"]


def format_number(number):
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"


@cache  # several jobs have the same peer
def measure_runner(runner, input_directory):
    with tempfile.TemporaryDirectory(dir=input_directory) as directory:
        return runner.measure(Path(directory))


def measure_job(job, input_directory):
    """Return the table row of `job`. A call is compared with the peer's call, a command with its process."""
    result_index = 1 if job.interface == "Python" else 0
    measurement = measure_runner(job.runner, input_directory)[result_index]
    peer_measurement = measure_runner(job.peer.runner, input_directory)[result_index]
    return [
        job.name,
        job.interface,
        INPUTS[job.input_name],
        format_number(measurement.wall),
        format_number(measurement.megabytes),
        job.peer.name,
        format_number(peer_measurement.wall),
        format_number(peer_measurement.megabytes),
        format_number(peer_measurement.wall / measurement.wall),
    ]


def print_row(fields):
    print(f"| {' | '.join(fields)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", type=lambda path: Path(path).absolute())
    parser.add_argument("--mirror", type=Path, required=True, help="A directory with the public data.")
    parser.add_argument(
        "--only", default="", metavar="PATTERN", help='Sought in "ARACNE, Python, yeast3000".'
    )
    arguments = parser.parse_args()
    os.environ["GENEWIRE_MIRROR"] = str(arguments.mirror.absolute())  # for --organism
    failure_count = 0
    if not (arguments.directory / "genome.txt").exists():  # written last
        arguments.directory.mkdir(parents=True, exist_ok=True)
        run_command(
            f"python -m harness.inputs {shlex.quote(str(arguments.mirror.absolute()))}", arguments.directory
        )
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    for job in JOBS:
        if re.search(arguments.only, f"{job.name}, {job.interface}, {job.input_name}"):
            try:
                print_row(measure_job(job, arguments.directory))
            except CommandError as error:
                print(f"{job.name} on {job.input_name} failed:\n{error}", file=sys.stderr)
                failure_count += 1
    return int(failure_count > 0)


if __name__ == "__main__":
    sys.exit(main())
