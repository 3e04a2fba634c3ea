"""The tables in the report of a run's studies."""

from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from genewire._util.formatting import capitalize_first
from genewire.labels import get_label
from genewire.report.claims import Claim
from genewire.report.study_content import StudyOutput
from genewire.report.table import Column, Row, Table, build_table
from genewire.studies.tables.formatting import (
    AUPR_SUFFIX,
    PUBLISHED_PREFIX,
    TWO_SD_SUFFIX,
    format_field,
    format_heading,
)

# The columns up to the last of these identify a row.
LAST_KEY_FIELDS = ("method", "metric", "versus", "ranking", "targets", "target", "input")
HEADINGS = {
    "aupr_ratio": "AUPR over chance",
    "auroc": "AUROC",
    "undirected_aupr": "Undirected AUPR",
    "undirected_auroc": "Undirected AUROC",
    "cpu_seconds": "CPU seconds",
    "peak_mb": "Peak MB",
    "normalization": "Normalisation",
    "ci95": "95% interval, ±",
    "difference_ci95": "Its 95% interval, ±",
    "paper": "Published",
}


def build_output_tables(output: StudyOutput) -> list[Table]:
    """Return a study's table, or the numbers of its figure. Saving gives the columns of the TSV file.

    The AUPR of E. coli modules is a second table, so that it is in view.
    """
    table = output.table
    if output.kind != "ecoli":
        return [_build_number_table(output.name, table, list(table.columns))]
    aupr_fields = [field for field in table.columns if AUPR_SUFFIX in field or field == "aupr_random"]
    return [
        _build_number_table(
            output.name, table, [field for field in table.columns if field not in aupr_fields]
        ),
        _build_number_table(output.name + AUPR_SUFFIX, table, ["module", *aupr_fields]),
    ]


def build_scorecard_table(scorecard: pd.DataFrame) -> Table:
    """Return the scorecard, with the rows that this run covers first."""
    table = scorecard.assign(difference=scorecard.ours - scorecard.mcc)
    table = table.sort_values("ours", key=pd.isna, kind="stable")
    return _build_number_table("scorecard", table, list(table.columns), mcc="Published")


def build_claim_table(paper: str, claims: Sequence[Claim]) -> Table:
    """Return the claims of `paper`, with their status at full scale and in this run."""
    columns = [
        Column("text", "Claim", is_prose=True),
        Column("verdict", "At full scale", is_prose=True),
        Column("evidence", "In this run", lambda evidence: evidence or "Not tested.", is_prose=True),
    ]
    return build_table(f"{paper}_claims", pd.DataFrame(claims), columns, "claim")


def build_size_table(outputs: Sequence[StudyOutput]) -> Table | None:
    """Return the sizes of each study that has a published original, or None if none has."""
    anchors = {output.heading: output.anchor for output in outputs}
    rows = [(output.heading, *output.sizes) for output in outputs if output.sizes]
    columns = [
        Column("study", "Study", lambda name: Markup('<a href="#{}">{}</a>').format(anchors[name], name)),
        Column("this_run", "In this run", is_prose=True),
        Column("paper", "In the paper", is_prose=True),
    ]
    frame = pd.DataFrame(rows, columns=[column.field for column in columns])
    return build_table("sizes", frame, columns) if rows else None


def build_failure_table(failures: pd.DataFrame) -> Table:
    """Return the table of `StudyReportContent.failures`."""
    columns = [
        Column("method", "Method", get_label),
        Column("reason", "Reason", is_prose=True),
        Column("log", "Log", is_prose=True),
    ]
    return build_table("failures", failures.fillna(""), columns, "run")


def _build_number_table(
    name: str, table: pd.DataFrame, displayed_fields: list[str], **headings: str
) -> Table:
    """Return the `displayed_fields`, with each mean and its two SD in one cell. `headings` replace labels."""
    two_sd_fields = {
        field.removesuffix(TWO_SD_SUFFIX): field for field in table.columns if field.endswith(TWO_SD_SUFFIX)
    }
    if "two_sd" in table:  # it belongs to the preceding column
        two_sd_fields[table.columns[list(table).index("two_sd") - 1]] = "two_sd"

    def create_column(field: str) -> Column:
        def render_value(row: Row) -> str:
            return format_field(row[field], row.get(two_sd_fields.get(field)))

        title = (HEADINGS | headings).get(field, format_heading(field).replace("_", " "))
        return Column(field, capitalize_first(title), render=render_value)

    fields = [field for field in displayed_fields if field not in two_sd_fields.values()]
    fields.sort(key=lambda field: field == "tuned")  # it describes a row, but does not identify it
    key_count = max((index + 1 for index, field in enumerate(fields) if field in LAST_KEY_FIELDS), default=1)
    fields[key_count:] = _reorder_published_columns(table[fields[key_count:]])
    return build_table(name, table, list(map(create_column, fields)), key_count=key_count)


def _reorder_published_columns(table: pd.DataFrame) -> list[str]:
    """Return the column names with each published value after ours. Pairs of scores come first."""
    published_fields = {field: PUBLISHED_PREFIX + field for field in table.columns} | {"mean": "paper"}
    pairs = {
        field: published for field, published in published_fields.items() if {field, published} <= {*table}
    }
    fields = [field for field in table.columns if field not in pairs.values()]
    fields.sort(key=lambda field: not (field in pairs and pd.api.types.is_float_dtype(table[field])))
    return [name for field in fields for name in (field, pairs.get(field)) if name]
