"""Each claim is in the report of a run where it is true, and not in that of a run where it is false.

A module of claims has `RUNS`, by name, and `CLAIMS`: phrases by the names of the true and the false run.
The claims of the pages' scripts are evaluated by browser/test_claims.py.
"""

import re

import pytest
from report.claims import analysis_claims, contrast_claims, ranking_claims, script_claims, studies_claims
from report.claims.rendering import list_violated_claims
from report.claims.sources import (
    Wording,
    find_python_wordings,
    find_script_wordings,
    find_template_wordings,
    find_uncovered,
    find_wordings,
)

RENDERED_MODULES = [analysis_claims, contrast_claims, ranking_claims, studies_claims]


def list_phrases():
    modules = [*RENDERED_MODULES, script_claims]
    return [phrase for module in modules for phrases in module.CLAIMS.values() for phrase in phrases]


@pytest.mark.parametrize("module", RENDERED_MODULES, ids=lambda module: module.__name__.split(".")[-1])
def test_claims_appear_only_where_they_are_true(module):
    texts = {run: render() for run, render in module.RUNS.items()}
    assert list_violated_claims(module.CLAIMS, texts) == []
    assert (
        re.findall(r"\w+[a-z]\.[A-Z]\w*", " ".join(texts.values())) == []
    )  # sentences without a space between


def test_every_data_dependent_wording_has_a_claim():
    """If this fails, add a true and a false run for the wording to its report's module, and quote it."""
    assert find_uncovered(find_wordings(), list_phrases()) == []


@pytest.mark.parametrize(
    ("find", "source"),
    [
        (find_python_wordings, 'a = "shown in every run"\nif b:\n    a = "all edges are stable"'),
        (find_python_wordings, 'def f():\n    "Docstring of f here."\n    return f"{n} edges are stable"'),
        (find_template_wordings, "shown in every run {% if b %}all <b>edges are stable</b>{% endif %}"),
        (find_template_wordings, '{{ "all edges are stable" if b }}'),
        (find_script_wordings, "function describeEdge(n) {\n  return `${n} edges are stable`;\n}"),
    ],
)
def test_wording_without_a_claim_is_detected(find, source):
    wordings = [Wording(*wording) for wording in find(source)]
    assert len(find_uncovered(wordings, ["another phrase of the report"])) == 1
    assert find_uncovered(wordings, ["3 edges are stable"]) == []


def test_violated_claims_are_detected():
    claims = {("a", "b"): ["only a", "both", "neither"]}
    violations = list_violated_claims(claims, {"a": "only a, both", "b": "both"})
    assert violations == ["b has: both", "a lacks: neither"]
