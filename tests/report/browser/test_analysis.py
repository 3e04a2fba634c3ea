"""The report of an analysis, operated in a browser."""

import re
from dataclasses import replace

import networkx as nx
import pandas as pd
import pytest
from playwright.sync_api import expect
from report.browser.page_actions import (
    PHONE_SIZE,
    download_file,
    download_svg,
    download_table,
    get_drawn_genes,
    get_plotted_points,
    is_within_viewport,
    locate_column,
    search_gene,
    set_filter,
)
from report.report_content import (
    INDIRECT_EDGE_INDEX,
    SPECIAL_STRINGS,
    make_assessment,
    make_assessment_with_special_strings,
    make_assessment_without_selection,
    make_large_assessment,
    remove_slow_plots,
)

from genewire.report import edges, expression_data, regulons
from genewire.report.analysis import write_analysis_report

pytestmark = pytest.mark.external


@pytest.fixture
def open_assessment(open_page, tmp_path):
    def write_and_open(content):
        write_analysis_report(content, tmp_path / "report.html")
        return open_page(tmp_path / "report.html")

    return write_and_open


def open_plot_from_table(page, rests_on):
    set_filter(page, "Rests on", rests_on)
    page.locator("#table .plot").press("Enter")


def test_edge_click_opens_plot_coloured_by_driving_group(open_report):
    page = open_report("analysis")
    dataset = make_assessment().dataset
    search_gene(page, "gene56")
    set_filter(page, "Rests on", "groups")
    page.click("#graph .edge")
    expect(page.locator("#plot-finding")).to_contain_text("between groups (batch)")
    expect(page.locator("#scatter .x-title")).to_have_text("gene56: expression, as given")
    plotted_points = get_plotted_points(page)
    assert plotted_points.x.corr(pd.Series(dataset.values[:, 56])) > 0.9999
    assert plotted_points.y.corr(pd.Series(dataset.values[:, 57])) < -0.9999  # pixels count downwards
    assert list(pd.factorize(plotted_points.colour)[0]) == [0] * 40 + [1] * 40

    page.select_option("#colour-by", label="tissue")
    assert list(pd.factorize(get_plotted_points(page).colour)[0]) == [0, 1] * 40
    expect(page.locator("#scatter .legend span")).to_have_text(["leaf", "root"])
    page.locator("#scatter .point").last.hover()
    expect(page.locator("#plot-sample")).to_have_text("s79 (tissue: root)")
    page.click("#dialog-close")
    expect(page.locator("#plot")).to_be_hidden()


def test_table_opens_plot_with_driving_sample_in_narrow_viewport(open_report):
    page = open_report("analysis", size=PHONE_SIZE)
    open_plot_from_table(page, "samples")
    expect(page.locator("#scatter .name")).to_have_text("s7")
    plotted_points = get_plotted_points(page)
    ring = page.locator("#scatter .ring")
    assert len(plotted_points) == 80 and plotted_points.title[plotted_points.x.idxmax()].startswith("s7 ")
    assert float(ring.get_attribute("cx")) == pytest.approx(plotted_points.x.max() + 4, abs=0.1)
    assert page.evaluate("getElement('dialog-body').scrollWidth <= 360") and is_within_viewport(page)
    page.keyboard.press("Escape")
    expect(page.locator("#table .plot")).to_be_focused()
    locate_column(page, "Rank").click()
    expect(page.locator("#plot")).to_be_visible()
    page.mouse.click(2, 2)
    expect(page.locator("#plot")).to_be_hidden()


def test_plot_reports_omitted_samples_and_genes(open_assessment, monkeypatch):
    monkeypatch.setattr(expression_data, "MAX_VALUE_COUNT", 200)
    monkeypatch.setattr(expression_data, "MIN_PLOTTED_SAMPLE_COUNT", 20)
    page = open_assessment(remove_slow_plots(make_assessment()))
    page.locator("#table .plot").first.click()
    expect(page.locator("#plot-figure")).to_contain_text("20 random samples of 80")
    page.keyboard.press("Escape")
    page.locator("#table .plot").last.click()
    expect(page.locator("#plot-absent")).to_be_visible()
    expect(page.locator("#scatter")).to_be_hidden()


def test_empty_selection_shows_strongest_edges_as_unselected(open_assessment):
    page = open_assessment(remove_slow_plots(make_assessment_without_selection()))
    expect(page.locator("#status")).to_contain_text("50 edges (the cut at rank 50), none selected")
    expect(page.locator("#hubs")).to_contain_text("may be chance")
    expect(page.locator("#graph .edge [stroke-dasharray]")).to_have_count(50)


def test_user_text_is_escaped(open_assessment):
    page = open_assessment(make_assessment_with_special_strings())
    assert page.locator("#verdict li").all_text_contents() == SPECIAL_STRINGS
    for name in SPECIAL_STRINGS:
        search_gene(page, name)
        assert name in get_drawn_genes(page)
        expect(page.locator("#table .link").get_by_text(name, exact=True).first).to_be_visible()
    search_gene(page, "creme")
    expect(page.locator("#search")).to_have_value("Crème-α")
    page.reload()
    assert "Crème-α" in get_drawn_genes(page)
    search_gene(page, SPECIAL_STRINGS[-1])
    drawn_names = download_svg(page, "#graph").iterfind(".//*[@class='node']/{*}text")
    assert SPECIAL_STRINGS[-1] in {"".join(text.itertext()) for text in drawn_names}
    page.click("#reset")
    table = download_table(page)
    assert {*SPECIAL_STRINGS} - {*table.regulator, *table.target} == {"=1+1"} and "'=1+1" in {
        *table.regulator,
        *table.target,
    }
    assert {*SPECIAL_STRINGS} <= {*nx.read_graphml(download_file(page, "#table", "Save for Cytoscape"))}
    open_plot_from_table(page, "samples")
    expect(page.locator("#scatter .name")).to_have_text(f"{SPECIAL_STRINGS[1]}s7")
    expect(page.locator("#colour-by option")).to_have_text(["nothing", SPECIAL_STRINGS[1]])
    assert set(page.locator("#scatter .legend span").all_text_contents()) == set(SPECIAL_STRINGS[:8])
    assert page.evaluate("window.ran") is None
    assert page.locator("main img").count() == 3
    page.set_viewport_size(PHONE_SIZE)
    overflows = "cells => cells.some((cell) => cell.scrollWidth > cell.clientWidth + 1)"
    assert not page.locator("#hubs td:first-child").evaluate_all(overflows)


def test_first_view_hides_unselected_edges_only_if_they_prevail(open_assessment):
    assessment = remove_slow_plots(make_assessment())
    for selected_indices, expected_status in [([0, 1, 39], ": 3 edges"), ([0, 1, 3], ": 4 edges")]:
        is_selected = assessment.edges.index.isin(selected_indices)
        page = open_assessment(replace(assessment, edges=assessment.edges.assign(selected=is_selected)))
        expect(page.locator("#status")).to_contain_text(expected_status)
        page.set_checked("#only-selected", False)
        page.reload()
        expect(page.locator("#status")).to_contain_text(f": {selected_indices[-1] + 1} edges")


def test_truncated_network_keeps_weakest_gene_searchable(open_assessment, monkeypatch):
    monkeypatch.setattr(edges, "MAX_SELECTED_EDGE_COUNT", 6_000)
    monkeypatch.setattr(regulons, "MAX_EMBEDDED_TARGET_COUNT", 1_000)
    monkeypatch.setattr(edges, "MAX_TOP_EDGE_COUNT", 1_000)
    content = make_large_assessment(
        edge_count=60_000, selected_count=12_000, gene_count=4_000, regulator_count=200, sample_count=30
    )
    page = open_assessment(remove_slow_plots(content))
    selected_edges = content.edges[content.edges.selected]
    assert len(get_drawn_genes(page)) <= 150
    expect(page.locator("#omitted")).to_contain_text(f"of the {len(selected_edges):,} selected")
    weakest = selected_edges.drop_duplicates("target").iloc[-1]
    search_gene(page, weakest.target)
    assert {weakest.regulator, weakest.target} <= get_drawn_genes(page)
    search_gene(page, "G00000")
    is_incident = (selected_edges.regulator == "G00000") | (selected_edges.target == "G00000")
    expect(page.locator("#status")).to_contain_text(f"{is_incident.sum():,} selected edges in all")


def test_dialog_says_why_an_edge_is_selected_or_not(open_report):
    page = open_report("analysis", "#cut=500")
    finding = page.locator("#plot-finding")
    expect(locate_column(page, "Explained by").nth(INDIRECT_EDGE_INDEX)).to_have_text("gene7")
    for rank, expected in [
        (
            1,
            r"Rank 1, selected\. Its q-value \S+ is at most 0\.05, and its support \S+ is at least 50%\. The",
        ),
        (INDIRECT_EDGE_INDEX + 1, r"not selected\..* It is explained by gene7"),
        (500, r"not selected\. Its q-value \S+ is above 0\.05, and its support \S+ is below 50%\.\s*$"),
    ]:
        open_report("analysis", f"#plot={rank}")
        expect(finding).to_have_text(re.compile(expected))
