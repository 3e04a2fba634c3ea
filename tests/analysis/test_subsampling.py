import numpy as np
import pytest

from genewire.analysis.subsampling import draw_subsample
from genewire.core.dataset import Dataset, Timeline, generate_gene_names

ROWS = np.arange(36)


def build_row_index_dataset(timeline=None, groups=None):
    """Return a data set in which every value is the index of its row."""
    return Dataset(np.tile(ROWS[:, None] * 1.0, 4), generate_gene_names(4), timeline, groups)


def build_timeline(time_point_count):
    return Timeline(ROWS % time_point_count * 1.0, ROWS // time_point_count)


@pytest.mark.parametrize(
    ("timeline", "groups"),
    [
        (None, ROWS // 3),
        (build_timeline(12), ROWS % 12),  # the same time in every series
        (build_timeline(12), ROWS // 12),  # whole series
        (build_timeline(12), ROWS // 2),  # neighbours in time
        (build_timeline(2), ROWS // 4),  # pairs of series
        (Timeline(ROWS // 3 * 1.0, ROWS * 0), ROWS // 3),  # repeated times
    ],
)
def test_subsamples_keep_replicates_together_and_time_points_contiguous(timeline, groups):
    distinct_subsamples = set()
    for seed in range(8):
        subsample = draw_subsample(build_row_index_dataset(timeline, groups), np.random.default_rng(seed))
        rows = subsample.values[:, 0].astype(int)
        assert rows.tolist() == ROWS[np.isin(groups, groups[rows])].tolist()
        assert len(rows) == 24
        for series in np.unique(subsample.timeline.series) if timeline else []:
            assert np.diff(subsample.timeline.times[subsample.timeline.series == series]).max() == 1
        distinct_subsamples.add(tuple(rows))
    assert len(distinct_subsamples) > 1


def test_single_series_that_is_one_group_gives_contiguous_subsamples():
    subsample = draw_subsample(
        build_row_index_dataset(build_timeline(36), ROWS * 0), np.random.default_rng(0)
    )
    assert np.diff(subsample.values[:, 0]).tolist() == [1] * 23


def test_two_replicate_groups_are_subsampled_by_sample():
    subsample = draw_subsample(build_row_index_dataset(groups=ROWS % 2), np.random.default_rng(0))
    assert len(subsample.values) == 24
    assert set(subsample.groups) == {0, 1}
