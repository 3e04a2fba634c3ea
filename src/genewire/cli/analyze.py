"""`genewire analyze`."""

from typing import Any

import click

from genewire.cli import options
from genewire.cli.messages import print_messages


@click.command()
@click.argument("expression")
@options.build_output_directory_option("Gets report.html, edges.tsv and the regulons.")
@click.option(
    "--compare",
    metavar="NAME",
    multiple=True,
    help="A further method to compare with the main one, such as genie3.",
)
@options.analysis_options
@options.top_option
@options.method_options
@options.inference_data_options
@click.option(
    "--profile", metavar="NAME", help="Run on a cluster: slurm, slurm-gpu, or a profile's directory."
)
@print_messages
def analyze(expression: str, profile: str | None, top: int | None, **arguments: Any) -> None:
    """Infer a network, say how far it can be trusted, and write a report.

    Each edge gets its support over subsamples, a q-value, and whether it is selected. A second run into the
    same directory redoes only what has changed, so a killed run resumes.

    \b
      genewire analyze expression.tsv -o out
      genewire analyze expression.tsv -o out --regulators tfs.txt --compare genie3
    """
    if profile is None:
        from genewire import api

        api.analyze(expression, top=top, **options.drop_unset_options(arguments))
    else:
        from genewire.cli.analyze_with_profile import analyze_with_profile

        analyze_with_profile(expression, profile, top=top, **options.drop_unset_options(arguments))
