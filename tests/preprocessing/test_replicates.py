"""Replicate groups from a column that names groups, or that only numbers the replicates."""

import numpy as np
import pandas as pd
import pytest

from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions

CONDITIONS = np.arange(24) // 3
REPLICATE_NUMBERS = np.arange(24) % 3 + 1


def load_with_replicates(true_groups, labels, names=None, column="replicate", **columns):
    """Load 24 samples that are similar within `true_groups`, with `labels` in the --replicate `column`."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(24, 50))[true_groups] + rng.normal(0, 0.5, (24, 50))
    frame = pd.DataFrame(values, names or [f"GSM{i}" for i in range(24)])
    sheet = pd.DataFrame({**columns, column: labels}, frame.index)
    return load_dataset(frame, DataOptions(samples=sheet, replicate=column, genes_in="columns"))


@pytest.mark.parametrize(
    "labels", [[1, 2, 3], ["r1", "r2", "r3"], ["Rep_01", "Rep_02", "Rep_03"], list("ABC")]
)
def test_numbered_replicates_are_grouped_by_condition(labels):
    dataset = load_with_replicates(
        CONDITIONS, labels * 8, strain=CONDITIONS // 4, dose=CONDITIONS % 4, rin=np.linspace(7, 9, 24)
    )
    assert dataset.groups.tolist() == CONDITIONS.tolist()
    assert "the 8 groups are those of strain and dose" in dataset.notes[-1]


def test_unequal_conditions_are_inferred_from_sample_names():
    conditions = np.repeat(range(8), [4, 2, 3, 1, 5, 3, 3, 3])
    numbers = np.arange(24) - conditions.searchsorted(conditions) + 1
    names = [f"dose{dose}_{number}" for dose, number in zip(conditions, numbers, strict=True)]
    assert load_with_replicates(conditions, numbers, names).groups.tolist() == conditions.tolist()


@pytest.mark.parametrize(
    ("labels", "columns"),
    [
        (REPLICATE_NUMBERS, {}),
        (np.arange(24) % 2 + 1, {}),
        (np.arange(24) % 12 + 1, {"treated": np.arange(24) // 12}),
    ],
)
def test_replicate_numbers_with_too_few_conditions_are_ignored(labels, columns):
    dataset = load_with_replicates(CONDITIONS, labels, **columns)
    assert dataset.groups is None and "only numbers them" in dataset.notes[-1]


def test_group_labels_are_used_unchanged():
    assert (
        load_with_replicates(CONDITIONS, CONDITIONS + 1, lane=REPLICATE_NUMBERS).groups.tolist()
        == CONDITIONS.tolist()
    )
    assert (
        load_with_replicates(REPLICATE_NUMBERS, REPLICATE_NUMBERS).groups.tolist()
        == (REPLICATE_NUMBERS - 1).tolist()
    )
    assert (
        load_with_replicates(CONDITIONS, REPLICATE_NUMBERS, column="donor", dose=CONDITIONS).groups.tolist()
        == (REPLICATE_NUMBERS - 1).tolist()
    )
