"""Partial correlations, correlations of listed pairs, and their p-values."""

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import split_into_blocks

CACHE_BLOCK_VALUE_COUNT = 2**16  # the gathered rows of a block stay in the CPU cache
MIN_VARIANCE_PRODUCT = 1e-30  # avoids 0 / 0 where x or y is a copy of z


def compute_partial_covariances(r_xy: Floats, r_xz: Floats, r_yz: Floats) -> Floats:
    """Return the covariance of standardized x and y after regressing out z, from their correlations."""
    return r_xy - r_xz * r_yz


def compute_partial_correlations(
    r_xy: Floats, r_xz: Floats, r_yz: Floats, min_variance_product: float = MIN_VARIANCE_PRODUCT
) -> Floats:
    """Return the first-order partial correlation of x and y given z.

    Args:
        r_xy: The correlations of x and y. The three arrays are broadcast against each other.
        r_xz: The correlations of x and z.
        r_yz: The correlations of y and z.
        min_variance_product: A lower bound on the product of the residual variances of x and y, which
            shrinks the result towards 0 where z explains nearly all of either.
    """
    variance_products = np.maximum((1 - r_xz**2) * (1 - r_yz**2), min_variance_product)
    return compute_partial_covariances(r_xy, r_xz, r_yz) / np.sqrt(variance_products)


def compute_pair_products(left: Floats, right: Floats, left_rows: Ints, right_rows: Ints) -> Floats:
    """Return the dot product of `left[left_rows[k]]` and `right[right_rows[k]]` for each k.

    For standardized rows these are correlations. The rows are gathered in blocks, so memory stays small.
    """
    products = np.empty(len(left_rows), np.result_type(left, right))
    for pairs in split_into_blocks(len(products), CACHE_BLOCK_VALUE_COUNT // max(left.shape[1], 1)):
        products[pairs] = np.vecdot(left[left_rows[pairs]], right[right_rows[pairs]])
    return products


def compute_correlation_p_values(correlations: Floats, degrees_of_freedom: Floats | float) -> Floats:
    """Return two-sided p-values of Pearson `correlations`, from Student's t distribution.

    For n independent samples, `degrees_of_freedom` is n - 2. It need not be an integer.
    """
    from scipy.special import stdtr

    t_statistics = np.abs(correlations) * np.sqrt(degrees_of_freedom / (1 - correlations**2))
    return 2 * stdtr(degrees_of_freedom, -t_statistics)
