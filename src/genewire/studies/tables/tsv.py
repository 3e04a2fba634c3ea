"""Read and write the TSV of a figure or table. It keeps full precision, so that displays round once."""

from pathlib import Path

import pandas as pd

from genewire._util.files import write_atomically

DECIMAL_COUNT = 10  # further digits are floating-point error


def to_tsv(table: pd.DataFrame) -> str:
    return table.round(DECIMAL_COUNT).to_csv(sep="\t", index=False, na_rep="NA", lineterminator="\n")


def write_table_tsv(table: pd.DataFrame, path: str | Path) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(to_tsv(table), encoding="utf-8")


def read_table_tsv(path: str | Path) -> pd.DataFrame:
    return pd.read_table(
        path, dtype={"method": str}, keep_default_na=False, na_values=["NA", ""], float_precision="round_trip"
    )
