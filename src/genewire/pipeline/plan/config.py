"""Merge and validate configs. An invalid one raises a GenewireError with one line that names the key."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from genewire._util.errors import GenewireError
from genewire.methods import get_method, list_method_names
from genewire.parameters import format_unknown_name, resolve
from genewire.pipeline.plan import schema
from genewire.pipeline.plan.schema import Config
from genewire.pipeline.plan.variants import (
    MODEL_SECTIONS,
    check_names,
    get_model_names,
    resolve_method,
    resolve_model,
)


def merge_configs(defaults: Any, overrides: Any) -> Any:
    """Merge mappings recursively, as Snakemake does. Lists and scalars in `overrides` replace the default."""
    if not (isinstance(defaults, Mapping) and isinstance(overrides, Mapping)):
        return overrides
    return {**defaults, **{key: merge_configs(defaults.get(key), value) for key, value in overrides.items()}}


def validate_config(raw_config: Mapping[str, Any]) -> Config:
    """Check the keys and values of a config, its parameters, and every name that it refers to."""
    try:
        config = Config.model_validate(raw_config)
    except ValidationError as error:
        raise GenewireError(_format_validation_error(error)) from None

    for name, parameters in config.reproduction.items():
        resolve(get_method(name).parameters, parameters, f"reproduction.{name}")
    for name in config.methods:
        resolve_method(config, name)
    for section in MODEL_SECTIONS:
        _check_models(config, section)
    check_names("run", "study", config.studies_to_run, config.studies)
    _check_method_references(config)
    if not (config.studies_to_run or config.datasets):
        raise GenewireError("run: the list is empty and there are no datasets, so there is nothing to do")
    return config


def _check_models(config: Config, section: str) -> None:
    """Check the definitions under `topologies` or `simulators`, and the studies' references to them."""
    kind, builtin_names, _ = MODEL_SECTIONS[section]
    defined_names = getattr(config, section)
    for name in defined_names:
        resolve_model(config, section, name)
    for name, study in config.studies.items():
        key = f"studies.{name}.{kind if hasattr(study, kind) else section}"
        check_names(key, kind, get_model_names(study, section), {*builtin_names, *defined_names})


def _check_method_references(config: Config) -> None:
    valid_names = {*list_method_names(), *config.methods}
    check_names("compare", "method", config.compare, valid_names)
    check_names("thresholds", "method", config.thresholds, valid_names)
    for name, study in config.studies.items():
        check_names(f"studies.{name}.compare", "method", getattr(study, "compare", None) or (), valid_names)
    for name, dataset_config in config.datasets.items():
        check_names(f"datasets.{name}.compare", "method", dataset_config.compare or (), valid_names)


def _format_validation_error(error: ValidationError) -> str:
    """Return one line on the first of pydantic's errors, which begins with the dotted key."""
    # A misspelled key also leaves the correct one missing, so unknown keys are reported first.
    details = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
    key_path = [str(component) for component in details["loc"] if component != "[key]"]
    section: type[schema.Section] = Config
    if key_path[0] == "studies" and len(key_path) > 3:
        study_kind = key_path.pop(2)  # pydantic inserts the tag of the union
        section = getattr(schema, study_kind.capitalize())
    elif key_path[0] == "datasets":
        section = schema.DatasetConfig
    # The index in a list is omitted, since the message shows the value.
    ends_in_index = len(key_path) > 1 and isinstance(details["loc"][-1], int)
    key = ".".join(key_path[:-1] if ends_in_index else key_path)

    match details["type"]:
        case "extra_forbidden" | "invalid_key":
            return f"{key}: {format_unknown_name('key', key_path[-1], section.model_fields)}"
        case "missing":
            return f"{key}: this key is required"
        case "union_tag_not_found":
            return f"{key}.kind: this key is required in a new study"
        case "union_tag_invalid":
            return f"{key}.kind: expected one of {details['ctx']['expected_tags']}"
        case "value_error":
            return f"{key}: {details['ctx']['error']}"
        case "too_short":
            return f"{key}: the list is empty"
    message = details["msg"].replace("Input should be", "expected").replace("valid dictionary", "mapping")
    return f"{key}: {message}, got {details['input']!r}"
