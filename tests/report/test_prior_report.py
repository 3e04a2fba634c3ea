"""The report of an analysis with a prior: each statement is also tested on a run where it is false."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from report.prior_content import make_prior_analysis
from report.report_content import format_verdict, make_assessment, read_page_text

from genewire.analysis.prior_validation import PriorCheck
from genewire.report.analysis_verdict import build_analysis_verdict

ACCURACY = {"aupr": 0.6, "aupr_degree": 0.2, "aupr_no_prior": 0.3}
ACCURACY |= {"regulator_aupr": 0.7, "regulator_aupr_no_prior": 0.4}


def build_prior_verdict(known_fraction=0.8, sample_count=80, known_edge_count=10, **accuracy):
    """Return the verdict of a run whose highest band of probabilities, of mean 0.8, has `known_fraction`."""
    base = make_assessment()
    calibration = pd.DataFrame({"low": [0, 0.7], "high": [0.1, 1], "probability": [0.05, 0.8]})
    assessment = replace(
        base,
        dataset=base.dataset.select_samples(np.arange(sample_count)),
        edges=base.edges.assign(known=base.edges.index < known_edge_count),
        calibrated=True,
        prior_check=PriorCheck(
            ACCURACY | accuracy, calibration.assign(known=[0.05, known_fraction], two_sd=0.05)
        ),
    )
    return build_analysis_verdict(assessment)


def test_verdict_without_caveats():
    verdict = build_prior_verdict()
    assert not verdict.is_warning and verdict.headline.endswith("judging by your prior and your data.")
    assert "no band of probabilities was clearly" in format_verdict(verdict)


@pytest.mark.parametrize(
    ("changes", "expected_headline", "expected_text"),
    [
        ({"sample_count": 16}, "on very few samples", "16 samples are too few"),
        ({"known_fraction": 0.5}, "too high", "from 0.7 to 1 were too high: they averaged 0.80, and 50%"),
        ({"known_fraction": 0.97}, "too low", "likelier than stated"),
        ({"regulator_aupr": 0.41}, "hardly improves", "adds little or nothing"),
        ({"aupr_degree": 0.59}, "predicts about as well", "known targets gives 0.59"),
        ({"known_edge_count": 10**6}, "no new edge", "no new edge"),
    ],
)
def test_each_caveat_makes_verdict_a_warning(changes, expected_headline, expected_text):
    verdict = build_prior_verdict(**changes)
    assert verdict.is_warning and expected_headline in verdict.headline
    assert expected_text in format_verdict(verdict)
    assert expected_text not in format_verdict(build_prior_verdict())


@pytest.mark.slow
def test_method_has_one_aupr_and_the_prior_another(tmp_path):
    analysis = make_prior_analysis().analysis
    analysis.write(tmp_path)
    text = read_page_text(tmp_path / "report.html")
    accuracy = {
        name: f"{scores.directed['aupr']:.3f}" for name, scores in analysis.assessment.accuracy.items()
    }
    assert accuracy["correlation"] != accuracy["control_no_prior"]
    assert f"Your prior with Correlation {accuracy['correlation']}" in text
    assert set(re.findall(r"(?<!with )Correlation (?:has an AUPR of )?(0\.\d{3})", text)) == {
        accuracy["control_no_prior"]
    }


@pytest.mark.slow
def test_result_files_contain_prior_selection_and_reference_status(tmp_path):
    analysis, _, _, truth = make_prior_analysis()
    analysis.write(tmp_path)
    edges = pd.read_table(tmp_path / "edges.tsv")
    table = pd.read_table(tmp_path / "regulons.decoupler.tsv")
    pd.testing.assert_frame_equal(table, analysis.regulons(), rtol=1e-5, check_dtype=False)
    members = edges[edges.known | edges.selected].merge(
        table, left_on=["regulator", "target"], right_on=["source", "target"]
    )
    assert len(members) == len(table) == sum(edges.known | edges.selected)
    assert (members.weight * members.sign >= 0).all()
    assert list(edges.in_reference == "yes") == list(
        (edges.regulator + edges.target).isin(truth.regulator + truth.target)
    )
