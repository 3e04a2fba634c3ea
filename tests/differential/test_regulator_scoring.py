"""Tests of the model that ranks regulators from a signature."""

import numpy as np
import pandas as pd
import pytest
from organism_mirror import FACTORS, GENES, MOUSE_GENES, get_ensembl_id, get_targets
from scipy import linalg, sparse, stats

from genewire._util.errors import GenewireError
from genewire.differential.scoring import accuracy, training
from genewire.differential.scoring.background import Whitening, fit_background
from genewire.differential.scoring.enrichment import TargetSets
from genewire.differential.scoring.features import encode_statistics
from genewire.differential.scoring.libraries import References, load_knowledge
from genewire.differential.scoring.model import build_regulator_model
from genewire.differential.scoring.signatures import score_signature_table
from genewire.io.organisms import load_organism
from genewire.io.readers.signatures import read_signature
from genewire.stats.standardize import normalize_rows

NETWORK = pd.DataFrame(
    [(factor, target, 1) for index, factor in enumerate(FACTORS) for target in get_targets(index)],
    columns=["regulator", "target", "sign"],
)


def simulate_knockout(factor_index):
    statistics = pd.Series(np.random.default_rng(factor_index).normal(size=len(GENES)), GENES)
    statistics[get_targets(factor_index)] -= 4
    return statistics


def get_top_regulator(result):
    return result.model.regulators[result.scores.score[0].argmax()]


def test_network_alone_gives_the_t_value_of_a_regression():
    statistics = simulate_knockout(0)
    network = NETWORK.assign(sign=np.resize([1, 1, -1], len(NETWORK)), weight=np.linspace(1, 2, len(NETWORK)))
    model = build_regulator_model(GENES, network=network)
    scores = model.score_signatures(statistics.to_numpy())
    for regulator, effect in zip(model.regulators, scores.effect[0], strict=True):
        edges = network[network.regulator == regulator].set_index("target")
        fit = stats.linregress((edges.sign * edges.weight).reindex(GENES, fill_value=0), statistics)
        assert effect == pytest.approx(fit.slope / fit.stderr, abs=1e-4)
    np.testing.assert_array_equal(scores.score, np.abs(scores.effect))


def test_whitening_is_the_inverse_square_root_over_the_measured_genes():
    rng = np.random.default_rng(0)
    loadings = rng.normal(size=(3, 30))
    is_measured = np.arange(30) % 3 > 0
    signature = rng.normal(size=30) * is_measured
    centered = loadings[:, is_measured] - loadings[:, is_measured].mean(axis=1, keepdims=True)
    root = linalg.sqrtm(np.eye(20) + centered.T @ centered)
    expected = np.zeros(30)
    expected[is_measured] = linalg.solve(root, signature[is_measured] - signature[is_measured].mean())
    whitened = Whitening.from_loadings(loadings, is_measured).apply(signature[None])
    np.testing.assert_allclose(whitened[0], expected, atol=1e-5)


def test_background_scales_match_dense_whitening(organism_mirror):
    knowledge = load_knowledge(load_organism("human"))
    background = fit_background(knowledge, "signed")
    weighted = knowledge.references.directions.toarray() * background.gene_weights
    whitening = Whitening.from_loadings(background.loadings, np.ones(weighted.shape[1], bool))
    correlations = TargetSets(knowledge.libraries[0].weights).correlate(
        normalize_rows(whitening.apply(weighted))
    )
    np.testing.assert_allclose(
        background.library_scales[0], np.mean(correlations**2, axis=0) ** -0.5, rtol=1e-3
    )


def test_encoding_depends_only_on_signs_and_order():
    statistics = np.array([[3.0, -3.0, 1.0, 0.0, -7.0]])
    signature = encode_statistics(statistics)[0]
    np.testing.assert_array_equal(signature, encode_statistics(statistics**3)[0])
    assert -signature[4] > signature[0] == -signature[1] > signature[2] > signature[3] == 0


@pytest.mark.parametrize(("name", "commercial_use"), [("human", False), ("human", True), ("mouse", False)])
def test_knocked_out_regulator_is_first(organism_mirror, name, commercial_use):
    genes = GENES if name == "human" else MOUSE_GENES
    model = build_regulator_model(genes, load_organism(name, commercial_use=commercial_use))
    statistics = np.array([simulate_knockout(index) for index in range(len(FACTORS))])
    scores = model.score_signatures(statistics)
    top_indices = scores.score.argmax(axis=1)
    assert [model.regulators[index] for index in top_indices] == genes[: len(FACTORS)]
    assert (scores.effect[np.arange(len(FACTORS)), top_indices] < 0).all()
    # A signature's scores depend neither on the other signatures nor on the direction of the comparison.
    reversed_scores = model.score_signatures(-statistics[3])
    np.testing.assert_allclose(reversed_scores.score[0], scores.score[3], atol=1e-3)
    np.testing.assert_allclose(reversed_scores.effect[0], -scores.effect[3], atol=1e-3)


def test_network_adds_regulators_and_evidence(organism_mirror):
    new_edges = pd.DataFrame({"regulator": "NEW", "target": get_targets(0), "sign": -1})
    model = build_regulator_model(GENES, load_organism("human"), pd.concat([NETWORK[15:], new_edges]))
    rows = [model.regulators.index(name) for name in ("NEW", "IRF1", "RELA")]
    evidence = model.describe_evidence(rows, [GENES.index(get_targets(0)[0])] * 3)
    assert evidence[0] == "network"
    assert evidence[1].startswith("literature, binding, motif, co-expression")
    assert "literature" not in evidence[2]
    scores = model.score_signatures(simulate_knockout(0).to_numpy())
    assert scores.score[0, rows[0]] > 0
    assert scores.effect[0, rows[0]] > 0 > scores.effect[0, rows[1]]


def test_identifiers_and_gene_order_do_not_change_scores(organism_mirror):
    organism = load_organism("human")
    statistics = simulate_knockout(1)
    expected = score_signature_table(read_signature(statistics), organism)
    assert expected.is_complete
    for ids in [f"{get_ensembl_id(index)}.2" for index in range(len(GENES))], 1000 + np.arange(len(GENES)):
        result = score_signature_table(read_signature(statistics.set_axis(ids)[::-1]), organism)
        targets = [expected.model.genes.index(gene) for gene in get_targets(1)]
        np.testing.assert_allclose(result.scores.score, expected.scores.score, atol=1e-3)
        assert len(targets) == np.isin(result.model.genes, get_targets(1)).sum()


def test_lists_and_cut_tables_are_compared_with_all_known_genes(organism_mirror):
    organism = load_organism("human")
    statistics = simulate_knockout(2)
    cut_result = score_signature_table(read_signature(statistics[statistics.abs() > 2]), organism)
    list_result = score_signature_table(read_signature(get_targets(2)), organism)
    for result in cut_result, list_result:
        assert not result.is_complete
        assert get_top_regulator(result) == FACTORS[2]
    assert np.isnan(list_result.scores.effect).all()


def test_unknown_genes_are_an_error(organism_mirror):
    with pytest.raises(GenewireError, match="does not match --organism human"):
        score_signature_table(read_signature(MOUSE_GENES), load_organism("human"))
    with pytest.raises(GenewireError, match="are known targets"):
        score_signature_table(read_signature(list("ABCDEF")), network=NETWORK)
    with pytest.raises(GenewireError, match="no regulator has 5 targets"):
        build_regulator_model(list("ABCDEF"), network=NETWORK)


def test_fit_recovers_the_weights_of_a_softmax():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4000, 10, 3)).astype(np.float32)
    true_indices = (values @ [1, 0.5, -1e-9] + rng.gumbel(size=(4000, 10))).argmax(axis=1)
    np.testing.assert_allclose(training.fit_feature_weights(values, true_indices), [1, 0.5, 0], atol=0.07)


def test_tied_scores_share_their_mean_rank():
    ranks = accuracy.compute_true_ranks(np.array([[3, 1, 1, 1], [0, 2, 1, 5]]), np.array([1, 3]))
    assert ranks.tolist() == [3, 1]


def test_one_experiment_under_two_accessions_is_one_study():
    directions = sparse.csr_array(np.array([[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 0, 0.0]]))
    references = References(directions, np.array([0, 0, 0, 1]), -np.ones(4), np.array(list("abcd")))
    assert training.group_duplicate_studies(references).tolist() == [0, 0, 1, 2]


def test_evaluation_hides_the_study_of_a_signature(organism_mirror):
    organism = load_organism("human")
    signatures = organism.signatures
    signatures.studies[signatures.regulators == "IRF1"] = "GSE0"
    features = training.compute_reference_features(organism)
    similarities = features.values[np.arange(len(features.values)), features.true_indices]
    similarities = similarities[:, features.names.index("similarity.signed")]
    assert (similarities[signatures.regulators == "IRF1"] == 0).all()
    table = accuracy.evaluate_rankings(organism).set_index(["factors", "ranking"])
    assert table.top_1["held-out", "genewire"] == 1
    assert table.top_1["all", "mismatched signatures"] < 0.3
    assert (table.xs(accuracy.BASELINE_RANKING, level="ranking").filter(like="ratio") == 1).all(axis=None)
