from dataclasses import replace

import numpy as np
import pytest

from genewire.analysis.instability import compute_overlap
from genewire.core.dataset import Dataset, generate_gene_names
from genewire.inference.run import Inference


@pytest.mark.parametrize("method", ["weave", "clr", "aracne", "mrnet", "correlation", "partial_correlation"])
@pytest.mark.parametrize(("sample_count", "regulator_count"), [(30, 150), (400, 150), (400, 20)])
def test_single_precision_finds_same_strongest_pairs(method, sample_count, regulator_count):
    rng = np.random.default_rng(0)
    values = 1e4 + rng.normal(size=(sample_count, 150))
    values += rng.normal(size=(sample_count, 3)) @ rng.normal(size=(3, 150))
    values[:, 7] = 1  # constant, as a gene can be in a subsample
    dataset = Dataset(values, generate_gene_names(150), regulators=np.arange(regulator_count))
    inference = Inference.from_settings(method, {}, cores=1)
    [double_scores] = inference.fit([(dataset, 0)])
    [single_scores] = replace(inference, precision=np.float32).fit([(dataset, 0)])
    expected_keys, expected_strengths = double_scores.find_strongest_pairs(150)
    actual_keys, actual_strengths = single_scores.find_strongest_pairs(150)
    assert np.isfinite(single_scores.matrix).all()
    assert compute_overlap(expected_keys, actual_keys) >= 0.99
    np.testing.assert_allclose(actual_strengths[:20], expected_strengths[:20], rtol=2e-3)
