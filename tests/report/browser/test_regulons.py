"""The sections on new targets and regulons, from a real analysis with a prior."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from report.browser.page_actions import (
    download_file,
    download_table,
    get_plotted_points,
    locate_column,
    search_gene,
)
from report.prior_content import make_prior_analysis
from report.report_content import make_assessment_with_reference

import genewire
from genewire.report import regulons as report_regulons
from genewire.report.analysis import write_analysis_report

pytestmark = pytest.mark.external


def test_regulon_lists_known_and_new_targets_by_probability(open_report):
    page = open_report("prior")
    gene_edges = make_prior_analysis().analysis.edges().query("regulator == 'TF03'")
    page.locator("#regulon-list").get_by_role("button", name="TF03").press("Enter")
    expect(page.locator("#regulon")).to_be_focused()
    page.reload()
    known = gene_edges[gene_edges.known]
    new = gene_edges[~gene_edges.known]
    expect(page.locator("#regulon-status")).to_contain_text(
        f"{len(known)} known and {new.selected.sum()} new"
    )
    assert list(download_table(page, "#known-targets").target) == list(known.target)
    exported_targets = download_table(page, "#new-targets")
    assert list(exported_targets.target) == list(
        new.target[: new.selected.sum() + report_regulons.UNSELECTED_TARGETS_PER_REGULATOR]
    )
    assert exported_targets.probability.is_monotonic_decreasing
    page.locator("#new-targets .plot").first.click()
    expect(page.locator("#dialog-title")).to_have_text(f"TF03 and {new.target.iloc[0]}")
    page.go_back()
    expect(page.locator("#dialog")).to_be_hidden()
    search_gene(page, "TF01")
    page.click("#to-regulon")
    expect(page.locator("#regulon-title")).to_have_text("The regulon of TF01")


def test_activity_and_exported_regulons_match_library(open_report, get_report_path):
    page = open_report("prior", "#regulator=TF03")
    _, frame, sheet, _ = make_prior_analysis()
    output_directory = get_report_path("prior").parent
    activity = genewire.activity(frame, output_directory / "regulons.decoupler.tsv")
    expect(page.locator("#regulon-status")).to_contain_text("highest in seed")
    groups = activity.TF03.groupby(sheet.tissue).agg(["size", "mean", "std"])
    np.testing.assert_allclose(download_table(page, "#activity").set_index("tissue"), groups, atol=0.006)
    assert get_plotted_points(page, "#activity").x.corr(activity.TF03.reset_index(drop=True)) > 0.999
    page.select_option("#group-by", label="sample")
    np.testing.assert_allclose(download_table(page, "#activity").activity, activity.TF03, atol=0.006)
    expect(page.locator("#activity .name").first).to_have_text(activity.TF03.idxmax())

    page.select_option("#activity-group", "tissue: seed")
    page.locator("#regulon-list").get_by_role("button", name="Mean activity").press("Enter")
    means = activity[sheet.tissue == "seed"].mean().sort_values(ascending=False)
    listed = download_table(page, "#regulon-list")
    assert list(listed.regulator) == list(means.index) and set(listed.group) == {"seed"}
    np.testing.assert_allclose(listed.mean_activity, means, atol=0.006)

    gmt = (output_directory / "regulons.gmt").read_text()
    assert download_file(page, "#regulons", "Save all as GMT").read_text() == gmt
    assert download_file(page, "#regulon", "Save this regulon as GMT").read_text() == gmt.splitlines(True)[3]
    table = pd.read_table(download_file(page, "#regulons", "Save all for decoupler"))
    pd.testing.assert_frame_equal(table, pd.read_table(output_directory / "regulons.decoupler.tsv"))


def test_page_reports_truncated_regulons(open_page, tmp_path, monkeypatch):
    monkeypatch.setattr(report_regulons, "MAX_EMBEDDED_TARGET_COUNT", 80)
    write_analysis_report(content := make_assessment_with_reference(), tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    sizes = content.build_regulons().source.value_counts()
    expect(locate_column(page, "Targets", "#regulon-list").first).to_have_text(str(sizes.max()))
    expect(page.locator("#regulon-status")).to_contain_text("This page lists")
    expect(page.locator("button:has-text('GMT'):visible")).to_have_count(0)
    page.select_option("#regulator", sizes.idxmin())
    expect(page.locator("#activity-absent")).to_have_text("Activity needs at least 5 measured targets.")


def test_new_targets_have_support_and_a_plot_that_explains_selection(open_report):
    page = open_report("prior")
    expected = make_prior_analysis().analysis.assessment.new_targets
    saved = download_table(page, "#new-target-list")
    assert list(saved) == list(expected) and list(saved.target) == list(expected.target)
    expect(locate_column(page, "Support", "#new-target-list").first).to_have_text(
        f"{expected.support[0]:.0%}"
    )

    edges = make_prior_analysis().analysis.edges()
    edge = edges.query("selected and not known and rests_on == 'untested' and support < 0.6").iloc[0]
    page = open_report("prior", f"#plot={edge.name + 1}")
    finding = page.locator("#plot-finding")
    expect(finding).to_contain_text(f"{edge.target} is expressed like the known targets of {edge.regulator}")
    expect(finding).not_to_contain_text("a curve")
