"""Table 9 of the RegnANN paper: accuracy and stability on one fixed network."""

import pandas as pd

from genewire.studies.study import Study
from genewire.studies.tables.metrics_table import summarize_metrics

COLUMN_BY_DESIGN_AND_METRIC = {
    ("fixed", "mcc"): "accuracy",
    **{("fixed", metric): metric for metric in ("aupr", "stability", "hamming", "ipsen_mikhailov", "him")},
    **{("subsampled", metric): metric for metric in ("netsi_full", "netsi_pairs")},
}


def build_stability_table(study: Study, metrics: pd.DataFrame) -> pd.DataFrame:
    """Return a row per topology and method, with the mean and two SD of its accuracy and distances."""
    key_columns = ["topology", "method"]
    topologies = metrics.groupby("setting").topology.first()[list(study.settings)].unique()
    table = pd.DataFrame(
        index=pd.MultiIndex.from_product([topologies, list(dict(study.methods))], names=key_columns)
    )
    for (design, metric), column in COLUMN_BY_DESIGN_AND_METRIC.items():
        runs = metrics[(metrics.design == design) & (metrics.metric == metric)]
        summary = summarize_metrics(runs, key_columns).set_index(key_columns)
        table[column] = summary["mean"]
        table[f"{column}_two_sd"] = summary.two_sd
    return table.reset_index()
