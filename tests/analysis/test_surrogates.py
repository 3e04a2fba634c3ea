import numpy as np
import pytest
from helpers import measure_peak_bytes

from genewire.analysis.components import compute_components, standardize_genes
from genewire.analysis.surrogates import SurrogateGenerator, draw_row_permutation
from genewire.core.dataset import Dataset, Timeline, generate_gene_names

NO_LINKS = np.empty((2, 0), int)


def permute_second_half(values, links=NO_LINKS, seed=0):
    """Return the values of a surrogate in which the second half of the genes is permuted."""
    gene_count = values.shape[1]
    generator = SurrogateGenerator(Dataset(values, generate_gene_names(gene_count)), links)
    return generator.generate_surrogate(
        np.arange(gene_count) >= gene_count // 2, np.random.default_rng(seed)
    ).values


def compute_cross_correlations(values):
    half = values.shape[1] // 2
    return np.corrcoef(values.T)[:half, half:]


@pytest.mark.parametrize("shape", [(30, 8), (8, 30)])
def test_principal_axes_match_the_singular_value_decomposition(shape):
    standardized = standardize_genes(np.random.default_rng(0).normal(1e6, 1, shape))
    variances, axes = compute_components(standardized)
    _, singular_values, expected = np.linalg.svd(standardized, full_matrices=False)
    assert len(axes) == min(shape[0] - 1, shape[1])
    assert variances == pytest.approx(singular_values[: len(axes)] ** 2, rel=1e-3)
    assert np.abs(np.vecdot(axes, expected[: len(axes)])) == pytest.approx(1, rel=1e-3)


def test_surrogate_preserves_the_values_of_each_gene():
    values = np.random.default_rng(0).poisson(0.5, (40, 30)).astype(float)
    surrogate = permute_second_half(values)
    assert (surrogate[:, :15] == values[:, :15]).all()
    assert (surrogate[:, 15:] != values[:, 15:]).any(axis=0).all()
    assert (np.sort(surrogate, axis=0) == np.sort(values, axis=0)).all()


@pytest.mark.parametrize(("sample_count", "gene_count"), [(60, 200), (300, 80)])
@pytest.mark.parametrize("group_count", [2, 6, 20])
def test_surrogate_preserves_the_null_variance_of_undeclared_groups(sample_count, gene_count, group_count):
    rng = np.random.default_rng(0)
    values = 2 * rng.normal(size=(group_count, gene_count))[np.arange(sample_count) % group_count]
    values += rng.normal(size=values.shape)
    assert compute_cross_correlations(values).var() > 1.5 / sample_count
    assert compute_cross_correlations(permute_second_half(values)).var() == pytest.approx(
        compute_cross_correlations(values).var(), rel=0.2
    )


def test_surrogate_removes_links_between_the_halves():
    values = np.random.default_rng(0).normal(size=(400, 12))
    values[:, 6:] += 2 * values[:, :6]
    surrogate = permute_second_half(values, np.arange(12).reshape(2, 6))
    assert compute_cross_correlations(surrogate).std() == pytest.approx(400**-0.5, rel=0.4)


def test_surrogate_preserves_links_among_permuted_genes():
    values = np.random.default_rng(0).normal(size=(100, 40))
    values[:, 39] += values[:, 38]
    expected = np.corrcoef(values[:, 38:].T)[0, 1]
    actual = np.corrcoef(permute_second_half(values)[:, 38:].T)[0, 1]
    assert abs(actual) == pytest.approx(expected, abs=0.05)


def test_time_series_is_permuted_in_blocks_in_any_row_order():
    times = np.random.default_rng(0).permutation(100)
    dataset = Dataset(np.zeros((100, 2)), generate_gene_names(2), Timeline(times * 1.0, times * 0))
    source = times[draw_row_permutation(dataset, np.random.default_rng(0))][np.argsort(times)]
    assert sorted(source) == list(range(100)) != source.tolist()
    assert (np.diff(source.reshape(10, 10)) == 1).all()


def test_surrogate_memory_is_linear_in_the_sample_count():
    values = np.random.default_rng(0).normal(size=(20_000, 10))
    assert measure_peak_bytes(lambda: permute_second_half(values)) < 8 * values.nbytes
