"""How much of a network changes with the seed, the samples, the normalization or the method.

Every comparison is of the sets of strongest unordered pairs, so that it means the same for every method:

    overlap(A, B) = |A ∩ B| / max(|A|, |B|)        instability = 1 - overlap with the unchanged network
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from genewire._util.arrays import Ints
from genewire._util.errors import GenewireError
from genewire._util.seeds import derive_seed
from genewire.analysis.subsampling import select_dense_rows
from genewire.analysis.support import compute_support_cutoff, generate_subsamples
from genewire.core.dataset import Dataset, Size
from genewire.core.scores import Scores
from genewire.inference.run import Inference
from genewire.methods.plugins import is_plugin
from genewire.stats.sampling import sample_indices

if TYPE_CHECKING:
    import pandas as pd

COMPARED_NORMALIZATIONS = ("discretize", "rescale", "statistical", "none")  # the RegnANN paper's, and none
SEED_COUNT = 3
SAMPLED_TARGET_COUNT = 3000  # an overlap is estimated well enough from this many genes beside the regulators
# An overlap of thousands of pairs varies little between subsamples, so large data sets get fewer.
SUBSAMPLE_COUNT = 8
SUBSAMPLE_COUNT_FOR_MANY_GENES = 3
SUBSAMPLE_COUNT_ABOVE_DENSE_LIMIT = 2


def compute_instability(
    inference: Inference, dataset: Dataset, scores: Scores | None = None
) -> list[dict[str, Any]]:
    """Vary the seed, the samples and the normalization, one at a time, and measure the change of the network.

    Args:
        inference: The method and its settings.
        dataset: The data, in canonical order.
        scores: The method's fit to `dataset`, if the caller has it. Above the dense limit, it saves a refit.

    Returns:
        One row for each `source` ("seed", "samples", "normalization"), with the mean `instability` of its
        variants, in [0, 1], and twice their standard deviation as `two_sd`.
    """
    dataset = _subsample_targets(dataset)
    cutoff = compute_support_cutoff(dataset.size)
    seed = inference.seed

    def fit_pairs(
        runs: Iterable[tuple[Dataset, int]], normalization: str = inference.normalization
    ) -> list[Ints]:
        fitted = replace(inference, normalization=normalization).fit(runs)
        return [variant.find_strongest_pairs(cutoff)[0] for variant in fitted]

    if scores is not None and can_reuse_scores(dataset.size):
        baseline = scores.find_strongest_pairs(cutoff)[0]
    else:
        [baseline] = fit_pairs([(dataset, seed)])
    seed_variants = [baseline] * SEED_COUNT
    if _can_depend_on_seed(inference):
        seeds = [derive_seed(seed, "instability", "seed", index) for index in range(SEED_COUNT)]
        seed_variants = fit_pairs((dataset, other_seed) for other_seed in seeds)
    subsamples = generate_subsamples(inference, dataset, "instability", _get_subsample_count(dataset.size))
    sample_variants = fit_pairs((subsample, seed) for subsample in subsamples)

    # Normalizing needs a dense matrix, so above the dense limit it is compared on a subset of the samples.
    dense_dataset = dataset
    dense_baseline = baseline
    if dataset.size.exceeds_dense_limit:
        dense_dataset = dataset.select_samples(select_dense_rows(dataset)).to_dense()
        [dense_baseline] = fit_pairs([(dense_dataset, seed)])
    normalization_variants = [
        fit_pairs([(dense_dataset, seed)], normalization)[0]
        if _can_depend_on_normalization(inference, normalization)
        else dense_baseline
        for normalization in COMPARED_NORMALIZATIONS
        if normalization != inference.normalization
    ]
    return [
        _summarize_changes("seed", baseline, seed_variants),
        _summarize_changes("samples", baseline, sample_variants),
        _summarize_changes("normalization", dense_baseline, normalization_variants),
    ]


def can_reuse_scores(size: Size) -> bool:
    """Return whether given scores replace the baseline refit, from which their rounding may differ."""
    return size.exceeds_dense_limit


def compute_method_agreement(networks: Mapping[str, Scores], pair_count: int) -> "pd.DataFrame":
    """Return the methods × methods overlaps of the `pair_count` strongest pairs of `networks`."""
    import pandas as pd

    if len({network.genes for network in networks.values()}) > 1:
        raise GenewireError("only networks of the same genes can be compared")
    pair_sets = [network.find_strongest_pairs(pair_count)[0] for network in networks.values()]
    overlaps = [[compute_overlap(first, second) for second in pair_sets] for first in pair_sets]
    return pd.DataFrame(overlaps, index=list(networks), columns=list(networks))


def compute_overlap(first: Ints, second: Ints) -> float:
    """Return the intersection size of two sets of pair keys over the larger size; 1 if both are empty."""
    max_size = max(len(first), len(second))
    return len(np.intersect1d(first, second, assume_unique=True)) / max_size if max_size else 1.0


def estimate_fit_count(size: Size) -> float:
    """Return the cost of `compute_instability`, in fits of the method to the whole data set."""
    baseline_and_normalization_cost = 1.2 if size.exceeds_dense_limit else 2
    subsample_cost = 0.7 * _get_subsample_count(size)
    return (baseline_and_normalization_cost + subsample_cost) * _count_fitted_genes(size) / size.gene_count


def _can_depend_on_seed(inference: Inference) -> bool:
    """Return whether the method is stochastic, a plug-in, or a consensus, whose members may be either."""
    return is_plugin(inference.parameters) or inference.method.stochastic or "methods" in inference.parameters


def _can_depend_on_normalization(inference: Inference, normalization: str) -> bool:
    """Return whether switching to `normalization` can change the scores.

    A built-in method that needs no normalization ignores each gene's scale, so only discretizing affects it.
    """
    is_scale_invariant = not is_plugin(inference.parameters) and inference.method.normalization == "none"
    return not is_scale_invariant or "discretize" in (inference.normalization, normalization)


def _summarize_changes(source: str, baseline: Ints, variants: list[Ints]) -> dict[str, Any]:
    changes = np.array([1 - compute_overlap(baseline, variant) for variant in variants])
    return {"source": source, "instability": float(changes.mean()), "two_sd": float(2 * changes.std(ddof=1))}


def _subsample_targets(dataset: Dataset) -> Dataset:
    """Return `dataset` with all regulators and, if that saves enough, a random subset of the other genes."""
    if _count_fitted_genes(dataset.size) == len(dataset.genes) or dataset.perturbed is not None:
        return dataset
    targets = np.setdiff1d(np.arange(len(dataset.genes)), dataset.regulator_indices)
    columns = np.union1d(
        dataset.regulator_indices, targets[sample_indices(len(targets), SAMPLED_TARGET_COUNT)]
    )
    genes = tuple(dataset.genes[column] for column in columns)
    prior = dataset.prior
    return replace(
        dataset,
        values=dataset.values[:, columns],
        genes=genes,
        regulators=columns.searchsorted(dataset.regulator_indices),
        prior=None if prior is None else prior[prior.target.isin(genes)],
    )


def _count_fitted_genes(size: Size) -> int:
    """Return the gene count after `_subsample_targets`, which applies only if it removes over half."""
    reduced_count = size.regulator_count + SAMPLED_TARGET_COUNT
    if 2 * reduced_count < size.gene_count and not size.exceeds_dense_limit:
        return reduced_count
    return size.gene_count


def _get_subsample_count(size: Size) -> int:
    if size.exceeds_dense_limit:
        return SUBSAMPLE_COUNT_ABOVE_DENSE_LIMIT
    return SUBSAMPLE_COUNT if size.gene_count <= SAMPLED_TARGET_COUNT else SUBSAMPLE_COUNT_FOR_MANY_GENES
