"""Split the ensemble into independent batches, and lay out each batch's arrays.

A network is one regulator's perceptron. A group is a fixed number of networks that are trained in lockstep
on the same data. A batch is the groups that one compiled call trains.

Every network has an output for every gene, so that a group has one target array. The network's input gene
and all padding have zero weights and a zero learning rate, and so have no effect.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.parallel import split_into_blocks
from genewire._util.seeds import derive_seed
from genewire.methods.base import Problem
from genewire.methods.regnann.perceptron import State, Weights
from genewire.methods.regnann.shapes import GroupShape, count_hidden_units

MAX_INITIAL_WEIGHT = 0.1  # initial weights are uniform between ± this


class NetworkIndex(NamedTuple):
    """Identifies one network of the ensemble."""

    problem: int
    row: int  # among that problem's regulators


class TrainingData(NamedTuple):
    """The constant inputs of a batch: NumPy or JAX arrays, or references to them in a GPU kernel."""

    inputs: Any  # groups × samples × networks
    targets: Any  # data sets × samples × outputs
    dataset_indices: Any  # per group, its index in `targets`
    learning_rates: Any  # groups × networks × outputs
    momentum: Any  # one value


class TrainingStrategy(NamedTuple):
    """An implementation of the training loop for one kind of device.

    Attributes:
        name: Its name in the log.
        shape: The padded dimensions of a group.
        groups_per_batch: The maximum number of groups in one call of `advance`.
        estimate_step_seconds: Returns the time of one step, for a batch with the given number of networks.
        advance: `advance(state, data, first_sample, step_pair_count)` returns the state after that many
            pairs of steps. The weights are groups × networks × hidden units (× outputs).
    """

    name: str
    shape: GroupShape
    groups_per_batch: int
    estimate_step_seconds: Callable[[int], float]
    advance: Callable[[State, TrainingData, Any, int], State]


Group = list[NetworkIndex]


def split_into_batches(problems: Sequence[Problem], strategy: TrainingStrategy) -> list[list[Group]]:
    """Return the batches. Problems with equal data, such as runs with other seeds, may be in one group."""
    networks_by_data: dict[bytes, list[NetworkIndex]] = {}
    for problem_index, problem in enumerate(problems):
        networks = [NetworkIndex(problem_index, row) for row in range(len(problem.regulators))]
        networks_by_data.setdefault(problem.expression.values.tobytes(), []).extend(networks)
    groups = [
        networks[block]
        for networks in networks_by_data.values()
        for block in split_into_blocks(len(networks), strategy.shape.network_count)
    ]
    return [groups[block] for block in split_into_blocks(len(groups), strategy.groups_per_batch)]


def initialize_weights(problem: Problem, gene: int) -> Weights:
    """Return the initial weights of the network with input `gene`, seeded by `problem.seed` and its name."""
    hidden, output = _draw_layers(problem, gene)
    output[:, gene] = 0
    return Weights(hidden, output)


def initialize_hidden_weights(problem: Problem, gene: int) -> Floats:
    """Return the hidden weights of `initialize_weights`, without drawing the output weights."""
    return next(_draw_layers(problem, gene))


def _draw_layers(problem: Problem, gene: int) -> Iterator[Floats]:
    gene_names = problem.expression.genes
    hidden_count = count_hidden_units(len(gene_names))
    rng = np.random.default_rng(derive_seed(problem.seed, "regnann", gene_names[gene]))
    for shape in (hidden_count,), (hidden_count, len(gene_names)):
        yield rng.uniform(-MAX_INITIAL_WEIGHT, MAX_INITIAL_WEIGHT, shape)


@np.errstate(over="ignore")  # training reports an overflow of float32, with advice
def assemble_batch(
    problems: Sequence[Problem], batch: list[Group], shape: GroupShape, learning_rate: float, momentum: float
) -> tuple[State, TrainingData]:
    """Return the initial weights and the data of `batch`, as float32 arrays that are padded to `shape`."""
    sample_count, gene_count = problems[0].expression.values.shape
    hidden_count = count_hidden_units(gene_count)
    group_count = len(batch)
    problem_indices, dataset_indices = np.unique([group[0].problem for group in batch], return_inverse=True)
    hidden = np.zeros((group_count, shape.network_count, shape.hidden_count), np.float32)
    output = np.zeros((group_count, *shape), np.float32)
    inputs = np.zeros((group_count, sample_count, shape.network_count), np.float32)
    targets = np.zeros((len(problem_indices), sample_count, shape.output_count), np.float32)
    learning_rates = np.zeros((group_count, shape.network_count, shape.output_count), np.float32)
    targets[..., :gene_count] = [problems[index].expression.values for index in problem_indices]
    for group_index, group in enumerate(batch):
        for slot, network in enumerate(group):
            problem = problems[network.problem]
            gene = problem.regulators[network.row]
            initial_weights = initialize_weights(problem, gene)
            hidden[group_index, slot, :hidden_count] = initial_weights.hidden
            output[group_index, slot, :hidden_count, :gene_count] = initial_weights.output
            inputs[group_index, :, slot] = problem.expression.values[:, gene]
            learning_rates[group_index, slot, :gene_count] = learning_rate
            learning_rates[group_index, slot, gene] = 0
    weights = Weights(hidden, output)
    data = TrainingData(
        inputs, targets, dataset_indices.astype(np.int32), learning_rates, np.array([momentum], np.float32)
    )
    return State(weights, weights), data
