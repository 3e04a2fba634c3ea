"""`rank_regulators` on simulated counts in which one regulator's targets change."""

import pickle

import anndata
import numpy as np
import pandas as pd
import pytest
from helpers import invoke_cli
from organism_mirror import FACTORS, GENES, get_targets
from scipy import sparse

import genewire
from genewire import GenewireError
from genewire.core.note_kinds import NoteKind
from genewire.differential.ranking.design import build_ranking_design
from genewire.differential.ranking.options import RankingOptions
from genewire.differential.ranking.pooled_expression import PooledExpression
from genewire.differential.ranking.run import load_ranking_dataset
from genewire.differential.ranking.tables import compute_specificities
from genewire.preprocessing.options import DataOptions

NETWORK = pd.DataFrame(
    [(factor, target, 1) for index, factor in enumerate(FACTORS) for target in get_targets(index)],
    columns=["regulator", "target", "sign"],
)
GROUPS = ["wt"] * 3 + ["ko"] * 3


def simulate_counts(activity, mean=300, noise=0.1, seed=0):
    """Return samples × genes. IRF1 and its targets follow the log2 `activity`, and each regulon has noise."""
    rng = np.random.default_rng(seed)
    activities = noise * rng.normal(size=(len(activity), len(FACTORS)))
    activities[:, 0] += activity
    levels = np.hstack([activities, activities.repeat(len(get_targets(0)), axis=1)])
    counts = rng.poisson(mean * rng.uniform(0.5, 2, len(GENES)) * 2**levels)
    return pd.DataFrame(counts, [f"s{index}" for index in range(len(activity))], GENES)


def simulate_cells(donor_count):
    """Return cells of two types and two conditions. Only stimulated B cells have a raised IRF1 activity."""
    columns = {"donor": [f"d{index}" for index in range(donor_count)], "kind": ["B", "T"]}
    sheet = pd.MultiIndex.from_product(
        [*columns.values(), ["ctrl", "stim"], range(25)], names=[*columns, "condition", "number"]
    ).to_frame(index=False)
    counts = simulate_counts(2.0 * ((sheet.kind == "B") & (sheet.condition == "stim")).to_numpy(), mean=0.5)
    sheet = sheet.drop(columns="number").set_axis(counts.index)
    return anndata.AnnData(sparse.csr_matrix(counts.to_numpy(np.float32)), sheet, pd.DataFrame(index=GENES))


def rank(counts, by, **options):
    return genewire.rank_regulators(counts, by, **{"network": NETWORK, **options})


def list_note_kinds(ranking):
    return [note.kind for note in ranking.result.notes]


@pytest.mark.parametrize(
    "source",
    [{}, {"organism": "human"}, {"organism": "human", "network": None}],
    ids=["network", "both", "organism"],
)
def test_the_knocked_out_regulator_leads_with_its_targets(organism_mirror, source):
    ranking = rank(simulate_counts(np.repeat([0, -2], 3)), GROUPS, control="wt", **source)
    best = ranking.regulators().iloc[0]
    assert (best.regulator, best.group, best.direction, best.selected) == ("IRF1", "ko", "down", True)
    assert best.log2_fold_change == pytest.approx(-2, abs=0.4)
    targets = ranking.targets().query("regulator == 'IRF1'").head(10)
    assert set(targets.target) <= set(get_targets(0))
    assert targets.log2_fold_change.to_numpy() == pytest.approx(-2, abs=0.5)
    assert repr(pickle.loads(pickle.dumps(ranking))) == repr(ranking)


def test_inferred_regulons_do_not_depend_on_the_labels():
    counts = simulate_counts(np.repeat([0, 2], 20), noise=0.3)
    rankings = [
        rank(counts, labels, control="a", network=None, regulators=FACTORS)
        for labels in (np.repeat(["a", "b"], 20), np.tile(["a", "b"], 20))
    ]
    assert (rankings[0].result.weights != rankings[1].result.weights).nnz == 0
    assert rankings[0].regulators().iloc[0][["regulator", "selected"]].tolist() == ["IRF1", True]
    assert set(rankings[0].targets().evidence) == {"inferred"}


def test_regulons_are_not_inferred_from_six_samples():
    with pytest.raises(GenewireError, match=r"at least 12 samples, and there are 6; .*--organism"):
        rank(simulate_counts(np.repeat([0, 2], 3)), GROUPS, control="wt", network=None)


def test_correlated_targets_without_a_difference_are_rarely_selected():
    tables = [
        rank(simulate_counts(np.zeros(6), noise=0.5, seed=seed), GROUPS, control="wt").regulators()
        for seed in range(30)
    ]
    assert sum(table.effect.abs().max() > 4 for table in tables) > 25  # ULM alone would select
    assert sum(table.selected.any() for table in tables) <= 3


@pytest.mark.parametrize("option", ["replicate", "regress_out"])
def test_blocking_on_donors_reveals_a_small_effect(option):
    donors = [f"d{index}" for index in range(4)] * 2
    activity = np.tile([-2, -1, 1, 2], 2) + np.repeat([0, 0.8], 4)
    counts = simulate_counts(activity, noise=0.03).assign(donor=donors)
    labels = np.repeat(["wt", "ko"], 4)
    for options, expected in ({}, False), ({option: "donor"}, True):
        table = rank(counts, labels, control="wt", **options).regulators().set_index("regulator")
        assert table.selected["IRF1"] == expected


@pytest.mark.parametrize("size", [1, 2])
def test_fewer_than_three_replicates_give_ranks_only(size):
    counts = simulate_counts(np.repeat([0, 2, 2], size))
    ranking = rank(counts, np.repeat(["a", "b", "c"], size), control="a")
    table = ranking.regulators()
    assert table[table["rank"] == 1].regulator.tolist() == ["IRF1", "IRF1"]
    assert table.q_value.isna().all()
    assert NoteKind.RANKS_DESCRIPTIVE in list_note_kinds(ranking)


@pytest.mark.parametrize(("donor_count", "replicate"), [(4, "donor"), (2, "donor"), (4, None)])
def test_cells_are_tested_within_types_only_with_three_donors(donor_count, replicate):
    table = rank(
        simulate_cells(donor_count), "condition", control="ctrl", within="kind", replicate=replicate
    ).regulators()
    assert table.iloc[0][["regulator", "group", "within"]].tolist() == ["IRF1", "B / stim", "B"]
    is_tested = donor_count > 2 and replicate is not None
    assert table.q_value.notna().all() if is_tested else table.q_value.isna().all()
    assert set(table[table.selected].group) == ({"B / stim"} if is_tested else set())


def test_crossed_columns_give_each_group_its_own_control():
    table = rank(simulate_cells(3), ["kind", "condition"], control="ctrl", replicate="donor").regulators()
    assert set(zip(table.group, table.against, strict=True)) == {
        ("B / stim", "B / ctrl"),
        ("T / stim", "T / ctrl"),
    }


def test_pools_hold_the_sums_of_the_counts():
    cells = simulate_cells(3)
    options = DataOptions(by="kind", replicate="donor")
    dataset = load_ranking_dataset(cells, options, RankingOptions())
    pooled = PooledExpression.from_dataset(dataset, build_ranking_design(dataset, options, RankingOptions()))
    expected = cells.to_df().groupby([cells.obs.kind, cells.obs.donor]).sum()[list(dataset.genes)]
    np.testing.assert_allclose(pooled.sums, expected, rtol=1e-4)


def test_numbers_test_a_trend_unless_they_number_clusters():
    numbers = np.repeat([0, 1, 2, 3], 3)
    counts = simulate_counts(numbers / 2)
    ranking = rank(counts.assign(day=numbers), "day")
    best = ranking.regulators().iloc[0]
    assert (best.regulator, best.against, best.direction, best.selected) == ("IRF1", "trend", "up", True)
    assert best.log2_fold_change == pytest.approx(1.5, abs=0.4)
    assert "day" not in ranking.result.dataset.genes
    ranking = rank(counts.assign(leiden=numbers), "leiden")
    assert ranking.regulators().group.unique().tolist() == ["0", "1", "2", "3"]
    assert NoteKind.NUMBERS_AS_GROUPS in list_note_kinds(ranking)
    assert rank(counts.assign(leiden=numbers), "leiden", trend="yes").result.is_trend


@pytest.mark.parametrize(
    ("labels", "expected_values"),
    [
        (["0,5", "1", "1,5"], [0.5, 1, 1.5]),
        (["1_1", "1_2", "2_1"], []),
        (["100", "1,000", "10,000"], []),
    ],
)
def test_only_unambiguous_numbers_are_a_trend(labels, expected_values):
    result = rank(simulate_counts(np.repeat([0, 1, 2], 3)), np.repeat(labels, 3)).result
    assert result.units.trend_value.dropna().unique().tolist() == expected_values


def test_scores_do_not_depend_on_the_name_of_the_control():
    cells = simulate_cells(donor_count=1)
    expected = rank(cells, "condition", control="ctrl").regulators()
    cells.obs["condition"] = cells.obs.condition.replace("ctrl", "rest")
    actual = rank(cells, "condition", control="rest").regulators()
    np.testing.assert_allclose(actual.score, expected.score, rtol=1e-4)


@pytest.mark.parametrize("replicate", ["donor", None])
def test_pseudotime_of_cells(replicate):
    pseudotime = np.random.default_rng(0).uniform(size=400)
    counts = simulate_counts(3 * pseudotime, mean=0.5)
    counts = counts.assign(pseudotime=pseudotime, donor=list("abcd") * 100)
    best = rank(counts, "pseudotime", replicate=replicate).regulators().iloc[0]
    assert (best.regulator, best.direction, best.selected) == ("IRF1", "up", replicate is not None)


def test_a_top_regulator_without_reads_is_marked():
    ranking = rank(simulate_counts(np.repeat([0, 2], 3)).assign(IRF1=0), GROUPS, control="wt")
    assert ranking.regulators().expressed.tolist()[:2] == [False, True]
    assert "IRF1 (not expressed)" in repr(ranking)
    assert NoteKind.TOP_REGULATORS_UNEXPRESSED in list_note_kinds(ranking)


@pytest.mark.parametrize("ddof", [0, 1])
def test_z_scores_have_no_fold_changes_but_centered_logarithms_do(ddof):
    logarithms = np.log2(simulate_counts(np.repeat([0, 2], 3)))
    centered = logarithms - logarithms.mean()
    ranking = rank(centered, GROUPS, control="wt")
    assert ranking.regulators().log2_fold_change[0] == pytest.approx(2, abs=0.3)
    assert NoteKind.VALUES_STANDARDIZED not in list_note_kinds(ranking)

    ranking = rank((centered / centered.std(ddof=ddof)).round(2), GROUPS, control="wt")
    assert ranking.regulators().regulator[0] == "IRF1"
    assert ranking.regulators()[["log2_fold_change", "mean_expression"]].isna().all(axis=None)
    assert ranking.targets().log2_fold_change.isna().all()
    assert NoteKind.VALUES_STANDARDIZED in list_note_kinds(ranking)


def test_linear_values_are_compared_as_logarithms():
    counts = simulate_counts(np.repeat([0, 1], 3))
    ranking = rank(counts / 3.7, GROUPS, control="wt")
    assert ranking.regulators().log2_fold_change[0] == pytest.approx(1, abs=0.3)
    assert NoteKind.VALUES_LOGGED in list_note_kinds(ranking)


@pytest.mark.parametrize(
    ("mean", "replicate", "is_tested"), [(0.4, None, False), (0.4, "library", True), (5, None, True)]
)
def test_a_few_dozen_cells_are_not_replicates(mean, replicate, is_tested):
    counts = 10 * simulate_counts(np.repeat([0, 2], 20), mean)
    options = {"replicate": replicate and counts.index.to_series(), "counts": "normalize"}
    table = genewire.rank_regulators(
        counts, np.repeat(["a", "b"], 20), control="a", network=NETWORK, **options
    ).regulators()
    assert table.q_value.notna().any() == is_tested


def test_specificity_compares_effects_in_one_direction():
    effects = np.array([[4.0, -2, 0], [1, 5, 0], [-9, -2, 0]])
    assert compute_specificities(effects).tolist() == [[0.75, 0, 0], [0, 1, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"control": "untreated"}, "--control untreated is not a value of group"),
        ({"regress_out": "batch"}, "confounded with --regress-out batch"),
        ({"within": "batch"}, "inside one value of --within"),
        ({"by": ["a"] * 6}, "1 different value"),
        ({"exclude_groups": "het"}, "--exclude-group het is not a value of --by"),
        ({"by": None}, "--by is required"),
        ({"trend": "yes"}, "needs one column of finite numbers"),
        ({"signature": GENES}, "cannot be combined with expression data and --by"),
    ],
)
def test_unusable_designs_raise(options, message):
    counts = simulate_counts(np.zeros(6)).assign(batch=list("xxxyyy"))
    with pytest.raises(GenewireError, match=message):
        rank(counts, **{"by": GROUPS, **options})


@pytest.mark.parametrize("form", ["series", "column", "obs", "sheet", "sheet frame", "longer series", "drop"])
def test_a_group_without_samples_raises_unless_it_is_excluded(form, tmp_path):
    counts = simulate_counts(np.repeat([0, 2, 0], 3))
    labels = pd.Series([*GROUPS, *["rare"] * 3], counts.index, "category", "genotype")
    labels.to_csv(tmp_path / "sheet.csv")
    subset = counts[:6]
    data, by, options = {
        "series": (subset, labels[:6], {}),
        "column": (subset.assign(genotype=labels[:6]), "genotype", {}),
        "obs": (anndata.AnnData(subset, labels[:6].to_frame()), "genotype", {}),
        "sheet": (subset, "genotype", {"samples": tmp_path / "sheet.csv"}),
        "sheet frame": (subset, "Genotype", {"samples": labels[:6].to_frame()}),
        "longer series": (subset, labels.astype(str), {}),
        "drop": (counts.assign(genotype=labels.astype(str)), "genotype", {"drop": counts.index[6:]}),
    }[form]
    with pytest.raises(GenewireError, match=r"rare has no samples .* --exclude-group rare"):
        rank(data, by, control="wt", **options)
    assert set(rank(data, by, control="wt", exclude_groups="rare", **options).regulators().group) == {"ko"}


def test_a_group_that_pooling_empties_raises_but_a_rare_stratum_is_noted():
    cells = simulate_cells(3)
    cells.obs["condition"] = ["rare"] * 3 + cells.obs.condition.tolist()[3:]
    options = {"control": "ctrl", "within": "kind", "replicate": "donor"}
    with pytest.raises(GenewireError, match="rare has no samples after pooling"):
        rank(cells, "condition", **options)
    cells = cells[(cells.obs.kind == "B") | (cells.obs.condition == "ctrl")].copy()
    result = rank(cells, "condition", exclude_groups="rare", **options).result
    assert [comparison.group for comparison in result.comparisons] == ["B / stim"]
    [note] = [note for note in result.notes if note.kind is NoteKind.GROUPS_WITHOUT_BASELINE]
    assert note.fields["groups"] == "T / stim"


def test_a_crossed_group_without_its_control_raises():
    counts = simulate_counts(np.zeros(9)).assign(strain=list("aaaaaabbb"), genotype=[*GROUPS, *["ko"] * 3])
    with pytest.raises(GenewireError, match="b / ko has no samples of --control wt"):
        rank(counts, ["strain", "genotype"], control="wt")


@pytest.mark.parametrize(
    ("column", "fields", "replicate", "is_confounded"),
    [
        ("batch", "xxxyyy", None, True),
        ("Seq_Lane", "xxwyyz", None, True),
        ("batch", "xxxyyy", list("abcabc"), True),
        ("batch", "xyxyxy", None, False),
        ("batch", "xxxyyy", "batch", False),
        ("Run", "uvwxyz", None, False),
        ("batch", GROUPS, None, False),
        ("SequencingRun", "xxxyyy", None, True),
        ("run_date", "xxxyyy", None, True),
        ("plate_coating", "xxxyyy", None, False),
        ("batch_corrected_cluster", "xxxyyy", None, False),
        ("template", "xxxyyy", None, False),
        ("platelets", "xxxyyy", None, False),
        ("donor", "aabccd", "donor", False),
    ],
)
def test_only_a_batch_that_determines_the_group_raises(column, fields, replicate, is_confounded):
    counts = simulate_counts(np.repeat([0, 2], 3)).assign(**{column: list(fields)})
    if is_confounded:
        with pytest.raises(GenewireError, match=f"ko against wt is confounded with the column {column}"):
            rank(counts, GROUPS, control="wt", replicate=replicate)
    ranking = rank(counts, GROUPS, control="wt", replicate=replicate, allow_confounding=is_confounded)
    assert ranking.regulators().regulator[0] == "IRF1"
    assert (NoteKind.BATCH_CONFOUNDED in list_note_kinds(ranking)) == is_confounded


def test_targets_that_change_in_both_directions_do_not_lead(organism_mirror):
    statistics = pd.Series(np.random.default_rng(0).normal(size=len(GENES)), GENES)
    statistics[get_targets(0)] = np.resize([9, -9], len(get_targets(0)))
    statistics[get_targets(1)[::2]] = 5
    table = genewire.rank_regulators(signature=statistics, organism="human").regulators()
    assert table.iloc[0][["regulator", "direction"]].tolist() == ["RELA", "up"]
    assert set(table.direction[table.effect.abs() < 2]) == {""}


def test_own_genes_are_found_in_any_spelling(organism_mirror):
    counts = simulate_counts(np.repeat([0, -2], 3)).rename(columns={"IRF1": "irf1"})
    best = rank(counts, GROUPS, control="wt", organism="human", network=None).regulators().iloc[0]
    assert best.log2_fold_change == pytest.approx(-2, abs=0.4)


def test_a_signature_with_mean_counts_marks_unexpressed_regulators():
    table = pd.DataFrame({"baseMean": 63.0, "stat": np.random.default_rng(0).normal(size=len(GENES))}, GENES)
    table.loc[get_targets(0), "stat"] += 4
    table.loc["IRF1"] = [0, np.nan]
    ranking = genewire.rank_regulators(signature=table, network=NETWORK)
    assert ranking.regulators().expressed.tolist()[:2] == [False, True]
    assert ranking.regulators().mean_expression.tolist()[:2] == [0, 6]
    assert "IRF1 (not expressed)" in repr(ranking)


def test_a_signature_gets_ranks_and_no_q_values(organism_mirror):
    statistics = pd.Series(np.random.default_rng(0).normal(size=len(GENES)), GENES)
    statistics[get_targets(1)] -= 4
    table = genewire.rank_regulators(signature=statistics, organism="human").regulators()
    assert table.iloc[0][["regulator", "direction"]].tolist() == ["RELA", "down"]
    assert table.q_value.isna().all()
    assert not table.selected.any()


def test_the_command_writes_the_tables_and_protects_other_files(tmp_path):
    counts = simulate_counts(np.repeat([0, -2], 3))
    counts.assign(genotype=GROUPS).to_csv(tmp_path / "counts.csv")
    NETWORK.to_csv(tmp_path / "network.csv", index=False)
    arguments = ["rank-regulators", tmp_path / "counts.csv", "--by", "genotype", "--control", "wt"]
    arguments += [
        "--network",
        tmp_path / "network.csv",
        "-o",
        tmp_path / "out",
        "--h5ad",
    ]
    invoke_cli(*arguments)
    expected = rank(counts, GROUPS, control="wt").regulators()
    table = pd.read_table(tmp_path / "out/regulators.tsv")
    assert table.regulator.tolist() == expected.regulator.tolist()
    assert table.q_value.to_numpy() == pytest.approx(expected.q_value.to_numpy(), rel=0.01)
    assert anndata.read_h5ad(tmp_path / "out/activity.h5ad").n_obs == 6
    (tmp_path / "out/targets.tsv").write_text("edited")
    assert "has been edited" in invoke_cli(*arguments, exit_code=1).output


def test_the_anndata_keeps_the_embeddings():
    cells = simulate_cells(3)
    cells.obsm["X_umap"] = np.random.default_rng(0).normal(size=(cells.n_obs, 2))
    np.testing.assert_array_equal(rank(cells, "kind").to_anndata().obsm["X_umap"], cells.obsm["X_umap"])
