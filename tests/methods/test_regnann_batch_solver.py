"""RegnANN's batch solver, against the paper's training step and the definition of its objective."""

import dataclasses

import jax
import numpy as np
import pytest
from helpers import fit_raw_scores, make_problem

from genewire._util.errors import GenewireError
from genewire.core.dataset import Size
from genewire.core.sparse_matrix import SparseExpression
from genewire.inference.resource_estimate import ResourceEstimate
from genewire.inference.run import Inference
from genewire.methods import configure_method
from genewire.methods.normalization import center_genes
from genewire.methods.regnann import full_batch, full_batch_training, knots
from genewire.methods.regnann.full_batch_training import jit_for_device
from genewire.methods.regnann.perceptron import State, Weights, apply_sgd_step

# Most tests share this shape, and so one compilation.
SAMPLE_COUNT = 60
GENE_COUNT = 70  # two batches of networks
WEIGHT_DECAY = 0.03


def simulate_values(seed=0):
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(SAMPLE_COUNT, 3)) @ rng.normal(size=(3, GENE_COUNT))
    return factors + rng.normal(size=factors.shape)


def fit_scores(values, **fields):
    return fit_raw_scores("regnann", make_problem(values, device="cpu", **fields), solver="batch")


def compute_statistics(values):
    """Return the statistics of gene 0's network."""
    input_genes = np.arange(full_batch_training.choose_batch_size(GENE_COUNT, "cpu"), dtype=np.int32)
    statistics = full_batch_training.compute_statistics(values, input_genes, jax.devices("cpu")[0])
    return knots.Statistics(*(np.asarray(array)[0] for array in statistics))


def test_statistics_give_loss_of_interpolated_outputs():
    values = 2 * simulate_values()
    assert np.abs(values[:, 0]).max() > knots.KNOTS[-1]
    outputs = np.random.default_rng(1).uniform(-1, 1, (len(knots.KNOTS), GENE_COUNT - 1))
    predictions = [
        np.sign(values[:, 0]) * np.interp(np.abs(values[:, 0]), [0, *knots.KNOTS], [0, *column])
        for column in outputs.T
    ]
    expected = (np.sum((predictions - values.T[1:]) ** 2) - np.sum(values[:, 1:] ** 2)) / 2 / SAMPLE_COUNT
    gram, cross_products = compute_statistics(values)
    loss = np.sum(outputs * (gram @ outputs / 2 - cross_products[:, 1:]))
    assert loss == pytest.approx(expected, rel=1e-5)
    assert not cross_products[:, 0].any()


@pytest.mark.parametrize("weight_decay", [1e-3, 0.03, 100])
def test_damped_inverse_matches_lapack(weight_decay):
    factors = np.random.default_rng(0).normal(size=(2, 8, 3))
    curvature = (factors[0] @ factors[0].T) @ (factors[1] @ factors[1].T)
    expected = np.linalg.inv(curvature + weight_decay * np.trace(curvature) * np.eye(8))
    inverse = full_batch.invert_damped_curvature(curvature.astype(np.float32), weight_decay)
    np.testing.assert_allclose(inverse, expected, atol=1e-3 * np.abs(expected).max())


def test_solution_is_stationary_under_paper_training_step():
    """With inputs at the knots, the mean of the paper's updates must cancel the penalty's gradient."""
    rng = np.random.default_rng(0)
    inputs = rng.choice([*knots.KNOTS[:5], *-knots.KNOTS[:5]], SAMPLE_COUNT)
    values = np.outer(np.tanh(1.2 * inputs) * np.abs(inputs) ** 0.1, rng.uniform(-0.8, 0.8, GENE_COUNT))
    values[:, 0] = inputs
    initial_hidden = np.array([0.05], np.float32)  # one unit has one optimum
    fit = jax.jit(full_batch.fit_network, static_argnums=3)
    factors = fit(compute_statistics(values), initial_hidden, 200, WEIGHT_DECAY)
    weights = Weights(factors.hidden, factors.activations.T @ factors.coefficients)
    learning_rates = np.float32(np.arange(GENE_COUNT) > 0)

    @jax.jit
    def compute_objective_descent(x, y):
        updated = apply_sgd_step(State(weights, weights), x, y, learning_rates, 0.0).current
        penalty_gradient = jax.grad(
            lambda w: WEIGHT_DECAY * (jax.lax.tanh(w.hidden * x) ** 2).sum() * (w.output**2).sum() / 2
        )(weights)
        return jax.tree.map(lambda new, old, g: new - old - g, updated, weights, penalty_gradient)

    descents = jax.vmap(compute_objective_descent)(np.float32(inputs), np.float32(values))
    assert 0.1 < abs(weights.hidden[0]) < 0.99 * full_batch.HIDDEN_WEIGHT_BOUND * np.mean(inputs**2) ** 0.5
    for descent in descents:
        assert np.abs(np.mean(descent, axis=0)).max() < 2e-3 * np.abs(descent).max()


def test_scores_follow_signed_associations_and_converge():
    values = center_genes(simulate_values())
    values[:, 5] = 0
    scores = fit_scores(values)
    assert not scores.diagonal().any() and not scores[5].any() and not scores[:, 5].any()
    covariances = values.T @ values * (1 - np.eye(GENE_COUNT))
    assert np.corrcoef(scores.ravel(), covariances.ravel())[0, 1] > 0.99
    longer_scores = fit_raw_scores(
        "regnann", make_problem(values, device="cpu"), solver="batch", iterations=200
    )
    np.testing.assert_allclose(scores, longer_scores, atol=0.03)


def test_scores_are_independent_of_blocks_and_cores():
    values = 0.2 * simulate_values()
    expected = fit_scores(values)
    blocks = [fit_scores(values, regulators=block) for block in np.array_split(np.arange(GENE_COUNT), 6)]
    np.testing.assert_array_equal(np.vstack(blocks), expected)
    fractions = []
    np.testing.assert_array_equal(fit_scores(values, cores=2, progress=fractions.append), expected)
    assert sum(fractions) == pytest.approx(1)


def test_sparse_values_match_dense_without_being_densified(monkeypatch):
    dataset = make_problem(np.log1p(np.random.default_rng(0).poisson(np.exp(simulate_values() / 2 - 1))))
    dataset = dataset.expression
    inference = Inference.from_settings("regnann", {"solver": "batch"}, device="cpu")
    [expected] = inference.fit([(dataset, 0)])
    read_dense = SparseExpression._read_dense

    def read_small_block(self, rows, columns):
        assert len(rows) < SAMPLE_COUNT / 4
        return read_dense(self, rows, columns)

    monkeypatch.setattr(SparseExpression, "_read_dense", read_small_block)
    monkeypatch.setattr(full_batch_training, "MAX_BLOCK_VALUES", 2000)  # 7 samples, so the last is padded
    [scores] = inference.fit(
        [(dataclasses.replace(dataset, values=SparseExpression.from_values(dataset.values)), 0)]
    )
    np.testing.assert_allclose(scores.matrix, expected.matrix, atol=3e-3)


def test_centered_default_does_not_score_skewed_genes_by_their_means():
    dataset = make_problem(
        np.random.default_rng(0).exponential(size=(SAMPLE_COUNT, GENE_COUNT)) ** 2
    ).expression
    median_scores = {}
    for normalization in (None, "rescale"):
        [scores] = Inference.from_settings("regnann", {"solver": "batch"}, normalization).fit([(dataset, 0)])
        median_scores[normalization] = np.median(np.abs(scores.matrix))
    assert median_scores[None] < 0.15 and median_scores["rescale"] > 0.6


def test_overflow_raises():
    with pytest.raises(GenewireError, match="overflowed"):
        fit_scores(simulate_values() * np.where(np.arange(GENE_COUNT) < 2, 1e300, 0.2))


def test_long_sgd_fit_names_batch_solver():
    estimate = ResourceEstimate(*configure_method("regnann", {}), Size(300, 4000, 4000), cores=2)
    assert "--set solver=batch" in str(estimate)
    with pytest.raises(GenewireError, match=r"solver=batch \(methods.regnann.solver in .* about \d+ s\."):
        estimate.check_resource_limits("pass --force")
    assert "solver" not in str(dataclasses.replace(estimate, size=Size(20, 20, 20)))


def test_cuda_lowering_has_only_full_precision_products_and_no_library_calls():
    statistics = knots.Statistics(np.zeros((4, 8, 8), np.float32), np.zeros((4, 8, 30), np.float32))
    traces = [
        jit_for_device(knots.accumulate_statistics, "gpu", 30).trace(
            statistics, np.zeros((9, 30), np.float32), np.arange(4), 1 / 9
        ),
        jit_for_device(full_batch.compute_scores, "gpu", 30, "weight_decay").trace(
            statistics, np.zeros((4, 5), np.float32), 10, WEIGHT_DECAY
        ),
    ]
    for trace in traces:
        module = trace.lower(lowering_platforms=("cuda",)).as_text()
        products = [line for line in module.splitlines() if "dot_general" in line]
        assert products and all("precision = [HIGHEST, HIGHEST]" in line for line in products)
        assert "custom_call" not in module
