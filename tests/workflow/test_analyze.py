"""`genewire analyze`, as a user runs it: in one process, and as Snakemake jobs with --profile."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import invoke_cli

import genewire
from genewire.report.output_directory import ANALYSIS_FILE_NAMES, lock_output_directory

EXPRESSION_PATH = "my {data}/expression.tsv"
REFERENCE_PATH = "my {data}/network.tsv"
ANALYZE_ARGUMENTS = ["analyze", EXPRESSION_PATH, "--reference", REFERENCE_PATH]
OUTPUT_DIRECTORY = Path("the result")


@pytest.fixture(scope="module")
def analysis_stderr(tmp_path_factory):
    """Enter a directory with simulated data and its finished analysis, and return that command's messages."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("analysis"))
        simulation = "--genes 20 --samples 80 --simulator slc --topology erdos_renyi"
        invoke_cli("simulate", "-o", "my {data}", *simulation.split())
        Path("failing.py").write_text("def clr(expression):\n    raise ValueError('plug-in error')\n")
        yield invoke_cli(*ANALYZE_ARGUMENTS, "-o", OUTPUT_DIRECTORY, "--compare", "failing.py:clr").stderr


def read_edges(directory=OUTPUT_DIRECTORY):
    return pd.read_table(Path(directory, "edges.tsv"))


def read_results(directory):
    return {name: Path(directory, name).read_text(encoding="utf-8") for name in ANALYSIS_FILE_NAMES}


def test_edges_match_infer_and_selection_is_mostly_true(analysis_stderr):
    edges = read_edges()
    expected = genewire.infer(EXPRESSION_PATH).edges()
    pd.testing.assert_frame_equal(edges[expected.columns], expected, check_dtype=False, rtol=1e-9)
    assert edges.q_value.is_monotonic_increasing
    selected_edges = edges[edges.selected]
    assert (selected_edges.q_value <= 0.05).all()
    true_pairs = set(map(frozenset, pd.read_table(REFERENCE_PATH).to_numpy()[:, :2]))
    selected_pairs = set(map(frozenset, selected_edges.to_numpy()[:, :2]))
    assert len(selected_pairs & true_pairs) >= 0.7 * max(len(selected_pairs), len(true_pairs))
    assert f"Selected {len(selected_edges)} of {len(edges)} edges" in analysis_stderr


def test_costs_are_printed_first_and_report_names_failed_plugin(analysis_stderr):
    assert analysis_stderr.index("weave: ") < analysis_stderr.index("Selected")
    assert "plug-in error" in read_results(OUTPUT_DIRECTORY)["report.html"]
    assert not (OUTPUT_DIRECTORY / "workflow").exists()


@pytest.mark.usefixtures("analysis_stderr")
def test_profile_gives_same_results_and_reruns_only_changed_jobs():
    # A profile in the working directory takes precedence over the packaged one.
    Path("profiles/slurm").mkdir(parents=True)
    Path("profiles/slurm/config.yaml").write_text("cores: 2")
    arguments = [*ANALYZE_ARGUMENTS, "-o", "cluster", "--compare", "failing.py:clr"]
    invoke_cli(*arguments, "--profile", "slurm")
    pd.testing.assert_frame_equal(read_edges("cluster"), read_edges())
    assert "plug-in error" in read_results("cluster")["report.html"]

    invoke_cli(*arguments, "--profile", "slurm", "--max-q", "0.000001")
    assert "1 of 1 steps" in Path("cluster/workflow/snakemake.log").read_text()
    pd.testing.assert_frame_equal(read_edges("cluster"), read_edges().assign(selected=False))

    # Without a manifest, the results are recognized as copies of the workflow's files.
    Path("cluster/.genewire").unlink()
    invoke_cli(*arguments)
    assert read_results("cluster") == read_results(OUTPUT_DIRECTORY)


@pytest.mark.usefixtures("analysis_stderr")
def test_invalid_method_preserves_earlier_results():
    expected = read_results(OUTPUT_DIRECTORY)
    result = invoke_cli(*ANALYZE_ARGUMENTS, "-o", OUTPUT_DIRECTORY, "-m", "fuzzy_reveal", exit_code=1)
    assert "needs a time series" in result.stderr
    assert read_results(OUTPUT_DIRECTORY) == expected


@pytest.mark.parametrize("options", [[], ["--profile", "slurm"]])
@pytest.mark.usefixtures("analysis_stderr")
def test_concurrent_analysis_into_one_directory_changes_nothing(options):
    def read_all_files():
        return {path: path.read_bytes() for path in OUTPUT_DIRECTORY.rglob("*") if path.is_file()}

    expected = read_all_files()
    with lock_output_directory(OUTPUT_DIRECTORY):
        result = invoke_cli(*ANALYZE_ARGUMENTS, "-o", OUTPUT_DIRECTORY, "--seed", 9, *options, exit_code=1)
    assert "another analysis is writing" in result.stderr
    assert read_all_files() == expected


@pytest.mark.parametrize(
    ("file_name", "options"),
    [
        ("report.html", []),
        ("report.html", ["--profile", "slurm"]),
        ("workflow", ["--profile", "slurm"]),
        ("workflow/Snakefile", ["--profile", "slurm"]),
        ("workflow/config/config.yaml", ["--profile", "slurm"]),
        ("workflow/results/a", ["--profile", "slurm"]),
    ],
)
def test_user_files_are_rejected_before_data_is_read(tmp_path, file_name, options):
    user_path = tmp_path / file_name
    user_path.parent.mkdir(parents=True, exist_ok=True)
    user_path.write_text("run: []\n")
    assert "name another" in invoke_cli("analyze", "absent.tsv", "-o", tmp_path, *options, exit_code=1).stderr
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [user_path]
    assert user_path.read_text() == "run: []\n"
