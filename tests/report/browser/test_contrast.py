"""The report of a contrast, operated in a browser."""

from urllib.parse import quote

import pandas as pd
import pytest
from playwright.sync_api import expect
from report.browser.page_actions import (
    download_table,
    get_drawn_genes,
    get_plotted_points,
    locate_column,
    set_filter,
)
from report.contrast_content import MUTANT_LABEL, make_contrast

pytestmark = pytest.mark.external


def test_regulator_row_opens_its_own_group(open_report, get_report_path):
    page = open_report("contrast")
    expected = make_contrast().regulators()
    pd.testing.assert_frame_equal(download_table(page, "#hubs")[list(expected)], expected, check_dtype=False)
    locate_column(page, "Effect", "#hubs").first.click()
    expect(locate_column(page, "Group")).to_have_text(["silent"] * 4)
    page.locator("#hubs td:first-child button").last.press("Enter")
    expect(locate_column(page, "Group")).to_have_text([MUTANT_LABEL] * 3)
    assert get_drawn_genes(page) == {"g0", "g2", "g3", "g4"}
    set_filter(page, "Target", "g3 ")
    page.reload()
    saved = download_table(page)
    assert saved[["target", "change"]].to_numpy().tolist() == [["g3", "lost"]]
    assert list(saved) == list(pd.read_table(get_report_path("contrast").with_name("edges.tsv")))


def test_dialog_defines_the_change_and_shares_axes(open_report):
    page = open_report("contrast", f"#edges.target=g3&edges.group={quote(MUTANT_LABEL)}")
    page.locator("#table .plot").click()
    expect(page.locator("#plot-finding")).to_contain_text(f"in {MUTANT_LABEL}, the correlation is under 33%")
    for false_statement in ("not expressed", "donors", "explained"):
        expect(page.locator("#plot")).not_to_contain_text(false_statement)
    panels = [points for _, points in get_plotted_points(page).groupby("colour")]
    correlations = sorted(abs(points.x.corr(points.y)) for points in panels)
    assert correlations[0] < 0.3 and correlations[1] > 0.8
    # The target's standard deviation is 1 without its regulator, and √5 with it.
    pixel_deviations = sorted(points.y.std() for points in panels)
    assert pixel_deviations[1] / pixel_deviations[0] == pytest.approx(5**0.5, rel=0.25)


def test_unmeasured_strength_is_blank(open_report):
    page = open_report("contrast", "#edges.target=g3&edges.group=silent")
    expect(locate_column(page, "Strength")).to_have_text(["–"])
    page.locator("#table .plot").click()
    expect(page.locator("#plot-finding")).to_contain_text("cannot be measured in silent")
    expect(page.locator("#plot-finding")).to_contain_text("g0 is not expressed in silent")
    expect(page.locator("#scatter .legend")).to_contain_text("blank")
    assert "0.00" not in page.locator("#scatter text").all_text_contents()
