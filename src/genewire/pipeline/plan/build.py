"""Load a config, and plan all its jobs."""

from collections.abc import Mapping
from typing import Any

import yaml

from genewire._util.errors import prefix_errors
from genewire.pipeline.location import CONFIG_PATH, ROOT
from genewire.pipeline.mirror import use_mirror
from genewire.pipeline.plan.config import merge_configs, validate_config
from genewire.pipeline.plan.datasets import add_dataset_jobs
from genewire.pipeline.plan.jobs import Plan
from genewire.pipeline.plan.schema import Config
from genewire.pipeline.plan.stages import StagePlanner
from genewire.pipeline.plan.studies import StudyPlanner
from genewire.pipeline.plan.summary import add_summary_jobs


def load_config(overrides: Mapping[str, Any]) -> Config:
    """Merge a user's `overrides` over the packaged config.yaml, and validate the result."""
    defaults = yaml.safe_load((ROOT / CONFIG_PATH).read_bytes())
    return validate_config(merge_configs(defaults, overrides))


def build_plan(config: Config) -> Plan:
    """Return the jobs of the config's data sets and studies, and those that summarize them.

    Raises:
        GenewireError: If a data set's files or a study's settings are invalid. The message names the key.
    """
    stages = StagePlanner(config, Plan())
    with use_mirror(config.mirror):  # parsing needs an organism's gene tables
        for name, dataset_config in config.datasets.items():
            add_dataset_jobs(stages, name, dataset_config)
    studies = StudyPlanner(stages)
    for name in config.studies_to_run:
        with prefix_errors(f"studies.{name}."):
            studies.add_study(name, config.studies[name])
    studies.add_evaluation_jobs()
    add_summary_jobs(config, stages.plan)
    return stages.plan
