"""The sentences that scripts compose, on runs where they are true and where they are false."""

import pytest
from report.claims.rendering import list_violated_claims
from report.claims.script_claims import CLAIMS, RUNS

pytestmark = pytest.mark.external


def test_claims_appear_only_where_they_are_true(open_report):
    texts = {}
    for report in dict.fromkeys(report for report, _ in RUNS.values()):
        page = open_report(report)
        texts |= {run: page.evaluate(script) for run, (name, script) in RUNS.items() if name == report}
    assert list_violated_claims(CLAIMS, texts) == []
