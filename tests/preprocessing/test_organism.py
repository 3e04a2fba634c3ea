"""--organism on expression data: regulators, ids, the check of the species, and the suggestion."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import invoke_cli
from organism_mirror import (
    FACTORS,
    GENES,
    MOUSE_GENES,
    PATCH_ID,
    get_ensembl_id,
    get_targets,
    simulate_expression,
)

import genewire
from genewire import GenewireError
from genewire.core.note_kinds import NoteKind
from genewire.io import store
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.organism_check import check_organism

pytestmark = pytest.mark.usefixtures("organism_mirror")

INDICES = range(len(GENES))
ENSEMBL_IDS = [f"{get_ensembl_id(index)}.{index % 9 + 1}" for index in INDICES]
MOUSE_IDS = [get_ensembl_id(index, "mouse") for index in INDICES]
ENTREZ_IDS = [str(1000 + index) for index in INDICES]


def load_human(genes=GENES, **options):
    return load_dataset(simulate_expression(genes), DataOptions(organism="human", **options))


def list_regulators(dataset):
    return [dataset.genes[index] for index in dataset.regulators]


@pytest.mark.parametrize(
    "names",
    [ENSEMBL_IDS, ENTREZ_IDS, [f"{gene}|{entrez}" for gene, entrez in zip(GENES, ENTREZ_IDS, strict=True)]],
)
def test_ids_give_the_data_set_of_symbols(names):
    expected = load_human()
    dataset = load_human(names)
    assert dataset.genes == expected.genes
    np.testing.assert_array_equal(dataset.values, expected.values)
    assert list_regulators(dataset) == sorted(FACTORS)
    assert dataset.aliases[names[0]] == "IRF1"


def test_second_id_of_a_symbol_keeps_its_name():
    frame = simulate_expression(ENSEMBL_IDS)
    frame.insert(0, PATCH_ID, np.linspace(0, 1, len(frame)))
    dataset = load_dataset(frame, DataOptions(organism="human"))
    assert PATCH_ID in dataset.genes
    np.testing.assert_allclose(dataset.values[:, dataset.genes.index("IRF1")], frame[ENSEMBL_IDS[0]], 1e-6)


@pytest.mark.parametrize("data_names", [GENES, ENSEMBL_IDS, ENTREZ_IDS])
@pytest.mark.parametrize("other_names", [GENES, ENSEMBL_IDS, ENTREZ_IDS])
def test_regulators_and_networks_may_use_any_kind_of_name(data_names, other_names):
    assert list_regulators(load_human(data_names, regulators=other_names[1:3])) == ["RELA", "STAT1"]
    targets = [other_names[GENES.index(target)] for target in get_targets(0)]
    network = pd.DataFrame({"regulator": other_names[0], "target": targets})
    activities = genewire.activity(simulate_expression(data_names), network, organism="human")
    assert activities.IRF1.corr(simulate_expression().IRF1) > 0.9


@pytest.mark.parametrize(("data_names", "label"), [(ENSEMBL_IDS, "TMEM2"), (GENES, get_ensembl_id(13))])
def test_perturbed_gene_is_matched_and_becomes_a_regulator(data_names, label):
    dataset = load_human(data_names, perturbed=[label] * 5 + ["control"] * 25)
    assert list_regulators(dataset) == sorted([*FACTORS, "TMEM2"])


def test_drop_takes_ids_and_symbols():
    dataset = load_human(ENSEMBL_IDS, drop=[ENSEMBL_IDS[0], "ZNF*"])
    assert set(GENES) - set(dataset.genes) == {"IRF1", "ZNF148", "ZNF281", "ZNF423"}


def test_prior_adds_its_regulators_and_collectri_is_no_prior():
    assert load_human().prior is None
    prior = pd.DataFrame({"regulator": "TMEM1", "target": get_targets(3)})
    assert list_regulators(load_human(prior=prior)) == sorted([*FACTORS, "TMEM1"])


@pytest.mark.parametrize(
    ("genes", "organism", "message"),
    [
        (MOUSE_GENES, "human", "pass --organism mouse"),
        (MOUSE_IDS, "human", "pass --organism mouse"),
        ([gene.upper() for gene in MOUSE_GENES], "human", r"mouse symbols \(TRP53"),
        (GENES, "mouse", "pass --organism human"),
        (ENSEMBL_IDS, "mouse", "pass --organism human"),
        (["ENSDARG00000000001", "ENSDARG00000000002"], "human", "another species"),
        ([gene.lower() for gene in GENES], "human", "lower case"),
        ([*MOUSE_GENES, "RT1-A1", "RT1-Ba", "RGD1304567"], "mouse", "rat symbols"),
        (["200814_at", "218597_s_at"], "human", "0% of its genes"),
        (["YAL001C", "GAL4", "MSN2", "HSF1"], "human", "0% of its genes"),
        ([str(number) for number in range(1, 1200)], "human", "0% of its genes"),
    ],
)
def test_other_species_is_an_error(genes, organism, message):
    with pytest.raises(GenewireError, match=f"data.csv does not match --organism {organism}.*{message}"):
        check_organism(genes, organism, "data.csv")


def test_upper_case_mouse_symbols_and_small_panels_are_accepted():
    dataset = load_dataset(
        simulate_expression(list(map(str.upper, MOUSE_GENES))), DataOptions(organism="mouse")
    )
    assert "TRP53" in list_regulators(dataset)
    assert NoteKind.MOUSE_SYMBOLS_IN_UPPER_CASE in {note.kind for note in dataset.notes}
    assert check_organism(["IRF1", "TMEM1", "GFP"], "human", "panel") == []
    with pytest.raises(
        GenewireError, match=r"none of its genes is a human transcription factor.*--regulators"
    ):
        load_dataset(simulate_expression()[get_targets(0)], DataOptions(organism="human"))


@pytest.mark.parametrize(
    ("genes", "options", "expected"),
    [
        (GENES, {}, ["human"]),
        (ENSEMBL_IDS, {}, ["human"]),
        (MOUSE_GENES, {}, ["mouse"]),
        (MOUSE_IDS, {}, ["mouse"]),
        (GENES, {"regulators": FACTORS}, []),
        ([f"G{index}" for index in INDICES], {}, []),
        ([f"YAL{index:03}C" for index in INDICES], {}, []),
    ],
)
def test_organism_is_suggested_without_any_file(organism_mirror, genes, options, expected):
    shutil.rmtree(organism_mirror)
    notes = load_dataset(simulate_expression(genes), DataOptions(**options)).notes
    assert [note.fields["organism"] for note in notes if note.kind is NoteKind.ORGANISM_SUGGESTED] == expected


def test_transcription_factors_determine_orientation(tmp_path):
    frame = simulate_expression().rename(index=lambda name: name.replace("sample", "x")[::-1] + "z")
    for table, axis in (frame, "columns"), (frame.T, "rows"):
        table.to_csv(path := tmp_path / "expression.csv")
        assert load_dataset(path, DataOptions(organism="human")).genes_in == axis


def test_samples_named_after_factors_are_not_taken_for_genes(tmp_path):
    frame = simulate_expression(sample_count=len(FACTORS))[GENES[len(FACTORS) - 1 :]].set_axis(FACTORS)
    frame.T.to_csv(path := tmp_path / "expression.csv")
    options = DataOptions(organism="human", samples=pd.DataFrame({"sample": FACTORS, "batch": "a"}))
    assert load_dataset(path, options).genes_in == "rows"


def test_stored_data_set_keeps_the_organism(tmp_path):
    header = store.Header("expression", {}, 0, "")
    store.write_expression(tmp_path / "data.h5", header, {0: load_human(commercial_use=True)})
    dataset = store.read_expression(tmp_path / "data.h5")[0]
    assert (dataset.organism, dataset.commercial_use) == ("human", True)


def test_commands_write_symbols_for_a_file_of_ids(tmp_path):
    frame = simulate_expression(MOUSE_IDS)
    frame.T.to_csv(path := tmp_path / "expression.csv")
    invoke_cli("infer", path, "--organism", "mouse", "-m", "correlation", "-o", tmp_path / "edges.tsv")
    assert set(pd.read_table(tmp_path / "edges.tsv").regulator) == set(MOUSE_GENES[: len(FACTORS)])
    invoke_cli("activity", path, "--organism", "mouse", "-o", tmp_path / "activity.tsv")
    activities = pd.read_table(tmp_path / "activity.tsv", index_col=0)
    assert activities.Trp53.corr(frame[MOUSE_IDS[GENES.index("TP53")]]) > 0.9
    assert "pass --network, or --organism" in invoke_cli("activity", path, exit_code=1).stderr


def test_contrast_tests_only_transcription_factors():
    frame = simulate_expression(ENSEMBL_IDS, sample_count=60)
    edges = genewire.contrast(frame, ["a", "b"] * 30, organism="human").edges()
    assert set(edges.regulator) == set(FACTORS)
