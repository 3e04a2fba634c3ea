import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit

from genewire._util.errors import GenewireError
from genewire.simulate import SIMULATORS, ges, get_simulator
from genewire.simulate.base import adjacency_of, build_graph
from genewire.simulate.graphs import build_effective_graph
from genewire.simulate.kinetics import draw_system

# Gene 0 inhibits 1, which activates 2, which inhibits 3. In the steady state they are off, on, on, off.
CHAIN = np.diag([-1, 1, -1], k=1)
STEADY_STATE_PARAMETERS = {"directed": True, "redraw": False, "duration": 30}


@pytest.mark.parametrize("name", SIMULATORS)
def test_seed_determines_profiles(simulate, modular_adjacency, name):
    first = simulate(name, modular_adjacency, 7, seed=1)
    same_seed = simulate(name, modular_adjacency, 7, seed=1)
    other_seed = simulate(name, modular_adjacency, 7, seed=2)
    assert first.values.shape == (7, len(first.genes)) == (7, len(modular_adjacency))
    assert first.values.tobytes() == same_seed.values.tobytes() != other_seed.values.tobytes()
    assert (first.timeline is not None) == (name == "time_course")


@pytest.mark.parametrize("name", SIMULATORS)
def test_noise_is_added_to_the_same_true_levels(simulate, modular_adjacency, name):
    errors = (
        simulate(name, modular_adjacency, 200, noise=0.1).values
        - simulate(name, modular_adjacency, 200).values
    )
    assert [errors.mean(), errors.std()] == pytest.approx([0, 0.1], abs=0.005)


@pytest.mark.parametrize("name", ["ges", "time_course"])
@pytest.mark.parametrize("density", [0, 0.2, 1])
def test_netsim_levels_stay_between_0_and_1(simulate, name, density):
    rng = np.random.default_rng(0)
    adjacency = rng.choice([-1, 1], (15, 15)) * (rng.random((15, 15)) < density)
    values = simulate(name, adjacency, 30).values
    assert 0 < values.min() < values.max() < 1


def test_parameter_checks_import_no_slow_package():
    code = """
import sys
from genewire import simulate
from genewire.parameters import resolve
for record in map(simulate.get_topology, simulate.TOPOLOGIES):
    record.check(12, **resolve(record.parameters, {}, ""))
for record in map(simulate.get_simulator, simulate.SIMULATORS):
    record.check(12, 50, **resolve(record.parameters, {}, ""))
assert not {"networkx", "scipy", "jax", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_reciprocal_edges_keep_their_signs():
    adjacency = np.array([[0, 1, -1], [-1, 0, 0], [0, 0, 0]])
    assert adjacency_of(build_effective_graph(adjacency, directed=False)).tolist() == [
        [0, 1, -1],
        [-1, 0, 0],
        [-1, 0, 0],
    ]


@pytest.mark.parametrize("directed", [False, True])
def test_slc_has_the_covariance_of_its_formula(simulate, directed):
    mixing = np.eye(4) + (CHAIN if directed else CHAIN + CHAIN.T)
    values = simulate("slc", CHAIN, 50_000, directed=directed).values
    np.testing.assert_allclose(values.T @ values / len(values), mixing.T @ mixing / 3, atol=0.02)


def test_ges_edges_act_both_ways_unless_directed(simulate):
    pair = [[0, 1], [0, 0]]
    assert simulate("ges", pair, 100, directed=True).values[:, 0].max() < 0.05
    undirected_values = simulate("ges", pair, 100).values
    assert undirected_values[:, 0].std() > 0.3
    assert np.corrcoef(undirected_values.T)[0, 1] > 0.95


@pytest.mark.parametrize("batch_value_count", [1, 100, ges.BATCH_VALUE_COUNT])
def test_redrawing_gives_each_profile_its_own_steady_state(simulate, monkeypatch, batch_value_count):
    monkeypatch.setattr(ges, "BATCH_VALUE_COUNT", batch_value_count)
    values = simulate("ges", CHAIN, 30, directed=True, duration=20).values
    np.testing.assert_allclose(values, np.tile([0, 1, 1, 0], (30, 1)), atol=0.02)
    assert len(np.unique(values[:, 0].round(8))) == 30


@pytest.mark.parametrize("noise", [0, 0.1])
def test_identical_profiles_raise_even_with_noise(simulate, noise):
    with pytest.raises(GenewireError, match=r"collapsed.*one steady state; shorten duration"):
        simulate("ges", CHAIN, 10, **STEADY_STATE_PARAMETERS, noise=noise)
    with pytest.raises(GenewireError, match=r"collapsed.*lengthen duration"):
        simulate("time_course", CHAIN, 10, duration=1e-9, noise=noise)


def test_knockout_silences_one_gene_and_changes_only_downstream_genes(simulate):
    values = simulate("ges", CHAIN, 4, **STEADY_STATE_PARAMETERS, perturbation="knockout").values
    runs, silenced = np.nonzero(values == 0)
    assert list(runs) == sorted(silenced) == [0, 1, 2, 3]
    expected = [[0, 1, 1, 0], [0, 0, 0, 1], [0, 1, 0, 1], [0, 1, 1, 0]]
    np.testing.assert_allclose(values[silenced.argsort()], expected, atol=0.02)


def test_knockouts_cycle_through_genes_and_start_from_one_wild_type(simulate):
    switches = np.kron(np.eye(5, dtype=int), [[0, -1], [-1, 0]])
    values = simulate("ges", switches, 25, **STEADY_STATE_PARAMETERS, perturbation="knockout").values
    assert set((values == 0).sum(axis=0)) == {2, 3}
    for pair in np.split(values, 5, axis=1):
        assert np.ptp(pair[pair.all(axis=1)], axis=0).max() < 1e-9


def test_multifactorial_profiles_are_steady_states_of_shifted_thresholds(simulate):
    values = simulate(
        "ges", CHAIN, 1000, **STEADY_STATE_PARAMETERS, perturbation="multifactorial", strength=0.2
    ).values.T
    system = draw_system(build_graph(CHAIN), np.random.default_rng(0))
    shifts = (
        system.rules.evaluate(values) - np.log(values / (1 - values)) / system.steepness - system.threshold
    )
    np.testing.assert_allclose(shifts @ shifts.T / 1000, 0.2**2 * np.eye(4), atol=0.005)


@pytest.mark.parametrize("perturbation", ["knockout", "multifactorial"])
def test_perturbation_requires_fixed_system(simulate, perturbation):
    with pytest.raises(GenewireError, match=r"^perturbation: .*set redraw to false"):
        get_simulator("ges").check(4, 10, redraw=True, perturbation=perturbation)
    with pytest.raises(GenewireError, match=r"^perturbation: "):
        simulate("ges", CHAIN, 10, perturbation=perturbation)


def test_time_course_is_one_series_from_0_to_5_by_default(simulate, modular_adjacency):
    timeline = simulate("time_course", modular_adjacency, 51).timeline
    np.testing.assert_allclose(timeline.times, np.arange(51) / 10)
    assert not timeline.series.any()


def test_series_split_profiles_and_share_one_system(simulate):
    dataset = simulate("time_course", CHAIN, 8, series=3, duration=40)
    assert dataset.timeline.series.tolist() == [0, 0, 0, 1, 1, 1, 2, 2]
    assert dataset.timeline.times.tolist() == [0, 20, 40, 0, 20, 40, 0, 20]
    assert dataset.values[dataset.timeline.times == 0].std(axis=0).min() > 0.01
    system = draw_system(build_graph(CHAIN), np.random.default_rng(0))
    basal_level = expit(-system.steepness[0, 0] * system.threshold[0, 0])
    np.testing.assert_allclose(dataset.values[dataset.timeline.times > 0, 0], basal_level, atol=1e-6)


def test_too_many_series_raise(simulate):
    with pytest.raises(GenewireError, match=r"^series: .*need 6 profiles, got 5"):
        get_simulator("time_course").check(4, 5, series=3)
    with pytest.raises(GenewireError, match=r"^series: "):
        simulate("time_course", CHAIN, 5, series=3)
