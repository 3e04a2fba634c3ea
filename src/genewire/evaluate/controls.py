"""Baseline rankings that fit no method, for comparison with the methods."""

import numpy as np
import pandas as pd

from genewire._util.arrays import Floats
from genewire.core.dataset import Dataset
from genewire.evaluate.reference import CandidatePairs
from genewire.stats.standardize import compute_z_scores


def build_control_edges(name: str, candidates: CandidatePairs, dataset: Dataset, seed: int) -> pd.DataFrame:
    """Return every candidate pair with a baseline score, in the columns regulator, target and score.

    Args:
        name: "control_random" for uniform random scores below 1, which also break the ties of the next two.
            "control_degree" adds the regulator's number of targets in the prior, or without a prior in the
            reference. "control_regulator_targets" adds 1 if the target is itself a candidate regulator.
            "control_z_score" is the target's absolute z-score where the regulator was perturbed.
        candidates: The pairs to score.
        dataset: The expression and its perturbations, which only the last control reads.
        seed: The seed of the random scores.
    """
    gene_count = len(candidates.genes)
    regulators, targets = np.divmod(candidates.pairs, gene_count)
    scores: Floats = np.random.default_rng(seed).random(len(regulators))
    match name:
        case "control_degree":
            out_degrees = candidates.prior_degrees
            if out_degrees is None:
                out_degrees = np.bincount(candidates.true_pairs // gene_count, minlength=gene_count)
            scores += out_degrees[regulators]
        case "control_regulator_targets":
            scores += np.isin(targets, regulators)
        case "control_z_score":
            columns = pd.Index(dataset.genes).get_indexer(candidates.genes)
            scores = _compute_response_z_scores(dataset)[columns[regulators], columns[targets]]
    return pd.DataFrame(
        {"regulator": candidates.genes[regulators], "target": candidates.genes[targets], "score": scores}
    )


def _compute_response_z_scores(dataset: Dataset) -> Floats:
    """Return genes × genes: each column's largest absolute z-score in the samples that perturb the row."""
    sample_indices, gene_indices, _ = dataset.perturbations
    z_scores = np.zeros((len(dataset.genes), len(dataset.genes)))
    np.maximum.at(z_scores, gene_indices, np.abs(compute_z_scores(dataset.values))[sample_indices])
    return z_scores
