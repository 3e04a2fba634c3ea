"""The keys, types and ranges of a config, as pydantic models. config/README.md explains each key."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, create_model

from genewire.analysis.options import ANALYSIS_OPTIONS
from genewire.io.public.catalog import BENCHMARKS
from genewire.io.writers import DEFAULT_TOP_EDGE_COUNT, NETWORK_FORMATS
from genewire.methods import BUILTIN_METHOD_NAMES, get_method
from genewire.methods.normalization import NORMALIZATIONS
from genewire.parameters import Parameter, format_unknown_name
from genewire.pipeline.plan.papers import PUBLISHED_RESULTS
from genewire.preprocessing.options import OPTIONS, DataOptions
from genewire.studies.validation_catalog import MEASUREMENTS

MAX_SIMULATED_GENES = 20_000
MAX_SIMULATED_PROFILES = 100_000
SWEPT_CONDITIONS = ("genes", "profiles", "normalization")


def _parse_number(number_type: type[int] | type[float], **bounds: float) -> BeforeValidator:
    """Return a validator that parses a number, or its text, within the `bounds` of a `Parameter`."""
    return BeforeValidator(Parameter(None, "", number_type, **bounds).parse)  # type: ignore[arg-type]


def _require_one_of(kind: str, valid_names: Collection[str]) -> AfterValidator:
    """Return a validator that accepts only `valid_names`. Its message calls the value a `kind`."""

    def check_name(name: str) -> str:
        if name not in valid_names:
            raise ValueError(format_unknown_name(kind, name, valid_names))
        return name

    return AfterValidator(check_name)


def _require_unique(items: list[Any]) -> list[Any]:
    for item in items:
        if items.count(item) > 1:
            raise ValueError(f"{item!r} is listed twice")
    return items


def _require_path_safe(name: str) -> str:
    if not (name.isascii() and name.replace("_", "").replace("-", "").isalnum()):
        raise ValueError("a name may hold only letters, digits, _ and -")
    return name


def _require_sweepable(vary: str) -> str:
    if vary not in SWEPT_CONDITIONS and not re.fullmatch(r"(topologies|simulators|methods)\.[^.]+\..+", vary):
        raise ValueError(
            f"expected {', '.join(SWEPT_CONDITIONS)} or the path of a parameter under topologies, simulators "
            f"or methods, such as simulators.slc.noise; got {vary!r}"
        )
    return vary


Item = TypeVar("Item")
# A list without duplicates. A single value is accepted as a list of one.
UniqueList = Annotated[
    list[Item],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    AfterValidator(_require_unique),
]
NonEmptyList = Annotated[UniqueList[Item], Field(min_length=1)]
Name = Annotated[str, AfterValidator(_require_path_safe)]
Count = Annotated[int, _parse_number(int, at_least=1, at_most=10_000)]
Seed = Annotated[int, _parse_number(int, at_least=0, below=2**63)]
PositiveFloat = Annotated[float, _parse_number(float, above=0)]
GeneCount = Annotated[int, _parse_number(int, at_least=3, at_most=MAX_SIMULATED_GENES)]
ProfileCount = Annotated[int, _parse_number(int, at_least=3, at_most=MAX_SIMULATED_PROFILES)]
MethodName = Annotated[str, _require_one_of("method", BUILTIN_METHOD_NAMES)]
Normalization = Annotated[str, _require_one_of("normalization", NORMALIZATIONS)]
# Checked against the parameters that the method, topology or simulator declares.
Parameters = Annotated[dict[str, Any], BeforeValidator(lambda value: {} if value is None else value)]


class Section(BaseModel):
    """An immutable mapping of the config, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Study(Section):
    """The keys that all studies of simulated or E. coli data share."""

    title: str | None = None
    compare: NonEmptyList[Name] | None = None
    replicates: Count | None = None


class Sweep(Study):
    """Accuracy as size, sample count, normalisation or any parameter varies."""

    kind: Literal["sweep"]
    topology: Name
    simulators: NonEmptyList[Name]
    vary: Annotated[str, AfterValidator(_require_sweepable)]
    values: NonEmptyList[Any] | None = None
    genes: NonEmptyList[GeneCount]
    profiles: NonEmptyList[ProfileCount] | None = None
    profiles_per_gene: PositiveFloat = 0.8
    profiles_per_series: Annotated[int, _parse_number(int, at_least=2)] | None = None
    paired: bool = False
    normalizations: NonEmptyList[Normalization] = ["rescale"]
    paper_figure: Annotated[int, _parse_number(int, at_least=2, at_most=7)] | None = None


class Ecoli(Study):
    """Accuracy on modules of the embedded E. coli data."""

    kind: Literal["ecoli"]
    modules: NonEmptyList[Count]
    data: Literal["precise", "m3d"] = "precise"
    normalization: Normalization = "rescale"
    votes: Count = 10
    agreement: Annotated[float, _parse_number(float, at_least=0, below=1)] = 0.7


class Stability(Study):
    """Accuracy and stability over regenerated data of one fixed network."""

    kind: Literal["stability"]
    topologies: NonEmptyList[Name]
    simulator: Name
    genes: GeneCount
    profiles: ProfileCount
    normalization: Normalization = "rescale"
    subsamples: Annotated[int, _parse_number(int, at_least=2, at_most=1000)] = 10


class Variance(Study):
    """How much of the variation in accuracy comes from each source."""

    kind: Literal["variance"]
    topologies: NonEmptyList[Name]
    simulators: NonEmptyList[Name]
    normalizations: NonEmptyList[Normalization]
    genes: GeneCount
    profiles: ProfileCount
    seeds: Annotated[int, _parse_number(int, at_least=2, at_most=100)] = 2


class Paired(Study):
    """Precision and recall of methods on the same data sets, each against the first."""

    kind: Literal["paired"]
    topology: Name
    simulator: Name
    genes: GeneCount
    profiles: ProfileCount
    normalization: Normalization = "none"


class Memberships(Section):
    """A diagram of FuzzyReveal's membership functions."""

    kind: Literal["memberships"]


class Benchmark(Section):
    """Methods on public data with known networks."""

    kind: Literal["benchmark"]
    benchmarks: NonEmptyList[Annotated[str, _require_one_of("benchmark", BENCHMARKS)]]
    compare: NonEmptyList[Name] | None = None
    methods: dict[Annotated[str, _require_one_of("benchmark", BENCHMARKS)], dict[Name, Parameters]] = {}
    normalize: dict[Name, Normalization] = {}  # by method, in place of its own


class Validation(Section):
    """One measurement of the accuracy or the false positives of genewire's commands."""

    kind: Literal["validation"]
    measure: Annotated[str, _require_one_of("measurement", MEASUREMENTS)]
    runs: Count | None = None


class _BaseDatasetConfig(Section):
    """The keys of a user's data set, except for the reading options and the analysis options."""

    expression: str | None = None  # required, unless there is a signature
    compare: NonEmptyList[Name] | None = None
    normalize: Normalization | None = None
    seed: Seed = 0
    formats: NonEmptyList[Annotated[str, _require_one_of("format", NETWORK_FORMATS)]] = ["tsv"]
    top: Annotated[Any, BeforeValidator(Parameter(None, "", int, ("all",), at_least=1).parse)] = (
        DEFAULT_TOP_EDGE_COUNT
    )
    force: bool = False
    analyze: bool = False
    activity: bool = False  # from the first method's network
    network: str | None = None  # known edges, for the activity instead, and for the ranking
    # The column that defines the groups, or several columns whose combinations do.
    contrast: str | Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    control: Annotated[str | None, Field(coerce_numbers_to_str=True)] = None
    # Likewise, or a column of numbers for a trend.
    rank_regulators: str | Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    # YAML reads yes and no as Booleans.
    trend: Annotated[
        Literal["auto", "yes", "no"],
        BeforeValidator(lambda value: ("no", "yes")[value] if isinstance(value, bool) else value),
    ] = "auto"
    within: str | None = None
    exclude_groups: UniqueList[Annotated[str, Field(coerce_numbers_to_str=True)]] = []
    allow_confounding: bool = False
    signature: str | None = None  # gene statistics, ranked in place of the expression data
    h5ad: bool = False


def _build_reading_field(name: str) -> tuple[Any, Any]:
    """Return the type and the default of the pydantic field for the reading option `name`."""
    value_kind = OPTIONS[name].value_kind
    default = getattr(DataOptions, name)
    field_type: Any
    match value_kind:
        case tuple():
            field_type = Annotated[str, _require_one_of("choice", value_kind)]
        case "FLAG":
            field_type = bool
        case "N":
            field_type = Annotated[int, _parse_number(int, at_least=2)]
        case "COLUMNS" | "NAMES":
            field_type = UniqueList[str]
        case "LABELS":
            field_type = UniqueList[Annotated[str, Field(coerce_numbers_to_str=True)]]
        case _:
            field_type = str
    if default is None:
        field_type = field_type | None
    return field_type, default


_OPTION_FIELDS: dict[str, Any] = {name: _build_reading_field(name) for name in OPTIONS} | {
    name: (Annotated[Any, BeforeValidator(option.parse)], option.default)
    for name, option in ANALYSIS_OPTIONS.items()
}
if TYPE_CHECKING:  # a type checker cannot see fields that are created at run time
    DatasetConfig = Any
else:
    DatasetConfig = create_model("DatasetConfig", __base__=_BaseDatasetConfig, **_OPTION_FIELDS)


def _parse_threshold(value: Any) -> Any:
    """Parse a score threshold, or {top_per_gene: x}, which keeps the best x × genes pairs."""
    if not isinstance(value, dict):
        return Parameter(None, "", float, at_least=0).parse(value)
    if list(value) != ["top_per_gene"]:
        raise ValueError(f"expected a number or {{top_per_gene: a number}}, got {value!r}")
    return {"top_per_gene": Parameter(None, "", float, above=0).parse(value["top_per_gene"])}


def _parse_solver(value: Any) -> Any:
    return get_method("regnann").parameters["solver"].parse(value)


class Config(Section):
    """The top level of a config."""

    scale: str
    seed: Seed
    replicates: Count
    run: UniqueList[Name] | None = None
    compare: NonEmptyList[Name]
    methods: dict[Name, Parameters]
    solver: Annotated[str, BeforeValidator(_parse_solver)] | None = None
    reproduction: dict[MethodName, Parameters]
    thresholds: dict[Name, Annotated[Any, BeforeValidator(_parse_threshold)]]
    topologies: dict[Name, Parameters]
    simulators: dict[Name, Parameters]
    studies: dict[
        Name,
        Annotated[
            Sweep | Ecoli | Stability | Variance | Paired | Memberships | Benchmark | Validation,
            Field(discriminator="kind"),
        ],
    ]
    datasets: Annotated[dict[Name, DatasetConfig], BeforeValidator(lambda value: value or {})] = {}
    mirror: str | None = None
    device: Literal["auto", "cpu", "gpu"] = "auto"
    replicates_per_job: Count | None = None
    genes_per_job: Annotated[int, _parse_number(int, at_least=1)] | None = None

    @property
    def studies_to_run(self) -> list[str]:
        """The value of `run`. If it is unset, the papers' studies, or none if there are data sets."""
        if self.run is not None:
            return self.run
        return [] if self.datasets else list(PUBLISHED_RESULTS)
