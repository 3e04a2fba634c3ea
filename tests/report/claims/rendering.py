"""Render a report as text, and check claims against it."""

import html
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from report.report_content import read_page_text


def render_page(write_report):
    """Return the text of the page that `write_report(directory)` writes, with its legend and navigation."""
    with TemporaryDirectory() as directory:
        path = Path(directory) / "report.html"
        write_report(path.parent)
        attributes = re.findall(r'data-(?:sign|change|nav)="(.*?)"', path.read_text(encoding="utf-8"))
        text = " ".join([read_page_text(path), *map(html.unescape, attributes)])
    return re.sub(r" (?=[,.:;)])|(?<=\() ", "", text)  # a tag leaves a space before punctuation


def list_violated_claims(claims, texts_by_run):
    """Return a message for each phrase of `claims` that its true run lacks, or that its false run has."""
    violations = []
    for (true_run, false_run), phrases in claims.items():
        for phrase in phrases:
            if phrase not in texts_by_run[true_run]:
                violations.append(f"{true_run} lacks: {phrase}")
            if phrase in texts_by_run[false_run]:
                violations.append(f"{false_run} has: {phrase}")
    return violations
