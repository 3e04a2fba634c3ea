"""Times affect the scores exactly when the notes report that they do."""

import anndata
import numpy as np
import pandas as pd
import pytest
from loading import load_with_options
from sklearn.metrics import average_precision_score

import genewire
from genewire._util.errors import GenewireError
from genewire.analysis.subsampling import draw_subsample

TIME_AWARE_METHODS = [
    ("weave", {}),
    ("reveal", {"lag": 1}),
    ("fuzzy_reveal", {"lag": 1}),
    ("keller", {"penalty": 0.05}),
]


def simulate_time_course(series_count, time_point_count, replicate_counts, gene_count=12, seed=0):
    """Return values and a sample sheet of a cascade: each gene drives the next with a lag of one step."""
    rng = np.random.default_rng(seed)
    states = rng.normal(size=(series_count, time_point_count, gene_count))
    for time in range(1, time_point_count):
        states[:, time, 1:] += 0.9 * states[:, time - 1, :-1]
    rows = np.arange(series_count * time_point_count).repeat(
        np.resize(replicate_counts, series_count * time_point_count)
    )
    values = states.reshape(-1, gene_count)[rows] + rng.normal(0, 0.7, (len(rows), gene_count))
    frame = pd.DataFrame(values).add_prefix("g").add_prefix("s", axis=0)
    return frame, pd.DataFrame(
        {"time": rows % time_point_count, "series": rows // time_point_count}, frame.index
    )


def get_edge_signs(network):
    return network.edges().set_index(["regulator", "target"]).sign.to_dict()


def get_time_note(result):
    [note] = [note for note in result.notes if note.startswith("Time")]
    return note


@pytest.mark.parametrize(("method", "settings"), TIME_AWARE_METHODS[:3])
def test_replicated_time_series_recovers_cascade(method, settings):
    frame, sheet = simulate_time_course(3, 12, [3, 2, 4])
    timed = genewire.infer(frame, method, samples=sheet, **settings)
    untimed = genewire.infer(frame)
    timed_aupr, untimed_aupr = (
        average_precision_score(np.eye(12, k=1).ravel(), network.scores.to_numpy().ravel())
        for network in (timed, untimed)
    )
    assert timed_aupr > 1.5 * untimed_aupr
    assert get_time_note(timed) == "Time series: 3 series, times 0 to 11, 36 time points of 2 to 4 replicates"


@pytest.mark.parametrize(("method", "settings"), TIME_AWARE_METHODS)
def test_scores_are_independent_of_replicate_order(method, settings):
    frame, sheet = simulate_time_course(1, 8, 3)
    by_replicate = np.arange(24).reshape(8, 3).T.ravel()
    shuffled = np.random.default_rng(0).permutation(24)
    first, *others = (
        genewire.infer(frame.iloc[order], method, samples=sheet[["time"]], **settings)
        for order in (slice(None), by_replicate, shuffled)
    )
    for network in others:
        np.testing.assert_allclose(network.scores, first.scores, atol=1e-6)
        assert get_edge_signs(network) == get_edge_signs(first)


def test_lagged_signs_match_correlation_of_replicate_means():
    frame, sheet = simulate_time_course(2, 15, [2, 4, 3])
    means = frame.groupby([sheet.series, sheet.time]).mean()
    earlier = means.query("time < 14").to_numpy()
    later = means.query("time > 0").to_numpy()
    correlations = pd.DataFrame(np.c_[earlier, later]).corr("spearman").to_numpy()[:12, 12:]
    for edge in genewire.infer(frame, "reveal", samples=sheet, lag=1).edges().itertuples():
        correlation = correlations[int(edge.regulator[1:]), int(edge.target[1:])]
        t_statistic = abs(correlation) * (26 / (1 - correlation**2)) ** 0.5
        assert edge.sign == np.sign(correlation) * (t_statistic > 2)


def test_subsamples_keep_all_replicates_of_a_time_point():
    frame, sheet = simulate_time_course(2, 9, [3, 1, 2])
    dataset = load_with_options(frame, samples=sheet)
    subsample = draw_subsample(dataset, np.random.default_rng(0))
    rows = [list(dataset.samples).index(name) for name in subsample.samples]
    np.testing.assert_allclose(
        subsample.timeline.average_replicates(subsample.values),
        dataset.timeline.average_replicates(dataset.values)[rows],
    )


@pytest.mark.parametrize("time_point_count", [5, 6])
@pytest.mark.parametrize(
    ("method", "settings"),
    [
        *TIME_AWARE_METHODS[::3],
        ("correlation", {}),
        ("consensus", {}),
        ("weave", {"lagged": False}),
        ("reveal", {}),
    ],
)
def test_note_reports_whether_scores_used_times(method, settings, time_point_count):
    frame, sheet = simulate_time_course(1, time_point_count, 2, gene_count=30)
    frame[:] = np.random.default_rng(1).normal(size=frame.shape)
    timed, untimed = (
        genewire.infer(frame, method, samples=sample_sheet, **settings) for sample_sheet in (sheet, None)
    )
    assert timed.scores.equals(untimed.scores) == ("not used" in get_time_note(timed))


def test_too_few_time_steps_are_reported_as_unused():
    frame, sheet = simulate_time_course(1, 4, 3)
    assert get_time_note(genewire.infer(frame, samples=sheet)).startswith(
        "Times not used for the scores: weave"
    )


def test_sheet_times_are_used_by_default_only_without_other_columns(tmp_path):
    frame, sheet = simulate_time_course(2, 3, 2)
    sheet.time.rename("PseudoTime").to_csv(tmp_path / "PseudoTime.csv")
    for time_only_sheet in (
        sheet,
        sheet.assign(replicate=[1, 2] * 6).reset_index(names="lib"),
        tmp_path / "PseudoTime.csv",
    ):
        assert (
            load_with_options(frame, samples=time_only_sheet).timeline.times.tolist() == sheet.time.tolist()
        )
    general_sheet = sheet.assign(sex=list("mf") * 6)
    assert load_with_options(frame, samples=general_sheet).timeline is None
    assert get_time_note(load_with_options(frame, samples=general_sheet)).endswith("pass --time time")
    assert load_with_options(frame, samples=general_sheet, time="time").timeline.step_count == 4


@pytest.mark.parametrize("name", ["time", "pseudotime", "PseudoTime1"])
def test_missing_time_in_geo_metadata_is_not_an_error(tmp_path, name):
    frame, _ = simulate_time_course(1, 6, 1)
    rows = [
        ["!Series_title", "synthetic"],
        ["!Sample_geo_accession", *frame.index],
        ["!Sample_characteristics_ch1", *(f"{name}: {time}" for time in (1, 2, "NA", 4, 5, 6))],
        ["!series_matrix_table_begin"],
        ["ID_REF", *frame.index],
        *([gene, *map(str, values)] for gene, values in frame.items()),
        ["!series_matrix_table_end"],
    ]
    (tmp_path / "geo.txt").write_text("\n".join(map("\t".join, rows)))
    dataset = load_with_options(tmp_path / "geo.txt")
    assert dataset.timeline is None and "pass --time" in get_time_note(dataset)


def test_time_column_in_obs_is_reported_but_not_used():
    frame, sheet = simulate_time_course(1, 6, 2)
    cells = anndata.AnnData(frame, obs=sheet)
    dataset = load_with_options(cells)
    assert dataset.timeline is None
    assert "pass --time time" in get_time_note(dataset)
    assert load_with_options(cells, time="time").timeline.step_count == 5


def test_time_none_ignores_time_column_of_table():
    frame = simulate_time_course(1, 6, 1)[0].assign(Time=[0, 1, None, 3, 4, 5])
    with pytest.raises(GenewireError, match=r"no value for sample s2.*--time none"):
        load_with_options(frame)
    assert load_with_options(frame, time="none").timeline is None
