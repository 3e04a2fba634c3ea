"""`genewire run` and `genewire init`: the packaged workflow, in the working directory."""

import os
import sys

import click

from genewire._util.errors import GenewireError
from genewire._util.files import write_bytes_atomically
from genewire.pipeline.launcher import build_snakemake_command
from genewire.pipeline.location import CONFIG_PATH, ROOT


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[SNAKEMAKE ARGUMENTS]...")
def run(arguments: tuple[str, ...]) -> None:
    """Run the workflow in this directory, with Snakemake's own arguments.

    It reads config/config.yaml if there is one, and writes under results/. The packaged profiles and
    configs are found by name. With --printshellcmds or --verbose it prints every job.

    \b
      genewire run --cores 2
      genewire run --dry-run --configfile paper
      genewire run --profile slurm-gpu --configfile paper
    """
    os.execv(sys.executable, build_snakemake_command(arguments))


@click.command("init")
@click.option("--force", is_flag=True, help="Overwrite an existing config.")
def write_default_config(force: bool) -> None:
    """Write a commented config/config.yaml to start from."""
    if CONFIG_PATH.exists() and not force:
        raise GenewireError(f"{CONFIG_PATH} exists already; pass --force to overwrite it")
    for path in (CONFIG_PATH, CONFIG_PATH.with_name("README.md")):
        if path == CONFIG_PATH or not path.exists():
            write_bytes_atomically(path, (ROOT / path).read_bytes())
    click.echo(f"Wrote {CONFIG_PATH}. Edit it, then: genewire run --cores 2")
