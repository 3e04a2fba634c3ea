import numpy as np
import pandas as pd
import pytest
from regulons import simulate_regulons, split_prior

import genewire
from genewire.analysis.prior_validation import assign_gene_folds, cross_validate_prior
from genewire.core.dataset import Dataset
from genewire.report.prior_verdict import CALIBRATED_LABEL, classify_calibration
from genewire.stats.standardize import normalize_rows

EXPRESSION, EDGES = simulate_regulons(target_count=200)
PRIOR, WITHHELD = split_prior(EDGES)
OPTIONS = {"regulators": sorted(set(EDGES.regulator)), "cores": 1}


def test_nearest_neighbors_are_in_the_same_fold():
    rng = np.random.default_rng(0)
    folds = assign_gene_folds(
        normalize_rows(np.tile(rng.normal(size=(50, 20)), (2, 1)) + 0.1 * rng.normal(size=(100, 20)))
    )
    assert list(folds[:50]) == list(folds[50:])
    assert list(np.bincount(folds)) == [20] * 5


def test_cross_validation_of_a_shuffled_prior_matches_the_degree_baseline():
    shuffled = PRIOR.assign(target=np.random.default_rng(0).permutation(PRIOR.target))
    without_prior = genewire.infer(EXPRESSION, **OPTIONS)
    prior = genewire.infer(EXPRESSION, prior=shuffled, **OPTIONS).prior
    check = cross_validate_prior(
        without_prior, Dataset(EXPRESSION.to_numpy(), without_prior.genes, prior=prior), calibrated=True
    )
    assert check.accuracy["aupr"] == pytest.approx(check.accuracy["aupr_degree"], abs=0.04)
    assert set(classify_calibration(check)) == {CALIBRATED_LABEL}
    inflated_check = check._replace(calibration=check.calibration.assign(probability=0.6))
    assert "too high" in set(classify_calibration(inflated_check))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["weave", "clr"])
def test_analysis_selects_by_probability_and_keeps_support_and_q_values(method, tmp_path):
    analysis = genewire.analyze(EXPRESSION, method, prior=PRIOR, reference=EDGES, **OPTIONS)
    edges = analysis.edges()
    inferred = genewire.infer(EXPRESSION, method, prior=PRIOR, **OPTIONS).edges()
    # infer reuses the method's double-precision matrix for the probabilities.
    pd.testing.assert_frame_equal(edges[list(inferred)], inferred, check_dtype=False)
    assert list(edges.selected) == list(edges.probability >= 0.5)
    assert len(edges.query("not known").head(20)[["regulator", "target"]].merge(WITHHELD)) >= 18

    without_prior = genewire.analyze(EXPRESSION, method, **OPTIONS).edges()
    merged = without_prior.merge(edges, on=["regulator", "target"])
    assert merged.q_value_x.equals(merged.q_value_y)
    assert merged.support_x.equals(merged.support_y)

    check = analysis.assessment.prior_check
    metrics = analysis.assessment.accuracy[method].directed
    assert check.accuracy["aupr"] > 2 * check.accuracy["aupr_degree"]
    assert set(classify_calibration(check)) == {CALIBRATED_LABEL}
    assert metrics["true_edges"] == len(WITHHELD)
    assert metrics["aupr"] > 2 * metrics["aupr_degree"]
    analysis.write(tmp_path)
    assert list(pd.read_table(tmp_path / "edges.tsv").known) == list(edges.known)
    report_html = (tmp_path / "report.html").read_text("utf-8")
    assert "Are the probabilities right?" in report_html
    assert f"<b>{metrics['aupr_degree']:.3f}</b>" in report_html


@pytest.mark.slow
def test_dense_prior_selects_no_further_edges_among_independent_genes(tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=EXPRESSION.shape), columns=EXPRESSION.columns)
    dense_prior = pd.concat([PRIOR, PRIOR.assign(regulator="TF00").iloc[:200]])
    analysis = genewire.analyze(noise, prior=dense_prior, reference=dense_prior, **OPTIONS)
    assert analysis.edges().probability.max() > 0.5
    assert analysis.edges().selected.equals(genewire.analyze(noise, **OPTIONS).edges().selected)
    assert not analysis.assessment.accuracy
    analysis.write(tmp_path)
    report_html = (tmp_path / "report.html").read_text("utf-8")
    assert "does not bear out your prior" in report_html
    assert "No edge is left to score" in report_html
