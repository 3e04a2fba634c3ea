"""Decompose the variance of a method's accuracy over a balanced factorial design."""

import numpy as np
import pandas as pd

from genewire._util.arrays import Floats
from genewire.studies.study import Study

FACTORS = ["topology", "simulator", "normalization", "replicate", "versus"]  # versus: the method's seed
VARIANCE_SOURCES = ["topology", "simulator", "normalization", "interactions", "samples", "seed"]


def build_variance_table(study: Study, metrics: pd.DataFrame) -> pd.DataFrame:
    """Return a row per metric and method with its mean, SD and variance fractions; NaN if a run failed."""
    rows: list[dict[str, object]] = []
    failed_methods = set(metrics.method[metrics.metric == "failed"])
    for metric in ("mcc", "aupr"):
        for method, _ in study.methods:
            rows.append({"metric": metric, "method": method})
            if method not in failed_methods:
                runs = metrics[(metrics.metric == metric) & (metrics.method == method)].sort_values(FACTORS)
                values = runs.value.to_numpy().reshape([runs[axis].nunique() for axis in FACTORS])
                rows[-1] |= {"mean": values.mean(), "sd": values.std(), **compute_variance_fractions(values)}
    return pd.DataFrame(rows, columns=["metric", "method", "mean", "sd", *VARIANCE_SOURCES])


def compute_variance_fractions(values: Floats) -> dict[str, float]:
    """Compute the fraction of the total sum of squares (ANOVA's eta squared) due to each source.

    Args:
        values: Scores, with one axis for each of FACTORS.

    Returns:
        A fraction for each of VARIANCE_SOURCES. They sum to 1, or are all 0 if `values` is constant.
    """

    def compute_variance_of_means(*axes: int) -> float:
        """Return the variance of the marginal means over the factors `axes`."""
        return float(values.mean(axis=tuple(set(range(values.ndim)) - set(axes))).var())

    main_effects = [compute_variance_of_means(axis) for axis in range(3)]
    condition_variance = compute_variance_of_means(0, 1, 2)
    dataset_variance = compute_variance_of_means(0, 1, 2, 3)
    total_variance = float(values.var())
    interaction_variance = condition_variance - sum(main_effects)
    sampling_variance = dataset_variance - condition_variance
    seed_variance = total_variance - dataset_variance
    components = np.array([*main_effects, interaction_variance, sampling_variance, seed_variance])
    if total_variance:
        components = (components / total_variance).round(12).clip(0) + 0.0  # adding 0.0 turns -0.0 into 0.0
    return dict(zip(VARIANCE_SOURCES, components, strict=True))
