"""Files that earlier releases stored are read completely."""

import h5py
import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE_DIRECTORY

import genewire
from genewire.core import storage
from genewire.io import store
from genewire.pipeline import stored_results

VERSION_1_DIRECTORY = REFERENCE_DIRECTORY / "stored_v1"
VERSION_2_DIRECTORY = REFERENCE_DIRECTORY / "stored_v2"


@pytest.mark.parametrize("method", ["keller", "weave"])
def test_version_1_network_matches_exported_edges(method):
    dataset = store.read_expression(VERSION_1_DIRECTORY / "expression.h5")[store.SHARED_REPLICATE]
    written = pd.read_table(VERSION_1_DIRECTORY / f"{method}.tsv")
    exported = genewire.read_network(VERSION_1_DIRECTORY / f"{method}.h5")
    for network in (
        exported,
        stored_results.restore_network(store.read_file(VERSION_1_DIRECTORY / f"{method}_scores.h5"), dataset),
    ):
        pd.testing.assert_frame_equal(network.edges()[written.columns], written, check_dtype=False)
        assert network.method == method
        assert network.notes[0].startswith("Read expression.tsv")
        assert len(network.over_time) == (8 if method == "keller" else 0)
        assert list(network.scores.columns) == list(dataset.genes)


def test_version_1_expression_matches_source_table():
    dataset = store.read_expression(VERSION_1_DIRECTORY / "expression.h5")[store.SHARED_REPLICATE]
    table = pd.read_table(VERSION_1_DIRECTORY / "expression.tsv")
    np.testing.assert_allclose(dataset.values, table[list(dataset.genes)])
    np.testing.assert_allclose(dataset.timeline, [table.time, table.series - 1])


def test_version_1_metrics_are_readable():
    arrays = store.read_replicates(VERSION_1_DIRECTORY / "metrics.h5", "metrics")[store.SHARED_REPLICATE]
    assert dict(zip(arrays["metric"], arrays["value"], strict=True))["candidates"] > 0
    assert len(arrays["aupr_draws"]) == 300


def read_version_2_dataset():
    return store.read_expression(VERSION_2_DIRECTORY / "expression.h5")[store.SHARED_REPLICATE]


def read_version_2_notes():
    return (VERSION_2_DIRECTORY / "notes.txt").read_text("utf-8").splitlines()


def test_version_2_expression_has_its_sparse_values_and_metadata():
    with h5py.File(VERSION_2_DIRECTORY / "expression.h5") as file:
        assert file.attrs["format_version"] == 2
    dataset = read_version_2_dataset()
    expected = pd.read_table(VERSION_2_DIRECTORY / "values.tsv", index_col=0)
    assert storage.is_sparse(dataset.values)
    assert list(dataset.genes) == list(expected.columns)
    assert list(dataset.samples) == list(expected.index)
    np.testing.assert_allclose(dataset.values[:], expected, atol=1e-5)
    assert list(dataset.sheet["donor"]) == list(pd.read_table(VERSION_2_DIRECTORY / "cells.tsv").donor)
    assert dataset.left_out == {"SILENT": "constant"}
    assert list(dataset.notes) == read_version_2_notes()


def test_version_2_expression_has_its_regressed_covariates():
    dataset = read_version_2_dataset()
    counts = pd.read_table(VERSION_2_DIRECTORY / "counts.tsv", index_col=0)[list(dataset.genes)]
    totals = counts.sum(axis=1)
    size_factors = totals / totals.median()
    normalized = np.log2(1 + counts.div(size_factors, axis=0))
    donor_means = normalized.groupby(np.array(dataset.sheet["donor"])).transform("mean")
    donor_effects = dataset.values.covariates @ dataset.values.covariate_effects
    np.testing.assert_allclose(dataset.size_factors, size_factors)
    np.testing.assert_allclose(donor_effects, donor_means - normalized.mean(), atol=1e-5)
    np.testing.assert_allclose(dataset.values[:] + donor_effects, normalized, atol=1e-5)


def test_version_2_network_matches_exported_edges():
    network = genewire.read_network(VERSION_2_DIRECTORY / "clr.h5")
    expected = pd.read_table(VERSION_2_DIRECTORY / "clr.tsv")
    pd.testing.assert_frame_equal(network.edges()[expected.columns], expected, check_dtype=False)
    assert network.method == "clr"
    assert network.left_out == {"SILENT": "constant"}
    assert list(network.notes) == read_version_2_notes()
