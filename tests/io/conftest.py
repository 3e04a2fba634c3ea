import pandas as pd
import polars as pl
import pytest


@pytest.fixture
def write_text_file(tmp_path):
    """Return a function that writes text to a temporary file.txt, and returns its path."""

    def write(text):
        path = tmp_path / "file.txt"
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def to_sources(write_text_file):
    """Return a function that gives a pandas DataFrame as a CSV path, as itself and as a polars DataFrame."""

    def convert(frame):
        path = write_text_file(frame.to_csv(index=not isinstance(frame.index, pd.RangeIndex)))
        return [path, frame, pl.read_csv(path)]

    return convert
