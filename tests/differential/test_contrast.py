"""The power, the false positive rate and the input errors of a contrast."""

import anndata
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse

import genewire
from genewire.cli import main
from genewire.validation.rewiring import DESIGNS, simulate_groups


def find_selected_edges(expression, **options):
    return genewire.contrast(expression, **options).edges().query("selected")


def test_command_line_output_equals_python_result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expression, options, targets = simulate_groups(DESIGNS["other means"], 0, is_rewired=True)
    expression.to_csv("expression.tsv", sep="\t")
    options["samples"].to_csv("sheet.csv")
    arguments = "contrast expression.tsv --samples sheet.csv --by group -o out"
    result = CliRunner().invoke(main, arguments.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    written = pd.read_csv("out/edges.tsv", sep="\t")
    expected = genewire.contrast(expression, by=options["samples"].group)
    columns = ["regulator", "target", "group", "q_value", "selected", "strength", "strength_in_group0"]
    pd.testing.assert_frame_equal(written[columns], expected.edges()[columns], check_dtype=False)
    selected_edges = written[written.selected]
    assert set(selected_edges.regulator) == {"TF00"} and set(selected_edges.group) == {"group1"}
    assert len(targets) / 2 < len(selected_edges) and set(selected_edges.target) <= set(targets)
    assert repr(expected) in result.output
    first_group = expression[options["samples"].group == "group0"]
    assert selected_edges.strength_in_group0.to_numpy() == pytest.approx(
        first_group[selected_edges.target].corrwith(first_group.TF00), abs=1e-5
    )


SMALL_DESIGNS = [name for name, design in DESIGNS.items() if sum(design.sizes) <= 600]


@pytest.mark.slow
def test_unchanged_networks_rarely_select_an_edge():
    runs = [
        simulate_groups(DESIGNS[name], 7000 + seed, is_rewired=False)
        for seed, name in enumerate(SMALL_DESIGNS)
    ]
    assert sum(
        len(find_selected_edges(expression, **options)) > 0 for expression, options, _ in runs
    ) <= 0.1 * len(runs)


@pytest.mark.parametrize("design", ["five groups", "triplicates", "counts, gene deleted"])
def test_inactivated_regulator_loses_most_targets_in_its_group(design):
    expression, options, targets = simulate_groups(DESIGNS[design], 1, is_rewired=True)
    selected_edges = find_selected_edges(expression, **options)
    last_group = options["samples"].group.iloc[-1]
    is_correct = (
        (selected_edges.regulator == "TF00")
        & selected_edges.target.isin(targets)
        & (selected_edges.group == last_group)
    )
    assert is_correct.sum() > len(targets) / 2 and is_correct.mean() > 0.85


def test_outlying_donor_is_not_a_group_difference():
    rng = np.random.default_rng(0)
    donors = np.arange(8).repeat(400)
    values = rng.normal(size=(3200, 30))
    values[:, 1:9] += np.where(donors == 7, -4, 1)[:, None] * values[:, :1]
    sheet = pd.DataFrame({"group": donors // 4, "donor": [f"d{donor}" for donor in donors]})
    options = {"by": "group", "samples": sheet, "regulators": ["g0"]}
    expression = pd.DataFrame(values).add_prefix("g")
    assert len(find_selected_edges(expression, **options)) == 8
    assert find_selected_edges(expression, **options, replicate="donor").empty


def test_genes_detected_in_one_cell_give_no_edge():
    counts = np.random.default_rng(0).poisson(np.linspace(0.05, 3, 200), (3150, 200))
    counts[:150, :30] = np.eye(150, 1)
    expression = pd.DataFrame(counts).add_prefix("g")
    assert find_selected_edges(
        expression, by=["few"] * 150 + ["many"] * 3000, regulators=["g0", "g100"]
    ).empty


def test_result_is_invariant_to_order_and_affine_scaling():
    expression, options, _ = simulate_groups(DESIGNS["two like groups"], 2, is_rewired=True)
    transformed = (3 * expression + 1).sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    pd.testing.assert_frame_equal(
        find_selected_edges(transformed, **options), find_selected_edges(expression, **options), rtol=1e-3
    )


@pytest.mark.slow
def test_sparse_and_dense_input_select_the_same_edges():
    expression, options, targets = simulate_groups(DESIGNS["cells"], 0, is_rewired=True)
    cells = anndata.AnnData(
        sparse.csr_matrix(expression), options["samples"], pd.DataFrame(index=expression.columns)
    )
    sparse_targets = set(find_selected_edges(cells, by="group", regulators=options["regulators"]).target)
    assert (
        sparse_targets == set(find_selected_edges(expression, **options).target)
        and len(sparse_targets) > len(targets) / 2
    )


def test_every_group_is_compared_with_the_control():
    expression, options, _ = simulate_groups(DESIGNS["five groups"], 0, is_rewired=True)
    edges = genewire.contrast(expression, **options, control="group4").edges()
    assert set(edges.against) == {"group4"}
    assert edges.query("selected and group == 'group0'").change.isin(["gained", "stronger"]).mean() > 0.8


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["a"] * 40, {}, "1 different value"),
        (["a"] * 34 + ["b"] * 6, {}, r"too small to compare: b \(6 samples\). A group needs at least 10"),
        (["a", "b"] * 20, {"control": "c"}, "--control c is not a value"),
        (["a"] * 20 + ["b"] * 20, {"replicate": np.repeat(list("wxyz"), 10)}, "at least 3 units"),
    ],
)
def test_untestable_designs_raise_errors(labels, options, message):
    with pytest.raises(genewire.GenewireError, match=message):
        genewire.contrast(np.random.default_rng(0).normal(size=(40, 8)), by=labels, **options)


def test_small_group_is_dropped_with_a_note():
    labels = ["a"] * 20 + ["b"] * 20 + ["c"] * 3
    result = genewire.contrast(np.random.default_rng(0).normal(size=(43, 8)), by=labels).differences
    assert list(result.groups.group) == ["a", "b"]
    assert any("too small to compare: c (3 samples)" in note for note in result.dataset.notes)
