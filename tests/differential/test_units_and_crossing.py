"""Inferred units, crossed grouping columns, and the `regulator_off` column of a contrast."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, invoke_cli

import genewire
from genewire.core.note_kinds import NoteKind
from genewire.differential import hidden_batches
from genewire.differential.design import build_contrast_design
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions


@pytest.fixture(scope="module")
def precise():
    return pd.read_table(ROOT / "resources/precise/expression.tsv", index_col=0).T


def assign_studies(expression, seed):
    studies = pd.factorize(expression.index.str.split("__").str[0])[0]
    return np.random.default_rng(seed).permutation(np.arange(studies.max() + 1) % 2)[studies]


def infer_design(expression, by, **keywords):
    options = DataOptions(by=by, genes_in="columns", **keywords)
    dataset = load_dataset(expression, options)
    return hidden_batches.infer_units(dataset, build_contrast_design(dataset, options))


def get_partition(design, sample_names):
    return {
        frozenset(sample_names[group.rows[group.units == unit]])
        for group in design.groups
        for unit in range(group.unit_count)
    }


@pytest.mark.parametrize("seed", [0, 1, 3, 6])  # each selects edges if the samples count as independent
@pytest.mark.parametrize("declare_duplicates", [False, True])
def test_random_assignment_of_studies_selects_no_edge(precise, seed, declare_duplicates):
    replicate = list(precise.index.str.rsplit("__", n=1).str[0]) if declare_duplicates else None
    contrast = genewire.contrast(precise, by=assign_studies(precise, seed), replicate=replicate)
    assert contrast.differences.design.has_inferred_units
    assert not contrast.edges().selected.any()


def test_clusters_shared_by_the_groups_are_not_units(precise):
    assert not infer_design(precise, np.random.default_rng(0).integers(0, 2, len(precise))).has_inferred_units


@pytest.mark.parametrize("gene_count", [12, 30, 300])
def test_strong_rewiring_of_independent_samples_is_not_a_batch(gene_count):
    values = np.random.default_rng(gene_count).normal(size=(200, gene_count))
    groups = np.arange(200) % 2
    values[:, 1 : gene_count // 2] += 3 * (values[:, 0] * groups)[:, None]
    assert not infer_design(values, groups).has_inferred_units


@pytest.mark.parametrize("max_unit_count", [1000, 160])
def test_inferred_units_are_the_simulated_batches_in_any_order(monkeypatch, max_unit_count):
    monkeypatch.setattr(hidden_batches, "MAX_UNIT_COUNT", max_unit_count)
    rng = np.random.default_rng(0)
    batches = rng.permutation(np.arange(320) // 20)
    values = rng.normal(size=(16, 200))[batches] + 0.2 * rng.normal(size=(320, 200))
    expected = {frozenset(np.flatnonzero(batches == batch)) for batch in range(16)}
    assert get_partition(infer_design(values, batches % 2), np.arange(320)) == expected
    sheet = pd.DataFrame({"batch": batches})
    assert not infer_design(values, batches % 2, samples=sheet, regress_out="batch").has_inferred_units


@pytest.fixture
def factorial():
    """Return expression and a sample sheet; g0 acts in all but control T cells."""
    sheet = pd.DataFrame({"cell_type": np.repeat(["B", "T"], 200), "condition": ["ctrl", "stim"] * 200})
    values = np.random.default_rng(0).normal(size=(400, 30))
    is_active = (sheet.cell_type == "B") | (sheet.condition == "stim")
    values[:, 1:6] += 2 * (values[:, 0] * is_active.to_numpy())[:, None]
    return pd.DataFrame(values).add_prefix("g"), sheet


def test_columns_are_crossed_in_python_and_on_the_command_line(factorial, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expression, sheet = factorial
    expected = genewire.contrast(expression, by=sheet.cell_type + " / " + sheet.condition).edges()
    assert set(expected.query("selected").group) == {"T / ctrl"}
    for by in ["cell_type", "condition"], sheet:
        pd.testing.assert_frame_equal(genewire.contrast(expression, by=by, samples=sheet).edges(), expected)
    expression.join(sheet).add_prefix("s", axis=0).to_csv("x.csv", index_label="sample")
    invoke_cli("contrast", "x.csv", "--by", "cell_type", "--by", "condition", "-o", "out")
    np.testing.assert_allclose(pd.read_table("out/edges.tsv").q_value, expected.q_value, rtol=1e-4)
    assert "cell_type × condition" in Path("out/report.html").read_text(encoding="utf-8")


def test_control_value_pairs_each_group_with_its_own_control(factorial):
    expression, sheet = factorial
    edges = genewire.contrast(expression, by=sheet, control="ctrl").edges()
    assert set(zip(edges.group, edges.against, strict=True)) == {
        ("B / stim", "B / ctrl"),
        ("T / stim", "T / ctrl"),
    }
    assert set(edges.query("selected").group) == {"T / stim"}
    assert set(genewire.contrast(expression, by=sheet, control="B / ctrl").edges().against) == {"B / ctrl"}


def test_group_without_its_control_is_left_out(factorial):
    expression, sheet = factorial
    sheet.loc[(sheet.cell_type == "B") & (sheet.condition == "ctrl"), "condition"] = None
    differences = genewire.contrast(expression, by=sheet, control="ctrl").differences
    assert list(differences.groups.group) == ["T / ctrl", "T / stim"]
    assert any("counterpart for --control ctrl: B / stim" in note for note in differences.dataset.notes)


def test_control_value_in_two_columns_is_refused(factorial):
    expression, sheet = factorial
    with pytest.raises(genewire.GenewireError, match="a value of several columns"):
        genewire.contrast(expression, by=sheet.replace("B", "ctrl"), control="ctrl")


@pytest.mark.parametrize(("silent_groups", "expected"), [([1], False), ([1, 2], True)])
def test_regulator_off_requires_every_group_without_the_edge(silent_groups, expected):
    rng = np.random.default_rng(0)
    groups = np.arange(3).repeat(150)
    logs = 0.5 * rng.normal(size=(450, 80))
    logs[:, 1:7] += 2 * (logs[:, 0] * (groups == 0))[:, None]
    counts = rng.poisson(200 * np.exp(logs))
    counts[np.isin(groups, silent_groups), 0] = 0
    edges = genewire.contrast(pd.DataFrame(counts).add_prefix("g"), by=groups, regulators=["g0"]).edges()
    assert set(edges.query("selected and group == '0'").regulator_off) == {expected}


@pytest.mark.parametrize(
    ("mean_count", "has_donors", "expected"), [(1, False, True), (1, True, False), (200, False, False)]
)
def test_cells_without_donors_get_a_note(mean_count, has_donors, expected):
    rates = mean_count * np.geomspace(0.3, 5, 60)
    counts = pd.DataFrame(np.random.default_rng(0).poisson(rates, (240, 60))).add_prefix("gene")
    donors = np.arange(240) // 30 if has_donors else None
    design = infer_design(counts, np.arange(240) // 120, replicate=donors)
    assert (NoteKind.DONORS_UNDECLARED in [note.kind for note in design.notes]) == expected
