"""`genewire activity`."""

from typing import Any

import click

from genewire.cli import options
from genewire.cli.messages import print_messages
from genewire.preprocessing.options import ACTIVITY_OPTIONS, MIN_TARGETS


@click.command("activity")
@click.argument("expression")
@click.option(
    "--network", metavar="FILE", help="Inferred or known edges.  [default: CollecTRI, with --organism]"
)
@click.option(
    "-o",
    "--output",
    "output_path",
    default="-",
    metavar="FILE",
    help="tsv, csv or h5ad.  [default: standard output]",
)
@click.option(
    "--min-targets",
    type=click.IntRange(1),
    default=MIN_TARGETS,
    metavar="N",
    show_default=True,
    help="Regulators with fewer measured targets are left out.",
)
@options.cores_option
@options.build_data_options(*ACTIVITY_OPTIONS)
@print_messages
def estimate_activity(expression: str, network: str | None, **arguments: Any) -> None:
    """Estimate each regulator's activity in each sample, from the expression of its targets.

    The result is samples × regulators, in standard deviations from each regulator's mean. The regulators
    need not be measured. An edge without a sign gets its regulator's usual one, or else counts as activation.

    \b
      genewire activity expression.tsv --organism human -o activity.tsv
      genewire activity cells.h5ad --network edges.tsv -o activity.h5ad
    """
    from genewire import api

    api.activity(expression, network, **options.drop_unset_options(arguments))
