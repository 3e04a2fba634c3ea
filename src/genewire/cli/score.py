"""`genewire score`."""

import json
import math
from typing import TYPE_CHECKING, Any

import click

from genewire.cli import options

if TYPE_CHECKING:
    from genewire.evaluate.reference import Accuracy


@click.command()
@click.argument("edges")
@click.option(
    "--reference", required=True, metavar="FILE", help="Known edges: a list, a SIF file or a matrix."
)
@click.option("--prior", metavar="FILE", help="Edges that were given, and do not count. [default: `known`]")
@click.option("--measured-only", is_flag=True, help="Leave out the reference's genes that EDGES never names.")
@click.option("--score-column", metavar="NAME", help="The column of EDGES that ranks them, or its number.")
@options.build_data_options("regulators_in")
@click.option(
    "--edges-regulators-in", type=click.Choice(["rows", "columns"]), help="The same, if EDGES is a matrix."
)
@click.option(
    "--json", "as_json", is_flag=True, help="Print JSON: directed metrics, and the others under `undirected`."
)
@options.build_data_options("encoding")
def score(edges: str, reference: str, as_json: bool, **arguments: Any) -> None:
    """Score ranked edges against a reference network.

    EDGES comes from `genewire infer`, or is another tool's list of edges or matrix of weights. AUPR is
    average precision. Early precision, MCC, signs and motif errors are taken at the top k edges, where k
    is the number of true ones.
    """
    from genewire import api

    accuracy = api.score(edges, reference, **arguments)
    for note in accuracy.notes:
        click.echo(note, err=True)
    click.echo(_format_json(accuracy) if as_json else _format_table(accuracy))


def _format_json(accuracy: "Accuracy") -> str:
    directed = _replace_nan(accuracy.directed)
    undirected = _replace_nan(accuracy.undirected)
    return json.dumps({**directed, "undirected": undirected, "notes": accuracy.notes}, indent=2)


def _replace_nan(metrics: dict[str, float]) -> dict[str, float | None]:
    """Return `metrics` with None for NaN, which JSON lacks."""
    return {name: None if math.isnan(value) else value for name, value in metrics.items()}


def _format_table(accuracy: "Accuracy") -> str:
    lines = [f"{'':22}{'directed':>12}{'undirected':>12}"]
    for name, directed_value in accuracy.directed.items():
        undirected_value = accuracy.undirected.get(name, math.nan)
        lines.append(f"{name:22}{_format_metric(directed_value):>12}{_format_metric(undirected_value):>12}")
    return "\n".join(lines)


def _format_metric(value: float) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return "-" if math.isnan(value) else f"{value:.4f}"
