"""The accuracies in the manual equal the tables of config/benchmark.yaml that docs/measured holds."""

import re
from itertools import groupby

import pandas as pd
import pytest
import yaml
from helpers import ROOT

from genewire.io.public.catalog import BENCHMARKS
from genewire.labels import get_label

MEASURED_DIRECTORY = ROOT / "docs/measured"
BENCHMARK_PAGE = (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8")
REGULATOR_PAGE = (ROOT / "docs/regulator-accuracy.md").read_text(encoding="utf-8")
ALL_STUDIES = {
    name: study
    for path in ("config/benchmark.yaml", "benchmarks/peers/config.yaml")
    for name, study in yaml.safe_load((ROOT / path).read_text(encoding="utf-8"))["studies"].items()
}
STUDIES = {
    name: study for name, study in ALL_STUDIES.items() if (MEASURED_DIRECTORY / f"{name}_pairs.tsv").exists()
}
TIMING_SCRIPTS = {"regnann_gpu": "gpu.py", "trees_speed": "trees.py"}


def read_prose(path):
    """Return a page without emphasis and link targets, and with single spaces between its words."""
    text = re.sub(r"\]\([^)]*\)|\[|\*\*", "", (ROOT / path).read_text(encoding="utf-8"))
    return " ".join(text.split())


def read_measured_table(name):
    return pd.read_table(MEASURED_DIRECTORY / f"{name}.tsv")


def parse_tables(text, first_heading):
    """Return the Markdown tables whose first column has this heading, indexed by that column."""
    tables = []
    for is_table, lines in groupby(text.replace("**", "").splitlines(), lambda line: line.startswith("|")):
        if is_table:
            headings, _, *rows = ([field.strip() for field in line[1:-1].split("|")] for line in lines)
            if headings[0] == first_heading:
                tables.append(pd.DataFrame(rows, columns=headings).set_index(first_heading))
    assert tables
    return tables


def format_benchmark_label(name):
    return get_label(name) + ("†" if BENCHMARKS[name].is_tuned else "")


@pytest.mark.parametrize("name", STUDIES)
def test_measured_table_has_the_benchmarks_and_methods_of_its_study(name):
    pairs = read_measured_table(f"{name}_pairs")
    pairs = pairs[pairs.benchmark.isin(BENCHMARKS)]
    methods = [pairs.method.iloc[0], *pairs.versus[~pairs.versus.str.startswith("control_")].unique()]
    assert methods == STUDIES[name]["compare"]
    assert list(pairs.benchmark.unique()) == STUDIES[name]["benchmarks"]
    assert list(pairs.tuned == "yes") == [BENCHMARKS[benchmark].is_tuned for benchmark in pairs.benchmark]


def test_aupr_tables_equal_the_leaderboards_and_omit_no_benchmark():
    expected = {}
    for name in STUDIES.keys() & {path.stem for path in MEASURED_DIRECTORY.iterdir()}:
        for row in read_measured_table(name).itertuples():
            benchmark_label = format_benchmark_label(row.benchmark)
            expected[benchmark_label, get_label(row.method)] = f"{row.aupr:.3f}"
            expected[benchmark_label, get_label("aupr_random")] = f"{row.aupr_random:.3f}"
    documented_labels = []
    for table in parse_tables(BENCHMARK_PAGE, "AUPR"):
        by_benchmark = table if "weave" in table else table.T
        documented_labels += list(by_benchmark.index)
        for key, text in by_benchmark.stack().items():
            assert text == expected.get(key, ""), key
    assert sorted(documented_labels) == sorted(map(format_benchmark_label, BENCHMARKS))


def test_summary_equals_the_paired_comparisons():
    [table] = parse_tables(BENCHMARK_PAGE, "study")
    for link, fields in table.iterrows():
        pairs = read_measured_table(re.search(r"measured/(\w+)", link)[1])
        pairs = pairs[pairs.versus.map(get_label) == fields.iloc[0]]
        # The means come first. A study of one benchmark has none, and its only row stands for all.
        rows = pairs if len(pairs) == 1 else pairs[~pairs.benchmark.isin(BENCHMARKS)]
        expected = [
            f"{row.ratio:.2f} ({row.ratio_low:.2f}–{row.ratio_high:.2f})" for row in rows.itertuples()
        ]
        assert expected
        assert list(fields.iloc[1:]) == expected + [""] * (3 - len(expected))


def test_regulator_table_equals_the_measured_one():
    [table] = parse_tables(REGULATOR_PAGE, "ranking")
    measured = read_measured_table("regulators").set_index("ranking")
    subsets = [measured[measured.factors == factors] for factors in ("held-out", "all")]
    expected = {
        tuple(
            value
            for subset in subsets
            for value in (round(100 * subset.top_10[name], 1), round(subset.mean_reciprocal_rank[name], 3))
        )
        for name in measured.index
    }
    assert {tuple(float(text.rstrip("%")) for text in row) for row in table.to_numpy()} == expected


def test_readme_quotes_only_figures_of_the_benchmark_page():
    items = re.split(r"\n(?=- |\n)", (ROOT / "README.md").read_text(encoding="utf-8"))
    figures = {
        figure
        for item in items
        if item.startswith("- ") and "docs/benchmarks.md" in item
        for figure in re.findall(r"\d+\.\d+", item)
    }
    assert figures
    assert figures <= set(re.findall(r"\d+\.\d+", BENCHMARK_PAGE))


def test_every_measured_table_has_a_producer_and_every_validation_a_table():
    names = {path.stem for path in MEASURED_DIRECTORY.iterdir()}
    assert {name.removesuffix("_pairs") for name in names} <= {*ALL_STUDIES, *TIMING_SCRIPTS}
    assert all((ROOT / "benchmarks" / script).is_file() for script in TIMING_SCRIPTS.values())
    assert {name for name, study in ALL_STUDIES.items() if study["kind"] == "validation"} <= names


def test_screen_table_equals_the_measured_one():
    [table] = parse_tables(REGULATOR_PAGE, "[MRR in other screens](measured/screen_ranks.tsv)")
    screens = read_measured_table("screen_ranks").groupby("data", sort=False)
    for (label, fields), (name, rows) in zip(table.iterrows(), screens, strict=True):
        first_row = rows.iloc[0]
        assert name in label
        assert ("†" in label) == (first_row.tuned == "yes")
        assert list(fields) == [
            str(first_row.signature_count),
            *map("{:.2f}".format, rows.mean_reciprocal_rank[:4]),
            f"{first_row.ratio:.1f} ({first_row.ratio_low:.1f}–{first_row.ratio_high:.1f})",
        ]


def test_target_table_equals_the_measured_one():
    [table] = parse_tables(REGULATOR_PAGE.replace("`", ""), "top targets by")
    expected = {
        (
            row.ranking,
            f"{row.data}{'†' * (row.tuned == 'yes')} ({row.regulator_count})",
        ): f"{row.enrichment:.1f}"
        for row in read_measured_table("target_responses").itertuples()
    }
    assert table.stack().to_dict() == expected


def format_null_runs(rows):
    return f"{rows.false_positive_run_count.sum()} of {rows.run_count.sum():,} runs"


def format_range(values, specification=".0%"):
    return f"{values.min():{specification}} to {values.max():{specification}}"


def list_calibration_phrases():
    """Return the text in which docs/calibration.md must state each measured figure."""
    tables = {path.stem: pd.read_table(path) for path in MEASURED_DIRECTORY.iterdir()}
    null_studies = ("null_rankings", "cell_edges", "null_responses", "simulated_contrasts", "null_contrasts")
    phrases = [format_null_runs(tables[name]) for name in null_studies]
    null_edges = tables["null_edges"]
    phrases += [format_null_runs(rows) for _, rows in null_edges.groupby(null_edges.method == "weave")]
    for (method, tuned), rows in tables["planted_edges"].groupby(["method", "tuned"]):
        rates = rows.false_discovery_rate
        designs = f"{len(rows)} {'tuned on' if tuned == 'yes' else 'held out'}"
        phrases.append(
            f"{method} | {designs} | {rows.recall.mean():.0%} | {rates.mean():.1%} | {rates.max():.0%}"
        )

    cuts = tables["selection_cuts"].query("genes >= 50")
    confirmed = tables["confirmed_edges"]
    flagged = tables["edge_drivers"].flagged_fraction
    is_artefact = tables["edge_drivers"].design.str.startswith("only")
    is_selected = tables["strong_responses"].selected == "yes"
    contrasts = tables["simulated_contrasts"].set_index("design")
    false_fraction = contrasts.false_count.sum() / contrasts.selected_count.sum()
    correct_counts = tables["expected_activities"].correct_count
    return [
        *phrases,
        f"{format_range(cuts.best_mcc - cuts.mcc, '.2f')} below the best cut",
        f"{format_range(confirmed.precision)} of the selected edges",
        f"against {format_range(confirmed.chance)} by chance",
        f"at most {confirmed.recall.max():.0%} of their edges",
        f"found {format_range(tables['cell_edges'].recall)} of planted edges",
        f"flagged {format_range(flagged[is_artefact])} of the links",
        f"up to {flagged[~is_artefact].max():.0%} of true links",
        f"{is_selected.sum()} of the {len(is_selected)} strongest effects",
        f"{false_fraction:.0%} of the selected edges were wrong",
        f"{contrasts.recall['100 and 100 samples']:.0%} of its targets were found with 100 samples a side",
        f"{contrasts.recall['batches, not declared']:.0%} with undeclared batches",
        f"{contrasts.recall['15 and 15 samples']:.0%} with 15 samples a side",
        f"{correct_counts[0]} are least active in their own deletion, against {correct_counts[1]}",
        f"{correct_counts[2]} are most active",
        f"against ULM's {correct_counts[3]}",
        *(f"both methods reach {count}" for count in correct_counts[4:]),
        f"at most {tables['depth_effects'].filter(like='test_count').max(axis=None)} regulator differed",
    ]


def list_regulator_phrases():
    """Return the text in which docs/regulator-accuracy.md must state the figures outside its tables."""
    rankings = read_measured_table("regulators").query("ranking == 'genewire'").set_index("factors")
    held_out = rankings.loc["held-out"]
    screens = read_measured_table("screen_ranks")
    ranks = read_measured_table("expected_ranks")
    selected_counts = ranks[
        ranks.versus.str.startswith("AAVS1") & (ranks.q_value <= 0.05)
    ].regulator.value_counts()
    lineage_ranks = ranks[ranks.versus == "other cell types"]["rank"]
    targets = read_measured_table("target_responses").query("ranking == '--organism'")
    return [
        f"only {held_out.top_10:.0%} of experiments",
        f"{held_out.ratio:.1f} times ULM's",
        f"interval {held_out.ratio_low:.1f} to {held_out.ratio_high:.1f}",
        f"{rankings.top_10['with other studies']:.0%} of factors that another study also perturbed",
        f"{rankings.top_10['with one study']:.0%} of the rest",
        f"{screens.directed_count.sum():.0f} get a `direction`, and {screens.down_count.sum():.0f} of those",
        f"IRF1 is selected {selected_counts['IRF1']} times and RELA {selected_counts['RELA']} times",
        f"{sum(lineage_ranks <= 10)} of {len(lineage_ranks)} lineage factors",
        f"{format_range(targets.responding_fraction)} do",
    ]


def list_readme_phrases():
    """Return the text in which the README must state its figures from validation studies."""
    held_out = read_measured_table("regulators").query("factors == 'held-out'").set_index("ranking").top_10
    targets = read_measured_table("target_responses").query("ranking == '--organism'")
    planted = read_measured_table("planted_edges").query("method == 'weave'")
    return [
        f"{held_out['genewire']:.0%} of held-out",
        f"against {held_out['ULM on CollecTRI']:.0%}",
        f"{format_range(targets.enrichment, '.0f')} times",
        format_null_runs(read_measured_table("null_edges").query("method == 'weave'")),
        f"{planted.false_discovery_rate.mean():.0%} of the selected",
    ]


@pytest.mark.parametrize(
    ("path", "list_phrases"),
    [
        ("docs/calibration.md", list_calibration_phrases),
        ("docs/regulator-accuracy.md", list_regulator_phrases),
        ("README.md", list_readme_phrases),
    ],
)
def test_prose_states_the_measured_figures(path, list_phrases):
    prose = read_prose(path)
    assert [
        phrase for phrase in list_phrases() if not re.search(rf"(?<![\d.]){re.escape(phrase)}", prose)
    ] == []
