"""Reading of signatures: the result of a differential-expression test, a ranked list, or a list of genes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire.core.expression_thresholds import (
    MIN_EXPRESSED_BULK_MEAN,
    MIN_EXPRESSED_CELL_MEAN,
    MIN_EXPRESSED_LOG2_CPM,
)
from genewire.io.readers.errors import wrap_read_errors
from genewire.io.readers.signature_columns import (
    SAMPLED_FIELD_COUNT,
    Column,
    ColumnTable,
    has_heading,
    read_column_table,
)
from genewire.io.readers.signature_headings import (
    DETECTED_FRACTION_HEADING,
    DIRECTION_SIGNS,
    DIRECTION_TERMS,
    FOLD_CHANGE_HEADINGS,
    GROUP_HEADING,
    LOG_FOLD_CHANGE_HEADINGS,
    MEAN_COUNT_HEADINGS,
    MEAN_LOG_HEADINGS,
    P_VALUE_HEADINGS,
    SINGLE_CELL_HEADING,
    STATISTIC_HEADINGS,
    is_gene_heading,
    is_statistic_heading,
)
from genewire.io.readers.source_names import get_source_name
from genewire.io.readers.text_patterns import (
    GENE_HEADING,
    is_default_numbering,
    is_missing_value,
    is_mostly_text,
    normalize_heading,
)

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_GROUP = "signature"
_ROW_COLUMNS = ["group", "statistic", "log2_fold_change", "p_value", "mean_expression", "expressed"]


_MIN_P_VALUE = 1e-300  # tools write 0 where a p-value underflows
_TIE_BREAK_SCALE = 1e-6  # the most that a fold change adds to the normal quantile of a p-value
# Arrays have a few probes per gene. More rows per gene than this are several comparisons.
_MAX_ROWS_PER_GENE = 3


@dataclass(frozen=True)
class SignatureTable:
    """The gene statistics of one or more comparisons.

    Attributes:
        rows: The columns `group`, `statistic`, `log2_fold_change`, `p_value`, `mean_expression` (a base-2
            logarithm) and `expressed` (1 or 0), with NaN where the source lacks them. A gene that has neither
            `statistic` nor `expressed` is omitted.
        identifiers: For each of `rows`, the columns that may name its gene, in order of preference.
        is_signed: Whether a statistic's sign is the direction of change.
        statistic_name: The origin of `statistic`, for messages, such as "stat" or "logFC and PValue".
        source_name: The path or the option, for messages.
        is_single_cell: Whether the table has the columns of Seurat or scanpy.
    """

    rows: "pd.DataFrame"
    identifiers: "pd.DataFrame"
    is_signed: bool
    statistic_name: str
    source_name: str
    is_single_cell: bool


class _ColumnRoles(NamedTuple):
    """The columns of a signature by their role. Row numbers have none."""

    identifiers: list[Column]  # in order of preference
    groups: list[Column]
    directions: list[Column]  # with "up" or "down" for each changed gene
    values: list[Column]


class _Statistics(NamedTuple):
    """The fields of a `SignatureTable` that come from the numeric columns."""

    rows: "pd.DataFrame"
    is_signed: bool
    name: str


def read_signature(
    source: Any, encoding: str = "utf-8", sheet: str | None = None, decimal: str | None = None
) -> SignatureTable:
    """Read the result of DESeq2, edgeR, limma, Seurat or scanpy, genes with values, or a list of genes.

    The statistic is the test's own if the table has one. Otherwise it is the p-value's normal quantile with
    the sign of the fold change, or else the log fold change. Each gene of a plain list has the value 1.

    Args:
        source: A path, a DataFrame, a Series or mapping of values by gene, or an iterable of genes.
        encoding: The encoding of a text file.
        sheet: The sheet of a workbook.
        decimal: "point" or "comma"; by default it is inferred.
    """
    source_name = get_source_name(source, "--signature")
    with wrap_read_errors(source_name):
        return _parse_signature_table(read_column_table(source, encoding, sheet, decimal), source_name)


def _is_text(column: Column) -> bool:
    return is_mostly_text(column.fields[:: max(len(column.fields) // SAMPLED_FIELD_COUNT, 1)])


def _is_direction(column: Column) -> bool:
    """Return whether `column` says "up" or "down" for each changed gene."""
    distinct_fields = set(column.fields)
    if len(distinct_fields) > SAMPLED_FIELD_COUNT:
        return False
    terms = {normalize_heading(field) for field in distinct_fields if not is_missing_value(field)}
    return bool(terms & DIRECTION_SIGNS.keys()) and terms <= DIRECTION_TERMS


def _find_identifier_columns(columns: list[Column]) -> list[Column]:
    """Return the columns that may name genes: those with a heading of genes first, then other text."""
    named_columns = [
        column
        for column in columns
        if column.heading
        and (is_gene_heading(column.heading) or GENE_HEADING.match(normalize_heading(column.heading)))
        and not is_statistic_heading(column.heading)
    ]
    other_columns = [
        column
        for index, column in enumerate(columns)
        if column not in named_columns and (_is_text(column) or (index == 0 and not column.heading))
    ]
    return named_columns + other_columns


def _classify_columns(table: ColumnTable) -> _ColumnRoles:
    """Return the role of each column, or raise a GenewireError if none names the genes."""
    direction_columns = [column for column in table.columns if _is_direction(column)]
    columns = [column for column in table.columns if column not in direction_columns]
    group_columns = [column for column in columns if has_heading(column, GROUP_HEADING)]
    columns = [column for column in columns if column not in group_columns]
    identifier_columns = _find_identifier_columns(columns)
    columns = [column for column in columns if not is_default_numbering(column.fields)]
    value_columns = [column for column in columns if column not in identifier_columns]
    identifier_columns = [column for column in identifier_columns if column in columns and any(column.fields)]
    # Beside other identifiers, numbers without a heading are row numbers and not Entrez ids.
    identifier_columns = [
        column for column in identifier_columns if column.heading or _is_text(column)
    ] or identifier_columns
    if not identifier_columns:
        raise GenewireError(
            "has no column of genes. Save the table with its row names, or add a column headed gene"
        )
    return _ColumnRoles(identifier_columns, group_columns, direction_columns, value_columns)


def _parse_signature_table(table: ColumnTable, source_name: str) -> SignatureTable:
    """Return the signatures in `table`: a test's result, columns of values, or a list of genes."""
    import pandas as pd

    roles = _classify_columns(table)
    identifiers = pd.DataFrame({index: column.fields for index, column in enumerate(roles.identifiers)})

    if any(is_statistic_heading(column.heading) for column in table.columns):
        rows, is_signed, statistic_name = _parse_test_result(table)
    elif roles.values:
        rows = _parse_value_columns(table, roles.values)
        identifiers = pd.concat([identifiers] * len(roles.values), ignore_index=True)
        is_signed = bool((rows.statistic < 0).any())
        statistic_name = "the values"
    else:
        rows = pd.DataFrame({"statistic": np.ones(len(identifiers))})
        is_signed = False
        statistic_name = "a list of genes"
    if roles.directions and not is_signed:
        signs = [DIRECTION_SIGNS.get(normalize_heading(field), 0) for field in roles.directions[0].fields]
        rows["statistic"] *= np.resize(signs, len(rows))
        is_signed = True
    if "group" not in rows:
        labels = zip(*(column.fields for column in roles.groups), strict=True)
        rows["group"] = list(map(", ".join, labels)) if roles.groups else DEFAULT_GROUP

    rows = rows.reindex(columns=_ROW_COLUMNS)
    if not rows.statistic.fillna(0).any():
        raise GenewireError(f"has no gene with a change: {statistic_name} is 0 or missing in every row")
    has_values = rows.statistic.notna() | rows.expressed.notna()
    rows = rows[has_values].reset_index(drop=True)
    identifiers = identifiers[has_values].reset_index(drop=True)
    if len(rows) > _MAX_ROWS_PER_GENE * len(identifiers.assign(group=rows.group).drop_duplicates()):
        raise GenewireError(
            f"has more than {_MAX_ROWS_PER_GENE} rows per gene. If it holds several comparisons, name them "
            "in a column headed group"
        )
    is_single_cell = any(has_heading(column, SINGLE_CELL_HEADING) for column in table.columns)
    return SignatureTable(rows, identifiers, is_signed, statistic_name, source_name, is_single_cell)


def _parse_value_columns(table: ColumnTable, columns: list[Column]) -> "pd.DataFrame":
    """Return the column `statistic` for columns of unknown meaning. Of several, each is a `group`."""
    import pandas as pd

    values = [table.parse_column(column) for column in columns]
    if len(columns) == 1:
        magnitudes = np.unique(values[0][np.isfinite(values[0])])
        if len(magnitudes) > 2 and magnitudes[0] >= 0 and magnitudes[-1] <= 1:
            raise GenewireError(
                "has values between 0 and 1, so it is unclear whether low or high ones mark a change. "
                "Name the column pvalue if low ones do, and otherwise score"
            )
        return pd.DataFrame({"statistic": values[0]})
    headings = [column.heading for column in columns]
    if not all(headings) or not all((column_values < 0).any() for column_values in values):
        raise GenewireError(
            f"has {len(columns)} numeric columns, but none headed stat, t, log2FoldChange, logFC or pvalue. "
            "Give the statistic one of these headings. If this is an expression matrix, pass it with --by "
            "instead of --signature"
        )
    return pd.DataFrame({"group": np.repeat(headings, len(values[0])), "statistic": np.concatenate(values)})


def _parse_log2_fold_changes(table: ColumnTable) -> tuple[Floats | None, str]:
    """Return the log2 fold changes of `table` and their heading, or None and an empty string."""
    if column := table.find_column(LOG_FOLD_CHANGE_HEADINGS):
        scale = np.log2(10) if "log10" in normalize_heading(column.heading) else 1
        return scale * table.parse_column(column), column.heading
    if column := table.find_column(FOLD_CHANGE_HEADINGS):
        ratios = table.parse_column(column)
        with np.errstate(divide="ignore"):
            if not (ratios < 0).any():
                return np.log2(ratios), column.heading
        if (np.abs(ratios) < 1).any():
            return ratios, column.heading  # Only logarithms lie on both sides of 0 and close to it.
        return np.sign(ratios) * np.log2(np.abs(ratios)), column.heading  # -2 stands for the ratio 1/2.
    return None, ""


def _parse_expression_levels(table: ColumnTable) -> dict[str, Floats]:
    """Return the columns `mean_expression` and `expressed`, as far as `table` has the genes' levels."""

    def find_expressed(levels: Floats, min_level: float) -> Floats:
        return np.where(np.isnan(levels), np.nan, levels >= min_level)

    if column := table.find_column(MEAN_COUNT_HEADINGS):
        counts = table.parse_column(column).clip(0)
        return {
            "mean_expression": np.log2(1 + counts),
            "expressed": find_expressed(counts, MIN_EXPRESSED_BULK_MEAN),
        }
    if column := table.find_column(MEAN_LOG_HEADINGS):
        levels = table.parse_column(column)
        return {"mean_expression": levels, "expressed": find_expressed(levels, MIN_EXPRESSED_LOG2_CPM)}
    if columns := [column for column in table.columns if has_heading(column, DETECTED_FRACTION_HEADING)]:
        fractions = np.fmax.reduce(list(map(table.parse_column, columns)))
        return {"expressed": find_expressed(fractions, MIN_EXPRESSED_CELL_MEAN)}
    return {}


def _parse_test_result(table: ColumnTable) -> _Statistics:
    """Return the statistics of a differential-expression test, as `read_signature` describes them."""
    import pandas as pd
    from scipy.special import ndtri

    rows = pd.DataFrame(_parse_expression_levels(table), pd.RangeIndex(len(table.line_numbers)))
    fold_changes, fold_change_heading = _parse_log2_fold_changes(table)
    if fold_changes is not None:
        rows["log2_fold_change"] = fold_changes
    if p_column := table.find_column(P_VALUE_HEADINGS):
        rows["p_value"] = table.parse_column(p_column)
        if "log" in normalize_heading(p_column.heading):
            rows["p_value"] = 10 ** -rows.p_value.abs()
        if (is_invalid := (rows.p_value < 0) | (rows.p_value > 1)).any():
            index = int(is_invalid.argmax())
            raise GenewireError(
                f"line {table.line_numbers[index]}, column {p_column.heading}: {p_column.fields[index]} is "
                "not a p-value between 0 and 1"
            )

    if statistic_column := table.find_column(STATISTIC_HEADINGS):
        statistics = table.parse_column(statistic_column)
        # The statistic of a likelihood-ratio test has no sign.
        if fold_changes is not None and not (statistics < 0).any():
            statistics = statistics * np.sign(fold_changes)
        is_signed = fold_changes is not None or bool((statistics < 0).any())
        return _Statistics(rows.assign(statistic=statistics), is_signed, statistic_column.heading)
    if p_column is None:
        return _Statistics(rows.assign(statistic=fold_changes), True, fold_change_heading)
    magnitudes = -ndtri(rows.p_value.clip(lower=_MIN_P_VALUE).to_numpy() / 2)
    if fold_changes is None:
        return _Statistics(rows.assign(statistic=magnitudes), False, p_column.heading)
    # The fold change breaks ties, as among p-values that underflow or that are adjusted to 1.
    statistics = np.sign(fold_changes) * magnitudes + _TIE_BREAK_SCALE * np.tanh(fold_changes / 10)
    return _Statistics(
        rows.assign(statistic=statistics), True, f"{fold_change_heading} and {p_column.heading}"
    )
