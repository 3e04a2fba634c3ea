import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import zscore

from genewire._util.errors import GenewireError
from genewire.core.dataset import Size, generate_gene_names
from genewire.inference import resource_estimate
from genewire.inference.run import Inference
from genewire.methods import BUILTIN_METHOD_NAMES, configure_method
from genewire.methods.base import evaluate_flag
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions
from genewire.stats.redundancy import compute_redundancy


def build_estimate(method, size):
    inference = Inference.from_settings(method, {})
    return resource_estimate.ResourceEstimate(inference.method, inference.parameters, size, cores=2)


def test_multi_day_fit_is_refused_with_feasible_sizes():
    estimate = build_estimate("regnann", Size(278, 3923, 3923))
    with pytest.raises(
        GenewireError, match=r"would take about \d+ days.*GPU.*cluster.*pass --force"
    ) as error:
        estimate.check_resource_limits("pass --force")
    regulator_count = int(re.search(r"list of (\d+) reg", str(error.value))[1])
    gene_count = int(re.search(r"the (\d+) most", str(error.value))[1])
    for size in (Size(278, 3923, regulator_count), Size(278, gene_count, gene_count)):
        assert 2400 < replace(estimate, size=size).seconds <= 3700


@pytest.mark.parametrize("method", BUILTIN_METHOD_NAMES)
def test_cost_increases_with_gene_and_regulator_counts(method):
    small = build_estimate(method, Size(500, 100, 100))
    medium = build_estimate(method, Size(500, 5000, 200))
    large = build_estimate(method, Size(500, 5000, 5000))
    assert 0 < small.seconds < medium.seconds < large.seconds
    assert 0 < small.memory_mb <= medium.memory_mb <= large.memory_mb


@pytest.mark.parametrize("method", BUILTIN_METHOD_NAMES)
def test_memory_estimate_includes_input_unless_streaming(method):
    method_record, parameters = configure_method(method, {})
    memory_mb = method_record.cost(Size(100_000, 2000, 10), **parameters).memory_mb
    assert (memory_mb >= 4e-6 * 100_000 * 2000) != evaluate_flag(method_record.supports_streaming, parameters)


def test_weave_estimate_is_lower_without_redundancy():
    rng = np.random.default_rng(0)
    independent_values = rng.normal(size=(50, 3000))
    correlated_values = independent_values + rng.normal(size=(50, 1)) * rng.normal(0, 0.5, 3000)
    inference = Inference.from_settings("weave", {})
    options = DataOptions(regulators=generate_gene_names(3000)[:100])
    independent = load_dataset(independent_values, options)
    correlated = load_dataset(correlated_values, options)
    assert (
        3 * inference.estimate_resources(independent).seconds
        < inference.estimate_resources(correlated).seconds
    )
    eigenvalues = np.linalg.svd(zscore(correlated_values), compute_uv=False) ** 2 / 50
    assert correlated.redundancy == pytest.approx(compute_redundancy(eigenvalues, 50), rel=0.2)
