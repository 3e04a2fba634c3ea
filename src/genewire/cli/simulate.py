"""`genewire simulate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from genewire._util.errors import GenewireError, prefix_errors
from genewire._util.files import ensure_writable
from genewire.cli import options
from genewire.io.writers import check_output_directory

if TYPE_CHECKING:
    from genewire.core.dataset import Dataset
    from genewire.simulate.base import Graph


@click.command()
@options.build_output_directory_option("Gets expression.tsv and network.tsv.")
@click.option(
    "--genes", "gene_count", type=click.IntRange(3, 20_000), default=100, show_default=True, metavar="N"
)
@click.option(
    "--samples", "sample_count", type=click.IntRange(3, 100_000), default=100, show_default=True, metavar="N"
)
@click.option(
    "--topology",
    "topology_name",
    default="modular",
    show_default=True,
    metavar="NAME",
    help="Or barabasi, erdos_renyi.",
)
@click.option(
    "--simulator",
    "simulator_name",
    default="ges",
    show_default=True,
    metavar="NAME",
    help="Or slc, time_course.",
)
@options.build_set_option(
    "parameters", "A parameter of the topology or simulator, such as noise=0.05; repeat it for more."
)
@options.seed_option
@click.option("--force", is_flag=True, help="Overwrite those files if they exist.")
def simulate(
    output_directory: str,
    gene_count: int,
    sample_count: int,
    topology_name: str,
    simulator_name: str,
    parameters: dict[str, Any],
    seed: int,
    force: bool,
) -> None:
    """Simulate a network, and expression data from it.

    \b
      genewire simulate -o sim --genes 50 --samples 200
      genewire infer sim/expression.tsv -o sim/edges.tsv
      genewire score sim/edges.tsv --reference sim/network.tsv
    """
    import numpy as np

    from genewire.parameters import resolve
    from genewire.simulate import get_simulator, get_topology
    from genewire.simulate.base import adjacency_of, build_graph

    topology = get_topology(topology_name)
    simulator = get_simulator(simulator_name)
    parameters = resolve({**topology.parameters, **simulator.parameters}, parameters, "--set")
    topology_parameters = {name: parameters[name] for name in topology.parameters}
    simulator_parameters = {name: parameters[name] for name in simulator.parameters}
    with prefix_errors("--set "):
        topology.check(gene_count, **topology_parameters)
        simulator.check(gene_count, sample_count, **simulator_parameters)
    check_output_directory(output_directory)
    expression_path = Path(output_directory, "expression.tsv")
    network_path = Path(output_directory, "network.tsv")
    for path in (expression_path, network_path):
        if path.exists() and not force:
            raise GenewireError(f"{path} exists already; pass --force to overwrite it")
        ensure_writable(path)

    rng = np.random.default_rng(seed)
    adjacency = adjacency_of(topology.draw(gene_count, rng, **topology_parameters))
    dataset = simulator.run(adjacency, sample_count, rng, **simulator_parameters)
    graph = build_graph(adjacency)
    _write_expression(dataset, expression_path)
    _write_network(graph, dataset.genes, network_path)
    size = f"{gene_count:,} genes × {sample_count:,} samples and {len(graph.signs):,} edges"
    click.echo(f"Wrote {size} to {output_directory}", err=True)


def _write_expression(dataset: "Dataset", path: Path) -> None:
    """Write samples × genes, with headings that `genewire infer` recognises without options."""
    import pandas as pd

    from genewire.io.writers.tsv import write_tsv

    annotations = pd.DataFrame({"sample": [f"S{row + 1}" for row in range(len(dataset.values))]})
    if dataset.timeline:
        annotations["time"] = dataset.timeline.times
        annotations["series"] = dataset.timeline.series + 1
    values = pd.DataFrame(dataset.values, columns=list(dataset.genes))
    write_tsv(annotations.join(values), path, digits=10)


def _write_network(graph: "Graph", genes: tuple[str, ...], path: Path) -> None:
    import numpy as np
    import pandas as pd

    from genewire.io.writers.tsv import write_tsv

    gene_names = np.array(genes)
    columns = {
        "regulator": gene_names[graph.regulators],
        "target": gene_names[graph.targets],
        "sign": np.where(graph.signs > 0, "+", "-"),
    }
    write_tsv(pd.DataFrame(columns), path)
