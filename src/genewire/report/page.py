"""Render a Jinja template as one self-contained HTML file."""

import json
from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from genewire._util.files import write_text_atomically
from genewire._util.formatting import format_count, format_decimal, format_list, format_percent
from genewire.analysis.assessment import MethodDescription
from genewire.labels import get_label


def write_page(template_name: str, path: str | Path, **context: Any) -> None:
    """Render the template with the variables in `context`, and write it atomically to `path`."""
    write_text_atomically(path, _get_environment().get_template(template_name).render(context))


@cache
def _get_environment() -> Environment:
    """Return the Jinja environment, which keeps the templates that it has compiled."""
    environment = Environment(
        loader=PackageLoader("genewire.report"),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals["read_asset"] = _read_asset
    environment.tests["missing"] = pd.isna
    environment.filters |= {
        "get_label": get_label,
        "format_count": format_count,
        "format_percent": format_percent,
        "format_decimal": format_decimal,
        "format_list": format_list,
        "describe_method": _describe_method,
    }
    return environment


def to_data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _describe_method(method: MethodDescription) -> str:
    """Return the method's label, followed in parentheses by its summary, citation and parameters."""
    settings = ", ".join(
        f"{key} = {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in sorted(method.parameters.items())
    )
    summary = method.summary.rstrip(".")
    if summary[1:2].islower():  # an acronym keeps its capital
        summary = summary[0].lower() + summary[1:]
    parts = [summary, method.citation, f"normalisation: {method.normalization}", settings]
    return f"{get_label(method.name)} ({'; '.join(filter(None, parts))})"


def _read_asset(relative_path: str) -> Markup:
    """Return a script or style sheet of this package, marked as safe from HTML escaping."""
    return Markup((Path(__file__).parent / relative_path).read_text(encoding="utf-8"))
