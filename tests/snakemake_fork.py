"""Run Snakemake in a fork of a server that has imported it, which saves about two seconds per run.

Each fork imports this module, so it must not import genewire: the fork loads the project's own copy.
"""

import multiprocessing
import os
import sys
import tempfile

PRELOADED_MODULES = ["snakemake.cli", "snakemake_executor_plugin_slurm", "pydantic.main", "pytest"]


def run_snakemake_in_fork(arguments, directory, environment):
    """Run Snakemake in `directory` with `environment`, and return its exit status and its output."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED_MODULES)
    with tempfile.NamedTemporaryFile("a+", encoding="utf-8") as output:
        process = context.Process(target=_run_main, args=(arguments, directory, environment, output.name))
        process.start()
        process.join()
        output.seek(0)
        return process.exitcode, output.read()


def _run_main(arguments, directory, environment, output_path):
    from snakemake.cli import main

    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    sys.path.insert(0, environment["PYTHONPATH"])
    sys.argv = ["snakemake", *arguments]
    descriptor = os.open(output_path, os.O_WRONLY | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(descriptor, stream.fileno())
    main()
