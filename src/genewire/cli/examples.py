"""`genewire examples`: the scripts and data that the manual uses, for an installation without a clone."""

import click

from genewire._util.files import write_bytes_atomically
from genewire.pipeline.location import ROOT

# Relative to the top of a clone, so that the manual's commands work unchanged beside the copies.
EXAMPLE_DIRECTORIES = ("examples", "resources/precise")


@click.command("examples")
def copy_examples() -> None:
    """Copy the manual's example scripts and data into this directory.

    They go to examples/ and resources/precise/, as in a clone. An existing file is never replaced.
    """
    for directory in EXAMPLE_DIRECTORIES:
        paths = [
            path.relative_to(ROOT)
            for path in sorted((ROOT / directory).rglob("*"))
            if path.is_file() and path.parent.name != "__pycache__"
        ]
        missing_paths = [path for path in paths if not path.exists()]
        for path in missing_paths:
            write_bytes_atomically(path, (ROOT / path).read_bytes())
        existing_count = len(paths) - len(missing_paths)
        suffix = f", and kept {existing_count} that existed" if existing_count else ""
        click.echo(f"{directory}/: copied {len(missing_paths)} of {len(paths)} files{suffix}")
