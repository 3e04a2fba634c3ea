"""The content of the report of an analysis, tested without a browser."""

from base64 import b64decode
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from report.report_content import (
    format_verdict,
    make_assessment,
    make_assessment_without_selection,
    make_large_assessment,
    read_page_text,
)

from genewire._util.formatting import format_percent
from genewire.core.dataset import Timeline
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.methods import configure_method
from genewire.methods.reported_parameters import get_reported_parameters
from genewire.report import edge_counts, edges, expression_data
from genewire.report.analysis import write_analysis_report
from genewire.report.analysis_verdict import build_analysis_verdict


def render_verdict(**changes):
    columns = {name: changes.pop(name) for name in list(changes) if name in make_assessment().edges}
    verdict = build_analysis_verdict(
        replace(make_assessment(), edges=make_assessment().edges.assign(**columns), **changes)
    )
    return format_verdict(verdict), verdict.is_warning


def test_verdict_without_warning_states_limits_of_association():
    text, is_warning = render_verdict()
    assert text.startswith(f"{make_assessment().edges.selected.sum()} edges stand out")
    assert "not yet regulation" in text and "undirected" in text and not is_warning
    assert "undirected" not in render_verdict(directed=True)[0]


def test_verdict_counts_mutual_edges():
    table = make_assessment().edges.assign(directed=True)
    reversed_edges = table.head(3).rename(columns={"regulator": "target", "target": "regulator"})
    verdict = build_analysis_verdict(replace(make_assessment(), edges=pd.concat([reversed_edges, table])))
    assert "For 3 pairs of genes, both directions" in format_verdict(verdict)


@pytest.mark.parametrize(
    ("changes", "expected_text"),
    [
        ({"selected": False, "q_value": 1.0}, "no edge had a q-value of 0.05 or less"),
        ({"selected": False}, "but none recurred in 50% of the subsamples"),
        ({"selected": lambda table: table.index == 0}, "Only 1 edge stands out"),
        ({"rests_on": "groups"}, "most rest on a few samples or on group differences"),
        (
            {"dataset": replace(make_assessment().dataset, values=make_assessment().dataset.values[:12])},
            "12 samples are too few",
        ),
        ({"support": 0.3}, "depends on the samples"),
        (
            {"selected_accuracy": {"precision": 0.02, "chance": 0.03, "confirmed": 1, "judged": 50}},
            "1 of the 50 selected edges that it can judge (2%), no better than the 3%",
        ),
    ],
)
def test_each_violated_threshold_makes_verdict_a_warning(changes, expected_text):
    text, is_warning = render_verdict(**changes)
    assert expected_text in text and is_warning and "hold up" not in text


def test_verdict_names_driving_samples_and_groups():
    text = render_verdict()[0]
    assert "1 rests on one or two samples: s7 (1)" in text
    assert "1 rests only on the differences between groups: batch (1)" in text
    assert (
        "groups were not checked" in render_verdict(dataset=replace(make_assessment().dataset, sheet={}))[0]
    )


def test_report_embeds_only_grouping_columns(tmp_path):
    write_analysis_report(make_assessment(), tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "June" in page and "leaf" in page and "Private" not in page and "patient" not in page


def test_serialized_expression_respects_limits_and_keeps_driving_samples(monkeypatch):
    for name, limit in {
        "MAX_VALUE_COUNT": 120,
        "MIN_PLOTTED_SAMPLE_COUNT": 4,
        "MAX_GROUPING_COUNT": 1,
    }.items():
        monkeypatch.setattr(expression_data, name, limit)
    dataset = make_assessment().dataset
    table = make_assessment().edges
    data = expression_data.serialize_expression(
        dataset, dataset.genes, table, make_assessment().drivers, lag=0
    )
    levels = np.frombuffer(b64decode(data["levels"]), np.uint8).reshape(30, 4)
    rows = [int(name[1:]) for name in data["samples"]]
    decoded = np.array(data["minima"]) + np.array(data["ranges"]) * levels.T / 255
    assert (np.abs(decoded - dataset.values[rows[:4], :30]) <= np.array(data["ranges"]) / 400).all()
    [[(sample, *point)]] = data["driving_points"].values()
    assert sample == 4 and rows[sample] == 7 and point == pytest.approx(dataset.values[7, 58:], rel=1e-4)
    [grouping] = data["groupings"]
    assert [grouping["labels"][code] for code in grouping["codes"]] == list(dataset.sheet["batch"][rows])


def test_perturbation_column_is_the_default_grouping():
    dataset = make_assessment().dataset
    assert list(expression_data.find_displayed_groupings(dataset)) == ["tissue", "batch"]
    dataset = replace(dataset, label_table=({"label": "May"}, {"label": "June"}))
    assert list(expression_data.find_displayed_groupings(dataset)) == ["batch", "tissue"]


def test_serialized_expression_applies_lag():
    timeline = Timeline(np.arange(80.0), np.zeros(80, int))
    dataset = replace(make_assessment().dataset, timeline=timeline)
    data = expression_data.serialize_expression(dataset, ["gene0"], make_assessment().edges, {}, lag=1)
    earlier, later = np.frombuffer(b64decode(data["levels"]), np.uint8).reshape(2, 79)
    assert list(earlier[1:]) == list(later[:-1]) and data["samples"][0] == "s1"


def test_format_percent_does_not_round_to_0_or_100():
    fractions = [0, 1e-6, 0.0042, 0.5, 0.999, 1, np.nan]
    assert list(map(format_percent, fractions)) == [
        "0%",
        "under 0.01%",
        "0.42%",
        "50%",
        "over 99%",
        "100%",
        "–",
    ]


@pytest.mark.parametrize("directed", [False, True])
def test_hub_degrees_match_networkx(directed):
    table = make_assessment().edges.query("selected").assign(directed=directed)
    graph = nx.from_pandas_edgelist(table, "regulator", "target", None, nx.DiGraph if directed else nx.Graph)
    degrees = dict(graph.out_degree if directed else graph.degree)
    hubs = edge_counts.summarize_hubs(table)
    assert [degrees[hub["gene"]] for hub in hubs] == sorted(degrees.values(), reverse=True)[
        : edge_counts.HUB_COUNT
    ]
    assert all(
        hub["edge_count"] == degrees[hub["gene"]] == hub["positive_count"] + hub["negative_count"]
        for hub in hubs
    )


def test_embedded_edges_respect_limits_and_cover_every_gene(monkeypatch):
    monkeypatch.setattr(edges, "MAX_SELECTED_EDGE_COUNT", 100)
    monkeypatch.setattr(edges, "MAX_TOP_EDGE_COUNT", 100)
    table = make_large_assessment(
        edge_count=20_000, selected_count=5_000, gene_count=500, regulator_count=200
    ).edges
    data = edges.serialize_analysis_edges(
        replace(make_assessment(), edges=table, drivers={}), edges.select_embedded_edges(table)
    )
    embedded_edges = table.iloc[np.array(data["rank"]) - 1]
    names = np.array(data["genes"])
    assert len(embedded_edges) <= 200 + 500 * (1 + edges.SELECTED_EDGES_PER_GENE)
    assert list(names[data["regulator_indices"]]) == list(embedded_edges.regulator) and list(
        names[data["target_indices"]]
    ) == list(embedded_edges.target)
    assert data["numbers"]["q_value"] == pytest.approx(list(embedded_edges.q_value), rel=1e-3)
    for subset, superset in (
        (embedded_edges, table),
        (embedded_edges[embedded_edges.selected], table[table.selected]),
    ):
        assert {*subset.regulator, *subset.target} == {*superset.regulator, *superset.target}


def test_report_is_byte_reproducible(tmp_path):
    for name in ("a.html", "b.html"):
        write_analysis_report(make_assessment(), tmp_path / name)
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_empty_sections_are_omitted(tmp_path):
    empty_tables = dict.fromkeys(["agreement", "instability", "advice"], pd.DataFrame())
    write_analysis_report(
        replace(make_assessment_without_selection(), edges=make_assessment().edges[:0], **empty_tables),
        tmp_path / "a.html",
    )
    # The sections verdict, advice and methods remain.
    assert (tmp_path / "a.html").read_text(encoding="utf-8").count("<section") == 3


def test_few_edges_suffice_for_few_regulators():
    selection = {"selected": lambda table: table.index < 4}
    dataset = replace(make_assessment().dataset, regulators=np.arange(2))
    assert "too few for a network" in render_verdict(**selection)[0]
    assert "too few for a network" not in render_verdict(**selection, dataset=dataset)[0]


def test_verdict_mentions_indirect_responses_only_if_there_are_any():
    edges = make_assessment().edges.assign(rests_on="perturbation", effect=1)
    for is_direct in (True, False):
        verdict = build_analysis_verdict(replace(make_assessment(), edges=edges.assign(direct=is_direct)))
        assert ("another perturbed gene can account" in format_verdict(verdict)) != is_direct


def test_verdict_credits_selection_to_the_data_only_without_a_prior():
    assessment = replace(make_assessment(), method_ranking=make_assessment().edges)
    for calibrated in (False, True):
        text = format_verdict(build_analysis_verdict(replace(assessment, calibrated=calibrated)))
        assert ("the selection and the comparison" in text) != calibrated


def test_methods_paragraph_states_exactly_the_steps_that_ran(tmp_path):
    base = make_assessment()
    notes = (Note(NoteKind.IDENTICAL_SAMPLES, copies="s2", originals="s1"),)
    empty_tables = dict.fromkeys(["agreement", "instability", "advice"], pd.DataFrame())
    write_analysis_report(replace(base, dataset=replace(base.dataset, notes=notes)), tmp_path / "all.html")
    write_analysis_report(
        replace(make_assessment_without_selection(), **empty_tables), tmp_path / "none.html"
    )
    complete, minimal = (
        read_page_text(tmp_path / name).split("pasted into a paper")[1] for name in ("all.html", "none.html")
    )
    for phrase in (
        "grouped as replicates: s2",
        "agreement",
        "instability",
        "simulated",
        "a reference network",
    ):
        assert phrase in complete and phrase not in minimal


@pytest.mark.parametrize(("settings", "expected_lag"), [({}, 0), ({"max_regulators": 2}, 1), ({"lag": 3}, 3)])
def test_reported_parameters_resolve_automatic_lag(settings, expected_lag):
    assert get_reported_parameters(*configure_method("reveal", settings), timed=True)["lag"] == expected_lag


def test_omitted_grouping_is_named_with_its_reason():
    dataset = make_assessment().dataset.select_samples(np.arange(240) % 80)
    sheet = {"culture": np.arange(240).astype(str).astype(object), "tissue": dataset.sheet["tissue"]}
    assert expression_data.describe_omitted_groupings(replace(dataset, sheet=sheet), ["tissue"]) == ""
    sheet["culture"] = np.array([f"c{index // 2}" for index in range(240)], object)
    text = expression_data.describe_omitted_groupings(replace(dataset, sheet=sheet), [])
    assert "culture is left out: it has 120 groups" in text and "keep this page small: tissue" in text
