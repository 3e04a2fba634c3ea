"""Load the arguments of a figure's or table's function from the files of its job."""

import json
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from genewire.io import store
from genewire.pipeline.job import Job
from genewire.studies.study import Study
from genewire.studies.tables.metrics_table import read_metrics
from genewire.studies.tables.scorecard import select_comparable_rows


def load_arguments(job: Job, kind: str, study: Study, options: dict[str, Any]) -> dict[str, Any]:
    """Return the keyword arguments of the function that `genewire.studies.registry` has for `kind`.

    Args:
        job: The job of the `figure` or `table` rule, with the paths of its inputs.
        kind: The kind of figure or table.
        study: Its titles, and the settings and methods that it shows.
        options: The planner's options. Those that select rows of an input are consumed here, and the
            others are passed on.
    """
    arguments = {"study": study, **options}
    if study.settings:
        runs = pd.DataFrame(arguments.pop("runs"), dtype=object) if "runs" in arguments else None
        arguments["metrics"] = study.select_metrics(read_metrics(job.input["metrics"]), runs)
    match kind:
        case "sweep":
            published = pd.read_table(job.files["published"])
            published = select_comparable_rows(published, arguments.pop("as_published"))
            arguments["published"] = published[published.figure == arguments.pop("paper_figure")]
        case "ecoli":
            arguments["published"] = pd.read_table(job.files["published"])
        case "leaderboard" | "cost":
            arguments["leaderboard"] = pd.read_table(job.input["leaderboard"], dtype={"method": str})
        case "curves":
            arguments["points"] = pd.concat(map(_read_curve, arguments.pop("runs"), job.input["accuracy"]))
        case "benchmark" | "pairs":
            arguments["runs"] = _read_benchmark_runs(job, options["runs"])
        case "regulators" | "validation":
            arguments["accuracy"] = pd.read_table(job.input["accuracy"])
    return arguments


def _read_curve(run: dict[str, Any], accuracy_path: str) -> pd.DataFrame:
    """Return the precision–recall curve of a run, or one row of NaN if the run failed."""
    arrays = store.read_replicates(accuracy_path, "metrics")[store.SHARED_REPLICATE]
    curve = {name: arrays.get(name, [float("nan")]) for name in ("recall", "precision")}
    return pd.DataFrame({"benchmark": run["benchmark"], "method": run["method"], **curve})


def _read_benchmark_runs(job: Job, runs: list[dict[str, Any]]) -> pd.DataFrame:
    """Return one row per run, with its labels, metrics, bootstrap draws of AUPR, and resource usage."""
    timing_paths = iter(job.input["timing"])  # those of all runs, concatenated
    rows = []
    for run, accuracy_path in zip(runs, job.input["accuracy"], strict=True):
        arrays = store.read_replicates(accuracy_path, "metrics")[store.SHARED_REPLICATE]
        row = run | dict(zip(arrays["metric"], arrays["value"], strict=True))
        row["draws"] = arrays.get("aupr_draws")
        usages = [json.loads(Path(path).read_text()) for path in islice(timing_paths, run["timings"])]
        if usages:
            row["cpu_seconds"] = sum(usage["cpu_seconds"] for usage in usages)
            row["peak_mb"] = max(usage["peak_mb"] for usage in usages)
        rows.append(row)
    return pd.DataFrame(rows)
