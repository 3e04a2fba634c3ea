"""Resolve the names of a config to methods, topologies and simulators with all their parameters.

A name is a built-in one, or a variant that the config defines by changing a built-in one's parameters.
"""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from genewire._util.errors import GenewireError
from genewire.methods import BUILTIN_METHOD_NAMES, configure_method, get_method, list_method_names
from genewire.methods.base import Method
from genewire.methods.plugins import is_plugin, list_source_files
from genewire.parameters import format_unknown_name, resolve
from genewire.pipeline.plan.schema import Config, Section
from genewire.simulate import SIMULATORS, TOPOLOGIES, get_simulator, get_topology

DEFAULT_THRESHOLD = {"top_per_gene": 1.0}  # for a method that neither paper used
SCIENTIFIC_NOTATION_PATTERN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+")


class ModelSection(NamedTuple):
    """A section of the config that defines topologies or simulators, which are both called models here."""

    kind: str  # the singular, which is also the key that names a variant's base
    builtin_names: Collection[str]
    load: Callable[[str], Any]


MODEL_SECTIONS = {
    "topologies": ModelSection("topology", TOPOLOGIES, get_topology),
    "simulators": ModelSection("simulator", SIMULATORS, get_simulator),
}


class ModelVariant(NamedTuple):
    """A topology or a simulator with its parameters, under the name that the config gives it."""

    name: str
    base_name: str  # the name of the built-in model, which equals `name` unless this is a variant
    parameters: dict[str, Any]


class MethodVariant(NamedTuple):
    """A method with its parameters, under the name that the config gives it."""

    name: str
    method: Method
    parameters: dict[str, Any]
    members: tuple["MethodVariant", ...] = ()  # the methods that a consensus combines

    @property
    def settings(self) -> dict[str, Any]:
        """The part of `Job.settings` from which a script configures the method."""
        return {"name": self.name, "method": self.method.name, "parameters": self.parameters}

    @property
    def source_files(self) -> dict[str, str]:
        """The files of a plug-in, or of the plug-ins among the members, for `Job.files`."""
        paths = list(map(str, list_source_files(self.parameters))) if is_plugin(self.parameters) else []
        for member in self.members:
            paths += member.source_files.values()
        return {f"source_{index}": path for index, path in enumerate(paths)}

    @property
    def modules(self) -> tuple[str, ...]:
        """The modules that determine the scores, for `Job.modules`."""
        member_modules = [module for member in self.members for module in member.modules]
        return (*self.method.code_modules, *member_modules)


def resolve_method(
    config: Config, name: str, reproduction: bool = False, ensemble_key: str = ""
) -> MethodVariant:
    """Return the method that `name` refers to: a built-in method, a variant of one, or a plug-in.

    Args:
        config: The config whose `methods.<name>`, if present, has the parameters.
        name: The name under `compare`.
        reproduction: Whether the config's `reproduction` supplies the parameters that are unset.
        ensemble_key: The config key of the consensus that this method is a member of, if any.
    """
    key = f"methods.{name}"
    parameters = _drop_unset(config.methods.get(name, {}))
    base_name = name if is_plugin(parameters) else parameters.pop("method", name)
    is_builtin = base_name in BUILTIN_METHOD_NAMES
    if not is_builtin:
        # Listing installed plug-ins reads every package's metadata, so it is done only if needed.
        if base_name != name:
            check_names(f"{key}.method", "method", [base_name], list_method_names())
        parameters = {parameter: _parse_scientific(value) for parameter, value in parameters.items()}
    if config.solver and base_name == "regnann":
        parameters = {"solver": config.solver} | parameters
    if reproduction:
        parameters = config.reproduction.get(base_name, {}) | parameters
    if not (is_builtin and get_method(base_name).is_ensemble):
        return MethodVariant(name, *configure_method(base_name, parameters, key))

    if ensemble_key:
        raise GenewireError(f"{ensemble_key}.methods: a consensus cannot be a member of another")
    member_names = resolve(get_method(base_name).parameters, parameters, key)["methods"]
    check_names(f"{key}.methods", "method", member_names, [*list_method_names(), *config.methods])
    members = tuple(resolve_method(config, member, reproduction, ensemble_key=key) for member in member_names)
    member_configs = [{"method": member.method.name, "parameters": member.parameters} for member in members]
    return MethodVariant(name, *configure_method(base_name, {"methods": member_configs}, key), members)


def resolve_model(config: Config, section: str, name: str) -> ModelVariant:
    """Return the model that `name` refers to under `section`, which is `topologies` or `simulators`."""
    kind, builtin_names, load = MODEL_SECTIONS[section]
    key = f"{section}.{name}"
    parameters = _drop_unset(getattr(config, section).get(name, {}))
    base_name = parameters.pop(kind, name)
    if base_name == name and name not in builtin_names:
        message = format_unknown_name(kind, name, builtin_names)
        raise GenewireError(f"{key}: {message} (a variant needs the key `{kind}`)")
    check_names(f"{key}.{kind}", kind, [base_name], builtin_names)
    if base_name != name and name in builtin_names:
        raise GenewireError(f"{key}.{kind}: {name} is built in; give the variant a name of its own")
    return ModelVariant(name, base_name, resolve(load(base_name).parameters, parameters, key))


def get_model_names(study: Section, section: str) -> list[str]:
    """Return the names of a study's topologies or simulators. By its kind, it has several, one or none."""
    single_name = getattr(study, MODEL_SECTIONS[section].kind, None)
    return [single_name] if single_name else getattr(study, section, [])


def get_threshold(config: Config, variant: MethodVariant) -> Any:
    """Return the threshold of a method's scores. A variant inherits that of its built-in method."""
    inherited_threshold = config.thresholds.get(variant.method.name, DEFAULT_THRESHOLD)
    return config.thresholds.get(strip_sweep_suffix(variant.name), inherited_threshold)


def strip_sweep_suffix(name: str) -> str:
    """Return the config's name for a variant that a sweep has created, such as slc for slc.noise-4."""
    return name.partition(".")[0]


def check_names(key: str, kind: str, names: Iterable[str], valid_names: Collection[str]) -> None:
    """Raise a GenewireError that names the config `key` if one of `names` is not in `valid_names`."""
    for name in names:
        if name not in valid_names:
            raise GenewireError(f"{key}: {format_unknown_name(kind, name, valid_names)}")


def _drop_unset(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None}


def _parse_scientific(value: Any) -> Any:
    """Convert text such as 1e-3 to a float. YAML reads it as a string, and plug-ins declare no types."""
    is_number = isinstance(value, str) and SCIENTIFIC_NOTATION_PATTERN.fullmatch(value)
    return float(value) if is_number else value
