"""The perceptron, and the paper's training step and loop, which every strategy on every device runs.

For an input x and targets y, with hidden weights u, output weights W and the loss ½ Σ (o - y)²:

    h = tanh(u x)        o = tanh(h W)        d = learning rate × (y - o)(1 - o²)
    u ← u + momentum (u - previous u) + x (1 - h²)(W d)
    W ← W + momentum (W - previous W) + h ⊗ d

The velocity of the standard notation is the difference of the last two weights. Storing those two lets a
step overwrite one array, the older of them, where a velocity would require writing two.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from jax import Array, lax

SCORE_INPUT = 1.0  # a trained network's outputs for this input are its scores


class Weights(NamedTuple):
    """A perceptron's weights. Any leading axes are groups and networks."""

    hidden: Any  # u: one per hidden unit
    output: Any  # W: hidden units × outputs


class State(NamedTuple):
    """The weights after the last step and after the one before."""

    current: Weights
    previous: Weights


def apply_layer(inputs: Any, weights: Any) -> Array:
    """Return a layer's activations (samples × units) for `inputs` (samples × inputs). It has no bias."""
    return lax.tanh(inputs @ weights)


class Operations(NamedTuple):
    """The array operations of a step that a device may override. The defaults are for a GPU.

    Its products are elementwise sums, which stay in float32, whereas a matrix product would round to TF32.
    Its broadcasts are explicit because the GPU kernel cannot hold an axis of length 1.
    """

    tanh: Callable[[Array], Array] = lax.tanh
    broadcast: Callable[[Array, tuple, tuple], Array] = lax.broadcast_in_dim
    multiply_forward: Callable[[Array, Array], Array] = lambda hidden, weights: (hidden * weights).sum(-2)
    multiply_backward: Callable[[Array, Array], Array] = lambda weights, deltas: (weights * deltas).sum(-1)
    prevent_inlining: Callable[[Callable], Callable] = lambda function: function


GPU_OPERATIONS = Operations()


def apply_sgd_step(
    state: State,
    x: Array,
    y: Array,
    learning_rates: Array,
    momentum: Array,
    operations: Operations = GPU_OPERATIONS,
) -> State:
    """Return the state after one step of stochastic gradient descent with momentum, on one sample.

    Args:
        state: The weights. Any leading axes are networks.
        x: The input gene's value, broadcastable to the hidden weights.
        y: The target value of each output.
        learning_rates: Per output, with 0 for an unused one.
        momentum: The fraction of the previous update that is repeated.
        operations: The device's implementations.
    """

    def compute_output_deltas(activations: Array) -> Array:
        outputs = operations.tanh(activations)
        return (y - outputs) * (1 - outputs * outputs) * learning_rates

    def update(weights: Array, previous_weights: Array, gradient_step: Array) -> Array:
        return weights + (momentum * (weights - previous_weights) + gradient_step)

    current, previous = state
    *network_axes, hidden_axis, output_axis = range(current.output.ndim)
    hidden = operations.tanh(current.hidden * x)
    broadcast_hidden = operations.broadcast(hidden, current.output.shape, (*network_axes, hidden_axis))
    output_activations = operations.multiply_forward(broadcast_hidden, current.output)
    deltas = operations.prevent_inlining(compute_output_deltas)(output_activations)
    broadcast_deltas = operations.broadcast(deltas, current.output.shape, (*network_axes, output_axis))
    hidden_errors = operations.multiply_backward(current.output, broadcast_deltas)
    updated = Weights(
        update(current.hidden, previous.hidden, x * (1 - hidden * hidden) * hidden_errors),
        update(current.output, previous.output, broadcast_hidden * broadcast_deltas),
    )
    return State(updated, current)


def run_training_loop(
    train_on_sample: Callable[[State, Any], State],
    read_sample: Callable[[Array], Any],
    state: State,
    sample_count: int,
    first_sample: Array,
    step_pair_count: Array | int,
) -> State:
    """Return the state after 2 × `step_pair_count` steps, cycling through the samples from `first_sample`.

    Steps are paired because `current` and `previous` are then back in their buffers, so nothing is copied.

    Args:
        train_on_sample: Takes one step on a result of `read_sample`.
        read_sample: Returns the inputs and targets of the sample at an index.
        state: The initial weights.
        sample_count: The index wraps around to 0 at this value.
        first_sample: The index of the first step.
        step_pair_count: Half the number of steps.
    """

    def get_next_index(index: Array) -> Array:
        return lax.select(index == sample_count - 1, 0 * index, index + 1)

    def apply_two_steps(_: Array, carry: tuple[State, Array]) -> tuple[State, Array]:
        state, index = carry
        sample = read_sample(index)
        next_sample = read_sample(get_next_index(index))
        state = train_on_sample(state, sample)
        state = train_on_sample(state, next_sample)
        return state, get_next_index(get_next_index(index))

    return lax.fori_loop(0, step_pair_count, apply_two_steps, (state, first_sample))[0]
