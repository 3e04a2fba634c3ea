import numpy as np
import pytest

from genewire.core.dataset import Dataset, generate_gene_names


@pytest.fixture
def fit_and_rank():
    """Return a function that fits a method to a data set and returns all of its ranked edges."""

    def rank_edges(inference, dataset):
        [scores] = inference.fit([(dataset, inference.seed)])
        return scores.rank_edges()

    return rank_edges


@pytest.fixture
def linked_dataset():
    """Return 60 samples of 12 genes, in which gene 0 activates gene 1 and gene 2 represses gene 3."""
    values = np.random.default_rng(0).normal(size=(60, 12))
    values[:, [1, 3]] += values[:, [0, 2]] * [2, -2]
    return Dataset(values, generate_gene_names(12))
