"""What the reference signatures have in common, which therefore identifies no regulator.

Some genes respond to any perturbation, alone or in programs such as the cell cycle. Each signature is
whitened against them, and each score is scaled by how much it varies among the reference signatures.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats
from genewire.differential.scoring.enrichment import TargetSets
from genewire.differential.scoring.libraries import Knowledge, load_knowledge
from genewire.io.organisms import Organism
from genewire.io.organisms.cache import Arrays, load_derived_arrays
from genewire.io.organisms.libraries import LIBRARY_FILES, SIGNATURE_FILES
from genewire.stats.pca import decompose_gram_matrix
from genewire.stats.standardize import normalize_rows

# A signature is compared both with its directions and as a set of changed genes.
VIEWS = ("signed", "unsigned")
# A gene that changes in n references has the weight (n + offset) ** -exponent. In cross-validation, exponents
# from 0.25 to 0.5 and 30 to 100 components were equally accurate.
GENE_COUNT_OFFSET = 5
GENE_WEIGHT_EXPONENT = 0.4
COMPONENT_COUNT = 50
CACHE_NAME = "background.1"  # increment the number when the result of `fit_background` changes
_MEAN_LOADING = 100  # so large that whitening removes the direction of the mean signature


class Whitening(NamedTuple):
    """The symmetric linear map that multiplies the coordinate on each of `axes` by 1 - `damping`."""

    axes: Floats  # orthonormal; components × genes
    damping: Floats

    @classmethod
    def from_loadings(cls, loadings: Floats, is_measured: Bools) -> "Whitening":
        """Return Σ^(-1/2) over the measured genes for Σ = I + loadingsᵀ loadings, combined with centring."""
        centered = loadings[:, is_measured].astype(float)
        centered -= centered.mean(axis=1, keepdims=True)
        variances, rotation = decompose_gram_matrix(centered @ centered.T)
        axes = np.zeros((1 + len(variances), len(is_measured)), np.float32)
        axes[0] = is_measured / np.sqrt(is_measured.sum())
        axes[1:, is_measured] = (rotation / np.sqrt(variances)).T @ centered
        return cls(axes, np.append(1, 1 - (1 + variances) ** -0.5).astype(np.float32))

    def apply(self, signatures: Floats) -> Floats:
        """Return the whitened `signatures` (signatures × genes)."""
        return signatures - (signatures @ self.axes.T * self.damping) @ self.axes


class Background(NamedTuple):
    """The statistics of one of VIEWS of the reference signatures."""

    gene_weights: Floats
    loadings: Floats  # components × genes, in units of the standard deviation that whitening leaves
    library_scales: Floats  # libraries × regulators: the reciprocal root mean square of each correlation
    reference_scales: Floats  # the same for the product with each weighted reference signature


def get_view(matrix: Any, view: str) -> Any:
    """Return the dense or sparse `matrix` for the view "signed", and its magnitudes for "unsigned"."""
    is_unchanged = (
        view == "signed" or np.min(matrix if isinstance(matrix, np.ndarray) else matrix.data, initial=0) >= 0
    )
    return matrix if is_unchanged else abs(matrix)


@cache
def load_backgrounds(organism: Organism) -> dict[str, Background]:
    """Return `fit_background` for each of VIEWS. It is computed once, and stored in the user's cache."""
    knowledge = load_knowledge(organism)
    if knowledge.references is None:
        gene_count = len(organism.library_genes)
        library_scales = np.ones((len(knowledge.libraries), len(knowledge.regulators)))
        neutral = Background(np.ones(gene_count), np.zeros((0, gene_count)), library_scales, np.zeros(0))
        return dict.fromkeys(VIEWS, neutral)

    def fit_arrays() -> Arrays:
        return {
            f"{view}_{field}": values
            for view in VIEWS
            for field, values in fit_background(knowledge, view)._asdict().items()
        }

    file_names = [*(file_name for file_name, _ in LIBRARY_FILES.values()), *SIGNATURE_FILES]
    arrays = load_derived_arrays(CACHE_NAME, file_names, fit_arrays)
    return {view: Background(*(arrays[f"{view}_{field}"] for field in Background._fields)) for view in VIEWS}


def fit_background(knowledge: Knowledge, view: str, is_fitted: Bools | None = None) -> Background:
    """Fit the background to the reference signatures `is_fitted`, which are all by default.

    The whitened references are never formed: they are a sparse matrix minus one of low rank.
    """
    references = knowledge.references
    assert references is not None
    fitted_rows = np.arange(len(references.studies)) if is_fitted is None else np.flatnonzero(is_fitted)
    change_counts = abs(references.directions[fitted_rows]).sum(axis=0)
    gene_weights = ((change_counts + GENE_COUNT_OFFSET) ** -GENE_WEIGHT_EXPONENT).astype(np.float32)
    weighted = (get_view(references.directions, view) * gene_weights).tocsr()
    fitted = weighted[fitted_rows]
    fitted = (fitted * _compute_reciprocals(np.sqrt((fitted * fitted).sum(axis=1)))[:, None]).tocsr()
    loadings = _compute_loadings(fitted)

    axes, damping = Whitening.from_loadings(loadings, np.ones(len(gene_weights), bool))
    coordinates = fitted @ axes.T
    inverse_norms = _compute_reciprocals(
        np.sqrt(np.maximum(1 - coordinates**2 @ (1 - (1 - damping) ** 2), 0))
    )
    transposed = fitted.T.tocsr()

    def multiply_whitened(matrix: Any, axis_damping: Floats) -> Floats:
        low_rank_part = (matrix @ axes.T * axis_damping) @ coordinates.T
        return ((matrix @ transposed).toarray() - low_rank_part) * inverse_norms

    library_scales = []
    for library in knowledge.libraries:
        targets = TargetSets(get_view(library.weights, view))
        correlations = multiply_whitened(targets.weights, damping) * targets.inverse_norms[:, None]
        library_scales.append(_compute_reciprocals(np.sqrt(np.mean(correlations**2, axis=1))))
    products = multiply_whitened(weighted, 1 - (1 - damping) ** 2)  # both factors are whitened
    is_other_study = references.studies[:, None] != references.studies[fitted_rows]
    mean_squares = (products**2 * is_other_study).sum(axis=1) / np.maximum(is_other_study.sum(axis=1), 1)
    return Background(
        gene_weights, loadings, np.array(library_scales), _compute_reciprocals(np.sqrt(mean_squares))
    )


def _compute_loadings(signatures: Any) -> Floats:
    """Return the mean direction and the leading principal components of the sparse `signatures`.

    Each component is scaled so that whitening lowers its variance to that of the first omitted component.
    """
    gram = (signatures @ signatures.T).toarray().astype(float)
    sums = signatures.sum(axis=1)
    gram -= np.outer(sums, sums) / signatures.shape[1]
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    variances, vectors = decompose_gram_matrix(gram)
    count = min(COMPONENT_COUNT, len(variances) // 10)  # a few references have few shared components
    scales = np.sqrt(1 / variances[count] - 1 / variances[:count])
    components = (signatures.T @ (vectors[:, :count] * scales)).T
    mean = _MEAN_LOADING * normalize_rows(signatures.sum(axis=0)[None])
    return np.vstack([mean, components]).astype(np.float32)


def _compute_reciprocals(values: Floats) -> Floats:
    """Return the reciprocals of the non-negative `values`, with 0 for 0."""
    return np.divide(1, values, out=np.zeros(values.shape, np.float32), where=values > 0)
