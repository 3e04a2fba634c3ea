"""Plan a benchmark study: public data sets go through the rules for users' data, into a leaderboard."""

from typing import Any

from genewire._util.errors import prefix_errors
from genewire.io.public.catalog import BENCHMARKS, SOURCES, BenchmarkSource
from genewire.methods.base import evaluate_flag
from genewire.pipeline.job import Output
from genewire.pipeline.plan.config import merge_configs
from genewire.pipeline.plan.datasets import DatasetPlanner
from genewire.pipeline.plan.jobs import Plan
from genewire.pipeline.plan.schema import Benchmark, Config, DatasetConfig
from genewire.pipeline.plan.stages import StagePlanner
from genewire.pipeline.plan.summary import build_study_output_job
from genewire.pipeline.plan.variants import MethodVariant, check_names, resolve_method

EXPRESSION_FREE_CONTROLS = ("control_random", "control_degree", "control_regulator_targets")
ABLATION_CONTROLS = ("control_no_prior", "control_no_perturbed")  # these reuse the first method's fit

_SCORING_CAPTION = (
    "Edges are scored as directed, on DREAM5's candidates; AUPR is average precision. Where genewire's own "
    "methods were tuned on a benchmark, their figures are optimistic."
)
TITLES_AND_CAPTIONS = {
    "benchmark": {
        "title": "Methods on public benchmarks",
        "caption": f"{_SCORING_CAPTION} Values are means over a benchmark's networks, and the interval is a "
        "95% bootstrap over networks and target genes. Three controls see no expression: one is random, one "
        "knows each regulator's number of targets, and one knows which targets are regulators. With a prior "
        "or knock-outs, another is the first method alone; it still sees an indicator column for each "
        "unmeasured knock-out. With knock-outs, the last is the target's z-score in the knock-out. "
        "Time is that of one fit, with any learning from a prior or knock-outs, "
        "and without starting a process, except for a command that does not report its own time.",
    },
    "pairs": {
        "title": "The first method against each other",
        "caption": f"{_SCORING_CAPTION} Each ratio is the first method's AUPR over the other's, with a 95% "
        "interval from resampling the same networks and target genes for both. Over several benchmarks it is "
        "the geometric mean, whose interval holds for these benchmarks and not for other data. Wins and "
        "losses count the benchmarks whose interval lies above and below 1.",
    },
    "leaderboard": {"title": "Leaderboard", "caption": _SCORING_CAPTION},
    "cost": {"title": "Accuracy against cost", "caption": _SCORING_CAPTION},
    "curves": {"title": "Precision against recall", "caption": _SCORING_CAPTION},
}


def add_benchmark_jobs(stages: StagePlanner, name: str, study: Benchmark) -> None:
    """Add the fit and scoring of each method on each network, two tables and three figures."""
    plan = stages.plan
    runs = []
    accuracy_outputs = []
    timing_outputs = []
    control_names = []
    for benchmark in study.benchmarks:
        variants = _resolve_benchmark_methods(stages.config, study, benchmark)
        for source_name in BENCHMARKS[benchmark].sources:
            source = SOURCES[source_name]
            planner = _create_dataset_planner(stages, source_name)
            control_names += _list_controls(source)
            for method_name, scores in _add_source_scores(planner, source, variants, study).items():
                accuracy = planner.add_reference_scoring(method_name, scores)
                timings = _list_timing_outputs(plan, scores) if scores else []
                if scores and (source.fold is not None or source.perturbed):
                    timings.append(accuracy._replace(name="timing"))
                runs.append(
                    {
                        "benchmark": benchmark,
                        "source": source_name,
                        "method": method_name,
                        "timings": len(timings),
                    }
                )
                accuracy_outputs.append(accuracy)
                timing_outputs += timings

    methods = [[variant.name, variant.method.name] for variant in variants]
    methods += [[control_name, control_name] for control_name in dict.fromkeys(control_names)]

    def add_output(kind: str, output_name: str, needs: dict[str, Any], **options: Any) -> Output:
        study_fields = {"methods": methods, **TITLES_AND_CAPTIONS[kind]}
        return plan.add_job(build_study_output_job(kind, output_name, study_fields, needs, options))

    run_outputs = {"accuracy": accuracy_outputs, "timing": timing_outputs}
    table = add_output("benchmark", name, run_outputs, runs=runs)
    add_output("pairs", f"{name}_pairs", run_outputs, runs=runs)
    add_output("leaderboard", f"{name}_leaderboard", {"leaderboard": table})
    add_output("cost", f"{name}_cost", {"leaderboard": table})
    add_output("curves", f"{name}_curves", {"accuracy": accuracy_outputs}, runs=runs)


def _resolve_benchmark_methods(config: Config, study: Benchmark, benchmark: str) -> list[MethodVariant]:
    """Return the study's methods, with its parameters for `benchmark` merged over the config's."""
    names = study.compare or config.compare
    check_names("normalize", "compared method", study.normalize, names)
    overrides = study.methods.get(benchmark, {})
    benchmark_config = config.model_copy(update={"methods": merge_configs(config.methods, overrides)})
    with prefix_errors(f"methods.{benchmark}: "):
        # The overrides of methods that do not run are validated too.
        variants = {name: resolve_method(benchmark_config, name) for name in [*names, *overrides]}
    return [variants[name] for name in names]


def _create_dataset_planner(stages: StagePlanner, source_name: str) -> DatasetPlanner:
    """Add the download of a public data set, and return a planner that treats it like a user's."""
    source = SOURCES[source_name]
    dataset_config = DatasetConfig(
        expression=source_name,
        genes_in="columns",
        counts="keep",
        low_expression="keep",
        perturbed=source.perturbed,
        seed=stages.config.seed,
    )
    roles = ["expression", "reference", "regulators"]
    if source.fold is not None:
        roles.append("prior")
    fetched = stages.add_fetch(source_name, *roles)
    return DatasetPlanner(stages, f"benchmarks/{source_name}", dataset_config, source.size, fetched=fetched)


def _add_source_scores(
    planner: DatasetPlanner, source: BenchmarkSource, variants: list[MethodVariant], study: Benchmark
) -> dict[str, Output | None]:
    """Add the fits on one data set, and return the scores of each method and control, if it has any."""
    scores: dict[str, Output | None] = {}
    for variant in variants:
        # A method that needs a time series is skipped on steady-state data.
        if planner.size.time_point_count or not evaluate_flag(variant.method.needs_time, variant.parameters):
            scores[variant.name] = planner.add_scores(variant, study.normalize.get(variant.name))
    first_scores = next(iter(scores.values()), None)
    for name in _list_controls(source):
        if name not in ABLATION_CONTROLS:
            scores[name] = None
        elif first_scores:
            scores[name] = first_scores
    return scores


def _list_controls(source: BenchmarkSource) -> list[str]:
    """Return the names of the controls that apply to a data set."""
    names = list(EXPRESSION_FREE_CONTROLS)
    if source.fold is not None:
        names.append("control_no_prior")
    if source.perturbed:
        names += ["control_no_perturbed", "control_z_score"]
    return names


def _list_timing_outputs(plan: Plan, scores: Output) -> list[Output]:
    """Return the timing files of the fits behind `scores`, which may be merged blocks or a consensus."""
    needs: Any = plan.get_producer(scores).needs
    components = needs.get("blocks") or needs.get("members")
    if not components:
        return [scores._replace(name="timing")]
    return [timing for component in components for timing in _list_timing_outputs(plan, component)]
