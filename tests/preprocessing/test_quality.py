"""Low-expression genes, failed libraries and outliers."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import genewire
from genewire._util.errors import GenewireError
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions


def load_samples_by_genes(source, **options):
    return load_dataset(source, DataOptions(genes_in="columns", **options))


def scale_to_cpm(counts):
    return counts.div(counts.sum(axis=1), axis=0) * 1e6


SCALES = {
    "counts": lambda counts: counts,
    "cpm": scale_to_cpm,
    "tpm": lambda counts: scale_to_cpm(counts / np.resize([1, 2, 1.5], counts.shape[1])),
    "log2": lambda counts: np.log2(scale_to_cpm(counts) + 1),
    "ln": lambda counts: np.log1p(scale_to_cpm(counts)),
    "voom": lambda counts: np.log2((counts + 0.5).div(counts.sum(axis=1), axis=0) * 10),
}


def simulate_bulk_counts(sample_count=24, low_gene_count=40, depths=None):
    rng = np.random.default_rng(0)
    depths = rng.uniform(0.7, 1.4, sample_count) if depths is None else depths
    means = np.c_[
        rng.lognormal(6, 1, 100) * rng.lognormal(0, 0.3, (sample_count, 100)), np.zeros(sample_count)
    ]
    means[:3, -1] = 150
    counts = rng.poisson(np.c_[means, np.full((sample_count, low_gene_count), 0.15)] * depths[:, None])
    names = [f"g{i}" for i in range(100)] + ["induced"] + [f"low{i}" for i in range(low_gene_count)]
    return pd.DataFrame(counts, columns=names).add_prefix("s", axis=0)


def simulate_cell_counts(cell_count=600):
    rng = np.random.default_rng(0)
    means = np.r_[rng.uniform(0.2, 6, 80), np.full(40, 3 / cell_count)]
    names = [f"g{i}" for i in range(80)] + [f"low{i}" for i in range(40)]
    return pd.DataFrame(rng.poisson(means * rng.lognormal(0, 0.7, (cell_count, 1))), columns=names)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    "simulate",
    [
        simulate_bulk_counts,
        lambda: simulate_bulk_counts(6),
        lambda: simulate_bulk_counts(120),
        lambda: simulate_bulk_counts(low_gene_count=0),
        simulate_cell_counts,
    ],
)
def test_only_low_expression_genes_are_excluded_on_every_scale(simulate, scale):
    frame = SCALES[scale](simulate())
    assert set(load_samples_by_genes(frame, counts="keep").left_out) == set(frame.filter(like="low"))


def test_sparse_and_dense_cells_exclude_the_same_genes():
    counts = simulate_cell_counts().to_numpy()
    assert load_samples_by_genes(sparse.csr_array(counts)).left_out == load_samples_by_genes(counts).left_out
    assert set(load_samples_by_genes(counts).left_out.values()) == {"constant", "detected in under 20 cells"}


def test_failed_library_in_cpm_excludes_no_other_gene():
    frame = scale_to_cpm(simulate_bulk_counts(depths=np.r_[np.ones(23), 0.001]))
    assert set(load_samples_by_genes(frame, counts="keep").left_out) == set(frame.filter(like="low"))


def test_low_expression_genes_rank_first_if_kept():
    top_edges = genewire.infer(
        simulate_bulk_counts(low_gene_count=150), "correlation", low_expression="keep"
    ).edges(10)
    assert top_edges.regulator.str.startswith("low").all()


def test_low_expression_regulator_is_reported_and_can_be_kept():
    dataset = load_samples_by_genes(simulate_bulk_counts(), regulators=["low1", "g1"])
    assert dataset.left_out["low1"] == "almost no reads" and len(dataset.regulators) == 1
    assert any("regulator (low1)" in note and "--low-expression keep" in note for note in dataset.notes)
    assert (
        len(load_samples_by_genes(simulate_bulk_counts(), regulators=["low1", "g1"], keep="low1").regulators)
        == 2
    )


@pytest.mark.parametrize("sample_count", [12, 200])
def test_data_without_read_counts_keeps_all_genes(sample_count):
    rng = np.random.default_rng(0)
    levels = rng.normal(size=(sample_count, 80))
    logs = np.log1p(simulate_bulk_counts(sample_count).loc[:, lambda frame: frame.any()])
    is_detected = rng.random(levels.shape) < np.linspace(0, 0.6, 80)
    is_detected[0] = True
    is_detected[1] = False
    for values in (
        levels / 4 + np.linspace(2, 14, 80),  # a microarray
        levels / 4 + np.linspace(-6, 6, 80),
        (levels + np.linspace(5, 12, 80)).clip(5.5) + np.eye(sample_count, 1),  # with a floor
        (logs - logs.mean()) / logs.std(),
        is_detected * rng.uniform(0.1, 1, levels.shape),  # simulated
        is_detected * rng.integers(1, 4, levels.shape),  # discrete
    ):
        assert not load_samples_by_genes(values).left_out


@pytest.mark.parametrize("sample_count", [6, 24, 120])
@pytest.mark.parametrize("depth", [0.0005, 0.02])
def test_failed_library_error_suggests_drop_and_keep(sample_count, depth):
    frame = simulate_bulk_counts(sample_count, depths=np.r_[np.ones(sample_count - 1), depth])
    last_sample = frame.index[-1]
    with pytest.raises(GenewireError, match=f"sample {last_sample} failed.*--drop.*--keep"):
        load_samples_by_genes(frame)
    np.testing.assert_array_equal(
        load_samples_by_genes(frame, drop=last_sample).values, load_samples_by_genes(frame.iloc[:-1]).values
    )
    assert len(load_samples_by_genes(frame, keep=last_sample).values) == sample_count


@pytest.mark.parametrize("scale", ["cpm", "tpm", "log2", "ln"])
def test_failed_library_is_detected_from_detected_gene_count(scale):
    frame = SCALES[scale](simulate_bulk_counts(depths=np.r_[np.ones(23), 0.0005]))
    with pytest.raises(GenewireError, match=r"sample s23 failed.*genes above 0.*--drop"):
        load_samples_by_genes(frame)
    assert len(load_samples_by_genes(frame, drop="s23").values) == 23
    assert all(
        len(load_samples_by_genes(np.log1p(9 * simulate_cell_counts(cell_count))).values) == cell_count
        for cell_count in (30, 600)
    )


def test_unequal_depth_and_shallow_cells_are_accepted():
    assert (
        len(load_samples_by_genes(simulate_bulk_counts(60, depths=np.geomspace(0.02, 20, 60))).values) == 60
    )
    cell_counts = simulate_cell_counts()
    cell_counts.iloc[0] = np.eye(120, dtype=int)[0]
    assert len(load_samples_by_genes(cell_counts).values) == 600


@pytest.mark.parametrize("sample_count", [6, 60])
def test_outlier_is_reported_and_kept(sample_count):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(sample_count, 100))).add_prefix("s", axis=0)
    frame += rng.normal(size=(2, 100)).repeat(sample_count // 2, axis=0)
    assert not any("Outlier" in note for note in load_samples_by_genes(frame).notes)
    frame.loc["s2"] += rng.normal(0, 8, 100)
    dataset = load_samples_by_genes(frame)
    assert dataset.notes[-1].startswith("Outliers") and dataset.notes[-1].endswith(": s2")
    assert len(dataset.values) == sample_count
