import pickle
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from regulons import score_withheld_edges, simulate_regulons, split_prior
from sklearn.metrics import average_precision_score

import genewire
from genewire import GenewireError
from genewire.cli import main
from genewire.core.note_kinds import NoteKind
from genewire.inference import prior_learning

FRAME, EDGES = simulate_regulons()
PRIOR, WITHHELD = split_prior(EDGES)
REGULATORS = sorted(set(EDGES.regulator))


def infer_with_prior(prior, *method, frame=FRAME, **options):
    return genewire.infer(frame, *method, prior=prior, **{"regulators": REGULATORS} | options)


def compute_withheld_aupr(network):
    edges = score_withheld_edges(network, WITHHELD)
    return average_precision_score(edges.truth != 0, edges.score)


@pytest.fixture(scope="module")
def network():
    return infer_with_prior(PRIOR)


@pytest.mark.parametrize("method", ["weave", "correlation", "aracne"])
def test_withheld_targets_are_recovered_with_signs(method):
    learned = infer_with_prior(PRIOR, method)
    assert learned.directed
    assert compute_withheld_aupr(learned) > 0.85
    assert compute_withheld_aupr(infer_with_prior(None)) < 0.5
    assert score_withheld_edges(learned, WITHHELD).query("truth != 0").eval("sign == truth").mean() > 0.95


def test_probabilities_are_calibrated_on_withheld_targets():
    def score_simulation(seed):
        frame, edges = simulate_regulons(seed, target_count=800, noise_sd=3)
        prior, withheld = split_prior(edges)
        return score_withheld_edges(infer_with_prior(prior, frame=frame), withheld)

    pairs = pd.concat(map(score_simulation, range(4))).eval("true = truth != 0")
    calibration_bins = pairs.groupby(np.digitize(pairs.probability, [0.1, 0.3, 0.5, 0.7]))[
        ["probability", "true"]
    ].mean()
    assert len(calibration_bins) == 5 and np.allclose(
        calibration_bins.probability, calibration_bins.true, atol=0.1
    )


def test_known_column_matches_prior_and_its_signs(network):
    known = network.edges().query("known").sort_values(["regulator", "target"])
    assert known[list(PRIOR)].to_numpy().tolist() == PRIOR.to_numpy().tolist()
    assert network.edges().probability.between(0, 1).all()


def test_shuffled_prior_does_not_change_ranking():
    shuffled = PRIOR.assign(target=np.random.default_rng(0).permutation(PRIOR.target))
    network = infer_with_prior(shuffled)
    expected = infer_with_prior(None).edges()
    pd.testing.assert_frame_equal(network.edges()[list(expected)], expected)
    assert network.notes[-1].kind is NoteKind.PRIOR_UNINFORMATIVE
    fractions = network.edges().groupby("regulator")[["known", "probability"]].mean()
    assert fractions.known.corr(fractions.probability) > 0.999


def test_prior_is_accepted_when_only_leading_components_show_it():
    frame, edges = simulate_regulons(0, 6, 500, sample_count=400, noise_sd=6)
    frame[REGULATORS[:6]] = np.random.default_rng(0).normal(size=(400, 6))
    network = genewire.infer(frame, prior=edges, regulators=REGULATORS[:6])
    assert network.calibrated
    assert max(note.fields.get("z_score", 0) for note in network.notes) > 2 * prior_learning.MIN_Z_SCORE


def test_noisy_prior_and_its_weights_improve_accuracy():
    rng = np.random.default_rng(0)
    random_edges = pd.DataFrame(
        {column: rng.choice(PRIOR[column].unique(), 1200) for column in ("regulator", "target")}
    )
    noisy_prior = pd.concat([PRIOR.assign(weight=500), random_edges.assign(weight=50)]).drop(columns="sign")
    weighted_aupr = compute_withheld_aupr(infer_with_prior(noisy_prior))
    unweighted_aupr = compute_withheld_aupr(infer_with_prior(noisy_prior.drop(columns="weight")))
    baseline_aupr = compute_withheld_aupr(infer_with_prior(None))
    assert weighted_aupr > unweighted_aupr + 0.05 > baseline_aupr + 0.1


def test_regulator_without_known_targets_keeps_method_ranking():
    learned = infer_with_prior(PRIOR.query("regulator != 'TF11'")).scores.loc["TF11"]
    baseline = infer_with_prior(None).scores.loc["TF11"]
    assert learned.drop("TF11").gt(0).all() and learned.corr(baseline, "spearman") > 0.99


def test_prior_with_single_regulator_is_sufficient():
    edges = score_withheld_edges(infer_with_prior(PRIOR.query("regulator == 'TF11'")), WITHHELD).query(
        "regulator == 'TF11'"
    )
    assert average_precision_score(edges.truth != 0, edges.score) > 0.8


def test_nystrom_approximation_keeps_accuracy(network, monkeypatch):
    monkeypatch.setattr(prior_learning, "FINE_LANDMARK_COUNT", 100)
    assert compute_withheld_aupr(infer_with_prior(PRIOR)) > compute_withheld_aupr(network) - 0.03


def test_result_is_invariant_to_order_and_core_count(network):
    reordered = infer_with_prior(PRIOR[::-1], frame=FRAME.iloc[:, ::-1], cores=1)
    pd.testing.assert_frame_equal(reordered.edges(), network.edges(), check_exact=True)


def test_prior_columns_round_trip_through_pickle_and_files(network, tmp_path):
    network.write(tmp_path / "network.h5")
    for restored in (pickle.loads(pickle.dumps(network)), genewire.read_network(tmp_path / "network.h5")):
        pd.testing.assert_frame_equal(restored.edges(), network.edges())
    network.write(tmp_path / "edges.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "edges.csv"), network.edges(), False, rtol=1e-5)
    assert {"known", "probability"} <= set(next(iter(network.graph(5).edges.values())))


def test_accuracy_excludes_prior_edges(network, tmp_path):
    edges = network.edges().merge(EDGES.drop(columns="sign").assign(true=True), how="left").query("not known")
    degrees = edges.regulator.map(PRIOR.regulator.value_counts())
    truth = edges.true.notna()
    regulator_auprs = [
        average_precision_score(rows.true.notna(), rows.score) for _, rows in edges.groupby("regulator")
    ]
    expected = {
        "true_edges": len(WITHHELD),
        "aupr": average_precision_score(truth, edges.score),
        "aupr_degree": average_precision_score(truth, degrees),
        "regulator_aupr": np.mean(regulator_auprs),
    }
    network.write(tmp_path / "edges.tsv")
    edges_without_known = network.edges()[["regulator", "target", "score"]]
    for source, prior in [
        (network, None),
        (network.edges(), None),
        (tmp_path / "edges.tsv", None),
        (edges_without_known, PRIOR),
    ]:
        actual = genewire.score(source, EDGES, prior=prior).directed
        assert {name: actual[name] for name in expected} == pytest.approx(expected)


def test_prior_as_reference_leaves_no_edge_to_score(network):
    accuracy = genewire.score(network, PRIOR)
    assert np.isnan(accuracy.directed["aupr"]) and "No edge is left" in accuracy.notes[-1]


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (PRIOR.assign(regulator="x" + PRIOR.regulator, target="x" + PRIOR.target), "--prior: .*xTF00"),
        (PRIOR.head(9), "too few known edges"),
        (pd.merge(pd.Series(REGULATORS, name="regulator"), WITHHELD.target, "cross"), "nothing to tell"),
    ],
)
def test_uninformative_prior_structure_is_refused(prior, message):
    with pytest.raises(GenewireError, match=message):
        infer_with_prior(prior)


def test_top_genes_keeps_prior_regulators():
    assert set(REGULATORS) <= set(infer_with_prior(PRIOR, regulators=None, top_genes=100).genes)


def test_command_reads_matrix_prior_and_does_not_overwrite_it(network, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("data.csv", index=False)
    PRIOR.pivot_table("sign", "target", "regulator", fill_value=0).to_csv("prior.csv")
    pd.Series(REGULATORS).to_csv("tfs.txt", index=False, header=False)
    command = ["infer", "data.csv", "--prior", "prior.csv", "--regulators", "tfs.txt", "-o"]
    assert "Learned from the prior" in CliRunner().invoke(main, [*command, "edges.tsv"]).stderr
    assert pd.read_table("edges.tsv").probability.to_numpy() == pytest.approx(
        network.edges().probability.to_numpy(), abs=1e-3
    )
    assert "one of the inputs" in CliRunner().invoke(main, [*command, "prior.csv"]).stderr


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["function", "command"])
def test_plugin_receives_prior_and_keeps_its_scores(kind, tmp_path):
    plugin = tmp_path / "echo.py"
    plugin.write_text(
        "import sys, pandas as pd\n"
        "def echo(expression, prior):\n"
        "    return prior[['regulator', 'target']].assign(score=2.0 + prior.sign)\n"
        "if __name__ == '__main__':\n"
        "    echo(None, pd.read_table(sys.argv[1])).to_csv(sys.argv[2], sep='\\t', index=False)\n"
    )
    command = shlex.join([sys.executable, str(plugin), "{prior}", "{edges}"])
    plugin_spec = {"function": f"{plugin}:echo", "command": command}[kind]
    edges = (
        infer_with_prior(PRIOR, "echo", **{kind: plugin_spec}).edges().sort_values(["regulator", "target"])
    )
    assert edges.known.all() and list(edges.score) == list(2 + PRIOR.sign)
