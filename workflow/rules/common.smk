# The plan of this run. The rules define the paths, and look up everything else about a job in JOBS.
#
# To add a rule:
# 1. Write it in this directory. It alone defines its paths, and each input is planned("my_rule", "its_name").
#    Its threads, resources and script arguments come from JOBS, as in the other rules.
# 2. Plan its jobs in genewire.pipeline.plan. A job's name is the part of its paths from the first wildcard
#    to the last. A Job has `settings`, the other jobs' outputs that it `needs`, and other `files` that it reads.
# 3. Write its script. `main(job, ...)` takes the settings as arguments, and finds its paths in `job.input`
#    and `job.output`, by the rule's names.

from pathlib import Path

from genewire.methods.normalization import NORMALIZATIONS
from genewire.pipeline.rule_functions import build_shell_command, plan_jobs
from genewire.pipeline.snakemake_adapter import SnakemakeAdapter

JOBS = plan_jobs(SnakemakeAdapter(workflow, rules), config)


def planned(rule, input_name):
    """Return an input function for the file or files, possibly none, that the plan has under this name."""
    return JOBS.get_input(rule, input_name)


def mark_for_report(pattern):
    """Flag an output for `snakemake --report`, with its caption from workflow/report/."""
    path = Path(pattern)
    caption_name = path.stem.strip("{}")
    return report(
        pattern,
        caption=f"../report/{caption_name}.rst",
        category=path.parent.name.title(),
        labels={"name": path.stem, "format": path.suffix.removeprefix(".").upper()},
    )
