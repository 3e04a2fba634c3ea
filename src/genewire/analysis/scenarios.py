"""Simulated networks and data sets with the dimensions of a user's data."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Ints
from genewire._util.seeds import derive_seed
from genewire.core.dataset import Dataset, Size
from genewire.parameters import resolve
from genewire.simulate import get_simulator

NETWORKS_PER_SIMULATOR = 3
MAX_SIMULATED_GENE_COUNT = 500
MAX_SIMULATED_VALUE_COUNT = 150_000
MIN_SIMULATED_REGULATOR_COUNT = 10  # unless the user has fewer
MEAN_IN_DEGREE = 2
NOISE_SD = 0.1


def cap_simulation_size(size: Size) -> Size:
    """Return `size` scaled down to the simulation limits, with about the same fraction of regulators."""
    gene_count = min(size.gene_count, MAX_SIMULATED_GENE_COUNT)
    sample_count = min(size.sample_count, MAX_SIMULATED_VALUE_COUNT // gene_count)
    regulator_count = max(
        round(size.regulator_count * gene_count / size.gene_count),
        min(size.regulator_count, MIN_SIMULATED_REGULATOR_COUNT),
    )
    return Size(sample_count, gene_count, regulator_count, min(size.time_point_count, sample_count))


def select_simulators(size: Size) -> tuple[str, ...]:
    """Return the names of the simulators for data of `size`: a time series, or steady states."""
    return ("time_course",) if size.time_point_count > 1 else ("slc", "ges")


def generate_adjacency(size: Size, rng: np.random.Generator) -> Ints:
    """Return a random regulator × target matrix over all genes, with entries -1, 0 and +1.

    The first `size.regulator_count` genes are the regulators. Each gene draws 1 + Poisson of them, the k-th
    with a probability proportional to 1 / k (Zipf's law), so that a few are hubs.
    """
    weights = 1 / np.arange(1, size.regulator_count + 1)
    in_degrees = 1 + rng.poisson(MEAN_IN_DEGREE - 1, size.gene_count)
    targets = np.repeat(np.arange(size.gene_count), in_degrees)
    regulators = rng.choice(size.regulator_count, len(targets), p=weights / weights.sum())
    regulators = np.where(regulators == targets, (regulators + 1) % size.regulator_count, regulators)
    adjacency = np.zeros((size.gene_count, size.gene_count), dtype=np.int8)
    adjacency[regulators, targets] = rng.choice([-1, 1], len(targets))
    np.fill_diagonal(adjacency, 0)  # a sole regulator has drawn itself
    return adjacency


class Scenario(NamedTuple):
    """A random network and its data. Both follow from the seed, so every method can be given the same."""

    size: Size
    simulator: str
    seed: int

    def generate_adjacency(self) -> Ints:
        """Return the true network, as genes × genes."""
        return self._draw_network(np.random.default_rng(self.seed))[0]

    def simulate(self) -> Dataset:
        """Return a data set with twice the samples of `size`; for a time series, twice the series."""
        size = self.size
        simulator = get_simulator(self.simulator)
        rng = np.random.default_rng(self.seed)
        adjacency, regulators = self._draw_network(rng)
        settings: dict[str, object] = {"directed": True, "noise": NOISE_SD}
        if simulator.timed:
            settings["series"] = 2 * max(size.sample_count // size.time_point_count, 1)
        parameters = resolve(simulator.parameters, settings, self.simulator)
        dataset = simulator.run(adjacency, 2 * size.sample_count, rng, **parameters)
        return replace(dataset, regulators=regulators)

    def _draw_network(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Return the adjacency matrix and the regulators' indices, with the genes in random order.

        That way no method gains from breaking ties by index.
        """
        order = rng.permutation(self.size.gene_count)
        adjacency = generate_adjacency(self.size, rng)[np.ix_(order, order)]
        return adjacency, np.flatnonzero(order < self.size.regulator_count)


def build_scenarios(size: Size, seed: int) -> list[Scenario]:
    """Return `NETWORKS_PER_SIMULATOR` scenarios for each simulator that suits data of `size`."""
    simulated_size = cap_simulation_size(size)
    return [
        Scenario(simulated_size, simulator, derive_seed(seed, "advice", simulator, index))
        for simulator in select_simulators(simulated_size)
        for index in range(NETWORKS_PER_SIMULATOR)
    ]


def simulate_scenarios(size: Size, seed: int) -> list[Dataset]:
    """Return the data set of each scenario of `build_scenarios`, in that order."""
    return [scenario.simulate() for scenario in build_scenarios(size, seed)]
