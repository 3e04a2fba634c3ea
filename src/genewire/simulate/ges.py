"""Gene expression simulation (GES): each profile is the final state of one netsim run.

A system with one steady state gives identical profiles unless the runs differ. They differ in their random
initial state and, with `redraw`, in their rules and kinetic constants. With a `perturbation`, they share one
system, start from its wild type, and differ in the perturbation.

The RegnANN paper does not say how its runs differed. The defaults, like the formulas of `slc`, `barabasi` and
`erdos_renyi`, are our reading, chosen because it reproduces the paper's numbers. The perturbations are ours.
Genes are knocked out in random order, and further profiles are replicates that differ only by `noise`.
"""

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError
from genewire.core.dataset import Dataset
from genewire.parameters import Parameter
from genewire.simulate.base import Graph, Simulator
from genewire.simulate.graphs import DIRECTED, build_effective_graph
from genewire.simulate.integration import DURATION, integrate_rk4
from genewire.simulate.kinetics import draw_system
from genewire.simulate.measurement import NOISE, check_profiles_vary, measure_expression

# With `redraw`, profiles are integrated in batches of about this many values, to bound memory.
BATCH_VALUE_COUNT = 64_000


def check_parameters(
    gene_count: int, profile_count: int, *, redraw: bool, perturbation: str, **_: object
) -> None:
    """Raise a GenewireError if a `perturbation` is combined with `redraw`."""
    if redraw and perturbation != "none":
        raise GenewireError(f"perturbation: {perturbation} needs one fixed system; set redraw to false")


def simulate_expression(
    adjacency: Ints,
    profile_count: int,
    rng: np.random.Generator,
    *,
    directed: bool,
    redraw: bool,
    duration: float,
    perturbation: str,
    strength: float,
    noise: float,
) -> Dataset:
    """Integrate netsim's kinetics once per profile, and return the final states (profiles × genes).

    Args:
        adjacency: Regulators × targets, with entries +1, -1 and 0.
        profile_count: The number of runs.
        rng: The source of randomness.
        directed: Whether edges act from regulator to target only.
        redraw: Whether each run has its own rules and kinetic constants.
        duration: The length of each run, in units of the mean relaxation time.
        perturbation: "none", "knockout" or "multifactorial".
        strength: The standard deviation of a multifactorial shift in each gene's threshold.
        noise: The standard deviation of the measurement noise.

    Raises:
        GenewireError: If all runs end in the same state.
    """
    check_parameters(len(adjacency), profile_count, redraw=redraw, perturbation=perturbation)
    graph = build_effective_graph(adjacency, directed)
    if redraw:
        levels = _simulate_independent_systems(graph, profile_count, rng, duration)
    else:
        levels = _simulate_shared_system(graph, profile_count, rng, duration, perturbation, strength)
    check_profiles_vary(
        levels,
        "all runs reached one steady state; shorten duration, set redraw, or use a (stronger) perturbation",
    )
    return measure_expression(levels, rng, noise)


def _simulate_independent_systems(
    graph: Graph, profile_count: int, rng: np.random.Generator, duration: float
) -> Floats:
    """Return the final states (profiles × genes) of runs that each have their own rules and constants.

    A batch of runs is integrated as one large system of disconnected copies of `graph`.
    """
    levels = np.empty((profile_count, graph.gene_count))
    batch_count = min(profile_count, 1 + levels.size // BATCH_VALUE_COUNT)
    for batch in np.array_split(levels, batch_count):
        system = draw_system(graph, rng, copy_count=len(batch))
        initial_levels = rng.random((batch.size, 1))
        final_levels = integrate_rk4(system.compute_derivative, initial_levels, duration)
        batch[:] = final_levels.reshape(batch.shape)
    return levels


def _simulate_shared_system(
    graph: Graph,
    profile_count: int,
    rng: np.random.Generator,
    duration: float,
    perturbation: str,
    strength: float,
) -> Floats:
    """Return the final states (profiles × genes) of runs of one system, each with its own perturbation."""
    system = draw_system(graph, rng)
    initial_levels: Floats = rng.random((graph.gene_count, profile_count))
    if perturbation != "none":
        wild_type = integrate_rk4(system.compute_derivative, initial_levels[:, :1], duration)
        initial_levels = wild_type.repeat(profile_count, axis=1)
    if perturbation == "knockout":
        # Each run holds one gene at 0. The runs cycle through a random permutation of the genes.
        knocked_out_genes = np.resize(rng.permutation(graph.gene_count), profile_count)
        is_intact = np.arange(graph.gene_count)[:, None] != knocked_out_genes
        system = system._replace(max_level=is_intact.astype(float))
        initial_levels = initial_levels * is_intact
    if perturbation == "multifactorial":
        # Each run shifts the threshold of every gene.
        system = system._replace(threshold=rng.normal(system.threshold, strength, initial_levels.shape))
    return integrate_rk4(system.compute_derivative, initial_levels, duration).T


SIMULATOR = Simulator(
    run=simulate_expression,
    parameters={
        "directed": DIRECTED,
        "redraw": Parameter(True, "draw new rules and kinetic constants for every profile", bool),
        "duration": DURATION,
        "perturbation": Parameter(
            "none",
            "what is done to the wild type in each run",
            choices=("none", "knockout", "multifactorial"),
        ),
        "strength": Parameter(
            0.25,
            "the SD of a multifactorial shift in threshold",
            float,
            above=0,
            at_most=1,
            only_if=lambda perturbation, **_: perturbation == "multifactorial",
        ),
        "noise": NOISE,
    },
    check=check_parameters,
)
