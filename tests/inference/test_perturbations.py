"""Knock-outs, knock-downs and inductions: their edges, columns, selection and cost."""

import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import genewire
from genewire.analysis.parts import compute_part
from genewire.cli import main
from genewire.inference import perturbation_scores, resource_estimate
from genewire.inference.run import Inference
from genewire.io import store
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions

GENES = ["lexA", "recA", "crp", "araC", "STAT1", *(f"gen{index}" for index in range(35))]
# A chain, lexA → recA → gen0, and a hub that represses.
TRUE_EFFECTS = {("lexA", "recA"): 1, ("recA", "gen0"): 1} | {
    ("crp", f"gen{index}"): -1 for index in range(1, 6)
}


def simulate_experiment(labels, shift=-12.0, seed=0):
    """Return noise plus a `shift` of each label's genes, which is propagated along TRUE_EFFECTS."""
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(len(labels), len(GENES))), columns=GENES)
    shifts = pd.DataFrame(
        [[shift if gene in str(label).split("+") else 0.0 for gene in GENES] for label in labels],
        columns=GENES,
    )
    for (regulator, target), sign in TRUE_EFFECTS.items():
        shifts[target] += sign * shifts[regulator]
    return frame + shifts


def get_top_effects(network, top=7):
    return {(edge.regulator, edge.target): edge.effect for edge in network.edges(top).itertuples()}


REPLICATED_LABELS = ["lexA", "recA", "crp"] * 3 + [None] * 3


@pytest.mark.parametrize("shift", [-12.0, 12.0])
@pytest.mark.parametrize(
    "labels",
    [
        GENES,
        REPLICATED_LABELS,
        GENES[:12] * 2,
        ["lexA+crp", "recA+crp", "lexA", "recA", "araC", None] * 3,
        REPLICATED_LABELS * 100,
    ],
    ids=["single", "replicates", "no controls", "double", "cells"],
)
def test_direct_edges_rank_first_with_direction_and_effect(labels, shift):
    assert (
        get_top_effects(genewire.infer(simulate_experiment(labels, shift), perturbed=labels)) == TRUE_EFFECTS
    )


@pytest.mark.parametrize(("shift", "options"), [(-12.0, {}), (12.0, {}), (12.0, {"regulators": ["crp"]})])
def test_unmeasured_gene_is_regulator_with_majority_direction(shift, options):
    network = genewire.infer(
        simulate_experiment(REPLICATED_LABELS, shift).drop(columns="crp").assign(fnr=np.arange(12)),
        perturbed=REPLICATED_LABELS,
        **options,
    )
    assert get_top_effects(network) == TRUE_EFFECTS
    assert "crp" not in set(network.edges().target)
    assert "crp" in network.scores.index


def test_unmeasured_regulator_ranks_specific_response_above_shared_programme():
    rng = np.random.default_rng(0)
    labels = [f"TF{index}X" for index in range(60)]
    values = rng.normal(size=(len(labels), 200))
    values[:, 100:] += np.outer(np.r_[8, rng.normal(size=len(labels) - 1)], rng.uniform(1, 3, 100))
    values[0, :5] += 8
    frame = pd.DataFrame(values).add_prefix("gen")
    top_targets = genewire.infer(frame, perturbed=labels).scores.loc[labels[0]].nlargest(5).index
    assert set(top_targets) == set(frame.columns[:5])


def test_direction_can_be_set_by_option_or_label():
    labels = ["crp"] * 3 + ["WT"] * 3
    frame = simulate_experiment(labels, 12.0).drop(columns="crp")
    overexpression_labels = [label.replace("crp", "crp_OE") for label in labels]
    for options, effect in (
        ({}, 1),
        ({"perturbed_as": "up"}, -1),
        ({"perturbed": overexpression_labels}, -1),
    ):
        assert set(get_top_effects(genewire.infer(frame, **{"perturbed": labels} | options), 5).values()) == {
            effect
        }


@pytest.mark.parametrize("labels", [GENES, GENES[:20]], ids=["all", "half"])
def test_unreplicated_screen_gives_support_and_q_values(labels):
    dataset = load_dataset(simulate_experiment(labels, -15.0), DataOptions(perturbed=labels))
    inference = Inference.from_settings("weave", {})
    [scores] = inference.fit([(dataset, 0)])
    ranked = scores.rank_edges(50)
    results = {
        part: compute_part(part, inference, dataset, ranked, 12)[part] for part in ("support", "q_values")
    }
    assert get_top_effects(scores) == TRUE_EFFECTS
    assert (results["support"][:7] > 0.9).all()
    assert (results["q_values"][:7] < 0.05).all()


def test_perturbations_combine_with_prior_of_unmeasured_regulator():
    prior = pd.DataFrame({"regulator": ["crp"] * 4 + ["araC"] * 8, "target": GENES[6:10] + GENES[20:28]})
    edges = genewire.infer(
        simulate_experiment(REPLICATED_LABELS).drop(columns="crp"), perturbed=REPLICATED_LABELS, prior=prior
    ).edges()
    top_novel_edge = edges.query("regulator == 'crp' and not known").iloc[0]
    assert (top_novel_edge.target, top_novel_edge.effect) == ("gen5", -1)
    assert "crp" not in set(edges.target)


def test_perturbations_and_effects_round_trip(tmp_path):
    frame = simulate_experiment(REPLICATED_LABELS).drop(columns="crp")
    dataset = load_dataset(frame, DataOptions(perturbed=REPLICATED_LABELS))
    store.write_expression(tmp_path / "x.h5", store.Header("expression", {}, 0, ""), {0: dataset})
    stored = store.read_expression(tmp_path / "x.h5")[0]
    np.testing.assert_array_equal(stored.perturbations, dataset.perturbations)
    assert [stored.genes[column] for column in stored.unmeasured_indices] == ["crp"]
    network = genewire.infer(frame, perturbed=REPLICATED_LABELS)
    network.write(tmp_path / "network.h5")
    pd.testing.assert_frame_equal(genewire.read_network(tmp_path / "network.h5").edges(), network.edges())


@pytest.mark.parametrize("layout", ["first column", "last column", "headings", "sheet"])
def test_command_reads_labels_in_each_layout(tmp_path, monkeypatch, layout):
    monkeypatch.chdir(tmp_path)
    labels = [label or "WT" for label in REPLICATED_LABELS]
    frame = simulate_experiment(REPLICATED_LABELS).add_prefix("s", axis=0)
    options = ["--perturbed", "ko"]
    if layout == "first column":
        frame.set_axis(REPLICATED_LABELS).to_csv("x.csv", index_label="ko")
    elif layout == "last column":
        frame.assign(ko=REPLICATED_LABELS).to_csv("x.csv")
    elif layout == "headings":
        frame.set_axis(labels).T.to_csv("x.csv", index_label="gene")
        options = ["--perturbed", "sample"]
    else:
        frame.T.to_csv("x.csv")
        pd.DataFrame({"ko": REPLICATED_LABELS}, frame.index)[::-1].to_csv("sheet.csv")
        options += ["--samples", "sheet.csv"]
    result = CliRunner().invoke(main, ["infer", "x.csv", "-o", "edges.csv", *options])
    assert result.exit_code == 0, result.output
    assert pd.read_csv("edges.csv")[:7].set_index(["regulator", "target"]).effect.to_dict() == TRUE_EFFECTS


@pytest.mark.slow
def test_plugin_receives_perturbations_and_keeps_its_scores(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import pandas as pd\n"
        "def fit(table, perturbed):\n"
        "    rows = table.iloc[perturbed['sample']].mul(perturbed.direction.to_numpy(), axis=0)\n"
        "    means = rows.groupby(perturbed.gene.to_numpy()).mean().abs()\n"
        "    return means.reindex(table.columns, fill_value=0.0)\n"
    )
    frame = simulate_experiment(REPLICATED_LABELS)
    top_edge = (
        genewire.infer(frame, f"{tmp_path}/mine.py:fit", perturbed=REPLICATED_LABELS)
        .edges()
        .query("regulator == 'crp'")
        .iloc[0]
    )
    assert top_edge.score == pytest.approx(frame[top_edge.target][2:9:3].mean())
    assert top_edge.effect == -1


def test_indirect_responses_are_selected_and_flagged(tmp_path):
    labels = ["lexA", "recA", "crp", None] * 8
    analysis = genewire.analyze(simulate_experiment(labels), perturbed=labels, regulators=GENES[:3], cores=1)
    edges = analysis.edges().query("selected").set_index(["regulator", "target"])
    assert edges.direct.to_dict() == dict.fromkeys(TRUE_EFFECTS, True) | {("lexA", "gen0"): False}
    assert edges.via.isna().all()
    np.testing.assert_allclose(edges.log2_fold_change, -12 * edges.effect, atol=1.5)
    analysis.write(tmp_path)
    assert {"log2_fold_change", "direct"} <= set(pd.read_table(tmp_path / "edges.tsv"))
    assert "For 1, another perturbed gene can account for it" in (tmp_path / "report.html").read_text()


def test_response_columns_are_written_in_every_format(tmp_path):
    network = genewire.infer(simulate_experiment(REPLICATED_LABELS), perturbed=REPLICATED_LABELS)
    expected = network.edges()
    is_perturbed = expected.regulator.isin(REPLICATED_LABELS)
    assert expected.log2_fold_change.notna().equals(is_perturbed)
    network.write(tmp_path / "edges.tsv")
    pd.testing.assert_frame_equal(pd.read_table(tmp_path / "edges.tsv"), expected, check_dtype=False)
    assert "nan" not in (tmp_path / "edges.tsv").read_text()
    network.write(tmp_path / "edges.graphml")
    graph = nx.read_graphml(tmp_path / "edges.graphml")
    for edge in expected.itertuples():
        attributes = graph.edges[edge.regulator, edge.target]
        assert attributes["direct"] == edge.direct
        fold_change = attributes.get("log2_fold_change", np.nan)
        assert fold_change == pytest.approx(edge.log2_fold_change, rel=1e-5, nan_ok=True)


def test_gene_subset_keeps_response_columns():
    network = genewire.infer(simulate_experiment(REPLICATED_LABELS), perturbed=REPLICATED_LABELS)
    genes = ["lexA", "recA", "gen0", "gen7"]
    expected = network.edges().query("regulator in @genes and target in @genes")
    actual = network.select_genes(genes).edges()
    columns = ["regulator", "target", "log2_fold_change", "direct"]
    pd.testing.assert_frame_equal(actual[columns], expected[columns].reset_index(drop=True))


def test_discounted_response_stays_within_listed_edges(monkeypatch):
    labels = ["lexA", "recA", "crp", None] * 3
    frame = simulate_experiment(labels, -4.0)

    def get_rank():
        edges = genewire.infer(frame, perturbed=labels).edges()
        return edges.query("regulator == 'lexA' and target == 'gen0'").index[0]

    assert get_rank() >= 12
    monkeypatch.setattr(perturbation_scores, "DEFAULT_TOP_EDGE_COUNT", 12)
    assert get_rank() < 12


def test_memory_estimate_covers_many_guides(monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 1000))).add_prefix("GENE")
    labels = [*frame.columns[:700], *[None] * 50] * 2
    dataset = load_dataset(frame, DataOptions(perturbed=labels, genes_in="columns"))
    inference = Inference.from_settings("correlation", {}, cores=1)
    estimate = inference.estimate_resources(dataset)
    tracemalloc.start()
    list(inference.fit([(dataset, 0)]))
    peak_mb = (tracemalloc.get_traced_memory()[1] + dataset.values.nbytes) / 1e6
    tracemalloc.stop()
    assert 0.5 < (estimate.memory_mb - resource_estimate.INTERPRETER_MB) / peak_mb < 2
    monkeypatch.setattr(
        resource_estimate, "get_memory_limit_mb", lambda: resource_estimate.INTERPRETER_MB + peak_mb / 2
    )
    with pytest.raises(genewire.GenewireError, match="would take"):
        estimate.check_resource_limits("pass --force")


def test_every_knockout_of_shared_pathway_has_support():
    knockouts = GENES[:8]
    labels = [*knockouts, None] * 6
    frame = simulate_experiment(labels, 0)
    frame.loc[pd.notna(labels), GENES[10:18]] -= 8  # 64 responses, more than the 40 strongest pairs
    dataset = load_dataset(frame, DataOptions(perturbed=labels, regulators=knockouts))
    inference = Inference.from_settings("weave", {}, cores=1)
    [scores] = inference.fit([(dataset, 0)])
    is_response = scores.edges().target.isin(GENES[10:18]).to_numpy()
    assert is_response.sum() == 64
    assert (
        compute_part("support", inference, dataset, scores.rank_edges(), 10)["support"][is_response] == 1
    ).all()
