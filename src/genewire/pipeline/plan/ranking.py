"""Plan the jobs that rank the regulators of a data set's groups, or of a signature."""

from dataclasses import replace
from pathlib import Path

from genewire._util.errors import GenewireError
from genewire.core.dataset import Dataset
from genewire.core.notes import Note, serialize_notes
from genewire.differential.ranking.design import build_ranking_design
from genewire.differential.ranking.options import RANKING_DATA_OPTIONS, RankingOptions
from genewire.pipeline.job import Job
from genewire.pipeline.plan.jobs import Plan, find_report_assets, find_scoring_weights
from genewire.pipeline.plan.organisms import add_organism_fetch
from genewire.pipeline.plan.parsing import parse_dataset_cached
from genewire.pipeline.plan.schema import DatasetConfig
from genewire.pipeline.plan.stages import MB_PER_FLOAT64
from genewire.preprocessing.options import OPTIONS, SIGNATURE_OPTIONS, DataOptions

RANKING_KEYS = ("control", "within", "trend", "max_q", "exclude_groups", "allow_confounding")
RANKING_ONLY_KEYS = {"within", "trend", "exclude_groups", "allow_confounding", "h5ad"}
FILE_KEYS = ("signature", "network", "regulators")
# The reading options that concern only the inference of a network, with their defaults.
NETWORK_ONLY_DEFAULTS = {
    name: getattr(DataOptions, name) for name in OPTIONS if name not in RANKING_DATA_OPTIONS
}
JOB_READING_OPTIONS = (
    *("by", "replicate", "regress_out", "counts", "organism", "commercial_use"),
    *("encoding", "regulators_in", "decimal", "sheet"),
)
SIGNATURE_KEYS = {"signature", "network", *SIGNATURE_OPTIONS}


def is_ranked(dataset_config: DatasetConfig) -> bool:
    return dataset_config.rank_regulators is not None or dataset_config.signature is not None


def add_ranking_jobs(plan: Plan, name: str, dataset_config: DatasetConfig, options: DataOptions) -> None:
    """Add the ranking of the data set `name`, if its config has `rank_regulators` or `signature`."""
    if not is_ranked(dataset_config):
        if unused_keys := sorted(dataset_config.model_fields_set & RANKING_ONLY_KEYS):
            raise GenewireError(f"{unused_keys[0]} needs rank_regulators: the column of the groups")
        return
    files = find_scoring_weights() | _get_input_paths(dataset_config)
    ranking_settings = dataset_config.model_dump(include=set(RANKING_KEYS))
    notes: tuple[Note, ...] = ()
    data_mb = 0.0
    if dataset_config.signature is not None:
        _check_signature_keys(dataset_config)
    else:
        options = replace(options, by=dataset_config.rank_regulators, **NETWORK_ONLY_DEFAULTS)
        ranking_options = RankingOptions(network=dataset_config.network, **ranking_settings)
        metadata, parsed_path = _parse_and_check_design(plan, dataset_config, options, ranking_options)
        files["parsed"] = str(parsed_path)
        notes = metadata.strip_directories_from_notes(dataset_config.expression).notes
        data_mb = MB_PER_FLOAT64 * metadata.size.sample_count * metadata.size.gene_count

    needs = {}
    if options.organism is not None:
        needs["organism"] = add_organism_fetch(plan, options.organism, options.commercial_use)
    job = Job(
        "rank_regulators",
        name,
        settings={
            "ranking": ranking_settings,
            "notes": serialize_notes(notes),
            "options": {key: getattr(options, key) for key in JOB_READING_OPTIONS},
        },
        needs=needs,
        files=files | find_report_assets(),
        cpu_seconds=20 + data_mb / 100,
        memory_mb=1000 + min(data_mb, 4000),
    )
    plan.add_job(job)
    if dataset_config.h5ad:
        plan.add_job(replace(job, rule="ranking_h5ad", files=files))


def _get_input_paths(dataset_config: DatasetConfig) -> dict[str, str]:
    """Return the paths under those of FILE_KEYS that are set, or raise a GenewireError for a missing file."""
    paths = dataset_config.model_dump(include=set(FILE_KEYS), exclude_none=True)
    for key, path in paths.items():
        if not Path(path).is_file():
            raise GenewireError(f"{key}: there is no file {path}")
    return paths


def _parse_and_check_design(
    plan: Plan, dataset_config: DatasetConfig, options: DataOptions, ranking_options: RankingOptions
) -> tuple[Dataset, Path]:
    """Return `parse_dataset_cached` for a ranking, and raise a GenewireError if its groups are invalid."""
    from genewire.differential.ranking.run import (
        build_loading_options,
        check_target_source,
        list_known_gene_names,
    )

    metadata, parsed_path = parse_dataset_cached(
        dataset_config.expression,
        build_loading_options(options, ranking_options),
        plan.digests,
        known_gene_names=list_known_gene_names(options, ranking_options),
        with_embeddings=dataset_config.h5ad,
    )
    check_target_source(metadata.size.sample_count, options, ranking_options)
    build_ranking_design(metadata, options, ranking_options)
    return metadata, parsed_path


def _check_signature_keys(dataset_config: DatasetConfig) -> None:
    """Raise a GenewireError if a data set with a `signature` has a key that needs samples, or no targets."""
    if unused_keys := sorted(dataset_config.model_fields_set - SIGNATURE_KEYS):
        raise GenewireError(f"{unused_keys[0]} does not apply to a signature, which has no samples")
    if dataset_config.organism is None and dataset_config.network is None:
        raise GenewireError("a signature needs its regulators' targets: set organism, network, or both")
