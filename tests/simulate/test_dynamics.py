import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import expit

from genewire.simulate.base import build_graph
from genewire.simulate.integration import integrate_rk4
from genewire.simulate.kinetics import draw_system


def test_constants_follow_netsim_distributions():
    system = draw_system(
        build_graph(np.zeros((10, 10), dtype=int)), np.random.default_rng(0), copy_count=1000
    )
    for values, mean, standard_deviation in [
        (system.rate, 1, 0.1),
        (system.steepness, 10, 0.2),
        (system.threshold, 0.5, 0.01),
    ]:
        assert [values.mean(), values.std()] == pytest.approx(
            [mean, standard_deviation], abs=0.05 * standard_deviation
        )


def test_unregulated_gene_decays_exponentially_to_its_basal_level():
    rng = np.random.default_rng(0)
    system = draw_system(build_graph(np.zeros((5, 5), dtype=int)), rng)
    initial_levels = rng.random((5, 3))
    basal_levels = expit(-system.steepness * system.threshold)
    expected = basal_levels + (initial_levels - basal_levels) * np.exp(-system.rate * 1.23)
    np.testing.assert_allclose(
        integrate_rk4(system.compute_derivative, initial_levels, 1.23), expected, atol=1e-6
    )


def test_run_is_independent_of_its_batch(modular_adjacency):
    rng = np.random.default_rng(0)
    system = draw_system(build_graph(modular_adjacency), rng)
    initial_levels = rng.random((len(modular_adjacency), 4))
    np.testing.assert_allclose(
        integrate_rk4(system.compute_derivative, initial_levels[:, 2:3], 5),
        integrate_rk4(system.compute_derivative, initial_levels, 5)[:, 2:3],
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("time_point_count", [2, 50, 51])
def test_time_courses_agree_with_scipy(simulate, modular_adjacency, seed, time_point_count):
    dataset = simulate("time_course", modular_adjacency, time_point_count, seed)
    system = draw_system(build_graph(modular_adjacency), np.random.default_rng(seed))
    rate = system.rate[:, 0]
    steepness = system.steepness[:, 0]
    threshold = system.threshold[:, 0]

    def compute_derivative(_, x):
        return rate * (expit(steepness * (system.rules.evaluate(x[:, None])[:, 0] - threshold)) - x)

    reference = solve_ivp(
        compute_derivative, (0, 5), dataset.values[0], t_eval=dataset.timeline.times, rtol=1e-8, atol=1e-9
    )
    np.testing.assert_allclose(dataset.values, reference.y.T, atol=1e-3)
