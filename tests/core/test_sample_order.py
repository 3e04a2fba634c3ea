"""The order of the samples changes no result."""

from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import genewire
from genewire.analysis import subsampling
from genewire.core import dataset as dataset_module
from genewire.core import signs
from genewire.core.dataset import Dataset, Timeline
from genewire.core.sample_order import sort_samples
from genewire.core.sparse_matrix import SparseExpression
from genewire.methods.kernels import streaming, weave_evidence
from genewire.preprocessing import storage_format
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.sample_statistics import rank_samples


def simulate_counts(cell_count, gene_count):
    rng = np.random.default_rng(0)
    log_rates = rng.normal(size=(cell_count, 4)) @ rng.normal(0, 0.4, (4, gene_count))
    return pd.DataFrame(rng.poisson(np.exp(log_rates - 1))).add_prefix("gene").add_prefix("cell", axis=0)


def shuffle_rows(frame):
    return frame.sample(frac=1, random_state=1)


@pytest.fixture
def small_atlas_limits(monkeypatch):
    """Lower the size limits, so that a few hundred cells take the code path of an atlas."""
    monkeypatch.setattr(storage_format, "MAX_DENSIFIED_VALUE_COUNT", 1000)
    monkeypatch.setattr(dataset_module, "MAX_DENSE_SAMPLE_COUNT", 100)
    monkeypatch.setattr(dataset_module, "MAX_DENSE_VALUE_COUNT", 1000)
    monkeypatch.setattr(subsampling, "MAX_DENSE_SAMPLE_COUNT", 100)
    monkeypatch.setattr(weave_evidence, "MAX_FULL_PCA_RANK", 50)
    monkeypatch.setattr(weave_evidence, "LEADING_COMPONENT_COUNT", 10)
    monkeypatch.setattr(streaming, "INITIAL_SAMPLE_COUNT", 60)
    monkeypatch.setattr(signs, "MAX_CORRELATION_SAMPLE_COUNT", 100)


def test_ranks_are_invariant_to_order_units_and_storage():
    rng = np.random.default_rng(0)
    values = np.log1p(simulate_counts(200, 60).to_numpy())
    expected = rank_samples(values)
    permutation = rng.permutation(200)
    assert sorted(expected) == list(range(200))
    np.testing.assert_array_equal(rank_samples(values[permutation]), expected[permutation])
    np.testing.assert_array_equal(rank_samples(values * rng.uniform(0.1, 9, 60) + 3), expected)
    np.testing.assert_array_equal(rank_samples(SparseExpression.from_values(values)), expected)


def test_canonical_order_has_no_trend():
    trend = np.linspace(0, 1, 400)
    assert abs(np.corrcoef(rank_samples(np.outer(trend, np.ones(5))), trend)[0, 1]) < 0.15


def test_identical_samples_are_ranked_by_name():
    names = np.array(list("abcdef"))
    values = np.repeat([[1.0, 2.0], [3.0, 1.0]], 3, axis=0)
    np.testing.assert_array_equal(rank_samples(values[::-1], names[::-1])[::-1], rank_samples(values, names))


def test_only_loaded_time_series_are_sorted_by_series_and_time():
    timeline = Timeline(np.array([1.0, 0, 1, 0]), np.array([1, 1, 0, 0]))
    simulated = Dataset(np.arange(8.0).reshape(4, 2), ("a", "b"), timeline)
    assert sort_samples(simulated) is simulated
    loaded = replace(simulated, sample_ranks=np.arange(4))
    np.testing.assert_array_equal(sort_samples(loaded).values, simulated.values[::-1])


def test_loading_keeps_input_order_and_sorting_renumbers_replicates():
    frame = simulate_counts(60, 40).assign(donor=list("uvwxyz") * 10)
    shuffled = shuffle_rows(frame)
    first = load_dataset(frame, DataOptions(replicate="donor"))
    second = load_dataset(shuffled, DataOptions(replicate="donor"))
    assert list(second.samples) == list(shuffled.index)
    np.testing.assert_array_equal(sort_samples(first).samples, sort_samples(second).samples)
    np.testing.assert_array_equal(sort_samples(first).groups, sort_samples(second).groups)


@pytest.mark.parametrize("options", [{}, {"max_cells": 250}, {"method": "clr"}])
def test_atlas_edges_are_invariant_to_order_of_unnamed_cells(small_atlas_limits, options):
    frame = simulate_counts(400, 120)
    genes = pd.DataFrame(index=frame.columns)
    expected, actual = (
        genewire.infer(anndata.AnnData(sparse.csr_matrix(table.to_numpy()), var=genes), **options).edges()
        for table in (frame, shuffle_rows(frame))
    )
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


def test_dense_rows_of_atlas_are_invariant_to_order(small_atlas_limits):
    frame = simulate_counts(400, 120)
    first = load_dataset(frame)
    second = load_dataset(shuffle_rows(frame))
    expected = list(first.samples[subsampling.select_dense_rows(first)])
    assert len(expected) == 100
    assert list(second.samples[subsampling.select_dense_rows(second)]) == expected


@pytest.mark.slow
def test_bootstraps_support_and_q_values_are_invariant_to_order():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 3)) @ rng.normal(size=(3, 12)) + rng.normal(size=(40, 12))
    frame = pd.DataFrame(values).add_prefix("gene").add_prefix("sample", axis=0)
    tables = (frame, shuffle_rows(frame))
    expected, actual = (genewire.analyze(table, cores=1).edges() for table in tables)
    pd.testing.assert_frame_equal(actual, expected)
    expected, actual = (genewire.infer(table, "genie3", trees=20, cores=1).edges() for table in tables)
    pd.testing.assert_frame_equal(actual, expected)
