"""Labels that differ only in letter case are ambiguous in every column that groups the samples."""

import numpy as np
import pandas as pd
import pytest

import genewire
from genewire.preprocessing.sample_metadata import SampleMetadata

EXPRESSION = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 6))).add_prefix("gene")
MISTYPED_LABELS = ["WT", *["wt"] * 19, *["ko"] * 20]


@pytest.mark.parametrize(
    ("function", "keyword"),
    [(genewire.contrast, "by"), (genewire.infer, "replicate"), (genewire.infer, "regress_out")],
)
def test_labels_that_differ_only_in_case_are_rejected(function, keyword):
    with pytest.raises(genewire.GenewireError, match="'WT' and 'wt', which differ only in letter case"):
        function(EXPRESSION, samples=pd.DataFrame({"genotype": MISTYPED_LABELS}), **{keyword: "genotype"})


def test_spellings_of_a_missing_value_are_not_ambiguous():
    labels = ["nan", "NaN", "wt", "ko"]
    metadata = SampleMetadata({"genotype": labels}, ["a", "b", "c", "d"], has_sample_names=True)
    assert metadata.get_group_labels("--by", "genotype", complete=False) == labels
