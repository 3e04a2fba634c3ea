"""FuzzyReveal: fuzzy mutual information (FMI) between the levels and trends of time series.

With memberships mu of the labels a and b, and a t-norm T:

    P(x:a) = mean_t mu_a(x_t)        P(x:a, y:b) = mean_t T(mu_a(x_t), mu_b(y_t+lag))
    FMI(x, y) = sum_ab P(x:a, y:b) ln(P(x:a, y:b) / (P(x:a) P(y:b)))
    score(x, y) = FMI(x, y) / FMI(x, x)

The paper prints FMI(y, x) as the divisor, which would make every score 1.

Its `decreasing` can be negative, so the memberships of a value x with the slope d are:

    high = x / MAX                                    low = 1 - high
    increasing = clip((d + s0) / (s0 + s1), 0, 1)     decreasing = increasing(-d)

The paper leaves these choices open:

- MAX is per gene, and a gene with negative values is measured from its minimum.
- A slope is taken between a point's two neighbours, or to one side at the ends of a series.
- With `t_norm` `lukasiewicz` or `mean`, FMI(x, x) would often be negative and reverse the ranking. So the
  joint table is scaled to sum to 1, and gives the marginals. `minimum` and `product` need no scaling.
- Without a lag, a pair gets the larger of its two scores.
"""

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.parallel import run_in_threads, split_into_blocks
from genewire.core.dataset import Size
from genewire.methods.base import Cost, Method, Problem
from genewire.methods.kernels.memberships import FUZZY_LABELS, compute_memberships
from genewire.methods.kernels.pairs import compute_pairwise_matrix, order_regulators_first
from genewire.parameters import Parameter

TILE_SIZE = 96  # genes; fewer make NumPy's loops short, and with more a joint table exceeds the CPU cache
MIN_SELF_INFORMATION = 1e-12  # a regulator whose FMI(x, x) is no larger gets scores of 0
SECONDS_PER_PAIR_AND_SAMPLE = {"product": 1e-9, "minimum": 1.3e-8, "lukasiewicz": 2.2e-8, "mean": 3.5e-8}


def fit(problem: Problem, t_norm: str, lag: int, s0: float, s1: float) -> Floats:
    """Return FMI(regulator, gene) / FMI(regulator, regulator), as regulators × genes.

    Constant genes and self-edges get 0. METHOD lists the parameters.
    """
    timeline = problem.expression.require_timeline("fuzzy_reveal")
    regulators = problem.regulators
    values = timeline.average_replicates(np.asarray(problem.expression.values, dtype=np.float64))
    memberships = compute_memberships(values, timeline, s0, s1)
    earlier_rows, later_rows = timeline.get_lagged_rows(lag)
    regulator_memberships = memberships[earlier_rows][:, regulators]
    compute_matrix = _compute_lagged_matrix if lag else _compute_symmetric_matrix
    scores = compute_matrix(problem, regulator_memberships, memberships[later_rows], t_norm)

    is_variable = np.ptp(values, axis=0) > 0
    self_information = _compute_self_information(regulator_memberships, t_norm)
    is_informative = is_variable[regulators] & (self_information > MIN_SELF_INFORMATION)
    scores *= np.divide(1, self_information, out=np.zeros(len(regulators)), where=is_informative)[:, None]
    scores[:, ~is_variable] = 0
    scores[np.arange(len(regulators)), regulators] = 0
    return scores


def _compute_lagged_matrix(
    problem: Problem, regulator_memberships: Floats, target_memberships: Floats, t_norm: str
) -> Floats:
    """Return the FMI of every regulator with every gene, computing both directions of each pair."""
    regulator_count = regulator_memberships.shape[1]
    gene_count = target_memberships.shape[1]
    matrix = np.empty((regulator_count, gene_count))

    def fill_rows(rows: slice) -> None:
        for columns in split_into_blocks(gene_count, TILE_SIZE):
            matrix[rows, columns] = compute_fuzzy_information(
                regulator_memberships[:, rows], target_memberships[:, columns], t_norm
            )

    run_in_threads(fill_rows, split_into_blocks(regulator_count, TILE_SIZE), problem.cores, problem.progress)
    return matrix


def _compute_symmetric_matrix(
    problem: Problem, regulator_memberships: Floats, target_memberships: Floats, t_norm: str
) -> Floats:
    """Return the FMI of every regulator with every gene without a lag, computing each pair once."""
    target_memberships = target_memberships.take(order_regulators_first(problem), axis=1)

    def compute_tile(rows: slice, columns: slice) -> Floats:
        return compute_fuzzy_information(
            regulator_memberships[:, rows], target_memberships[:, columns], t_norm
        )

    return compute_pairwise_matrix(problem, compute_tile, progress_fraction=1, tile_size=TILE_SIZE)


def _compute_self_information(memberships: Floats, t_norm: str) -> Floats:
    """Return FMI(x, x) for each gene of `memberships` (times × genes × labels)."""
    gene_blocks = (memberships[:, genes] for genes in split_into_blocks(memberships.shape[1], 16))
    return np.concatenate([np.diag(compute_fuzzy_information(block, block, t_norm)) for block in gene_blocks])


def compute_fuzzy_information(x: Floats, y: Floats, t_norm: str) -> Floats:
    """Return the FMI in nats of each gene of `x` (rows) with each gene of `y` (columns).

    Args:
        x: Memberships, as times × genes × labels.
        y: The same, for an equal number of times.
        t_norm: "minimum", "product", "lukasiewicz" or "mean".
    """
    label_count = len(FUZZY_LABELS)
    joint = _compute_joint_probabilities(x.reshape(len(x), -1), y.reshape(len(y), -1), t_norm)
    joint = joint.reshape(x.shape[1], label_count, y.shape[1], label_count)
    if t_norm in ("minimum", "product"):
        marginal_products = np.multiply.outer(x.mean(axis=0), y.mean(axis=0))
    else:
        # The labels are not a partition, and under these t-norms FMI(x, x) would be negative, which reverses
        # the ranking. So the joint table is normalized to sum to 1, and the marginals are taken from it.
        joint /= np.einsum("xayb->xy", joint)[:, None, :, None]
        marginal_products = np.einsum("xayb->xay", joint)[..., None] * joint.sum(axis=1, keepdims=True)
    ratios = np.divide(joint, marginal_products, out=np.ones_like(joint), where=joint > 0)
    return np.einsum("xayb,xayb->xy", joint, np.log(ratios))


def _compute_joint_probabilities(x: Floats, y: Floats, t_norm: str) -> Floats:
    """Return the mean over rows (times) of the t-norm of each column of `x` with each column of `y`."""
    time_count = len(x)
    if t_norm == "product":
        return x.T @ y / time_count
    if t_norm == "mean":
        minimum = _compute_joint_probabilities(x, y, "minimum")
        return (minimum + _compute_joint_probabilities(x, y, "lukasiewicz")) / 2
    # Łukasiewicz's max(0, a + b - 1) is computed as a - min(a, 1 - b).
    is_lukasiewicz = t_norm == "lukasiewicz"
    right_operand = np.ascontiguousarray(1 - y if is_lukasiewicz else y)
    sums = np.empty((x.shape[1], y.shape[1]))
    terms = np.empty(y.shape)
    ones = np.ones(time_count)
    for x_column, row_of_sums in zip(x.T[:, :, None], sums, strict=True):
        terms[:] = x_column  # np.minimum is much slower when it has to broadcast
        np.minimum(terms, right_operand, out=terms)
        if is_lukasiewicz:
            np.subtract(x_column, terms, out=terms)
        np.matmul(ones, terms, out=row_of_sums)
    return sums / time_count


def estimate_cost(size: Size, t_norm: str, lag: int, **_: object) -> Cost:
    """Return the cost of the memberships and of the FMI of all pairs."""
    entry_count = size.regulator_count * size.gene_count
    pair_count = entry_count if lag else entry_count - size.regulator_count**2 / 2
    seconds_per_pair = 3e-7 + size.sample_count * SECONDS_PER_PAIR_AND_SAMPLE[t_norm]
    value_count = size.sample_count * size.gene_count
    return Cost(
        4e-7 * value_count + pair_count * seconds_per_pair, (8 * entry_count + 130 * value_count) / 1e6
    )


METHOD = Method(
    summary="Mutual information between fuzzy levels and trends of time series",
    citation="Badaloni, Falda, Massignan and Sambo (2009), IJCCI",
    fit=fit,
    cost=estimate_cost,
    normalization="rescale",
    directed=lambda lag, **_: lag > 0,
    needs_time=True,
    lag=lambda lag, **_: lag,
    parameters={
        "t_norm": Parameter(
            "minimum",
            "How two memberships combine; mean is that of lukasiewicz and minimum",
            choices=("minimum", "product", "lukasiewicz", "mean"),
        ),
        "lag": Parameter(0, "Time points from a regulator to its effect", int, at_least=0),
        "s0": Parameter(
            1.0, "A gene begins to be increasing at a slope of -s0 mean slopes", float, at_least=0
        ),
        "s1": Parameter(1.0, "It is fully increasing at a slope of s1 mean slopes", float, above=0),
    },
)
