"""Content for the reports: real networks of simulated data, with invented support and q-values."""

import html
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import genewire
from genewire.analysis.assessment import Assessment, MethodDescription
from genewire.analysis.drivers import add_driver_columns, find_drivers
from genewire.analysis.recommendation import Recommendation
from genewire.core.dataset import Dataset
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note, deserialize_notes
from genewire.evaluate.reference import Accuracy
from genewire.methods import configure_method

INDIRECT_EDGE_INDEX = 5  # in `make_assessment_with_reference`
METHODS = ("correlation", "clr", "partial_correlation")
SPECIAL_STRINGS = [
    "<script>window.ran=1</script>",
    "</script><img src=x onerror='window.ran=1'>",
    "=1+1",
    "\"double\" 'single' &amp;",
    "$x$ $\\frac$",
    "__proto__",
    "Crème-α",
    "<!--",
    "{{ 7*7 }}",
    "ENSG00000141510.18_a_name_that_is_longer_than_a_line",
]


def format_verdict(verdict):
    """Return the headline and all paragraphs as one string."""
    parts = (part for lead, text, _, items, _ in verdict.paragraphs for part in (lead, text, *items))
    return " ".join(filter(None, [verdict.headline, *parts]))


def read_page_text(path):
    """Return the text of an HTML file, without scripts and styles, and with single spaces."""
    markup = re.sub(r"<(script|style)\b.*?</\1>", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def describe_method(name):
    method, parameters = configure_method(name, {})
    return MethodDescription(name, method.summary, method.citation, parameters, method.normalization)


def add_selection_fields(edges, selected_count, dataset):
    """Return fields of an Assessment in which support falls below 0.5 at about rank `selected_count`."""
    rank = np.arange(len(edges))
    noise = np.random.default_rng(0).lognormal(0, 0.25, len(edges))
    support = (50 / (1 + (noise * rank / selected_count) ** 3)).round() / 50
    q = np.minimum(1, 0.02 * ((rank + 1) / selected_count) ** 3)
    edges = edges.assign(support=support, q_value=q, selected=(support >= 0.5) & (q <= 0.05))
    drivers = find_drivers(dataset, edges[edges.support >= 0.5])
    return {"dataset": dataset, "edges": add_driver_columns(edges, drivers, dataset), "drivers": drivers}


@cache
def make_assessment():
    """Return the assessment of a tree-shaped network of 60 genes.

    The edge gene58–gene59 is due to the sample s7, and gene56–gene57 to a batch effect.
    """
    rng = np.random.default_rng(1)
    values = rng.normal(size=(80, 60))
    for gene in range(1, 56):
        values[:, gene] += rng.choice([-0.7, 0.7, 0.7]) * values[:, rng.integers(gene // 2 + 1)]
    values[7, 58:] += 15
    values[40:, 56:58] += 5
    frame = pd.DataFrame(values, columns=[f"gene{number}" for number in range(60)])
    sheet = {
        "tissue": ["leaf", "root"] * 40,
        "batch": ["May"] * 40 + ["June"] * 40,
        "patient": [f"Private {number}" for number in range(80)],
    }
    dataset = Dataset(
        values,
        tuple(frame),
        samples=np.array([f"s{number}" for number in range(80)], object),
        sheet={name: np.array(labels, object) for name, labels in sheet.items()},
        notes=(
            Note(
                NoteKind.READ,
                source="data.tsv",
                format="tsv",
                gene_count=62,
                sample_count=80,
                orientation="genes in columns",
            ),
            Note(NoteKind.MISSING_VALUES_IMPUTED, value_count=3, genes="G01", samples="s1"),
        ),
        left_out={"flat1": "constant", "flat2": "constant"},
    )
    networks = {name: genewire.infer(frame, name) for name in METHODS}
    linear = genewire.infer(frame, "correlation", estimator="pearson")
    top_pairs = {
        name: set(network.edges(60).set_index(["regulator", "target"]).index)
        for name, network in networks.items()
    }
    scores = {"aupr": 0.4, "aupr_random": 0.03, "aupr_ratio": 13.3, "auroc": 0.8, "early_precision": 0.45}
    advice = [
        {"method": method, "simulator": simulator, "genes": 60, "samples": samples}
        | {"precision": level, "recall": level - 0.2, "aupr": level - 0.1}
        | dict.fromkeys(["precision_two_sd", "recall_two_sd", "aupr_two_sd"], 0.06)
        for method_index, method in enumerate(METHODS)
        for simulator, simulator_gain in (("slc", 0), ("ges", 0.1))
        for samples, sample_gain in ((80, 0), (160, 0.15))
        for level in [0.4 + 0.1 * method_index + simulator_gain + sample_gain]
    ]
    return Assessment(
        name="expression.tsv",
        seed=0,
        methods=[describe_method(name) for name in METHODS],
        signed=True,
        lag=0,
        **add_selection_fields(linear.edges(), 60, dataset),
        top=None,
        unanalysed_edge_count=0,
        subsampling="a random 54 of the 80 samples",
        subsamples=50,
        support_top=60,
        min_support=0.5,
        max_q=0.05,
        q_value_description="Q-values come from permuted targets.",
        agreement=pd.DataFrame(
            {a: {b: len(top_pairs[a] & top_pairs[b]) / 60 for b in top_pairs} for a in top_pairs}
        ),
        instability=pd.DataFrame(
            {
                "method": method,
                "source": source,
                "instability": level * (1 + method_index / 3),
                "two_sd": level / 5,
            }
            for method_index, method in enumerate(METHODS)
            for source, level in (("seed", 0), ("samples", 0.3), ("normalization", 0.1))
        ),
        advice=pd.DataFrame(advice),
        recommendation=Recommendation("correlation", "reference", "It leads."),
        advice_note="Five simulated networks each.",
        accuracy=dict.fromkeys(METHODS, Accuracy(scores, scores, ("Candidates: all pairs",))),
        selected_accuracy={"precision": 0.6, "recall": 0.4, "chance": 0.03}
        | {"confirmed": 30, "judged": 50, "true_edges": 75},
        failures={"mine": "it ended with status 1"},
        versions={"genewire": "0.1.0", "numpy": "2.0"},
    )


def remove_slow_plots(content):
    """Remove the data of the two plots that take longest to draw."""
    return replace(content, advice=pd.DataFrame(), instability=pd.DataFrame())


def make_assessment_with_reference():
    reference_statuses = np.resize(
        np.array(["yes", "no", "no", "unknown"], object), len(make_assessment().edges)
    )
    edges = make_assessment().edges.assign(in_reference=reference_statuses)
    is_indirect = edges.index == INDIRECT_EDGE_INDEX
    edges = edges.assign(selected=edges.selected & ~is_indirect, via=np.where(is_indirect, "gene7", None))
    return replace(remove_slow_plots(make_assessment()), edges=edges)


def make_assessment_without_selection():
    edges = make_assessment().edges
    edges = edges.assign(support=edges.support / 3, q_value=1.0, selected=False)
    return replace(make_assessment(), edges=edges, accuracy={}, selected_accuracy={}, failures={})


def make_assessment_with_special_strings():
    """Return a directed network in which every user-supplied text has characters that need escaping."""
    base = make_assessment()
    text = " ".join(SPECIAL_STRINGS)
    genes = {f"gene{number}": name for number, name in enumerate(SPECIAL_STRINGS)}
    methods = dict(zip(METHODS, [SPECIAL_STRINGS[1], SPECIAL_STRINGS[4], SPECIAL_STRINGS[5]], strict=True))
    dataset = replace(
        base.dataset,
        genes=tuple(genes.get(gene, gene) for gene in base.dataset.genes),
        samples=SPECIAL_STRINGS[1] + base.dataset.samples,
        sheet={SPECIAL_STRINGS[1]: np.repeat(np.array(SPECIAL_STRINGS[:8], object), 10)},
        notes=deserialize_notes(SPECIAL_STRINGS),
        left_out={text: text},
    )
    return replace(
        base,
        name=text,
        **add_selection_fields(
            base.edges.replace({"regulator": genes, "target": genes}).assign(directed=True), 60, dataset
        ),
        methods=[MethodDescription(name, text, text, {text: text}, text) for name in methods.values()],
        q_value_description=text,
        agreement=base.agreement.rename(index=methods, columns=methods),
        instability=base.instability.replace({"method": methods}),
        advice=base.advice.replace({"method": methods}),
        recommendation=Recommendation(SPECIAL_STRINGS[5], "simulation", text),
        advice_note=text,
        accuracy={methods[name]: score._replace(notes=(text,)) for name, score in base.accuracy.items()},
        failures={text: text},
        versions={text: text},
    )


def make_large_assessment(
    edge_count=1_000_000, selected_count=60_000, gene_count=20_000, regulator_count=1_500, sample_count=400
):
    rng = np.random.default_rng(2)
    names = np.array([f"G{number:05}" for number in range(gene_count)], dtype=object)
    draw_count = int(1.3 * edge_count)
    keys = pd.unique(
        (regulator_count * rng.random(draw_count) ** 3).astype(int) * gene_count
        + rng.integers(gene_count, size=draw_count)
    )
    regulator_indices, target_indices = np.divmod(
        keys[keys // gene_count != keys % gene_count][:edge_count], gene_count
    )
    table = pd.DataFrame(
        {"regulator": names[regulator_indices], "target": names[target_indices], "directed": True}
    )
    table = table.assign(score=9 / (1 + table.index) ** 0.2, sign=rng.choice([1, 1, -1], len(table)))
    dataset = Dataset(
        rng.normal(size=(sample_count, gene_count)), tuple(names), regulators=np.arange(regulator_count)
    )
    return replace(
        make_assessment(), **add_selection_fields(table, selected_count, dataset), support_top=selected_count
    )


def make_benchmark_metrics():
    """Return metrics in which the method `mine` is best on one network, and fails on the other."""
    scores = [(1, "clr", 0.2), (2, "clr", 0.4), (1, "aracne", 0.1), (2, "aracne", 0.1), (1, "mine", 0.9)]
    scores += [(1, "control_degree", 0.5), (2, "control_degree", 0.5)]
    rows = [(network_number, method, "aupr", value) for network_number, method, value in scores]
    rows += [(1, "clr", "aupr_random", 0.02), (2, "mine", "failed", 1)]
    labelled_rows = [
        (
            f"d{network_number}",
            "reference",
            f"benchmarks/dream4_multifactorial_{network_number}",
            "none",
            *row,
        )
        for network_number, *row in rows
    ]
    columns = ["setting", "design", "topology", "simulator", "method", "metric", "value"]
    return pd.DataFrame(labelled_rows, columns=columns)
