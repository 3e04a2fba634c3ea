"""Plan the jobs that present results: figures, tables, the table of metrics and the report."""

from typing import Any

from genewire.methods.plugins import is_plugin
from genewire.pipeline.job import Job, Output
from genewire.pipeline.location import RESOURCES
from genewire.pipeline.plan import protocol
from genewire.pipeline.plan.jobs import Plan, find_report_assets
from genewire.pipeline.plan.papers import PAPER_SETTINGS, PUBLISHED_RESULTS
from genewire.pipeline.plan.schema import Config, Study
from genewire.pipeline.plan.variants import resolve_method
from genewire.studies.registry import FIGURES, TABLES

# The files of published values, by the kind of figure or table that shows them.
PUBLISHED_VALUE_PATHS = {"sweep": RESOURCES / "paper/mcc.tsv", "ecoli": RESOURCES / "paper/ecoli.tsv"}


def build_study_output_job(
    kind: str, name: str, study_fields: dict[str, Any], needs: dict[str, Any], options: dict[str, Any]
) -> Job:
    """Return the job of a figure or a table.

    Args:
        kind: A key of `FIGURES` or `TABLES` in `genewire.studies.registry`.
        name: The stem of its file names.
        study_fields: The fields of a `genewire.studies.study.Study`.
        needs: The outputs that it reads, by the names of the rule's inputs.
        options: The options for `genewire.pipeline.study_outputs.load_arguments`.
    """
    if published_result := PUBLISHED_RESULTS.get(name):
        study_fields = study_fields | {"title": f"{published_result.name}. {study_fields['title']}"}
        if "replicates" in study_fields:  # other kinds of study have no sizes to compare
            study_fields["paper_max_sizes"] = dict(published_result.max_sizes)
    return Job(
        "figure" if kind in FIGURES else "table",
        name,
        settings={"kind": kind, "study": study_fields, "options": options},
        needs=needs,
        files={"published": str(PUBLISHED_VALUE_PATHS[kind])} if kind in PUBLISHED_VALUE_PATHS else {},
        modules=((FIGURES | TABLES)[kind].module,),
    )


def get_caption_paragraphs(job: Job) -> list[str]:
    """Return the title of a figure's or table's job, followed by its subtitle and caption."""
    study_fields = job.settings["study"]
    return [study_fields[key] for key in ("title", "subtitle", "caption") if key in study_fields]


def add_summary_jobs(config: Config, plan: Plan) -> None:
    """Add the table of failures, the table of metrics and the report, if they would have any content."""
    plugin_jobs = [job for job in plan.get_jobs("infer") if is_plugin(job.settings["parameters"])]
    if plugin_jobs:
        scores = [Output(job.rule, job.name) for job in plugin_jobs]
        plan.add_job(Job("failures", "", {"names": [job.name for job in plugin_jobs]}, {"scores": scores}))
    metric_files = sorted(plan.get_outputs("score_reference")) + sorted(plan.get_outputs("evaluate"))
    if not metric_files:
        return
    plan.add_job(Job("metrics", "", {}, {"metrics": metric_files}))
    if plan.get_jobs("figure", "table"):
        plan.add_job(_build_report_job(config, plan))


def _build_report_job(config: Config, plan: Plan) -> Job:
    altered_names = []  # the methods and topologies whose settings differ from the paper's
    for job in plan.get_jobs("scorecard"):
        altered_names = [name for name in PAPER_SETTINGS if name not in job.settings["as_published"]]
        # The scorecard still compares another solver with the paper's values.
        solver = resolve_method(config, "regnann", reproduction=True).parameters["solver"]
        if solver != "sgd" and "regnann" not in altered_names:
            altered_names.insert(0, "regnann")
    settings = {
        "scale": config.scale,
        "study_outputs": [_describe_study_output(config, job) for job in plan.get_jobs("figure", "table")],
        "paragraphs": protocol.build_methods_paragraphs(config),
        "terms": protocol.list_simulator_definitions(config),
        "altered_names": altered_names,
    }
    needs: dict[str, Any] = {
        "pngs": [output._replace(name="png") for output in plan.get_outputs("figure")],
        "pdfs": [output._replace(name="pdf") for output in plan.get_outputs("figure")],
        "numbers": [output._replace(name="tsv") for output in plan.get_outputs("figure", "table")],
    }
    for output in plan.get_outputs("failures", "metrics", "scorecard"):
        needs[output.rule] = output
    return Job("study_report", "", settings, needs, find_report_assets())


def _describe_study_output(config: Config, job: Job) -> dict[str, Any]:
    """Return what the report needs of a figure or table, with the paper's original if it has one."""
    description = {"name": job.name, "kind": job.settings["kind"], "study": job.settings["study"]}
    published_result = PUBLISHED_RESULTS.get(job.name)
    if published_result:
        description["original"] = published_result.name
        study = config.studies[job.name]
        if published_result.sizes and isinstance(study, Study):
            description["sizes"] = [protocol.describe_sizes(config, study), published_result.sizes]
    return description
