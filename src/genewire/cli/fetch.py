"""`genewire fetch`."""

import click

from genewire.cli import options
from genewire.cli.messages import print_messages


@click.command("fetch")
@options.build_data_options("organism", "commercial_use")
@print_messages
def fetch_organism(organism: str | None, commercial_use: bool) -> None:
    """Download all files of --organism now, for later use offline, and print the cache's directory.

    Other commands download what they need by themselves.

    \b
      genewire fetch --organism human
    """
    if organism is None:
        raise click.UsageError("pass --organism human or --organism mouse")

    from genewire.io.organisms import load_organism
    from genewire.io.organisms.cache import get_cache_directory

    load_organism(organism, commercial_use=commercial_use).fetch_all()
    click.echo(get_cache_directory())
