"""The sufficient statistics from which a network's loss follows without another pass over the samples.

A network has one input and no bias, so it is an odd function of that input. It is approximated by linear
interpolation between its outputs at KNOTS, as a constant beyond the last. With the interpolation weights
P (samples × knots), the outputs at the knots O (knots × genes) and the targets Y (samples × genes), the
mean loss over M samples is

    |P O - Y|² / 2M = ½ tr(Oᵀ G O) - tr(Oᵀ B) + constant,    with G = PᵀP / M and B = PᵀY / M.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

# Values of |input|. They are dense up to 1, where most normalized values lie, and reach 5 for z-scores.
KNOTS = np.array([0.125, 0.25, 0.5, 0.75, 1, 1.5, 2.5, 5], np.float32)


class Statistics(NamedTuple):
    """The sufficient statistics of a network's loss. Any leading axis is networks."""

    gram: Any  # G: knots × knots
    cross_products: Any  # B: knots × genes, with 0 for the network's input gene


def compute_interpolation_weights(inputs: Array) -> Array:
    """Return the weight of each knot's output in the output for each of `inputs`, as knots × inputs."""
    spacings = np.diff(KNOTS, prepend=0)[:, None]
    ramps = jnp.clip((jnp.abs(inputs) - KNOTS[:, None]) / spacings + 1, 0, 1)  # from the previous knot
    return jnp.sign(inputs) * -jnp.diff(ramps, axis=0, append=0)


def accumulate_statistics(
    totals: Statistics, samples: Array, input_genes: Array, sample_weight: float
) -> Statistics:
    """Return `totals` plus the statistics of a block of samples.

    Args:
        totals: The statistics of the preceding blocks, with a leading axis of networks.
        samples: Samples × genes. A row of zeros adds nothing, and so can pad a block.
        input_genes: The column of `samples` that is each network's input.
        sample_weight: 1 / the number of samples in all blocks.
    """

    def add_block(total: Statistics, input_gene: Array) -> Statistics:
        weights = compute_interpolation_weights(samples[:, input_gene])
        is_output = jnp.arange(samples.shape[1]) != input_gene
        return Statistics(
            total.gram + sample_weight * (weights @ weights.T),
            total.cross_products + sample_weight * (weights @ samples) * is_output,
        )

    with jax.default_matmul_precision("highest"):  # a GPU would round to TF32
        return jax.vmap(add_block)(totals, input_genes)
