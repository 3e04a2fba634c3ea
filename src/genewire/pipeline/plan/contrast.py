"""Plan the job that finds the edges that differ between a data set's groups."""

from dataclasses import replace

from genewire._util.errors import GenewireError
from genewire.core.dataset import Size
from genewire.core.notes import serialize_notes
from genewire.differential.design import build_contrast_design
from genewire.pipeline.job import Job
from genewire.pipeline.plan.jobs import Plan, find_report_assets
from genewire.pipeline.plan.parsing import parse_dataset_cached
from genewire.pipeline.plan.schema import DatasetConfig
from genewire.pipeline.plan.stages import MB_PER_FLOAT64
from genewire.preprocessing.options import DataOptions

CONTRAST_READING_OPTIONS = ("by", "regress_out", "encoding", "regulators_in")


def add_contrast_job(plan: Plan, name: str, dataset_config: DatasetConfig, options: DataOptions) -> None:
    """Add the contrast of the data set `name`, if its config has the key `contrast`.

    The files are parsed again, because a contrast regresses out covariates within each group.
    """
    if dataset_config.contrast is None:
        if dataset_config.control is not None and dataset_config.rank_regulators is None:
            raise GenewireError(
                "control names a group, so it needs contrast or rank_regulators: the column of the groups. "
                "The controls of perturbed go under control_labels"
            )
        return
    options = replace(
        options, by=dataset_config.contrast, perturbed=None, control_labels=(), exclude_labels=()
    )
    metadata, parsed_path = parse_dataset_cached(dataset_config.expression, options, plan.digests)
    design = build_contrast_design(metadata, options, dataset_config.control)
    plan.notes += [f"{name}: {note}" for note in design.notes]

    files = {"parsed": str(parsed_path), **find_report_assets()}
    if dataset_config.reference is not None:
        files["reference"] = dataset_config.reference
    job = Job(
        "contrast",
        name,
        settings={
            "control": dataset_config.control,
            "max_q": dataset_config.max_q,
            "notes": serialize_notes(metadata.strip_directories_from_notes(dataset_config.expression).notes),
            "options": {key: getattr(options, key) for key in CONTRAST_READING_OPTIONS},
        },
        files=files,
        cpu_seconds=_estimate_cpu_seconds(metadata.size, len(design.groups)),
        memory_mb=_estimate_memory_mb(metadata.size, len(design.groups)),
    )
    plan.add_job(job)


def _estimate_cpu_seconds(size: Size, group_count: int) -> float:
    value_count = size.sample_count * size.gene_count
    pair_count = size.regulator_count * size.gene_count
    return 5 + 6e-8 * value_count + pair_count * (4e-11 * size.sample_count + 2e-8 * group_count)


def _estimate_memory_mb(size: Size, group_count: int) -> float:
    data_mb = MB_PER_FLOAT64 * size.sample_count * size.gene_count
    return 1000 + min(data_mb, 4000) + 20 * group_count
