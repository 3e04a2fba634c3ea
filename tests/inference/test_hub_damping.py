"""The order of edges where a prior's probabilities mostly reflect the regulators' out-degrees."""

import numpy as np
import pandas as pd
import pytest

import genewire
from genewire.core.note_kinds import NoteKind
from genewire.core.scores import Scores
from genewire.inference.hub_damping import compute_within_regulator_fraction, damp_hubs
from genewire.io.readers.networks.edges import read_edges

GENES = [f"g{index:03}" for index in range(600)]
REGULATORS = GENES[:30]


def build_scores(matrix):
    prior = pd.DataFrame({"regulator": ["g000", "g001"], "target": ["g002", "g003"]})
    return Scores(
        np.array(matrix), np.arange(len(matrix)), tuple(GENES[:5]), True, False, prior=prior, calibrated=True
    )


def test_within_fraction_is_that_of_an_analysis_of_variance_over_rows_with_a_prior():
    matrix = np.random.default_rng(0).random((3, 5))
    expected = matrix[:2].var(axis=1).mean() / matrix[:2].var()
    assert compute_within_regulator_fraction(build_scores(matrix)) == pytest.approx(expected)


def test_known_and_new_edges_are_damped_separately_and_ties_stay():
    scores = build_scores([[0, 0.5, 0.3, 0.2, 0.2], [0.1, 0, 0.6, 0.4, 0.7]])
    damped = damp_hubs(scores)
    expected = [[0, 0.1, 0.3, 0.04 / 1.2, 0.04 / 1.2], [0.02 / 1.4, 0, 0.12 / 1.2, 0.4, 0.14]]
    np.testing.assert_allclose(damped.matrix, expected, rtol=1e-6)
    np.testing.assert_array_equal(damped.rank_by_probability().matrix, scores.matrix)


def test_hubs_that_expression_does_not_explain_do_not_fill_the_list(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, len(GENES)))
    pairs = []
    for index, regulator in enumerate(REGULATORS):
        targets = rng.choice(np.arange(30, len(GENES)), 250 if index < 2 else 6, replace=False)
        pairs += [(regulator, GENES[target]) for target in targets]
        if index >= 2:
            values[:, targets] += 0.25 * values[:, [index]]
    prior = pd.DataFrame(pairs, columns=["regulator", "target"])
    network = genewire.infer(pd.DataFrame(values, columns=GENES), regulators=REGULATORS, prior=prior)
    assert NoteKind.PRIOR_HUBS_DAMPED in [note.kind for note in network.notes]

    def count_hub_edges(edges):
        return edges[~edges.known].head(200).regulator.isin(REGULATORS[:2]).sum()

    edges = network.edges()
    assert count_hub_edges(edges.sort_values("probability", ascending=False)) > 150
    assert count_hub_edges(edges) < 100
    assert edges[edges.regulator == REGULATORS[0]].known.head(10).all()

    network.write(tmp_path / "edges.tsv")
    scores = read_edges(tmp_path / "edges.tsv").score
    np.testing.assert_allclose(scores, edges.probability, rtol=1e-3)
