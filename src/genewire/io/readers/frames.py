"""Conversion of a DataFrame of names to the rows that its CSV export would have."""

from functools import lru_cache
from typing import Any

import numpy as np

from genewire._util.errors import GenewireError
from genewire.io.readers.grid import Grid
from genewire.io.readers.labels import format_field

FRAME_FORMAT_NAME = "DataFrame"
_ROWS_PER_BLOCK = 128  # pandas takes as long to convert one row as a hundred.


def to_flat_frame(frame: Any) -> Any:
    """Return a pandas or polars `frame` as pandas, with one header level and its row names as columns."""
    import pandas as pd

    if hasattr(frame, "get_columns"):  # polars
        return pd.DataFrame({column.name: column.to_numpy() for column in frame.get_columns()})
    if not isinstance(frame, pd.DataFrame):
        raise GenewireError(f"must be a path or a DataFrame, not {type(frame).__name__}")
    if frame.columns.nlevels > 1:  # as in pySCENIC's motif table
        frame = frame.set_axis([name[-1] or name[0] for name in frame.columns], axis=1)
    return frame if frame.empty else move_row_names_to_columns(frame)


def move_row_names_to_columns(frame: Any) -> Any:
    """Return the pandas DataFrame `frame` with its index as leading columns, if `has_row_names`."""
    if not has_row_names(frame):
        return frame
    return frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)


def has_row_names(frame: Any) -> bool:
    """Return whether the index of the pandas DataFrame `frame` is more than unnamed integers."""
    return frame.index.dtype.kind not in "iu" or frame.index.name is not None


def format_list_columns(frame: Any) -> Any:
    """Return `frame` with each list, set or array in its fields as the text of a Python list."""
    from pandas.api.types import infer_dtype

    frame = frame.copy(deep=False)
    for index, dtype in enumerate(frame.dtypes):
        if dtype == np.dtype(object) and infer_dtype(frame.iloc[:, index]).startswith("mixed"):
            frame.isetitem(index, frame.iloc[:, index].map(_format_collection))
    return frame


def _format_collection(value: Any) -> Any:
    if isinstance(value, dict):
        return repr(list(value.items()))
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return repr(value.tolist() if isinstance(value, np.ndarray) else list(value))
    return value


def to_grid(frame: Any) -> Grid:
    """Return the pandas DataFrame `frame` as a Grid. Line 1 has the headings, unless they are 0, 1, ..."""
    has_default_headings = list(frame.columns) == list(range(frame.shape[1]))
    headings = [] if has_default_headings else list(map(format_field, frame.columns))

    @lru_cache(1)
    def convert_block(block_index: int) -> Any:
        start = block_index * _ROWS_PER_BLOCK
        return frame.iloc[start : start + _ROWS_PER_BLOCK].astype(object).to_numpy(na_value="")

    def format_row(row_index: int) -> list[str]:
        if row_index < 0:
            return headings
        block_index, offset = divmod(row_index, _ROWS_PER_BLOCK)
        return list(map(format_field, convert_block(block_index)[offset]))

    return Grid(range(-1, len(frame)), format_row, FRAME_FORMAT_NAME)
