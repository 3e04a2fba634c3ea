"""Regulator activity is independent of sequencing depth, and its h5ad output can be plotted."""

from functools import partial

import anndata
import numpy as np
import pandas as pd
import pytest
from helpers import invoke_cli
from scipy import sparse, special, stats

import genewire
from genewire.core.sparse_matrix import SparseExpression
from genewire.inference.activities import estimate_dataset_activity
from genewire.inference.thinning import compute_thinned_harmonic_numbers, downsample_counts, find_count_scale
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions

CELL_COUNT = 800
GENES = [f"g{index:03}" for index in range(300)]
# Targets are sorted by expression level, on which the depth bias of the logarithm depends.
NETWORK = pd.DataFrame(
    {"regulator": np.repeat([f"TF{index:02}" for index in range(30)], 10), "target": GENES}
)
IS_SHALLOW = np.arange(CELL_COUNT) % 2 == 1


def simulate_counts(shallow_depth, fold_change=1.0):
    """Return Poisson counts; the shallow half has `shallow_depth`, and TF15's targets at `fold_change`."""
    rng = np.random.default_rng(0)
    depths = rng.lognormal(0, 0.3, CELL_COUNT) * np.where(IS_SHALLOW, shallow_depth, 1)
    rates = np.outer(depths, np.geomspace(0.1, 10, len(GENES)))
    rates[IS_SHALLOW, 150:160] *= fold_change
    return pd.DataFrame(rng.poisson(rates), columns=GENES)


def normalize_counts(counts, target_sum=1e4):
    return counts.div(counts.sum(axis=1), axis=0) * target_sum


def find_differing_regulators(activities):
    p_values = stats.ttest_ind(activities[IS_SHALLOW], activities[~IS_SHALLOW], equal_var=False).pvalue
    return list(activities.columns[stats.false_discovery_control(p_values) < 0.05])


TRANSFORMS = {
    "counts": lambda counts: counts,
    "log1p": lambda counts: np.log1p(normalize_counts(counts)).astype(np.float32),
    "log2 CPM": lambda counts: np.log2(1 + normalize_counts(counts, 1e6)),
    "log10": lambda counts: np.log10(1 + normalize_counts(counts)),
    "rounded": lambda counts: np.log1p(normalize_counts(counts)).round(2),
}


@pytest.mark.parametrize("rate", [1e-3, 0.05, 0.4, 1.0])
def test_thinned_harmonic_numbers_match_binomial_expectation(rate):
    counts = np.array([0, 1, 2, 7, 32, 33, 100, 5000])
    outcomes = np.arange(5001)
    expected = stats.binom.pmf(outcomes, counts[:, None], rate) @ (
        special.digamma(outcomes + 1) + np.euler_gamma
    )
    actual = compute_thinned_harmonic_numbers(counts.astype(float), np.array([rate]), np.zeros(1, int))
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize("shallow_depth", [0.5, 0.1])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_activity_is_independent_of_depth(transform, shallow_depth):
    activities = genewire.activity(TRANSFORMS[transform](simulate_counts(shallow_depth)), NETWORK)
    assert find_differing_regulators(activities) == []


def test_true_difference_confounded_with_depth_is_kept():
    activities = genewire.activity(simulate_counts(0.25, fold_change=1.5), NETWORK)
    differences = activities[IS_SHALLOW].mean() - activities[~IS_SHALLOW].mean()
    assert differences.TF15 > 0.5
    assert differences.drop("TF15").abs().max() < 0.25


@pytest.mark.parametrize("convert_storage", [np.array, SparseExpression.from_values])
@pytest.mark.parametrize("transform", [np.log1p, lambda values: np.log2(1 + values), lambda values: values])
def test_size_factors_are_recovered_from_normalized_values(convert_storage, transform):
    counts = simulate_counts(0.25)
    count_scale = find_count_scale(convert_storage(transform(normalize_counts(counts).to_numpy())), None)
    np.testing.assert_allclose(count_scale.size_factors, counts.sum(axis=1) / 1e4, rtol=1e-5)


def test_continuous_and_discrete_values_have_no_count_scale():
    rng = np.random.default_rng(0)
    assert find_count_scale(rng.normal(1, 1, (60, 200)).clip(0), None) is None
    assert find_count_scale(rng.integers(0, 4, (60, 200)).astype(float), None) is None


@pytest.mark.parametrize("transform", ["counts", "log1p"])
def test_activity_ranks_are_independent_of_depth(transform):
    activities = genewire.activity(TRANSFORMS[transform](simulate_counts(0.05)), NETWORK)
    p_values = stats.mannwhitneyu(activities[IS_SHALLOW], activities[~IS_SHALLOW]).pvalue
    assert stats.false_discovery_control(p_values).min() > 0.05


def test_sampled_activity_is_independent_of_order_and_storage():
    counts = simulate_counts(0.25)
    expected = genewire.activity(counts, NETWORK)
    order = np.random.default_rng(0).permutation(CELL_COUNT)
    cells = anndata.AnnData(sparse.csr_matrix(counts.iloc[order, ::-1]), var=pd.DataFrame(index=GENES[::-1]))
    np.testing.assert_allclose(genewire.activity(cells, NETWORK), expected.iloc[order], atol=1e-4)


def test_sampled_counts_have_binomial_moments():
    counts = np.random.default_rng(0).poisson(6, (2000, 50))
    sampled = downsample_counts(sparse.csr_array(counts.astype(float)), np.full(2000, 0.25)).toarray()
    assert np.mean(sampled - 0.25 * counts) == pytest.approx(0, abs=0.02)
    assert np.var(sampled - 0.25 * counts) == pytest.approx(6 * 0.25 * 0.75, rel=0.03)


UNRECOVERABLE_TRANSFORMS = {
    "scaled": lambda counts: TRANSFORMS["log1p"](counts).apply(stats.zscore),
    "log without normalization": np.log1p,
    "square root": lambda counts: np.sqrt(normalize_counts(counts)),
    "log TPM": lambda counts: np.log1p(normalize_counts(counts / np.linspace(1, 3, len(GENES)))),
}


@pytest.mark.parametrize("transform", UNRECOVERABLE_TRANSFORMS)
def test_detections_are_regressed_out_unless_counts_are_kept(transform):
    expression = UNRECOVERABLE_TRANSFORMS[transform](simulate_counts(0.25))
    assert find_differing_regulators(genewire.activity(expression, NETWORK)) == []
    assert len(find_differing_regulators(genewire.activity(expression, NETWORK, counts="keep"))) > 5


@pytest.mark.parametrize("transform", ["counts", "log1p"])
def test_regressed_dataset_and_source_give_same_activity(transform):
    expression = TRANSFORMS[transform](simulate_counts(0.25))
    options = {"samples": pd.DataFrame({"batch": ["a", "a", "b", "b"] * 200}), "regress_out": "batch"}
    actual = estimate_dataset_activity(load_dataset(expression, DataOptions(**options)), NETWORK).table
    np.testing.assert_allclose(actual, genewire.activity(expression, NETWORK, **options), atol=1e-4)


@pytest.fixture
def run_activity(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = anndata.AnnData(sparse.csr_matrix(simulate_counts(1)[:60]), var=pd.DataFrame(index=GENES))
    cells.obs_names = [f"cell{index}" for index in range(60)]
    cells.obsm["X_umap"] = np.arange(120.0).reshape(60, 2)
    cells.obsm["scores"] = pd.DataFrame({"score": np.arange(60)}, cells.obs_names)
    with anndata.settings.override(allow_write_nullable_strings=True):
        cells.write_h5ad("cells.h5ad")
    (tmp_path / "analysis").mkdir()
    NETWORK.to_csv("analysis/edges.tsv", sep="\t", index=False)
    return partial(invoke_cli, "activity", "cells.h5ad", "--network", "analysis")


def test_h5ad_output_keeps_obsm_of_retained_cells_on_rerun(run_activity):
    for _ in range(2):
        run_activity("--drop", "cell3", "-o", "activity.h5ad")
    output = anndata.read_h5ad("activity.h5ad")
    row_indices = np.delete(np.arange(60), 3)
    np.testing.assert_array_equal(output.obsm["X_umap"][:, 0], 2 * row_indices)
    np.testing.assert_array_equal(output.obsm["scores"].score, row_indices)


@pytest.mark.parametrize(("output", "message"), [("a.xlsx", ".xlsx"), ("analysis/edges.tsv", "inputs")])
def test_invalid_output_is_refused(run_activity, output, message):
    assert message in run_activity("-o", output, exit_code=1).output
