"""Whether `activity` finds known changes, and whether it follows sequencing depth."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData  # type: ignore[import-untyped]
from scipy import sparse, stats

from genewire.api import activity
from genewire.differential.scoring.enrichment import TargetSets
from genewire.io.organisms import load_organism
from genewire.io.public.catalog import YEAST_DELETION_FILES
from genewire.io.public.convert import read_yeast_deletions, read_yeast_network
from genewire.preprocessing.options import MAX_Q
from genewire.stats.standardize import standardize_rows
from genewire.validation import public_data
from genewire.validation.counts import normalize_counts, thin_counts
from genewire.validation.inputs import ValidationInputs

EXPECTED_REGULATORS = {  # model-labelled
    "B cell": ["PAX5", "EBF1", "RFX5", "CIITA"],
    "CD14+": ["SPI1", "CEBPA", "CEBPB"],
    "NK cell": ["EOMES", "TBX21", "STAT4"],
    "T cell": ["LEF1", "TCF7", "FOXP3"],
    "CD34+": ["MYC", "GATA2", "E2F1"],
}
EQUAL_READ_COUNT = 800  # about the depth of the monocytes, the shallowest cell type
READ_FRACTIONS = (0.5, 0.1)  # which the shallow half of the samples keeps


def measure_expected_activities(inputs: ValidationInputs) -> pd.DataFrame:
    """Return how many regulators have the expected activity, by genewire and by plain ULM.

    In yeast, the deleted regulator should be the least active one of its sample. In blood, a lineage factor
    should have its highest mean in its own cell type.
    """
    downloads = inputs.downloads
    deletions = AnnData(read_yeast_deletions(*map(downloads.get, YEAST_DELETION_FILES)))
    yeast_network = read_yeast_network(downloads.get("yeast/gold_standard.tsv"))
    cells = public_data.read_blood_cells(downloads)
    rates = np.minimum(EQUAL_READ_COUNT / np.ravel(cells.X.sum(axis=1)), 1)
    thinned_counts = thin_counts(cells.X, rates, np.random.default_rng(inputs.seed))
    blood_counts = {"blood cells": cells.X, f"blood cells, {EQUAL_READ_COUNT} reads each": thinned_counts}
    collectri = load_organism("human").collectri
    estimators: dict[str, Callable[..., pd.DataFrame]] = {"genewire": activity, "ULM": compute_ulm_scores}
    rows = []
    for method, estimate_activity in estimators.items():
        activities = estimate_activity(deletions, yeast_network)
        deleted = activities.index.intersection(activities.columns)
        is_correct = activities.loc[deleted].idxmin(axis=1) == deleted
        rows.append(_summarize_outcomes("yeast deletions", method, is_correct))
    expected_cell_types = pd.Series(
        {regulator: name for name, regulators in EXPECTED_REGULATORS.items() for regulator in regulators}
    )
    for (name, counts), (method, estimate_activity) in product(blood_counts.items(), estimators.items()):
        log_counts = AnnData(normalize_counts(counts), cells.obs, cells.var)
        top_cell_types = estimate_activity(log_counts, collectri).groupby(cells.obs.cell_type).mean().idxmax()
        is_correct = top_cell_types.reindex(expected_cell_types.index) == expected_cell_types
        rows.append(_summarize_outcomes(name, method, is_correct))
    return pd.DataFrame(rows)


def _summarize_outcomes(data_name: str, method: str, is_correct: pd.Series) -> dict[str, Any]:
    """Return a row of `measure_expected_activities`. `is_correct` is indexed by regulator."""
    return {
        "data": data_name,
        "method": method,
        "regulator_count": len(is_correct),
        "correct_count": is_correct.sum(),
        "incorrect_regulators": " ".join(is_correct.index[~is_correct]),
    }


def measure_depth_effects(inputs: ValidationInputs) -> pd.DataFrame:
    """Return how many regulators' activities differ after a random half of the samples has lost reads.

    A regulator differs if its q-value is significant, by Welch's t-test or by Wilcoxon's rank-sum test.
    """
    cells = public_data.read_blood_cells(inputs.downloads)
    datasets: dict[str, Any] = {name: cells[cells.obs.cell_type == name] for name in EXPECTED_REGULATORS}
    datasets["all blood cells"] = cells
    datasets["bulk T cells"] = AnnData(public_data.read_t_cells(inputs.downloads).counts)
    collectri = load_organism("human").collectri
    rng = np.random.default_rng(inputs.seed)
    rows = []
    for (name, data), read_fraction in product(datasets.items(), READ_FRACTIONS):
        is_shallow = rng.permutation(data.n_obs) % 2 == 1
        rates = np.where(is_shallow, read_fraction, 1)
        counts = thin_counts(sparse.csr_matrix(data.X), rates, rng)
        for input_name, values in ("counts", counts), ("logs", normalize_counts(counts)):
            table = activity(AnnData(values, var=data.var), collectri)
            halves = table[is_shallow], table[~is_shallow]
            differing_counts = [
                np.sum(stats.false_discovery_control(test.pvalue) <= MAX_Q.default)
                for test in (stats.ttest_ind(*halves, equal_var=False), stats.mannwhitneyu(*halves))
            ]
            rows.append((name, input_name, read_fraction, table.shape[1], *differing_counts))
    columns = ["data", "input", "read_fraction", "regulator_count", "t_test_count", "rank_sum_test_count"]
    return pd.DataFrame(rows, columns=columns)


def compute_ulm_scores(data: AnnData, edges: pd.DataFrame) -> pd.DataFrame:
    """Return decoupler's ULM scores (samples × regulators): t values without any correction or scaling.

    `edges` has the columns regulator, target and sign. As in decoupler, genes that are always 0 are dropped.
    """
    expression = data.to_df()
    expression = expression.loc[:, expression.any()]
    weights = edges.pivot_table("sign", "regulator", "target", fill_value=0)
    weights = weights.reindex(columns=expression.columns, fill_value=0)
    target_sets = TargetSets(sparse.csr_array(weights.to_numpy(np.float32)))
    t_values = target_sets.compute_t_values(standardize_rows(expression.to_numpy(), np.float32))
    return pd.DataFrame(t_values, expression.index, weights.index).loc[:, target_sets.is_scored]
