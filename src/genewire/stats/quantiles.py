"""Quantile transforms, which put values of any distribution on a common scale."""

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import split_into_blocks

BLOCK_VALUE_COUNT = 2**18


def compute_tail_knots(sample: Floats, tail_probabilities: Floats, maximum: float) -> tuple[Floats, Ints]:
    """Return the knots of a piecewise linear map from values to their upper-tail probabilities.

    Args:
        sample: Values of any shape, drawn from the population to be mapped.
        tail_probabilities: Descending fractions of the sample that lie above each knot.
        maximum: The population's largest value, which the sample may lack.

    Returns:
        The ascending knots for `np.interp`, which are the distinct quantiles followed by `maximum`; and for
        each of those quantiles, its first index in `tail_probabilities`.
    """
    quantiles, indices = np.unique(np.quantile(sample, 1 - tail_probabilities), return_index=True)
    return np.append(quantiles, max(maximum, quantiles[-1])), indices


def compute_normal_scores(values: Floats, rng: np.random.Generator) -> Floats:
    """Return van der Waerden scores: the rank-based inverse normal transform of each column of `values`.

    Args:
        values: Samples × variables.
        rng: Breaks ties at random.

    Returns:
        Variables × samples in single precision, with rows of mean 0 and norm 1.
    """
    from scipy.special import ndtri

    sample_count, variable_count = values.shape
    quantiles = ndtri(np.arange(1, sample_count + 1) / (sample_count + 1))
    scores = np.empty((variable_count, sample_count), np.float32)
    for variables in split_into_blocks(variable_count, BLOCK_VALUE_COUNT // sample_count):
        permutations = rng.permuted(np.broadcast_to(np.arange(sample_count), scores[variables].shape), axis=1)
        permuted_order = np.argsort(np.take_along_axis(values[:, variables].T, permutations, axis=1))
        order = np.take_along_axis(permutations, permuted_order, axis=1)
        np.put_along_axis(scores[variables], order, quantiles, axis=1)
    return scores / np.float32(np.linalg.norm(quantiles))
