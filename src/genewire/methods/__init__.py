"""Network inference methods: look up a built-in method or a plug-in by name, and validate its parameters."""

from collections.abc import Mapping
from typing import Any

from genewire._util.errors import GenewireError, prefix_errors
from genewire.methods.base import Method
from genewire.methods.registry import BUILTIN_METHODS, load_builtin_method
from genewire.parameters import format_unknown_name, resolve

BUILTIN_METHOD_NAMES = tuple(BUILTIN_METHODS)
DEFAULT_METHOD = "weave"
ENTRY_POINT_GROUP = "genewire.methods"


def find_installed_plugins() -> dict[str, str]:
    """Return the "module:function" of each plug-in that an installed package registers, by method name."""
    from importlib.metadata import entry_points

    return {entry_point.name: entry_point.value for entry_point in entry_points(group=ENTRY_POINT_GROUP)}


def list_method_names() -> tuple[str, ...]:
    """Return the names of the built-in methods, followed by those of the installed plug-ins."""
    return (*BUILTIN_METHOD_NAMES, *sorted(find_installed_plugins().keys() - BUILTIN_METHOD_NAMES))


def get_method(name: str) -> Method:
    """Return the record of the built-in method `name`, or raise a GenewireError if there is none."""
    if name not in BUILTIN_METHOD_NAMES:
        raise GenewireError(format_unknown_name("method", name, list_method_names()))
    return load_builtin_method(name)


def configure_method(
    name: str, parameters: Mapping[str, Any], config_key: str = ""
) -> tuple[Method, dict[str, Any]]:
    """Return a method's record and the validated values of all its parameters.

    The function is idempotent: passing the returned parameters again gives the same result.

    Args:
        name: A built-in method, an installed plug-in, "file.py:function" or "module:function". Any other
            name is a plug-in if `parameters` has a `function` or a `command`.
        parameters: The user's values. Missing parameters get their defaults.
        config_key: Where the method is set in the config, for error messages. The default is `name`.

    Raises:
        GenewireError: If the method or a parameter is unknown, or a value is invalid.
    """
    from genewire.methods.plugins import configure_plugin, is_plugin

    owner = config_key or name
    if name not in BUILTIN_METHOD_NAMES:
        if is_plugin(parameters):
            return configure_plugin(name, parameters, owner)
        if function := _find_plugin_function(name):
            return configure_plugin(name, {**parameters, "function": function}, owner)
    with prefix_errors(f"{config_key}: " if config_key else ""):
        method = get_method(name)
    resolved_parameters = resolve(method.parameters, parameters, owner)
    if method.is_ensemble:
        with prefix_errors(f"{owner}.methods: "):
            resolved_parameters["methods"] = list(map(_configure_member, resolved_parameters["methods"]))
    return method, resolved_parameters


def _find_plugin_function(name: object) -> str | None:
    """Return the function that a method name refers to, directly or through an entry point."""
    if not isinstance(name, str):
        return None
    return name if ":" in name else find_installed_plugins().get(name)


def _configure_member(member: Any) -> dict[str, Any]:
    """Return an ensemble's member, a name or a mapping, as its `method` and validated `parameters`."""
    if not isinstance(member, Mapping):
        member = {"method": member}
    name = member.get("method", "")
    if name in BUILTIN_METHOD_NAMES and get_method(name).is_ensemble:
        raise GenewireError("a consensus cannot be a member of another")
    _, parameters = configure_method(name, member.get("parameters", {}))
    return {"method": name, "parameters": parameters}
