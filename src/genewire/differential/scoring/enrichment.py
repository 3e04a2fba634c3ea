"""The enrichment of regulators' targets in signatures, by a univariate linear model (ULM)."""

from typing import Any

import numpy as np

from genewire._util.arrays import Bools, Floats
from genewire.stats.standardize import compute_z_scores

MIN_TARGET_COUNT = 5  # decoupler's default; with fewer measured targets, one gene decides the score
_MIN_UNEXPLAINED_FRACTION = 1e-6  # of a signature's variance; it keeps t values finite
_MIN_VARIANCE_FRACTION = 1e-4  # of their mean square; weights with less are constant up to rounding error


class TargetSets:
    """Regulators' target weights, restricted to the measured genes.

    Args:
        weights: A CSR array of regulators × genes.
        is_measured: A mask of the genes. By default all are measured.

    Attributes:
        is_scored: Whether each regulator has MIN_TARGET_COUNT measured targets, and weights that vary.
        inverse_norms: The reciprocal norm of each regulator's centred weights, or 0 if it is not scored.
    """

    def __init__(self, weights: Any, is_measured: Bools | None = None) -> None:
        mask = (
            np.ones(weights.shape[1], np.float32) if is_measured is None else is_measured.astype(np.float32)
        )
        self.weights = weights
        self.gene_count = int(mask.sum())
        target_counts = replace_entries(weights, weights.data != 0) @ mask
        sums_of_squares = replace_entries(weights, weights.data**2) @ mask
        centered_squares = sums_of_squares - (weights @ mask) ** 2 / max(self.gene_count, 1)
        self.is_scored = (target_counts >= MIN_TARGET_COUNT) & (
            centered_squares > _MIN_VARIANCE_FRACTION * sums_of_squares
        )
        self.inverse_norms = self.is_scored / np.sqrt(np.where(self.is_scored, centered_squares, 1))

    def correlate(self, signatures: Floats) -> Floats:
        """Return the Pearson correlations (signatures × regulators) with the weights over measured genes.

        Each row of `signatures` has mean 0 and norm 1, and is 0 at the other genes.
        """
        return (self.weights @ signatures.T).T * self.inverse_norms

    def compute_t_values(self, signatures: Floats) -> Floats:
        """Return the t value of the slope of each signature on each regulator's weights, as in `correlate`.

        This is decoupler's ULM score. It assumes independent genes, so it supports no p-value.
        """
        correlations = self.correlate(signatures)
        return correlations * np.sqrt(
            (self.gene_count - 2) / np.maximum(1 - correlations**2, _MIN_UNEXPLAINED_FRACTION)
        )


def replace_entries(matrix: Any, entries: np.ndarray) -> Any:
    """Return a CSR array that shares the indices of `matrix`, and has the stored values `entries`."""
    from scipy.sparse import csr_array

    return csr_array((entries.astype(np.float32, copy=False), matrix.indices, matrix.indptr), matrix.shape)


def standardize_scores(scores: Floats, is_scored: Bools) -> Floats:
    """Return each row of `scores` as z-scores over the columns `is_scored`, with 0 in the other columns."""
    z_scores = np.zeros(scores.shape, np.float32)
    if is_scored.any():
        z_scores[:, is_scored] = compute_z_scores(scores[:, is_scored].T).T
    return z_scores
