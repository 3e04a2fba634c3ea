"""A regulator ranking from a table of gene statistics or a gene list, which has no replicates to test."""

from typing import Any

import numpy as np

from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.differential.ranking.inputs import (
    find_candidate_regulators,
    get_network_name,
    load_optional_organism,
)
from genewire.differential.ranking.options import RankingOptions
from genewire.differential.ranking.regulons import read_network_edges
from genewire.differential.ranking.result import Comparison, NoteReporter, RankingResult
from genewire.differential.ranking.tables import (
    RankingStatistics,
    build_tables,
    describe_unexpressed_regulators,
)
from genewire.differential.scoring.signatures import score_signature_table
from genewire.io.readers.signatures import read_signature
from genewire.io.readers.source_names import get_dataset_name
from genewire.preprocessing.options import DataOptions


def run_signature_ranking(
    source: Any, data_options: DataOptions, options: RankingOptions, report_notes: NoteReporter
) -> RankingResult:
    """Rank the regulators of the gene statistics or the gene list in `source`, without p-values."""
    table = read_signature(source, data_options.encoding, data_options.sheet, data_options.decimal)
    network = None if options.network is None else read_network_edges(options.network, data_options)
    scored = score_signature_table(table, load_optional_organism(data_options), network)
    statistics = RankingStatistics(
        scores=scored.scores.score,
        effects=scored.scores.effect,
        p_values=np.full(scored.scores.score.shape, np.nan),
        expressed=scored.expressed,
        mean_expression=scored.mean_expression,
        gene_statistics=scored.statistics,
        log2_fold_changes=scored.log2_fold_changes,
    )
    comparisons = tuple(Comparison(group, "") for group in scored.groups)
    candidate_mask = find_candidate_regulators(scored.model, data_options)
    regulators, targets = build_tables(scored.model, comparisons, statistics, candidate_mask, options.max_q)
    notes = [
        Note(
            NoteKind.SIGNATURE_READ,
            gene_count=scored.listed_gene_count,
            matched_count=scored.matched_gene_count,
            statistic=table.statistic_name,
            is_partial=not scored.is_complete,
            is_marker_table=scored.is_marker_table,
        ),
        *scored.notes,
    ]
    if regulators.expressed.notna().any():
        notes += describe_unexpressed_regulators(regulators)
    report_notes(notes)
    return RankingResult(
        name=get_dataset_name(source),
        regulators=regulators,
        targets=targets,
        comparisons=comparisons,
        notes=tuple(notes),
        max_q=options.max_q,
        organism=data_options.organism,
        commercial_use=data_options.commercial_use,
        network_name=get_network_name(options.network),
    )
