"""Single cells and bulk samples are still classified correctly after regression and scaling."""

import anndata
import numpy as np
import pandas as pd
import pytest

import genewire
from genewire.preprocessing.sample_statistics import estimate_dropout, rank_samples
from genewire.stats.dropout import compute_single_cell_weight
from genewire.stats.residual_dropout import estimate_residual_dropout_rates

SAMPLE_COUNT = 200
GENE_COUNT = 320


def simulate_counts(log_means):
    rng = np.random.default_rng(0)
    programs = rng.normal(size=(SAMPLE_COUNT, 3)) @ rng.normal(0, 0.3, (3, GENE_COUNT))
    noise = rng.normal(0, 0.3, programs.shape)
    counts = rng.poisson(np.exp(log_means + programs + noise + rng.normal(0, 0.4, (SAMPLE_COUNT, 1))))
    return counts[:, counts.any(axis=0)]


def regress_and_scale(counts, covariates):
    totals = counts.sum(axis=1, keepdims=True)
    log_values = np.log1p(counts / totals * np.median(totals))
    design = np.column_stack([np.ones(len(log_values)), covariates])
    residuals = log_values - design @ np.linalg.lstsq(design, log_values)[0]
    return residuals / residuals.std(axis=0)


def compute_pearson_residuals(counts):
    means = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return ((counts - means) / np.sqrt(means + means**2 / 100)).clip(-(SAMPLE_COUNT**0.5), SAMPLE_COUNT**0.5)


def compute_cell_weight(values):
    return compute_single_cell_weight(estimate_dropout(values, rank_samples(values)))


CELLS = simulate_counts(np.linspace(-3, 1.5, GENE_COUNT))
BULK = simulate_counts(np.linspace(4, 9, GENE_COUNT))
HALF_UNEXPRESSED_BULK = simulate_counts(np.resize([-3, 6, -2, 8, -3], GENE_COUNT))
PREPROCESSING = {
    "scaled": lambda counts: regress_and_scale(counts, np.empty((SAMPLE_COUNT, 0))),
    "depth": lambda counts: regress_and_scale(counts, counts.sum(axis=1)),
    "clipped and rounded": lambda counts: regress_and_scale(counts, counts.sum(axis=1)).clip(-3, 3).round(2),
    "depth and batches": lambda counts: regress_and_scale(
        counts, np.column_stack([counts.sum(axis=1), np.eye(4)[np.arange(SAMPLE_COUNT) % 4]])
    ),
    "pearson": compute_pearson_residuals,
}


@pytest.mark.parametrize("name", PREPROCESSING)
def test_preprocessing_does_not_change_classification(name):
    preprocess = PREPROCESSING[name]
    weights = [compute_cell_weight(preprocess(counts)) for counts in (CELLS, BULK, HALF_UNEXPRESSED_BULK)]
    assert weights == [1, 0, 0]


def test_residual_dropout_rates_match_zero_fractions():
    rates = estimate_residual_dropout_rates(PREPROCESSING["depth"](CELLS))
    assert np.median(np.abs(rates - np.mean(CELLS == 0, axis=0))) < 0.06


@pytest.mark.parametrize("noise", [0, 0.01, 1])
def test_low_rank_matrix_has_no_dropout(noise):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(SAMPLE_COUNT, 3)) @ rng.normal(size=(3, GENE_COUNT))
    assert compute_cell_weight(values + noise * rng.normal(size=values.shape)) == 0


@pytest.mark.parametrize("step", [0.2, 1, 3])
def test_discrete_levels_do_not_count_as_dropout(step):
    values = np.random.default_rng(0).normal(size=(SAMPLE_COUNT, GENE_COUNT))
    assert compute_cell_weight((values / step).round()) == 0


@pytest.mark.parametrize("convert", [pd.DataFrame, anndata.AnnData])
def test_regressed_cells_are_scored_as_cells(convert):
    frame = pd.DataFrame(PREPROCESSING["depth"](CELLS)).add_prefix("gene").add_prefix("cell", axis=0)
    actual = genewire.infer(convert(frame), cells="auto").matrix
    expected = genewire.infer(convert(frame), cells=1).matrix
    np.testing.assert_array_equal(actual, expected)
