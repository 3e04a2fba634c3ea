"""Simple linear correlation (SLC; Grimaldi, Jurman and Visintainer 2010).

    X = S + S A

S is profiles × genes, with independent Uniform(-1, 1) entries, and A is the adjacency matrix.
"""

import numpy as np

from genewire._util.arrays import Ints
from genewire.core.dataset import Dataset
from genewire.simulate.base import Simulator
from genewire.simulate.graphs import DIRECTED, build_effective_graph
from genewire.simulate.measurement import NOISE, measure_expression


def simulate_expression(
    adjacency: Ints, profile_count: int, rng: np.random.Generator, *, directed: bool, noise: float
) -> Dataset:
    """Draw X = S + S A (profiles × genes).

    Args:
        adjacency: Regulators × targets, with entries +1, -1 and 0.
        profile_count: The number of rows of S.
        rng: The source of randomness.
        directed: Whether A is `adjacency` itself, and not its symmetrised form.
        noise: The standard deviation of the measurement noise.
    """
    gene_count, regulators, targets, signs = build_effective_graph(adjacency, directed)
    levels = rng.uniform(-1, 1, (profile_count, gene_count))
    weights = signs.astype(float)
    # This is a sparse product. Importing scipy.sparse would take longer than all but the largest simulations.
    for profile in levels:
        profile += np.bincount(targets, weights * profile.take(regulators), gene_count)
    return measure_expression(levels, rng, noise)


SIMULATOR = Simulator(run=simulate_expression, parameters={"directed": DIRECTED, "noise": NOISE})
