"""The types of the public functions' arguments, and their conversion to the library's records."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Union

from genewire._util.errors import GenewireError
from genewire.preprocessing.options import DataOptions, resolve_keyword_aliases, select_data_options

if TYPE_CHECKING:
    import pandas as pd

FilePath: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = Union[FilePath, "pd.DataFrame"]
Column: TypeAlias = str | Iterable[Any]  # a column's name, or one value per sample
Names: TypeAlias = str | Iterable[str]  # one name, or several
Labels: TypeAlias = str | float | Iterable[str | float]
OrganismName: TypeAlias = Literal["human", "mouse"]
Axis: TypeAlias = Literal["rows", "columns"]
Device: TypeAlias = Literal["auto", "cpu", "gpu"]
Normalization: TypeAlias = Literal["discretize", "rescale", "statistical", "centered", "none"]
PerturbationDirection: TypeAlias = Literal["auto", "down", "up"]
CountsPolicy: TypeAlias = Literal["auto", "normalize", "keep"]
LowExpressionPolicy: TypeAlias = Literal["drop", "keep"]
MissingValuePolicy: TypeAlias = Literal["few", "fill", "drop", "stop"]
DuplicatePolicy: TypeAlias = Literal["auto", "stop", "mean", "sum", "first"]
DecimalMark: TypeAlias = Literal["point", "comma"]


def build_data_options(arguments: Mapping[str, Any]) -> DataOptions:
    """Return the reading options from a public function's `arguments` by name (its `locals()`)."""
    return DataOptions(**select_data_options(resolve_keyword_aliases(arguments)), by=arguments.get("by"))


def merge_method_parameters(
    method_parameters: Mapping[str, Any] | None, keyword_parameters: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the union of a method's parameters that were passed as a mapping and as keywords."""
    method_parameters = method_parameters or {}
    if repeated_names := method_parameters.keys() & keyword_parameters.keys():
        raise GenewireError(f"{min(repeated_names)} is both a keyword and in method_parameters; pass it once")
    return {**method_parameters, **keyword_parameters}
