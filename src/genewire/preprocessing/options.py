"""The options for reading data. The flags, the Python keywords and the config's keys derive from them."""

# `_declare_option` returns a dataclass field, so calling it in a default is safe.
# ruff: noqa: RUF009

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from genewire._util.errors import GenewireError
from genewire.parameters import Parameter


class Option(NamedTuple):
    """The declaration of one field of `DataOptions`."""

    value_kind: str | tuple[str, ...]  # FILE, COLUMN, COLUMNS, NAME, NAMES, LABELS, N or FLAG; or choices
    help: str
    alias: str | None = None  # a second keyword in Python
    flag: str | None = None  # the name on the command line, if it differs from the field's


def _declare_option(value_kind: str | tuple[str, ...], help: str, default: Any = None, **names: str) -> Any:
    """Return a dataclass field that carries its `Option` as metadata. `names` are its alias and flag."""
    return field(default=default, metadata={"option": Option(value_kind, help, **names)})


@dataclass(frozen=True)
class DataOptions:
    """The user's statements about their data, validated on construction.

    In Python, a FILE may also be a DataFrame or a list of names, and a COLUMN one value per sample. COLUMNS,
    NAMES and LABELS take one value or several, and are stored as tuples.
    """

    regulators: Any = _declare_option(
        "FILE", "Candidate regulators, one per line. Only their edges are computed."
    )
    organism: str | None = _declare_option(
        ("human", "mouse"),
        "Use its transcription factors, public targets and gene ids; they are downloaded once.",
    )
    commercial_use: bool = _declare_option(
        "FLAG", "Leave out the non-commercial sources of --organism.", False
    )
    prior: Any = _declare_option("FILE", "Known edges, to learn from. Edges gain `known` and `probability`.")
    reference: Any = _declare_option("FILE", "Known edges, to score against.")
    regulators_in: str | None = _declare_option(
        ("rows", "columns"), "The regulators' axis in a matrix prior or reference, if ambiguous."
    )
    genes_in: str | None = _declare_option(
        ("rows", "columns"), "The axis of the genes, if the files leave it ambiguous."
    )
    top_genes: int | None = _declare_option("N", "Keep the N most variable genes, and the regulators.")
    max_cells: int | None = _declare_option(
        "N", "Keep N random cells, for a method that cannot take them all."
    )
    samples: Any = _declare_option("FILE", "A sample sheet, for the options that name a COLUMN.")
    time: Any = _declare_option(
        "COLUMN", "Each sample's time, or none to ignore a time column.", alias="times"
    )
    series: Any = _declare_option("COLUMN", "The time series that each sample belongs to.")
    replicate: Any = _declare_option("COLUMN", "Samples that share a value stay together in resamples.")
    perturbed: Any = _declare_option(
        "COLUMN", "The gene that was knocked out, knocked down or induced in each sample."
    )
    control_labels: Any = _declare_option(
        "LABELS",
        "A label of --perturbed that marks controls; repeat it, or use * as a wildcard.",
        (),
        alias="control",
        flag="control",
    )
    exclude_labels: Any = _declare_option(
        "LABELS",
        "A label of --perturbed whose samples are left out; repeat it, or use *.",
        (),
        alias="exclude_label",
        flag="exclude_label",
    )
    perturbed_as: str = _declare_option(
        ("auto", "down", "up"),
        "The direction, where a label gives none; auto infers it from the RNA.",
        "auto",
    )
    regress_out: Any = _declare_option("COLUMNS", "A batch or covariate; repeat it for more.", ())
    counts: str = _declare_option(
        ("auto", "normalize", "keep"), "Whether to divide by library size and take logarithms.", "auto"
    )
    low_expression: str = _declare_option(
        ("drop", "keep"), "For genes with almost no reads, or detected in very few cells.", "drop"
    )
    missing: str = _declare_option(
        ("few", "fill", "drop", "stop"),
        "For missing values: impute a few, impute any number, drop such genes, or stop.",
        "few",
    )
    duplicates: str = _declare_option(
        ("auto", "stop", "mean", "sum", "first"),
        "For a repeated gene name: auto sums in single-cell formats, and else stops.",
        "auto",
    )
    drop: Any = _declare_option(
        "NAMES", "A sample or gene to leave out; repeat it, or use * as a wildcard.", ()
    )
    keep: Any = _declare_option(
        "NAMES", "A name to read as a sample or gene, even if it resembles annotation.", ()
    )
    decimal: str | None = _declare_option(
        ("point", "comma"), "The decimal mark; thousands may then be separated."
    )
    layer: str | None = _declare_option(
        "NAME", "The layer of an h5ad, Zarr or loom file, an h5mu's modality, or a 10x file's genome."
    )
    sheet: str | None = _declare_option("NAME", "The sheet of a workbook.")
    encoding: str = _declare_option(
        "NAME", "The encoding of the text files, such as cp1252 or utf-16.", "utf-8"
    )
    by: Any = None  # the groups of a contrast, which regresses out the covariates within each group

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            value = getattr(self, name)
            if option.value_kind in ("COLUMNS", "NAMES", "LABELS"):
                values = to_tuple(value)
                object.__setattr__(self, name, values)  # The dataclass is frozen.
                if option.value_kind == "LABELS" and values and self.perturbed is None:
                    raise GenewireError(
                        f"{format_flag(name)} names a label of --perturbed, which was not given"
                    )
            elif value is not getattr(DataOptions, name):  # the default
                _check_option_value(name, option, value)

    def is_set(self, name: str) -> bool:
        """Return whether the option `name` differs from its default."""
        value = getattr(self, name)
        default = getattr(DataOptions, name)
        # An option whose default is None may hold an array, which `!=` would compare by element.
        return value is not None if default is None else value != default


OPTIONS: dict[str, Option] = {
    option_field.name: option_field.metadata["option"]
    for option_field in fields(DataOptions)
    if option_field.metadata
}
FILE_OPTIONS = ("expression", *(name for name, option in OPTIONS.items() if option.value_kind == "FILE"))
PERTURBATION_OPTIONS = ("perturbed", "control_labels", "exclude_labels", "perturbed_as")
# The options that `genewire contrast` and `genewire activity` take.
CONTRAST_OPTIONS = [name for name in OPTIONS if name not in PERTURBATION_OPTIONS]
ACTIVITY_OPTIONS = [name for name in CONTRAST_OPTIONS if name not in ("reference", "prior")]

# Those that apply to `genewire rank-regulators --signature`, which reads no expression data.
SIGNATURE_OPTIONS = (
    "regulators",
    "organism",
    "commercial_use",
    "regulators_in",
    "decimal",
    "sheet",
    "encoding",
)
# The default of --min-targets: a regulator with fewer measured targets gets no activity estimate.
MIN_TARGETS = 5
MAX_Q = Parameter(0.05, "The largest q-value of a selected edge.", float, above=0, at_most=1)


def format_flag(name: str) -> str:
    """Return the command-line flag of the option `name`, such as "--top-genes" for "top_genes"."""
    flag = OPTIONS[name].flag if name in OPTIONS else None
    return f"--{(flag or name).replace('_', '-')}"


def resolve_keyword_aliases(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return `settings` with each alias renamed to its option, if `settings` has that option too.

    In a function without the option `control_labels`, for example, `control` has a meaning of its own.
    """
    resolved = dict(settings)
    for name in select_data_options(settings):
        alias = OPTIONS[name].alias
        if alias and (value := resolved.pop(alias, None)) is not None:
            if resolved[name] is not None:
                raise GenewireError(f"{alias}= and {name}= are the same option; pass only one")
            resolved[name] = value
    return resolved


def select_data_options(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the entries of `settings` whose keys are in `OPTIONS`."""
    return {name: settings[name] for name in OPTIONS if name in settings}


def to_tuple(value: Any) -> tuple[Any, ...]:
    """Return None as no values, a string or scalar as one value, and any other iterable as its items."""
    if value is None:
        return ()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(value)
    return (value,)


def _check_option_value(name: str, option: Option, value: Any) -> None:
    """Raise an error if `value` is not among the option's choices, or is no valid count."""
    if isinstance(option.value_kind, tuple) and value not in option.value_kind:
        raise GenewireError(f"{format_flag(name)} takes {' or '.join(option.value_kind)}, not {value!r}")
    if option.value_kind == "FLAG" and value not in (True, False):
        raise GenewireError(f"{name} takes True or False, not {value!r}")
    if option.value_kind == "N" and (not hasattr(value, "__index__") or value < 2):
        raise GenewireError(f"{format_flag(name)} takes a whole number from 2 up, not {value!r}")
