"""Build the command line that starts Snakemake on the packaged workflow."""

import sys
from collections.abc import Iterable
from pathlib import Path

from genewire.pipeline.location import ROOT, snakefile

# For each option of Snakemake that accepts a packaged name, the path that the name stands for.
PACKAGED_PATH_TEMPLATES = {
    "--profile": "profiles/{}",
    "--configfile": "config/{}.yaml",
    "--configfiles": "config/{}.yaml",
}


def build_snakemake_command(arguments: Iterable[str]) -> list[str]:
    """Return the argument vector that runs the packaged Snakefile with Snakemake's `arguments`."""
    return [sys.executable, "-m", "snakemake", "--snakefile", snakefile(), *resolve_packaged_paths(arguments)]


def resolve_packaged_paths(arguments: Iterable[str]) -> list[str]:
    """Return Snakemake's `arguments` with the names of packaged profiles and configs replaced by paths."""
    resolved_arguments = []
    option = ""
    for argument in arguments:
        if argument.startswith("-"):
            option, separator, value = argument.partition("=")
            resolved_arguments.append(option + separator + resolve_packaged_path(option, value))
        else:
            resolved_arguments.append(resolve_packaged_path(option, argument))
    return resolved_arguments


def resolve_packaged_path(option: str, value: str) -> str:
    """Return the path of the profile or config that `value` names, or else `value` itself.

    For `--profile`, both `slurm` and `profiles/slurm` name `profiles/slurm`. A copy in the working
    directory takes precedence over the packaged one. Configs are resolved in the same way.
    """
    if not value or option not in PACKAGED_PATH_TEMPLATES or Path(value).exists():
        return value
    relative_path = Path(PACKAGED_PATH_TEMPLATES[option].format(Path(value).stem))
    if value.rstrip("/") not in (relative_path.stem, relative_path.name, str(relative_path)):
        return value
    for path in (relative_path, ROOT / relative_path):
        if path.exists():
            return str(path)
    return value
