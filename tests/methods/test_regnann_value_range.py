import numpy as np
import pandas as pd
import pytest

import genewire
from genewire.methods.normalization import NORMALIZATIONS
from genewire.methods.regnann.value_range import check_value_range

NOISE = np.random.default_rng(0).normal(size=(20, 8))


@pytest.mark.parametrize("solver", ["sgd", "batch"])
@pytest.mark.parametrize("values", [NOISE + 8, NOISE * 30], ids=["not centred", "not scaled"])
def test_saturating_values_are_refused(values, solver):
    with pytest.raises(genewire.GenewireError, match=r"saturate.*--normalize centered"):
        genewire.infer(pd.DataFrame(values).add_prefix("gene"), "regnann", normalize="none", solver=solver)


@pytest.mark.parametrize("name", sorted(NORMALIZATIONS.keys() - {"none"}))
def test_every_normalization_is_within_range(name):
    assert check_value_range(NORMALIZATIONS[name](np.exp(3 * NOISE))) is None
