"""A table as tab-separated text."""

from pathlib import Path

import pandas as pd

from genewire._util.files import write_atomically
from genewire.io.formulas import escape_formula


def write_tsv(table: pd.DataFrame, path: str | Path, digits: int = 4) -> None:
    """Write `table` atomically without its index, with `digits` significant digits and NA for NaN."""
    with write_atomically(path) as temporary_path:
        table.to_csv(temporary_path, sep="\t", index=False, na_rep="NA", float_format=f"%.{digits}g")


def write_spreadsheet_tsv(table: pd.DataFrame, path: str | Path) -> None:
    """Write `table` with 6 significant digits, Booleans as true and false, and formulas escaped."""
    table = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        table[column] = table[column].fillna("").map(escape_formula)
    for column in table.select_dtypes("bool"):
        table[column] = table[column].map({True: "true", False: "false"})
    write_tsv(table, path, digits=6)
