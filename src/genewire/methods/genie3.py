"""GENIE3: a random forest predicts each target from the regulators.

Each tree is unpruned and is grown on a bootstrap sample. Each split is the best of ⌊√candidates⌋ random
regulators. With SS the residual sum of squares, a score is the impurity-based feature importance:

    score(j, target) = the decrease in SS at all splits on j / the decrease in SS at all splits

The trees follow scikit-learn's, as arboreto's do. Random draws depend only on the seed and the genes' names.
Regulators are used as ranks, and the target is rounded to at most 2³⁰ steps, so that all sums are exact.
"""

import math

from genewire._util.arrays import Floats
from genewire.core.dataset import Size
from genewire.methods.base import Cost, Method, Problem
from genewire.methods.kernels.tree_ensembles import (
    TargetRegression,
    compute_importances,
    estimate_memory_mb,
    rescale_importances,
)
from genewire.parameters import Parameter


def fit(problem: Problem, trees: int) -> Floats:
    """Return importances as regulators × targets, from `trees` trees per target. Columns sum to 1, or 0."""
    from genewire.methods.kernels.tree_kernels import grow_forest_trees

    def grow_forest(regression: TargetRegression) -> None:
        max_features = math.isqrt(len(regression.candidates))
        trees_per_call = regression.count_trees_per_call(max_features)
        for grown_count in range(0, trees, trees_per_call):
            tree_count = min(trees_per_call, trees - grown_count)
            grow_forest_trees(
                regression.ranks,
                regression.candidates,
                regression.target,
                max_features,
                tree_count,
                regression.rng_state,
                regression.importances,
            )
            regression.progress(tree_count / trees)
        rescale_importances(regression.importances, total=1)

    return compute_importances(problem, grow_forest)


def estimate_cost(size: Size, trees: int) -> Cost:
    """Return the cost of loading numba and growing a forest for every gene."""
    sample_count = size.sample_count
    tree_seconds = sample_count * math.log2(sample_count + 1) * (math.sqrt(size.regulator_count) + 3) * 3.1e-9
    return Cost(0.6 + size.gene_count * trees * tree_seconds, estimate_memory_mb(size))


METHOD = Method(
    summary="Importance of each regulator in a random forest that predicts the target",
    citation="Huynh-Thu, Irrthum, Wehenkel and Geurts (2010), PLoS ONE 5(9):e12776",
    fit=fit,
    cost=estimate_cost,
    directed=True,
    stochastic=True,
    required_package="numba",
    split_axis="targets",
    parameters={"trees": Parameter(1000, "Trees in each target's forest", int, at_least=1)},
)
