"""ARACNE: mutual information (MI), without the edges that the data processing inequality marks as indirect.

Edge (i, j) is removed if some regulator k, called a mediator, satisfies

    min(MI(i, k), MI(k, j)) - MI(i, j) > eps

The first term is the strength of the indirect path. As in minet, all triangles are evaluated on the original
matrix, ties are retained, and retained edges keep their MI. The search is exact but far from cubic: a
mediator is nearly always among the strongest neighbours of i or j, and its MI with i exceeds j's.
"""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.parallel import run_in_threads, split_into_blocks
from genewire.core.dataset import Size
from genewire.methods.base import Cost, Method, Problem
from genewire.methods.kernels.mutual_information import (
    PARAMETERS,
    compute_mutual_information,
    estimate_information_cost,
)
from genewire.parameters import Parameter
from genewire.stats.top_k import find_top_k

# These affect only the speed.
FIRST_PASS_NEIGHBOR_COUNT = 8  # tested as mediators for whole rows of the matrix
MAX_NEIGHBOR_COUNT = 64  # tested as mediators for the edges that remain
BLOCK_ENTRY_COUNT = 2**17  # of the MI matrix, per task of a thread
MIN_BLOCK_ROW_COUNT = 8
MEDIATOR_BATCH_ENTRY_COUNT = 2**13  # mediators × undecided edges in the last pass
SEARCH_BLOCK_GENE_COUNT = 32


class Neighbors(NamedTuple):
    """Each gene's regulators with the highest MI, in descending order. Arrays are neighbours × genes."""

    rows: Ints  # of the MI matrix
    information: Floats

    def select(self, genes: Ints, ranks: slice) -> "Neighbors":
        """Return the neighbours at `ranks` of each of `genes`."""
        return Neighbors(self.rows[ranks].take(genes, axis=1), self.information[ranks].take(genes, axis=1))


def fit(problem: Problem, estimator: str, discretization: str, eps: float) -> Floats:
    """Return the MI in nats as regulators × genes, with 0 for indirect edges. METHOD lists the parameters."""
    information = compute_mutual_information(problem, estimator, discretization, progress_fraction=0.4).matrix
    pruner = _Pruner(information, problem.regulators, eps, problem.cores)
    regulator_count, gene_count = information.shape
    row_blocks = split_into_blocks(regulator_count, max(BLOCK_ENTRY_COUNT // gene_count, MIN_BLOCK_ROW_COUNT))
    run_in_threads(pruner.classify_rows, row_blocks, problem.cores, problem.progress, progress_fraction=0.6)
    information *= pruner.is_direct
    return information


class _Pruner:
    """Finds the edges without a mediator, in three passes over ever fewer edges and more mediators.

    Edges are passed as two arrays: their rows in `information` (regulators × genes), and their target genes.
    """

    def __init__(self, information: Floats, regulators: Ints, eps: float, cores: int) -> None:
        self.information = information
        self.regulators = regulators
        self.eps = eps
        self.neighbors = _find_neighbors(information, cores)
        # A gene that is not a regulator maps to one past the last row.
        self.row_by_gene = np.full(information.shape[1], len(regulators))
        self.row_by_gene[regulators] = np.arange(len(regulators))
        self.is_direct: Bools = np.zeros(information.shape, dtype=bool)

    def classify_rows(self, row_block: slice) -> None:
        """Set `is_direct` for the edges of the regulators in `row_block` that have no mediator."""
        rows, targets = self._screen_rows(row_block)
        rows, targets = self._test_neighbors(rows, targets)
        for row in np.unique(rows):
            start, stop = np.searchsorted(rows, [row, row + 1])
            direct_targets = self._test_all_mediators(row, targets[start:stop])
            self._mark_direct(np.full_like(direct_targets, row), direct_targets)

    def _screen_rows(self, row_block: slice) -> tuple[Ints, Ints]:
        """Return the edges that none of their regulator's first few neighbours mediates.

        A pair of regulators is tested once, in the row of the earlier one.
        """
        first_column = int(np.argmax(self.row_by_gene > row_block.start))
        direct = self.information[row_block, first_column:]
        indirect = np.zeros_like(direct)
        mediators = self.neighbors.select(self.regulators[row_block], slice(FIRST_PASS_NEIGHBOR_COUNT))
        for mediator_rows, to_mediator in zip(mediators.rows, mediators.information, strict=True):
            paths = self.information[mediator_rows, first_column:]
            np.minimum(paths, to_mediator[:, None], out=paths)
            np.maximum(indirect, paths, out=indirect)
        is_tested_in_row = (
            self.row_by_gene[first_column:] > np.arange(row_block.start, row_block.stop)[:, None]
        )
        is_candidate = (indirect - direct <= self.eps) & (direct > 0) & is_tested_in_row
        rows, targets = np.divmod(np.flatnonzero(is_candidate), is_candidate.shape[1])
        return rows + row_block.start, targets + first_column

    def _test_neighbors(self, rows: Ints, targets: Ints) -> tuple[Ints, Ints]:
        """Test both genes' neighbours as mediators, in batches of doubling size; return undecided edges."""
        information = self.information
        gene_count = information.shape[1]
        tested_count = 0
        while len(rows) and tested_count < len(self.neighbors.rows):
            ranks = slice(tested_count, max(2 * tested_count, FIRST_PASS_NEIGHBOR_COUNT))
            tested_count = ranks.stop
            direct = information[rows, targets]
            mediators = self.neighbors.select(targets, ranks)
            to_mediator = information.take(rows * gene_count + self.regulators.take(mediators.rows))
            indirect = np.minimum(to_mediator, mediators.information)
            # No untested mediator can give a stronger path than the weakest neighbour tested so far.
            untested_bound = mediators.information[-1]
            if ranks.start:  # `_screen_rows` has tested the regulator's first batch
                mediators = self.neighbors.select(self.regulators[rows], ranks)
                from_mediator = information.take(mediators.rows * gene_count + targets)
                indirect = np.maximum(indirect, np.minimum(from_mediator, mediators.information))
                untested_bound = np.minimum(untested_bound, mediators.information[-1])
            is_unmediated = indirect.max(axis=0) - direct <= self.eps
            is_search_complete = untested_bound - direct <= self.eps
            is_direct = is_unmediated & is_search_complete
            self._mark_direct(rows[is_direct], targets[is_direct])
            is_undecided = is_unmediated & ~is_search_complete
            rows = rows[is_undecided]
            targets = targets[is_undecided]
        return rows, targets

    def _test_all_mediators(self, row: int, targets: Ints) -> Ints:
        """Return those of `targets` whose edge from regulator `row` has no mediator at all."""
        information = self.information
        to_regulators = information[row].take(self.regulators)
        direct = information[row, targets]
        mediators = np.flatnonzero(to_regulators - direct.min(initial=np.inf) > self.eps)
        mediators = mediators[np.argsort(-to_regulators[mediators])]
        is_unmediated = np.ones(len(targets), dtype=bool)
        start = 0
        while start < len(mediators):
            undecided = np.flatnonzero(is_unmediated & (to_regulators[mediators[start]] - direct > self.eps))
            if not len(undecided):
                break
            batch_size = max(FIRST_PASS_NEIGHBOR_COUNT, MEDIATOR_BATCH_ENTRY_COUNT // len(undecided))
            batch = mediators[start : start + batch_size, None]
            from_mediator = information.take(batch * information.shape[1] + targets[undecided])
            indirect = np.minimum(from_mediator, to_regulators[batch]).max(axis=0)
            is_unmediated[undecided] = indirect - direct[undecided] <= self.eps
            start += len(batch)
        return targets[is_unmediated]

    def _mark_direct(self, rows: Ints, targets: Ints) -> None:
        """Mark these edges as direct, and also their reverse where the target is a regulator."""
        self.is_direct[rows, targets] = True
        has_reverse = self.row_by_gene[targets] < len(self.regulators)
        self.is_direct[self.row_by_gene[targets[has_reverse]], self.regulators[rows[has_reverse]]] = True


def _find_neighbors(information: Floats, cores: int) -> Neighbors:
    """Return the largest entries in each column of `information` (regulators × genes)."""
    regulator_count, gene_count = information.shape
    neighbor_count = min(MAX_NEIGHBOR_COUNT, regulator_count)
    neighbor_rows = np.empty((neighbor_count, gene_count), dtype=np.intp)
    is_symmetric = regulator_count == gene_count

    def search_block(genes: slice) -> None:
        columns = information[genes] if is_symmetric else np.ascontiguousarray(information[:, genes].T)
        neighbor_rows[:, genes] = find_top_k(columns, neighbor_count).T

    run_in_threads(search_block, split_into_blocks(gene_count, SEARCH_BLOCK_GENE_COUNT), cores)
    return Neighbors(neighbor_rows, np.take_along_axis(information, neighbor_rows, axis=0))


def estimate_cost(size: Size, estimator: str, discretization: str, eps: float) -> Cost:
    """Return the cost of the MI matrix and its pruning."""
    seconds, memory_mb = estimate_information_cost(size, estimator)
    entry_count = size.regulator_count * size.gene_count
    # With a positive `eps` many edges are retained, and each is tested against all its possible mediators.
    seconds_per_entry = 2e-8 + (6e-11 * size.regulator_count if eps else 0)
    return Cost(seconds + entry_count * seconds_per_entry, memory_mb + entry_count / 1e6)


METHOD = Method(
    summary="Mutual information, without the weakest edge of each triangle",
    citation="Margolin et al. (2006), BMC Bioinformatics 7(Suppl 1):S7",
    fit=fit,
    cost=estimate_cost,
    directed=False,
    parameters={
        **PARAMETERS,
        "eps": Parameter(
            0.0,
            "How far, in nats, an edge may fall below both others of a triangle and stay",
            float,
            at_least=0,
        ),
    },
)
