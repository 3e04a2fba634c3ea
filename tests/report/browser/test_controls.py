"""The filters, URL state, export and printing of all reports, tested on the report of an analysis."""

import re

import networkx as nx
import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect
from report.browser.page_actions import (
    DESKTOP_SIZE,
    PHONE_SIZE,
    download_file,
    download_svg,
    download_table,
    get_drawn_genes,
    is_within_viewport,
    locate_column,
    search_gene,
    set_filter,
    start_download,
)
from report.report_content import make_assessment_with_reference

pytestmark = pytest.mark.external


@pytest.fixture
def page(open_report):
    return open_report("analysis")


@pytest.fixture(scope="module")
def listed_edges():
    edges = make_assessment_with_reference().edges
    return edges.loc[: edges.index[edges.selected][-1]]


def test_controls_update_graph_and_table(page, listed_edges):
    selected_edges = listed_edges[listed_edges.selected]
    expect(page.locator("#graph .edge [stroke-dasharray]")).to_have_count(
        len(listed_edges) - len(selected_edges)
    )
    page.check("#only-selected")
    assert get_drawn_genes(page) == {*selected_edges.regulator, *selected_edges.target}
    search_gene(page, "GENE1 ")
    gene_edges = selected_edges[(selected_edges.regulator == "gene1") | (selected_edges.target == "gene1")]
    assert get_drawn_genes(page) == {*gene_edges.regulator, *gene_edges.target}
    expect(locate_column(page, "Partner")).to_have_text(list(gene_edges.target))

    neighbour = min(get_drawn_genes(page) - {"gene1"})
    page.locator("#graph text").get_by_text(neighbour, exact=True).click()
    expect(page.locator("#search")).to_have_value(neighbour)
    page.click("#reset")
    page.press("#slider", "Home")
    assert get_drawn_genes(page) == {listed_edges.regulator[0], listed_edges.target[0]}
    page.fill("#cut", "1,500")
    expect(page.locator("#status")).to_contain_text("1,500 edges")
    expect(page.locator("#graph .edge")).to_have_count(300)
    page.fill("#search", "absent")
    expect(page.locator("#matches")).to_contain_text("No gene")


def test_graph_table_and_hubs_show_reference_status(page, listed_edges):
    counts = listed_edges.in_reference.value_counts()
    legend_entries = page.locator("#graph .legend span")
    for legend_entry, status in zip(legend_entries.all(), ["yes", "no", "unknown"], strict=False):
        colour = legend_entry.locator("path").get_attribute("stroke")
        expect(legend_entry).to_contain_text(f"({counts[status]})")
        expect(page.locator(f"#graph .edge [stroke='{colour}']")).to_have_count(int(counts[status]))
    assert legend_entries.count() >= 3
    expect(locate_column(page, "In reference").nth(3)).to_have_text("cannot judge")
    hub = download_table(page, "#hubs").iloc[0]
    selected_edges = listed_edges[listed_edges.selected]
    statuses = selected_edges.in_reference[
        (selected_edges.regulator == hub.gene) | (selected_edges.target == hub.gene)
    ].tolist()
    assert list(hub[["in_reference", "not_in_reference", "not_judged"]]) == [
        *map(statuses.count, ["yes", "no", "unknown"])
    ]


def test_filters_parse_numbers_ranges_and_names(page, listed_edges):
    displayed_q_value = locate_column(page, "q-value").nth(10).text_content()
    assert "e-" in displayed_q_value
    for title, text, expected_mask in [
        ("q-value", displayed_q_value, listed_edges.index <= 10),
        ("q-value", "< 0.001", listed_edges.q_value < 0.001),
        ("q-value", "1e-4 - 1e-2", listed_edges.q_value.between(1e-4, 1e-2)),
        ("Score", "0,6", listed_edges.score >= 0.6),
        ("Support", "90%", listed_edges.support >= 0.9),
        ("Support", "0.9", listed_edges.support >= 0.9),
        ("Rank", "3 to 7", (listed_edges.index >= 2) & (listed_edges.index < 7)),
        ("Gene", "GENE5 ", listed_edges.regulator == "gene5"),
        ("Gene", "gene1*", listed_edges.regulator.str.startswith("gene1")),
        ("Gene", "ne2", listed_edges.regulator.str.contains("ne2")),
        ("Gene", "gene2, gene3", listed_edges.regulator.isin(["gene2", "gene3"])),
    ]:
        set_filter(page, title, text)
        assert 0 < expected_mask.sum() < len(listed_edges)
        expect(page.locator("#table .count")).to_contain_text(
            f"{expected_mask.sum()} of {len(listed_edges)} edges"
        )
        set_filter(page, title, "")
    page.locator("#table").get_by_label("Filter by Sign").select_option("negative")
    expect(page.locator("#graph .edge")).to_have_count(sum(listed_edges.sign < 0))
    set_filter(page, "Score", "high")
    expect(page.locator("#table .problem")).to_contain_text("“high” is not a number")


def test_empty_result_names_blocking_filter(page):
    page.check("#only-selected")
    set_filter(page, "Score", "99")
    expect(page.locator("#graph-empty")).to_contain_text("No edge is left by this: Score ≥ 99.")
    page.click("#table .empty button")
    expect(page.locator("#table").get_by_label("Filter by Score")).to_have_value("")
    expect(page.locator("#graph")).to_be_visible()
    expect(page.locator("#only-selected")).to_be_checked()


def test_history_and_reload_restore_state(page):
    initial_genes = get_drawn_genes(page)
    page.fill("#cut", "200")
    page.press("#cut", "Enter")
    search_gene(page, "gene1")
    set_filter(page, "Rank", "100")
    status = page.text_content("#status")
    genes = get_drawn_genes(page)
    page.reload()
    assert (page.text_content("#status"), get_drawn_genes(page)) == (status, genes)
    page.click("#whole")
    expect(page.locator("#status")).to_contain_text("Whole network: 100 of 200 edges")
    for _ in range(4):
        page.go_back()
    assert get_drawn_genes(page) == initial_genes
    expect(page.locator("#table").get_by_label("Filter by Rank")).to_have_value("")


def test_export_filtered_edges_and_figure(page, listed_edges):
    page.locator("#table").get_by_label("Filter by Sign").select_option("positive")
    expected = listed_edges[listed_edges.sign > 0]
    table = download_table(page)
    assert list(table) == list(expected) and list(table.target) == list(expected.target)
    assert list(table.in_reference) == list(expected.in_reference)
    np.testing.assert_allclose(table.q_value, expected.q_value, rtol=1e-5)
    graph = nx.read_graphml(download_file(page, "#table", "Save for Cytoscape"))
    assert [
        graph.edges[edge]["in_reference"] for edge in zip(expected.regulator, expected.target, strict=True)
    ] == list(expected.in_reference)
    assert graph.number_of_edges() == len(expected) and not graph.is_directed()

    svg_root = download_svg(page, "#graph")
    svg_text = " ".join(svg_root.itertext())
    assert all(
        text in svg_text for text in ["Sign: positive", "not in the reference (", expected.target.iloc[-1]]
    )
    with download_file(page, "#graph", "Save PNG").open("rb") as file:
        pixels = imread(file)
    assert pixels.shape[1] == 3 * int(svg_root.get("width")) and pixels.std() > 0.01

    page.locator("#table").get_by_role("button", name="Copy").click()
    assert (
        page.evaluate("navigator.clipboard.readText()")
        == download_file(page, "#table", "Save TSV").read_text()
    )
    page.evaluate("getSelection().selectAllChildren(document.querySelector('#table tbody'))")
    assert page.evaluate("String(getSelection())").startswith(f"{table.regulator[0]}\t{table.target[0]}\t")
    page.click("#copy")
    assert "Faith et al. (2007)" in page.evaluate("navigator.clipboard.readText()")


def test_print_includes_all_rows_and_active_filters(page, listed_edges):
    set_filter(page, "Support", "60")
    page.emulate_media(media="print")
    expect(locate_column(page, "Rank")).to_have_count(sum(listed_edges.support >= 0.6))
    expect(page.locator("#table .count")).to_contain_text("Support ≥ 60%")
    expect(page.locator("button:has-text('Save'):visible")).to_have_count(0)


def test_keyboard_sorting_and_focus(page, listed_edges):
    heading = page.locator("#table th:has-text('Score')")
    heading.get_by_role("button").press("Enter")
    page.keyboard.press("Space")
    expect(heading).to_have_attribute("aria-sort", "ascending")
    expect(locate_column(page, "Rank").first).to_have_text(str(len(listed_edges)))
    page.locator("#hubs .link").first.press("Enter")
    expect(page.locator("#network")).to_be_focused()
    expect(page.locator("#network h2")).to_be_in_viewport()


def test_narrow_viewport_resizes_graph_and_pins_gene_columns(page):
    page.set_viewport_size(PHONE_SIZE)
    page.wait_for_function("() => document.querySelector('#graph .frame > svg').width.baseVal.value < 340")
    assert is_within_viewport(page)
    page.click("nav :text('Network')")
    assert page.locator("#network h2").bounding_box()["y"] >= page.locator("nav").bounding_box()["height"]
    page.hover("#graph .frame")
    initial_scroll = page.evaluate("scrollY")
    page.mouse.wheel(0, 200)
    page.wait_for_function("before => scrollY > before", arg=initial_scroll)
    page.locator("#table .plot").first.scroll_into_view_if_needed()
    for title in ("Gene", "Partner"):
        expect(locate_column(page, title).first).to_be_in_viewport(ratio=0.9)


def test_invalid_text_keeps_the_previous_value(page):
    page.click("#cut", click_count=3)
    page.keyboard.type("500x")
    expect(page.locator("#cut-problem")).to_contain_text("It stays at 500.")
    expect(page.locator("#status")).to_contain_text("500 edges")
    page.locator("#table").get_by_label("Filter by Rank").press_sequentially("20x")
    expect(page.locator("#table .problem")).to_contain_text("stays at Rank ≤ 20")
    expect(page.locator("#status")).to_contain_text("20 of 500 edges")
    page.click("#reset")
    expect(page.locator(".problem:not(:empty), [aria-invalid=true]")).to_have_count(0)


@pytest.mark.parametrize(
    ("text", "expected_description"),
    [("a", "is “a”"), ("a*", "matches “a*”"), ("z", "contains “z”"), ('"b, c"', "is “b, c”")],
)
def test_text_filter_states_how_it_matches(page, text, expected_description):
    script = """text => {
        const rows = [{ name: "a" }, { name: "b, c" }];
        return parseCondition({ field: "name", title: "Name", filter: "text" }, text, rows).description;
    }"""
    assert page.evaluate(script, text) == f"Name {expected_description}"


def test_keyboard_leaves_a_gene_in_the_graph(page):
    gene = page.locator("#graph .node[tabindex='0']").last
    gene.focus()
    initial_scroll = page.evaluate("scrollY")
    page.keyboard.press("PageDown")
    page.wait_for_function("before => scrollY > before", arg=initial_scroll)
    for key in ("Tab", "Escape"):
        page.keyboard.press(key)
        expect(page.get_by_role("button", name="Zoom in").first).to_be_focused()
        page.keyboard.press("Shift+Tab")
    name = gene.locator("title").text_content()
    page.keyboard.press("Space")
    expect(page.locator("#search")).to_have_value(name)


@pytest.mark.parametrize("size", [DESKTOP_SIZE, PHONE_SIZE], ids=["desktop", "phone"])
def test_filter_stays_in_position_while_graph_resizes(open_report, size):
    page = open_report("analysis", size=size)
    field = page.locator("#table").get_by_label("Filter by Gene")
    field.evaluate("field => field.scrollIntoView({ block: 'end' })")
    field.click()
    expect(page.locator("#graph")).to_be_in_viewport()
    initial_top = field.bounding_box()["y"]
    for keys, expected in [("gene3", "is “gene3”"), ("z", ": 0 of"), (["Backspace"] * 6, r"rank \d+\)")]:
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator("#table .count")).to_contain_text(re.compile(expected))
        assert field.bounding_box()["y"] == pytest.approx(initial_top, abs=2)


def test_back_returns_to_the_page_of_a_table(page):
    page.locator("#table").get_by_role("button", name="Next").click()
    page.locator("#table .link").first.click()
    expect(page.locator("#table .pager")).not_to_contain_text("Rows 16")
    page.go_back()
    expect(page.locator("#table .pager")).to_contain_text("Rows 16 to 30")
    set_filter(page, "Rank", "40")
    expect(page.locator("#table .pager")).to_contain_text("Rows 1 to 15 of 40")


def test_saved_zoom_has_only_the_visible_genes(page):
    whole = download_svg(page, "#graph")
    for _ in range(2):
        page.locator("#graph").get_by_role("button", name="Zoom in").click()
    detail = download_svg(page, "#graph")
    visible_genes = page.locator("#graph .node").evaluate_all(
        """nodes => nodes.filter(node => {
            const frame = node.closest(".frame");
            const { left, top } = frame.getBoundingClientRect();
            const { x, y, width, height } = node.firstChild.getBoundingClientRect();
            const isInside = (offset, size) => offset >= 0 && offset <= size;
            return isInside(x + width / 2 - left, frame.clientWidth)
                && isInside(y + height / 2 - top, frame.clientHeight);
        }).map(node => node.lastChild.textContent)"""
    )
    assert [title.text for title in detail.iterfind(".//{*}title")] == visible_genes
    assert 0 < len(visible_genes) < len(get_drawn_genes(page))
    assert int(detail.get("width")) <= int(whole.get("width"))


def test_saved_views_differ_in_name_and_keep_their_order(page, listed_edges):
    names = [start_download(page, "#table", "Save TSV").suggested_filename]
    for _ in range(2):
        page.click("#table th:has-text('Support')")
        names.append(start_download(page, "#table", "Save TSV").suggested_filename)
    assert download_table(page).support.tolist() == sorted(listed_edges.support)
    set_filter(page, "q-value", "<0.01")
    names.append(start_download(page, "#table", "Save TSV").suggested_filename)
    assert len(set(names)) == 4 and names[-1].startswith("expression-edges-q-value_below_0.01-by_support-")


def test_click_beside_a_small_gene_opens_it(page):
    gene = page.locator("#graph .node").last
    name = gene.locator("title").text_content()
    gene.scroll_into_view_if_needed()
    center_x, center_y = gene.evaluate("node => [node.getScreenCTM().e, node.getScreenCTM().f]")
    page.mouse.click(center_x + 8, center_y)
    expect(page.locator("#search")).to_have_value(name)
