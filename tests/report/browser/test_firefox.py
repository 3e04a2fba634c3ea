"""Every kind of report in Firefox, driven through Marionette, since Playwright needs a patched build."""

import shutil

import pytest
from report.browser.page_actions import DESKTOP_SIZE, DIALOG_BUTTONS, PHONE_SIZE

pytestmark = pytest.mark.external
TIMEOUT_SECONDS = 60  # CI runs other steps on the same cores


@pytest.fixture(scope="module")
def firefox_session(tmp_path_factory):
    if not (executable := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("no firefox on PATH")
    from marionette_driver.marionette import Marionette

    directory = tmp_path_factory.mktemp("firefox")
    client = Marionette(
        bin=executable, headless=True, port=0, workspace=str(directory), gecko_log=str(directory / "log")
    )
    client.start_session()
    client.timeout.implicit = TIMEOUT_SECONDS
    yield client
    client.cleanup()


@pytest.fixture(params=[DESKTOP_SIZE, PHONE_SIZE], ids=["desktop", "phone"])
def firefox(firefox_session, request):
    """Return the session in a window of the parameter's size.

    Firefox widens a phone's window to 500 pixels, which still gets the narrow layout.
    """
    firefox_session.set_window_rect(**request.param)
    is_narrow = firefox_session.execute_script("return matchMedia('(max-width: 40rem)').matches")
    assert is_narrow == (request.param is PHONE_SIZE)
    return firefox_session


def wait_for_script(firefox, expression):
    from marionette_driver import Wait

    # A returned element would be stale if the page redrew it in the meantime.
    Wait(firefox, TIMEOUT_SECONDS).until(
        lambda _: firefox.execute_script(f"return Boolean({expression})"), message=expression
    )


def find_element(firefox, selector):
    return firefox.find_element("css selector", selector)


@pytest.mark.parametrize("name", DIALOG_BUTTONS)
def test_dialog_opens_and_closes(firefox, get_report_path, name):
    from marionette_driver.keys import Keys

    firefox.navigate(get_report_path(name).as_uri())
    for close_dialog in (
        lambda: find_element(firefox, "#dialog-close").click(),
        lambda: firefox.actions.sequence("key", "keyboard").send_keys(Keys.ESCAPE).perform(),
    ):
        find_element(firefox, DIALOG_BUTTONS[name]).send_keys(Keys.ENTER)
        wait_for_script(firefox, "document.querySelector('dialog[open] :is(.point, img[src])')")
        close_dialog()
        wait_for_script(firefox, "!document.querySelector('dialog').open && !location.hash")
        assert firefox.get_active_element() == find_element(firefox, DIALOG_BUTTONS[name])


def test_search_filter_and_back(firefox, get_report_path):
    from marionette_driver.keys import Keys

    firefox.navigate(get_report_path("analysis").as_uri())
    initial_status = find_element(firefox, "#status").text
    field = find_element(firefox, "#table [aria-label='Filter by Gene']")
    field.click()
    get_field_top = "return arguments[0].getBoundingClientRect().top"
    initial_top = firefox.execute_script(get_field_top, [field])
    field.send_keys("gene3", Keys.ENTER)
    assert "Gene is “gene3”" in find_element(firefox, "#status").text
    assert firefox.execute_script(get_field_top, [field]) == pytest.approx(initial_top, abs=2)
    find_element(firefox, "#graph .node").send_keys(Keys.TAB)
    assert firefox.get_active_element() != find_element(firefox, "#graph .node")
    find_element(firefox, "#graph .node").send_keys(Keys.ESCAPE)
    assert firefox.get_active_element().text == "Zoom in"
    firefox.go_back()
    assert find_element(firefox, "#status").text == initial_status


def test_ranking_opens_details_and_saves_a_figure(firefox, get_report_path, tmp_path):
    from marionette_driver import Wait

    firefox.set_prefs({"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)})
    firefox.navigate(get_report_path("ranking").as_uri())
    find_element(firefox, "#table tbody tr:nth-child(3) button").click()
    assert find_element(firefox, "#details-title").text.startswith("TF1 in")
    find_element(firefox, "#activity .tools button:last-child").click()
    Wait(firefox, TIMEOUT_SECONDS).until(
        lambda _: any(
            path.read_bytes().startswith(b"\x89PNG") for path in tmp_path.glob("*TF1-activity*.png")
        )
    )
