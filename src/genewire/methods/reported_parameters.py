"""A method's parameters as a methods paragraph states them."""

from collections.abc import Mapping
from typing import Any

from genewire.methods.base import Method
from genewire.methods.plugins import is_plugin
from genewire.parameters import select_effective_parameters


def get_reported_parameters(method: Method, parameters: Mapping[str, Any], timed: bool) -> dict[str, Any]:
    """Return the `parameters` that affect the result, with what "auto" means for a built-in `method`.

    `timed` is whether the data is a time series.
    """
    effective_parameters = select_effective_parameters(method.parameters, parameters, timed)
    if is_plugin(parameters):
        return effective_parameters
    return effective_parameters | {
        name: method.lag(**parameters) if name == "lag" else "estimated from the data"
        for name, value in effective_parameters.items()
        if value == "auto"
    }
