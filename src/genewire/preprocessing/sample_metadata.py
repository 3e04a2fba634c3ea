"""The columns that describe the samples, from the table, its format's metadata and the sample sheet."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError, prefix_errors
from genewire._util.formatting import format_count, format_truncated_list
from genewire.core.dataset import Dataset
from genewire.io.readers.labels import format_labels, list_declared_labels
from genewire.io.readers.number_parsing import NumberParser
from genewire.io.readers.table import TextColumns, select_line_numbers
from genewire.preprocessing.sample_names import match_sample_names

MISSING_VALUE_LABELS = ("", "NA", "nan", "NaN", "None", "<NA>")  # "none" and "-" are valid treatment names
UNLISTED_LABEL = "(unlisted)"  # the perturbation label of a sample that the sample sheet lacks


@dataclass(frozen=True)
class SampleMetadata:
    """The names of the samples, and text columns with one field per sample."""

    sheet: TextColumns  # all columns, from every source
    samples: list[str]  # their names, or else descriptions of their positions
    has_sample_names: bool
    table_column_names: Collection[str] = ()  # the columns that were among the genes, unlike obs or GEO's
    sheet_column_names: Collection[str] = ()  # the columns of --samples
    line_numbers: list[int] | None = None  # of each sample in its file; a jump is a blank line
    unfiltered: "SampleMetadata | None" = None  # the metadata before `select_samples`
    unfiltered_rows: Collection[int] = ()  # each sample's index in `unfiltered`

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> "SampleMetadata":
        """Return the names and the sample sheet of a loaded data set."""
        names = [dataset.get_sample_name(row) for row in range(len(dataset.values))]
        sheet = {heading: list(fields) for heading, fields in dataset.sheet.items()}
        return cls(sheet, names, dataset.samples is not None)

    def select_samples(self, rows: list[int]) -> "SampleMetadata":
        """Return the metadata of the samples with these ascending indices.

        Its `get_column` still takes one value for each of the original samples.
        """
        return replace(
            self,
            sheet={name: [fields[row] for row in rows] for name, fields in self.sheet.items()},
            samples=[self.samples[row] for row in rows],
            line_numbers=select_line_numbers(self.line_numbers, rows),
            unfiltered=self,
            unfiltered_rows=rows,
        )

    @property
    def has_positional_index(self) -> bool:
        """Whether nothing but their order identifies the samples."""
        if self.unfiltered is not None:
            return self.unfiltered.has_positional_index
        return not self.has_sample_names or self.samples == format_labels(range(len(self.samples)))

    def get_column(self, flag: str, column: Any, complete: bool = True) -> list[str]:
        """Return one text field per sample for the value of an option.

        Args:
            flag: The option, such as "--time", for messages.
            column: A column name in any letter case, a Series indexed by sample, or one value per sample.
            complete: Whether a missing value is an error.
        """
        if isinstance(column, str):
            fields = self._get_named_column(flag, column)
        elif self.unfiltered is not None:
            unfiltered_fields = self.unfiltered.get_column(flag, column, complete=False)
            fields = [unfiltered_fields[row] for row in self.unfiltered_rows]
        elif self._should_align_by_index(column):
            sheet = {"index": format_labels(column.index), flag: format_labels(column)}
            # The column is named `flag`, so only the Series of --perturbed may lack samples.
            with prefix_errors(f"{flag} "):
                fields = align_sheet(sheet, self.samples, len(self.samples), "--perturbed")[flag]
        elif np.shape(column) == (len(self.samples),):
            fields = format_labels(column)
        else:
            raise GenewireError(
                f"{flag} takes a column's name, or one value for each of {len(self.samples)} samples"
            )
        if complete:
            self._check_no_missing_fields(flag, column if isinstance(column, str) else "", fields)
        return fields

    def get_group_labels(self, flag: str, column: Any, complete: bool = True) -> list[str]:
        """Return `get_column`'s fields without surrounding whitespace, for a column that groups the samples.

        Raises:
            GenewireError: Two labels differ only in letter case. They may be one group (WT and wt) or two
                (AA and Aa).
        """
        labels = format_labels(self.get_column(flag, column, complete))
        spellings: dict[str, str] = {}
        for label in dict.fromkeys(labels):
            other = spellings.setdefault(label.casefold(), label)
            if other != label and not {label, other} <= set(MISSING_VALUE_LABELS):
                raise GenewireError(
                    f"{flag} has the labels {other!r} and {label!r}, which differ only in letter case. "
                    "Spell them alike if they are one group, and rename one if they are two"
                )
        return labels

    def parse_numbers(self, flag: str, fields: list[str]) -> Floats:
        """Return one finite number per sample from `fields`. An error names `flag` and the sample."""
        parser = NumberParser(fields, delimiter=";")
        numbers = np.empty(len(fields))
        for index, field in enumerate(fields):
            with prefix_errors(f"{flag}, sample {self.samples[index]}: "):
                numbers[index] = parser.parse(field)
                if not np.isfinite(numbers[index]):
                    raise GenewireError(f"{field!r} is not a finite number")
        return numbers

    def _get_named_column(self, flag: str, name: str) -> list[str]:
        if name in self.sheet:
            return self.sheet[name]
        matching_names = [heading for heading in self.sheet if heading.casefold() == name.casefold()]
        if len(matching_names) != 1:
            available_names = format_truncated_list(filter(None, self.sheet), 12)
            advice = f"The columns are: {available_names}"
            if not available_names:
                advice = "The expression data does not describe its samples; give a sheet with --samples"
            raise GenewireError(f"{flag} names no column: {name!r}. {advice}")
        return self.sheet[matching_names[0]]

    def _should_align_by_index(self, column: Any) -> bool:
        """Return whether `column` is a Series to match by index. A default index matches only another one."""
        if not (self.has_sample_names and hasattr(column, "iloc") and column.ndim == 1):
            return False
        index = format_labels(column.index)
        if index == self.samples:
            return False
        default_index = format_labels(range(len(self.samples)))
        return set(self.samples) <= set(index) or default_index not in (index, self.samples)

    def _check_no_missing_fields(self, flag: str, column_name: str, fields: list[str]) -> None:
        incomplete_samples = [
            sample
            for sample, field in zip(self.samples, fields, strict=True)
            if field in MISSING_VALUE_LABELS
        ]
        if incomplete_samples:
            alternative = ", or pass --time none" if flag == "--time" else ""
            raise GenewireError(
                f"{flag} {column_name} has no value for sample {format_truncated_list(incomplete_samples)}; "
                f"fill it in, or remove that sample{alternative}"
            )


def align_sheet(
    sheet: TextColumns, sample_names: list[str] | None, sample_count: int, label_column: Any = None
) -> TextColumns:
    """Return the rows of `sheet` in the order of the samples.

    A sheet of guide calls lists only the cells that have one. So if the sheet has `label_column`, a sample
    without a row gets `UNLISTED_LABEL` in that column and no value in the others. At least half of the
    samples or of the sheet's rows must match even then, since otherwise the two name their samples
    differently.

    Args:
        sheet: The columns. The one that `match_sample_names` chooses is the index.
        sample_names: The names to match, or None to match by position.
        sample_count: The number of samples.
        label_column: The value of --perturbed.

    Raises:
        GenewireError: A sample has no row, or several.
    """
    row_count = len(next(iter(sheet.values())))
    if sample_names is None:
        if row_count != sample_count:
            raise GenewireError(
                f"has {format_count(row_count, 'row')} for {sample_count} samples that have no names to match"
            )
        return sheet
    keys, index = match_sample_names(sample_names, sheet.values())
    if index == keys:  # Names may then repeat, as the barcodes of merged libraries do.
        return sheet

    row_by_key = {key: row for row, key in enumerate(index)}
    missing_names = [name for name, key in zip(sample_names, keys, strict=True) if key not in row_by_key]
    label_key = label_column.casefold() if isinstance(label_column, str) else None
    defaults = {heading: UNLISTED_LABEL if heading.casefold() == label_key else "" for heading in sheet}
    is_mostly_matched = 2 * (sample_count - len(missing_names)) >= min(sample_count, row_count)
    if missing_names and not (is_mostly_matched and UNLISTED_LABEL in defaults.values()):
        raise GenewireError(
            f"has no row for sample {format_truncated_list(missing_names)}; "
            f"it lists {format_truncated_list(index)}. Give each sample a row, under its name in the "
            "expression data"
        )
    row_counts = Counter(index)
    if repeated_names := [key for key in keys if row_counts[key] > 1]:
        raise GenewireError(f"lists sample {format_truncated_list(repeated_names)} more than once")
    return {
        heading: [column[row_by_key[key]] if key in row_by_key else defaults[heading] for key in keys]
        for heading, column in sheet.items()
    }


def find_absent_labels(metadata: SampleMetadata, source_columns: TextColumns, by: Any) -> TextColumns:
    """Return the labels that no sample has, for each column that `by` names.

    Args:
        metadata: The samples that remain after screening.
        source_columns: The columns as they were read, with all rows of the sample sheet and all categories.
        by: As in `DataOptions`.
    """
    names = {name.casefold() for name in (by if isinstance(by, tuple) else (by,)) if isinstance(name, str)}
    absent_labels = {}
    for heading, fields in metadata.sheet.items():
        if heading.casefold() in names and heading in source_columns:
            labels = {label.strip() for label in list_declared_labels(source_columns[heading])}
            absent_labels[heading] = sorted(labels.difference(map(str.strip, fields), MISSING_VALUE_LABELS))
    return absent_labels


def encode_categories(labels: Iterable[Hashable]) -> Ints:
    """Return an integer code per label. Codes count from 0, in the order of the labels' first occurrence."""
    code_by_label: dict[Hashable, int] = {}
    return np.array([code_by_label.setdefault(label, len(code_by_label)) for label in labels])
