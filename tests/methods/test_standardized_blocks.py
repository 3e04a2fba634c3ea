"""Streamed products of standardized genes, of which the rarely detected ones stay sparse."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import make_problem

from genewire.core.sparse_matrix import SparseExpression
from genewire.methods.kernels import standardized_blocks, streaming
from genewire.stats.standardize import standardize_rows


@pytest.mark.parametrize("clip_limit", [np.inf, 0.1, 0.005])  # the last also clips the zeros
@pytest.mark.parametrize("mean_counts", [(0.01, 0.03), (0.01, 2), (1, 2)], ids=["rare", "mixed", "frequent"])
def test_products_of_sparse_values_match_the_correlation_matrix(monkeypatch, mean_counts, clip_limit):
    monkeypatch.setattr(streaming, "SAMPLES_PER_BLOCK", 300)
    monkeypatch.setattr(standardized_blocks, "GENES_PER_CHUNK", 7)
    rng = np.random.default_rng(0)
    values = np.log2(1 + rng.poisson(rng.choice(mean_counts, 40), (700, 40)), dtype=np.float32)
    values[:, :2] = [0, 0.3]  # constant genes
    standardized = standardize_rows(values.T.astype(float)).clip(-clip_limit, clip_limit)
    expected = standardized @ standardized.T
    genes = rng.permutation(40)[:12]
    directions = rng.normal(size=(40, 5))

    problem = make_problem(values)
    problem = replace(
        problem, expression=replace(problem.expression, values=SparseExpression.from_values(values))
    )
    scaling = streaming.GeneScaling.from_problem(problem, 0)
    products, diagonal = streaming.multiply_correlation_matrix(
        problem, scaling, genes, directions, 1, clip_limit
    )
    np.testing.assert_allclose(products, np.vstack([expected[genes], directions.T @ expected]), atol=1e-10)
    np.testing.assert_allclose(diagonal, expected.diagonal(), atol=1e-10)
