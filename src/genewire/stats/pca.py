"""Principal component analysis (PCA), by eigendecomposition of the smaller Gram matrix.

The input is a variables × samples matrix Z whose rows are centred already. With Z = U √D Vᵀ, the diagonal of
D holds the `variances` (sums of squares), U the `loadings`, Vᵀ the `axes`, and U √D the variables'
`coordinates`. Components are in descending order of variance. Callers limit the BLAS threads where rounding
must not depend on the core count.
"""

from collections.abc import Callable

import numpy as np

from genewire._util.arrays import Floats, Ints

# Relative to the largest eigenvalue. Collinear variables leave smaller ones, which are rounding error.
MIN_RELATIVE_TOLERANCE = 1e-10
SUBSPACE_ITERATION_COUNT = 3
MIN_DIVISOR_VARIANCE = 1e-6  # bounds the loadings of components without variance

# Computes `left @ right.T`. The third argument is that product's fraction of the work, for progress reports.
RowProduct = Callable[[Floats, Floats, float], Floats]


def get_rounding_tolerance(dtype: np.dtype[np.floating] | type[np.floating]) -> float:
    """Return the relative size below which an eigenvalue of a Gram matrix in `dtype` is rounding error."""
    return max(MIN_RELATIVE_TOLERANCE, 10 * float(np.finfo(dtype).eps))


def decompose_gram_matrix(gram: Floats, relative_tolerance: float | None = None) -> tuple[Floats, Floats]:
    """Return the non-negligible eigenvalues of a positive semidefinite matrix, and their eigenvectors.

    Args:
        gram: A symmetric matrix.
        relative_tolerance: Eigenvalues up to this fraction of the largest are dropped. The default is the
            rounding error of `gram.dtype`.

    Returns:
        The eigenvalues in descending order, and the eigenvectors as columns.
    """
    if relative_tolerance is None:
        relative_tolerance = get_rounding_tolerance(gram.dtype)
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    indices = np.flatnonzero(eigenvalues > relative_tolerance * eigenvalues.max(initial=0))[::-1]
    return eigenvalues[indices], eigenvectors[:, indices]


def compute_principal_axes(matrix: Floats, relative_tolerance: float | None = None) -> tuple[Floats, Floats]:
    """Return the variances and the orthonormal axes (components × samples) of `matrix` (variables × samples).

    Components with at most `relative_tolerance` times the largest variance are dropped.
    """
    variable_count, sample_count = matrix.shape
    if variable_count < sample_count:
        variances, loadings = decompose_gram_matrix(matrix @ matrix.T, relative_tolerance)
        return variances, (np.ascontiguousarray(loadings.T) / np.sqrt(variances)[:, None]) @ matrix
    variances, axes = decompose_gram_matrix(matrix.T @ matrix, relative_tolerance)
    return variances, np.ascontiguousarray(axes.T)


def compute_coordinates(
    matrix: Floats,
    fitted_rows: Ints,
    multiply_rows: RowProduct = lambda left, right, work_fraction: left @ right.T,
    decompose: Callable[[Floats], tuple[Floats, Floats]] = decompose_gram_matrix,
) -> tuple[Floats, Floats]:
    """Fit a PCA to some rows of `matrix`, and project all of its rows onto the components.

    Args:
        matrix: Variables × samples.
        fitted_rows: Distinct ascending indices of the variables that define the components.
        multiply_rows: Computes the large products, for example in parallel blocks.
        decompose: A replacement for `decompose_gram_matrix`, for example one that limits the threads.

    Returns:
        The variances, and the coordinates as variables × components.
    """
    fitted = matrix if len(fitted_rows) == len(matrix) else matrix[fitted_rows]
    if len(fitted_rows) > matrix.shape[1]:
        variances, axes = decompose(multiply_rows(fitted.T, fitted.T, 1 / 2))
        return variances, multiply_rows(matrix, axes.T, 1 / 2)
    products = multiply_rows(matrix, fitted, 4 / 5)
    variances, loadings = decompose(products[fitted_rows])
    return variances, multiply_rows(products, (loadings / np.sqrt(variances)).T, 1 / 5)


def compute_leading_loadings(matrix: Floats, component_count: int) -> tuple[Floats, Floats]:
    """Return the leading variances of `matrix` (variables × samples) and loadings (variables × components).

    There are `min(component_count, *matrix.shape)` components, including any without variance. If both sides
    exceed `component_count`, they are approximated by randomized subspace iteration (Halko et al. 2011),
    from a fixed start that does not depend on the order of the samples.
    """
    if min(matrix.shape) > component_count:
        basis = np.random.default_rng(0).standard_normal((len(matrix), component_count), np.float32)
        for _ in range(SUBSPACE_ITERATION_COUNT):
            basis = np.linalg.qr(matrix @ (matrix.T @ basis)).Q
        projected = matrix.T @ basis
        variances, rotation = np.linalg.eigh((projected.T @ projected).astype(float))
        loadings = basis @ rotation
    elif len(matrix) > component_count:
        variances, axes = np.linalg.eigh((matrix.T @ matrix).astype(float))
        loadings = matrix @ axes / np.sqrt(variances.clip(MIN_DIVISOR_VARIANCE))
    else:
        variances, loadings = np.linalg.eigh((matrix @ matrix.T).astype(float))
    return variances.clip(0)[::-1], loadings[:, ::-1]


def compute_nystrom_coordinates(basis: Floats, gram_product: Floats) -> tuple[Floats, Floats]:
    """Return the PCA of the Nyström approximation to Z Zᵀ, for data Z that is only read in blocks.

    Args:
        basis: Variables × directions, orthonormal and close to the leading loadings.
        gram_product: `Z @ Z.T @ basis`, with the same shape.

    Returns:
        The variances, and the coordinates as variables × components in the precision of `gram_product`.
    """
    tolerance = get_rounding_tolerance(gram_product.dtype)
    eigenvalues, eigenvectors = decompose_gram_matrix(basis.T.astype(float) @ gram_product, tolerance)
    coordinates = gram_product @ (eigenvectors / np.sqrt(eigenvalues))
    variances, rotation = decompose_gram_matrix(coordinates.T @ coordinates)
    return variances, (coordinates @ rotation).astype(gram_product.dtype)
