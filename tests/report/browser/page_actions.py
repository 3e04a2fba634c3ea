"""Playwright helpers that operate a report and read its state."""

from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

DESKTOP_SIZE = {"width": 1200, "height": 900}
PHONE_SIZE = {"width": 360, "height": 740}
# By report, a selector of buttons that open the dialog.
DIALOG_BUTTONS = {
    "analysis": "#table .plot",
    "prior": "#new-target-list .plot",
    "contrast": "#table .plot",
    "studies": "#figures .tools button",
}


def search_gene(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")


def set_filter(page, title, text, table="#table"):
    field = page.locator(table).get_by_label(f"Filter by {title}", exact=True)
    field.fill(text)
    field.press("Enter")


def locate_column(page, title, table="#table"):
    column_index = page.locator(f"{table} thead th").all_text_contents().index(title)
    return page.locator(f"{table} tbody td:nth-child({column_index + 1})")


def start_download(page, container, button):
    """Click the first `button` in `container`, and return Playwright's Download."""
    with page.expect_download() as download:
        page.locator(container).get_by_role("button", name=button, exact=True).first.click()
    return download.value


def download_file(page, container, button):
    return Path(start_download(page, container, button).path())


def download_svg(page, container):
    return ElementTree.parse(download_file(page, container, "Save SVG")).getroot()


def download_table(page, container="#table"):
    return pd.read_table(download_file(page, container, "Save TSV"))


def get_drawn_genes(page):
    return set(page.locator("#graph .node title").all_text_contents())


def get_plotted_points(page, figure="#scatter"):
    """Return each point's title, colour and pixel coordinates."""
    script = """points => points.map(point => {
        const { x, y } = point.getBBox();
        return { title: point.textContent, colour: point.getAttribute("fill"), x, y };
    })"""
    return pd.DataFrame(page.locator(f"{figure} .point").evaluate_all(script))


def is_within_viewport(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
