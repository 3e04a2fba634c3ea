"""Matrix Market files with their lists of genes and cells, as Cell Ranger writes them and GEO holds them."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from genewire._util.errors import GenewireError
from genewire._util.progress import show_progress
from genewire.io.readers import text_patterns
from genewire.io.readers.disk_matrices import ChunkedCsrMatrix
from genewire.io.readers.errors import wrap_parser_errors, wrap_read_errors
from genewire.io.readers.features import is_type_column
from genewire.io.readers.formats import open_decompressed
from genewire.io.readers.grid_files import read_grid
from genewire.io.readers.matrix_market_files import LIST_TOKENS, find_matrix_market_files
from genewire.io.readers.table import FEATURE_TYPE, RawTable, TextColumns

CHUNK_BYTES = 2**26
_ENSEMBL_GENE_ID = re.compile(r"ENS[A-Z]*G\d{6,}.*")

ListRows = list[list[str]]  # the fields of each line of a list file


def read_matrix_market(path: Path, encoding: str) -> RawTable:
    """Read the matrix at `path`, a file or its directory, as cells × genes. The values stay on disk."""
    files = find_matrix_market_files(path)
    if "genes" not in files:
        raise GenewireError(
            "is a Matrix Market file, which holds no gene names. Put them beside it, one a line, in "
            "features.tsv or genes.tsv (for GSM1_matrix.mtx, in GSM1_features.tsv)"
        )
    lists = {kind: _read_list(files[kind], encoding) for kind in LIST_TOKENS if kind in files}
    with wrap_parser_errors("Matrix Market"), files["matrix"].open("rb") as file:
        stream = open_decompressed(file)
        banner = stream.readline().removeprefix(codecs.BOM_UTF8)
        sizes = _read_sizes(stream)
        has_genes_in_rows = _has_genes_in_rows(lists, sizes[:2], files)
        gene_count, cell_count = sizes[:2] if has_genes_in_rows else reversed(sizes[:2])
        chunks = _iterate_chunks(file, stream, banner, sizes, files["matrix"].stat().st_size)
        if has_genes_in_rows:
            chunks = (chunk.T for chunk in chunks)
        values = ChunkedCsrMatrix(chunks, (cell_count, gene_count))
    genes, gene_annotations = _select_gene_names(_to_columns(lists["genes"], gene_count))
    cell_annotations = _to_columns(lists["cells"], cell_count) if "cells" in lists else {}
    barcodes = cell_annotations.pop(next(iter(cell_annotations))) if cell_annotations else None
    return RawTable(
        values,
        barcodes,
        genes,
        "Matrix Market",
        genes_in="columns",
        row_annotations=cell_annotations,
        column_annotations=gene_annotations,
        is_single_cell=True,
    )


def _read_list(path: Path, encoding: str) -> ListRows:
    with wrap_read_errors(path.name):
        rows = [
            row.get_stripped_fields()
            for row in read_grid(path, encoding).iterate_rows()
            if not row.is_comment
        ]
        if not rows:
            raise GenewireError("is empty")
    return rows


def _read_sizes(stream: IO[bytes]) -> list[int]:
    """Read the numbers of rows, columns and, if the matrix is sparse, entries that follow the comments."""
    size_line = next((line for line in stream if line.strip() and not line.lstrip().startswith(b"%")), b"")
    sizes = list(map(int, size_line.split()))
    if len(sizes) < 2:
        raise ValueError("it has no line with its numbers of rows and columns")
    return sizes


def _has_genes_in_rows(lists: dict[str, ListRows], shape: list[int], files: dict[str, Path]) -> bool:
    """Infer the orientation from the lengths of the `lists`. A square matrix is read as Cell Ranger's."""
    if all(map(_has_item_count, lists.values(), shape)):
        return True
    if all(map(_has_item_count, lists.values(), reversed(shape))):
        return False
    lengths = " and ".join(f"{files[kind].name} has {len(rows):,} lines" for kind, rows in lists.items())
    raise GenewireError(f"is {shape[0]:,} × {shape[1]:,}, but {lengths}")


def _has_item_count(rows: ListRows, count: int) -> bool:
    """Return whether `rows` list `count` items. An extra line must be a header, or names would be shifted."""
    has_header = any(
        text_patterns.is_index_heading(field) or field in ("x", "0", "bc_wells") for field in rows[0]
    )
    return len(rows) == count or (len(rows) == count + 1 and has_header)


def _iterate_chunks(
    file: IO[bytes], stream: IO[bytes], banner: bytes, sizes: list[int], file_size: int
) -> Iterator[Any]:
    """Yield sparse matrices whose sum is the matrix in `stream`, the decompressed content of `file`.

    SciPy reads only whole files, and needs 16 bytes per entry, so each chunk is parsed as a file of its own.
    """
    if len(sizes) == 2:  # the dense layout
        yield _parse_chunk(banner, sizes, stream.read())
        return
    total_entry_count = 0
    file_offset = 0
    with show_progress("reading") as report_progress:
        while chunk := stream.read(CHUNK_BYTES) + stream.readline():
            chunk = re.sub(rb"\n\s*\n", b"\n", chunk.strip())
            if chunk:
                entry_count = chunk.count(b"\n") + 1
                total_entry_count += entry_count
                yield _parse_chunk(banner, [*sizes[:2], entry_count], chunk + b"\n")
            report_progress((file.tell() - file_offset) / file_size)
            file_offset = file.tell()
    if total_entry_count != sizes[2]:
        raise GenewireError(f"declares {sizes[2]:,} entries and has {total_entry_count:,}; is it truncated?")


def _parse_chunk(banner: bytes, sizes: list[int], entries: bytes) -> Any:
    from scipy.io import mmread
    from scipy.sparse import coo_array

    size_line = " ".join(map(str, sizes)).encode() + b"\n"
    return coo_array(mmread(io.BytesIO(banner + size_line + entries)))


def _to_columns(rows: ListRows, item_count: int) -> TextColumns:
    """Return the columns of a list by heading, or else by number, without R's column of row numbers."""
    headings = []
    if len(rows) > item_count:
        headings, *rows = rows
    width = max(map(len, rows))
    headings = [""] * (width - len(headings)) + headings
    columns = {
        headings[index] or str(index + 1): [row[index] if index < len(row) else "" for row in rows]
        for index in range(width)
    }
    first_heading = next(iter(columns))
    if width > 1 and text_patterns.is_default_numbering(columns[first_heading]):
        del columns[first_heading]
    return columns


def _select_gene_names(columns: TextColumns) -> tuple[list[str], TextColumns]:
    """Return each gene's symbol, or its id if it has none, and the annotations: ids and feature types."""
    feature_types = next((fields for fields in columns.values() if is_type_column(fields)), None)
    name_columns = [fields for fields in columns.values() if fields is not feature_types and any(fields)]
    ids = name_columns[0] if name_columns else feature_types or []
    symbols = ids
    if len(name_columns) > 1:  # Cell Ranger writes the symbols second.
        second_column = name_columns[1]
        if len(set(second_column)) > len(ids) / 2 and text_patterns.is_mostly_text(second_column):
            symbols = second_column
    if _count_ensembl_ids(symbols) > _count_ensembl_ids(ids):  # The ids are the second column.
        ids = name_columns[1]
        symbols = name_columns[0]
    names = [symbol or gene_id for gene_id, symbol in zip(ids, symbols, strict=True)]
    annotations = {"gene_ids": ids}
    if feature_types:
        annotations[FEATURE_TYPE] = feature_types
    return names, annotations


def _count_ensembl_ids(names: list[str]) -> int:
    return sum(bool(_ENSEMBL_GENE_ID.fullmatch(name)) for name in names)
