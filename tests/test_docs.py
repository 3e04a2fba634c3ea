"""The manual's links resolve, and its commands and examples run as written."""

import os
import re
import shlex
import subprocess
import sys
from itertools import chain
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import PUBLIC_DATA_DIRECTORY, ROOT, invoke_cli, make_plan, needs_public_data

import genewire

PAGES = sorted(
    str(page.relative_to(ROOT))
    for pattern in ("README.md", "CHANGELOG.md", "docs/**/*.md", "config/*.md", "resources/*.md")
    for page in ROOT.glob(pattern)
)
TUTORIAL_PAGE = "docs/tutorial.md"
HUMAN_TUTORIAL_PAGE = "docs/tutorial-human.md"
SINGLE_CELL_PAGE = "docs/single-cells.md"
SEPARATELY_TESTED_PAGES = ("README.md", TUTORIAL_PAGE, HUMAN_TUTORIAL_PAGE, SINGLE_CELL_PAGE)


def read_page(page):
    return (ROOT / page).read_text(encoding="utf-8")


def extract_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", read_page(page), re.MULTILINE | re.DOTALL)


def extract_commands(page):
    """Yield the commands in shell blocks, and inline Snakemake commands, without `uv run` and comments."""
    shell_text = "".join(block for block in extract_code_blocks(page, "sh") if "<<" not in block).replace(
        "\\\n", ""
    )
    for line in [*shell_text.splitlines(), *re.findall(r"`(snakemake --cores [^`]*)`", read_page(page))]:
        yield re.sub(r"^uv run (--\S+ \S+ )*|\s+#.*", "", line)


def list_short_commands(page):
    """Return the commands of `page` that are run as written."""
    return [
        command
        for command in dict.fromkeys(extract_commands(page))
        if re.match("genewire (?!run)|python examples/|cd ", command)
    ]


def list_long_command_checks():
    """Return a dry run of each workflow command in the manual, and each benchmark's --help, once each."""
    checks = set()
    for command in chain.from_iterable(map(extract_commands, PAGES)):
        if re.match("snakemake|genewire run", command):
            checks.add(f"{command.replace(' --dry-run', '')} --dry-run")
        elif command.startswith("python benchmarks/"):
            checks.add(f"{command} --help")
    return sorted(checks)


@pytest.fixture
def frame(tmp_path, monkeypatch):
    """Enter a directory laid out as a clone, and return the table that is its expression.tsv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name in (
        "Snakefile",
        "workflow",
        "scripts",
        "config",
        "profiles",
        "resources",
        "examples",
        "benchmarks",
    ):
        Path(name).symlink_to(ROOT / name)
    # Configs that name R are only planned, so any program will do.
    Path("bin").mkdir()
    Path("bin/Rscript").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    values = np.random.default_rng(0).normal(size=(24, 8)).cumsum(axis=1)
    table = pd.DataFrame(values, columns=["crp", "fnr", "arcA", "lacZ", "narG", "cyoA", "sdhC", "malE"])
    table.T.add_prefix("sample").to_csv("expression.tsv", sep="\t", index_label="gene")
    return table


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read_page(page)):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", read_page(target), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_python_reference_lists_every_public_name():
    assert set(re.findall(r"^\.\. auto\w+:: (\w+)", read_page("docs/api.md"), re.MULTILINE)) == set(
        genewire.__all__
    )


@pytest.mark.parametrize("page", PAGES)
def test_named_files_exist(page):
    for path in re.findall(r"(?<![\w/])(?:benchmarks|examples)/\w+\.(?:py|R)\b", read_page(page)):
        assert (ROOT / path).exists(), path


def run_command(command):
    """Run a line of shell, and return its output. A plain `genewire` command runs in this process."""
    if command.startswith("cd "):
        os.chdir(command.removeprefix("cd "))
        return ""
    if re.fullmatch(r"genewire (?!run)[^|<>&;$*]*", command):
        return invoke_cli(*shlex.split(command)[1:]).output
    result = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert result.returncode == 0, f"{command}\n{result.stderr}"
    return result.stdout + result.stderr


def run_page(page, frame):
    """Run a page's short commands and then its Python and YAML blocks. Return the commands' output."""
    output = "".join(map(run_command, list_short_commands(page)))

    hours = np.tile(np.arange(12), 2)
    series = np.repeat(["a", "b"], 12)
    namespace = {"genewire": genewire, "frame": frame, "hours": hours, "replicate": series, "culture": series}
    for block in extract_code_blocks(page, "python"):
        exec(block, namespace | {"a": np.eye(3)[::-1] - np.diag([0, 1, 0]), "b": np.zeros((3, 3))})
    for block in extract_code_blocks(page, "yaml"):
        assert make_plan(yaml.safe_load(block)).get_jobs("export", "figure")
    return output


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in read_page(page) and page not in SEPARATELY_TESTED_PAGES]
)
def test_commands_and_examples_run_in_order(page, frame):
    run_page(page, frame)


@pytest.mark.slow
@pytest.mark.usefixtures("frame")
@pytest.mark.parametrize("command", list_long_command_checks())
def test_long_command_is_accepted(command):
    run_command(command)


@pytest.mark.slow
def test_tutorial_results_match_its_text(frame):
    output = run_page(TUTORIAL_PAGE, frame)
    with pytest.raises(genewire.GenewireError, match="sample fur__wt_fe__2 failed"):
        genewire.infer("counts.tsv")
    assert "Regulators: 12 of 12 names matched" in output

    selected_edges = pd.read_table("analysis/edges.tsv").query("selected")
    assert len(selected_edges) == pytest.approx(55, abs=10)
    assert (selected_edges.regulator == "fliZ").sum() == pytest.approx(20, abs=8)
    assert "yes" not in set(selected_edges.query("regulator == 'fliZ'").in_reference)

    new_edges = pd.read_table("learned/edges.tsv").query("selected and not known")
    assert len(new_edges) == pytest.approx(80, abs=10)
    assert {("cbl", "tauB"), ("dnaA", "nrdB")} <= set(zip(new_edges.regulator, new_edges.target, strict=True))
    assert not new_edges.query("regulator == 'fliZ'").target.str.match("fl[ghi]").any()
    assert float(re.search(r"early_precision +(\S+)", output)[1]) == pytest.approx(0.7, abs=0.07)


@pytest.fixture
def public_data_mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("GENEWIRE_MIRROR", str(PUBLIC_DATA_DIRECTORY))
    monkeypatch.setenv("GENEWIRE_CACHE", str(tmp_path / "cache"))


def read_table_rows(page, heading):
    """Return the fields of each row of the page's table whose first column has this heading."""
    table = re.search(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", read_page(page), re.MULTILINE)[1]
    return [[field.strip() for field in line.split("|")[1:-1]] for line in table.splitlines()]


@pytest.mark.slow
def test_readme_ranks_the_deleted_regulator_first(frame):
    run_page("README.md", frame)
    top_row = pd.read_table("ranking/regulators.tsv").iloc[0]
    assert (top_row.regulator, top_row.direction, top_row.selected) == ("nac", "down", True)


@pytest.mark.slow
@needs_public_data
@pytest.mark.usefixtures("public_data_mirror")
def test_human_tutorial_results_match_its_text(frame):
    run_page(HUMAN_TUTORIAL_PAGE, frame)
    regulators = pd.read_table("ranking/regulators.tsv").set_index(["group", "rank"])
    for group, rank, regulator, direction, q_value, selected in read_table_rows(HUMAN_TUTORIAL_PAGE, "group"):
        row = regulators.loc[group, int(rank)]
        assert (row.regulator, row.direction, row.selected) == (regulator, direction, selected == "true")
        assert row.q_value == pytest.approx(float(q_value), rel=0.25)
    targets = pd.read_table("ranking/targets.tsv").query("regulator == 'IRF1' and group == 'IRF1'")
    assert {"GBP4", "GBP5", "ERAP2"} <= set(targets.target)

    assert pd.read_table("targets/edges.tsv").selected.sum() == pytest.approx(50, abs=10)
    candidates = pd.read_table("to_test.tsv")
    candidate_pairs = set(zip(candidates.regulator, candidates.target, strict=True))
    assert {("IRF1", "APOL3"), ("IRF1", "PARP14"), ("RELA", "IL17F")} <= candidate_pairs


@pytest.mark.slow
@needs_public_data
@pytest.mark.usefixtures("public_data_mirror")
def test_single_cell_results_match_their_page(frame):
    run_page(SINGLE_CELL_PAGE, frame)
    top_regulators = pd.read_table("cell_types/regulators.tsv").query("rank <= 3").groupby("group").regulator
    expected = [regulators for _, regulators in read_table_rows(SINGLE_CELL_PAGE, "cell type")]
    assert top_regulators.agg(", ".join).tolist() == expected
    assert anndata.read_h5ad("cell_types/activity.h5ad").n_obs == 3774

    gene_sets = [line.split("\t") for line in Path("regulons.gmt").read_text().splitlines()]
    regulons = {regulator: set(targets) for regulator, _, *targets in gene_sets}
    assert {"CD79A", "CD19"} <= regulons["PAX5"]
    assert {"LYZ", "CD14"} <= regulons["SPI1"]
    assert {"NKG7", "PRF1"} <= regulons["TBX21"]
