"""`genewire infer`."""

from typing import Any

import click

from genewire.cli import options
from genewire.cli.messages import print_messages
from genewire.io.writers import NETWORK_FORMATS


@click.command()
@click.argument("expression")
@click.option("-o", "--output", "output_path", default="-", metavar="FILE", help="[default: standard output]")
@click.option(
    "--format", "output_format", type=click.Choice(NETWORK_FORMATS), help="[default: by the output's suffix]"
)
@options.top_option
@options.method_options
@options.inference_data_options
@print_messages
def infer(expression: str, top: int | None, **arguments: Any) -> None:
    """Infer a network from an expression table, and write its edges, strongest first.

    EXPRESSION is a CSV, TSV, xlsx, GEO series matrix, GCT, featureCounts, h5ad, loom, 10x HDF5 or Matrix
    Market file, or a 10x directory.

    \b
      genewire infer expression.tsv -o edges.tsv
      genewire infer counts.csv --genes-in rows --regulators tfs.txt -o network.graphml
      genewire infer expression.tsv -m aracne --set eps=0.05 -o edges.tsv
    """
    from genewire import api

    api.infer(expression, output_top=top, **options.drop_unset_options(arguments))
