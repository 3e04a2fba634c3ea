"""The statistics of perturbation responses: against least squares, and on data with a known null."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from genewire.analysis.response_tests import compute_q_values
from genewire.core.dataset import Dataset, generate_gene_names
from genewire.inference.fold_changes import compute_log2_fold_changes
from genewire.inference.response_model import ResponseModel
from genewire.inference.responses import VARIANCE_FLOOR, compute_responses


def build_dataset(values, labels, **fields):
    """`labels` has 1 + the column of each sample's knocked-out gene, or 0 for a control."""
    return Dataset(
        values, generate_gene_names(values.shape[1]), perturbed=-np.asarray(labels, int)[:, None], **fields
    )


def find_significant(values, labels, **fields):
    dataset = build_dataset(values, labels, **fields)
    return compute_q_values(compute_responses(dataset), dataset, np.random.default_rng(0)) <= 0.05


def test_responses_follow_students_t():
    values = np.random.default_rng(0).normal(size=(2000, 30))
    is_treated = np.arange(2000) < 500
    values[is_treated, 1:4] -= 0.5
    responses = compute_responses(build_dataset(values, is_treated))
    controls = values[~is_treated]
    np.testing.assert_allclose(responses.changes[0], controls.mean(axis=0) - values[is_treated].mean(axis=0))
    ratios = (
        responses.z_scores[0, 1:] * responses.inflation / stats.ttest_ind(controls, values[is_treated])[0][1:]
    )
    np.testing.assert_allclose(ratios, 1 / np.sqrt(1 + VARIANCE_FLOOR), rtol=0.03)


def test_regressed_values_give_the_joint_least_squares_fit():
    values = np.random.default_rng(0).normal(size=(12, 20))
    is_treated = np.arange(12) < 5
    batches = np.array([1, 1, 1, 1, 0, 1, 0, 0, 0, 0, 0, 0])
    basis = stats.zscore(batches)[:, None] / np.sqrt(12)
    dataset = build_dataset(values - basis @ (basis.T @ values), is_treated, covariates=basis)
    design = np.column_stack([is_treated, np.ones(12), batches])
    responses = compute_responses(dataset)
    np.testing.assert_allclose(responses.changes[0, 1:], -np.linalg.lstsq(design, values)[0][0, 1:])
    assert responses.standard_errors[0] ** 2 == pytest.approx(np.linalg.inv(design.T @ design)[0, 0])
    assert ResponseModel(dataset).degrees_of_freedom == 12 - 3


def test_block_size_does_not_change_responses(monkeypatch):
    dataset = build_dataset(np.random.default_rng(0).normal(size=(60, 25)), np.arange(60) // 3)
    expected = compute_responses(dataset)
    monkeypatch.setattr("genewire.inference.response_model.BLOCK_VALUE_COUNT", 60 * 4)
    for actual_field, expected_field in zip(compute_responses(dataset), expected, strict=True):
        np.testing.assert_allclose(actual_field, expected_field)


@pytest.mark.parametrize("scale", ["counts", "log1p", "log2(1 + x)", "unlogged", "log2"])
@pytest.mark.parametrize("direction", [-1, 1])
def test_log2_fold_change_is_the_ratio_of_means(scale, direction):
    is_treated = np.arange(4000) < 1000
    means = np.full((4000, 100), 0.8)
    means[is_treated, 1:4] *= [2, 0.25, 0.75]
    counts = np.random.default_rng(0).poisson(means)
    normalized = 80 * counts / counts.sum(axis=1, keepdims=True)
    values = {
        "counts": np.log2(1 + counts),
        "log1p": np.log1p(normalized),
        "log2(1 + x)": np.log2(1 + normalized),
        "unlogged": 100.0 * counts,
        "log2": np.log2(means) + 5,
    }[scale]
    dataset = build_dataset(values, -direction * is_treated)
    if scale == "counts":
        dataset = replace(dataset, size_factors=np.ones(4000))
    np.testing.assert_allclose(compute_log2_fold_changes(dataset)[0, [1, 2, 4]], [1, -2, 0], atol=0.2)


def test_effect_shared_by_most_of_a_large_screen_is_significant():
    labels = np.repeat(np.arange(51), 10)
    values = np.random.default_rng(0).normal(size=(510, 100))
    values[labels > 10, -1] -= 5
    is_significant = find_significant(values, labels)
    np.testing.assert_array_equal(is_significant[:, -1], np.arange(1, 51) > 10)


@pytest.mark.parametrize("noise", ["normal", "heavy tails", "low counts", "cultures"])
@pytest.mark.parametrize("labels", [np.arange(60) + 1, np.arange(60) // 3], ids=["single", "replicates"])
def test_independent_genes_seldom_respond(noise, labels):
    false_positive_count = 0
    for rng in map(np.random.default_rng, range(20)):
        values = {
            "normal": rng.normal(size=(60, 80)) * rng.lognormal(0, 0.5, 80),
            "heavy tails": rng.standard_t(4, (60, 80)),
            "low counts": np.log1p(rng.poisson(rng.lognormal(0, 1.5, 80), (60, 80))),
            "cultures": rng.normal(size=(20, 80)).repeat(3, axis=0) + rng.normal(0, 0.3, (60, 80)),
        }[noise]
        false_positive_count += find_significant(values, labels).any()
    assert false_positive_count <= 1


def test_hidden_batch_is_no_response_and_hides_none():
    false_positive_count = 0
    for rng in map(np.random.default_rng, range(20)):
        is_in_batch = np.arange(600) < 200
        values = rng.normal(size=(600, 150))
        values[is_in_batch, 10:25] += rng.normal(0, 1.5, 15)
        is_treated = rng.random(600) < np.where(is_in_batch, 0.4, 0.04)
        false_positive_count += find_significant(values, is_treated).any()
        values[is_treated, 1] -= 1.5
        assert find_significant(values, is_treated)[0, 1]
    assert false_positive_count <= 1


def test_response_along_a_natural_factor_is_significant_beyond_its_range():
    rng = np.random.default_rng(0)
    is_treated = np.arange(300) < 50
    values = rng.normal(size=(300, 150))
    values[:, 10:20] += (rng.normal(size=300) - 8 * is_treated)[:, None]
    assert find_significant(values, is_treated)[0, 10:20].all()


def test_single_samples_need_their_own_levels_to_confirm_the_labels():
    false_positive_count = 0
    labels = np.arange(20) + 1
    for rng in map(np.random.default_rng, range(20)):
        values = rng.normal(size=(20, 200))
        values[np.arange(20), 100 + np.arange(20)] += 25  # each sample is unusual in some gene
        false_positive_count += find_significant(values, labels).any()
        values[np.arange(20), np.arange(20)] -= 6
        assert find_significant(values, labels)[:, 100:120].diagonal().all()
    assert false_positive_count <= 1


def test_large_unreplicated_screen_with_inert_perturbations_needs_no_own_levels():
    values = np.random.default_rng(0).normal(size=(40, 200))
    values[np.arange(8), 100 + np.arange(8)] += 25
    is_significant = find_significant(values, np.arange(40) + 1)
    assert is_significant[:8, 100:108].diagonal().all()
    assert is_significant.sum() <= 9
