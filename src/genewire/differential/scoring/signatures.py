"""Scoring of a user's signatures: their identifiers, and the genes that were measured."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from genewire._util.arrays import Bools, Floats
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.core.edge_table import ENDPOINT_COLUMNS
from genewire.core.notes import Note
from genewire.differential.scoring.enrichment import MIN_TARGET_COUNT
from genewire.differential.scoring.markers import has_mirrored_decreases
from genewire.differential.scoring.model import (
    RegulatorModel,
    RegulatorScores,
    build_regulator_model,
    list_known_genes,
)
from genewire.io.organisms import Organism
from genewire.io.readers.signatures import SignatureTable
from genewire.io.readers.text_patterns import is_missing_value
from genewire.preprocessing.gene_ids import find_gene_id
from genewire.preprocessing.organism_check import check_organism

if TYPE_CHECKING:
    import pandas as pd

# A table of all measured genes has unchanged ones. It is taken as complete if MIN_UNCHANGED_FRACTION of its
# rows have a p-value above UNCHANGED_P_VALUE, or a magnitude below UNCHANGED_RATIO times the median.
MIN_UNCHANGED_FRACTION = 0.03
UNCHANGED_P_VALUE = 0.5
UNCHANGED_RATIO = 0.15
MIN_COMPLETE_GENE_COUNT = 100


class ScoredSignatures(NamedTuple):
    """The scores of a table's groups. `statistics` and `log2_fold_changes` are groups × `model.genes`."""

    model: RegulatorModel
    groups: tuple[str, ...]
    statistics: Floats  # NaN for a gene that the group does not list
    log2_fold_changes: Floats
    scores: RegulatorScores
    expressed: Floats  # groups × regulators: 1, 0, or NaN if the table does not say
    mean_expression: Floats  # groups × regulators
    is_complete: bool  # whether the table's genes were taken as all measured genes
    is_marker_table: bool  # whether decreases were set to 0, as the markers of other groups
    listed_gene_count: int
    matched_gene_count: int  # of the listed genes, those in the libraries or the network
    notes: list[Note]


class _KnownGenes(NamedTuple):
    """The genes of the libraries and of the network, with their lookup tables."""

    names: "pd.Index"  # sorted
    name_set: set[str]
    name_by_casefold: dict[str, str]

    @classmethod
    def from_sources(cls, organism: Organism | None, network: "pd.DataFrame | None" = None) -> "_KnownGenes":
        import pandas as pd

        names = list_known_genes(organism, network)
        return cls(pd.Index(sorted(names)), set(names), {name.casefold(): name for name in names})


# Further signatures in one process mostly have the same genes. A model takes about 30 MB.
_load_known_genes = cache(_KnownGenes.from_sources)
_load_model = lru_cache(maxsize=2)(build_regulator_model)


def score_signature_table(
    table: SignatureTable, organism: Organism | None = None, network: "pd.DataFrame | None" = None
) -> ScoredSignatures:
    """Score each group of `table` with the regulators of `organism` and `network`.

    If the table includes unchanged genes, targets are compared with its other genes. If it is a list, or cut
    to the significant genes, they are compared with all known genes. Of several rows for one gene, that with
    the largest magnitude counts. Of a table of cell type markers, only the increases count.
    """
    import pandas as pd

    if organism is None and network is None:
        raise GenewireError("--signature needs the regulators' targets: give --organism, --network, or both")
    if organism is not None and network is not None:
        network = network.assign(
            **{column: organism.to_symbols(network[column]) for column in ENDPOINT_COLUMNS}
        )
    known_genes = (
        _load_known_genes(organism) if network is None else _KnownGenes.from_sources(organism, network)
    )
    gene_names, notes = _select_gene_names(table, known_genes, organism)
    rows = table.rows.assign(gene=gene_names)
    rows = rows[rows.gene != ""].sort_values("statistic", key=np.abs, ascending=False, kind="stable")
    all_rows = rows.drop_duplicates(["group", "gene"])
    rows = all_rows[all_rows.statistic.notna()]
    listed_genes = pd.Index(rows.gene.unique()).sort_values()
    is_known = known_genes.names.get_indexer(pd.Index(rows.gene)) >= 0
    groups = _select_scorable_groups(table, rows, is_known)
    is_complete = _has_unchanged_genes(rows)
    genes = listed_genes if is_complete else known_genes.names
    if network is None:
        model = _load_model(tuple(genes.tolist()), organism)
    else:
        model = build_regulator_model(genes.tolist(), organism, network)
    statistics = _pivot_column(rows, "statistic", groups, genes)
    is_marker_table = table.is_single_cell and has_mirrored_decreases(rows)
    if is_marker_table:
        statistics = statistics.clip(0)
    scores = model.score_signatures(statistics, table.is_signed)
    # In a short list, few targets occur, and scaling by their effect lowered the accuracy.
    if is_complete and table.is_signed:
        scores = scores._replace(score=model.scale_by_effects(*scores))

    level_rows = all_rows[all_rows.expressed.notna()]
    level_genes = level_rows.gene.unique().tolist()
    regulator_genes = [
        level_genes[index] if index >= 0 else "" for index in model.find_regulator_indices(level_genes)
    ]
    return ScoredSignatures(
        model=model,
        groups=groups,
        statistics=statistics,
        log2_fold_changes=_pivot_column(rows, "log2_fold_change", groups, genes),
        scores=scores,
        expressed=_pivot_column(level_rows, "expressed", groups, regulator_genes),
        mean_expression=_pivot_column(level_rows, "mean_expression", groups, regulator_genes),
        is_complete=is_complete,
        is_marker_table=is_marker_table,
        listed_gene_count=len(listed_genes),
        matched_gene_count=rows.gene[is_known].nunique(),
        notes=notes,
    )


def _select_scorable_groups(table: SignatureTable, rows: "pd.DataFrame", is_known: Bools) -> tuple[str, ...]:
    """Return the groups of `table` with a changed gene among the `rows` that the mask `is_known` selects.

    In any other group, all regulators would have equal scores.

    Raises:
        GenewireError: If no group has MIN_TARGET_COUNT such genes.
    """
    matched_counts = rows.group[is_known & (rows.statistic != 0)].value_counts()
    if not (matched_counts >= MIN_TARGET_COUNT).any():
        raise GenewireError(
            f"{table.source_name}: fewer than {MIN_TARGET_COUNT} of its changed genes "
            f"({format_truncated_list(rows.gene)}) are known targets. Check that --organism or --network "
            "matches their names, which may be symbols, Ensembl gene ids or Entrez ids"
        )
    return tuple(group for group in table.rows.group.unique() if group in matched_counts)


def _pivot_column(rows: "pd.DataFrame", column: str, groups: tuple[str, ...], genes: Any) -> Floats:
    """Return `column` of `rows` as `groups` × `genes`, with NaN where there is no row."""
    if rows[column].isna().all():
        return np.full((len(groups), len(genes)), np.nan)
    table = rows.pivot(index="group", columns="gene", values=column)
    return table.reindex(index=groups, columns=genes).to_numpy(float)


def _select_gene_names(
    table: SignatureTable, known_genes: _KnownGenes, organism: Organism | None
) -> tuple[list[str], list[Note]]:
    """Return each row's gene, or "" for none, and the notes of `check_organism`.

    The genes are from the column of identifiers with the most `known_genes`. A name that differs from a known
    gene only in case takes that gene's spelling.
    """
    known_set = known_genes.name_set

    def find_genes(all_names: list[str]) -> dict[str, str]:
        """Return the gene of each of `all_names`, omitting the names that mark a missing value."""
        names = [name for name in all_names if name not in known_set]
        symbols = (
            names if organism is None else organism.to_symbols(find_gene_id(name) or name for name in names)
        )
        if organism is not None:
            library_spellings = organism.from_library_symbols(organism.to_library_symbols(symbols))
            symbols = [
                new if new in known_set else old for old, new in zip(symbols, library_spellings, strict=True)
            ]
        renamed = {
            name: symbol if symbol in known_set else known_genes.name_by_casefold.get(symbol.casefold(), name)
            for name, symbol in zip(names, symbols, strict=True)
            if symbol in known_set or not is_missing_value(name)
        }
        return {name: renamed.get(name, name) for name in all_names if name in known_set or name in renamed}

    candidates = [(column, find_genes(column.unique().tolist())) for _, column in table.identifiers.items()]
    column, gene_by_name = max(candidates, key=lambda pair: len(known_set.intersection(pair[1].values())))
    notes = [] if organism is None else check_organism(list(gene_by_name), organism.name, table.source_name)
    return [gene_by_name.get(name, "") for name in column.tolist()], notes


def _has_unchanged_genes(rows: "pd.DataFrame") -> bool:
    """Return whether `rows` hold all measured genes, as opposed to a selection of changed ones."""
    if rows.gene.nunique() < MIN_COMPLETE_GENE_COUNT:
        return False
    if rows.p_value.notna().any():
        return bool((rows.p_value.dropna() > UNCHANGED_P_VALUE).mean() >= MIN_UNCHANGED_FRACTION)
    magnitudes = rows.statistic.abs()
    return bool((magnitudes <= UNCHANGED_RATIO * magnitudes.median()).mean() >= MIN_UNCHANGED_FRACTION)
