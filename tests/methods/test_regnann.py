"""RegnANN on a CPU, against a reference implementation."""

import dataclasses
import itertools
import signal
import threading

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import fit_raw_scores, make_problem

from genewire._util.errors import GenewireError
from genewire.core.dataset import Size
from genewire.methods.regnann import METHOD, cpu, estimate_gpu_seconds, scan, training
from genewire.methods.regnann.batches import assemble_batch, initialize_weights, split_into_batches
from genewire.methods.regnann.perceptron import State, Weights, apply_sgd_step
from genewire.methods.regnann.shapes import count_hidden_units
from genewire.parameters import resolve

for_grouped_and_single_networks = pytest.mark.parametrize("gene_count", [11, 160])
SETTINGS = resolve(METHOD.parameters, {"epochs": 20}, "regnann")


def make_correlated_problem(sample_count, gene_count, seed=0, **fields):
    rng = np.random.default_rng(seed)
    values = np.tanh(rng.normal(size=(sample_count, 2)) @ rng.normal(size=(2, gene_count)))
    return make_problem(values, device="cpu", **fields)


def train_reference_networks(problem, epochs, learning_rate, momentum):
    """Return the scores of textbook back-propagation in float64, with velocities and no padding."""
    values = problem.expression.values
    rows = []
    for gene in problem.regulators:
        hidden_weights, output_weights = initialize_weights(problem, gene)
        output_weights = np.delete(output_weights, gene, axis=1)
        hidden_velocity = output_velocity = 0
        for x, y in list(zip(values[:, gene], np.delete(values, gene, axis=1), strict=True)) * epochs:
            hidden = np.tanh(hidden_weights * x)
            output = np.tanh(hidden @ output_weights)
            error = (output - y) * (1 - output**2)
            hidden_velocity = (
                momentum * hidden_velocity - learning_rate * (output_weights @ error) * (1 - hidden**2) * x
            )
            output_velocity = momentum * output_velocity - learning_rate * np.outer(hidden, error)
            hidden_weights = hidden_weights + hidden_velocity
            output_weights = output_weights + output_velocity
        rows.append(np.insert(np.tanh(np.tanh(hidden_weights) @ output_weights), gene, 0))
    return np.array(rows)


@pytest.mark.parametrize("gene_count", [3, 11, 50, 100, 200, 1500])
def test_scores_match_float64_reference(gene_count):
    problem = make_correlated_problem(15, gene_count, regulators=np.array([0, gene_count - 1]))
    expected = train_reference_networks(problem, 100, 0.01, 0.1)
    assert np.abs(expected).max() > 0.02
    np.testing.assert_allclose(fit_raw_scores("regnann", problem, epochs=100), expected, atol=1e-4)


@for_grouped_and_single_networks
@pytest.mark.parametrize(
    ("epochs", "learning_rate", "momentum"), [(1, 0.3, 0.5), (7, 0.05, 0.0), (40, 0.005, 0.9)]
)
def test_scores_match_reference_for_other_settings_and_odd_step_counts(
    gene_count, epochs, learning_rate, momentum
):
    problem = make_correlated_problem(15, gene_count, regulators=np.array([2, 5]))
    scores = fit_raw_scores("regnann", problem, epochs=epochs, learning_rate=learning_rate, momentum=momentum)
    np.testing.assert_allclose(
        scores, train_reference_networks(problem, epochs, learning_rate, momentum), atol=1e-5
    )


@pytest.mark.parametrize("lane_count", [8, 16])
@pytest.mark.parametrize("gene_count", [5, 70, 227])
def test_scores_match_reference_for_each_vector_width(gene_count, lane_count, monkeypatch):
    monkeypatch.setattr(cpu, "LANE_COUNT", lane_count)
    problem = make_correlated_problem(7, gene_count, regulators=np.arange(gene_count)[-9:])
    np.testing.assert_allclose(
        training.train_networks([problem], 9, 0.05, 0.3)[0],
        train_reference_networks(problem, 9, 0.05, 0.3),
        atol=1e-5,
    )


@pytest.mark.parametrize("gene_count", [5, 20, 35, 70, 100, 112])
def test_scores_are_independent_of_position_in_group(gene_count):
    problem = make_correlated_problem(15, gene_count)
    group_size = cpu.build_strategy(gene_count).shape.network_count
    assert group_size > 1
    duplicate_problem = dataclasses.replace(problem, regulators=np.full(group_size, 2))
    assert len(np.unique(METHOD.fit(duplicate_problem, **SETTINGS), axis=0)) == 1


def test_scores_are_independent_of_jax_x64_mode():
    problem = make_correlated_problem(15, 11)
    expected = METHOD.fit(problem, **SETTINGS)
    jax.config.update("jax_enable_x64", True)  # the context manager would not reach the training threads
    try:
        np.testing.assert_array_equal(METHOD.fit(problem, **SETTINGS), expected)
    finally:
        jax.config.update("jax_enable_x64", False)


@pytest.mark.parametrize("gene_count", [7, 200, 4000])
def test_cpu_loop_compiles_to_one_single_threaded_kernel(gene_count):
    problems = [make_correlated_problem(5, gene_count, regulators=np.array([0]))]
    strategy = cpu.build_strategy(gene_count)
    arrays = assemble_batch(problems, split_into_batches(problems, strategy)[0], strategy.shape, 0.01, 0.1)
    program = strategy.advance.lower(*arrays, np.int32(0), 1).compile().as_text()
    assert "xla_cpu_small_call" in program and 'outer_dimension_partitions":["' not in program


def test_step_follows_negative_gradient_of_loss():
    rng = np.random.default_rng(1)
    weights = Weights(rng.normal(size=3), rng.normal(size=(3, 7)))
    x = 0.7
    y = rng.uniform(-1, 1, 7)

    def compute_loss(weights):
        return jnp.sum((jnp.tanh(jnp.tanh(weights.hidden * x) @ weights.output) - y) ** 2) / 2

    def apply_one_step(weights):
        return apply_sgd_step(State(weights, weights), x, y, 0.5, 0.1).current

    updated = jax.jit(apply_one_step)(weights)
    gradient = jax.jit(jax.grad(compute_loss))(weights)
    for updated_array, original, gradient_array in zip(updated, weights, gradient, strict=True):
        np.testing.assert_allclose(updated_array, original - 0.5 * np.asarray(gradient_array), atol=1e-6)


@for_grouped_and_single_networks
def test_scan_strategy_matches_cpu_strategy(gene_count):
    problems = [make_correlated_problem(15, gene_count, seed, regulators=np.arange(10)) for seed in range(2)]
    scan_scores = training.train_networks(problems, 100, 0.01, 0.1, scan.build_strategy(gene_count))
    np.testing.assert_allclose(scan_scores, training.train_networks(problems, 100, 0.01, 0.1), atol=1e-4)


@for_grouped_and_single_networks
def test_scores_are_independent_of_blocks_core_count_and_call_length(gene_count, monkeypatch):
    problem = make_correlated_problem(15, gene_count, regulators=np.arange(11))
    expected = METHOD.fit(problem, **SETTINGS)
    blocks = [
        dataclasses.replace(problem, regulators=regulators)
        for regulators in np.split(problem.regulators, [1, 6])
    ]
    np.testing.assert_array_equal(np.vstack([METHOD.fit(block, **SETTINGS) for block in blocks]), expected)
    monkeypatch.setattr(training, "CALL_SECONDS", 2e-5)
    np.testing.assert_array_equal(METHOD.fit(dataclasses.replace(problem, cores=3), **SETTINGS), expected)


@for_grouped_and_single_networks
def test_batch_fit_matches_separate_fits(gene_count):
    fractions_by_problem = [[] for _ in range(4)]
    problems = [
        dataclasses.replace(
            make_correlated_problem(15, gene_count, data_seed),
            regulators=np.arange(11),
            seed=seed,
            progress=fractions.append,
        )
        for (data_seed, seed), fractions in zip(
            [(0, 0), (1, 0), (0, 1), (0, 2)], fractions_by_problem, strict=True
        )
    ]
    batch_scores = METHOD.fit_batch(problems, **SETTINGS)
    assert [sum(fractions) for fractions in fractions_by_problem] == pytest.approx([1] * 4)
    np.testing.assert_array_equal(batch_scores, [METHOD.fit(problem, **SETTINGS) for problem in problems])
    assert not np.allclose(batch_scores[0], batch_scores[2])


def test_initial_weights_depend_on_gene_name():
    problem = make_correlated_problem(15, 11)
    gene_names = problem.expression.genes
    reversed_problem = dataclasses.replace(
        problem, expression=dataclasses.replace(problem.expression, genes=gene_names[::-1])
    )
    np.testing.assert_array_equal(
        initialize_weights(problem, 0).hidden, initialize_weights(reversed_problem, 10).hidden
    )
    assert not np.allclose(initialize_weights(problem, 0).hidden, initialize_weights(problem, 1).hidden)


def test_approximate_tanh_has_float32_accuracy():
    x = np.concatenate([np.linspace(0, 12, 100_000), np.logspace(-30, 30, 1000)]).astype(np.float32)
    inputs = np.concatenate([x, -x])
    np.testing.assert_allclose(jax.jit(cpu.approximate_tanh)(inputs), np.tanh(inputs, dtype=float), rtol=5e-7)


def test_hidden_unit_count_is_rounded_square_root():
    assert [count_hidden_units(gene_count) for gene_count in (3, 7, 8, 13, 14, 200)] == [1, 2, 3, 3, 4, 14]


def test_activation_and_repression_are_recovered():
    values = np.random.default_rng(2).uniform(-1, 1, (200, 5))
    values[:, 1] = values[:, 0]
    values[:, 2] = -values[:, 0]
    values[:, 4] = 0
    scores = fit_raw_scores("regnann", make_problem(values, device="cpu"), epochs=200)
    assert scores[0, 1] > 0.7 and scores[0, 2] < -0.7 and abs(scores[0, 3]) < 0.3
    assert not scores.diagonal().any()
    assert np.abs(scores[4]).max() < 0.03  # an input of 0 gives no gradient


def test_one_compilation_per_shape():
    fit_raw_scores("regnann", make_correlated_problem(9, 6), epochs=2)
    cache_size = cpu._advance._cache_size()
    other_problem = dataclasses.replace(make_correlated_problem(9, 6, 1), seed=5, regulators=np.array([3]))
    fit_raw_scores("regnann", other_problem, epochs=5, learning_rate=0.2, momentum=0.3)
    assert cpu._advance._cache_size() == cache_size


def test_sigint_stops_all_threads(request):
    # A shell's background job starts with the signal ignored, and would never stop training.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous_handler))
    report_counter = itertools.count()

    def interrupt(fraction):
        if next(report_counter) % 50 == 0:  # repeated: Python ignores an interrupt in a finaliser
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    thread_count = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        fit_raw_scores("regnann", make_correlated_problem(15, 11, cores=2, progress=interrupt), epochs=10**12)
    assert threading.active_count() == thread_count


def test_unequal_shapes_and_overflow_raise():
    with pytest.raises(GenewireError, match="equal numbers"):
        METHOD.fit_batch([make_correlated_problem(15, 11), make_correlated_problem(14, 11)], **SETTINGS)
    values = np.full((15, 11), 0.5)
    values[:, :2] = 1e30
    with pytest.raises(GenewireError, match="overflowed"):
        fit_raw_scores("regnann", make_problem(values, device="cpu"), epochs=5, learning_rate=1e30)


def test_time_estimates_increase_with_size_and_epochs():
    sizes = [Size(160, gene_count, gene_count) for gene_count in (10, 50, 200, 500, 2000)]
    for estimate_seconds in (
        lambda size, **parameters: METHOD.cost(size, **parameters).cpu_seconds,
        estimate_gpu_seconds,
    ):
        seconds = [estimate_seconds(size, **SETTINGS) for size in sizes]
        assert seconds == sorted(seconds)
        assert estimate_seconds(sizes[2], **{**SETTINGS, "epochs": 40}) > seconds[2]
