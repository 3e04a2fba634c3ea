"""Training on any GPU and at any size: the step is vmapped over the whole batch, in a scan."""

import math
from functools import partial

import jax
from jax import Array

from genewire.methods.regnann.batches import TrainingData, TrainingStrategy
from genewire.methods.regnann.perceptron import State, apply_sgd_step, run_training_loop
from genewire.methods.regnann.shapes import GroupShape, estimate_scan_step_seconds, pad_group_shape

WEIGHTS_PER_BATCH = 2**25  # 128 MB per array: saturates a GPU, and leaves memory for other jobs on it


def count_groups_per_batch(shape: GroupShape) -> int:
    """Return how many groups of `shape` one call trains on a GPU."""
    return math.ceil(WEIGHTS_PER_BATCH / math.prod(shape))


def build_strategy(gene_count: int) -> TrainingStrategy:
    """Return the strategy in plain JAX, whose groups are single networks without padding."""
    shape = pad_group_shape(gene_count, GroupShape(1, 1, 1))
    return TrainingStrategy(
        name="vmapped scan",
        shape=shape,
        groups_per_batch=count_groups_per_batch(shape),
        estimate_step_seconds=partial(estimate_scan_step_seconds, gene_count),
        advance=_advance,
    )


# With a traced count, the host would wait for the GPU after every pair of steps.
@partial(jax.jit, static_argnames="step_pair_count")
def _advance(state: State, data: TrainingData, first_sample: Array, step_pair_count: int) -> State:
    step_networks = jax.vmap(apply_sgd_step, in_axes=(0, 0, None, 0, None))
    step_groups = jax.vmap(step_networks, in_axes=(0, 0, 0, 0, None))

    def read_sample(index: Array) -> tuple[Array, Array]:
        return data.inputs[:, index], data.targets[data.dataset_indices, index]

    def train_on_sample(state: State, sample: tuple[Array, Array]) -> State:
        return step_groups(state, *sample, data.learning_rates, data.momentum[0])

    sample_count = data.targets.shape[1]
    return run_training_loop(train_on_sample, read_sample, state, sample_count, first_sample, step_pair_count)
