import numpy as np
import pytest
from scipy import stats

from genewire.analysis.components import standardize_genes
from genewire.analysis.empirical_null import estimate_null_variance
from genewire.analysis.links import compute_global_null_p_value, find_likely_links
from genewire.analysis.pair_tests import compute_conservative_damped_p_values, compute_damped_p_values
from genewire.core.dataset import Dataset, generate_gene_names


def list_all_pairs(gene_count):
    return np.array(np.triu_indices(gene_count, 1))


def test_null_variance_is_robust_to_few_outliers():
    values = np.random.default_rng(0).normal(0, 3, 50_000)
    assert estimate_null_variance(values**2) == pytest.approx(9, rel=0.02)
    values[:500] = 1000
    assert estimate_null_variance(values**2) == pytest.approx(9, rel=0.07)


@pytest.mark.parametrize("replicate_count", [1, 3])
def test_damped_p_values_are_uniform_under_the_null_and_conservative_ones_larger(replicate_count):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, 150)).repeat(replicate_count, axis=0)
    values += rng.normal(0, 0.2, values.shape)
    standardized = standardize_genes(values)
    p_values = compute_damped_p_values(standardized, 150, list_all_pairs(150), rng)
    assert stats.kstest(p_values, "uniform").statistic < 0.02
    assert np.mean(p_values < 0.01) == pytest.approx(0.01, abs=0.005)
    conservative_p_values = compute_conservative_damped_p_values(standardized, 150, list_all_pairs(150), rng)
    assert (conservative_p_values >= p_values).all()


def test_likely_links_are_exactly_the_planted_ones(linked_dataset):
    assert find_likely_links(linked_dataset, list_all_pairs(12), 0).T.tolist() == [[0, 1], [2, 3]]
    assert compute_global_null_p_value(linked_dataset, list_all_pairs(12), 0) < 1e-6


@pytest.mark.parametrize("design", ["partial batch", "unequal responses", "spikes", "six samples twice"])
def test_global_null_holds_under_gene_specific_sample_structure(design):
    false_positive_count = 0
    rows = np.arange(48)
    for seed in range(20):
        rng = np.random.default_rng(seed)
        noise, effects = rng.normal(size=(2, 48, 80))
        values = {
            "partial batch": noise + 3 * effects[rows % 2] * (rng.random(80) < 0.3),
            "unequal responses": noise + effects[rows // 4] * rng.lognormal(0, 1, 80),
            "spikes": (effects[rows // 3] > 1.5) * 1.0,
            "six samples twice": effects[rows[:12] // 2],
        }[design]
        dataset = Dataset(values, generate_gene_names(80))
        false_positive_count += compute_global_null_p_value(dataset, list_all_pairs(80), seed) <= 0.05
    assert false_positive_count <= 2


@pytest.mark.parametrize("hub_count", [1, 4])
def test_global_null_is_rejected_for_hubs_but_not_for_an_equally_large_batch(hub_count):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 80))
    targets = np.arange(4, 4 + 18 * hub_count)
    regulated = values.copy()
    batched = values.copy()
    regulated[:, targets] += values[:, targets % hub_count]
    batched[150:, :24] += rng.normal(0, 3, 24)
    pairs = np.array([targets % hub_count, targets])
    assert compute_global_null_p_value(Dataset(regulated, generate_gene_names(80)), pairs, 0) < 1e-4
    assert (
        compute_global_null_p_value(Dataset(batched, generate_gene_names(80)), list_all_pairs(24), 0) > 0.05
    )
