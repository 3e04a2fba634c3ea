"""The raw table: what a reader returns, before its genes and samples are identified."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from genewire.io.readers.disk_matrices import select_matrix_rows, transpose_matrix

TextColumns = dict[str, list[str]]  # heading → the column's fields
FEATURE_TYPE = "feature_types"  # scanpy's name for this column


@dataclass(frozen=True)
class RawTable:
    """A matrix of numbers with its names and annotations, in the orientation of its source.

    Attributes:
        values: Rows × columns. Any matrix that can be sliced by rows: dense or sparse, in memory or on disk.
        row_names: None if the source has none.
        column_names: None if the source has none.
        format_name: The source's format, for messages.
        index_heading: The heading above the row names.
        genes_in: "rows" or "columns" if the format determines the orientation.
        default_genes_in: The conventional orientation, which applies unless the names contradict it.
        row_annotations: The columns that are not measurements, each with one field per row.
        column_annotations: Annotations with one field per column.
        line_numbers: Each row's line in a text file. A skipped number indicates a blank line.
        read_embeddings: Returns AnnData's obsm: arrays or DataFrames with one row per row of `values`.
        is_single_cell: Whether the format is one for single-cell data, such as h5ad or Matrix Market.
        has_decimal_comma: Whether the numbers were parsed from text with a decimal comma.
    """

    values: Any
    row_names: list[str] | None
    column_names: list[str] | None
    format_name: str
    index_heading: str = ""
    genes_in: str | None = None
    default_genes_in: str | None = None
    row_annotations: TextColumns = field(default_factory=dict)
    column_annotations: TextColumns = field(default_factory=dict)
    line_numbers: list[int] | None = None
    read_embeddings: Callable[[], dict[str, Any]] = dict
    is_single_cell: bool = False
    has_decimal_comma: bool = False

    def transpose(self) -> "RawTable":
        """Return the table with rows and columns exchanged. `genes_in` still describes the source."""
        return replace(
            self,
            values=transpose_matrix(self.values),
            row_names=self.column_names,
            column_names=self.row_names,
            index_heading="",
            row_annotations=self.column_annotations,
            column_annotations=self.row_annotations,
            line_numbers=None,
            read_embeddings=dict,
        )

    def select_rows(self, indices: list[int]) -> "RawTable":
        """Return the table of the rows with the ascending `indices`. Values on disk stay on disk."""

        def select_fields(fields: list[str] | None) -> Any:
            return fields and [fields[index] for index in indices]

        return replace(
            self,
            values=select_matrix_rows(self.values, indices),
            row_names=select_fields(self.row_names),
            row_annotations={name: select_fields(fields) for name, fields in self.row_annotations.items()},
            line_numbers=select_line_numbers(self.line_numbers, indices),
            read_embeddings=lambda: select_embedding_rows(self.read_embeddings(), indices),
        )


def select_line_numbers(line_numbers: list[int] | None, indices: list[int]) -> list[int] | None:
    """Return the `line_numbers` at `indices`, shifted so that no removed row counts as a blank line."""
    if line_numbers is None:
        return None
    return [line_numbers[old_index] - old_index + new_index for new_index, old_index in enumerate(indices)]


def select_embedding_rows(embeddings: dict[str, Any], indices: list[int]) -> dict[str, Any]:
    """Return the rows `indices` of each array or DataFrame in `embeddings`."""
    return {name: getattr(embedding, "iloc", embedding)[indices] for name, embedding in embeddings.items()}
