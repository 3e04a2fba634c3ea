"""Small real contrasts, for the tests of their report."""

from functools import cache

import numpy as np
import pandas as pd

import genewire

MUTANT_LABEL = "<b>ko</b>"
GROUP_SIZE = 100


@cache
def make_contrast(has_donors=False):
    """Return a contrast of two mutants with "wild", in which g0 regulates g1 to g4.

    MUTANT_LABEL keeps only the edge to g1. In the group "silent", g0 is not expressed.
    """
    values = np.random.default_rng(0).normal(size=(3, GROUP_SIZE, 20))
    values[0, :, 1:5] += 2 * values[0, :, :1]
    values[1, :, 1] += 2 * values[1, :, 0]
    values[2, :, 0] = 0
    return genewire.contrast(
        pd.DataFrame(np.vstack(values)).add_prefix("g"),
        by=np.repeat(["wild", MUTANT_LABEL, "silent"], GROUP_SIZE),
        control="wild",
        regulators=["g0", "g9"],
        replicate=np.tile(list("abcde"), 3 * GROUP_SIZE // 5) if has_donors else None,
    )
