"""The features of the reference signatures, and the fit of the feature weights to them."""

from typing import NamedTuple
from zlib import crc32

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.errors import GenewireError
from genewire.differential.scoring.background import VIEWS, fit_background, load_backgrounds
from genewire.differential.scoring.features import iterate_features
from genewire.differential.scoring.libraries import Knowledge, References, load_knowledge
from genewire.io.organisms import Organism, load_organism

HELD_OUT_MODULUS = 4  # a quarter of the regulators is held out of fitting and design
STUDY_FOLD_COUNT = 5
# Two signatures of one regulator that share this fraction of their genes may be one experiment under two
# accessions. Only 0.1% of the pairs of different regulators and studies share as many.
DUPLICATE_OVERLAP = 0.4
RIDGE_PENALTY = 10.0


class ReferenceFeatures(NamedTuple):
    """The features of the reference signatures, each computed without its own study."""

    names: list[str]
    values: Floats  # signatures × regulators × features
    true_indices: Ints  # each signature's perturbed regulator


def find_held_out_signatures(knowledge: Knowledge) -> Bools:
    """Return whether each reference signature's regulator is held out, by a checksum of its name."""
    names = knowledge.regulators[get_references(knowledge).regulator_indices]
    return np.array([crc32(name.encode()) % HELD_OUT_MODULUS == 0 for name in names])


def group_duplicate_studies(references: References) -> Ints:
    """Return each signature's study as a number. Studies that may share an experiment have one."""
    from scipy.sparse.csgraph import connected_components

    changed = abs(references.directions)
    shared_counts = (changed @ changed.T).toarray()
    sizes = shared_counts.diagonal()
    is_duplicate = shared_counts >= DUPLICATE_OVERLAP * np.minimum.outer(sizes, sizes)
    is_duplicate &= references.regulator_indices[:, None] == references.regulator_indices
    return connected_components(is_duplicate | (references.studies[:, None] == references.studies))[1]


def compute_reference_features(organism: Organism) -> ReferenceFeatures:
    """Return the features of the reference signatures of `organism`, with the perturbed gene masked.

    A signature is compared with no reference of its own study, and its background is fitted to the studies
    of the other folds.
    """
    knowledge = load_knowledge(organism)
    references = get_references(knowledge)
    studies = group_duplicate_studies(references)
    is_measured = find_reported_genes(references)
    values = None
    for fold in np.unique(studies % STUDY_FOLD_COUNT):
        is_query = studies % STUDY_FOLD_COUNT == fold
        backgrounds = {view: fit_background(knowledge, view, ~is_query) for view in VIEWS}
        is_comparable = studies[is_query, None] != studies
        features = dict(
            iterate_features(
                knowledge, backgrounds, references.directions[is_query].toarray(), is_measured, is_comparable
            )
        )
        if values is None:
            values = np.zeros((len(studies), len(knowledge.regulators), len(features)), np.float32)
        values[is_query] = np.stack(list(features.values()), axis=-1)
    assert values is not None
    return ReferenceFeatures(list(features), values, references.regulator_indices)


def compute_commercial_features(organism: Organism) -> ReferenceFeatures:
    """Return the features that the libraries for commercial use give the references of `organism`."""
    knowledge = load_knowledge(organism)
    references = get_references(knowledge)
    scoring_organism = load_organism(organism.name, commercial_use=True)
    scoring_knowledge = load_knowledge(scoring_organism)
    columns = organism.library_genes.get_indexer(scoring_organism.library_genes)
    features = dict(
        iterate_features(
            scoring_knowledge,
            load_backgrounds(scoring_organism),
            references.directions[:, columns].toarray(),
            find_reported_genes(references)[columns],
        )
    )
    shape = (len(references.studies), len(knowledge.regulators), len(features))
    values = np.zeros(shape, np.float32)
    values[:, knowledge.regulators.get_indexer(scoring_knowledge.regulators)] = np.stack(
        list(features.values()), -1
    )
    return ReferenceFeatures(list(features), values, references.regulator_indices)


def find_reported_genes(references: References) -> Bools:
    """Return the mask of the genes in any reference signature, which stand for the measured genes."""
    return abs(references.directions).sum(axis=0) > 0


def fit_feature_weights(values: Floats, true_indices: Ints) -> Floats:
    """Return the non-negative weights of a conditional logistic regression with a ridge penalty.

    The probability that a regulator was perturbed is the softmax of the weighted features. A regulator with n
    signatures has the total weight √n, so that the most studied ones do not dominate.

    Args:
        values: Signatures × regulators × features.
        true_indices: Each signature's perturbed regulator.
    """
    from scipy.optimize import minimize

    signature_count, regulator_count, feature_count = values.shape
    sample_weights = np.bincount(true_indices)[true_indices] ** -0.5
    sample_weights = (sample_weights / sample_weights.sum()).astype(np.float32)
    observed_means = sample_weights @ values[np.arange(signature_count), true_indices]
    flat_values = values.reshape(-1, feature_count)
    penalty = RIDGE_PENALTY / signature_count

    def compute_loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        logits = (flat_values @ weights.astype(np.float32)).reshape(signature_count, regulator_count)
        maxima = logits.max(axis=1)
        odds = np.exp(logits - maxima[:, None])
        totals = odds.sum(axis=1, dtype=float)
        expected_means = (odds * (sample_weights / totals).astype(np.float32)[:, None]).ravel() @ flat_values
        loss = (
            sample_weights @ (np.log(totals) + maxima)
            - observed_means @ weights
            + penalty * weights @ weights
        )
        return loss, expected_means - observed_means + 2 * penalty * weights

    bounds = [(0, None)] * feature_count
    start = np.zeros(feature_count)
    return minimize(compute_loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x


def get_references(knowledge: Knowledge) -> References:
    """Return the reference signatures of `knowledge`, or raise a GenewireError if it has none."""
    if knowledge.references is None:
        raise GenewireError("the reference signatures are not for commercial use; omit --commercial-use")
    return knowledge.references
