# genewire: topology → expression → normalized → scores → metrics → figures and tables.
# config/README.md explains the settings, and genewire.pipeline.plan turns them into jobs.

from pathlib import Path

from snakemake.utils import min_version

from genewire.pipeline.run_hooks import install_run_hooks
from genewire.pipeline.snakemake_adapter import require_version_below

# The range of tested versions. genewire.pipeline.snakemake_adapter explains the upper bound.
min_version("9.27")
require_version_below("9.28")


# The working directory's config is merged over the packaged defaults, and --configfile over both.
if Path("config/config.yaml").exists():

    configfile: "config/config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/inference.smk"
include: "workflow/rules/datasets.smk"
include: "workflow/rules/analysis.smk"
include: "workflow/rules/results.smk"


# Lock the directory, rerun outdated results, batch short jobs, and print a summary at the end.
install_run_hooks(JOBS)


rule all:
    default_target: True
    input:
        JOBS.get_outputs("figure", "table", "scorecard", "metrics", "failures", "study_report"),
        JOBS.get_outputs("export", "activity", "analysis", "contrast"),
        JOBS.get_outputs("rank_regulators", "ranking_h5ad"),
        # The scores of plug-ins are targets, so that deleting those of a failed run retries it.
        planned("failures", "scores") if JOBS.plan.get_jobs("failures") else [],


rule data:
    input:
        JOBS.get_outputs("simulate", "import_data", "normalize"),


rule scores:
    input:
        JOBS.get_outputs("infer", "train", "merge_blocks", "consensus"),


rule figures:
    input:
        JOBS.get_outputs("figure"),


rule tables:
    input:
        JOBS.get_outputs("table", "scorecard"),
