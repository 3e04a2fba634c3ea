"""The evidence for each regulator in a signature: non-negative features, which the model sums by weight."""

from collections.abc import Iterator

import numpy as np

from genewire._util.arrays import Bools, Floats
from genewire.differential.scoring.background import Background, Whitening, get_view
from genewire.differential.scoring.enrichment import TargetSets, standardize_scores
from genewire.differential.scoring.libraries import Knowledge, References
from genewire.stats.standardize import normalize_rows

SIMILARITY = "similarity"
# The gene at this rank has half of the first gene's weight. On knock-outs in T cells, 100 to 500 were
# about equally accurate, and 1,500 or the statistics themselves were slightly less so.
HALF_WEIGHT_RANK = 200
MAX_HALF_WEIGHT_FRACTION = 0.15  # of the measured genes, so that the genes of a small panel differ in weight


def encode_statistics(statistics: Floats) -> Floats:
    """Return each gene's sign with the weight 1 / (1 + (rank / HALF_WEIGHT_RANK)²), by rank of magnitude.

    The result (signatures × genes) is the same for any statistic that orders the genes alike. Genes with
    the statistic 0 have the weight 0, and equal statistics have equal weights.
    """
    from scipy.stats import rankdata

    half_weight_rank = min(HALF_WEIGHT_RANK, MAX_HALF_WEIGHT_FRACTION * statistics.shape[1])
    signatures = np.zeros(statistics.shape, np.float32)
    for signature, values in zip(signatures, statistics, strict=True):
        changed = np.flatnonzero(values)
        ranks = rankdata(-np.abs(values[changed]))
        signature[changed] = np.sign(values[changed]) / (1 + (ranks / half_weight_rank) ** 2)
    return signatures


def compute_enrichment_feature(correlations: Floats, is_scored: Bools, view: str) -> Floats:
    """Return the z-scores of `correlations` (signatures × regulators) over the regulators, made non-negative.

    Targets may move in either direction, but a lack of changed targets is no evidence.
    """
    z_scores = standardize_scores(correlations, is_scored)
    return np.abs(z_scores) if view == "signed" else np.maximum(z_scores, 0)


def iterate_features(
    knowledge: Knowledge,
    backgrounds: dict[str, Background],
    signatures: Floats,
    is_measured: Bools,
    is_comparable: Bools | None = None,
) -> Iterator[tuple[str, Floats]]:
    """Yield the name, such as "collectri.signed", and the values (signatures × regulators) of each feature.

    Args:
        knowledge: The libraries and the reference signatures.
        backgrounds: The background of each view.
        signatures: The result of `encode_statistics`, as signatures × library genes.
        is_measured: A mask of the library genes. `signatures` is 0 at the others.
        is_comparable: Signatures × references: whether a reference may be used. By default all may.
    """
    signed_targets = [TargetSets(library.weights, is_measured) for library in knowledge.libraries]
    for view, background in backgrounds.items():
        whitening = Whitening.from_loadings(background.loadings, is_measured)
        weighted = (get_view(signatures, view) * background.gene_weights).astype(np.float32)
        whitened = normalize_rows(whitening.apply(weighted))
        columns = np.asfortranarray(whitened)  # sparse products read the transpose
        for library, targets, scales in zip(
            knowledge.libraries, signed_targets, background.library_scales, strict=True
        ):
            if (weights := get_view(library.weights, view)) is not library.weights:
                targets = TargetSets(weights, is_measured)
            correlations = targets.correlate(columns) * scales
            yield f"{library.name}.{view}", compute_enrichment_feature(correlations, targets.is_scored, view)
        if knowledge.references is not None:
            directions = get_view(knowledge.references.directions, view)
            products = (directions @ (whitening.apply(whitened) * background.gene_weights).T).T
            # A knock-out and an overexpression of one regulator have opposite signatures.
            similarities = (np.abs(products) if view == "signed" else products) * background.reference_scales
            yield (
                f"{SIMILARITY}.{view}",
                _find_best_matches(
                    similarities, knowledge.references, len(knowledge.regulators), is_comparable
                ),
            )


def _find_best_matches(
    similarities: Floats, references: References, regulator_count: int, is_comparable: Bools | None
) -> Floats:
    """Return the highest of `similarities` (signatures × references) among each regulator's references.

    The unit is the root mean square of a signature's similarities. A regulator without a match has 0.
    """
    mask = np.ones(similarities.shape, bool) if is_comparable is None else is_comparable
    z_scores = normalize_rows(similarities * mask) * np.sqrt(mask.sum(axis=1, keepdims=True))
    best_matches = np.zeros((regulator_count, len(similarities)), np.float32)
    np.maximum.at(best_matches, references.regulator_indices, z_scores.T.astype(np.float32))
    return best_matches.T
