"""Tree ensembles through scikit-learn, a target at a time. `x` is samples × genes."""

import numpy as np


def fit_boosting(x, y):
    """Return importances × the number of trees, as arboreto's GRNBoost2 does but without Dask."""
    from sklearn.ensemble import GradientBoostingRegressor

    def should_stop(tree, model, _):
        return tree >= 24 and model.oob_improvement_[tree - 24 : tree + 1].mean() < 0

    settings = {"learning_rate": 0.01, "n_estimators": 5000, "max_features": 0.1, "subsample": 0.9}
    model = GradientBoostingRegressor(**settings, random_state=0).fit(x, y, monitor=should_stop)
    return model.feature_importances_ * len(model.estimators_)


def score_each_target(compute_importances, x, regulators, targets):
    """Return regulators × targets scores, from one regression of each target on the other regulators."""
    regulators = np.asarray(regulators)
    scores = np.zeros((len(regulators), len(targets)))
    for column, target in enumerate(targets):
        is_predictor = regulators != target
        scores[is_predictor, column] = compute_importances(x[:, regulators[is_predictor]], x[:, target])
    return scores
