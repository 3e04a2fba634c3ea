"""Support: the fraction of subsamples in which an edge is among the strongest, as in stability selection.

Each subsample is refitted. Above the dense limit that would take hours, so the samples are split into folds,
each fold is fitted once, and a subsample's scores are approximated by the mean of its folds' scores.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError
from genewire._util.seeds import derive_seed
from genewire.analysis.subsampling import Subsampler, draw_subsample, get_subsample_size
from genewire.core.dataset import Dataset, Size
from genewire.core.scores import RankedEdges, count_pairs
from genewire.inference.run import Inference
from genewire.stats.grouping import group_indices_by_label
from genewire.stats.sampling import MIN_SUBSAMPLED_UNIT_COUNT, sample_indices

FOLD_COUNT = 12  # a subsample has 8 of them, which can be chosen in 495 ways
MAX_SAMPLED_SCORE_COUNT = 2_000_000  # random entries of a fold's scores, from which the cutoff is estimated
# A fit's work that does not grow with the samples costs about as much as this many of them.
FIT_OVERHEAD_SAMPLE_COUNT = 15_000
SUBSAMPLE_FIT_COST = 0.8  # of a fit to all samples; the work that grows with the genes stays


def compute_support_cutoff(size: Size) -> int:
    """Return how many pairs count as the strongest: as many as there are genes.

    It is at most a third of all pairs, since otherwise every edge of a small network would have support.
    """
    return max(min(size.gene_count, count_pairs(size.gene_count, size.regulator_count) // 3), 1)


def compute_support(
    inference: Inference, dataset: Dataset, ranked: RankedEdges, subsample_count: int
) -> Floats:
    """Return the support of each edge of `ranked`, in [0, 1].

    An edge counts in a subsample if it is non-zero there, and as strong as the weakest of the
    `compute_support_cutoff` strongest pairs. A subsample that lacks every perturbation of a perturbed
    regulator is ignored for that regulator's edges.

    Args:
        inference: The method that gave `ranked`.
        dataset: The data that it was fitted to.
        ranked: The edges.
        subsample_count: The number of subsamples.
    """
    if _uses_folds(dataset):
        return _compute_support_from_folds(inference, dataset, ranked, subsample_count)
    cutoff = compute_support_cutoff(dataset.size)
    # Each subsample's score matrix is read in row order, which causes fewer cache misses.
    order = np.lexsort((ranked.columns, ranked.rows))
    rows = ranked.rows[order]
    columns = ranked.columns[order]
    regulators = dataset.regulator_indices[rows]
    absent_perturbations: list[Ints] = []  # per subsample; filled as the fits consume the subsamples

    def generate_runs() -> Iterator[tuple[Dataset, int]]:
        subsamples = generate_subsamples(inference, dataset, "support", subsample_count)
        for index, subsample in enumerate(subsamples):
            absent_genes = np.setdiff1d(dataset.perturbations.columns, subsample.perturbations.columns)
            absent_perturbations.append(absent_genes)
            yield subsample, derive_seed(inference.seed, "support", "fit", index)

    hit_counts = np.zeros(len(regulators))
    trial_counts = np.zeros(len(regulators))
    for index, scores in enumerate(inference.fit(generate_runs())):
        strengths = scores.get_strengths(rows, columns)
        min_strength = scores.find_strongest_pairs(cutoff)[1].min(initial=np.inf)
        is_trial = ~np.isin(regulators, absent_perturbations[index])
        trial_counts += is_trial
        hit_counts += is_trial & (strengths != 0) & (strengths >= min_strength)
    return (hit_counts / trial_counts.clip(1))[np.argsort(order)]


def generate_subsamples(
    inference: Inference, dataset: Dataset, seed_name: str, subsample_count: int
) -> Iterator[Dataset]:
    """Yield subsamples of `dataset`. They depend on the seed and `seed_name`, and not on the method.

    Raises:
        GenewireError: If a subsample has too few samples for the method.
    """
    method = inference.method
    for index in range(subsample_count):
        subsample = draw_subsample(
            dataset, np.random.default_rng(derive_seed(inference.seed, seed_name, index))
        )
        if len(subsample.values) < method.min_samples:
            raise GenewireError(
                f"{method.name} needs at least {method.min_samples} samples, and a subsample of two thirds "
                f"of the {len(dataset.values)} has {len(subsample.values)}"
            )
        yield subsample


def describe_subsample(dataset: Dataset) -> str:
    """Return the description of one subsample for the report's methods section."""
    if not _uses_folds(dataset):
        return Subsampler.from_dataset(dataset).description
    fold_count = len(_draw_folds(dataset, np.random.default_rng(0)))
    replicate_clause = ", which kept replicates together" if _can_keep_replicates_whole(dataset) else ""
    return (
        f"a random {get_subsample_size(fold_count)} of {fold_count} parts of the cells"
        f"{replicate_clause}, averaging their scores"
    )


def estimate_fit_count(size: Size, subsample_count: int) -> float:
    """Return the cost of `compute_support`, in fits of the method to the whole data set."""
    if not size.exceeds_dense_limit:
        return SUBSAMPLE_FIT_COST * subsample_count
    return 1 + FOLD_COUNT * FIT_OVERHEAD_SAMPLE_COUNT / (FIT_OVERHEAD_SAMPLE_COUNT + size.sample_count)


def _uses_folds(dataset: Dataset) -> bool:
    return dataset.size.exceeds_dense_limit and dataset.perturbed is None


def _can_keep_replicates_whole(dataset: Dataset) -> bool:
    return dataset.groups is not None and len(np.unique(dataset.groups)) >= MIN_SUBSAMPLED_UNIT_COUNT


def _draw_folds(dataset: Dataset, rng: np.random.Generator) -> list[Ints]:
    """Return the rows of up to `FOLD_COUNT` random folds, which keep replicate groups whole if they can."""
    units = np.arange(len(dataset.values))
    if dataset.groups is not None and _can_keep_replicates_whole(dataset):
        units = np.unique(dataset.groups, return_inverse=True)[1]
    return group_indices_by_label(rng.permutation(units.max() + 1)[units] % FOLD_COUNT)


def _draw_candidate_pairs(dataset: Dataset, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Return the rows and columns of random entries of the score matrix, with one per unordered pair."""
    regulators = dataset.regulator_indices
    entries = sample_indices(len(regulators) * len(dataset.genes), MAX_SAMPLED_SCORE_COUNT, rng)
    rows, columns = np.divmod(entries, len(dataset.genes))
    is_canonical = (regulators[rows] < columns) | ~np.isin(columns, regulators)
    return rows[is_canonical], columns[is_canonical]


def _compute_support_from_folds(
    inference: Inference, dataset: Dataset, ranked: RankedEdges, subsample_count: int
) -> Floats:
    """Return the support of `ranked`, taking a subsample's scores as the size-weighted sum of its folds'."""
    rng = np.random.default_rng(derive_seed(inference.seed, "support", "folds"))
    folds = [rows for rows in _draw_folds(dataset, rng) if len(rows) >= inference.method.min_samples]
    sampled_rows, sampled_columns = _draw_candidate_pairs(dataset, rng)
    runs = (
        (dataset.select_samples(fold), derive_seed(inference.seed, "support", "fit", index))
        for index, fold in enumerate(folds)
    )
    edge_scores_by_fold = []
    sampled_scores_by_fold = []
    for scores in inference.fit(runs):
        edge_scores_by_fold.append(scores.get_scores(ranked.rows, ranked.columns))
        sampled_scores_by_fold.append(
            replace(scores, directed=False).get_scores(sampled_rows, sampled_columns)
        )
    edge_scores = np.array(edge_scores_by_fold)
    sampled_scores = np.array(sampled_scores_by_fold)

    size = dataset.size
    cutoff_fraction = compute_support_cutoff(size) / count_pairs(size.gene_count, size.regulator_count)
    fold_sizes = np.array([len(fold) for fold in folds], np.float32)
    to_strengths = np.abs if inference.method.signed else np.asarray
    hit_counts = np.zeros(edge_scores.shape[1])
    for _ in range(subsample_count):
        is_drawn = rng.permutation(len(folds)) < get_subsample_size(len(folds))
        weights = fold_sizes * is_drawn
        strengths = to_strengths(weights @ edge_scores)
        min_strength = np.quantile(to_strengths(weights @ sampled_scores), 1 - cutoff_fraction)
        hit_counts += (strengths != 0) & (strengths >= min_strength)
    return hit_counts / subsample_count
