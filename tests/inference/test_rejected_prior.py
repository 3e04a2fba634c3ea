"""A prior that the data rejects changes no regulon and no activity."""

import numpy as np
import pandas as pd
import pytest
from regulons import simulate_regulons

import genewire
from genewire.report.regulons import build_target_table, serialize_regulons

FRAME, PRIOR = simulate_regulons(target_count=150)
SHUFFLED_PRIOR = PRIOR.assign(target=np.random.default_rng(0).permutation(PRIOR.target))
OPTIONS = {"regulators": sorted(set(PRIOR.regulator)), "cores": 1}


@pytest.mark.parametrize("top", [30, None])
def test_rejected_prior_does_not_change_network_regulons(tmp_path, top):
    baseline = genewire.infer(FRAME, **OPTIONS)
    rejected = genewire.infer(FRAME, prior=SHUFFLED_PRIOR, **OPTIONS)
    pd.testing.assert_frame_equal(rejected.regulons(top), baseline.regulons(top))
    for name, network in {"baseline": baseline, "rejected": rejected}.items():
        for suffix in ("gmt", "tsv", "h5"):
            network.write(tmp_path / f"{name}.{suffix}")
    assert (tmp_path / "rejected.gmt").read_bytes() == (tmp_path / "baseline.gmt").read_bytes()
    for suffix in ("tsv", "h5"):
        actual = genewire.activity(FRAME, tmp_path / f"rejected.{suffix}")
        expected = genewire.activity(FRAME, tmp_path / f"baseline.{suffix}")
        pd.testing.assert_frame_equal(actual, expected)


def test_supported_prior_is_included_in_regulons():
    members = genewire.infer(FRAME, prior=PRIOR, **OPTIONS).regulons().rename(columns={"source": "regulator"})
    assert len(members.merge(PRIOR)) == len(PRIOR)


@pytest.mark.slow
def test_rejected_prior_does_not_change_analysis_or_report_regulons():
    frame = simulate_regulons(target_count=150, noise_sd=0.3)[0]
    baseline = genewire.analyze(frame, **OPTIONS)
    rejected = genewire.analyze(frame, prior=SHUFFLED_PRIOR, **OPTIONS)
    assert len(baseline.regulons()) > 50
    pd.testing.assert_frame_equal(rejected.regulons(), baseline.regulons())
    pd.testing.assert_frame_equal(rejected.activity(), baseline.activity())
    actual, expected = (
        serialize_regulons(build_target_table(analysis), build_target_table(analysis), analysis.dataset)
        for analysis in (rejected.assessment, baseline.assessment)
    )
    assert actual == expected
