"""Made-up results of a regulator ranking, of any size, for the tests of its report."""

from dataclasses import replace

import numpy as np
import pandas as pd

from genewire.core.dataset import Dataset
from genewire.differential.ranking.result import Comparison, RankingResult

MARKUP_LABEL = "</script><b>ko</b>"
FORMULA_LABEL = "=1+1"
DONORS = ["ann", "bob", "cy"]


def make_ranking(groups, regulator_count=30, target_count=5):
    """Return a paired ranking of `groups` against "wt". Group i selects TFi, and TF0 is not expressed.

    Each group's last regulator has no direction.
    """
    rng = np.random.default_rng(0)
    names = np.array([f"TF{index}" for index in range(regulator_count)])
    ranks = np.arange(1, regulator_count + 1)
    tables = []
    for index, group in enumerate(groups):
        effects = rng.normal(size=regulator_count)
        ordered_names = np.roll(names, -index)
        q_values = np.where(ranks == 1, 1e-4, 0.8)
        columns = {
            **{"regulator": ordered_names, "group": group, "rank": ranks, "score": 9 / ranks},
            **{
                "effect": effects,
                "direction": np.select([ranks == regulator_count, effects > 0], ["", "up"], "down"),
            },
            **{"p_value": q_values / 10, "q_value": q_values, "selected": ranks == 1, "specificity": 0.5},
            "expressed": pd.array(ordered_names != "TF0", "boolean"),
            **{"log2_fold_change": effects, "leading_targets": "g0, g1, g2", "against": "wt"},
        }
        tables.append(pd.DataFrame(columns))
    regulators = pd.concat(tables, ignore_index=True)
    genes = [f"g{index}" for index in range(target_count)]
    targets = regulators.loc[regulators["rank"] <= 20, ["regulator", "group"]].merge(
        pd.DataFrame({"target": genes, "log2_fold_change": 1.5, "sign": 1, "evidence": "literature, motif"}),
        how="cross",
    )
    units = pd.MultiIndex.from_product([["wt", *groups], DONORS], names=["group", "replicate"]).to_frame(
        False
    )
    units = units.assign(name=units.group + "_" + units.replicate, within="", sample_count=1)
    return RankingResult(
        "made_up",
        regulators,
        targets,
        tuple(Comparison(group, "wt", "", 3, 3, is_paired=True, is_tested=True) for group in groups),
        notes=(),
        max_q=0.05,
        organism="human",
        by="genotype",
        control="wt",
        replicate="donor",
        units=units,
        activity=pd.DataFrame(rng.normal(size=(len(units), regulator_count)), columns=names),
        dataset=Dataset(np.zeros((len(units), target_count)), genes, samples=units["name"].tolist()),
        sample_groups=tuple(units.group),
    )


def make_signature_ranking():
    """Return the ranking of a signature, which has no samples and no q-values."""
    result = make_ranking(["signature"])
    return replace(
        result,
        regulators=result.regulators.assign(q_value=np.nan, selected=False),
        comparisons=(Comparison("signature", ""),),
        **{"by": "", "control": None, "units": None, "activity": None, "dataset": None},
    )
