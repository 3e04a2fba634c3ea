"""Train the batches of an ensemble on the selected device, and compute the scores from the weights."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire._util.parallel import ProgressCallback, ProgressReporter, run_cancellable_in_threads
from genewire.methods.base import Problem
from genewire.methods.devices import choose_device
from genewire.methods.regnann import cpu, scan
from genewire.methods.regnann.batches import (
    Group,
    TrainingData,
    TrainingStrategy,
    assemble_batch,
    split_into_batches,
)
from genewire.methods.regnann.perceptron import SCORE_INPUT, State, Weights
from genewire.methods.regnann.shapes import choose_thread_grid

CALL_SECONDS = 0.2  # the target duration of a compiled call, which can neither be interrupted nor report
KERNEL_ARCHITECTURES = ("9", "10")  # the major compute capabilities of Hopper and Blackwell

logger = logging.getLogger(__name__)


def choose_strategy(gene_count: int, device: Any) -> TrainingStrategy:
    """Return the fastest strategy for networks of `gene_count` genes on the JAX `device`.

    The choice does not depend on the regulators, so that any block of them is rounded identically.
    """
    if device.platform == "cpu":
        return cpu.build_strategy(gene_count)
    if (grid := choose_thread_grid(gene_count)) and _supports_kernel(gene_count, device):
        from genewire.methods.regnann import kernel  # Pallas is slow to import

        return kernel.build_strategy(gene_count, grid)
    return scan.build_strategy(gene_count)


def _supports_kernel(gene_count: int, device: Any) -> bool:
    architecture = getattr(device, "compute_capability", "").split(".")[0]
    return architecture in KERNEL_ARCHITECTURES and choose_thread_grid(gene_count) is not None


def train_networks(
    problems: Sequence[Problem],
    epochs: int,
    learning_rate: float,
    momentum: float,
    strategy: TrainingStrategy | None = None,
) -> list[Floats]:
    """Train every regulator's network, and return each problem's scores as regulators × targets.

    Args:
        problems: Problems of equal shape. The first sets the device and the cores for all.
        epochs: The number of passes over the samples.
        learning_rate: The step size.
        momentum: The fraction of the previous update that is repeated.
        strategy: By default `choose_strategy`'s, with the scan as a fallback if the GPU kernel fails.

    Raises:
        GenewireError: If the shapes differ, or the weights overflow.
    """
    if len({problem.expression.values.shape for problem in problems}) != 1:
        raise GenewireError("regnann: problems that train together need equal numbers of samples and genes")
    gene_count = problems[0].expression.values.shape[1]
    device = choose_device(problems[0].device)
    train_with = partial(_train_with_strategy, problems, epochs, learning_rate, momentum, device)
    if strategy or not _supports_kernel(gene_count, device):
        return train_with(strategy or choose_strategy(gene_count, device))
    try:
        return train_with(choose_strategy(gene_count, device))
    except GenewireError:
        raise
    except Exception as error:  # Pallas is experimental: its import, tracing, compilation or launch can fail
        logger.warning(
            "regnann: the GPU kernel failed with jax %s (%s: %s); training in the slower scan instead",
            jax.__version__,
            type(error).__name__,
            str(error).strip().partition("\n")[0],
        )
    return train_with(scan.build_strategy(gene_count))


def _train_with_strategy(
    problems: Sequence[Problem],
    epochs: int,
    learning_rate: float,
    momentum: float,
    device: Any,
    strategy: TrainingStrategy,
) -> list[Floats]:
    """Return each problem's scores (regulators × targets), trained from the initial weights on `device`."""
    step_count = epochs * len(problems[0].expression.values)
    total_network_count = sum(len(problem.regulators) for problem in problems)
    logger.info("regnann: %d networks; layout: %s", total_network_count, strategy.name)
    scores: list[Floats] = [np.empty((len(problem.regulators), len(problem.targets))) for problem in problems]

    def train_batch(batch: list[Group], report_or_cancel: ProgressReporter) -> None:
        network_counts = Counter(network.problem for group in batch for network in group)

        def report_progress(fraction: float) -> None:
            for problem_index, network_count in network_counts.items():
                problem = problems[problem_index]
                report_or_cancel(problem.progress, fraction * network_count / len(problem.regulators))

        arrays = assemble_batch(problems, batch, strategy.shape, learning_rate, momentum)
        state, data = jax.device_put(arrays, device)
        del arrays  # frees the host's copy during training
        hidden, output = _run_steps(strategy, state, data, step_count, report_progress)
        if not (np.isfinite(hidden).all() and np.isfinite(output).all()):
            raise GenewireError("regnann: the weights overflowed; rescale the data or lower learning_rate")
        for group_index, group in enumerate(batch):
            for slot, network in enumerate(group):
                response = _compute_unit_response(hidden[group_index, slot], output[group_index, slot])
                scores[network.problem][network.row] = response[problems[network.problem].targets]

    thread_count = problems[0].cores if device.platform == "cpu" else 1
    run_cancellable_in_threads(train_batch, split_into_batches(problems, strategy), thread_count)
    return scores


def _run_steps(
    strategy: TrainingStrategy, state: State, data: TrainingData, step_count: int, progress: ProgressCallback
) -> Weights:
    """Return the weights after `step_count` steps, taken in compiled calls of about CALL_SECONDS each."""
    group_count, sample_count, group_size = data.inputs.shape
    pair_count = math.ceil(step_count / 2)
    pairs_per_call = math.ceil(CALL_SECONDS / 2 / strategy.estimate_step_seconds(group_count * group_size))
    for completed_pair_count in range(0, pair_count, pairs_per_call):
        call_pair_count = min(pairs_per_call, pair_count - completed_pair_count)
        first_sample = np.int32(2 * completed_pair_count % sample_count)
        state = strategy.advance(state, data, first_sample, call_pair_count)
        np.asarray(state.current.hidden)  # blocks until the asynchronous call has finished
        progress(call_pair_count / pair_count)
    # Steps are taken in pairs, so an odd `step_count` was exceeded by one.
    weights = state.previous if step_count % 2 else state.current
    return Weights(np.asarray(weights.hidden), np.asarray(weights.output))


def _compute_unit_response(hidden_weights: Floats, output_weights: Floats) -> Floats:
    """Return a network's outputs for SCORE_INPUT, in double precision."""
    hidden = np.tanh(SCORE_INPUT * hidden_weights, dtype=float)
    return np.tanh((hidden[:, None] * output_weights).sum(axis=0))
