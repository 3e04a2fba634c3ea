"""Hamming, Ipsen–Mikhailov and HIM distances, and NetSI's indicators."""

import numpy as np
import pandas as pd
import pytest
from helpers import REFERENCE_DIRECTORY

import genewire
from genewire.evaluate.distances import DISTANCE_MEASURES, compute_lorentzian_width
from genewire.evaluate.run_metrics import score_runs

CASES = pd.read_table(REFERENCE_DIRECTORY / "nettools" / "distances.tsv")


def generate_network(rng, gene_count=9):
    upper = np.triu(rng.random((gene_count, gene_count)) < 0.3, 1)
    return upper | upper.T


@pytest.mark.parametrize("case", list(CASES.itertuples()), ids=list(CASES.pair))
def test_distances_equal_nettools(case):
    first, second = (
        np.loadtxt(REFERENCE_DIRECTORY / "nettools" / f"{case.pair}_{suffix}.tsv") for suffix in "ab"
    )
    assert compute_lorentzian_width(case.n) == pytest.approx(case.gamma, abs=1e-5)
    assert genewire.distance(first, second, "hamming") == pytest.approx(case.H, abs=1e-9)
    assert genewire.distance(first, second, "ipsen_mikhailov") == pytest.approx(case.IM, abs=1e-5)
    assert genewire.distance(first, second, "him") == pytest.approx(case.HIM, abs=1e-5)


@pytest.mark.parametrize("measure", DISTANCE_MEASURES)
@pytest.mark.parametrize("gene_count", [2, 9, 150])
def test_distances_are_metrics_with_maximum_one(measure, gene_count):
    rng = np.random.default_rng(gene_count)
    first, second, third = (generate_network(rng, gene_count) for _ in range(3))
    assert genewire.distance(first, first, measure) == 0
    assert genewire.distance(first, second, measure) == genewire.distance(second, first, measure)
    assert genewire.distance(first, third, measure) <= genewire.distance(
        first, second, measure
    ) + genewire.distance(second, third, measure)
    assert genewire.distance(np.zeros_like(first), np.ones_like(first), measure) == pytest.approx(1)


def test_spectrum_ignores_gene_order_and_frames_are_aligned_by_name():
    frame = pd.DataFrame(generate_network(np.random.default_rng(0)))
    reordered = frame.iloc[::-1, ::-1]
    assert genewire.distance(frame.to_numpy(), reordered.to_numpy(), "ipsen_mikhailov") < 1e-6
    assert genewire.distance(frame.to_numpy(), reordered.to_numpy(), "hamming") > 0
    assert genewire.distance(frame, reordered, "hamming") == 0


@pytest.mark.parametrize(
    ("invalid_network", "message"),
    [
        (np.eye(4), "differ in size"),
        (np.tri(3), "not symmetric"),
        (np.full((3, 3), 2), "outside"),
        ([1, 2], "square"),
    ],
)
def test_invalid_networks_are_rejected(invalid_network, message):
    with pytest.raises(genewire.GenewireError, match=message):
        genewire.distance(np.eye(3), invalid_network)


@pytest.mark.parametrize("entry", [(3, 390), (390, 3), (399, 398)])
def test_all_off_diagonal_entries_of_large_networks_are_validated(entry):
    asymmetric_weights = np.random.default_rng(0).random((2, 400, 400)) / 2
    first, second = asymmetric_weights + asymmetric_weights.mT
    expected = np.abs(first - second)[~np.eye(400, dtype=bool)].mean()
    spectral_distance = genewire.distance(first, second, "ipsen_mikhailov")
    np.fill_diagonal(first, np.nan)
    assert genewire.distance(first, second, "hamming") == pytest.approx(expected, abs=1e-14)
    assert genewire.distance(first, second, "ipsen_mikhailov") == spectral_distance
    assert np.isnan(first.diagonal()).all()
    for weight, message in [(np.nan, "missing"), (-0.5, "outside"), (1, "not symmetric")]:
        first[entry] = weight
        with pytest.raises(genewire.GenewireError, match=message):
            genewire.distance(first, second, "hamming")


def test_netsi_compares_subsamples_with_full_data_and_each_other():
    rng = np.random.default_rng(1)
    networks = [generate_network(rng) for _ in range(4)]
    runs = {number: network[None].astype(float) for number, network in enumerate(networks)}
    rows = list(score_runs({0: networks[0]}, runs, threshold=0.5, signed=False, design="subsampled"))
    for metric, pairs in [
        ("netsi_full", [(0, 1), (0, 2), (0, 3)]),
        ("netsi_pairs", [(1, 2), (1, 3), (2, 3)]),
    ]:
        expected = [genewire.distance(networks[first], networks[second]) for first, second in pairs]
        assert [row.value for row in rows if row.metric == metric] == pytest.approx(expected)
