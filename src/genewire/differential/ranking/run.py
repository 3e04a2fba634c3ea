"""A regulator ranking of expression data, for the command line, Python and the workflow alike."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from genewire._util.errors import GenewireError
from genewire.core.dataset import Dataset
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.differential.grouping import normalize_by
from genewire.differential.ranking.design import RankingDesign, build_ranking_design
from genewire.differential.ranking.factors import MAX_CROSSED_COLUMN_COUNT, get_column_name
from genewire.differential.ranking.inputs import (
    find_candidate_regulators,
    get_network_name,
    load_optional_organism,
)
from genewire.differential.ranking.options import RankingOptions
from genewire.differential.ranking.pooled_expression import PooledExpression
from genewire.differential.ranking.regulons import (
    build_curated_weights,
    infer_regulons,
    match_network,
    read_network_edges,
)
from genewire.differential.ranking.result import NoteReporter, RankingResult
from genewire.differential.ranking.significance import Regulons, compute_pool_activities
from genewire.differential.ranking.statistics import compute_ranking_statistics
from genewire.differential.ranking.tables import build_tables, describe_unexpressed_regulators
from genewire.differential.scoring.model import build_regulator_model
from genewire.differential.scoring.target_weights import NETWORK_EVIDENCE
from genewire.inference.activity_network import list_target_hints
from genewire.io.readers.source_names import get_dataset_name
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions
from genewire.stats.standardize import compute_z_scores

INFERRED_EVIDENCE = "inferred"
MIN_RELIABLE_INFERENCE_SAMPLE_COUNT = 30  # with fewer, many genes correlate with a regulator by chance
MIN_INFERENCE_SAMPLE_COUNT = 12  # with fewer, co-expression is little but the difference between the groups


def run_ranking(
    data: Any, data_options: DataOptions, options: RankingOptions, report_notes: NoteReporter
) -> RankingResult:
    """Load `data`, and rank the regulators of each group. `report_notes` gets each stage's notes."""
    dataset = load_ranking_dataset(data, data_options, options)
    report_notes(dataset.notes)
    if isinstance(data, str | os.PathLike):
        dataset = dataset.strip_directories_from_notes(data)
    return rank_dataset(get_dataset_name(data), dataset, data_options, options, report_notes)


def build_loading_options(data_options: DataOptions, options: RankingOptions) -> DataOptions:
    """Return options with which `load_dataset` moves the design's columns to the sample sheet unchanged."""
    by = normalize_by(data_options.by, MAX_CROSSED_COLUMN_COUNT)
    if by is None:
        raise GenewireError("--by is required: a column's name, or each sample's group or number")
    columns = [*(by if isinstance(by, tuple) else [by]), options.within, data_options.replicate]
    column_names = tuple(column for column in columns if isinstance(column, str))
    return replace(data_options, by=column_names or by, replicate=None, time="none", series=None)


def list_known_gene_names(data_options: DataOptions, options: RankingOptions) -> dict[str, list[str]]:
    """Return `known_gene_names` for `load_dataset`: some of the network's targets, to orient the table."""
    if options.network is None:
        return {}
    return list_target_hints(read_network_edges(options.network, data_options))


def load_ranking_dataset(data: Any, data_options: DataOptions, options: RankingOptions) -> Dataset:
    """Read and normalize `data`. The covariates stay in the values, since the linear models hold them."""
    dataset = load_dataset(
        data,
        build_loading_options(data_options, options),
        known_gene_names=list_known_gene_names(data_options, options),
        with_embeddings=True,
    )
    check_target_source(dataset.size.sample_count, data_options, options)
    return dataset


def check_target_source(sample_count: int, data_options: DataOptions, options: RankingOptions) -> None:
    """Raise a GenewireError if no targets are given, and `sample_count` is too low to infer them."""
    has_known_targets = data_options.organism is not None or options.network is not None
    if not has_known_targets and sample_count < MIN_INFERENCE_SAMPLE_COUNT:
        raise GenewireError(
            f"inferring targets from co-expression needs at least {MIN_INFERENCE_SAMPLE_COUNT} samples, and "
            f"there are {sample_count}; give known targets with --organism human, --organism mouse or "
            "--network FILE"
        )


def rank_dataset(
    name: str,
    dataset: Dataset,
    data_options: DataOptions,
    options: RankingOptions,
    report_notes: NoteReporter,
) -> RankingResult:
    """Rank the regulators of each comparison in `dataset`, which is the result of `load_ranking_dataset`."""
    design = build_ranking_design(dataset, data_options, options)
    report_notes(design.notes)
    organism = load_optional_organism(data_options)
    # Public libraries lack most lineage factors' targets in a given cell type, which its cells do show.
    has_inferred_regulons = options.network is None and (organism is None or design.compares_cell_types)
    network = None
    notes = []
    if options.network is not None:
        network = match_network(read_network_edges(options.network, data_options), dataset, organism)
    elif has_inferred_regulons:
        network = infer_regulons(dataset, design)
        notes.append(_describe_inferred_regulons(network, dataset, data_options))
    model = build_regulator_model(dataset.genes, organism, network)
    pooled = PooledExpression.from_dataset(dataset, design)
    if pooled.is_linear and not pooled.has_counts:
        notes.append(Note(NoteKind.VALUES_LOGGED))
    if pooled.is_standardized:
        notes.append(Note(NoteKind.VALUES_STANDARDIZED))
    curated_weights = None
    if organism is not None:
        curated_weights = build_curated_weights(model, organism, None if has_inferred_regulons else network)
    regulons = Regulons(model.target_weights, curated_weights, has_inferred_regulons)
    statistics = compute_ranking_statistics(dataset, design, pooled, model, regulons)
    comparisons = tuple(comparison.comparison for comparison in design.comparisons)
    candidate_mask = find_candidate_regulators(model, data_options, dataset)
    regulators, targets = build_tables(model, comparisons, statistics, candidate_mask, options.max_q)
    if has_inferred_regulons:
        targets["evidence"] = [text.replace(NETWORK_EVIDENCE, INFERRED_EVIDENCE) for text in targets.evidence]
    notes += describe_unexpressed_regulators(regulators)
    report_notes(notes)

    weights = model.target_weights[np.flatnonzero(candidate_mask)]
    units = _build_unit_table(design)
    activities = compute_z_scores(compute_pool_activities(pooled, weights))
    regulator_names = np.array(model.regulators, object)[candidate_mask]
    return RankingResult(
        name=name,
        regulators=regulators,
        targets=targets,
        comparisons=comparisons,
        notes=(*dataset.notes, *design.notes, *notes),
        max_q=options.max_q,
        organism=data_options.organism,
        commercial_use=data_options.commercial_use,
        network_name=get_network_name(options.network),
        has_inferred_regulons=has_inferred_regulons,
        by=design.by,
        control=None if options.control is None else str(options.control),
        within=get_column_name(options.within, "within"),
        replicate=get_column_name(data_options.replicate, "replicate"),
        is_trend=design.is_trend,
        covariates=tuple(str(get_column_name(column, "covariate")) for column in data_options.regress_out),
        units=units,
        activity=pd.DataFrame(activities, index=units.name.tolist(), columns=regulator_names),
        dataset=dataset,
        sample_groups=_list_sample_groups(design, len(dataset.values)),
        weights=weights,
    )


def _describe_inferred_regulons(edges: pd.DataFrame, dataset: Dataset, options: DataOptions) -> Note:
    """Return the note on the result `edges` of `infer_regulons`."""
    return Note(
        NoteKind.REGULONS_INFERRED,
        regulator_count=edges.regulator.nunique(),
        lacks_regulators=options.organism is None and options.regulators is None,
        has_low_sample_count=len(dataset.values) < MIN_RELIABLE_INFERENCE_SAMPLE_COUNT,
    )


def _list_sample_groups(design: RankingDesign, sample_count: int) -> tuple[str, ...]:
    """Return `RankingResult.sample_groups`."""
    groups = np.full(sample_count, "", object)
    for pool in design.pools:
        groups[pool.rows] = design.get_group_name(pool)
    return tuple(groups)


def _build_unit_table(design: RankingDesign) -> pd.DataFrame:
    """Return `RankingResult.units`, with a row per pool."""
    return pd.DataFrame(
        {
            "name": pool.name,
            "group": design.get_group_name(pool),
            "within": pool.stratum,
            "replicate": pool.replicate,
            "trend_value": pool.number,
            "sample_count": len(pool.rows),
        }
        for pool in design.pools
    )
