"""What every kind of report shares: its dialog, its layout on a phone, and its accessibility."""

import pytest
from playwright.sync_api import expect
from report.browser.page_actions import DIALOG_BUTTONS, PHONE_SIZE, is_within_viewport

pytestmark = pytest.mark.external


def list_accessibility_violations(page, selector="html"):
    """Return the rule and the element of each violation that axe-core finds within `selector`."""
    from axe_playwright_python.sync_playwright import Axe

    violations = Axe().run(page, selector).response["violations"]
    return [(violation["id"], node["html"]) for violation in violations for node in violation["nodes"]]


@pytest.mark.parametrize("name", ["analysis", "prior", "contrast", "studies", "ranking"])
def test_report_fits_a_phone_and_is_accessible(open_report, name):
    page = open_report(name, size=PHONE_SIZE)
    assert is_within_viewport(page)
    assert list_accessibility_violations(page) == []
    if name in DIALOG_BUTTONS:
        page.locator(DIALOG_BUTTONS[name]).first.click()
        expect(page.locator("#dialog")).to_be_in_viewport(ratio=0.99)
        assert list_accessibility_violations(page, "#dialog") == []


def test_accessibility_check_detects_a_violation(open_report):
    page = open_report("signature")
    page.evaluate("getElement('methods').append(createElement('input'))")
    assert list_accessibility_violations(page, "#methods") == [("label", "<input>")]


@pytest.mark.parametrize("name", DIALOG_BUTTONS)
def test_dialog_closes_in_every_way_and_back_does_not_reopen_it(open_report, name):
    page = open_report(name)
    page.click("nav :text('Methods')")
    button = page.locator(DIALOG_BUTTONS[name]).first
    dialog = page.locator("#dialog")
    for close_dialog in (
        lambda: page.click("#dialog-close"),
        lambda: page.keyboard.press("Escape"),
        lambda: page.mouse.click(2, 2),
        page.go_back,
    ):
        button.press("Enter")
        expect(dialog).to_be_visible()
        close_dialog()
        expect(dialog).to_be_hidden()
        expect(button).to_be_focused()
        expect(button).to_be_in_viewport()
    page.go_back()
    expect(dialog).to_be_hidden()
    assert "#" not in page.url


def test_dialog_from_a_shared_link_closes_without_leaving_the_page(open_report):
    page = open_report("analysis", "#gene=gene1&plot=1")
    page.keyboard.press("Escape")
    expect(page.locator("#dialog")).to_be_hidden()
    assert page.url.endswith("#gene=gene1")
