"""Training in one persistent GPU kernel (Pallas, Mosaic GPU backend).

Each block of 128 threads loads a group's weights into registers once, and takes every step there.
"""

from functools import partial
from typing import Any

import jax
from jax import Array, lax
from jax.experimental.mosaic.gpu import TiledLayout
from jax.experimental.pallas import mosaic_gpu as plgpu

from genewire.methods.regnann.batches import TrainingData, TrainingStrategy
from genewire.methods.regnann.perceptron import State, Weights, apply_sgd_step, run_training_loop
from genewire.methods.regnann.scan import count_groups_per_batch
from genewire.methods.regnann.shapes import GroupShape, estimate_kernel_step_seconds, pad_group_shape

WARP_COUNT = 4  # per block
# The axes of a group's output weights.
NETWORK_AXIS = 0
HIDDEN_AXIS = 1
OUTPUT_AXIS = 2


def build_strategy(gene_count: int, grid: GroupShape, interpret: Any = None) -> TrainingStrategy:
    """Return the strategy that trains each group in one thread block.

    Args:
        gene_count: The number of genes.
        grid: The block's thread count along each axis, from `choose_thread_grid`.
        interpret: Pallas's interpreter settings, to run the kernel without a GPU.
    """
    shape = pad_group_shape(gene_count, grid)
    shape = shape._replace(
        hidden_count=max(shape.hidden_count, 2)
    )  # Mosaic cannot lay out an axis of length 1
    return TrainingStrategy(
        name="persistent kernel",
        shape=shape,
        groups_per_batch=count_groups_per_batch(shape),
        estimate_step_seconds=partial(estimate_kernel_step_seconds, gene_count),
        advance=partial(_advance, grid=grid, interpret=interpret),
    )


def _build_register_layout(grid: GroupShape) -> Any:
    """Return the map of weights to threads. Warps divide the networks first, which needs no barrier."""
    network_warp_count = min(grid.network_count, WARP_COUNT)
    warp_tile = (
        grid.network_count // network_warp_count,
        grid.hidden_count,
        grid.output_count * network_warp_count // WARP_COUNT,
    )
    tiling = plgpu.Tiling((tuple(grid), warp_tile, (1,)))
    layout = TiledLayout(tiling, (-7, -6, -5), (-4, -3, -2), -1, _check_canonical=False).canonicalize()
    return plgpu.Layout.TILED(layout.tiling, layout.warp_dims, layout.lane_dims, layout.vector_dim)


def _load_registers(reference: Any, layout: Any) -> Array:
    # jax 0.10 requires an index here, and 0.12 rejects one.
    index = [()] if jax.__version_info__ < (0, 11) else []
    return plgpu.load(reference, *index, layout=layout, optimized=False)


def _train_group(
    grid: GroupShape, initial_state: State, data: TrainingData, loop_bounds: Any, final_state: State
) -> None:
    """Train this block's group. All arguments but `grid` are references to the arrays of the whole batch.

    `loop_bounds` holds the first sample and the number of step pairs, and `final_state` receives the result.
    """
    group = lax.axis_index("group")
    register_layout = _build_register_layout(grid)
    hidden_shape = initial_state.current.hidden.shape[1:]

    def load(reference: Any, *absent_axes: int) -> Array:
        return _load_registers(
            reference, register_layout.reduce(absent_axes) if absent_axes else register_layout
        )

    def load_weights(references: Weights) -> Weights:
        return Weights(load(references.hidden.at[group], OUTPUT_AXIS), load(references.output.at[group]))

    learning_rates = load(data.learning_rates.at[group], HIDDEN_AXIS)
    momentum = data.momentum[0]
    dataset_index = data.dataset_indices[group]

    def read_sample(index: Array) -> tuple[Array, Array]:
        x = load(data.inputs.at[group, index], HIDDEN_AXIS, OUTPUT_AXIS)
        y = load(data.targets.at[dataset_index, index], NETWORK_AXIS, HIDDEN_AXIS)
        return lax.broadcast_in_dim(x, hidden_shape, [0]), lax.broadcast_in_dim(y, learning_rates.shape, [1])

    def train_on_sample(state: State, sample: tuple[Array, Array]) -> State:
        return apply_sgd_step(state, *sample, learning_rates, momentum)

    state = State(*map(load_weights, initial_state))
    sample_count = data.targets.shape[1]
    state = run_training_loop(
        train_on_sample, read_sample, state, sample_count, loop_bounds[0], loop_bounds[1]
    )
    for references, weights in zip(final_state, state, strict=True):
        # A store must fill whole 32-byte sectors, so every thread writes a copy of the hidden weights.
        copies = lax.broadcast_in_dim(
            weights.hidden, references.hidden.shape[1:], [NETWORK_AXIS, HIDDEN_AXIS]
        )
        references.hidden[group] = plgpu.layout_cast(copies, register_layout)
        references.output[group] = weights.output


@partial(jax.jit, static_argnames=("grid", "interpret"))
def _advance(
    state: State,
    data: TrainingData,
    first_sample: Array,
    step_pair_count: Array,
    grid: GroupShape,
    interpret: Any,
) -> State:
    hidden, output = state.current
    weight_types = Weights(
        jax.ShapeDtypeStruct((*hidden.shape, grid.output_count), hidden.dtype),
        jax.ShapeDtypeStruct(output.shape, output.dtype),
    )
    launch_kernel = plgpu.kernel(
        partial(_train_group, grid),
        out_type=(State(weight_types, weight_types),),
        grid=(len(output),),
        grid_names=("group",),
        compiler_params=plgpu.CompilerParams(lowering_semantics=plgpu.LoweringSemantics.Warpgroup),
        interpret=interpret,
    )
    (final_state,) = launch_kernel(state, data, jax.numpy.array([first_sample, step_pair_count], "int32"))
    return State(*(Weights(weights.hidden[..., 0], weights.output) for weights in final_state))
