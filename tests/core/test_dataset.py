import numpy as np
import pytest

from genewire._util.errors import GenewireError
from genewire.analysis.subsampling import draw_subsample
from genewire.core.dataset import Dataset, Timeline

TIMELINE = Timeline(np.array([5.0, 0, 1, 2, 0, 9]), np.array([0, 0, 0, 1, 1, 2]))


def test_lags_stay_within_a_series():
    assert list(zip(*TIMELINE.get_lagged_rows(1), strict=True)) == [(1, 2), (2, 0), (4, 3)]
    assert list(zip(*TIMELINE.get_lagged_rows(2), strict=True)) == [(1, 0)]
    with pytest.raises(GenewireError, match="no series has the 4 time points"):
        TIMELINE.get_lagged_rows(3)


def test_slopes_use_actual_intervals_within_a_series():
    values = np.choose(TIMELINE.series, [3, -2, 7]) * TIMELINE.times + 100 * TIMELINE.series
    assert TIMELINE.compute_slopes(values[:, None])[:, 0].tolist() == [3, 3, 3, -2, -2, 0]


def test_replicates_form_one_time_point():
    timeline = Timeline(np.array([2.0, 0, 6, 2, 0, 2, 2]), np.array([0, 0, 0, 0, 0, 0, 1]))
    means = timeline.average_replicates(np.array([[4.0], [0], [13], [5], [2], [6], [99]]))
    assert means[:, 0].tolist() == [5, 1, 13, 5, 1, 5, 99]
    assert [means[rows, 0].tolist() for rows in timeline.get_lagged_rows(1)] == [[1, 5], [5, 13]]
    assert timeline.compute_slopes(means)[:, 0].tolist() == [2] * 6 + [0]
    assert timeline.step_count == 2
    assert str(timeline) == "Time series: 2 series, times 0 to 6, 4 time points of 1 to 3 replicates"


@pytest.mark.parametrize(("series_count", "expected_shape"), [(2, (2, 6)), (9, (6, 9))])
def test_time_series_subsamples_are_contiguous(series_count, expected_shape):
    timeline = Timeline(np.tile(np.arange(9.0), series_count), np.repeat(np.arange(series_count), 9))
    dataset = Dataset(np.column_stack(timeline), ("time", "series"), timeline)
    subsample = draw_subsample(dataset, np.random.default_rng(0))
    np.testing.assert_array_equal(subsample.values.T, subsample.timeline)
    assert (np.diff(subsample.timeline.times.reshape(expected_shape)) == 1).all()
