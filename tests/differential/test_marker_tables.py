"""Tables from Seurat and scanpy with several groups: markers, and comparisons with a control."""

import numpy as np
import pandas as pd
import pytest

import genewire

GENES = [f"gene{index}" for index in range(600)]
NETWORK = pd.DataFrame({"regulator": np.repeat(["TFA", "TFB", "TFC"], 20), "target": GENES[:60]})
SEURAT_COLUMNS = {"group": "cluster", "scores": "avg_log2FC", "logfoldchanges": "pct.1", "names": "gene"}


def build_scanpy_table(regulon_changes):
    """Return noise plus `regulon_changes` (groups × regulators), as scanpy's rank_genes_groups_df."""
    scores = np.random.default_rng(0).normal(size=(3, len(GENES)))
    scores[:, :60] += np.repeat(regulon_changes, 20, axis=1)
    columns = {"group": np.repeat(["a", "b", "c"], len(GENES)), "names": GENES * 3, "scores": scores.ravel()}
    return pd.DataFrame(columns).assign(logfoldchanges=0.5)


def get_top_regulators(table):
    top_rows = genewire.rank_regulators(signature=table, network=NETWORK).regulators().query("rank == 1")
    return list(top_rows.regulator + " " + top_rows.direction)


# Group c is small, so its markers' absence from the other groups is its strongest change.
MARKERS = build_scanpy_table([[30, -15, -5], [-25, 20, -5], [-20, -12, 10]])


@pytest.mark.parametrize(
    "table",
    [
        MARKERS,
        MARKERS.query("abs(scores) > 2").rename(columns=SEURAT_COLUMNS),
        MARKERS.query("scores > 2").rename(columns=SEURAT_COLUMNS),
    ],
    ids=["scanpy", "Seurat", "Seurat, only positive"],
)
def test_markers_rank_the_regulator_of_their_own_group_first(table):
    assert get_top_regulators(table) == ["TFA up", "TFB up", "TFC up"]


def test_comparisons_with_a_control_keep_their_decreases():
    table = build_scanpy_table(-20 * np.eye(3))
    assert get_top_regulators(table) == ["TFA down", "TFB down", "TFC down"]


def test_bulk_contrasts_keep_their_decreases():
    assert get_top_regulators(MARKERS.drop(columns="logfoldchanges"))[2] == "TFA down"
