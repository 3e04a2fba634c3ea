"""Plan a validation study: its downloads, one measurement, and the table of the result."""

from typing import Any

from genewire._util.errors import GenewireError
from genewire.pipeline.job import Job
from genewire.pipeline.location import RESOURCES
from genewire.pipeline.plan.jobs import Plan, find_files, find_scoring_weights
from genewire.pipeline.plan.organisms import add_organism_fetch
from genewire.pipeline.plan.schema import Validation
from genewire.pipeline.plan.summary import build_study_output_job
from genewire.studies.validation_catalog import MEASUREMENTS

MEMORY_MB = 2000  # the largest measurement holds the scores of a whole genome several times


def add_validation_jobs(plan: Plan, name: str, study: Validation, seed: int) -> None:
    """Add the jobs of the study `name`. Its random runs derive their seeds from `seed`."""
    measurement = MEASUREMENTS[study.measure]
    if measurement.is_repeated and study.runs is None:
        raise GenewireError(f"runs: {study.measure} needs the number of random runs per case")
    if study.runs is not None and not measurement.is_repeated:
        raise GenewireError(f"runs: {study.measure} has no random runs to repeat; remove this key")
    run_count = study.runs or 1
    needs: dict[str, Any] = {
        "organisms": [add_organism_fetch(plan, organism, False) for organism in measurement.organisms]
    }
    if measurement.downloads:
        pins = find_files(RESOURCES, "downloads.tsv")
        needs["downloads"] = plan.add_job(Job("download", name, {"names": measurement.downloads}, files=pins))
    job = Job(
        "validate",
        name,
        settings={"function": measurement.function, "run_count": run_count},
        needs=needs,
        files=find_scoring_weights() if measurement.organisms else {},
        modules=(measurement.function.module,),
        seed=seed,
        cpu_seconds=measurement.cpu_seconds * run_count,
        memory_mb=MEMORY_MB,
    )
    texts = {"title": measurement.title, "caption": measurement.caption}
    table_needs = {"accuracy": plan.add_job(job)}
    plan.add_job(build_study_output_job(measurement.table_kind, name, texts, table_needs, options={}))
