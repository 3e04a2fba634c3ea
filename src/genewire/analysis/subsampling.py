"""Subsamples of two thirds of the samples, which keep replicates together and time series contiguous.

With at least three groups of replicates, each is drawn whole. Time series are drawn whole if there are at
least 8, or at least 3 that are also the replicate groups. Otherwise each gives one contiguous stretch.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire.core.dataset import MAX_DENSE_SAMPLE_COUNT, Dataset
from genewire.core.sample_order import get_canonical_rows
from genewire.stats.grouping import group_indices_by_label
from genewire.stats.sampling import MIN_SUBSAMPLED_UNIT_COUNT, SUBSAMPLE_FRACTION, sample_indices

MIN_SERIES_COUNT = 8  # drawing whole series from fewer gives too few distinct subsamples


class Subsampler(NamedTuple):
    """A subsampling scheme for one data set.

    Attributes:
        description: A noun phrase for one subsample, for the methods paragraph.
        draw_rows: Returns the ascending rows of a random subsample.
    """

    description: str
    draw_rows: Callable[[np.random.Generator], Ints]

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> "Subsampler":
        """Choose the scheme that suits the replicates and times of `dataset`.

        Steady states are drawn as groups of replicates or as single samples. Time series are drawn whole if
        they are many, and otherwise as one contiguous window of each.
        """
        units = find_independent_units(dataset)
        timeline = dataset.timeline
        groups = dataset.groups
        if timeline is None:
            if groups is not None and len(units) >= MIN_SUBSAMPLED_UNIT_COUNT:
                return cls._from_units(units, "groups of replicates, each whole")
            single_samples = group_indices_by_label(np.arange(len(dataset.values)))
            return cls._from_units(single_samples, "samples, drawn singly")

        series_noun = "time series" if groups is None else "independent sets of time series"
        if len(units) >= MIN_SERIES_COUNT:
            return cls._from_units(units, f"{series_noun}, each whole")
        periods_by_unit = [_split_into_periods(rows, timeline.times, groups) for rows in units]
        if groups is not None and max(map(len, periods_by_unit)) < MIN_SUBSAMPLED_UNIT_COUNT:
            # The groups span whole series, so every window would split a group.
            if len(units) >= MIN_SUBSAMPLED_UNIT_COUNT:
                return cls._from_units(units, f"{series_noun}, each whole")
            periods_by_unit = [_split_into_periods(rows, timeline.times, None) for rows in units]
        description = "a random unbroken stretch of two thirds of each time series"
        return cls(description, partial(_draw_windows, periods_by_unit))

    @classmethod
    def _from_units(cls, units: list[Ints], unit_description: str) -> "Subsampler":
        description = f"a random {get_subsample_size(len(units)):,} of the {len(units):,} {unit_description}"
        return cls(description, partial(_draw_units, units))


def draw_subsample(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """Return one random subsample of `dataset`, by the scheme of `Subsampler.from_dataset`."""
    return dataset.select_samples(Subsampler.from_dataset(dataset).draw_rows(rng))


def select_dense_rows(dataset: Dataset) -> Ints:
    """Return rows of `dataset` that fit in an array: all, or MAX_DENSE_SAMPLE_COUNT random ones.

    The selected samples do not depend on the order of the rows.
    """
    if not dataset.size.exceeds_dense_limit:
        return np.arange(len(dataset.values))
    return get_canonical_rows(dataset)[sample_indices(len(dataset.values), MAX_DENSE_SAMPLE_COUNT)]


def find_independent_units(dataset: Dataset) -> list[Ints]:
    """Return the rows of each independent unit of `dataset`.

    A unit is a sample, a group of replicates, a time series, or a set of series that replicates connect.
    """
    groups = dataset.groups
    if dataset.timeline is None:
        return group_indices_by_label(np.arange(len(dataset.values)) if groups is None else groups)
    labels = dataset.timeline.series.copy()
    if groups is not None:
        for rows in group_indices_by_label(groups):
            if np.ptp(labels[rows]):
                labels[np.isin(labels, labels[rows])] = labels[rows].min()
    return group_indices_by_label(labels)


def get_subsample_size(unit_count: int) -> int:
    """Return how many of `unit_count` units a subsample has."""
    return math.ceil(SUBSAMPLE_FRACTION * unit_count)


def _draw_units(units: list[Ints], rng: np.random.Generator) -> Ints:
    """Return the ascending rows of a random subset of `units`."""
    unit_indices = rng.choice(len(units), get_subsample_size(len(units)), replace=False)
    return np.sort(np.concatenate([units[index] for index in unit_indices]))


def _split_into_periods(rows: Ints, times: Floats, groups: Ints | None) -> list[Ints]:
    """Sort `rows` by time, and split them at every boundary that divides no time point and no group."""
    rows = rows[np.argsort(times[rows], kind="stable")]
    end_times = times[rows]
    if groups is not None:
        for members in group_indices_by_label(groups[rows]):
            end_times[members] = end_times[members].max()
    is_boundary = np.maximum.accumulate(end_times)[:-1] < times[rows[1:]]
    return np.split(rows, np.flatnonzero(is_boundary) + 1)


def _draw_windows(periods_by_unit: list[list[Ints]], rng: np.random.Generator) -> Ints:
    """Return the ascending rows of one run of consecutive periods per unit, which keeps lags valid."""
    selected_periods = []
    for periods in periods_by_unit:
        length = get_subsample_size(len(periods))
        start = rng.integers(len(periods) - length + 1)
        selected_periods += periods[start : start + length]
    return np.sort(np.concatenate(selected_periods))
