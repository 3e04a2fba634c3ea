"""Runs of the workflow's studies, and the sentences that tell them apart."""

from dataclasses import replace

import pandas as pd
from report.claims.rendering import render_page
from report.report_content import make_benchmark_metrics
from report.studies_content import EMPTY_METRICS, make_module_output, make_paired_output, make_sweep_output

from genewire.report.studies import write_study_report
from genewire.report.study_content import StudyOutput, StudyReportContent
from genewire.studies.study import Study


def render_report(outputs, metrics=EMPTY_METRICS, figure_output=None, **fields):
    """Return the text of a report with the tables `outputs`, and optionally one figure."""

    def write_report(directory):
        (directory / "figure.png").touch()
        figures = [replace(figure_output, png=directory / "figure.png")] if figure_output else []
        content = StudyReportContent("quick", [*figures, *outputs], metrics, **fields)
        write_study_report(content, directory / "report.html")

    return render_page(write_report)


def render_regnann_paper():
    """Return the report of Figure 4 and Table 8 with too few modules, an altered method and a scorecard."""
    sweep = make_sweep_output("fig4", {10: (0.5, 0.3, 0.2, 0.6), 20: (0.4, 0.3, 0.1, 0.7)}, "Figure 4")
    table = pd.concat(
        sweep.table.assign(normalization=name, mean=sweep.table["mean"] - offset)
        for name, offset in {"discretize": 0.02, "rescale": 0, "statistical": 0.04}.items()
    )
    modules, metrics = make_module_output()
    modules = replace(modules, study=replace(modules.study, paper_max_sizes={"modules": 7}), sizes=("2", "7"))
    scorecard = pd.DataFrame({"mcc": 0.4, "two_sd": 0.05, "ours": [0.41, 0.2, None], "figure": [2, 3, 4]})
    scorecard = scorecard.assign(method="clr", simulator="slc", genes=100, profiles=10)
    return render_report(
        [modules], metrics, replace(sweep, table=table), scorecard=scorecard, altered=["clr"]
    )


def render_full_scale():
    modules, metrics = make_module_output()
    return render_report(
        [replace(modules, study=replace(modules.study, paper_max_sizes={"modules": 2}))], metrics
    )


def render_single_method():
    output = make_sweep_output("mine", {10: (0.5, 0.3, 0.2, 0.6), 20: (-0.1, 0.05, -0.2, 0.09)})
    return render_report([replace(output, table=output.table.query("method == 'clr'"))])


def render_benchmarks():
    """Return the report of a benchmark on which a plug-in failed, and of rankings of regulators."""
    table = pd.DataFrame({"factors": ["held-out"], "ranking": "genewire", "signature_count": 200})
    output = StudyOutput(
        "ranks", "regulators", Study("Ranks"), table.assign(top_10=0.25, mean_reciprocal_rank=0.1)
    )
    failures = pd.DataFrame({"method": ["mine"], "reason": "status 1", "log": "mine.log"})
    return render_report([output], make_benchmark_metrics(), failures=failures)


def render_user_dataset(method):
    """Return the report of one method, on data that genewire was not tuned on."""
    metrics = make_benchmark_metrics().assign(topology="my_data")
    return render_report([], metrics[(metrics.method == method) | (metrics.metric == "aupr_random")])


RUNS = {
    "RegnANN": render_regnann_paper,
    "full scale": render_full_scale,
    "FuzzyReveal": lambda: render_report(
        [make_paired_output({5: (0.4, 0.3), 10: (0.3, 0.5), 20: (0.6, 0.4)})]
    ),
    "FuzzyReveal at chance": lambda: render_report([make_paired_output({1: (0.3, 0.2)})]),
    "one method": render_single_method,
    "benchmarks": render_benchmarks,
    "user data": lambda: render_user_dataset("clr"),
    "user data, failed": lambda: render_user_dataset("mine"),
}
CLAIMS = {
    ("RegnANN", "FuzzyReveal"): [
        "Grimaldi, Jurman and Visintainer",
        "Every method's result varies much with the network and the data Holds "
        "MCC ranges from 0.36 to 0.50 for RegnANN and 0.06 to 0.20 for CLR",
        "RegnANN compares favourably with ARACNE, CLR and KELLER Holds only at the paper's cuts: by AUPR "
        "it is last RegnANN leads in 6 of 6 settings by MCC, and in 0 by AUPR",
        "CLR is the weakest Comes from its cut: by AUPR it is first CLR leads in 0 of 6",
        "KELLER needs rescaled data Comes from its fixed penalty Not tested",
        "RegnANN does as well under any normalisation Does not hold "
        "Its mean MCC is 0.43 on discretised, 0.45 on rescaled and 0.41 on standardised data",
        "The methods recover small E. coli modules Does not hold on our data, which is not the paper's "
        "The best MCC is 0.40 in module 81",
        "Not set as in the paper: CLR",
        "Swipe the figure sideways",
        "This run has the settings of 2 of the RegnANN paper's 3 MCC values",
        "That is not all independent evidence",
        "The largest difference is CLR in Figure 3",
        "Each MCC that the RegnANN paper's text gives",
    ],
    ("RegnANN", "full scale"): [
        "Table 8 has fewer modules than in the paper. Expect those numbers to differ",
        "Each size stands beside the paper's",
        "These are the sizes that ran",
    ],
    ("full scale", "RegnANN"): ["No study of this run is smaller than in the paper"],
    ("RegnANN", "benchmarks"): [
        "The papers, and what holds of them",
        "This run scores 2 methods",
        "judges the network that is left",
        "By MCC, which depends on the fixed cuts, RegnANN leads in 6 of 6 settings, CLR in none "
        "(the leader scores 0.36 to 0.50)",
        "By AUPR, which needs no cut, CLR leads in 6 of 6",
    ],
    ("FuzzyReveal", "RegnANN"): [
        "Badaloni, Falda, Massignan",
        "FuzzyReveal is better than REVEAL Only with two series and a long lag. From ten series on",
        "FuzzyReveal has higher recall than ARACNE",
        "With more, its precision is far lower",
        "To beat chance clearly",
    ],
    ("FuzzyReveal", "FuzzyReveal at chance"): [
        "Of the 3 settings where either method clearly beats chance, its AUPR is higher in 2 and lower in 1"
    ],
    ("FuzzyReveal at chance", "FuzzyReveal"): [
        "Not tested: neither method clearly beats chance",
        "no method clearly beats chance: the best scores 0.30, and chance 0.25",
    ],
    ("one method", "RegnANN"): [
        "CLR runs alone, and beats chance in 1 of 2",
        "1 setting no method beats chance",
    ],
    ("benchmarks", "RegnANN"): [
        "genewire: the perturbed regulator is in the top 10 for 25% of 200 signatures",
        "On a benchmark, MCC judges as many top edges",
        "but some fits failed",
        "Runs that failed",
    ],
    ("benchmarks", "user data"): [
        "(genewire was tuned on it): CLR has the highest AUPR, 0.300, where chance gives 0.020",
        "No method beats “Control: degree” (0.500)",
        "The degree control sees no expression data",
    ],
    ("user data", "benchmarks"): ["CLR has an AUPR of 0.300"],
    ("user data, failed", "user data"): ["no method finished on every network"],
}
