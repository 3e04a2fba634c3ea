"""Fixtures that write each kind of report once, and open it in Chromium from a file:// URL."""

import shutil
from functools import cache
from itertools import count

import pytest
from report.browser.page_actions import DESKTOP_SIZE
from report.contrast_content import make_contrast
from report.prior_content import make_prior_analysis
from report.ranking_content import FORMULA_LABEL, MARKUP_LABEL, make_ranking, make_signature_ranking
from report.report_content import make_assessment_with_reference
from report.studies_content import make_studies

from genewire.report.analysis import write_analysis_report
from genewire.report.output_directory import RANKING_FILE_NAMES
from genewire.report.ranking import write_regulator_ranking
from genewire.report.studies import write_study_report

# The headless shell is first because it needs the least CPU time.
CHROMIUM_EXECUTABLES = ["chromium-headless-shell", "chromium", "chromium-browser"]
DISABLED_FEATURES = ["gpu", "quic", "background-networking", "component-update", "sync", "smooth-scrolling"]
TIMEOUT_MS = 60_000  # CI runs other steps on the same cores
DEVICE_SCALE_FACTOR = 0.5  # painting a quarter of the pixels saves CPU time, and changes no layout
LOAD_COUNTER = count()


def write_ranking_report(result, directory):
    write_regulator_ranking(result, *(directory / file_name for file_name in RANKING_FILE_NAMES))


# Each function writes report.html into the directory that it is passed.
WRITERS_BY_REPORT = {
    "analysis": lambda path: write_analysis_report(make_assessment_with_reference(), path / "report.html"),
    "prior": lambda path: make_prior_analysis().analysis.write(path),
    "contrast": lambda path: make_contrast().write(path),
    "studies": lambda path: write_study_report(make_studies(path), path / "report.html"),
    "ranking": lambda path: write_ranking_report(make_ranking([FORMULA_LABEL, MARKUP_LABEL]), path),
    "signature": lambda path: write_ranking_report(make_signature_ranking(), path),
}


@pytest.fixture(scope="package")
def get_report_path(tmp_path_factory):
    """Return a function that gives the path of a report in WRITERS_BY_REPORT, written on first use."""

    @cache
    def write_report(name):
        WRITERS_BY_REPORT[name](directory := tmp_path_factory.mktemp(name))
        return directory / "report.html"

    return write_report


@pytest.fixture(scope="package")
def shared_page():
    """Yield a Chromium page and the list of its network requests, errors and warnings.

    The tests share it, since each new page starts processes. Playwright's event loop must end with the
    package, or a later asyncio.run fails.
    """
    if not (chromium := next(filter(None, map(shutil.which, CHROMIUM_EXECUTABLES)), None)):
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in DISABLED_FEATURES)]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page(permissions=["clipboard-read"], device_scale_factor=DEVICE_SCALE_FACTOR)
        page.set_default_timeout(TIMEOUT_MS)
        errors = []
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on(
            "console", lambda message: message.type in ("error", "warning") and errors.append(message.text)
        )
        page.on(
            "request",
            lambda request: request.url.startswith(("file:", "blob:")) or errors.append(request.url),
        )
        yield page, errors
        browser.close()


@pytest.fixture
def open_page(shared_page):
    """Yield a function that loads an HTML file. Any network request, error or warning fails the test."""
    page, errors = shared_page
    errors.clear()
    page.emulate_media(media="null")

    def open_file(path, fragment="", size=DESKTOP_SIZE):
        page.set_viewport_size(size)
        # With a new query, the file is loaded afresh even if it is already open.
        page.goto(f"{path.as_uri()}?{next(LOAD_COUNTER)}{fragment}")
        assert page.evaluate("[...document.querySelectorAll('main img')].every(image => image.naturalWidth)")
        return page

    yield open_file
    assert not errors


@pytest.fixture
def open_report(open_page, get_report_path):
    """Return a function like that of `open_page`, which takes a key of WRITERS_BY_REPORT."""
    return lambda name, *arguments, **options: open_page(get_report_path(name), *arguments, **options)
