"""Reading of Python objects as raw tables. No object is modified."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from genewire._util.errors import GenewireError, prefix_errors
from genewire.io.readers import text_patterns
from genewire.io.readers.anndata_objects import build_cell_table, read_anndata_object
from genewire.io.readers.frames import FRAME_FORMAT_NAME, has_row_names, to_flat_frame
from genewire.io.readers.labels import format_column, format_field, format_labels
from genewire.io.readers.modalities import read_mudata_object
from genewire.io.readers.number_parsing import NumberParser
from genewire.io.readers.table import RawTable


def read_object(source: Any, layer: str | None, decimal: str | None, keep: Sequence[str]) -> RawTable:
    """Read a MuData, AnnData, DataFrame, array or sparse matrix. The options are those of `read_table`.

    Types are recognized by their attributes, so that their packages need not be imported.
    """
    if hasattr(source, "mod") and hasattr(source, "var_names"):
        return read_mudata_object(source, layer)
    if hasattr(source, "layers") and hasattr(source, "var_names"):
        return read_anndata_object(source, layer, "AnnData")
    if layer is not None:
        raise GenewireError(f"--layer does not apply to {type(source).__name__} objects")
    if hasattr(source, "var_names"):  # an AnnData's .raw
        return build_cell_table(source.X, source._adata.obs, source.var, "AnnData.raw", layer=None)
    if hasattr(source, "get_columns"):  # polars
        return _read_frame(to_flat_frame(source), decimal, keep)
    if hasattr(source, "iloc") and source.ndim == 2:
        return _read_frame(source, decimal, keep)
    return _read_matrix(source)


def read_frame_file(frame: Any, format_name: str, decimal: str | None, keep: Sequence[str]) -> RawTable:
    """Return the DataFrame `frame` as a table from a file, for which no orientation is conventional."""
    table = replace(_read_frame(frame, decimal, keep), format_name=format_name, default_genes_in=None)
    if not has_row_names(frame) and text_patterns.is_default_numbering(table.row_names or []):
        return replace(table, row_names=None)
    return table


def _read_matrix(source: Any) -> RawTable:
    """Read a SciPy sparse matrix, or anything that NumPy converts to a 2-D array of numbers."""
    is_sparse = hasattr(source, "tocsr")
    values = source if is_sparse else _to_numeric_array(source)
    if values is None or values.ndim != 2 or values.dtype.kind not in "biuf":
        raise GenewireError("must be a path, a DataFrame, an AnnData, or a 2-D array of numbers")
    return RawTable(values, None, None, "sparse matrix" if is_sparse else "array", default_genes_in="columns")


def _to_numeric_array(source: Any) -> np.ndarray | None:
    """Return `source` as an array, with NaN for masked entries, or None if it cannot be converted."""
    try:
        values = np.asanyarray(source)
        if values.dtype.kind in "OUS" or np.ma.isMaskedArray(values):
            return np.ma.filled(values.astype(float), np.nan)
    except (TypeError, ValueError):
        return None
    return values


def _read_frame(frame: Any, decimal: str | None, keep: Sequence[str]) -> RawTable:
    """Read a pandas DataFrame. Categorical and text columns become annotation; numeric text is parsed."""
    headings = format_labels(frame.columns)
    row_names = format_labels(frame.index)
    dtypes = list(frame.dtypes)
    annotation_columns = text_patterns.find_annotation_headings(headings, keep)
    texts = {
        column: format_column(frame.iloc[:, column])
        for column, dtype in enumerate(dtypes)
        if dtype.kind not in "biuf" or column in annotation_columns
    }
    annotation_columns |= {
        column
        for column, fields in texts.items()
        if dtypes[column].name == "category" or text_patterns.is_mostly_text(fields)
    }
    value_columns = [column for column in range(len(headings)) if column not in annotation_columns]
    if texts:
        values = np.empty((len(row_names), len(value_columns)), order="F")
        for index, column in enumerate(value_columns):
            if fields := texts.get(column):
                parser = NumberParser(fields, decimal=decimal)
                with prefix_errors(f"column {headings[column]}, row "):
                    values[:, index] = parser.parse_fields(fields, row_names.__getitem__)
            else:
                values[:, index] = frame.iloc[:, column].to_numpy(float, na_value=np.nan)
    elif all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in dtypes):
        values = frame.to_numpy()  # This makes no copy.
    else:
        values = frame.to_numpy(float, na_value=np.nan)

    annotations = {headings[column]: texts[column] for column in sorted(annotation_columns)}
    index_heading = format_field(frame.index.name or "")
    if text_patterns.TIME_HEADING.fullmatch(text_patterns.normalize_heading(index_heading)):
        annotations[index_heading] = row_names
        index_heading = ""
    return RawTable(
        values,
        row_names,
        [headings[column] for column in value_columns],
        FRAME_FORMAT_NAME,
        index_heading,
        default_genes_in="columns",
        row_annotations=annotations,
    )
