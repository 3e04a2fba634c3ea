"""Correlation tests of gene pairs against an empirical null, for links.py.

The null hypothesis of a pair is that its correlation is like that of the bulk of all pairs. Replicates and
batches affect most genes and a link affects few, so that bulk shows the effective number of independent
samples without any knowledge of the design. Each test is a t-test with those effective degrees of freedom.

The tests share their arguments:

- `standardized`: genes × samples, with rows of mean 0 and norm 1. For a lagged test it has twice as many
  rows: the genes' earlier values, and then their later ones.
- `gene_count`: the number of genes.
- `pairs`: 2 × pairs gene indices, strongest first. The first gene indexes the first `gene_count` rows of
  `standardized`, and the second gene the last `gene_count` rows.
- `rng`: draws the pairs that make up the empirical null.

Each returns one two-sided p-value per pair.
"""

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire.analysis.components import (
    compute_parent_residuals,
    find_chow_liu_parents,
)
from genewire.analysis.empirical_null import (
    EmpiricalNull,
    build_group_indicators,
    estimate_null_variance,
    to_row_pairs,
)
from genewire.stats.correlation import compute_correlation_p_values
from genewire.stats.residualize import residualize_rows
from genewire.stats.standardize import normalize_rows

MAX_MODULE_PAIR_COUNT = 1000  # the module test gives weaker pairs a p-value of 1


def compute_damped_p_values(
    standardized: Floats, gene_count: int, pairs: Ints, rng: np.random.Generator
) -> Floats:
    """Test the correlations after ridge whitening, which damps the components that many genes share.

    The p-values are calibrated for an average pair. The module's docstring describes the arguments.
    """
    null = EmpiricalNull(standardized, gene_count, rng, whiten=True)
    return compute_correlation_p_values(null.compute_correlations(pairs), null.degrees_of_freedom)


def compute_conservative_damped_p_values(
    standardized: Floats, gene_count: int, pairs: Ints, rng: np.random.Generator
) -> Floats:
    """Test as `compute_damped_p_values` does, with a wider null for genes that load on shared components.

    It has little power for modules of many correlated genes, which whitening damps too.
    """
    null = EmpiricalNull(standardized, gene_count, rng, whiten=True)
    return null.compute_conservative_p_values(
        null.compute_correlations(pairs),
        null.compute_spectral_overlaps(pairs),
        null.estimate_pair_variances(pairs, np.mean),
    )


def compute_module_p_values(
    standardized: Floats, gene_count: int, pairs: Ints, rng: np.random.Generator
) -> Floats:
    """Test the correlations within a module, such as a hub's targets, of under half of the genes.

    There is no whitening, which would hide a module. A batch that affects few genes looks like a module too,
    but its genes are uncorrelated within the batch. So the statistic is the smaller of the pair's correlation
    and its correlation within two groups of samples: those in which its module is high, and low.
    """
    null = EmpiricalNull(standardized, gene_count, rng, whiten=False)
    tested_pairs = pairs[:, :MAX_MODULE_PAIR_COUNT]
    row_pairs = to_row_pairs(pairs, len(standardized), gene_count)
    residuals = compute_parent_residuals(standardized, find_chow_liu_parents(standardized, row_pairs))
    overlaps = EmpiricalNull(residuals, gene_count, rng, whiten=False).compute_spectral_overlaps(tested_pairs)

    first, second = standardized[row_pairs[:, :MAX_MODULE_PAIR_COUNT]]
    references = standardized[-gene_count:][null.reference_genes]
    is_third_gene = (tested_pairs[:, :, None] != null.reference_genes).all(axis=0)
    # Cubing lets the strongest correlations define the module, and keeps their signs.
    module_weights = (first @ references.T) ** 3 * is_third_gene
    indicators = build_group_indicators(module_weights @ references)
    within_correlations = np.vecdot(
        normalize_rows(residualize_rows(first, indicators)),
        normalize_rows(residualize_rows(second, indicators)),
    )
    statistics = np.minimum(np.abs(within_correlations), np.abs(null.compute_correlations(tested_pairs)))

    p_values = np.ones(pairs.shape[1])
    p_values[: len(statistics)] = null.compute_conservative_p_values(
        statistics, overlaps, null.estimate_pair_variances(tested_pairs, estimate_null_variance)
    )
    return p_values
