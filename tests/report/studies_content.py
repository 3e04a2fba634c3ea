"""Made-up figures and tables of a run's studies, for the tests of its report."""

from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure
from report.report_content import SPECIAL_STRINGS, make_benchmark_metrics

from genewire.report.study_content import StudyOutput, StudyReportContent
from genewire.studies.study import Study
from genewire.studies.tables.ecoli import build_ecoli_table

METHODS = [["regnann", "regnann"], ["clr", "clr"]]
EMPTY_METRICS = make_benchmark_metrics()[:0]


def make_sweep_output(name, scores, original=""):
    """`scores[genes]` is RegnANN's MCC and AUPR, and then CLR's. By chance, AUPR is 0.1."""
    rows = [
        (genes, "rescale", method, metric, values[2 * i + j], chance)
        for genes, values in scores.items()
        for i, (method, _) in enumerate(METHODS)
        for j, (metric, chance) in enumerate([("mcc", 0), ("aupr", 0.1)])
    ]
    table = pd.DataFrame(rows, columns=["genes", "normalization", "method", "metric", "mean", "chance"])
    return StudyOutput(
        name, "sweep", Study(f"{original}. A title", methods=METHODS), table, original=original
    )


def make_paired_output(levels):
    """`levels` has, for each number of series, the AUPR of FuzzyReveal and of REVEAL, each ± 0.02."""
    rows = [
        (series, "aupr", method, value, 0.02, value - values[0], 0.02, 0.25)
        for series, values in levels.items()
        for method, value in zip(["fuzzy_reveal", "reveal"], values, strict=True)
    ]
    columns = ["series", "metric", "method", "mean", "ci95", "difference", "difference_ci95", "chance"]
    study = Study("Series", methods=[["fuzzy_reveal"] * 2, ["reveal"] * 2])
    return StudyOutput("series", "paired_sweep", study, pd.DataFrame(rows, columns=columns))


def make_module_output():
    """Return Table 8 for two modules of 10 genes, and its metrics. CLR has the higher AUPR in both."""
    scores = {"regnann": {"mcc": 0.4, "aupr": 0.35}, "clr": {"mcc": 0.2, "aupr": 0.65}}
    metrics = pd.DataFrame(
        {"setting": setting, "design": "measured", "genes": 10, "profiles": 30, "method": method}
        | {"replicate": 1, "versus": None, "metric": metric, "value": value}
        for setting in ("module81", "module6")
        for method, values in scores.items()
        for metric, value in (values | {"true_edges": 9}).items()
    ).astype({"versus": float})
    study = Study("Table 8. Modules", methods=METHODS, settings=["module81", "module6"], replicates=1)
    published = pd.DataFrame({"module": [81, 6], "genes": 11, "links": 20, "regnann": 0.41, "clr": 0.45})
    table = build_ecoli_table(study, metrics, published, [81, 6]).reset_index(drop=True)
    return StudyOutput("table8", "ecoli", study, table, original="Table 8"), metrics


def make_studies(directory):
    """Return a run with a figure, Table 8, a wide table with special strings, a scorecard and a failure."""
    for file_format in ("png", "pdf"):
        Figure(figsize=(7, 9)).savefig(directory / f"figure.{file_format}")
    figure = make_sweep_output("fig3", {10: (0.5, 0.3, 0.2, 0.6)}, "Figure 3")
    figure = replace(figure, png=directory / "figure.png", pdf=directory / "figure.pdf")
    table = pd.DataFrame(
        {"method": ["clr", "aracne", SPECIAL_STRINGS[1], "keller"], "mcc": [9, None, 10, -1]}
    )
    table = table.assign(mcc_two_sd=0.5, **{f"column {number}": 0.123456 for number in range(12)})
    wide_output = StudyOutput(
        "mine", "variance", Study(SPECIAL_STRINGS[0], caption=SPECIAL_STRINGS[3]), table
    )
    modules, module_metrics = make_module_output()
    scorecard = pd.DataFrame(
        {"figure": 2, "topology": "barabasi", "simulator": "ges", "genes": range(10, 260, 10), "profiles": 80}
    ).assign(method="regnann", mcc=0.5, two_sd=0.1, ours=0.45, ours_two_sd=0.08)
    failures = pd.DataFrame({"method": ["mine"], "reason": [SPECIAL_STRINGS[1]], "log": ["logs/mine.log"]})
    metrics = pd.concat([make_benchmark_metrics().assign(genes=100), module_metrics], ignore_index=True)
    return StudyReportContent("quick", [figure, modules, wide_output], metrics, scorecard, failures)
