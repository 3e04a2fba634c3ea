"""`genewire.infer`, `analyze` and `distance`, on small tables."""

import pickle
import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import REFERENCE_DIRECTORY, ROOT
from scipy import sparse

import genewire
from genewire.methods import BUILTIN_METHOD_NAMES, get_method

STEADY_STATE_METHODS = [name for name in BUILTIN_METHOD_NAMES if get_method(name).needs_time is not True]
FAST_PARAMETERS = {"regnann": {"epochs": 30}}


@pytest.fixture(scope="module")
def frame():
    values = np.random.default_rng(0).normal(size=(80, 6))
    values[:, 4] = 0.2 * values[:, 4] - values[:, 1]
    return pd.DataFrame(values, columns=["zeta", "tf", "alpha", "NA", "target", "007"])


@pytest.mark.parametrize("method", STEADY_STATE_METHODS)
def test_planted_edge_ranks_first_in_any_gene_order(frame, method):
    network = genewire.infer(frame, method, **FAST_PARAMETERS.get(method, {}))
    assert list(network.scores.index) == list(network.scores.columns) == list(frame.columns)
    assert not np.diag(network.scores).any()
    edges = network.edges()
    assert list(edges.columns[:3]) == ["regulator", "target", "score"]
    assert edges.score.is_monotonic_decreasing
    assert {edges.regulator[0], edges.target[0]} == {"tf", "target"}

    shuffled = genewire.infer(frame.iloc[:, ::-1], method, cores=1, **FAST_PARAMETERS.get(method, {}))
    pd.testing.assert_frame_equal(shuffled.scores.iloc[::-1, ::-1], network.scores, check_exact=True)


def test_package_import_loads_no_slow_dependency():
    code = "import sys, genewire; print({'jax', 'matplotlib', 'pandas', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("method", BUILTIN_METHOD_NAMES)
def test_scores_are_invariant_to_units(frame, method):
    settings = FAST_PARAMETERS.get(method, {}) | (
        {} if method in STEADY_STATE_METHODS else {"times": range(80)}
    )
    converted = frame * [1e-3, 2, 1e4, 1, 0.5, 7] + [0, 100, -5, 1, 0, 3]
    expected = genewire.infer(frame, method, **settings).scores
    np.testing.assert_allclose(genewire.infer(converted, method, **settings).scores, expected, atol=1e-5)


@pytest.mark.parametrize("method", STEADY_STATE_METHODS)
def test_regulator_list_selects_rows_and_edge_is_signed(frame, method):
    network = genewire.infer(
        frame, method, regulators=["TF", "zeta", "alpha", "absent"], **FAST_PARAMETERS.get(method, {})
    )
    assert list(network.scores.index) == ["zeta", "tf", "alpha"]
    assert tuple(network.edges().iloc[0][["regulator", "target", "sign"]]) == ("tf", "target", -1)


def test_lagged_edge_sign_uses_lagged_correlation():
    values = np.random.default_rng(1).normal(size=(200, 3))
    values[1:, 2] = -values[:-1, 0]
    edge = genewire.infer(values, "reveal", times=range(200), lag=1).edges().iloc[0]
    assert (edge.regulator, edge.target, edge.sign, edge.directed) == ("G1", "G3", -1, True)


def test_frames_arrays_and_anndata_give_equal_networks(frame):
    expected = genewire.infer(frame, "clr").scores
    np.testing.assert_allclose(genewire.infer(frame.to_numpy(), "clr").scores, expected)
    annotated_data = anndata.AnnData(sparse.csr_matrix(frame), var=pd.DataFrame(index=frame.columns))
    pd.testing.assert_frame_equal(genewire.infer(annotated_data, "clr").scores, expected)


def test_constant_gene_is_excluded_and_logged(frame, caplog):
    network = genewire.infer(frame.assign(flat=1.0), "clr")
    pd.testing.assert_frame_equal(network.scores, genewire.infer(frame, "clr").scores)
    assert list(network.left_out) == ["flat"]
    assert "flat" in caplog.text


@pytest.mark.parametrize("case", ["continuous_12x30", "counts_25x60", "duplicate_15x20"])
def test_default_clr_matches_minet(case):
    network = genewire.infer(pd.read_table(REFERENCE_DIRECTORY / "minet" / case / "input.tsv"), "clr")
    expected = pd.read_table(REFERENCE_DIRECTORY / "minet" / case / "spearman.tsv").clr
    np.testing.assert_allclose(
        network.scores.to_numpy()[np.triu_indices(len(network.genes), 1)], expected, atol=1e-9
    )


def test_missing_extra_names_its_install_command(frame, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    with pytest.raises(genewire.GenewireError, match=r'genie3 needs .* pip install "\.\[trees\]"'):
        genewire.infer(frame, "genie3")


def test_citation_file_matches_package_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == genewire.__version__


@pytest.mark.parametrize("method", ["weave", "clr", "correlation"])
def test_network_pickles_and_does_not_alias_input(frame, method):
    values = frame.to_numpy(copy=True)
    network = genewire.infer(values, method)
    expected = genewire.infer(values.copy(), method).edges()
    values[:] = 0
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(network)).edges(), expected)


def test_network_distance_uses_strongest_pairs(frame):
    first = genewire.infer(frame, "correlation")
    second = genewire.infer(frame.iloc[:40, ::-1], "weave")

    def build_adjacency(network, top):
        strength = network.scores.abs().loc[frame.columns, frame.columns].to_numpy()
        strength = np.maximum(strength, strength.T)
        return strength >= np.sort(strength, axis=None)[-2 * top]

    assert genewire.distance(first, first) == 0
    for top in (None, 3):
        expected = genewire.distance(build_adjacency(first, top or 6), build_adjacency(second, top or 6))
        assert genewire.distance(first, second, top=top) == pytest.approx(expected) != 0
    with pytest.raises(genewire.GenewireError, match="same genes"):
        genewire.distance(first, genewire.infer(frame.iloc[:, :4]))


@pytest.mark.slow
def test_python_analysis_matches_command_and_imports_no_snakemake(frame, tmp_path):
    frame.to_csv(tmp_path / "x.csv", index_label="sample")
    (tmp_path / "known.tsv").write_text("tf\ttarget\nzeta\talpha\n")
    command = ["analyze", "x.csv", "-o", "command", "--reference", "known.tsv", "--seed", "3", "--top", "20"]
    subprocess.run([sys.executable, "-m", "genewire", *command], cwd=tmp_path, check=True)
    script = (
        "import genewire, pickle, sys\n"
        "analysis = genewire.analyze('x.csv', reference='known.tsv', seed=3, top=20)\n"
        "analysis.write('python'); assert 'snakemake' not in sys.modules\n"
        "sys.stdout.buffer.write(pickle.dumps(analysis))"
    )
    analysis = pickle.loads(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))
    for name in ("edges.tsv", "regulons.gmt", "regulons.decoupler.tsv", "report.html"):
        assert (tmp_path / "python" / name).read_text() == (tmp_path / "command" / name).read_text()
    edges = analysis.edges()
    assert list(edges.columns) == list(pd.read_table(tmp_path / "command/edges.tsv").columns)
    assert {*edges.regulator[edges.selected], *edges.target[edges.selected]} <= {"tf", "target"}
    assert genewire.distance(analysis, analysis) == 0


@pytest.mark.parametrize(
    "invalid_options", [{"max_q": 2}, {"subsamples": 3}, {"top": 0}, {"compare": "nothing"}]
)
def test_invalid_analysis_option_is_named_in_error(frame, invalid_options):
    with pytest.raises(genewire.GenewireError, match=f"{next(iter(invalid_options))}|nothing"):
        genewire.analyze(frame, **invalid_options)
