"""Regulons, and their GMT and decoupler files."""

import gzip

import pandas as pd
import pytest
from click.testing import CliRunner
from regulons import simulate_regulons

import genewire
from genewire.cli.infer import infer
from genewire.core import edge_table
from genewire.io.writers.regulons import write_regulons


def get_pairs(table):
    return set(zip(table.iloc[:, 0], table.iloc[:, 1], strict=True))


def read_gmt(text):
    return {
        (name, gene) for line in text.splitlines() for name, _, *genes in [line.split("\t")] for gene in genes
    }


def test_regulon_has_known_and_selected_targets_with_signed_weights():
    edges = pd.DataFrame(
        [("a", "b", 0.9, -1, True, True), ("a", "c", 0.7, 0, False, True), ("a", "d", 0.2, 1, False, False)],
        columns=["regulator", "target", "probability", "sign", "known", "selected"],
    ).assign(score=[3.0, 2.0, 1.0])
    prior = pd.DataFrame({"regulator": ["a", "z"], "target": ["b", "d"], "sign": [0, 1]})
    table = edge_table.build_regulons(edges, ["a", "z"], prior)
    assert table.to_numpy().tolist() == [["a", "b", -0.9], ["a", "c", -0.7], ["z", "d", 0.9]]


def test_undirected_edge_enters_regulon_of_each_regulator_end():
    edges = pd.DataFrame({"regulator": "a", "target": ["b", "c"], "score": 1, "sign": 1})
    table = edge_table.build_regulons(edges.assign(directed=False, selected=True), ["a", "b"], None)
    assert get_pairs(table) == {("a", "b"), ("a", "c"), ("b", "a")}


def test_regulon_files_contain_prior_and_probable_new_targets(tmp_path):
    frame, truth = simulate_regulons()
    prior = truth.iloc[::2]
    network = genewire.infer(frame, "correlation", prior=prior)
    probable_pairs = get_pairs(network.edges().query("probability >= 0.5"))
    assert probable_pairs - get_pairs(prior)
    assert get_pairs(network.regulons()) == probable_pairs | get_pairs(prior)
    network.write(tmp_path / "r.gmt.gz")
    network.write(tmp_path / "r.decoupler.tsv")
    table = pd.read_table(tmp_path / "r.decoupler.tsv")
    pd.testing.assert_frame_equal(table, network.regulons(), rtol=1e-5, check_dtype=False)
    assert read_gmt(gzip.decompress((tmp_path / "r.gmt.gz").read_bytes()).decode()) == get_pairs(table)
    assert genewire.activity(frame, tmp_path / "r.decoupler.tsv").shape == (
        len(frame),
        table.source.nunique(),
    )


@pytest.mark.parametrize(("flags", "edge_count"), [([], None), (["--top", "7"], 7)])
def test_regulons_without_prior_use_top_edges(tmp_path, flags, edge_count):
    frame, _ = simulate_regulons(target_count=40)
    frame.to_csv(tmp_path / "x.csv", index_label="sample")
    arguments = [f"{tmp_path}/x.csv", "--method", "correlation", "--format", "gmt", "--genes-in", "columns"]
    strongest = get_pairs(genewire.infer(frame, "correlation").edges(edge_count or frame.shape[1]))
    assert read_gmt(CliRunner().invoke(infer, arguments + flags).stdout) == strongest | {
        (target, regulator) for regulator, target in strongest
    }


def test_gmt_escapes_formulas_and_replaces_tabs(tmp_path):
    write_regulons(pd.DataFrame({"source": ["=a"], "target": ["b\tc"], "weight": [1]}), tmp_path / "r", "gmt")
    assert (tmp_path / "r").read_text() == "'=a\tregulon:repressed=\tb c\n"
