"""The report of a regulator ranking, operated in a browser."""

import numpy as np
import pandas as pd
import pytest
from report.browser.page_actions import download_file, download_svg, download_table, locate_column, set_filter
from report.ranking_content import FORMULA_LABEL, MARKUP_LABEL, make_ranking

pytestmark = pytest.mark.external


def test_choose_plot_and_export_regulators(open_report, get_report_path):
    result = make_ranking([FORMULA_LABEL, MARKUP_LABEL])
    page = open_report("ranking")
    assert (
        pd.read_table(get_report_path("ranking").with_name("regulators.tsv")).group[0] == f"'{FORMULA_LABEL}"
    )
    page.select_option("#top-count", "2")
    heatmap = download_table(page, "#heatmap").set_index("regulator")
    assert list(heatmap.index) == ["TF0", "TF1", "TF2"]
    assert heatmap[MARKUP_LABEL].abs().tolist() == [0.3, 9, 4.5]
    assert MARKUP_LABEL in "".join(download_svg(page, "#heatmap").itertext())
    assert download_file(page, "#heatmap", "Save PNG").read_bytes().startswith(b"\x89PNG")

    page.locator("#heatmap .entry").last.click()
    assert page.inner_text("#details-title") == f"TF2 in {MARKUP_LABEL}"
    activity = download_table(page, "#activity")
    np.testing.assert_allclose(activity.activity, result.activity["TF2"], atol=0.006)
    assert set(download_table(page, "#targets").evidence) == {"literature, motif"}

    set_filter(page, "Regulator", "TF0")
    assert locate_column(page, "Rank").all_text_contents() == ["1", "30"]
    page.locator("#table tbody button").first.press("Enter")
    page.reload()
    status = page.inner_text("#details-status")
    assert "TF0 itself is not expressed" in status and "Its activity is" in status and "is selected" in status
    page.locator("#table tbody button").last.click()
    status = page.inner_text("#details-status")
    assert "no common direction" in status and "Its activity" not in status and "not selected" in status


def test_signature_has_targets_but_no_activity(open_report):
    page = open_report("signature", "#regulator=TF3")
    assert "not expressed" not in page.inner_text("#details-status")
    assert "only descriptive" in page.inner_text("#details-status")
    assert page.locator("#activity").count() == 0 and len(download_table(page, "#targets")) == 5
