"""Training on a CPU: the step is vmapped over as many networks as fit in the L1 cache."""

from functools import partial, reduce

import jax
import numpy as np
from jax import Array, lax
from jax.experimental.xla_metadata import set_xla_metadata

from genewire.methods.regnann.batches import TrainingData, TrainingStrategy
from genewire.methods.regnann.perceptron import Operations, State, Weights, apply_sgd_step, run_training_loop
from genewire.methods.regnann.shapes import choose_cpu_shape, estimate_cpu_step_seconds

# tanh(x) / x as a ratio of polynomials in x², from a minimax fit up to where tanh rounds to 1.
TANH_LIMIT = 8.5
TANH_NUMERATOR = (1.4332768e-08, 2.12992103e-05, 0.00353706832, 0.134158509, 1.0)
TANH_DENOMINATOR = (8.17178679e-07, 0.000335375542, 0.0260344524, 0.467491772, 1.0)

_SIMD_EXTENSIONS = np.show_config("dicts").get("SIMD Extensions", {}).get("found", [])
LANE_COUNT = 16 if {"AVX512F", "X86_V4"}.intersection(_SIMD_EXTENSIONS) else 8  # float32 values per vector
ACCUMULATOR_COUNT = 4  # independent partial sums, which the CPU can pipeline

COMPILER_OPTIONS = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_backend_optimization_level": 2,  # level 3 unrolls short loops before they can be vectorized
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",  # it would run a large network on all cores
}


def build_strategy(gene_count: int) -> TrainingStrategy:
    """Return the strategy that trains one group per call, on one thread."""
    return TrainingStrategy(
        name="vmapped groups",
        shape=choose_cpu_shape(gene_count, LANE_COUNT),
        groups_per_batch=1,
        estimate_step_seconds=partial(estimate_cpu_step_seconds, gene_count),
        advance=_advance,
    )


def approximate_tanh(x: Array) -> Array:
    """Return tanh(x) to within a few float32 roundings, in fewer instructions than XLA's implementation."""
    x = lax.min(lax.max(x, x.dtype.type(-TANH_LIMIT)), x.dtype.type(TANH_LIMIT))
    square = x * x

    def evaluate_polynomial(coefficients: tuple) -> Array:
        return reduce(lambda total, coefficient: total * square + coefficient, coefficients)  # Horner's rule

    return x * evaluate_polynomial(TANH_NUMERATOR) / evaluate_polynomial(TANH_DENOMINATOR)


def _broadcast(vector: Array, shape: tuple, axes: tuple) -> Array:
    """Return hidden activations (`axes` is (0,)) as an unpadded column, and output deltas unchanged."""
    return vector[: shape[0], None] if axes == (0,) else vector


def _multiply_forward(hidden: Array, weights: Array) -> Array:
    """Return `hidden` @ `weights` as a sum of scaled rows, which XLA vectorizes, unlike a reduction."""
    rows = [_get_row(hidden, unit) * _get_row(weights, unit) for unit in range(len(weights))]
    accumulator_count = min(ACCUMULATOR_COUNT, len(rows))
    partial_sums = [reduce(lax.add, rows[start::ACCUMULATOR_COUNT]) for start in range(accumulator_count)]
    return reduce(lax.add, partial_sums)


@jax.jit
def _multiply_backward(weights: Array, deltas: Array) -> Array:
    return _pad_to_vector_width(weights @ deltas)


def _pad_to_vector_width(array: Array) -> Array:
    """Pad the last axis with zeros to a multiple of 8, because a partial SIMD vector is slow to store."""
    leading_axes = [(0, 0, 0)] * (array.ndim - 1)
    return lax.pad(array, array.dtype.type(0), [*leading_axes, (0, -array.shape[-1] % 8, 0)])


def _get_row(array: Array, index: int) -> Array:
    return lax.index_in_dim(array, index, keepdims=False)


# Inside the kernel, a jitted function stays a call. Inlined, d would be recomputed for every row of W.
CPU_OPERATIONS = Operations(
    approximate_tanh, _broadcast, _multiply_forward, _multiply_backward, prevent_inlining=jax.jit
)


@partial(jax.jit, compiler_options=COMPILER_OPTIONS)
def _advance(*arguments: object) -> State:
    # Compiled as one kernel, the loop has no dispatch overhead between operations, and stays on one thread.
    with set_xla_metadata(xla_cpu_small_call="true", inlineable="false"), jax.numpy_rank_promotion("allow"):
        return _train_group(*arguments)


@jax.jit
def _train_group(state: State, data: TrainingData, first_sample: Array, step_pair_count: Array) -> State:
    """Implement `TrainingStrategy.advance` for a batch of one group."""
    state, data = jax.tree.map(lambda array: _get_row(array, 0), (state, data))
    step_networks = jax.vmap(
        partial(apply_sgd_step, operations=CPU_OPERATIONS), in_axes=(0, 0, None, 0, None)
    )

    def read_sample(index: Array) -> tuple[Array, Array]:
        read_row = partial(
            lax.dynamic_index_in_dim, index=index, keepdims=False, allow_negative_indices=False
        )
        return read_row(data.inputs), read_row(data.targets)

    @partial(jax.jit, inline=True)  # traced once for both steps of a pair
    def train_on_sample(state: State, sample: tuple[Array, Array]) -> State:
        return step_networks(state, *sample, data.learning_rates, data.momentum)

    state = State(*(Weights(_pad_to_vector_width(hidden), output) for hidden, output in state))
    state = run_training_loop(
        train_on_sample, read_sample, state, len(data.inputs), first_sample, step_pair_count
    )
    # Remove the padding, and restore the group axis.
    return State(*(Weights(hidden[None, :, : output.shape[1]], output[None]) for hidden, output in state))
