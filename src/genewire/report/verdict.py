"""The verdict that opens every report: a headline, and paragraphs that may each qualify it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Paragraph(NamedTuple):
    """One finding of a run. The function that words it also decides whether it is a caveat."""

    lead: str  # shown in bold; may be empty
    text: str
    caveat: str = ""  # a clause that can follow "but" in the headline; empty if the finding is no warning
    items: Sequence[str] = ()  # a list that follows the text
    links: Sequence[tuple[str, str]] = ()  # the text and HTML id of each part of the page with the evidence


class Verdict(NamedTuple):
    """What the macro `render_verdict` shows."""

    headline: str
    paragraphs: list[Paragraph]
    is_warning: bool


def build_verdict(
    result: str, findings: Iterable[Paragraph | str | None], has_result: bool = True, confirmation: str = ""
) -> Verdict:
    """Return a verdict that is a warning if any finding has a caveat, or if `has_result` is false.

    Args:
        result: The headline, without a full stop.
        findings: In order of importance; the first caveat joins the headline. Empty ones are omitted.
        has_result: Whether the run found something. If not, the headline is `result` alone.
        confirmation: The text that follows `result` if the verdict is no warning.
    """
    paragraphs = [
        Paragraph("", finding) if isinstance(finding, str) else finding for finding in findings if finding
    ]
    caveats = [paragraph.caveat for paragraph in paragraphs if paragraph.caveat]
    if not has_result:
        return Verdict(f"{result}.", paragraphs, is_warning=True)
    if caveats:
        return Verdict(f"{result}, but {caveats[0]}.", paragraphs, is_warning=True)
    return Verdict(f"{result}{confirmation}.", paragraphs, is_warning=False)
