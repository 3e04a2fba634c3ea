"""A small real analysis with a prior and a reference, for the tests of its report."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import pandas as pd
from regulons import simulate_regulons, split_prior
from report.report_content import remove_slow_plots

import genewire


class PriorAnalysis(NamedTuple):
    analysis: genewire.Analysis
    frame: pd.DataFrame
    sheet: pd.DataFrame
    truth: pd.DataFrame


@cache
def make_prior_analysis():
    """Return an analysis of 40 samples, in which TF03 is most active in the tissue "seed"."""
    frame, truth = simulate_regulons(regulator_count=6, target_count=90, sample_count=40, noise_sd=1)
    frame.index = [f"s{number}" for number in range(40)]
    frame.loc["s30":, truth.query("regulator == 'TF03' and sign > 0").target] += 3
    sheet = pd.DataFrame({"tissue": ["leaf"] * 15 + ["root"] * 15 + ["seed"] * 10}, frame.index)
    options = {"regulators": list(frame)[:6], "prior": split_prior(truth)[0], "reference": truth, "cores": 1}
    analysis = genewire.analyze(frame, "correlation", samples=sheet, **options)
    return PriorAnalysis(
        replace(analysis, assessment=remove_slow_plots(analysis.assessment)), frame, sheet, truth
    )
