"""The methods paragraph of the studies' report."""

import pytest
import yaml
from helpers import ROOT, make_plan

ESTIMATOR_SWEEP = {
    "vary": "methods.clr.estimator",
    "values": ["pearson", "empirical"],
    "normalizations": "none",
}


def build_methods_text(*overrides):
    [report_job] = make_plan(*overrides).get_jobs("study_report")
    return " ".join(report_job.settings["paragraphs"])


@pytest.mark.parametrize(
    ("overrides", "expected_text"),
    [
        ({"thresholds": {"clr": 0.25}}, "score exceeds 0.25"),
        ({"thresholds": {"reveal": {"top_per_gene": 2}}}, "the best 2 × genes pairs"),
        ({"seed": 77}, "seed 77"),
        ({"replicates": 4}, "4 replicates"),
        ({"studies": {"fig3": {"profiles": [6, 7]}}}, "6 and 7 profiles"),
        ({"studies": {"table8": {"agreement": 0.6}}}, "60%"),
        ({"simulators": {"slc": {"noise": 0.5}}}, "noise = 0.5"),
        ({"topologies": {"barabasi": {"power": 2}}}, "power = 2"),
        ({"methods": {"fuzzy_mean": {"lag": 3}}}, "lag = 3"),
        ({"methods": {"clr": {"estimator": "empirical"}}}, "discretization = equal_frequency"),
        ({"studies": {"fig4": ESTIMATOR_SWEEP}}, "discretization = equal_frequency"),
        ({"compare": ["consensus"]}, "Schäfer and Strimmer"),
    ],
)
def test_methods_text_reflects_config_change(overrides, expected_text):
    assert expected_text not in build_methods_text()
    assert expected_text in build_methods_text(overrides)


def test_methods_text_cites_once_and_omits_ineffective_parameters():
    text = build_methods_text(yaml.safe_load((ROOT / "config/paper.yaml").read_bytes()))
    assert text.count("Badaloni") == text.count("Song, Kolar") == 1
    assert "diagonal as true negatives" in text
    assert not [name for name in ("bandwidth", "pool_times", "discretization", "strength") if name in text]
