"""A regulator ranking as AnnData."""

import anndata
import numpy as np
import pandas as pd
import pytest

import genewire

REGULATORS = ["A", "B", "C"]
GENES = [f"g{index}" for index in range(60)]
NETWORK = pd.DataFrame({"regulator": np.repeat(REGULATORS, 15), "target": GENES[:45]})


@pytest.fixture(scope="module")
def cells():
    """Counts of three donors. The targets of A are higher in "x/y" cells, and those of B in "z" cells."""
    rng = np.random.default_rng(0)
    obs = pd.DataFrame({"type": np.repeat(["x/y", "z", "wt"], 90), "donor": np.tile(["p", "q", "r"], 90)})
    means = np.full((len(obs), len(GENES)), 8.0)
    means[:90, :15] *= 3
    means[90:180, 15:30] *= 3
    counts = rng.poisson(means).astype(np.float32)
    return anndata.AnnData(counts, obs.add_prefix("cell", axis=0), pd.DataFrame(index=GENES))


@pytest.fixture(scope="module")
def ranking(cells):
    return genewire.rank_regulators(cells, by="type", control="wt", replicate="donor", network=NETWORK)


def test_h5ad_has_cell_activities_and_scanpy_layout(ranking, tmp_path):
    with anndata.settings.override(allow_write_nullable_strings=True):
        ranking.to_anndata().write_h5ad(tmp_path / "activity.h5ad")
    activity = anndata.read_h5ad(tmp_path / "activity.h5ad")
    record = activity.uns["rank_genes_groups"]
    group_means = activity.to_df().groupby(activity.obs[record["params"]["groupby"]], observed=True).mean()
    assert group_means.idxmax()[["A", "B"]].tolist() == ["x/y", "z"]
    for group, rows in ranking.regulators().groupby("group"):
        assert list(record["names"][group]) == list(rows.regulator)
        np.testing.assert_allclose(record["pvals_adj"][group], rows.q_value)


def test_annotate_matches_cells_by_name(cells, ranking):
    subset = cells[[200, 5, 100]].copy()
    subset.obs_names = ["cell200", "unknown", "cell100"]
    ranking.annotate(subset)
    expected = ranking.to_anndata().to_df().reindex(subset.obs_names)
    np.testing.assert_allclose(subset.obsm["regulators"], expected)
    assert subset.obs.regulators_group.isna().tolist() == [False, True, False]

    subset.obs_names = ["a", "b", "c"]
    with pytest.raises(genewire.GenewireError, match="has none of the ranking's samples"):
        ranking.annotate(subset)
