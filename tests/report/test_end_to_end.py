"""The report of a real analysis describes exactly the processing that was applied to the data."""

import html
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import genewire
from genewire.analysis.subsampling import Subsampler
from genewire.core.dataset import Dataset, Timeline
from genewire.report.analysis_verdict import build_analysis_verdict
from genewire.report.expression_data import describe_units
from genewire.report.methods_paragraph import describe_edge_signs

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, 24))
    values[:, 1:12:2] += 2 * values[:, :12:2]
    return pd.DataFrame(values).add_prefix("g").add_prefix("s", axis=0)


@pytest.fixture(scope="module")
def analysis(frame):
    return genewire.analyze(frame, cores=1)


def write_and_read_report(analysis, output_directory):
    analysis.write(output_directory)
    return " ".join(html.unescape((output_directory / "report.html").read_text(encoding="utf-8")).split())


def test_top_truncates_edge_table_without_changing_counts(frame, analysis, tmp_path):
    truncated = genewire.analyze(frame, cores=1, top=2)
    pd.testing.assert_frame_equal(truncated.edges(), analysis.edges(2))
    full_verdict, truncated_verdict = (
        build_analysis_verdict(result.assessment) for result in (analysis, truncated)
    )
    selected_count = analysis.edges().selected.sum()
    assert (
        selected_count >= 6
        and truncated_verdict.headline == full_verdict.headline
        and truncated_verdict.paragraphs[:-1] == full_verdict.paragraphs
    )
    assert f"leaves out {selected_count - 2} of the selected" in write_and_read_report(truncated, tmp_path)
    assert len(pd.read_table(tmp_path / "edges.tsv")) == 2 and genewire.distance(truncated, analysis) == 0


def test_methods_paragraph_without_replicates(analysis, tmp_path):
    paragraph = write_and_read_report(analysis, tmp_path).split('id="paragraph"')[1].split("</p>")[0]
    assert "40 of the 60 samples, drawn singly" in paragraph
    assert "50 times from subsamples for support and 90 times from shuffled data" in paragraph
    assert "Spearman" in paragraph and "read as given" in paragraph and ".md" not in paragraph
    assert "own score" in describe_edge_signs(replace(analysis.assessment, signed=True))


def test_methods_paragraph_states_normalization_filters_and_replicates(frame, tmp_path):
    rng = np.random.default_rng(1)
    counts = (2 ** (8 + frame / 2)).mul(rng.uniform(0.5, 2, 60), axis=0).round()
    sheet = pd.DataFrame({"id": frame.index, "mouse": np.arange(60) // 2, "run": ["a", "b"] * 30})
    options = {"samples": sheet, "replicate": "mouse", "regress_out": "run", "top_genes": 20, "drop": "s0"}
    result = genewire.analyze(counts, cores=1, **options)
    paragraph = write_and_read_report(result, tmp_path).split('id="paragraph"')[1].split("</p>")[0]
    for expected_text in (
        "20 of the 30 groups",
        "size factors",
        "The effects of run",
        "4 genes (not among the 20",
    ):
        assert expected_text in paragraph
    assert "Excluded on request: s0." in paragraph
    assert describe_units(result.assessment.dataset) == "log2(1 + normalised count), after --regress-out"


def test_driving_sample_name_is_escaped_in_edge_table(frame, tmp_path):
    outlier_frame = frame.rename(index={"s5": "=1+1\tx"})
    outlier_frame.iloc[5, 20:22] += 20
    result = genewire.analyze(outlier_frame, "correlation", estimator="pearson", cores=1)
    result.write(tmp_path)
    table = pd.read_table(tmp_path / "edges.tsv")
    [flagged] = table[table.rests_on == "samples"].itertuples()
    assert (flagged.regulator, flagged.target, flagged.driven_by) == ("g20", "g21", "'=1+1\tx")
    assert table.rests_on.equals(result.edges().rests_on) and table.rests_on[table.selected].notna().all()
    known = pd.DataFrame({"regulator": ["g0", "g2"], "target": ["g1", "g3"]})
    assert genewire.score(tmp_path / "edges.tsv", known).directed["aupr"] == 1


@pytest.mark.parametrize(
    ("series_count", "expected_text", "expected_sample_count"),
    [(9, "6 of the 9 time series", 36), (2, "stretch", 36)],
)
def test_time_series_subsamples_match_description(series_count, expected_text, expected_sample_count):
    rows = np.arange(54)
    subsampler = Subsampler.from_dataset(
        Dataset(np.zeros((54, 2)), ("a", "b"), Timeline(rows // series_count, rows % series_count))
    )
    assert (
        expected_text in subsampler.description
        and len(subsampler.draw_rows(np.random.default_rng(0))) == expected_sample_count
    )
