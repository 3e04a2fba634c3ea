"""Tests of the measurements of validation studies, and of their jobs."""

import inspect

import numpy as np
import pandas as pd
import pytest
import yaml
from anndata import AnnData
from helpers import PUBLIC_DATA_DIRECTORY, ROOT, make_plan, needs_public_data
from scipy import sparse, stats

import genewire
from genewire.core.dataset import generate_gene_names
from genewire.inference.run import Inference
from genewire.io.public.download import Downloads, read_pins
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions
from genewire.studies.validation_catalog import MEASUREMENTS
from genewire.validation import activity, edge_selection, null_designs, targets
from genewire.validation.counts import thin_counts
from genewire.validation.inputs import ValidationInputs

PINS = read_pins(ROOT / "resources")


def plan_study(**study):
    return make_plan({"run": "mine", "studies": {"mine": study}})


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_measurement_has_a_function_pinned_files_and_a_study(name):
    measurement = MEASUREMENTS[name]
    assert list(inspect.signature(measurement.function.load()).parameters) == ["inputs"]
    assert set(measurement.downloads) <= PINS.keys()
    studies = yaml.safe_load((ROOT / "config/benchmark.yaml").read_bytes())["studies"]
    assert name in [study.get("measure") for study in studies.values()]


def test_plan_downloads_before_it_measures():
    plan = plan_study(kind="validation", measure="null_rankings", runs=3)
    assert [rule for rule, _ in plan.jobs] == ["fetch_organism", "download", "validate", "table"]
    job = plan.jobs["validate", "mine"]
    assert job.settings["run_count"] == 3
    assert job.modules == ("genewire.validation.ranking_nulls",)
    assert job.needs.keys() == {"organisms", "downloads"}


def test_benchmark_normalizes_only_the_named_method():
    study = {"benchmarks": "m3d", "compare": ["clr", "correlation"], "normalize": {"clr": "discretize"}}
    names = [job.name for job in plan_study(kind="benchmark", **study).get_jobs("infer")]
    assert names == ["datasets/benchmarks/m3d/discretize/clr", "datasets/benchmarks/m3d/none/correlation"]


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"kind": "validation", "measure": "null_edge"}, "measure: .*null_edges"),
        ({"kind": "validation", "measure": "null_edges"}, "runs: null_edges needs the number"),
        ({"kind": "validation", "measure": "screen_ranks", "runs": 2}, "runs: screen_ranks has no random"),
        ({"kind": "benchmark", "benchmarks": "m3d", "normalize": {"weave": "none"}}, "normalize: .*weave"),
    ],
)
def test_invalid_study_names_its_key(study, message):
    with pytest.raises(genewire.GenewireError, match=f"studies.mine.{message}"):
        plan_study(**study)


def test_more_runs_extend_the_same_seeds():
    seeds = list(ValidationInputs(None, 5, 1).iterate_seeds("case"))
    assert list(ValidationInputs(None, 2, 1).iterate_seeds("case")) == seeds[:2]
    other_seeds = [*ValidationInputs(None, 5, 1).iterate_seeds("other case")]
    other_seeds += ValidationInputs(None, 5, 2).iterate_seeds("case")
    assert len({*seeds, *other_seeds}) == 15


@pytest.mark.parametrize("design", null_designs.DESIGNS + null_designs.HELD_OUT_DESIGNS)
def test_null_design_gives_finite_values_of_the_requested_shape(design):
    values, _ = null_designs.simulate_independent_genes(design, 12, 20, np.random.default_rng(0))
    assert values.shape == (12, 20)
    assert np.isfinite(values).all()


def test_selection_equals_that_of_analyze():
    values = np.random.default_rng(0).normal(size=(40, 30))
    values[:, :5] += 2 * values[:, 5:10]
    frame = pd.DataFrame(values, columns=generate_gene_names(30))
    expected = genewire.analyze(frame, "correlation", cores=1).edges()
    edges = edge_selection.select_edges(
        Inference.from_settings("correlation", {}), load_dataset(frame, DataOptions())
    )
    assert edges.selected.sum() >= 5
    columns = ["regulator", "target", "support", "q_value", "selected"]
    pd.testing.assert_frame_equal(edges[columns], expected[columns], check_dtype=False)


def test_enrichment_omits_the_regulator_and_separates_other_knockdowns():
    genes = ["A", *generate_gene_names(199)]
    scores = pd.DataFrame([-np.arange(200)], ["A"], genes)
    responses = pd.DataFrame({"A": np.arange(200) <= 19, "B": np.arange(200) >= 41}, genes)
    [row] = targets.compute_enrichments(scores, responses).itertuples(index=False)
    # The top targets are the genes 1 to 50, of which 19 respond to A and 10 to B.
    assert row == pytest.approx((19 / 50 / (20 / 200), 19 / 50, 10 / 50 / (159 / 200)))


def test_responses_are_found_despite_donors_and_depth():
    rng = np.random.default_rng(0)
    sheet = pd.DataFrame({"knockout": ["AAVS1", "AAVS1", "A", "B"] * 3, "batch": np.arange(12) // 4})
    means = 2000 * rng.lognormal(0, 0.5, (3, 60))[sheet.batch] * rng.uniform(0.5, 2, (12, 1))
    means[sheet.knockout == "A", :4] /= 4
    responses = targets.find_responses(pd.DataFrame(rng.poisson(means)), sheet)
    assert {name: list(np.flatnonzero(responses[name])) for name in responses} == {"A": [0, 1, 2, 3], "B": []}


def test_ulm_scores_are_t_values_of_a_regression():
    rng = np.random.default_rng(0)
    expression = pd.DataFrame(rng.normal(size=(2, 20)), ["a", "b"], generate_gene_names(20))
    signs = np.array([1, 1, 1, -1, -1, 1] + [0] * 14)
    edges = pd.DataFrame({"regulator": "R", "target": expression.columns, "sign": signs}).query("sign != 0")
    fits = [stats.linregress(signs, row) for row in expression.to_numpy()]
    scores = activity.compute_ulm_scores(AnnData(expression), edges)
    assert list(scores.R) == pytest.approx([fit.slope / fit.stderr for fit in fits], rel=1e-4)


def test_thinning_keeps_each_samples_fraction_of_reads():
    counts = sparse.csr_matrix(np.full((2, 100), 1000))
    thinned = thin_counts(counts, np.array([1, 0.2]), np.random.default_rng(0))
    assert thinned.toarray().mean(axis=1) == pytest.approx([1000, 200], rel=0.02)
    assert counts.min() == 1000


@needs_public_data
def test_public_measurement_equals_its_table_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.setenv("GENEWIRE_MIRROR", str(PUBLIC_DATA_DIRECTORY))
    table = activity.measure_expected_activities(ValidationInputs(Downloads(PINS, tmp_path), 1, 1))
    pd.testing.assert_frame_equal(table, pd.read_table(ROOT / "docs/measured/expected_activities.tsv"))
