"""Weave's detection of single cells, and its accuracy on them."""

import numpy as np
import pandas as pd
import pytest
from helpers import fit_raw_scores, make_problem
from sklearn.metrics import average_precision_score

import genewire
from genewire.core.note_kinds import NoteKind
from genewire.core.sparse_matrix import SparseExpression
from genewire.core.storage import read_representative_rows
from genewire.io import store
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions
from genewire.stats.dropout import MAX_SAMPLE_COUNT, compute_single_cell_weight, measure_dropout


def simulate_counts(rng, sample_count, log_means):
    return rng.poisson(np.exp(log_means + rng.normal(0, 0.5, (sample_count, len(log_means)))))


BULK_SIMULATORS = {
    "continuous": lambda rng: rng.normal(size=(80, 200)),
    "rounded": lambda rng: rng.normal(size=(200, 200)).round(),
    "two levels": lambda rng: rng.integers(2, size=(400, 200)),
    "three levels": lambda rng: rng.integers(3, size=(400, 200)),
    "saturated at both ends": lambda rng: rng.normal(size=(200, 200)).clip(-1, 1),
    "counts with a third of the genes lowly expressed": lambda rng: simulate_counts(
        rng, 80, np.linspace(-2, 9, 200)
    ),
    "a few shallow libraries": lambda rng: simulate_counts(rng, 12, np.zeros(200)),
}


@pytest.mark.parametrize("kind", BULK_SIMULATORS)
def test_bulk_samples_have_zero_single_cell_weight(kind):
    assert compute_single_cell_weight(measure_dropout(BULK_SIMULATORS[kind](np.random.default_rng(0)))) == 0


def test_dropout_is_median_zero_fraction_in_any_units():
    rng = np.random.default_rng(0)
    raw_counts = simulate_counts(rng, 400, rng.normal(size=101))
    log_values = np.log2(1 + raw_counts)
    for values in (
        raw_counts,
        log_values,
        (log_values - log_values.mean(axis=0)) / log_values.std(axis=0),
        read_representative_rows(SparseExpression.from_values(log_values), MAX_SAMPLE_COUNT),
    ):
        assert measure_dropout(values) == pytest.approx(np.median(np.mean(raw_counts == 0, axis=0)), abs=0.01)


def test_dropout_is_detected_after_depth_regression_and_storage(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(simulate_counts(rng, 120, rng.normal(size=60))).add_prefix("gene")
    frame["depth"] = frame.sum(axis=1) + rng.random(120)
    dataset = load_dataset(frame, DataOptions(regress_out=("depth",)))
    assert measure_dropout(dataset.values) == 0
    store.write_expression(tmp_path / "data.h5", store.Header("expression", {}, 0, ""), {0: dataset})
    assert store.read_expression(tmp_path / "data.h5")[0].dropout == dataset.dropout > 0.2
    network, expected = (genewire.infer(frame, regress_out=["depth"], cells=cells) for cells in ("auto", 1))
    pd.testing.assert_frame_equal(network.edges(), expected.edges())


@pytest.mark.parametrize("seed", range(3))
def test_single_cell_mode_recovers_regulons_in_shallow_counts(seed):
    rng = np.random.default_rng(seed)
    regulators = np.arange(20)
    activity = rng.normal(size=(2000, 10))
    adjacency = (regulators[:, None] == np.arange(400) % 10) & (np.arange(400) // 100 == 1)
    cell_type_means = rng.normal(size=(4, 400)) * (rng.random((4, 400)) < 0.4)
    log_values = (
        cell_type_means[rng.integers(4, size=2000)]
        + activity @ (0.6 * adjacency[:10] + 0.8 * np.eye(10, 400))
        - 1.5
    )
    problem = make_problem(np.log2(1 + rng.poisson(np.exp(log_values))), regulators=regulators)
    score_matrices = (
        fit_raw_scores("weave", problem),
        fit_raw_scores("weave", problem, cells=0),
        np.abs(fit_raw_scores("correlation", problem)),
    )
    cell_aupr, bulk_aupr, correlation_aupr = (
        average_precision_score(adjacency.ravel(), scores.ravel()) for scores in score_matrices
    )
    assert cell_aupr > max(1.2 * bulk_aupr, 2 * correlation_aupr)


def test_regulators_are_not_overrepresented_among_top_targets():
    rng = np.random.default_rng(0)
    problem = make_problem(np.log2(1 + simulate_counts(rng, 200, np.zeros(300))), regulators=np.arange(30))
    scores = fit_raw_scores("weave", problem)
    _, top_targets = np.nonzero(scores >= np.quantile(scores, 0.95))
    assert np.mean(top_targets < 30) == pytest.approx(0.1, abs=0.05)


def test_times_of_single_cells_are_ignored_and_noted():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(simulate_counts(rng, 80, rng.normal(size=60))).add_prefix("gene")
    cell_network, bulk_network = (
        genewire.infer(frame, times=np.arange(80), cells=cells) for cells in ("auto", 0)
    )
    pd.testing.assert_series_equal(cell_network.edges().score, genewire.infer(frame).edges().score)
    assert not bulk_network.edges().score.equals(genewire.infer(frame, cells=0).edges().score)
    cell_notes = {note.kind: note for note in cell_network.notes}
    assert NoteKind.TIMES_IGNORED_FOR_CELLS in cell_notes
    assert not cell_notes[NoteKind.SCORED_AS_CELLS].fields["is_partial"]
    bulk_kinds = {note.kind for note in bulk_network.notes}
    assert NoteKind.TIME_SERIES in bulk_kinds
    assert not bulk_kinds & {NoteKind.SCORED_AS_CELLS, NoteKind.TIMES_IGNORED_FOR_CELLS}
