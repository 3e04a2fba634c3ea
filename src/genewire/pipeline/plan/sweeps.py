"""Expand a sweep into its points: what is simulated and fitted at each value of the varied quantity."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple, TypeVar

from genewire._util.errors import GenewireError, prefix_errors
from genewire.parameters import format_unknown_name
from genewire.pipeline.digests import hash_value
from genewire.pipeline.plan.config import merge_configs
from genewire.pipeline.plan.schema import MAX_SIMULATED_PROFILES, SWEPT_CONDITIONS, Config, Sweep
from genewire.pipeline.plan.variants import MethodVariant, ModelVariant, resolve_method, resolve_model

Variant = TypeVar("Variant", MethodVariant, ModelVariant)
# The keys that select a model, method or plug-in. They are not parameters, and cannot be swept.
SELECTOR_KEYS = ("topology", "simulator", "method", "function", "command")
MIN_SIMULATED_PROFILES = 3


class SimulationConditions(NamedTuple):
    """What defines a simulated data set, in the order of the arguments of `StagePlanner.add_simulation`."""

    topology: ModelVariant
    simulator: ModelVariant
    gene_count: int
    profile_count: int


class SweepPoint(NamedTuple):
    """One setting of a sweep, and the methods to run in it."""

    level: Any  # the value of the varied quantity, for the horizontal axis
    conditions: SimulationConditions
    normalization: str
    methods: list[MethodVariant]


def iterate_sweep_points(config: Config, study: Sweep) -> Iterator[SweepPoint]:
    """Yield a point for each simulator of `study` and each value of `study.vary`."""
    _check_fixed_conditions(study)
    method_names = study.compare or config.compare
    used_names = {"topologies": [study.topology], "simulators": study.simulators, "methods": method_names}
    swept_variants = _build_swept_variants(config, study, used_names)
    profile_counts: list[Any] = study.profiles or [None]

    def get_variant(section: str, name: str, level: Any) -> Any:
        is_swept = study.vary.startswith(f"{section}.{name}.")
        return swept_variants[level] if is_swept else _resolve_variant(config, section, name)

    for simulator_name, gene_count, profile_count, normalization, level in product(
        study.simulators, study.genes, profile_counts, study.normalizations, list(swept_variants) or [None]
    ):
        topology = get_variant("topologies", study.topology, level)
        simulator = get_variant("simulators", simulator_name, level)
        methods = [get_variant("methods", name, level) for name in method_names]
        profile_count = profile_count or _compute_profile_count(study, gene_count, simulator)
        conditions = SimulationConditions(topology, simulator, gene_count, profile_count)
        condition_levels = {"genes": gene_count, "profiles": profile_count, "normalization": normalization}
        yield SweepPoint(condition_levels.get(study.vary, level), conditions, normalization, methods)


def _check_fixed_conditions(study: Sweep) -> None:
    """Raise a GenewireError if a condition other than `study.vary` has several values."""
    config_keys = {"genes": "genes", "profiles": "profiles", "normalization": "normalizations"}
    for condition, key in config_keys.items():
        if condition != study.vary and len(getattr(study, key) or ()) > 1:
            raise GenewireError(f"{key}: give one value, since this study varies {study.vary}")


def _compute_profile_count(study: Sweep, gene_count: int, simulator: ModelVariant) -> int:
    """Return the number of profiles that follows from `profiles_per_series` or `profiles_per_gene`."""
    if study.profiles_per_series:
        series_count = simulator.parameters.get("series")
        if not series_count:
            raise GenewireError(f"profiles_per_series: {simulator.name} makes no time series")
        profile_count = study.profiles_per_series * series_count
        formula = f"profiles_per_series: {study.profiles_per_series} × {series_count} series"
    else:
        profile_count = round(study.profiles_per_gene * gene_count)
        formula = f"genes: {gene_count} × profiles_per_gene"
    if not MIN_SIMULATED_PROFILES <= profile_count <= MAX_SIMULATED_PROFILES:
        valid_range = f"{MIN_SIMULATED_PROFILES} to {MAX_SIMULATED_PROFILES}"
        raise GenewireError(f"{formula} gives {profile_count} profiles, outside {valid_range}")
    return profile_count


def _build_swept_variants(config: Config, study: Sweep, used_names: dict[str, list[str]]) -> dict[Any, Any]:
    """Return the variant of the swept model or method at each level. A swept condition has none."""
    if study.vary in SWEPT_CONDITIONS:
        if study.values:
            raise GenewireError(f"values: only for the path of a parameter; this study varies {study.vary}")
        return {}
    section, name, parameter = study.vary.split(".", 2)
    if name not in used_names[section]:
        raise GenewireError(
            f"vary: {name!r} is not among this study's {section}, which are {', '.join(used_names[section])}"
        )
    baseline = _resolve_variant(config, section, name)
    # A plug-in declares no parameters, so it accepts any.
    accepts_any_parameter = isinstance(baseline, MethodVariant) and "source_digest" in baseline.parameters
    if parameter in SELECTOR_KEYS or not (parameter in baseline.parameters or accepts_any_parameter):
        valid_names = baseline.parameters.keys() - {*SELECTOR_KEYS, "source_digest"}
        message = format_unknown_name("parameter", parameter, valid_names)
        raise GenewireError(f"vary: {section}.{name}: {message}")
    if not study.values:
        raise GenewireError(f"values: this key is required, to list the values of {study.vary}")

    variants = {}
    for value in study.values:
        definitions = merge_configs(getattr(config, section), {name: {parameter: value}})
        with prefix_errors("values: "):
            variant = _resolve_variant(config.model_copy(update={section: definitions}), section, name)
        level = variant.parameters.get(parameter)
        if not isinstance(level, int | float | str):
            level = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        if level in variants:
            raise GenewireError(f"values: {value!r} is listed twice")
        variants[level] = _add_sweep_suffix(variant, baseline, parameter, level)
    return variants


def _resolve_variant(config: Config, section: str, name: str) -> Any:
    if section == "methods":
        return resolve_method(config, name, reproduction=True)
    return resolve_model(config, section, name)


def _add_sweep_suffix(variant: Variant, baseline: Variant, parameter: str, level: Any) -> Variant:
    """Return `variant` under a name such as slc.noise-4, which no config can use because of the dot.

    A variant that equals `baseline` keeps its name, and so shares its jobs with other studies.
    """
    if variant.parameters == baseline.parameters:
        return baseline
    level_text = str(level).removesuffix(".0") if isinstance(level, float) else str(level)
    suffix = f"{parameter}-{level_text}"
    is_path_safe = re.fullmatch(r"[\w.-]{1,60}", suffix, re.ASCII)
    return variant._replace(name=f"{baseline.name}.{suffix if is_path_safe else hash_value(suffix)}")
