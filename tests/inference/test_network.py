"""Edge tables and output formats, checked against reference loops and third-party readers."""

import gzip
import re
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import genewire
from genewire._util.errors import GenewireError
from genewire.core.scores import Scores
from genewire.inference.network import Network
from genewire.io.readers.networks.edges import read_edges, read_reference

GENES = tuple(sorted(["NA", "007", "=1+1", "<b>&é", 'say "hi"', "p44/42, x", "100%s", "{0}", "1-Mar"]))


def build_random_network(seed):
    """Return a network with many ties and zeros. The low three bits of `seed` select its kind."""
    rng = np.random.default_rng(seed)
    directed = bool(seed & 1)
    signed = bool(seed & 2)
    regulator_count = 4 if seed & 4 else len(GENES)
    regulators = np.sort(rng.choice(len(GENES), regulator_count, replace=False))
    matrix = rng.integers(-3 if signed else 0, 4, (len(regulators), len(GENES))) / 7
    matrix[np.arange(len(regulators)), regulators] = 0
    signs = rng.integers(-1, 2, matrix.shape).astype(np.int8)
    return build_network(Scores(matrix, regulators, GENES, directed, signed, external_signs=signs), seed)


def build_network(scores, seed=0):
    metadata = {"method": "some", "parameters": {"eps": 0.5}, "left_out": {}, "notes": ()}
    return Network(**vars(scores), **metadata, seed=seed, gene_order=scores.genes[::-1])


@pytest.fixture(params=range(8))
def network(request):
    return build_random_network(request.param)


def test_edges_match_reference_loop_and_top_is_a_prefix(network, monkeypatch):
    monkeypatch.setattr("genewire.core.scores.ENTRIES_PER_BLOCK", 10)
    expected = {}
    for (regulator, target), score in network.scores.stack().items():
        pair = (regulator, target) if network.directed else frozenset((regulator, target))
        if score:
            expected[pair] = max(abs(score), expected.get(pair, 0))
    edges = network.edges()
    pairs = map(tuple if network.directed else frozenset, zip(edges.regulator, edges.target, strict=True))
    assert dict(zip(pairs, edges.score, strict=True)) == expected
    assert len(edges) == len(expected)
    assert edges.score.is_monotonic_decreasing
    for top in (1, 3, 7, 1000):
        pd.testing.assert_frame_equal(network.edges(top), edges[:top])


@pytest.mark.parametrize("method", ["clr", "correlation", "weave"])
def test_pairwise_signs_match_sign_matrix(method):
    values = np.random.default_rng(0).normal(size=(40, 120))
    network = genewire.infer(values, method, regulators=[f"G{index:03}" for index in range(5, 120, 2)])
    top_edges = network.edges(top=60)
    assert {1, -1} <= set(top_edges.sign)
    pd.testing.assert_frame_equal(top_edges, network.edges()[:60])


@pytest.mark.parametrize("name", ["edges.tsv", "edges.csv", "edges.tsv.gz"])
def test_text_tables_round_trip(network, tmp_path, name):
    network.write(tmp_path / name)
    edges = network.edges()
    pd.testing.assert_frame_equal(read_edges(tmp_path / name).astype(edges.dtypes), edges, rtol=1e-9)
    table = pd.read_csv(tmp_path / name, sep="," if "csv" in name else "\t", dtype=str, keep_default_na=False)
    assert not table[["regulator", "target"]].stack().str.startswith("=").any()


def test_graphml_matches_networkx_graph(network, tmp_path):
    network.write(tmp_path / "network.graphml")
    restored = nx.read_graphml(tmp_path / "network.graphml")
    graph = network.graph()
    assert restored.is_directed() == graph.is_directed() == network.directed
    assert dict(restored.nodes(data="name")) == {name: name for name in graph}
    assert restored.number_of_edges() == graph.number_of_edges()
    assert all(
        restored.edges[endpoints] == pytest.approx(graph.edges[endpoints]) for endpoints in graph.edges
    )


def test_hdf5_round_trip_keeps_all_fields(network, tmp_path):
    network.write(tmp_path / "network.h5", top=1)
    restored = genewire.read_network(tmp_path / "network.h5")
    pd.testing.assert_frame_equal(restored.scores, network.scores)
    pd.testing.assert_frame_equal(restored.edges(), network.edges())
    assert (restored.method, restored.parameters, restored.seed) == ("some", {"eps": 0.5}, network.seed)


def test_beeline_dream_and_sif_layouts(tmp_path):
    matrix = np.array([[0, 0.5, 0.25], [0.5, 0, 0]])
    signs = -np.sign(matrix).astype(int)
    network = build_network(Scores(matrix, np.arange(2), tuple("abc"), False, False, external_signs=signs))
    text_by_format = {}
    for format in ("beeline", "dream", "sif"):
        network.write(tmp_path / "out", format)
        text_by_format[format] = (tmp_path / "out").read_text()
    assert text_by_format["dream"] == "a\tb\t0.5\nb\ta\t0.5\na\tc\t0.25\n"
    assert text_by_format["beeline"] == "Gene1\tGene2\tEdgeWeight\n" + text_by_format["dream"]
    assert text_by_format["sif"] == "a\tnegative\tb\na\tnegative\tc\n"


def test_truncated_output_is_reported(tmp_path):
    network = build_random_network(0)
    message = network.write(tmp_path / "edges.tsv.gz", top=3)
    assert f"top 3 of {len(network.edges())} edges (undirected, each pair once)" in message
    assert len(gzip.decompress((tmp_path / "edges.tsv.gz").read_bytes()).splitlines()) == 4


SPECIAL_NAMES = [
    *GENES,
    "-",
    "+a",
    "@b",
    "'=x",
    "'a",
    "#7",
    "# c",
    "!",
    "a b",
    "a;b",
    '5"',
    '"q"',
    "TF",
    "gene1",
    "0",
]


@pytest.mark.parametrize("seed", range(40))
def test_special_gene_names_round_trip_in_every_format(tmp_path, seed):
    rng = np.random.default_rng(seed)
    genes = tuple(sorted(rng.choice(SPECIAL_NAMES, rng.integers(2, 6), replace=False).tolist()))
    matrix = rng.random((len(genes), len(genes))) * (1 - np.eye(len(genes)))
    signs = rng.integers(-1, 2, matrix.shape).astype(np.int8)
    network = build_network(Scores(matrix, np.arange(len(genes)), genes, True, False, external_signs=signs))
    columns_by_format = {
        "tsv": ["score", "sign"],
        "csv": ["score", "sign"],
        "beeline": ["score"],
        "dream": ["score"],
    }
    for format, value_columns in (columns_by_format | {"sif": ["sign"]}).items():
        path = tmp_path / format
        expected = network.edges()[["regulator", "target", *value_columns]]
        try:
            network.write(path, format)
        except GenewireError as error:
            assert format not in ("tsv", "csv")
            assert "write tsv" in str(error)
            assert not path.exists()
            continue
        assert not re.search(r'(^|\t)"?[=+@-](?!1\b)', path.read_text(), re.MULTILINE)
        readers = [read_reference] if format == "sif" else [read_reference, read_edges]
        for read in readers:
            actual = read(path)[expected.columns].astype(expected.dtypes).reset_index(drop=True)
            pd.testing.assert_frame_equal(actual, expected, rtol=1e-9)


def test_scoring_matches_gene_aliases(tmp_path):
    network = replace(build_random_network(1), aliases={"first": GENES[0], "second": GENES[1]})
    network.write(tmp_path / "network.h5")
    expected = genewire.score(network, pd.DataFrame([GENES[:2], GENES[1:3]])).directed
    reference = pd.DataFrame([("FIRST", "second"), ("second", GENES[2])])
    for source in (network, tmp_path / "network.h5"):
        assert genewire.score(source, reference).directed == pytest.approx(expected, nan_ok=True)
