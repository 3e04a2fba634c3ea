"""Plan the download of an organism's files."""

from genewire.pipeline.job import Job, Output
from genewire.pipeline.plan.jobs import Plan


def add_organism_fetch(plan: Plan, organism: str, commercial_use: bool) -> Output:
    """Add the job that downloads an organism's files. It runs where the workflow starts."""
    job = Job(
        "fetch_organism",
        f"{organism}_commercial" if commercial_use else organism,
        settings={"organism": organism, "commercial_use": commercial_use},
    )
    return plan.add_job(job)
