"""`genewire contrast`."""

from typing import Any

import click

from genewire.cli import options
from genewire.cli.messages import print_messages
from genewire.preprocessing.options import CONTRAST_OPTIONS, MAX_Q


@click.command()
@click.argument("expression")
@click.option(
    "--by",
    required=True,
    multiple=True,
    metavar="COLUMN",
    help="Each sample's group, such as its cell type; repeat it to cross columns.",
)
@options.build_output_directory_option("Gets edges.tsv and report.html.")
@click.option(
    "--control",
    metavar="GROUP",
    help="Compare each other group with this one, not with the rest. "
    "With several --by, a value of one column gives each group its own control.",
)
@click.option("--max-q", type=float, default=MAX_Q.default, show_default=True, help=MAX_Q.help)
@options.build_data_options(*CONTRAST_OPTIONS)
@print_messages
def contrast(expression: str, **arguments: Any) -> None:
    """Find the edges that differ between groups: cell types, genotypes or treatments.

    Differences in size, mean levels, noise or depth do not count. Name donors or replicates with
    --replicate, so that they are the units of the test. The edges of a --prior are always tested.

    \b
      genewire contrast expression.tsv --samples sheet.csv --by genotype -o out
      genewire contrast cells.h5ad --by cell_type --replicate donor --regulators tfs.txt -o out
      genewire contrast cells.h5ad --by cell_type --by condition --control untreated -o out
    """
    from genewire import api

    api.contrast(expression, **options.drop_unset_options(arguments))
