"""How well the model and its controls find the perturbed regulator of the reference signatures."""

from typing import TYPE_CHECKING
from zlib import crc32

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire.differential.scoring import training
from genewire.differential.scoring.enrichment import TargetSets
from genewire.differential.scoring.libraries import Knowledge, load_knowledge
from genewire.differential.scoring.model import load_feature_weights
from genewire.io.organisms import Organism
from genewire.stats.bootstrap import compute_sum_ratios
from genewire.stats.standardize import standardize_rows

if TYPE_CHECKING:
    import pandas as pd

# How often a held-out perturbed regulator is in the top 10, as in docs/measured/regulators.tsv.
TOP_10_FRACTION = 0.17
TOP_10_FRACTION_COMMERCIAL = 0.16

BASELINE_RANKING = "ULM on CollecTRI"
REGULATOR_FOLD_COUNT = 5
PERMUTATION_COUNT = 50


def evaluate_rankings(organism: Organism) -> "pd.DataFrame":
    """Return the accuracy of the model and its controls, for each set of perturbed regulators.

    The held-out regulators are scored with the package's weights, and the other sets by cross-validation.

    Returns:
        `factors`, which names the set; the columns of `summarize_ranks`; and the `ratio` of the mean
        reciprocal rank to that of BASELINE_RANKING, with its 95% interval from `ratio_low` to `ratio_high`.
    """
    import pandas as pd

    knowledge = load_knowledge(organism)
    features = training.compute_reference_features(organism)
    true_indices = features.true_indices
    other_scores = {
        "genewire, commercial use": _sum_features(training.compute_commercial_features(organism), True),
        **compute_control_scores(knowledge),
    }
    validated_scores = _cross_validate(features, knowledge)
    studies = pd.Series(training.group_duplicate_studies(training.get_references(knowledge)))
    study_counts = studies.groupby(true_indices).transform("nunique").to_numpy()
    subsets = {
        "held-out": (training.find_held_out_signatures(knowledge), _sum_features(features, False)),
        "all": (study_counts > 0, validated_scores),
        "with other studies": (study_counts > 1, validated_scores),
        "with one study": (study_counts == 1, validated_scores),
    }
    tables = {
        name: compare_rankings(
            {ranking: values[mask] for ranking, values in ({"genewire": scores} | other_scores).items()},
            true_indices[mask],
        )
        for name, (mask, scores) in subsets.items()
        if mask.any()
    }
    return pd.concat(tables, names=["factors"]).reset_index(level="factors").reset_index(drop=True)


def compute_true_ranks(scores: Floats, true_indices: Ints) -> Floats:
    """Return the rank of each signature's true regulator in `scores`. Tied scores share their mean rank."""
    true_scores = scores[np.arange(len(scores)), true_indices, None]
    return (scores > true_scores).sum(axis=1) + ((scores == true_scores).sum(axis=1) + 1) / 2


def summarize_ranks(ranks_by_ranking: dict[str, Floats]) -> "pd.DataFrame":
    """Return the columns `ranking`, `signature_count`, `top_1`, `top_10` and `mean_reciprocal_rank`.

    The last axis of each array of ranks is the signatures.
    """
    import pandas as pd

    return pd.DataFrame(
        {
            "ranking": name,
            "signature_count": ranks.shape[-1],
            "top_1": np.mean(ranks <= 1),
            "top_10": np.mean(ranks <= 10),
            "mean_reciprocal_rank": np.mean(1 / ranks),
        }
        for name, ranks in ranks_by_ranking.items()
    )


def compute_control_scores(knowledge: Knowledge) -> dict[str, Floats]:
    """Return the scores (references × regulators) of ULM on CollecTRI, and of the degree in CollecTRI."""
    references = training.get_references(knowledge)
    is_measured = training.find_reported_genes(references)
    collectri = knowledge.libraries[0].weights
    signatures = standardize_rows(references.directions[:, is_measured].toarray(), np.float32)
    t_values = TargetSets(collectri[:, is_measured]).compute_t_values(signatures)
    degrees = np.broadcast_to(np.diff(collectri.indptr), t_values.shape)
    return {BASELINE_RANKING: np.abs(t_values), "degree control": degrees}


def _sum_features(features: training.ReferenceFeatures, commercial_use: bool) -> Floats:
    """Return the scores (references × regulators) under the package's weights."""
    weights = load_feature_weights(commercial_use)
    return features.values @ np.array([weights[name] for name in features.names], np.float32)


def _cross_validate(features: training.ReferenceFeatures, knowledge: Knowledge) -> Floats:
    """Return each signature's scores under weights that were fitted without its regulator."""
    names = knowledge.regulators[features.true_indices]
    folds = np.array([crc32(name.encode()) % REGULATOR_FOLD_COUNT for name in names])
    scores = np.zeros(features.values.shape[:2], np.float32)
    for fold in np.unique(folds):
        is_query = folds == fold
        weights = training.fit_feature_weights(features.values[~is_query], features.true_indices[~is_query])
        scores[is_query] = features.values[is_query] @ weights.astype(np.float32)
    return scores


def compare_rankings(scores_by_ranking: dict[str, Floats], true_indices: Ints) -> "pd.DataFrame":
    """Return the rows of `evaluate_rankings` for one set of signatures.

    `scores_by_ranking` has arrays of signatures × regulators, among them "genewire" and BASELINE_RANKING. A
    further control gives the model's scores to random other signatures. The interval of a ratio comes from
    resampling the regulators.
    """
    import pandas as pd

    rng = np.random.default_rng(0)
    ranks = {
        name: compute_true_ranks(scores, true_indices)[None] for name, scores in scores_by_ranking.items()
    }
    ranks["mismatched signatures"] = np.array(
        [
            compute_true_ranks(rng.permutation(scores_by_ranking["genewire"]), true_indices)
            for _ in range(PERMUTATION_COUNT)
        ]
    )
    reciprocal_ranks = pd.DataFrame({name: (1 / values).mean(axis=0) for name, values in ranks.items()})
    sums = reciprocal_ranks.groupby(true_indices).sum()
    return summarize_ranks(ranks).assign(
        **compute_sum_ratios(sums.to_numpy(), sums[[BASELINE_RANKING]].to_numpy(), rng)
    )
