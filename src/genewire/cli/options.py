"""The options that several commands share, as decorators."""

import json
import re
from collections.abc import Callable
from typing import Any

import click

from genewire.analysis.options import ANALYSIS_OPTIONS
from genewire.io.writers import DEFAULT_TOP_EDGE_COUNT
from genewire.preprocessing.options import OPTIONS, DataOptions, format_flag

Decorator = Callable[[Any], Any]

# The arguments of `click.option` for each kind of value of a data option. Any other kind is a plain string.
CLICK_ARGUMENTS_BY_VALUE_KIND: dict[str, dict[str, Any]] = {
    "N": {"type": int, "metavar": "N"},
    "FLAG": {"is_flag": True},
    "COLUMNS": {"multiple": True, "metavar": "COLUMN"},
    "NAMES": {"multiple": True, "metavar": "NAME"},
    "LABELS": {"multiple": True, "metavar": "LABEL"},
}


def combine_decorators(*decorators: Decorator) -> Decorator:
    """Return a decorator that has the effect of writing `decorators` above a function, in this order."""

    def apply_decorators(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply_decorators


def build_output_directory_option(help: str) -> Decorator:
    """Return a decorator that adds the required option -o, for a command that writes several files."""
    return click.option("-o", "--output", "output_directory", required=True, metavar="DIRECTORY", help=help)


def build_data_options(*names: str) -> Decorator:
    """Return a decorator that adds an option for each of these fields of `DataOptions`."""
    return combine_decorators(*map(_build_data_option, names))


def _build_data_option(name: str) -> Decorator:
    value_kind = OPTIONS[name].value_kind
    default = getattr(DataOptions, name)
    click_arguments: dict[str, Any]
    if isinstance(value_kind, tuple):
        click_arguments = {"type": click.Choice(value_kind)}
    else:
        click_arguments = CLICK_ARGUMENTS_BY_VALUE_KIND.get(value_kind, {"metavar": value_kind})
    return click.option(
        format_flag(name),
        name,
        default=default,
        show_default=bool(default),
        help=OPTIONS[name].help,
        **click_arguments,
    )


def _build_analysis_option(name: str) -> Decorator:
    parameter = ANALYSIS_OPTIONS[name]
    value_type = click.Choice(parameter.choices) if parameter.choices else parameter.kind
    return click.option(
        format_flag(name), type=value_type, default=parameter.default, show_default=True, help=parameter.help
    )


def build_set_option(name: str, help_text: str) -> Decorator:
    """Return the option `--set KEY=VALUE`, whose pairs reach the command as a dictionary called `name`."""
    return click.option(
        "--set", name, metavar="KEY=VALUE", multiple=True, callback=_parse_assignments, help=help_text
    )


def _parse_assignments(
    context: click.Context, option: click.Parameter, assignments: tuple[str, ...]
) -> dict[str, Any]:
    keys = [assignment.partition("=")[0] for assignment in assignments]
    values = {}
    for assignment in assignments:
        key, separator, text = assignment.partition("=")
        if not separator:
            raise click.BadParameter(f"{assignment!r} is not KEY=VALUE")
        if keys.count(key) > 1:
            raise click.BadParameter(f"{key} was given {keys.count(key)} times; pass it once")
        values[key] = _parse_value(text)
    return values


def _parse_value(text: str) -> Any:
    """Parse a number, Boolean or list as a config would, since a plug-in declares no parameter types."""
    if re.fullmatch(r"[-+]?(\d+\.\d*|\.\d+)([eE][-+]?\d+)?", text):  # JSON rejects .5
        return float(text)
    try:
        return json.loads(text.lower() if text in ("True", "False") else text, parse_constant=str)
    except ValueError:
        return text


def _parse_top(context: click.Context, option: click.Parameter, value: Any) -> int | None:
    return None if value == "all" else click.IntRange(1).convert(value, option, context)


cores_option = click.option("--cores", type=click.IntRange(1), metavar="N", help="[default: all]")
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**63 - 1),
    default=0,
    metavar="N",
    help="For random choices.  [default: 0]",
)
top_option = click.option(
    "--top",
    default=str(DEFAULT_TOP_EDGE_COUNT),
    show_default=True,
    metavar="N|all",
    callback=_parse_top,
    help="Edges that a text file keeps.",
)
method_options = combine_decorators(
    click.option(
        "-m", "--method", metavar="NAME", help="`genewire methods` lists them, and names the default."
    ),
    build_set_option("method_parameters", "A parameter of the method; repeat it for more."),
    click.option(
        "--normalize",
        metavar="NAME",
        help="discretize, rescale, statistical, centered or none, in place of the method's own.",
    ),
    seed_option,
    cores_option,
    click.option("--device", type=click.Choice(["auto", "cpu", "gpu"]), default="auto", help="For RegnANN."),
    click.option(
        "--force", is_flag=True, help="Run a job that would take over a day, or more memory than there is."
    ),
)
inference_data_options = build_data_options(*(name for name in OPTIONS if name != "reference"))
analysis_options = combine_decorators(
    build_data_options("reference"), *map(_build_analysis_option, ANALYSIS_OPTIONS)
)


def drop_unset_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return `arguments` without the options that the user did not pass, so that defaults apply."""
    return {name: value for name, value in arguments.items() if value not in (None, ())}
