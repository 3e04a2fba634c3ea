"""The report of a run's studies, operated in a browser."""

import re
from io import StringIO

import pandas as pd
import pytest
from playwright.sync_api import expect
from report.browser.page_actions import DESKTOP_SIZE, PHONE_SIZE, download_file, download_table, locate_column
from report.report_content import SPECIAL_STRINGS
from report.studies_content import make_studies

pytestmark = pytest.mark.external


def test_tables_sort_and_save_numbers_in_the_order_shown(open_report, get_report_path, tmp_path):
    page = open_report("studies")
    figure, _, wide_output = make_studies(tmp_path).outputs
    expected_pdf = get_report_path("studies").with_name("figure.pdf").read_bytes()
    assert download_file(page, "#figure-3", "Save PDF").read_bytes() == expected_pdf
    pd.testing.assert_frame_equal(
        pd.read_table(download_file(page, "#figure-3", "Save numbers")), figure.table
    )

    page.click("#study-mine th:has-text('MCC')")
    expect(locate_column(page, "Method", "#study-mine")).to_have_text(
        [SPECIAL_STRINGS[1], "CLR", "KELLER", "ARACNE"]
    )
    expect(locate_column(page, "MCC", "#study-mine").nth(1)).to_have_text("9.000 ± 0.500")
    expected = wide_output.table.sort_values("mcc", ascending=False, ignore_index=True)
    pd.testing.assert_frame_equal(download_table(page, "#study-mine"), expected)
    page.click("#study-mine >> text=Copy")
    copied_text = page.evaluate("navigator.clipboard.readText()")
    pd.testing.assert_frame_equal(pd.read_table(StringIO(copied_text)), expected)
    assert page.locator("#study-mine th button").first.evaluate(
        "button => getComputedStyle(button, '::after').content.includes('↕')"
    )
    expect(page.locator("#failures")).to_contain_text(SPECIAL_STRINGS[1])


@pytest.mark.parametrize("size", [DESKTOP_SIZE, PHONE_SIZE], ids=["desktop", "phone"])
def test_enlarged_figure_fits_zooms_and_scrolls_by_keyboard(open_report, size):
    page = open_report("studies", size=size)
    page.locator("#figure-3").get_by_role("button", name="Enlarge").press("Enter")
    expect(page.locator("#enlarged img")).to_be_in_viewport(ratio=0.99)
    initial_scroll = page.evaluate("scrollY")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    page.keyboard.press("PageDown")
    page.wait_for_function("() => getElement('dialog-body').scrollTop > 0")
    page.mouse.move(2, 2)
    page.mouse.wheel(0, 500)
    page.go_back()
    expect(page.locator("#dialog")).to_be_hidden()
    assert page.evaluate("scrollY") == initial_scroll


def test_enlarged_figure_prints_once(open_report):
    page = open_report("studies", "#figure=fig3")
    expect(page.locator("#enlarged img")).to_be_visible()
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) == 1


def test_phone_shows_published_value_beside_ours_and_the_row_name(open_report):
    page = open_report("studies", size=PHONE_SIZE)
    for section, titles in {
        "#table-8 .table:first-of-type": ["Module", "RegnANN", "RegnANN (paper)"],
        "#scorecard": ["Figure", "Published", "Ours"],
    }.items():
        page.locator(f"{section} tbody tr").first.evaluate("row => row.scrollIntoView({ block: 'center' })")
        for title in titles:
            expect(locate_column(page, title, section).first).to_be_in_viewport(ratio=0.99)
    expect(locate_column(page, "Figure", "#scorecard").first).to_contain_text("10 genes", use_inner_text=True)
