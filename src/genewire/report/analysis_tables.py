"""The tables in the report of an analysis, apart from those of edges and regulons."""

from collections.abc import Callable, Sized

import pandas as pd
from markupsafe import Markup

from genewire._util.formatting import format_decimal, format_percent
from genewire.analysis.assessment import NO_PRIOR_CONTROL, Assessment
from genewire.analysis.prior_validation import PriorCheck
from genewire.labels import get_label
from genewire.report.edge_counts import STATUS_COUNT_TITLES, summarize_hubs
from genewire.report.prior_verdict import classify_calibration
from genewire.report.table import Column, Row, Table, build_table, create_number_column, render_gene_buttons

METHOD_COLUMN = Column("method", "Method", get_label)
MAX_SHADE_OPACITY = 0.6  # keeps the text of a shaded cell legible
SIMULATION_METRICS = ["precision", "recall", "aupr"]


def build_analysis_tables(assessment: Assessment) -> dict[str, Table]:
    """Return, by name, each table that `assessment` has data for."""
    builders: list[tuple[Callable[[Assessment], Table], Sized]] = [
        (_build_label_table, assessment.dataset.label_table),
        (_build_hub_table, assessment.edges),
        (_build_agreement_table, assessment.agreement.iloc[1:]),
        (_build_simulation_table, assessment.advice),
        (_build_reference_table, assessment.accuracy),
        (_build_failure_table, assessment.failures),
    ]
    tables = [build(assessment) for build, data in builders if len(data)]
    if check := assessment.prior_check:
        tables.append(_build_calibration_table(check))
        if check.accuracy:
            tables.append(_build_cross_validation_table(check))
    return {table.data["name"]: table for table in tables}


def summarize_simulations(advice: pd.DataFrame) -> pd.DataFrame:
    """Return each method's mean accuracy over the simulators, with a row per method and sample count."""
    means = advice.groupby(["method", "samples"], as_index=False, sort=False)[SIMULATION_METRICS].mean()
    return means.sort_values("samples", kind="stable", ignore_index=True)


def _build_label_table(assessment: Assessment) -> Table:
    columns = [
        Column("label", "Label", lambda label: label or "(empty)"),
        *(Column(field, field.capitalize()) for field in ("role", "genes", "direction", "reason")),
        create_number_column("samples", "Samples"),
    ]
    return build_table("labels", pd.DataFrame(assessment.dataset.label_table), columns, "label")


def _build_hub_table(assessment: Assessment) -> Table:
    edges = assessment.edges
    hubs = pd.DataFrame(
        summarize_hubs(edges[edges.selected] if edges.selected.any() else edges.head(assessment.support_top))
    )
    partners_by_gene = dict(zip(hubs.gene, hubs.partners, strict=True))
    noun = "targets" if edges.directed.any() else "partners"
    columns = [
        Column("gene", "Gene", lambda gene: render_gene_buttons([gene])),
        create_number_column("edge_count", noun.capitalize()),
        *(create_number_column(*item) for item in STATUS_COUNT_TITLES.items() if item[0] in hubs),
        create_number_column("positive_count", "Positive"),
        create_number_column("negative_count", "Negative"),
        Column("support", "Mean support", format_percent),
        Column(
            "partners",
            f"Strongest {noun}",
            render=lambda row: render_gene_buttons(partners_by_gene[row["gene"]]),
        ),
    ]
    return build_table("hubs", hubs.assign(partners=hubs.partners.str.join(", ")), columns, "hub")


def _build_agreement_table(assessment: Assessment) -> Table:
    def create_overlap_column(method: str) -> Column:
        def render_overlap(row: Row) -> str:
            overlap = row[f"overlap_{method}"]
            if row["method"] == method or pd.isna(overlap):
                return "–"
            shade = Markup('<span class="shade" style="background: rgb(0 114 178 / {:.2f})">{}</span>')
            return shade.format(MAX_SHADE_OPACITY * overlap, format_percent(overlap))

        return Column(f"overlap_{method}", get_label(method), render=render_overlap)

    overlaps = assessment.agreement.add_prefix("overlap_").reset_index(names="method")
    columns = [METHOD_COLUMN, *map(create_overlap_column, assessment.agreement.columns)]
    return build_table("agreement", overlaps, columns, "method")


def _build_simulation_table(assessment: Assessment) -> Table:
    columns = [
        METHOD_COLUMN,
        create_number_column("samples", "Samples"),
        *(create_number_column(metric, get_label(metric), 2) for metric in SIMULATION_METRICS),
    ]
    return build_table("simulations", summarize_simulations(assessment.advice), columns)


def _build_reference_table(assessment: Assessment) -> Table:
    """Return each method's accuracy. A ranking that learned from a prior is a row of its own."""
    main_method = assessment.methods[0].name
    metric_columns = [
        create_number_column("aupr", "AUPR", 3),
        create_number_column("aupr_random", "AUPR by chance", 3),
        create_number_column("aupr_ratio", "Times chance", 1),
        create_number_column("auroc", "AUROC", 3),
        create_number_column("early_precision", "Early precision", 3),
    ]
    rows = pd.DataFrame(
        {
            "method": main_method if name == NO_PRIOR_CONTROL else name,
            "learned_from_prior": assessment.calibrated and name == main_method,
            **{column.field: accuracy.directed[column.field] for column in metric_columns},
            "undirected_aupr": accuracy.undirected["aupr"],
        }
        for name, accuracy in assessment.accuracy.items()
    )
    rows = rows.sort_values("method", key=lambda methods: methods != main_method, kind="stable")

    def render_ranking(row: Row) -> str:
        return (
            f"Your prior with {get_label(row['method'])}"
            if row["learned_from_prior"]
            else get_label(row["method"])
        )

    columns = [
        Column("method", "Ranking", render=render_ranking),
        *metric_columns,
        create_number_column("undirected_aupr", "Undirected AUPR", 3),
    ]
    return build_table("reference", rows, columns, "ranking")


def _build_failure_table(assessment: Assessment) -> Table:
    rows = pd.DataFrame(assessment.failures.items(), columns=["method", "reason"])
    return build_table("failures", rows, [METHOD_COLUMN, Column("reason", "Reason", is_prose=True)], "method")


def _build_calibration_table(check: PriorCheck) -> Table:
    columns = [
        Column("low", "Band", render=lambda row: f"{row['low']:.1f} to {row['high']:.1f}"),
        create_number_column("pairs", "Pairs"),
        create_number_column("probability", "Mean probability", 2),
        Column(
            "known",
            "Share in the prior",
            render=lambda row: f"{format_decimal(row['known'])} ± {format_decimal(row['two_sd'])}",
        ),
        Column("finding", "The probability is"),
    ]
    bins = check.calibration.assign(finding=classify_calibration(check))
    return build_table("calibration", bins, columns, "band")


def _build_cross_validation_table(check: PriorCheck) -> Table:
    suffix_by_ranking = {
        "This analysis": "",
        "Control: the prior's degrees alone": "_degree",
        "Control: no prior": "_no_prior",
    }
    rows = pd.DataFrame(
        {"ranking": name} | {metric: check.accuracy[metric + suffix] for metric in ("aupr", "regulator_aupr")}
        for name, suffix in suffix_by_ranking.items()
    )
    columns = [
        Column("ranking", "Ranking"),
        create_number_column("aupr", "AUPR", 3),
        create_number_column("regulator_aupr", "Mean of each regulator's AUPR", 3),
    ]
    return build_table("cross_validation", rows, columns, "ranking")
