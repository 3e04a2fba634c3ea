"""Wall time, CPU time and peak memory of a shell command, a program, or one call within a program.

A child's peak memory starts from its parent's, so nothing here imports a large library.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

BENCHMARKS = Path(__file__).resolve().parent.parent
PEERS = Path(os.environ.get("PEERS", "peers")).absolute()


class Measurement(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds
    megabytes: float  # of the largest process


class CommandError(Exception):
    """A command failed. The message is its complete output."""


class Command(NamedTuple):
    command_line: str
    peer: str = ""  # the environment that it runs in, as peers/install.sh names it

    def measure(self, directory):
        """Return the measurement of the process twice, to match the result of `Program.measure`."""
        process_measurement = run_command(self.command_line, directory, self.peer)
        return process_measurement, process_measurement


class Program(NamedTuple):
    """Source code in three parts. Only the expression `call` is timed; `save` can use its `result`."""

    load: str
    call: str
    save: str = ""
    peer: str = ""

    def measure(self, directory):
        """Return the measurements of the whole process and of `call` alone."""
        # The code goes through a file, because Rscript splits arguments that are empty or contain newlines.
        Path(directory, "program").write_text("\n---\n".join(self[:3]) + "\n\n", encoding="utf-8")
        runner = 'Rscript "$BENCHMARKS/harness/timed.R"' if self.peer == "R" else "python -m harness.timed"
        process_measurement = run_command(runner, directory, self.peer)
        wall, cpu = map(float, Path(directory, "timing").read_text().split())
        return process_measurement, Measurement(wall, cpu, process_measurement.megabytes)


def run_command(command_line, directory, peer=""):
    """Run `command_line` with Bash in `directory` and in the environment `peer`. Return its Measurement."""
    bin_directory = PEERS / peer / "bin" if peer else Path(sys.executable).parent
    if not bin_directory.exists():
        raise CommandError(f"{peer} is not installed; run benchmarks/peers/install.sh {PEERS} {peer}")
    environment = os.environ | {
        "PATH": os.pathsep.join([str(bin_directory), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(BENCHMARKS), os.environ.get("PYTHONPATH")])),
        "BENCHMARKS": str(BENCHMARKS),
        "JAX_COMPILATION_CACHE_DIR": str(directory / "jax"),  # so that a job starts with no compiled code
    }
    log_path = Path(directory, "log")
    with log_path.open("wb") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            ["bash", "-ec", command_line], cwd=directory, env=environment, stdout=output, stderr=output
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
    if process.returncode:
        raise CommandError(log_path.read_text(errors="replace"))
    return Measurement(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
