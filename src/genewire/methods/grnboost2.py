"""GRNBoost2: stochastic gradient boosting with early stopping predicts each target from the regulators.

Each tree has depth 3, is grown on 90% of the samples, and tests 10% of the candidates per split. Boosting
stops when the mean out-of-bag improvement of the last 25 trees is negative. As in scikit-learn, a tree's
improvement is the previous tree's out-of-bag error minus its own. With SS the residual sum of squares:

    score(j, target) = tree count × the decrease in SS at all splits on j / the decrease in SS at all splits
"""

import numpy as np

from genewire._util.arrays import Floats
from genewire.core.dataset import Size
from genewire.methods.base import Cost, Method, Problem
from genewire.methods.kernels.tree_ensembles import (
    TargetRegression,
    compute_importances,
    estimate_memory_mb,
    rescale_importances,
)

# The settings of the published method.
LEARNING_RATE = 0.01
MAX_DEPTH = 3
MAX_TREE_COUNT = 5000
EARLY_STOPPING_WINDOW = 25  # trees
IN_BAG_PERCENT = 90  # of the samples, per tree
SPLIT_CANDIDATE_PERCENT = 10  # of the candidate regulators, per split


def fit(problem: Problem) -> Floats:
    """Return importances as regulators × targets. A column sums to the number of that target's trees."""
    from genewire.methods.kernels.tree_kernels import grow_boosted_trees

    def run_boosting(regression: TargetRegression) -> None:
        max_features = max(len(regression.candidates) * SPLIT_CANDIDATE_PERCENT // 100, 1)
        in_bag_count = len(regression.target) * IN_BAG_PERCENT // 100
        trees_per_call = regression.count_trees_per_call(max_features)
        residuals = regression.target - regression.target.mean()
        out_of_bag_errors = np.empty(MAX_TREE_COUNT + 1)
        tree_count = 0
        is_finished = False
        while not is_finished:
            previous_count = tree_count
            tree_count, is_finished = grow_boosted_trees(
                regression.ranks,
                regression.candidates,
                residuals,
                max_features,
                MAX_DEPTH,
                in_bag_count,
                LEARNING_RATE,
                EARLY_STOPPING_WINDOW,
                out_of_bag_errors,
                previous_count,
                trees_per_call,
                regression.rng_state,
                regression.importances,
            )
            completed_count = MAX_TREE_COUNT if is_finished else tree_count
            regression.progress((completed_count - previous_count) / MAX_TREE_COUNT)
        rescale_importances(regression.importances, total=tree_count)

    return compute_importances(problem, run_boosting)


def estimate_cost(size: Size) -> Cost:
    """Return the cost of loading numba and boosting every gene."""
    seconds = size.gene_count * 30 * size.sample_count * (size.regulator_count / 10 + 3) * 1e-8
    return Cost(0.6 + seconds, estimate_memory_mb(size))


METHOD = Method(
    summary="Importance of each regulator in boosted trees that predict the target",
    citation="Moerman et al. (2019), Bioinformatics 35(12):2159",
    fit=fit,
    cost=estimate_cost,
    directed=True,
    stochastic=True,
    required_package="numba",
    split_axis="targets",
)
