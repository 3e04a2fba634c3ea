"""A method's result: a score for each regulator and gene, which can be ranked with little extra memory."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire._util.errors import GenewireError
from genewire._util.parallel import split_into_blocks
from genewire.core.evidence import EVIDENCE_FLAGS, format_evidence
from genewire.core.prior import compute_out_degree_fractions, contains_edges, find_edge_indices
from genewire.core.signs import SpearmanSigns

if TYPE_CHECKING:
    import pandas as pd

EDGE_COLUMNS = ("regulator", "target", "score", "sign", "directed")
DEFAULT_NEW_TARGET_COUNT = 10  # per regulator
ENTRIES_PER_BLOCK = 2**20
SIGN_ROWS_PER_BLOCK = 16
# For a smaller fraction of all entries, computing each edge's sign is faster than one matrix product.
MAX_PAIRWISE_SIGN_FRACTION = 0.02

ScoresT = TypeVar("ScoresT", bound="Scores")


class RankedEdges(NamedTuple):
    """Entries of a score matrix in descending order of strength, with ties in row-major order."""

    rows: Ints
    columns: Ints
    strengths: Floats
    total_count: int  # non-zero edges in the matrix, including those beyond `top`


class ResponseColumns(NamedTuple):
    """The additional edge columns of perturbed regulators. The matrices are perturbed regulators × genes."""

    rows: Ints  # ascending rows of the score matrix
    log2_fold_changes: Floats  # of the target: perturbed samples over the baseline
    is_direct: Bools  # the target responded, and no other perturbed gene accounts for that

    def get_columns(self, ranked: RankedEdges) -> dict[str, np.ndarray]:
        """Return `log2_fold_change` and `direct` for the `ranked` edges; NaN and False if not perturbed."""
        is_perturbed = np.isin(ranked.rows, self.rows)
        entries = (self.rows.searchsorted(ranked.rows[is_perturbed]), ranked.columns[is_perturbed])
        fold_changes = np.full(len(is_perturbed), np.nan)
        fold_changes[is_perturbed] = self.log2_fold_changes[entries]
        is_direct = np.zeros(len(is_perturbed), bool)
        is_direct[is_perturbed] = self.is_direct[entries]
        return {"log2_fold_change": fold_changes, "direct": is_direct}

    def select_entries(self, row_mask: Bools, gene_mask: Bools) -> "ResponseColumns":
        """Return the columns for the submatrix `row_mask` × `gene_mask` of the score matrix."""
        is_selected = row_mask[self.rows]
        entries = np.ix_(is_selected, gene_mask)
        rows = _map_to_subset(self.rows[is_selected], row_mask)
        return ResponseColumns(rows, self.log2_fold_changes[entries], self.is_direct[entries])


@dataclass(frozen=True, eq=False)
class Scores:
    """A score matrix and what is needed to read it as edges.

    An edge's strength, by which it is ranked, is its score, or the score's magnitude if `signed`.

    Attributes:
        matrix: Regulators × genes, where 0 means no edge.
        regulators: The ascending gene index of each row.
        genes: The gene name of each column.
        directed: If false, a pair of regulators is one edge, with the stronger of its two entries.
        signed: Whether the sign of a score is the sign of its edge.
        matrices_over_time: A matrix per time, from a time-varying method.
        external_signs: Signs that do not come from `matrix`: a matrix, or the ranks that determine them.
        prior: The known edges that were supplied.
        calibrated: Whether probabilities were learned from `prior`. They are `probabilities` or `matrix`.
        probabilities: Shaped as `matrix`, if that ranks the edges otherwise than their probabilities do.
        effects: Shaped as `matrix`: +1 where a perturbation showed activation, -1 for repression, else 0.
        responses: The fold changes and direct flags of perturbed regulators.
        evidence: Shaped as `matrix`: the EVIDENCE_FLAGS of the public evidence, if an organism was given.
    """

    matrix: Floats
    regulators: Ints
    genes: tuple[str, ...]
    directed: bool
    signed: bool
    matrices_over_time: Mapping[float, Floats] = field(default_factory=dict)
    external_signs: Ints | SpearmanSigns | None = None
    prior: "pd.DataFrame | None" = None
    calibrated: bool = False
    effects: Ints | None = None
    responses: ResponseColumns | None = None
    evidence: Ints | None = None
    probabilities: Floats | None = None

    @property
    def max_magnitude(self) -> float:
        """The largest absolute value in `matrix`, computed without a copy."""
        return max(self.matrix.max(), -self.matrix.min())

    def rank_by_probability(self) -> Self:
        """Return these scores with any `probabilities` as the matrix."""
        if self.probabilities is None:
            return self
        return replace(self, matrix=self.probabilities, probabilities=None)

    def get_scores(self, rows: Ints, columns: Ints) -> Floats:
        """Return the scores of the edges at the broadcast matrix indices `rows` and `columns`."""
        forward_scores = self.matrix[rows, columns]
        if self.directed:
            return forward_scores
        row_by_gene = np.full(len(self.genes), -1)
        row_by_gene[self.regulators] = np.arange(len(self.regulators))
        target_rows = row_by_gene[columns]
        transposed_scores = self.matrix[target_rows, self.regulators[rows]]
        backward_scores = np.where(target_rows < 0, forward_scores, transposed_scores)
        return select_stronger_direction(forward_scores, backward_scores, self.signed)

    def get_strengths(self, rows: Ints, columns: Ints) -> Floats:
        """Return the strengths of the edges at the broadcast matrix indices `rows` and `columns`."""
        scores = self.get_scores(rows, columns)
        return np.abs(scores) if self.signed else scores

    def get_strength_block(self, rows: slice) -> Floats:
        """Return a copy of the strengths of `rows` × all genes.

        For undirected scores, the columns of regulators before `rows.start` hold only the forward direction.
        """
        copy_strengths = np.abs if self.signed else np.copy
        block = copy_strengths(self.matrix[rows])
        if not self.directed:
            remaining_rows = slice(rows.start, None)
            columns = self._get_regulator_columns(remaining_rows)
            # Copied before it is transposed: reading down the columns of a large matrix misses every cache.
            backward = copy_strengths(self.matrix[remaining_rows, self._get_regulator_columns(rows)]).T
            block[:, columns] = select_stronger_direction(block[:, columns], backward)
        return block

    def iterate_edge_blocks(self) -> Iterator[tuple[slice, Floats]]:
        """Yield row slices and their strengths. An undirected pair is non-zero only in its earlier row."""
        for rows in split_into_blocks(len(self.matrix), ENTRIES_PER_BLOCK // len(self.genes)):
            block = self.get_strength_block(rows)
            if not self.directed:
                block[:, self._get_regulator_columns(slice(rows.start))] = 0
                diagonal_columns = self._get_regulator_columns(rows)
                block[:, diagonal_columns] = np.triu(block[:, diagonal_columns], 1)
            yield rows, block

    def rank_edges(self, top: int | None = None) -> RankedEdges:
        """Return the non-zero edges in descending order of strength: all, or the `top` strongest.

        Raises:
            GenewireError: `top` is neither None nor a positive integer.
        """
        _check_top(top)
        index_chunks: list[Ints] = [np.empty(0, dtype=np.intp)]
        strength_chunks: list[Floats] = [np.empty(0)]
        threshold = -np.inf
        total_count = 0
        for rows, block in self.iterate_edge_blocks():
            block = block.ravel()
            is_edge = block != 0
            total_count += int(np.count_nonzero(is_edge))
            block_indices = np.flatnonzero(is_edge & (block > threshold))
            index_chunks.append(block_indices + rows.start * len(self.genes))
            strength_chunks.append(block[block_indices])
            if top is not None and sum(map(len, index_chunks)) > 2 * top:  # prune, to bound the memory
                flat_indices, strengths = _select_strongest(index_chunks, strength_chunks, top)
                index_chunks = [flat_indices]
                strength_chunks = [strengths]
                threshold = strengths.min()
        flat_indices, strengths = _select_strongest(index_chunks, strength_chunks, top)
        order = np.argsort(-strengths, kind="stable")
        edge_rows, edge_columns = np.divmod(flat_indices[order], len(self.genes))
        return RankedEdges(edge_rows, edge_columns, strengths[order], total_count)

    def find_strongest_pairs(self, top: int) -> tuple[Ints, Floats]:
        """Return the keys and strengths of the `top` unordered gene pairs, for comparing any two methods.

        The key of the gene indices i < j is i * gene count + j.
        """
        ranked = replace(self, directed=False).rank_edges(top)
        endpoints = (self.regulators[ranked.rows], ranked.columns)
        return np.minimum(*endpoints) * len(self.genes) + np.maximum(*endpoints), ranked.strengths

    @property
    def signs(self) -> Ints:
        """The signs of the associations, regulators × genes: +1, -1, or 0 where none can be determined."""
        if isinstance(self.external_signs, SpearmanSigns):
            return self.external_signs.compute_sign_matrix(self.regulators)
        if self.external_signs is not None:
            return self.external_signs
        signs = np.empty(self.matrix.shape, np.int8)
        for rows in split_into_blocks(len(self.matrix), SIGN_ROWS_PER_BLOCK):
            signs[rows] = np.sign(self.get_scores(*np.ogrid[rows, : len(self.genes)]))
        return signs

    def get_edge_signs(self, ranked: RankedEdges) -> Ints:
        """Return the sign of each `ranked` edge: a perturbation's effect if any, else the association's."""
        effects = 0 if self.effects is None else self.effects[ranked.rows, ranked.columns]
        return np.where(effects, effects, self._get_association_signs(ranked))

    def _get_association_signs(self, ranked: RankedEdges) -> Ints:
        if self.external_signs is None:
            return np.sign(self.get_scores(ranked.rows, ranked.columns)).astype(np.int8)
        is_small_subset = len(ranked.rows) < MAX_PAIRWISE_SIGN_FRACTION * self.matrix.size
        if isinstance(self.external_signs, SpearmanSigns) and is_small_subset:
            return self.external_signs.compute_edge_signs(self.regulators[ranked.rows], ranked.columns)
        return self.signs[ranked.rows, ranked.columns]

    def get_optional_columns(self, ranked: RankedEdges) -> dict[str, np.ndarray]:
        """Return the columns that perturbations, an organism and a prior add to the `ranked` edges."""
        columns: dict[str, np.ndarray] = {}
        if self.effects is not None:
            columns["effect"] = self.effects[ranked.rows, ranked.columns]
        if self.responses is not None:
            columns |= self.responses.get_columns(ranked)
        if self.evidence is not None:
            columns["evidence"] = format_evidence(self.evidence[ranked.rows, ranked.columns])
        return columns | self.get_prior_columns(ranked)

    def get_prior_columns(self, ranked: RankedEdges) -> dict[str, np.ndarray]:
        """Return the columns `known` and `probability` of the `ranked` edges, or none without a prior.

        Unless the scores are calibrated, the probability is the regulator's out-degree fraction in the prior.
        """
        if self.prior is None:
            return {}
        regulators = self.regulators[ranked.rows]
        targets = ranked.columns
        is_known = contains_edges(self.prior, self.genes, regulators, targets)
        if self.calibrated:
            return {"known": is_known, "probability": self.rank_by_probability().matrix[ranked.rows, targets]}
        fractions = compute_out_degree_fractions(self.prior, self.genes)
        if self.directed:
            return {"known": is_known, "probability": fractions[regulators]}
        is_known |= contains_edges(self.prior, self.genes, targets, regulators)
        return {"known": is_known, "probability": np.maximum(fractions[regulators], fractions[targets])}

    def edges(self, top: int | None = None) -> "pd.DataFrame":
        """Return the edges with a non-zero score, strongest first.

        Args:
            top: The maximum number of edges, or None for all.

        Returns:
            A table with the columns `regulator`, `target`, `score`, `sign` and `directed`, and those that
            perturbations, an organism or a prior add. `sign` is that of the association: +1, -1, or 0 where
            none can be determined. An undirected method lists each pair once.
        """
        return self.build_edge_table(self.rank_edges(top))

    def new_targets(self, top: int | None = DEFAULT_NEW_TARGET_COUNT) -> "pd.DataFrame":
        """Return each regulator's best targets that have no literature evidence and are not in the prior.

        Every regulator's first target is listed before any second one, so that no hub fills the list.

        Args:
            top: The maximum number of targets per regulator, or None for all.

        Returns:
            The columns of `edges`, and `target_rank`, which is 1 for a regulator's best new target.
        """
        ranked, target_ranks = self.rank_new_targets(top)
        return self.build_edge_table(ranked).assign(target_rank=target_ranks)

    def rank_new_targets(self, top: int | None) -> tuple[RankedEdges, Ints]:
        """Return the edges of `new_targets` in its order, and the 1-based rank of each within its row."""
        _check_top(top)
        all_columns = np.arange(len(self.genes))
        prior_indices = None if self.prior is None else find_edge_indices(self.prior, self.genes)
        columns_by_row = []
        for row, regulator in enumerate(self.regulators):
            strengths = self.get_strengths(np.array([row]), all_columns)
            is_new = strengths != 0
            if prior_indices is not None:
                prior_regulators, prior_targets = prior_indices
                is_new[prior_targets[(prior_regulators == regulator) & (prior_targets >= 0)]] = False
            if self.evidence is not None:
                is_new &= (self.evidence[row] & EVIDENCE_FLAGS["literature"]) == 0
            columns, strengths = _select_strongest([all_columns[is_new]], [strengths[is_new]], top)
            columns_by_row.append(columns[np.argsort(-strengths, kind="stable")])
        rows = np.repeat(np.arange(len(self.regulators)), [len(columns) for columns in columns_by_row])
        columns = np.concatenate(columns_by_row)
        target_ranks = np.arange(len(rows)) - rows.searchsorted(rows) + 1
        strengths = self.get_strengths(rows, columns)
        order = np.lexsort((-strengths, target_ranks))
        return RankedEdges(rows[order], columns[order], strengths[order], len(rows)), target_ranks[order]

    def build_edge_table(self, ranked: RankedEdges) -> "pd.DataFrame":
        """Return the `ranked` edges with the columns of `edges`."""
        import pandas as pd

        gene_names = pd.Index(self.genes)
        return pd.DataFrame(
            {
                "regulator": gene_names.take(self.regulators[ranked.rows]),
                "target": gene_names.take(ranked.columns),
                "score": ranked.strengths,
                "sign": self.get_edge_signs(ranked),
                "directed": self.directed,
                **self.get_optional_columns(ranked),
            }
        )

    def select_genes(self, genes: Iterable[str]) -> Self:
        """Return the scores of the edges whose regulator and target are both among `genes`."""
        gene_mask = np.isin(self.genes, list(genes))
        row_mask = gene_mask[self.regulators]
        entries = np.ix_(row_mask, gene_mask)
        signs = self.external_signs
        if signs is not None:
            signs = signs.select_genes(gene_mask) if isinstance(signs, SpearmanSigns) else signs[entries]
        return replace(
            self,
            matrix=self.matrix[entries],
            regulators=_map_to_subset(self.regulators[row_mask], gene_mask),
            genes=tuple(np.array(self.genes, dtype=object)[gene_mask]),
            matrices_over_time={time: matrix[entries] for time, matrix in self.matrices_over_time.items()},
            external_signs=signs,
            effects=None if self.effects is None else self.effects[entries],
            evidence=None if self.evidence is None else self.evidence[entries],
            probabilities=None if self.probabilities is None else self.probabilities[entries],
            responses=self.responses and self.responses.select_entries(row_mask, gene_mask),
        )

    def _get_regulator_columns(self, rows: slice) -> slice | Ints:
        """Return the columns of the regulators in `rows`, as a slice if possible, which avoids a copy."""
        return rows if len(self.regulators) == len(self.genes) else self.regulators[rows]


def select_stronger_direction(forward: Floats, backward: Floats, signed: bool = False) -> Floats:
    """Return the elementwise larger of the scores `forward` and `backward`, by magnitude if `signed`."""
    if signed:
        return np.where(np.abs(backward) > np.abs(forward), backward, forward)
    return np.maximum(forward, backward)


def count_pairs(gene_count: int, regulator_count: int) -> int:
    """Return the number of unordered gene pairs that contain at least one regulator."""
    return regulator_count * (gene_count - regulator_count) + regulator_count * (regulator_count - 1) // 2


def _check_top(top: int | None) -> None:
    if top is not None and (not isinstance(top, Integral) or top < 1):
        raise GenewireError(f"top must be a whole number from 1, or None for every edge; got {top!r}")


def _map_to_subset(indices: Ints, mask: Bools) -> Ints:
    """Return the new values of `indices` after the elements outside `mask` are removed."""
    return (np.cumsum(mask) - 1)[indices]


def _select_strongest(
    index_chunks: list[Ints], strength_chunks: list[Floats], top: int | None
) -> tuple[Ints, Floats]:
    """Concatenate the chunks, and keep the `top` strongest entries in order. The earlier one wins a tie."""
    indices = np.concatenate(index_chunks)
    strengths = np.concatenate(strength_chunks)
    if top is None or len(indices) <= top:
        return indices, strengths
    threshold = np.partition(strengths, -top)[-top]
    keep_mask = strengths > threshold
    tie_count = top - np.count_nonzero(keep_mask)
    keep_mask[np.flatnonzero(strengths == threshold)[:tie_count]] = True
    return indices[keep_mask], strengths[keep_mask]
