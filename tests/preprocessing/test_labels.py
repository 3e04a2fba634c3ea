"""Perturbation labels: their grammar, their roles, the options that resolve them, and their directions."""

import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import make_plan

import genewire
from genewire.cli import main
from genewire.io import store
from genewire.pipeline.plan.parsing import parse_dataset_cached
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.directions import infer_directions
from genewire.preprocessing.label_column import resolve_labels
from genewire.preprocessing.label_roles import normalize_label
from genewire.preprocessing.matching import GeneMatcher
from genewire.preprocessing.options import DataOptions

MEASURED_GENES = ["STAT1", "RELA", "NKX2-1", "HLA-A", "C1orf43", "CTR9", "WT1"]
UNMEASURED_GENES = ["GATA1", "APOE", "NKX6-1", "HLA-DRA", "C9orf72", "GATA3-AS1", "PRKD1", "RNASE1", "STIM1"]
HUMAN_GENES = [*MEASURED_GENES, "IRF1", "SPI1", "MYC", "CTRL", "NKX2-5", "C3", "TBCE", "TBCE-1", "GATA3"]
MOUSE_GENES = ["Stat1", "Irf1", "Rela", "Ctrl", "Wt1", "Nanog", "Nkx2-5", "Tpr", "Apc", "Apcs"]
E_COLI_GENES = ["lexA", "crp", "fnr", "lacZ", "rep", "flhC", "flhD"]
BASE_LABELS = ["non-targeting", "SPI1"]
DIRECTION_SUFFIXES = {-1: "-", 0: "", 1: "+"}


def resolve_to_text(labels, genes=HUMAN_GENES, **options):
    """Return each label's role, or its genes, each with - or + if a direction is stated."""
    sample_counts = dict.fromkeys(map(normalize_label, labels), 50)
    meanings = resolve_labels(
        sample_counts, GeneMatcher(genes), [], DataOptions(perturbed="label", **options)
    )
    return [
        " ".join(gene + DIRECTION_SUFFIXES[direction] for gene, direction in meaning.genes.items())
        or meaning.role
        for meaning in (meanings[normalize_label(label)] for label in labels)
    ]


def simulate_experiment(labels, shifts, seed=0):
    """Return samples × genes, in which each key of `shifts` moves its own gene and lowers two targets."""
    genes = ["STAT1", "IRF1", "SPI1", *(f"ZNF{number}" for number in range(20))]
    values = np.random.default_rng(seed).normal(8, 0.1, (len(labels), len(genes)))
    frame = pd.DataFrame(values, [f"sample{row}" for row in range(len(labels))], genes)
    for index, (gene, shift) in enumerate(shifts.items()):
        rows = [gene in str(label) for label in labels]
        frame.loc[rows, [f"ZNF{2 * index}", f"ZNF{2 * index + 1}"]] -= 2
        if gene in genes:
            frame.loc[rows, gene] += shift
    return frame


SPELLINGS = {
    "{0}": "{0} sg{0} sg{0}_2 sg-{0} {0}-1 {0}_2 {0}.1 {0}#2 {0}g2 {0}_sgRNA1 {0}_grna1 {0}_guide_1 {0}-sg3 "
    "{0}_rep1 {0}+ctrl ctrl+{0} {0}-1|{0}-2 {0}-1|Non-Targeting-5 p_sg{0}_2 m_{0}_3 {0}_pDS255 Donor_1_{0} "
    "{0}_+_191878966.23-P1|{0}_-_191878970.23-P1P2 8412_{0}_P1P2_ENSG00000115415 Tcrlibrary_{0}_2 "
    "{0}_NegCtrl0__{0}_NegCtrl0 {0}_TSS {0}_B",
    "{0}-": "{0}_KO {0}-KO {0}_KO_rep1 {0}_KO2 {0}_kd KO_{0} si{0} sh{0}-2 "
    "si-{0} {0}_sh1 Δ{0} {0}Δ {0}-/- {0}+/-",
    "{0}+": "{0}_OE {0}-oe OE-{0} {0}_CRISPRa_g1",
}


@pytest.mark.parametrize("gene", [*MEASURED_GENES, *UNMEASURED_GENES])
def test_spellings_resolve_to_the_gene(gene):
    for expected, templates in SPELLINGS.items():
        for label in templates.format(gene).split():
            assert resolve_to_text([label, *BASE_LABELS])[0] == expected.format(gene), label


CONTROL_LABELS = (
    "WT|wild type|Control|ctrl|Ctrl_2|CTRL00717|NTg4|sgNT|siNC|shCtrl|siControl|NEG_CTRL-1|NTC_sgRNA1|"
    "AAVS1_4|LacZ|mCherry|Negative|Non-Targeting|non-targeting_00026|INTERGENIC100200|p_INTERGENIC393453|"
    "NO_SITE_1|eGFPg1|m_MouseNTC_100_A_67005|ONE_NON-GENE_SITE_12|63(mod)_pBA580|Gal4-4(mod)_pBA582|"
    "3x_neg_ctrl_pMJ144-1|WT-1|NegCtrl0_NegCtrl0__NegCtrl0_NegCtrl0|scrambled|empty vector|Safe-harbor|"
    "sgRosa26|Stat1+/+|0|False|ＷＴ|non–targeting|NA|"
)


@pytest.mark.parametrize("label", CONTROL_LABELS.split("|"))
def test_control_names_are_recognized(label):
    assert resolve_to_text([label, "STAT1"]) == ["control", "STAT1"]


@pytest.mark.parametrize(
    ("genes", "expected"),
    [
        (HUMAN_GENES, {"WT1": "control", "WT2": "control", "WT1_KO": "WT1-", "sgWT1": "WT1"}),
        (HUMAN_GENES, {"WT1_1": "WT1", "WT1_2": "WT1", "WT_1": "control"}),
        (["STAT1", "MYC"], {"WT1": "WT1", "CTR9": "CTR9", "NT1": "control"}),
        (HUMAN_GENES, {"CTRL": "control", "STAT1": "STAT1"}),
        (
            MOUSE_GENES,
            {"Ctrl": "control", "Atg5": "Atg5", "Eif4g1": "Eif4g1", "Esrrb": "Esrrb", "STAT1": "Stat1"},
        ),
        (MOUSE_GENES, {"NT": "control", "Stat1": "Stat1", "Tprg1": "Tprg1", "Abcg2": "Abcg2"}),
        (MOUSE_GENES, {"NTg1": "control", "Apcsg1": "Apcs", "Relag1": "Rela", "Atg5g1": "Atg5"}),
        (MOUSE_GENES, {"NTg1": "control", "Gata1g1": "Gata1", "Gata1g2": "Gata1", "Nkx2-1g1": "Nkx2-1"}),
        (
            HUMAN_GENES,
            {"WT": "control", "RELAKO": "RELA-", "GATA1KO": "GATA1-", "RELBKO": "RELB-", "MYCOE": "MYC+"},
        ),
        (HUMAN_GENES, {"NT": "control", "TBCE-1": "TBCE", "TBCE-2": "TBCE", "IRF-1": "IRF1"}),
        (HUMAN_GENES, {"NT": "control", "NKX2-1": "NKX2-1", "NKX2-2": "NKX2-2", "NKX2-5": "NKX2-5"}),
        (HUMAN_GENES, {"NT": "control", "GATA1": "GATA1", "STAT1_GATA1": "GATA1 STAT1", "STAT1_C3": "STAT1"}),
        (HUMAN_GENES, {"NT": "control", "STAT1_KO+MYC_OE": "MYC+ STAT1-", "STAT1-1|IRF1-2": "IRF1 STAT1"}),
        (HUMAN_GENES, {"K562_NT": "control", "K562_STAT1": "STAT1", "K562_GATA1": "GATA1"}),
        (HUMAN_GENES, {"NT": "control", "STAT1 KO": "STAT1-", "STAT1 NP": "excluded", "Doublet": "excluded"}),
        (
            HUMAN_GENES,
            {"NT": "control", "MYC": "MYC", **dict.fromkeys(["Negative", "unassigned", "*"], "excluded")},
        ),
        (
            E_COLI_GENES,
            {"WT": "control", "ΔlacZ": "lacZ-", "rep": "rep", "crp_rep1": "crp", "FlhDC": "flhC flhD"},
        ),
        (
            E_COLI_GENES,
            {"": "control", "ΔlexA Δcrp": "crp- lexA-", "crp_fnr": "crp fnr", "araB": "araB", "LEXA": "lexA"},
        ),
        (E_COLI_GENES, {"crp": "control", "crp+lexA": "lexA"}),
        (["G1", "G2", "G3"], {"": "control", "G1_G2": "G1 G2", "G3_g1": "G3", "G4": "G4", "G1_KO": "G1-"}),
        (["1", "2", "7157"], {"WT": "control", "7157_1": "7157", "2": "2"}),
        (["daf-2", "lin-4"], {"WT": "control", "daf-16": "daf-16", "skn-1": "skn-1", "daf-2_1": "daf-2"}),
        (["YAL005C", "YAL018C"], {"WT": "control", "YDR079C-A": "YDR079C-A", "YAL005C": "YAL005C"}),
        (["ENSG00000115415", "ENSG00000125347"], {"WT": "control", "ENSG00000115415_OE": "ENSG00000115415+"}),
        (["Su(H)", "p44/42"], {"WT": "control", "Su(H)_RNAi": "Su(H)-", "p44/42": "p44/42"}),
    ],
)
def test_labels_are_resolved_in_the_context_of_their_column(genes, expected):
    assert dict(zip(expected, resolve_to_text(list(expected), genes), strict=True)) == expected
    assert resolve_to_text(list(expected)[::-1], genes) == list(expected.values())[::-1]


@pytest.mark.parametrize(
    ("genes", "labels", "unresolved"),
    [
        (
            HUMAN_GENES,
            ["NT", "STAT1"],
            ["CTRL", "STAT1_LPS", "STAT1_WT", "STAT1_ctrl", "KO", "Treated", "no such gene"],
        ),
        (
            HUMAN_GENES,
            ["NT", "MYC"],
            ["PosCtrl1", "sample1", "Unsorted", "STAT1_KO_IRF1_OE", "MYC_KO+MYC_OE"],
        ),
        (HUMAN_GENES, ["STAT1", "IRF1", "MYC"], ["WT1"]),
        (HUMAN_GENES, ["STAT1", "IRF1", "MYC"], ["sgOR2W1_1", "sgOR2W1_2"]),
        (E_COLI_GENES, ["WT", "crp"], ["lacZ"]),
    ],
)
def test_one_error_lists_all_unresolved_labels_with_resolving_options(genes, labels, unresolved):
    with pytest.raises(genewire.GenewireError) as error:
        resolve_to_text([*labels, *unresolved], genes)
    lines = str(error.value).splitlines()[1:-1]
    assert len(lines) == len(unresolved)
    keywords = {"--control": "control_labels", "--exclude-label": "exclude_labels", "--keep": "keep"}
    for label, line in zip(sorted(unresolved), lines, strict=True):
        assert line.startswith(f"  {label!r} (50 samples): ")
        for choice in line.partition(". Pass ")[2].split(" or "):
            flag, *arguments = shlex.split(choice)
            role = resolve_to_text([label, *labels], genes, **{keywords[flag]: arguments[::2]})[0]
            assert (role == "control", role == "excluded") == (flag == "--control", flag == "--exclude-label")


def test_options_match_a_label_a_name_in_it_or_a_wildcard():
    labels = ["sgOR2W1_1", "OR2W1+STAT1", "OR5K1", "OR5K1+IRF1", "MYC-1", "MYC-2|IRF1-1", "IRF1_low", "NA"]
    roles = resolve_to_text(labels, control_labels=["OR2W1", "or5*"], exclude_labels=["MYC", "*_low"])
    assert roles == ["control", "STAT1", "control", "IRF1", *["excluded"] * 4]
    assert resolve_to_text(["NT", "", "MYC"], control_labels="") == ["control", "control", "MYC"]
    assert resolve_to_text(["NT", "CTRL_1", "WT_2"], keep=["CTRL", "*"]) == ["control", "CTRL", "control"]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["NT", "MYC"], {"control_labels": "NTC"}, "no label that matches --control NTC.*'MYC', 'NT'"),
        (["NT", "MYC"], {"control_labels": "NT", "exclude_labels": "NT"}, "given to both"),
        (["NT", "WT"], {}, "only controls"),
        (["STAT1", "MYC"], {}, "no controls.*--control LABEL"),
    ],
)
def test_invalid_labels_and_options_are_rejected(labels, options, message):
    with pytest.raises(genewire.GenewireError, match=message):
        resolve_to_text(labels, **options)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("STAT1a STAT1b IRF1a NTa", ["STAT1", "STAT1", "IRF1", "control"]),
        ("crSTAT1 crGATA1 crNT", ["STAT1", "GATA1", "control"]),
        ("oeMYC koSTAT1 kdGATA1 shNS", ["MYC+", "STAT1-", "GATA1-", "control"]),
        ("STAT1null GATA1null IRF1si VEH", ["STAT1-", "GATA1-", "IRF1-", "control"]),
        ("stat1Δirf1Δ stat1Δ wt", ["IRF1- STAT1-", "STAT1-", "control"]),
        ("STAT1+/+ STAT1+/- STAT1-/-", ["control", "STAT1-", "STAT1-"]),
        ("STAT1 MYCN RELB IRF10 NT", ["STAT1", "MYCN", "RELB", "IRF10", "control"]),
    ],
)
def test_fused_affixes_are_removed(labels, expected):
    assert resolve_to_text(labels.split()) == expected


@pytest.mark.parametrize(
    ("labels", "unresolved"),
    [
        ("SGSTAT1 SGIRF1 NT", "SGIRF1 SGSTAT1"),
        ("MYC1 MYC2 RELA1 NT1", "MYC1 MYC2 RELA1"),
        ("STAT1xIRF1 MYCtg STAT1 NT", "MYCtg STAT1xIRF1"),
        ("STAT1_KO STAT1_KO+LPS GATA1_KO K562 WT", "K562 STAT1_KO+LPS"),
        ("STAT1_KO STAT1_KO+STAT1 WT", "STAT1_KO+STAT1"),
        ("STAT1_mock IRF1_KD WT", "STAT1_mock"),
        ("STAT1+ STAT1- WT", "STAT1+"),
        ("Stat1fl/fl HTO1 WT", "HTO1 Stat1fl/fl"),
    ],
)
def test_ambiguous_names_are_listed(labels, unresolved):
    with pytest.raises(genewire.GenewireError) as error:
        resolve_to_text(labels.split())
    assert [line.split("'")[1] for line in str(error.value).splitlines()[1:-1]] == unresolved.split()


def test_cells_without_a_call_do_not_replace_controls_with_an_unknown_name():
    sample_counts = {"STAT1": 50, "IRF1": 50, "OR2W1": 200, "": 300}
    with pytest.raises(genewire.GenewireError, match="--control OR2W1"):
        resolve_labels(sample_counts, GeneMatcher(HUMAN_GENES), [], DataOptions(perturbed="label"))


def test_small_rise_of_the_only_gene_requires_a_direction():
    labels = ["STAT1", "WT"] * 8
    frame = simulate_experiment(labels, {"STAT1": 1})
    with pytest.raises(genewire.GenewireError, match="--perturbed-as up or --perturbed-as down"):
        genewire.infer(frame, perturbed=labels)
    edges = genewire.infer(frame, perturbed=labels, perturbed_as="down").edges()
    assert edges.query("regulator == 'STAT1' and target == 'ZNF0'").effect.tolist() == [1]


@pytest.mark.slow
def test_report_escapes_label_table(tmp_path):
    labels = ["STAT1", "<b>control</b>"] * 6
    frame = simulate_experiment(labels, {"STAT1": -2}).iloc[:, :6]
    genewire.analyze(frame, "correlation", perturbed=labels, control=labels[1]).write(tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<td>&lt;b&gt;control&lt;/b&gt;</td><td>control</td>" in page
    assert "<td>STAT1</td><td>perturbed</td><td>STAT1</td><td>down</td>" in page


def test_label_options_require_perturbed():
    with pytest.raises(genewire.GenewireError, match="--control names a label of --perturbed"):
        DataOptions(control_labels="NT")


@pytest.mark.parametrize(
    ("shifts", "expected"),
    [
        ({"STAT1": 1, "JAK2": 0}, [-1, -1]),  # a knock-out's transcript accumulates
        ({"STAT1": 1, "IRF1": 0, "SPI1": -1}, [-1, -1, -1]),
        ({"STAT1": 4, "IRF1": 0, "JAK2": 0}, [1, -1, -1]),
        ({"STAT1": 1, "IRF1": 1, "SPI1": 0, "JAK2": 0}, [1, 1, 1, 1]),
        ({"STAT1": 1, "IRF1": 1, "SPI1": -1}, [1, 1, -1]),
        ({"STAT1": 3}, [1]),
    ],
)
def test_one_gene_never_sets_the_direction_of_others(shifts, expected):
    labels = [*shifts, "WT"] * 8
    frame = simulate_experiment(labels, shifts)
    stated_directions = [{} if label == "WT" else {label: 0} for label in labels]
    directions, _ = infer_directions(stated_directions, frame.to_numpy(), list(frame.columns), "auto")
    assert directions == dict(zip(shifts, expected, strict=True))


@pytest.mark.parametrize(
    ("label", "options", "effect"),
    [("JAK2", {}, 1), ("JAK2", {"perturbed_as": "up"}, -1), ("JAK2_OE", {}, -1)],
)
def test_direction_sets_the_effect_of_an_unmeasured_regulator(label, options, effect):
    labels = [label, "WT"] * 4
    edges = genewire.infer(simulate_experiment(labels, {"JAK2": 0}), perturbed=labels, **options).edges()
    assert edges[edges.regulator == "JAK2"].head(2).effect.tolist() == [effect] * 2
    assert "JAK2" not in set(edges.target)


LABELS = ["STAT1-1", "STAT1-2", ["IRF1"], "OR2W1", None, "SPI1_low"] * 5
EXPECTED_LABEL_TABLE = [
    ["OR2W1", "control", "", "", 5],
    ["", "excluded", "", "", 5],
    ["SPI1_low", "excluded", "", "", 5],
    ["IRF1", "perturbed", "IRF1", "down", 5],
    ["STAT1-1", "perturbed", "STAT1", "down", 5],
    ["STAT1-2", "perturbed", "STAT1", "down", 5],
]


@pytest.fixture
def frame():
    return simulate_experiment(LABELS, {"STAT1": -2, "IRF1": -2})


@pytest.fixture
def screen_directory(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame.assign(guide=["IRF1" if label == ["IRF1"] else label for label in LABELS]).to_csv("x.csv")
    return tmp_path


@pytest.mark.parametrize(
    "options",
    [
        {"control": "OR2W1", "exclude_labels": ["*_low"]},
        {"control_labels": ["OR2W1"], "exclude_label": "*_low"},
    ],
)
def test_excluded_samples_have_no_influence(frame, options, tmp_path):
    counts = (2**frame).round()
    donors = np.arange(30) // 3
    network = genewire.infer(counts, perturbed=LABELS, replicate=donors, **options)
    included = np.arange(30) % 6 < 4
    labels = [label for label, is_included in zip(LABELS, included, strict=True) if is_included]
    expected = genewire.infer(counts[included], perturbed=labels, replicate=donors[included], control="OR2W1")
    pd.testing.assert_frame_equal(network.edges(), expected.edges())
    network.write(tmp_path / "network.h5")
    table = genewire.read_network(tmp_path / "network.h5").perturbation_labels
    assert table.drop(columns="reason").to_numpy().tolist() == EXPECTED_LABEL_TABLE


def test_command_prints_label_table(screen_directory):
    command = "infer x.csv --perturbed guide --control OR2W1 --exclude-label SPI1_low -o edges.tsv"
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0, result.output
    lines = [" ".join(line.split()) for line in result.output.splitlines()]
    assert {"OR2W1 control 5 --control", "STAT1-1, STAT1-2 perturbed STAT1 down 10"} <= set(lines)


def test_workflow_stores_label_table(screen_directory):
    options = {"perturbed": "guide", "control_labels": "OR2W1", "exclude_labels": ["SPI1_low"]}
    plan = make_plan({"run": [], "datasets": {"screen": {"expression": "x.csv", **options}}})
    assert any("2 genes and 5 controls" in note for note in plan.notes)
    dataset = store.read_expression(parse_dataset_cached("x.csv", DataOptions(**options), {})[1])[
        store.SHARED_REPLICATE
    ]
    columns = ["label", "role", "genes", "direction", "samples"]
    assert [[row[column] for column in columns] for row in dataset.label_table] == EXPECTED_LABEL_TABLE


def test_cells_absent_from_a_guide_call_sheet_are_excluded():
    labels = ["STAT1", "IRF1", "Non-Targeting", None] * 30
    cells = simulate_experiment(labels, {"STAT1": -2, "IRF1": -2})
    calls = pd.DataFrame({"feature_call": labels}, cells.index).dropna()[::-1]
    for options in {"samples": calls, "perturbed": "feature_call"}, {"perturbed": calls.feature_call}:
        assert list(load_dataset(cells, DataOptions(**options)).samples) == list(calls.index[::-1])
        assert len(load_dataset(cells, DataOptions(**options, control_labels="(unlisted)")).samples) == 120
        with pytest.raises(genewire.GenewireError, match=r"'\(unlisted\)' \(3 samples\): not in the sample"):
            load_dataset(cells[:12], DataOptions(**options))
    with pytest.raises(genewire.GenewireError, match="has no row for sample"):
        load_dataset(cells, DataOptions(samples=calls.add_suffix("-1", axis=0), perturbed="feature_call"))


@pytest.mark.parametrize("layout", ["first column", "last column", "headings", "sheet"])
def test_command_reads_labels_in_every_layout(tmp_path, monkeypatch, layout):
    monkeypatch.chdir(tmp_path)
    labels = ["STAT1", "IRF1", "WT"] * 3
    frame = simulate_experiment(labels, {"STAT1": -2, "IRF1": -2})
    options = ["--perturbed", "ko"]
    if layout == "first column":
        frame.set_axis(labels).to_csv("x.csv", index_label="ko")
    elif layout == "last column":
        frame.assign(ko=labels).to_csv("x.csv")
    elif layout == "headings":
        frame.set_axis(labels).T.to_csv("x.csv", index_label="gene")
        options = ["--perturbed", "sample"]
    else:
        frame.T.to_csv("x.csv")
        pd.DataFrame({"ko": labels}, frame.index)[::-1].to_csv("sheet.csv")
        options += ["--samples", "sheet.csv"]
    result = CliRunner().invoke(main, ["infer", "x.csv", "-o", "edges.csv", *options])
    assert result.exit_code == 0, result.output
    edges = pd.read_csv("edges.csv").query("regulator == 'STAT1'").head(2)
    assert dict(zip(edges.target, edges.effect, strict=True)) == {"ZNF0": 1, "ZNF1": 1}
