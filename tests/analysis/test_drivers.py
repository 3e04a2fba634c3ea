"""Influence diagnostics, on simulated pairs of genes with true links or planted artifacts."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr

from genewire.analysis.drivers import add_driver_columns, find_drivers
from genewire.analysis.sample_groups import find_groupings
from genewire.core.dataset import Dataset, Timeline, generate_gene_names

SAMPLE_COUNT = 60
PAIR_COUNT = 400
ROWS = np.arange(SAMPLE_COUNT)
BATCH = ROWS % 2
TISSUE = ROWS // 20
SHEET = {"id": ROWS, "batch": BATCH, "tissue": TISSUE, "triplicate": ROWS // 3}


def to_text_columns(sheet):
    return {name: np.array(list(map(str, fields)), object) for name, fields in sheet.items()}


def annotate_edges(regulators, targets, sheet=SHEET, lag=0, **dataset_fields):
    """Return the driver columns for an edge from each column of `regulators` to that of `targets`."""
    genes = generate_gene_names(2 * regulators.shape[1])
    dataset = Dataset(np.hstack([regulators, targets]), genes, sheet=to_text_columns(sheet), **dataset_fields)
    edges = pd.DataFrame({"regulator": genes[: regulators.shape[1]], "target": genes[regulators.shape[1] :]})
    return add_driver_columns(edges, find_drivers(dataset, edges, lag), dataset)


def simulate_pairs(correlation=0.0, sample_count=SAMPLE_COUNT, pair_count=PAIR_COUNT):
    """Return two samples × pairs normal matrices whose columns have this correlation."""
    regulators, residuals = np.random.default_rng(0).normal(size=(2, sample_count, pair_count))
    return regulators, correlation * regulators + np.sqrt(1 - correlation**2) * residuals


def add_shift(pair, shift, sign=1):
    return pair[0] + shift[:, None], pair[1] + sign * shift[:, None]


def simulate_log_counts(means):
    return np.log2(1 + np.random.default_rng(1).poisson(means))


TRUE_EDGE_CASES = {
    "weak": simulate_pairs(0.4),
    "strong": simulate_pairs(-0.9),
    "beside a batch effect": add_shift(simulate_pairs(0.7), 4 * BATCH),
    "against a batch effect": add_shift(simulate_pairs(-0.7), 4 * BATCH),
    "beside an outlier": add_shift(simulate_pairs(0.7), 15 * (ROWS == 3)),
    "skewed": np.exp(simulate_pairs(0.7)),
    "counts": simulate_log_counts(np.exp(2 + np.array(simulate_pairs(0.7)))),
    "U-shaped": (simulate_pairs()[0], simulate_pairs()[0] ** 2 + simulate_pairs()[1] / 2),
    "in replicates": np.repeat(simulate_pairs(0.8, sample_count=20), 3, axis=1)
    + 0.1 * np.array(simulate_pairs()),
}
ARTIFACT_CASES = {
    "one outlier": (add_shift(simulate_pairs(), 15 * (ROWS == 3)), "sample 4"),
    "a huge outlier": (add_shift(simulate_pairs(), 1e5 * (ROWS == 3), -1), "sample 4"),
    "two outliers": (add_shift(simulate_pairs(), 12 * np.isin(ROWS, [3, 40]), -1), "sample 4; sample 41"),
    "detected in one cell": (
        add_shift(np.zeros((2, SAMPLE_COUNT, PAIR_COUNT)), 1.0 * (ROWS == 9)),
        "sample 10",
    ),
    "a batch": (add_shift(simulate_pairs(), 4 * BATCH), "batch"),
    "a batch without noise": (add_shift(np.zeros((2, SAMPLE_COUNT, PAIR_COUNT)), 0.3 * BATCH), "batch"),
    "markers": (
        simulate_log_counts(np.where(TISSUE == 1, 8, 0.05)[:, None] * np.ones((2, 1, PAIR_COUNT))),
        "tissue",
    ),
    "two columns": (add_shift(simulate_pairs(), 3 * (BATCH + TISSUE), -1), "batch × tissue"),
}


@pytest.mark.parametrize("case", TRUE_EDGE_CASES)
def test_true_edges_are_rarely_flagged(case):
    assert annotate_edges(*TRUE_EDGE_CASES[case]).driven_by.notna().mean() <= 0.04


@pytest.mark.parametrize("case", ARTIFACT_CASES)
def test_planted_drivers_are_named(case):
    pair, names = ARTIFACT_CASES[case]
    edges = annotate_edges(*pair)
    expected_kind = "samples" if "sample" in names else "groups"
    is_correct = (edges.driven_by == names) & (edges.rests_on == expected_kind)
    assert is_correct.mean() >= 0.95


def test_flagged_edges_match_the_rule_applied_to_scipy_correlations():
    regulators, targets = add_shift(simulate_pairs(0.3), 1.5 * BATCH + 9 * (ROWS == 3))
    edges = annotate_edges(regulators, targets, {})
    remaining = pearsonr(np.delete(regulators, 3, axis=0), np.delete(targets, 3, axis=0)).statistic
    t_statistics = remaining * np.sqrt((SAMPLE_COUNT - 3) / (1 - remaining**2))
    expected = (remaining < pearsonr(regulators, targets).statistic / 2) & (np.abs(t_statistics) < 2.5)
    assert expected.any()
    assert list(edges.driven_by == "sample 4") == list(expected)


def test_confounded_columns_are_all_named_and_uncorrelated_genes_are_untested():
    edges = annotate_edges(*add_shift(simulate_pairs(), 4 * BATCH), SHEET | {"lab": BATCH})
    assert edges.driven_by.mode()[0] == "batch; lab"
    assert (annotate_edges(*simulate_pairs()).rests_on == "untested").mean() > 0.98
    assert annotate_edges(*simulate_pairs(pair_count=0)).empty


def test_negligible_within_group_correlation_in_many_cells_is_group_driven():
    types = np.arange(20_000) % 3
    edges = annotate_edges(
        *add_shift(simulate_pairs(0.04, sample_count=20_000, pair_count=5), 4 * types), {"type": types}
    )
    assert set(edges.driven_by) == {"type"}


def test_lagged_edges_are_tested_at_their_lag():
    regulators, targets = add_shift(simulate_pairs(), 15 * (ROWS == 3))
    timeline = Timeline(ROWS.astype(float), np.zeros(SAMPLE_COUNT, int))
    edges = annotate_edges(regulators, np.roll(targets, 1, axis=0), lag=1, timeline=timeline)
    assert edges.driven_by.mode()[0] == "sample 5"


def test_identifiers_free_text_and_measurements_are_not_groupings():
    sheet = SHEET | {
        "constant": ["a"] * SAMPLE_COUNT,
        "age": 31 + 2 * (ROWS // 3),
        "weight": [f"{row // 3},5" for row in ROWS],
        "note": ["spilled", "ask Ann"] + [""] * (SAMPLE_COUNT - 2),
        "dose": 0.5 * (ROWS % 4),
        "treated": ["", "yes"] * (SAMPLE_COUNT // 2),
    }
    assert list(find_groupings(to_text_columns(sheet))) == [
        "batch",
        "treated",
        "tissue",
        "dose",
        "triplicate",
    ]
