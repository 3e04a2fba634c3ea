"""The batch solver: minimize each network's loss on all samples at once, from its sufficient statistics.

The paper's training is regularized only by its duration. Here the objective is the mean loss of `knots` plus

    ½ λ |W|²,    with λ = weight_decay × the mean over the samples of |h|²,

for output weights W and hidden activations h. Scaling h changes nothing, so one `weight_decay` suits every
normalization and size. The hidden weights are bounded. These two constraints replace early stopping: the
scores converge, and further iterations do not overfit.

At the minimum W = Hᵀ C, where H holds the hidden activations at the knots and C is knots × genes. Only C
is stored, so an iteration costs knots² × genes per network, whatever the hidden size and the sample count.
"""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from genewire.methods.regnann.knots import KNOTS, Statistics
from genewire.methods.regnann.perceptron import SCORE_INPUT, apply_layer

HIDDEN_STEP_SIZE = 0.25  # the AdaGrad rate, as a fraction of the bound below; larger steps oscillate
# A hidden weight's maximum magnitude, over the root mean square of the input. The narrower the input, the
# further SCORE_INPUT extrapolates. Units that saturate on the way would scale each network's scores
# differently, so that they could not be ranked together.
HIDDEN_WEIGHT_BOUND = 2.0
INVERSE_TOLERANCE = 1e-7  # the precision of float32
MIN_DIVISOR = 1e-30  # avoids 0 / 0 for a constant input gene


class FactoredWeights(NamedTuple):
    """A network's weights, whose output layer is `activations.T @ coefficients`."""

    hidden: Any  # u: one per hidden unit
    activations: Any  # H: knots × hidden units
    coefficients: Any  # C: knots × genes

    def predict(self, inputs: Any) -> Array:
        """Return the outputs (inputs × genes) for a vector of `inputs`."""
        return apply_layer(
            _activate_hidden_layer(self.hidden, inputs) @ self.activations.T, self.coefficients
        )


def _activate_hidden_layer(hidden_weights: Array, inputs: Any) -> Array:
    """Return the hidden activations as inputs × hidden units."""
    return apply_layer(inputs[:, None], hidden_weights[None, :])


def invert_damped_curvature(curvature: Array, weight_decay: float) -> Array:
    """Return the inverse of `curvature` + `weight_decay` × its trace × I, by the Newton-Schulz iteration.

    The eigenvalues of `curvature` must be non-negative. The error then starts below 1 / (1 + weight_decay),
    and each step squares it. `jnp.linalg.inv` takes longer to load and compile than most fits take to run.
    """
    identity = np.eye(len(curvature), dtype=np.float32)
    scale = 1 / ((1 + weight_decay) * jnp.trace(curvature) + MIN_DIVISOR)
    matrix = scale * curvature + weight_decay / (1 + weight_decay) * identity
    step_count = math.ceil(math.log2(1 - math.log(INVERSE_TOLERANCE) / math.log1p(weight_decay)))

    def refine_inverse(_: Array, inverse: Array) -> Array:
        return 2 * inverse - inverse @ (matrix @ inverse)

    return scale * jax.lax.fori_loop(0, step_count, refine_inverse, identity)


def fit_network(
    statistics: Statistics, initial_hidden_weights: Array, iterations: int, weight_decay: float
) -> FactoredWeights:
    """Return one network's weights after `iterations` updates of both layers.

    The output layer takes a Gauss-Newton step in which the slope of tanh is replaced by its upper bound, 1.
    All outputs then share one knots × knots matrix to invert. The hidden layer takes an AdaGrad step,
    with one rate for all units, since a rate per unit would amplify the rounding error of a small gradient.

    Args:
        statistics: The network's sufficient statistics.
        initial_hidden_weights: One per hidden unit. The output weights start at 0.
        iterations: The number of updates.
        weight_decay: The strength of the penalty on the output weights.
    """
    gram, cross_products = statistics
    max_hidden_weight = HIDDEN_WEIGHT_BOUND * jnp.sqrt(KNOTS @ gram @ KNOTS)

    def compute_penalty_factor(activations: Array) -> Array:
        return weight_decay * jnp.sum(activations * (gram @ activations)) + MIN_DIVISOR

    def update_output_layer(hidden: Array, previous: FactoredWeights) -> FactoredWeights:
        net_inputs = (previous.activations @ previous.activations.T) @ previous.coefficients
        outputs = jnp.tanh(net_inputs)
        deltas = (cross_products - gram @ outputs) * (1 - outputs * outputs)
        activations = _activate_hidden_layer(hidden, KNOTS)
        inverse = invert_damped_curvature(gram @ (activations @ activations.T), weight_decay)
        return FactoredWeights(hidden, activations, inverse @ (gram @ net_inputs + deltas))

    def compute_hidden_gradient(weights: FactoredWeights) -> Array:
        # After the output layer's step the deltas are λ C, so the back-propagated errors are λ C Wᵀ.
        projected_weights = (weights.coefficients @ weights.coefficients.T) @ weights.activations  # C Wᵀ
        errors = compute_penalty_factor(weights.activations) * projected_weights
        squared_norm = jnp.sum(weights.activations * projected_weights)  # |W|²

        def linearize_objective(hidden: Array) -> Array:
            activations = _activate_hidden_layer(hidden, KNOTS)
            return compute_penalty_factor(activations) * squared_norm / 2 - jnp.sum(activations * errors)

        return jax.grad(linearize_objective)(weights.hidden)

    def update_layers(_: Array, state: tuple[FactoredWeights, Array]) -> tuple[FactoredWeights, Array]:
        weights, squared_gradient_sum = state
        gradient = compute_hidden_gradient(weights)
        squared_gradient_sum += jnp.mean(gradient * gradient)
        rate = HIDDEN_STEP_SIZE * max_hidden_weight / jnp.sqrt(squared_gradient_sum + MIN_DIVISOR)
        hidden = jnp.clip(weights.hidden - rate * gradient, -max_hidden_weight, max_hidden_weight)
        return update_output_layer(hidden, weights), squared_gradient_sum

    initial_activations = _activate_hidden_layer(initial_hidden_weights, KNOTS)
    weights = FactoredWeights(initial_hidden_weights, initial_activations, jnp.zeros_like(cross_products))
    return jax.lax.fori_loop(0, iterations, update_layers, (weights, jnp.float32(0)))[0]


def compute_scores(
    statistics: Statistics, initial_hidden_weights: Array, iterations: int, weight_decay: float
) -> Array:
    """Return the scores (networks × genes) from `fit_network`, mapped over a leading axis of networks."""

    def score_network(statistics: Statistics, hidden_weights: Array) -> Array:
        weights = fit_network(statistics, hidden_weights, iterations, weight_decay)
        return weights.predict(jnp.array([SCORE_INPUT]))[0]

    with jax.default_matmul_precision("highest"):  # a GPU would round to TF32
        return jax.vmap(score_network)(statistics, initial_hidden_weights)
