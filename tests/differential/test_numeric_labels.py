"""How contrasts and rankings interpret the values and the name of a numeric --by column."""

import numpy as np
import pandas as pd
import pytest

import genewire

EXPRESSION = pd.DataFrame(np.random.default_rng(0).normal(size=(36, 20))).add_prefix("g")
NETWORK = pd.DataFrame({"regulator": "g0", "target": EXPRESSION.columns[1:8]})


def test_float_control_matches_its_label():
    doses = np.repeat([0.0, 0.5, 2.0], 12)
    assert genewire.contrast(EXPRESSION, doses, control=0.0).differences.design.control == "0"
    ranking = genewire.rank_regulators(EXPRESSION, doses, control=0.0, network=NETWORK)
    assert set(ranking.regulators().against) == {"0"}


@pytest.mark.parametrize(("name", "is_trend"), [("age", True), ("passage", True), ("lineage", False)])
def test_categorical_numbers_are_a_trend_only_under_the_name_of_a_quantity(name, is_trend):
    codes = pd.Series(np.repeat([0, 1, 2], 12), dtype="category", name=name)
    assert genewire.rank_regulators(EXPRESSION, codes, network=NETWORK).result.is_trend == is_trend
