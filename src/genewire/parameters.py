"""Parameter declarations, which validate values from the config, the command line and Python alike."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

from genewire._util.cores import count_available_cores
from genewire._util.errors import GenewireError, prefix_errors

TYPE_DESCRIPTIONS = {bool: "true or false", int: "a whole number", float: "a number", list: "a list of names"}


@dataclass(frozen=True)
class Parameter:
    """The declaration of a setting, whose value is of type `kind` and within the bounds, or in `choices`.

    Attributes:
        default: The value that is used if the user sets none.
        help: A one-line description for the user.
        kind: The type of the value, or None if only `choices` are valid.
        choices: Strings that are valid in addition to the values of `kind`.
        at_least: The inclusive lower bound.
        above: The exclusive lower bound.
        at_most: The inclusive upper bound.
        below: The exclusive upper bound.
        only_if: Returns whether the parameter affects the result. Its keyword arguments are the values of
            all parameters, and `timed`, which is true for time series. None means that it always does.
    """

    default: Any
    help: str
    kind: type[bool] | type[int] | type[float] | type[list] | None = None
    choices: tuple[str, ...] = ()
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    below: float | None = None
    only_if: Callable[..., bool] | None = None

    def parse(self, value: Any) -> Any:
        """Return `value` converted to `kind`, so that 1, 1.0 and "1" are the same setting.

        Raises:
            GenewireError: If `value` has another type or is out of bounds, and is not one of `choices`.
        """
        if isinstance(value, str):  # from the command line, or from YAML, which reads 1e-3 as a string
            if value in self.choices:
                return value
            value = self._convert_string(value)
        if self.kind is list and isinstance(value, list | tuple) and value:
            return list(value)
        if self.kind is bool and isinstance(value, bool):
            return value
        if self.kind in (int, float) and self._is_valid_number(value):
            return self.kind(value)
        raise GenewireError(f"expected {self.describe_valid_values()}, got {value!r}")

    def describe_valid_values(self) -> str:
        """Return a phrase for messages and help, such as "a number (above 0) or auto"."""
        if self.kind is None:
            return " or ".join(self.choices)
        bounds = {
            "at least": self.at_least,
            "above": self.above,
            "at most": self.at_most,
            "below": self.below,
        }
        conditions = [f"{relation} {bound:g}" for relation, bound in bounds.items() if bound is not None]
        description = TYPE_DESCRIPTIONS[self.kind]
        if conditions:
            description += f" ({' and '.join(conditions)})"
        return " or ".join([description, *self.choices])

    def _convert_string(self, text: str) -> Any:
        """Return `text` converted to `kind`, or unchanged if the conversion fails."""
        if self.kind is list:
            return [item.strip() for item in text.split(",")]
        with suppress(ValueError):
            if self.kind is bool:
                return json.loads(text.lower())
            if self.kind is not None:
                return self.kind(text)
        return text

    def _is_valid_number(self, value: Any) -> bool:
        number_type = Integral if self.kind is int else Real
        if isinstance(value, bool) or not isinstance(value, number_type):
            return False
        number: Any = value  # An integer is compared exactly: as a float, 2**63 - 1 equals 2**63.
        return (
            abs(number) <= sys.float_info.max  # false for NaN and infinity
            and (self.at_least is None or number >= self.at_least)
            and (self.above is None or number > self.above)
            and (self.at_most is None or number <= self.at_most)
            and (self.below is None or number < self.below)
        )


def parse_setting(name: str, value: Any, **constraints: Any) -> Any:
    """Return `value` validated against the `Parameter` fields in `constraints`; errors begin with `name`."""
    with prefix_errors(f"{name}: "):
        return Parameter(None, "", **constraints).parse(value)


def format_unknown_name(kind: str, name: object, valid_names: Iterable[str]) -> str:
    """Return the error message for an invalid `name` of a `kind` of object, such as "method".

    The message suggests the most similar of `valid_names`, or lists them all if none is similar.
    """
    sorted_names = sorted(valid_names)
    if close_matches := get_close_matches(str(name), sorted_names, n=1):
        return f"unknown {kind} {name!r}; did you mean {close_matches[0]!r}?"
    return f"unknown {kind} {name!r}; known: {', '.join(sorted_names) or 'none'}"


def resolve(declared: Mapping[str, Parameter], values: Mapping[str, object], owner: str) -> dict[str, Any]:
    """Return a validated value for every declared parameter, with defaults for those not in `values`.

    Args:
        declared: The parameter declarations by name.
        values: The user's values by name.
        owner: The method, simulator or config key that has the parameters. Errors name `owner.parameter`.

    Raises:
        GenewireError: If a name is not declared or a value is invalid.
    """
    for name in values:
        if name not in declared:
            raise GenewireError(f"{owner}.{name}: {format_unknown_name('parameter', name, declared)}")
    resolved_values = {}
    for name, parameter in declared.items():
        with prefix_errors(f"{owner}.{name}: "):
            resolved_values[name] = parameter.parse(values.get(name, parameter.default))
    return resolved_values


def select_effective_parameters(
    declared: Mapping[str, Parameter], values: Mapping[str, Any], timed: bool = True
) -> dict[str, Any]:
    """Return those of `values` that affect the result (see `Parameter.only_if`), for provenance records.

    Args:
        declared: The parameter declarations by name.
        values: The output of `resolve`.
        timed: Whether the data is a time series.
    """
    inactive_names = {
        name
        for name, parameter in declared.items()
        if parameter.only_if and not parameter.only_if(**values, timed=timed)
    }
    return {name: value for name, value in values.items() if name not in inactive_names}


def parse_core_count(cores: int | None) -> int:
    """Return the validated option `cores`, or for None the number of available cores."""
    return count_available_cores() if cores is None else parse_setting("cores", cores, kind=int, at_least=1)
