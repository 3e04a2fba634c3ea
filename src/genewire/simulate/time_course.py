"""Time series from netsim's kinetics: one system, sampled at even intervals from random initial states."""

from dataclasses import replace

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError
from genewire.core.dataset import Dataset, Timeline
from genewire.parameters import Parameter
from genewire.simulate.base import Simulator
from genewire.simulate.graphs import DIRECTED, build_effective_graph
from genewire.simulate.integration import DURATION, integrate_rk4
from genewire.simulate.kinetics import draw_system
from genewire.simulate.measurement import NOISE, check_profiles_vary, measure_expression


def check_parameters(gene_count: int, profile_count: int, *, series: int, **_: object) -> None:
    """Raise a GenewireError if some series would have fewer than 2 time points."""
    if profile_count < 2 * series:
        raise GenewireError(
            f"series: {series} series of at least 2 time points need {2 * series} profiles, "
            f"got {profile_count}"
        )


def simulate_expression(
    adjacency: Ints,
    profile_count: int,
    rng: np.random.Generator,
    *,
    series: int,
    directed: bool,
    duration: float,
    noise: float,
) -> Dataset:
    """Integrate one system from several initial states, and return the trajectories (profiles × genes).

    Rows are ordered by series, then by time. If `series` does not divide `profile_count`, the last series
    have one time point fewer.

    Args:
        adjacency: Regulators × targets, with entries +1, -1 and 0.
        profile_count: The number of time points in all series together.
        rng: The source of randomness.
        series: The number of series.
        directed: Whether edges act from regulator to target only.
        duration: The last time point, in units of the mean relaxation time.
        noise: The standard deviation of the measurement noise.
    """
    gene_count = len(adjacency)
    check_parameters(gene_count, profile_count, series=series)
    series_indices = np.sort(np.arange(profile_count) % series)
    series_start_rows = series_indices.searchsorted(series_indices)
    time_indices = np.arange(profile_count) - series_start_rows
    times, interval = np.linspace(0, duration, time_indices.max() + 1, retstep=True)

    system = draw_system(build_effective_graph(adjacency, directed), rng)
    states: list[Floats] = [rng.random((gene_count, series))]
    for _ in times[1:]:
        states.append(integrate_rk4(system.compute_derivative, states[-1], float(interval)))
    levels = np.array(states)[time_indices, :, series_indices]
    check_profiles_vary(levels, "the levels did not change over time; lengthen duration")
    return measure_expression(levels, rng, noise, Timeline(times[time_indices], series_indices))


SIMULATOR = Simulator(
    run=simulate_expression,
    parameters={
        "series": Parameter(1, "the runs, from different starts, that share the profiles", int, at_least=1),
        "directed": replace(DIRECTED, default=True),
        "duration": DURATION,
        "noise": NOISE,
    },
    check=check_parameters,
    timed=True,
)
