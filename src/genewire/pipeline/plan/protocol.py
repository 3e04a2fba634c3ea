"""Describe a run's studies in words, with every setting needed to repeat them, for the report's methods."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from genewire._util.formatting import capitalize_first, format_count, format_list
from genewire.analysis.parts import BASELINE_METHODS
from genewire.labels import format_list_label, format_parameter_label, get_label
from genewire.methods import DEFAULT_METHOD
from genewire.methods.plugins import is_plugin
from genewire.methods.reported_parameters import get_reported_parameters
from genewire.parameters import Parameter, select_effective_parameters
from genewire.pipeline.plan.papers import PUBLISHED_RESULTS
from genewire.pipeline.plan.schema import (
    Benchmark,
    Config,
    Ecoli,
    Paired,
    Stability,
    Study,
    Sweep,
    Variance,
)
from genewire.pipeline.plan.variants import (
    MODEL_SECTIONS,
    MethodVariant,
    get_model_names,
    get_threshold,
    resolve_method,
    resolve_model,
)
from genewire.simulate import get_simulator

# The topologies, simulators and normalizations, each defined in a phrase.
DEFINITIONS = {
    "barabasi": "a tree in which new genes attach to hubs",
    "erdos_renyi": "genes linked at random",
    "modular": "netsim's hierarchy of small motifs",
    "slc": "simple linear correlation: each gene is its own random signal plus those of its neighbours",
    "ges": "the gene expression simulator netsim, of Di Camillo, Toffolo and Cobelli (2009): each profile is "
    "the last state of one run of its differential equations",
    "time_course": "netsim's differential equations, sampled over time",
    "discretize": "+1 above the gene's median, and −1 otherwise",
    "rescale": "the gene's range mapped onto −1 to 1",
    "statistical": "zero mean and unit SD",
    "centered": "zero mean and an SD of 0.2",
}
ECOLI_SAMPLE_DESCRIPTIONS = {"precise": "278 RNA-seq samples (PRECISE)", "m3d": "524 microarrays (M3D)"}
# The parameters of a plug-in that say how it is run, and not what it computes.
PLUGIN_RUNTIME_KEYS = {
    "function",
    "command",
    "source_digest",
    "timeout",
    "seconds",
    "memory_mb",
    "takes_prior",
    "takes_perturbed",
}


class MethodUse(NamedTuple):
    """One way in which a run used a method."""

    variant: MethodVariant
    context: str  # a phrase, such as "keeping pairs whose score exceeds 0.001"
    may_have_times: bool  # whether its data may have been a time series


def build_methods_paragraphs(config: Config) -> list[str]:
    """Return up to four paragraphs: on the studies, the simulated data, the methods and the scoring."""
    sections = [_describe_studies, _describe_models, _describe_methods, _describe_scoring]
    paragraphs = [" ".join(describe(config)) for describe in sections]
    return [paragraph for paragraph in paragraphs if paragraph]


def list_simulator_definitions(config: Config) -> list[list[str]]:
    """Return the label and the definition of each built-in simulator that the run uses."""
    names = _list_used_models(config, "simulators")
    base_names = dict.fromkeys(resolve_model(config, "simulators", name).base_name for name in names)
    return [[get_label(name), DEFINITIONS[name]] for name in base_names if name in DEFINITIONS]


def describe_sizes(config: Config, study: Study) -> str:
    """Return a phrase such as "100 genes, 80 profiles, 10 replicates"."""
    match study:
        case Ecoli():
            phrases = [
                format_count(len(study.modules), "module"),
                ECOLI_SAMPLE_DESCRIPTIONS[study.data],
                f"{format_count(study.votes, 'fit')} in a vote",
            ]
        case Sweep():
            phrases = [f"{_format_values(study.genes)} genes", describe_profile_counts(study)]
        case Stability() | Variance() | Paired():
            phrases = [f"{study.genes} genes", f"{study.profiles} profiles"]
    return ", ".join([*phrases, format_count(study.replicates or config.replicates, "replicate")])


def describe_profile_counts(study: Sweep) -> str:
    """Return a phrase such as "10 and 20 profiles" or "0.8 profiles per gene"."""
    if study.profiles:
        return f"{_format_values(study.profiles)} profiles"
    if study.profiles_per_series:
        return f"{study.profiles_per_series} time points per series"
    return f"{study.profiles_per_gene:g} profiles per gene"


def _describe_studies(config: Config) -> Iterator[str]:
    """Yield a sentence on the run, on each study, and on each data set that has a reference."""
    studies = _get_fitted_studies(config)
    yield f"The studies were run with genewire, with seed {config.seed}."
    if any(study.compare is None for study in studies.values()):
        yield f"Unless others are named, the methods were {format_list(map(get_label, config.compare))}."
    for name, study in studies.items():
        title = PUBLISHED_RESULTS[name].name if name in PUBLISHED_RESULTS else f"Study {name}"
        design = (
            _describe_benchmarks(study) if isinstance(study, Benchmark) else _describe_design(config, study)
        )
        methods = f"; methods: {format_list(map(format_list_label, study.compare))}" if study.compare else ""
        yield f"{title}: {design}{methods}."
    for name, dataset in sorted(config.datasets.items()):
        if dataset.reference:
            yield f"Data set {name}: {dataset.expression}, against {dataset.reference}; seed {dataset.seed}."


def _describe_benchmarks(study: Benchmark) -> str:
    clauses = [f"the public benchmarks {format_list(map(format_list_label, study.benchmarks))}"]
    for benchmark, methods in sorted(study.methods.items()):
        for method, parameters in sorted(methods.items()):
            clauses.append(
                f"on {get_label(benchmark)}, {get_label(method)} had {_format_parameters(parameters)}"
            )
    return "; ".join(clauses)


def _describe_design(config: Config, study: Study) -> str:
    """Return the source, the sizes and the normalization of a study's data."""
    topologies = format_list(map(get_label, get_model_names(study, "topologies")))
    simulators = format_list(map(get_label, get_model_names(study, "simulators")))
    match study:
        case Ecoli():
            source = (
                f"the E. coli modules {_format_values(study.modules)}, where a method with random starts "
                f"kept the links that more than {study.agreement:.0%} of a vote's fits found"
            )
        case Stability():
            source = (
                f"{simulators} data from one fixed network each of {topologies}, "
                f"and {study.subsamples} subsamples of two thirds of the first data set"
            )
        case Variance():
            source = (
                f"{simulators} data from one fixed network each of {topologies}, with {study.seeds} seeds"
            )
        case _:
            source = f"{simulators} data from a new {topologies} network in each replicate"
    if isinstance(study, Sweep) and study.values:
        source += f", with {format_parameter_label(study.vary)} set in turn to {_format_values(study.values)}"
    return (
        f"{source}; {describe_sizes(config, study)}; normalisation: {format_list(_get_normalizations(study))}"
    )


def _describe_models(config: Config) -> Iterator[str]:
    """Yield a sentence on each topology and simulator in use, and one on the normalizations."""
    for section, noun in [("topologies", "networks"), ("simulators", "data")]:
        for name in _list_used_models(config, section):
            _, base_name, parameters = resolve_model(config, section, name)
            declared = MODEL_SECTIONS[section].load(base_name).parameters
            parameters = _select_reported_parameters(config, f"{section}.{name}.", declared, parameters)
            definition = f" ({DEFINITIONS[base_name]})" if base_name in DEFINITIONS else ""
            subject = f"{capitalize_first(get_label(name))} {noun}{definition}"
            yield f"{subject} had {_format_parameters(parameters)}."
    studies = _get_fitted_studies(config).values()
    normalizations = dict.fromkeys(name for study in studies for name in _get_normalizations(study))
    definitions = [f"{name} is {DEFINITIONS[name]}" for name in normalizations if name in DEFINITIONS]
    if definitions:
        yield f"Normalisations are per gene: {'; '.join(definitions)}."


def _describe_methods(config: Config) -> Iterator[str]:
    """Yield one sentence for each method and all its variants, so that each paper is cited once."""
    uses_by_method = defaultdict(list)
    for use in _list_method_uses(config):
        uses_by_method[use.variant.method.name].append(use)
    for uses in uses_by_method.values():
        yield _describe_method(config, uses)


def _describe_method(config: Config, uses: list[MethodUse]) -> str:
    """Return a sentence with the parameters of the first use, and what each other use changes."""
    parameters_by_use: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for use in uses:
        parameters_by_use[use.variant.name, use.context] |= _get_method_parameters(config, use)
    first_name = uses[0].variant.name
    first_context = uses[0].context
    first_parameters = parameters_by_use.pop((first_name, first_context))

    method = uses[0].variant.method
    summary = method.summary.rstrip(".")
    description = "; ".join(filter(None, [summary[0].lower() + summary[1:], method.citation]))
    subject = f"{get_label(method.name)} ({description})"
    if first_name != method.name:
        subject += f", as {format_list_label(first_name)},"
    parameter_phrase = f"with {_format_parameters(first_parameters)}, " if first_parameters else ""
    clauses = [f"{subject} ran {parameter_phrase}{first_context}"]

    for (name, context), parameters in parameters_by_use.items():
        changed = {key: value for key, value in parameters.items() if first_parameters.get(key) != value}
        differences = []
        if changed:
            differences.append(f"with {_format_parameters(changed)}")
        if context != first_context:
            differences.append(context)
        clauses.append(f"{format_list_label(name)} ran {', '.join(differences) or 'alike'}")
    return "; ".join(clauses) + "."


def _list_method_uses(config: Config) -> list[MethodUse]:
    """Return the uses of methods in the studies, then on real data, and then only within a consensus."""
    real_data_names: list[str] = []
    normalizations: dict[str, str] = {}
    for _, dataset in sorted(config.datasets.items()):
        if dataset.reference:
            default_names = [DEFAULT_METHOD, *BASELINE_METHODS] if dataset.analyze else [DEFAULT_METHOD]
            real_data_names += dataset.compare or default_names

    uses = []
    for study in _get_fitted_studies(config).values():
        if isinstance(study, Benchmark):
            real_data_names += study.compare or config.compare
            normalizations |= study.normalize
            continue
        simulators = [
            resolve_model(config, "simulators", name) for name in get_model_names(study, "simulators")
        ]
        has_times = any(get_simulator(simulator.base_name).timed for simulator in simulators)
        for name in study.compare or config.compare:
            variant = resolve_method(config, name, reproduction=True)
            uses.append(MethodUse(variant, _describe_threshold(config, variant), has_times))
    for name in real_data_names:
        variant = resolve_method(config, name)
        context = f"on real data (normalisation: {normalizations.get(name, variant.method.normalization)})"
        uses.append(MethodUse(variant, context, may_have_times=True))

    direct_names = {use.variant.name for use in uses}
    member_uses = [
        MethodUse(member, f"within {get_label(use.variant.name)}", use.may_have_times)
        for use in uses
        for member in use.variant.members
        if member.name not in direct_names
    ]
    return uses + member_uses


def _get_method_parameters(config: Config, use: MethodUse) -> dict[str, Any]:
    """Return the parameters that affected the results of `use`."""
    variant = use.variant
    if variant.members:
        return {"methods": [member.name for member in variant.members]}
    if is_plugin(variant.parameters):
        return {key: value for key, value in variant.parameters.items() if key not in PLUGIN_RUNTIME_KEYS}
    parameters = _select_reported_parameters(
        config, f"methods.{variant.name}.", variant.method.parameters, variant.parameters, use.may_have_times
    )
    return parameters | get_reported_parameters(variant.method, variant.parameters, use.may_have_times)


def _select_reported_parameters(
    config: Config,
    key_prefix: str,
    declared: Mapping[str, Parameter],
    values: dict[str, Any],
    may_have_times: bool = True,
) -> dict[str, Any]:
    """Return the `values` that have an effect, as they are or at any level of a sweep under `key_prefix`."""
    value_sets = [values]
    for study in _get_fitted_studies(config).values():
        if isinstance(study, Sweep) and study.vary.startswith(key_prefix):
            value_sets += [
                values | {study.vary.removeprefix(key_prefix): level} for level in study.values or ()
            ]
    return {
        key: values[key]
        for value_set in value_sets
        for key in select_effective_parameters(declared, value_set, may_have_times)
    }


def _describe_threshold(config: Config, variant: MethodVariant) -> str:
    threshold = get_threshold(config, variant)
    if isinstance(threshold, Mapping):
        return f"keeping the best {threshold['top_per_gene']:g} × genes pairs and their ties"
    score = "absolute score" if variant.method.signed else "score"
    return f"keeping pairs whose {score} exceeds {threshold:g}"


def _describe_scoring(config: Config) -> Iterator[str]:
    """Yield a sentence on each way of scoring that the run's studies use."""
    studies = _get_fitted_studies(config).values()
    is_paired = [
        isinstance(study, Paired) or (isinstance(study, Sweep) and study.paired)
        for study in studies
        if not isinstance(study, Benchmark)
    ]
    yield (
        "Within a setting, all methods saw the same data. Accuracy is Matthews' correlation coefficient "
        "(MCC), or the area under the precision–recall curve (AUPR; average precision, not interpolated)."
    )
    if is_paired:
        yield "Networks were scored as undirected, each pair by its stronger direction."
    if not all(is_paired):
        yield (
            "MCC counts all genes × genes cells of the symmetric matrix, with the diagonal as true "
            "negatives, and is 0 if no pair is kept. AUPR counts each pair once."
        )
    if any(is_paired):
        yield "Studies with paired differences count each pair once, and give Student's 95% intervals."
    if any(isinstance(study, Benchmark) for study in studies):
        yield "On benchmarks, edges were scored as directed, and MCC is that of the top k of k true edges."


def _get_fitted_studies(config: Config) -> dict[str, Study | Benchmark]:
    """Return the studies of this run that fit any method, by name."""
    studies = {name: config.studies[name] for name in config.studies_to_run}
    return {name: study for name, study in studies.items() if isinstance(study, Study | Benchmark)}


def _list_used_models(config: Config, section: str) -> list[str]:
    studies = _get_fitted_studies(config).values()
    return list(dict.fromkeys(name for study in studies for name in get_model_names(study, section)))


def _get_normalizations(study: Study | Benchmark) -> list[str]:
    if isinstance(study, Sweep | Variance):
        return study.normalizations
    if isinstance(study, Ecoli | Stability | Paired):
        return [study.normalization]
    return []


def _format_parameters(parameters: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {_format_value(value)}" for key, value in sorted(parameters.items()))


def _format_values(values: list[Any]) -> str:
    return format_list(map(_format_value, values))


def _format_value(value: Any) -> str:
    """Return `value` as a config would spell it, with a whole float written as an integer."""
    if isinstance(value, str):
        return value
    text = json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
    return text.removesuffix(".0") if isinstance(value, float) else text
