import numpy as np
import pandas as pd
import pytest

from genewire.analysis.scenarios import (
    MAX_SIMULATED_GENE_COUNT,
    MAX_SIMULATED_VALUE_COUNT,
    build_scenarios,
    cap_simulation_size,
    simulate_scenarios,
)
from genewire.analysis.simulated_accuracy import compute_pair_accuracy, compute_simulated_accuracy
from genewire.core.dataset import Size
from genewire.core.scores import Scores
from genewire.inference.run import Inference


@pytest.mark.parametrize("size", [Size(20, 30, 4), Size(24, 10, 10, 8), Size(5, 2, 1), Size(9, 4, 4, 9)])
def test_simulated_data_has_the_requested_dimensions(size):
    for scenario in build_scenarios(size, 0)[::3]:
        adjacency = scenario.generate_adjacency()
        doubled = scenario.simulate()
        dataset = doubled.select_samples(np.arange(size.sample_count))
        assert dataset.values.shape == (size.sample_count, size.gene_count)
        assert len(doubled.values) == 2 * size.sample_count
        assert len(dataset.regulator_indices) == size.regulator_count
        assert set() < set(adjacency.nonzero()[0]) <= set(dataset.regulator_indices)
        assert (len(np.unique(dataset.timeline.times)) if dataset.timeline else 0) == size.time_point_count


def test_large_size_is_capped_with_the_same_regulator_fraction():
    assert cap_simulation_size(Size(5000, 20_000, 2000)) == Size(
        MAX_SIMULATED_VALUE_COUNT // MAX_SIMULATED_GENE_COUNT,
        MAX_SIMULATED_GENE_COUNT,
        MAX_SIMULATED_GENE_COUNT // 10,
    )


def test_pairs_without_a_score_tie_for_last():
    adjacency = np.zeros((4, 4), dtype=int)
    matrix = np.zeros((4, 4))
    adjacency[[0, 2], [1, 3]] = 1
    matrix[1, 0] = 2
    matrix[0, 2] = 1
    accuracy = compute_pair_accuracy(
        Scores(matrix, np.arange(4), tuple("abcd"), directed=True, signed=False), adjacency, top=3
    )
    assert accuracy == pytest.approx((1 / 2, 1 / 2, (1 + 2 / 6) / 2))


def test_doubling_the_sample_count_raises_aupr():
    size = Size(15, 30, 10)
    table = pd.DataFrame(
        compute_simulated_accuracy(
            Inference.from_settings("clr", {}, cores=1), size, simulate_scenarios(size, 0)
        )
    )
    aupr = table.pivot_table("aupr", "simulator", "samples")
    assert sorted(aupr.index) == ["ges", "slc"]
    assert (aupr[30] > aupr[15]).all()
