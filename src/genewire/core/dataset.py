"""A data set, simulated or measured: steady states or time series."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints, Strings
from genewire._util.errors import GenewireError
from genewire.core import storage
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note, replace_source_path

if TYPE_CHECKING:
    import pandas as pd

# Steady-state data beyond both limits is processed in blocks. A step that needs an array then draws
# MAX_DENSE_SAMPLE_COUNT samples.
MAX_DENSE_SAMPLE_COUNT = 5000
MAX_DENSE_VALUE_COUNT = 2**26

MAX_LOG_VALUE = 50  # data with a larger value is not on a log scale


class Timeline(NamedTuple):
    """When each sample was taken, and in which series. Samples may come in any order.

    Samples of one series at one time are replicates. They form one time point, whose value is their mean.

    Attributes:
        times: The time of each sample.
        series: The integer label of each sample's series.
    """

    times: Floats
    series: Ints

    def __str__(self) -> str:
        return str(self.create_note())

    def create_note(self) -> Note:
        """Return the note on the number of series, the range of times and the replicates per time point."""
        replicate_counts = np.bincount(self.time_point_indices)
        replicate_range = " to ".join(map(str, sorted({replicate_counts.min(), replicate_counts.max()})))
        return Note(
            NoteKind.TIME_SERIES,
            series_count=len(set(self.series)),
            first_time=self.times.min(),
            last_time=self.times.max(),
            time_point_count=len(replicate_counts),
            replicate_range=replicate_range if self.has_replicates else "",
        )

    @property
    def time_point_indices(self) -> Ints:
        """The index of each sample's time point. Time points are ordered by series, and then by time."""
        time_ranks = np.unique(self.times, return_inverse=True)[1]
        return np.unique(self.series * len(time_ranks) + time_ranks, return_inverse=True)[1]

    @property
    def has_replicates(self) -> bool:
        """Whether any time point has more than one sample."""
        return bool(self.time_point_indices.max() + 1 < len(self.times))

    @property
    def step_count(self) -> int:
        """The number of pairs of consecutive time points, summed over the series."""
        return int(self.time_point_indices.max()) + 1 - len(set(self.series))

    def average_replicates(self, values: Floats) -> Floats:
        """Return `values` (samples × genes) with each row replaced by the mean of its time point."""
        if not self.has_replicates:
            return values
        time_points = self.time_point_indices
        replicate_counts = np.bincount(time_points)
        starts = np.cumsum(replicate_counts) - replicate_counts
        sums = np.add.reduceat(values[np.argsort(time_points)], starts)
        return (sums / replicate_counts[:, None])[time_points]

    def get_lagged_rows(self, lag: int) -> tuple[Ints, Ints]:
        """Return the earlier and the later row of each pair of time points that are `lag` apart in a series.

        A time point is represented by its first sample, so index the result of `average_replicates`.

        Raises:
            GenewireError: No series has more than `lag` time points.
        """
        first_rows = np.unique(self.time_point_indices, return_index=True)[1]
        earlier_rows = first_rows[: max(len(first_rows) - lag, 0)]
        later_rows = first_rows[lag:]
        is_same_series = self.series[earlier_rows] == self.series[later_rows]
        if not is_same_series.any():
            raise GenewireError(f"no series has the {lag + 1} time points that a step of {lag} needs")
        return earlier_rows[is_same_series], later_rows[is_same_series]

    def compute_slopes(self, means: Floats) -> Floats:
        """Return the time derivative of `means`, the result of `average_replicates`, with the same shape.

        It is the central difference within each series, one-sided at the ends and 0 for a single time point.
        """
        earlier_rows, later_rows = self.get_lagged_rows(1)
        time_points = self.time_point_indices
        previous_rows = np.unique(time_points, return_index=True)[1]
        next_rows = previous_rows.copy()
        previous_rows[time_points[later_rows]] = earlier_rows
        next_rows[time_points[earlier_rows]] = later_rows
        intervals = self.times[next_rows] - self.times[previous_rows]
        slopes = (means[next_rows] - means[previous_rows]) / np.where(intervals > 0, intervals, 1)[:, None]
        return slopes[time_points]


class Size(NamedTuple):
    """The properties of a data set from which the time and memory of a fit are estimated."""

    sample_count: int
    gene_count: int
    regulator_count: int
    time_point_count: int = 0  # distinct times; 0 for steady states
    redundancy: float | None = None  # see `Dataset.redundancy`
    dropout: float | None = None  # see `Dataset.dropout`

    @property
    def exceeds_dense_limit(self) -> bool:
        """Whether the samples are too many to hold as an array, or to refit a hundred times."""
        return (
            self.sample_count > MAX_DENSE_SAMPLE_COUNT
            and self.sample_count * self.gene_count > MAX_DENSE_VALUE_COUNT
            and not self.time_point_count
        )


class PerturbationEntries(NamedTuple):
    """Parallel arrays with one element for each perturbed gene of each sample."""

    rows: Ints  # of the sample, ascending
    columns: Ints  # of the gene
    directions: Ints  # -1 for down, +1 for up


@dataclass(frozen=True)
class Dataset:
    """Expression values with their gene and sample metadata. A simulator sets only the first fields.

    Attributes:
        values: Samples × genes, all finite: an array, or a `SparseExpression` (see `storage.py`).
        genes: The gene names, sorted, so that no result depends on their order in a file.
        timeline: The samples' times and series; None for steady states.
        groups: A label per sample. Replicates share one, and stay together in subsamples.
        regulators: The ascending columns of the candidate regulators; None for all genes.
        samples: The sample names.
        sheet: The sample sheet's columns by name, in the order of the samples.
        gene_order: The gene names in the input's order, including the excluded ones.
        genes_in: Whether the input had its genes in "rows" or "columns".
        redundancy: The effective number of copies of an average gene, for cost estimates.
        left_out: The reason for each excluded gene.
        notes: What was read, imputed, normalized and excluded.
        aliases: The gene for each alternative name, such as a symbol for an identifier.
        prior: Known edges of the candidate regulators (see `prior.py`).
        perturbed: Samples × the most perturbations of any sample. An entry is 1 + the column of a perturbed
            gene, negated for a decrease, or 0 as padding.
        size_factors: Per sample, if counts were read. `values` is then log2(1 + count / size factor).
        covariates: Samples × rank: the orthonormal basis that --regress-out removed from an array.
        covariate_effects: Rank × genes. The input was `values + covariates @ covariate_effects`.
        dropout: The typical gene's dropout rate before --regress-out; None if it was not measured.
        sample_ranks: Each sample's index in the canonical order (see `sample_order.py`).
        label_table: The role, genes and direction of each distinct perturbation label.
        organism: "human" or "mouse" if --organism was given. Ids were then replaced by symbols.
        commercial_use: Whether the organism's non-commercial sources are left out.
        absent_labels: For each column of --by, the labels that no sample has: unused categories, and those of
            samples that are only in the sample sheet or were removed.
        embeddings: The numeric arrays in the input's `obsm`, such as X_umap, if they were requested.
    """

    values: Floats | Any
    genes: tuple[str, ...]
    timeline: Timeline | None = None
    groups: Ints | None = None
    regulators: Ints | None = None
    samples: Strings | None = None
    sheet: Mapping[str, Strings] = field(default_factory=dict)
    gene_order: tuple[str, ...] = ()
    genes_in: str = "columns"
    redundancy: float | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    prior: "pd.DataFrame | None" = None
    perturbed: Ints | None = None
    size_factors: Floats | None = None
    covariates: Floats | None = None
    covariate_effects: Floats | None = None
    dropout: float | None = None
    sample_ranks: Ints | None = None
    label_table: tuple[dict[str, Any], ...] = ()
    organism: str | None = None
    commercial_use: bool = False
    absent_labels: Mapping[str, list[str]] = field(default_factory=dict)
    embeddings: Mapping[str, np.ndarray] = field(default_factory=dict)

    @property
    def perturbations(self) -> PerturbationEntries:
        """The sample's row, the gene's column and the direction (-1 or +1) of each perturbation."""
        table = np.empty((0, 0), int) if self.perturbed is None else self.perturbed
        entries = table[table != 0]
        return PerturbationEntries(np.nonzero(table)[0], np.abs(entries) - 1, np.sign(entries))

    @property
    def unmeasured_indices(self) -> Ints:
        """The placeholder columns of perturbed genes that have no values. They are never targets."""
        return find_gene_indices(self.left_out, self.genes)

    @property
    def regulator_indices(self) -> Ints:
        """The ascending columns of the candidate regulators."""
        return np.arange(len(self.genes)) if self.regulators is None else self.regulators

    @property
    def size(self) -> Size:
        """The dimensions and other properties that cost estimates use."""
        return Size(
            sample_count=self.values.shape[0],
            gene_count=len(self.genes),
            regulator_count=len(self.regulator_indices),
            time_point_count=len(np.unique(self.timeline.times)) if self.timeline else 0,
            redundancy=self.redundancy,
            dropout=self.dropout,
        )

    def get_sample_name(self, row: int) -> str:
        """Return the name of the sample in `row`, or "sample N", counted from 1, if samples have no names."""
        return f"sample {row + 1}" if self.samples is None else str(self.samples[row])

    def select_samples(self, rows: Ints) -> "Dataset":
        """Return the data set of the samples in `rows`, in that order, with all per-sample metadata."""
        return replace(
            self,
            values=storage.select_rows(self.values, rows),
            size_factors=None if self.size_factors is None else self.size_factors[rows],
            covariates=None if self.covariates is None else self.covariates[rows],
            sample_ranks=None if self.sample_ranks is None else self.sample_ranks[rows],
            timeline=self.timeline and Timeline(self.timeline.times[rows], self.timeline.series[rows]),
            groups=None if self.groups is None else self.groups[rows],
            perturbed=None if self.perturbed is None else self.perturbed[rows],
            samples=None if self.samples is None else self.samples[rows],
            sheet={name: column[rows] for name, column in self.sheet.items()},
            embeddings={name: embedding[rows] for name, embedding in self.embeddings.items()},
        )

    def to_dense(self) -> "Dataset":
        """Return the data set with `values` as an array."""
        values = storage.to_dense(self.values)
        return self if values is self.values else replace(self, values=values)

    def strip_directories_from_notes(self, path: str | PathLike[str]) -> "Dataset":
        """Return the data set with the input `path` reduced to its file name, because reports are shared."""
        return replace(self, notes=replace_source_path(self.notes, str(path), Path(path).name))

    def index_by_time(self, matrices: Floats) -> dict[float, Floats]:
        """Map each distinct time, in ascending order, to the corresponding one of `matrices`."""
        times = np.unique(self.require_timeline("a time-varying network").times)
        return dict(zip(times.tolist(), matrices, strict=True))

    def get_lagged_values(self, lag: int, needed_by: str) -> tuple[Floats, Ints, Ints]:
        """Return values (samples × genes), and the earlier and later rows of pairs `lag` time points apart.

        With a lag, replicates are averaged. With `lag` 0, each sample is paired with itself. `needed_by`
        names the caller in the error for data without times.
        """
        if lag:
            timeline = self.require_timeline(needed_by)
            return timeline.average_replicates(self.values), *timeline.get_lagged_rows(lag)
        rows = np.arange(len(self.values))
        return self.values, rows, rows

    def require_timeline(self, needed_by: str) -> Timeline:
        """Return `timeline`, or raise a GenewireError that names `needed_by` if the samples have no times."""
        if self.timeline is None:
            raise GenewireError(
                f"{needed_by} needs a time series, but these samples have no times (steady-state data)"
            )
        return self.timeline


def find_gene_indices(names: Iterable[str], genes: Sequence[str]) -> Ints:
    """Return the ascending indices of the `genes` that are among `names`."""
    name_set = set(names)
    return np.flatnonzero([gene in name_set for gene in genes])


def generate_gene_names(gene_count: int) -> tuple[str, ...]:
    """Return the names G1, G2, ..., padded with zeros so that their sorted order is their numeric order."""
    width = len(str(gene_count))
    return tuple(f"G{number:0{width}d}" for number in range(1, gene_count + 1))
