"""Table 8 of the RegnANN paper: MCC and AUPR per E. coli module and method."""

import pandas as pd

from genewire.studies.study import Study
from genewire.studies.tables.formatting import AUPR_SUFFIX, PUBLISHED_PREFIX
from genewire.studies.tables.metrics_table import compute_random_baseline, summarize_metrics

SUFFIX_BY_METRIC = {"mcc": "", "aupr": AUPR_SUFFIX}  # appended to a method's name, to name its column


def build_ecoli_table(
    study: Study, metrics: pd.DataFrame, published: pd.DataFrame, modules: list[int]
) -> pd.DataFrame:
    """Return a row per module with its size, each method's mean MCC and AUPR, and the `published` values.

    `modules` holds the module numbers, in the order of `study.settings`.
    """
    true_edge_rows = (
        metrics[metrics.metric == "true_edges"].groupby("setting").first().loc[list(study.settings)]
    )
    link_counts = (2 * true_edge_rows.value).astype(int)  # both directions of each edge
    table = pd.DataFrame(
        {
            "module": modules,
            "density": link_counts / true_edge_rows.genes**2,
            "genes": true_edge_rows.genes,
            "links": link_counts,
        }
    )
    for metric, suffix in SUFFIX_BY_METRIC.items():
        summary = summarize_metrics(metrics[metrics.metric == metric], ["method", "setting"])
        for method, _ in study.methods:
            method_summary = summary[summary.method == method].set_index("setting")
            table[method + suffix] = method_summary["mean"]
            if method_summary.runs.max() > 1:
                table[f"{method}{suffix}_two_sd"] = method_summary.two_sd
    table["aupr_random"] = [
        compute_random_baseline(metrics[metrics.setting == setting], "aupr") for setting in study.settings
    ]

    published_by_module = published.set_index("module")
    shared_columns = [column for column in table if column in published_by_module and column != "density"]
    return table.join(published_by_module[shared_columns].add_prefix(PUBLISHED_PREFIX), on="module")
