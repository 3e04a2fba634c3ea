import numpy as np

from genewire.stats.sampling import get_evenly_spaced_indices, sample_evenly, sample_indices


def test_indices_are_distinct_ascending_and_reproducible():
    indices = sample_indices(100, 30)
    assert len(indices) == 30
    assert (np.diff(indices) > 0).all()
    assert (indices == sample_indices(100, 30)).all()


def test_small_population_is_returned_whole():
    assert sample_indices(4, 30).tolist() == [0, 1, 2, 3]


def test_even_sample_has_at_most_max_count_items():
    assert sample_evenly(list(range(10)), 4) == [0, 3, 6, 9]
    assert sample_evenly(list(range(10)), 11) == list(range(10))
    assert all(len(sample_evenly(range(size), 7)) <= 7 for size in range(100))


def test_evenly_spaced_indices_include_both_ends():
    assert get_evenly_spaced_indices(11, 3).tolist() == [0, 5, 10]
    assert get_evenly_spaced_indices(4, 30).tolist() == [0, 1, 2, 3]
