"""Ranked edges and references whose numbers could be read in more than one way."""

import itertools

import numpy as np
import pandas as pd
import pytest

import genewire
from genewire._util.errors import GenewireError
from genewire.io.readers.networks.edges import read_edges, read_reference

PAIRS = pd.DataFrame({"TF": list("aabb"), "target": list("bcac")})
REFERENCE = PAIRS.iloc[[0, 3]]
CHAIN = pd.DataFrame({"TF": [f"g{i}" for i in range(30)], "target": [f"g{i + 1}" for i in range(30)]})


@pytest.mark.parametrize(
    ("heading", "values", "criterion"),
    [
        ("importance", [9, 1, 2, 8], "highest"),
        ("score", [1, -9, -8, 2], "negative values come last"),
        ("weight", [-9, 1, -2, 8], "size"),
        ("correlation", [-0.9, 0.1, -0.2, 0.8], "size"),
        ("z", [-9, 1, -2, 8], "size"),
        ("t-statistic", [-9, 1, -2, 8], "size"),
        ("rank", [1, 3, 4, 2], "lowest"),
        ("adj.P.Val", [0, 0.5, 0.2, 1e-9], "lowest"),
        ("E-value", [0, 5, 2, 1e-9], "lowest"),
        ("log10 p", [-9, 0, -0.2, -8], "lowest"),
        ("-log10(p)", [9, 0, 0.2, 8], "highest"),
        ("FDR", [0, 0.5, 0.2, 1e-9], "lowest"),
    ],
)
def test_heading_determines_score_direction(tmp_path, heading, values, criterion):
    frame = PAIRS.assign(**{heading: values})
    frame.to_csv(tmp_path / "edges.csv")
    for edges in (frame, frame.set_index(["TF", "target"]), tmp_path / "edges.csv"):
        accuracy = genewire.score(edges, REFERENCE.assign(sign=[-1, 1]))
        assert accuracy.directed["aupr"] == 1 and criterion in accuracy.notes[0]
        assert (accuracy.directed["sign_accuracy"] == 1) == (criterion == "size")


def test_frame_without_scores_is_ranked_by_row_order():
    assert genewire.score(PAIRS.iloc[[3, 0, 1, 2]], REFERENCE).directed["aupr"] == 1


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([("a", "b")], "not list"),
        (PAIRS[["TF"]], "column of regulators"),
        (PAIRS.assign(score=[1, None, 2, 3]), r"row 1 \(a, c\)"),
        (PAIRS.assign(TF=["a", None, "b", "b"]), "lacks its regulator"),
        (PAIRS.assign(sign="1-"), "the sign '1-'"),
    ],
)
def test_invalid_edges_are_rejected(edges, message):
    with pytest.raises(GenewireError, match=message):
        genewire.score(edges, REFERENCE)


@pytest.mark.parametrize(("text", "name"), [("a\tunsigned\tb\n", "SIF"), ("<?xml?>\n<graphml>\n", "GraphML")])
def test_graph_formats_are_rejected_by_name(tmp_path, text, name):
    (tmp_path / "edges").write_text(text)
    with pytest.raises(GenewireError, match=name):
        genewire.score(tmp_path / "edges", REFERENCE)


@pytest.mark.parametrize("delimiter", ["\t", ",", " "])
def test_ragged_and_quoted_lines_lose_no_edge(tmp_path, delimiter):
    lines = [
        "TF|target|score|note|more",
        "a|b|4|x|y",
        "",
        '"a"|"c"|3',
        '# see|"Regulons',
        "NA|007|2",
        "b|c|1",
    ]
    (tmp_path / "edges").write_text("\n".join(lines).replace("|", delimiter))
    edges = read_edges(tmp_path / "edges").iloc[:, :3].to_numpy().tolist()
    assert edges == [["a", "b", 4], ["a", "c", 3], ["NA", "007", 2], ["b", "c", 1]]
    (tmp_path / "edges").write_text('TF|target|score\na|"b|4\na|c"|3\nb|c|1\n'.replace("|", delimiter))
    with pytest.raises(GenewireError, match="line 2 has a quote"):
        read_edges(tmp_path / "edges")


def test_boolean_scores_are_rejected(tmp_path):
    (tmp_path / "edges").write_text("TF,target,score\na,b,TRUE\nb,c,FALSE\n")
    with pytest.raises(GenewireError, match=r"line 2 .* is not a number"):
        read_edges(tmp_path / "edges")


def test_first_regulator_may_start_with_comment_prefix(tmp_path):
    (tmp_path / "edges").write_text("# by\tsome\tprogram\n#5\ta\t3\n#6\ta\t2\na\tb\t1\n# end\n\n")
    assert read_edges(tmp_path / "edges").regulator.tolist() == ["#5", "#6", "a"]


@pytest.mark.parametrize(
    ("heading", "other_value"), [("score", 0.7), ("pvalue", 0.01), ("pvalue", 0), ("sign", 1)]
)
def test_single_zero_score_is_not_a_non_edge_label(heading, other_value):
    reference = read_reference(CHAIN.assign(**{heading: [0] + [other_value] * 29}))
    assert len(reference) == 30 and reference.is_edge.all()


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ({"score": [0] + [1] * 29}, "too few"),
        ({"score": [0.5, 0, 0] * 10}, "If 0 means"),
        ({"sign": "1-"}, "1-"),
    ],
)
def test_ambiguous_reference_is_rejected(column, message):
    with pytest.raises(GenewireError, match=message):
        read_reference(CHAIN.assign(**column))


def test_complete_pair_list_accepts_single_non_edge():
    pairs = pd.DataFrame(itertools.permutations("abcdef", 2), columns=["TF", "target"])
    assert read_reference(pairs.assign(label=[0] + [1] * 29)).is_edge.tolist() == [False] + [True] * 29


def test_id_columns_have_lowest_precedence():
    ids = pd.DataFrame({"target_id": ["t"], "regulator_id": ["r"]})
    assert read_reference(ids).iloc[0, :2].tolist() == ["r", "t"]
    assert read_reference(ids.assign(TF="a", target="b")).iloc[0, :2].tolist() == ["a", "b"]


def test_name_overlap_is_reported():
    notes = " ".join(genewire.score(CHAIN[:4], CHAIN).notes)
    assert "5 of 31 names matched" in notes and "--measured-only" in notes
    assert "--measured-only" not in " ".join(genewire.score(CHAIN, CHAIN).notes)


# CORRECT_SCORES ranks the edges of REFERENCE first, and INVERTED_SCORES ranks them last.
CORRECT_SCORES = [9.5, 1.5, 2.5, 8.5]
INVERTED_SCORES = [1.5, 9.5, 8.5, 2.5]
FLAGS = [0, 1, 1, 0]
P_VALUES = [0.001, 0.5, 0.2, 0.01]
COLUMNS_BY_TOOL = {
    "PANDA": {"motif": FLAGS, "force": CORRECT_SCORES},
    "Inferelator": {
        "combined_confidences": CORRECT_SCORES,
        "gold_standard": FLAGS,
        "precision": INVERTED_SCORES,
        "recall": INVERTED_SCORES,
    },
    "pySCENIC": {"importance": CORRECT_SCORES, "regulation": [1, 0, -1, 1], "rho": INVERTED_SCORES},
    "ARACNe-AP": {"MI": CORRECT_SCORES, "pvalue": INVERTED_SCORES},
    "ppcor": {"corVal": [-0.9, 0.1, -0.2, 0.8], "pValue": INVERTED_SCORES},
    "CellOracle": {
        "coef_mean": [-0.9, 0.1, -0.2, 0.8],
        "coef_abs": CORRECT_SCORES,
        "p": P_VALUES,
        "-logp": CORRECT_SCORES,
    },
    "SINCERITIES": {"Interaction": CORRECT_SCORES, "Edges": ["activation", "repression"] * 2},
    "VIPER": {"mor": [-0.1, 0.9, -0.8, 0.2], "likelihood": CORRECT_SCORES},
    "DoRothEA": {"confidence": list("AEDB"), "mor": [1, -1, 1, -1]},
    "SJARACNe": {"MI": CORRECT_SCORES, "pearson": [-0.1, 0.9, -0.8, 0.2], "p-value": INVERTED_SCORES},
    "labels first": {"label": FLAGS, "score": CORRECT_SCORES},
    "words first": {"evidence": list("wxyz"), "likelihood": CORRECT_SCORES},
    "flags last": {"likelihood": CORRECT_SCORES, "known": FLAGS},
}


@pytest.mark.parametrize("tool", COLUMNS_BY_TOOL)
def test_other_tools_are_ranked_by_their_scores(to_sources, tool):
    for edges in to_sources(PAIRS.assign(**COLUMNS_BY_TOOL[tool])):
        assert genewire.score(edges, REFERENCE).directed["aupr"] == 1


@pytest.mark.parametrize("names", [("prior", "posterior"), ("score", "weight")])
def test_two_numeric_columns_require_score_column(to_sources, names):
    for edges in to_sources(PAIRS.assign(**dict(zip(names, (INVERTED_SCORES, CORRECT_SCORES), strict=True)))):
        with pytest.raises(GenewireError, match=f"{names[0]}, {names[1]}.*--score-column"):
            genewire.score(edges, REFERENCE)
        with pytest.raises(GenewireError, match=f"takes {names[0]}, {names[1]}"):
            genewire.score(edges, REFERENCE, score_column="TF")
        for column in (names[1], 4, "4"):
            assert genewire.score(edges, REFERENCE, score_column=column).directed["aupr"] == 1


def test_descending_column_is_selected_as_score(tmp_path):
    edges = CHAIN.assign(a=np.random.default_rng(0).random(30), b=np.linspace(2, 1, 30))
    edges.to_csv(tmp_path / "edges", header=False, index=False)
    assert "column 4," in read_edges(tmp_path / "edges").attrs["note"]


def test_weight_matrix_is_read_as_ranking(to_sources):
    weights = pd.DataFrame([[0, 0.9, 0.1], [0.2, 0, 0.8], [0.3, 0.1, 0]], list("abc"), list("abc"))
    for unambiguous_matrix in (weights[:2], weights[:2].T, weights.T.rename_axis("target")):
        for edges in to_sources(unambiguous_matrix):
            assert genewire.score(edges, REFERENCE).directed["aupr"] == 1
    assert genewire.score(weights[:2] * 10 - 7, REFERENCE).directed["aupr"] == 1  # z-scores
    assert genewire.score(-weights[:2], REFERENCE).directed["aupr"] == 1  # correlations
    for edges in to_sources(weights.T):
        with pytest.raises(GenewireError, match="--edges-regulators-in rows"):
            genewire.score(edges, REFERENCE)
        assert genewire.score(edges, REFERENCE, edges_regulators_in="columns").directed["aupr"] == 1


def test_zero_based_ids_are_read_as_edge_list(to_sources):
    for edges in to_sources(
        pd.DataFrame({"TF": [0, 1, 2], "target": [1, 2, 0], "importance": [0.3, 0.2, 0.1]})
    ):
        assert read_edges(edges).target.tolist() == ["1", "2", "0"]


def test_reference_requires_matching_regulator():
    with pytest.raises(GenewireError, match=r"none of its regulators \(X, Y\)"):
        genewire.score(PAIRS, REFERENCE.assign(TF=["X", "Y"]))
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 3)), columns=list("abc"))
    with pytest.raises(GenewireError, match="among the candidate regulators"):
        genewire.score(genewire.infer(values, "correlation", regulators=["c"]), REFERENCE)


def test_consecutive_integers_are_read_as_ranks():
    ranked = read_edges(CHAIN.assign(Rang=range(1, 31)))
    assert ranked.score.is_monotonic_decreasing and "lowest first" in ranked.attrs["note"]
    assert read_edges(CHAIN.assign(score=range(1, 31))).score.is_monotonic_increasing


@pytest.mark.parametrize("format_name", [str, "id{}".format])
def test_ranking_is_matched_by_symbols_or_ids(format_name):
    edges = PAIRS.assign(TF_id="id" + PAIRS.TF, target_id="id" + PAIRS.target, score=[9, 1, 2, 8])
    assert genewire.score(edges, REFERENCE.map(format_name)).directed["aupr"] == 1


def test_ascending_scores_under_unknown_heading_are_rejected():
    with pytest.raises(GenewireError, match="which end is the strongest"):
        read_edges(CHAIN.assign(Abstand=np.linspace(0.1, 3, 30)))


def test_index_heading_that_contradicts_matrix_shape_is_rejected():
    genes = pd.Index(CHAIN.TF, name="TF")
    matrix = pd.DataFrame(np.random.default_rng(0).random((30, 4)), genes, list(genes[:4]))
    with pytest.raises(GenewireError, match="--edges-regulators-in rows"):
        read_edges(matrix)
    assert read_edges(matrix, regulators_in="columns").regulator.nunique() == 4
