"""`genewire rank-regulators`."""

from typing import Any

import click

from genewire.cli import options
from genewire.cli.messages import print_messages
from genewire.differential.ranking.options import RANKING_DATA_OPTIONS, TREND_POLICIES
from genewire.preprocessing.options import MAX_Q


@click.command("rank-regulators")
@click.argument("expression", required=False)
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="Each sample's group, or a number such as time; repeat it to cross columns.",
)
@click.option(
    "--signature",
    metavar="FILE",
    help="In place of EXPRESSION: the result of DESeq2, edgeR, limma, Seurat or scanpy, or a gene list.",
)
@options.build_output_directory_option("Gets regulators.tsv, targets.tsv and report.html.")
@click.option("--control", metavar="GROUP", help="Compare each other group with this one, not with the rest.")
@click.option(
    "--replicate", metavar="COLUMN", help="Donors or cultures: pooled per group, and paired across groups."
)
@click.option("--within", metavar="COLUMN", help="Compare the groups inside each value, such as cell type.")
@click.option(
    "--exclude-group",
    "exclude_groups",
    multiple=True,
    metavar="GROUP",
    help="A group, or a value of --within, to leave out; repeat it for more.",
)
@click.option(
    "--allow-confounding",
    is_flag=True,
    help="Only warn if a column such as batch or lane determines the groups.",
)
@click.option(
    "--trend",
    type=click.Choice(TREND_POLICIES),
    default="auto",
    show_default=True,
    help="Whether a numeric --by tests a slope; auto does, except for cluster numbers.",
)
@click.option("--network", metavar="FILE", help="Known edges, beside or in place of those of --organism.")
@click.option(
    "--max-q",
    type=float,
    default=MAX_Q.default,
    show_default=True,
    help="The largest q-value of a selected regulator.",
)
@click.option("--h5ad", is_flag=True, help="Also write activity.h5ad, for scanpy's plots.")
@options.build_data_options(*(name for name in RANKING_DATA_OPTIONS if name != "replicate"))
@print_messages
def rank_regulators(expression: str | None, **arguments: Any) -> None:
    """Rank the regulators that differ between conditions or cell types.

    Targets come from --organism, --network or both; with neither, they are inferred from the data. With three
    replicates or donors a side, regulators get q-values.

    \b
      genewire rank-regulators counts.tsv --samples sheet.csv --by genotype --organism mouse -o out
      genewire rank-regulators cells.h5ad --by condition --within cell_type --replicate donor -o out
      genewire rank-regulators --signature deseq2.csv --organism human -o out
    """
    from genewire import api

    api.rank_regulators(expression, **options.drop_unset_options(arguments))
