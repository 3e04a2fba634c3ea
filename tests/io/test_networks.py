"""References and rankings as edge lists, SIF and matrices."""

import numpy as np
import pandas as pd
import pytest

from genewire._util.errors import GenewireError
from genewire.io.readers.networks.edges import read_edges, read_reference
from genewire.io.readers.regulators import read_regulators
from genewire.preprocessing.matching import GeneMatcher
from genewire.preprocessing.reference import match_reference

GENES = ["crp", "fis", "flhC", "flhD"]
SIGNED = [["crp", "fis", 1], ["fis", "flhC", -1]]
UNSIGNED = [["crp", "fis", 0], ["fis", "flhC", 0]]
REFERENCES = {
    "bare": ("crp\tfis\nfis\tflhC\n", UNSIGNED, 0),
    "symbols": ("Gene1,Gene2,Type\ncrp,fis,+\nfis,flhC,-\n", SIGNED, 0),
    "repeats and loops": ("crp fis +\ncrp fis +\nfis fis -\nfis flhC -\n", SIGNED, 0),
    "regulondb": (
        "# Release\nCRP\tfis\tactivator\t[A, B]\tWeak\nFis\tflhC\trepressor\t[]\tWeak\n",
        SIGNED,
        0,
    ),
    "target first": ("target,TF,mor\nfis,crp,1\nflhC,fis,-1\n", SIGNED, 0),
    "labels": ("crp\tfis\t1\nfis\tflhC\t1\nfis\tcrp\t0\n", UNSIGNED, 1),
    "sif": ("crp activates fis\nfis inhibits flhC\nflhD\n", SIGNED, 0),
    "matrix": ("TF,crp,fis,flhC\ncrp,0,1,0\nfis,0,0,-1\nflhC,0,0,0\n", SIGNED, 4),
    "matrix without row names": ("crp,fis,flhC\n0,1,1\n0,0,0\n0,0,0\n", [UNSIGNED[0], ["crp", "flhC", 0]], 4),
    "dorothea": ("tf,confidence,target,mor\ncrp,A,fis,1\nfis,B,flhC,-1\n", SIGNED, 0),
    "matching identifier columns": (
        "tf,tf_locus_tag,target,target_id\nP1,crp,fis,Q1\nP2,fis,flhC,Q2\n",
        UNSIGNED,
        0,
    ),
    "regulators in columns": (",crp,fis\ncrp,0,0\nfis,1,0\nflhC,0,1\n", UNSIGNED, 2),
    "both signs": ("crp,fis,+\ncrp,fis,-\nfis,flhC,+-\n", UNSIGNED, 0),
    "complexes": ("flhD;flhC,crp\nFlhDC,crp\n", [["flhC", "crp", 0], ["flhD", "crp", 0]], 0),
}


def read_matched(source, genes=GENES, regulators_in=None, **options):
    return match_reference(read_reference(source, regulators_in=regulators_in), GeneMatcher(genes), **options)


def list_edges(reference):
    return reference[reference.is_edge].iloc[:, :3].to_numpy().tolist()


@pytest.mark.parametrize("layout", REFERENCES)
def test_reference_layouts_give_expected_edges(write_text_file, layout):
    text, edges, non_edge_count = REFERENCES[layout]
    reference = read_matched(write_text_file(text))
    assert list_edges(reference) == edges
    assert (~reference.is_edge).sum() == non_edge_count
    assert "2 edges kept" in reference.attrs["notes"][0]


def test_reference_from_a_frame():
    frame = pd.DataFrame(SIGNED, columns=["regulator", "target", "sign"])
    assert list_edges(read_matched(frame)) == SIGNED


def test_numeric_ids_are_an_edge_list(write_text_file):
    assert list_edges(read_reference(write_text_file("from,to\n7157,1\n22,7157\n"))) == [
        ["7157", "1", 0],
        ["22", "7157", 0],
    ]


def test_case_insensitive_match_must_be_unique(write_text_file):
    reference = read_matched(write_text_file("ABC,x\nabc,Y\n"), ["Abc", "abc", "x", "y"])
    assert list_edges(reference) == [["abc", "y", 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [("a,b\nc,\nd,e\n", "line 2"), ("TF,target\n", "no edges"), ("ENSG1,ENSG2\n", "ENSG1.*crp")],
)
def test_invalid_reference_is_rejected(write_text_file, text, message):
    with pytest.raises(GenewireError, match=r"file\.txt: .*" + message):
        read_matched(write_text_file(text))


@pytest.mark.parametrize(
    "text",
    [
        "regulator\ttarget\tscore\nNA\t007\t0.5\n007\tb\t0.25\n",
        "Gene1\tGene2\tEdgeWeight\nNA\t007\t0.5\n007\tb\t0.25\n",
        "NA\t007\t0.5\n007\tb\t0.25\n",
        '"regulatoryGene" "targetGene" "weight"\n"1" "NA" "007" 0.5\n"2" "007" "b" 0.25\n',
        ",TF,target,importance\n4,NA,007,0.5\n2,007,b,0.25\n",
        "TF;target;importance\nNA;007;0,5\n007;b;0,25\n",
    ],
)
def test_ranking_layouts_give_same_edges(write_text_file, text):
    assert read_edges(write_text_file(text)).to_numpy().tolist() == [
        ["NA", "007", 0.5, 0],
        ["007", "b", 0.25, 0],
    ]


def escape_name(name):
    return f"'{name}" if name[0] in "=+-@" else name


@pytest.mark.parametrize("row_count", [0, 1, 2, 30])
def test_genewire_edge_format_round_trips(write_text_file, row_count):
    rng = np.random.default_rng(row_count)
    names = ["=1+1", "-a", "@b", "nan", "5'x", "a b", "a,b", "gene1", "gene2", "#7"]
    edges = [
        [*rng.permutation(names)[:2].tolist(), rng.normal(), int(rng.integers(-1, 2))]
        for _ in range(row_count)
    ]
    lines = ["\t".join([*map(escape_name, edge[:2]), *map(repr, edge[2:])]) for edge in edges]
    loaded = read_edges(write_text_file("\n".join(["regulator\ttarget\tscore\tsign", *lines])))
    assert list(loaded) == ["regulator", "target", "score", "sign"]
    assert loaded.to_numpy().tolist() == edges


def test_invalid_score_error_names_line(write_text_file):
    with pytest.raises(GenewireError, match=r"line 2 \(b, c\): the score 'x'"):
        read_edges(write_text_file("a,b,1\nb,c,x\nc,d,3\n"))


@pytest.mark.parametrize("layout", REFERENCES)
def test_damaged_file_raises_only_genewire_error(write_text_file, layout):
    rng = np.random.default_rng(0)
    text = REFERENCES[layout][0]
    for _ in range(15):
        start = rng.integers(len(text))
        end = rng.choice([start, start + 1, start + 9, len(text)])
        path = write_text_file(text[:start] + rng.choice(list('\n\t,;"#x ')) + text[end:])
        for read in (read_reference, read_edges, read_regulators):
            try:
                read(path)
            except GenewireError as error:
                assert str(error).startswith(str(path))


def test_unmatched_reference_genes_get_one_spelling(write_text_file):
    reference = read_matched(
        write_text_file("Crp,fis\nFis,arcA\n"), ["CRP", "other"], keep_unmatched_genes=True
    )
    assert list_edges(reference) == [["CRP", "fis", 0], ["fis", "arcA", 0]]


def test_numeric_sign_is_parsed_or_rejected(write_text_file):
    header = "regulator,target,score,sign\n"
    assert read_edges(write_text_file(header + "a,b,1,−1\n")).sign.tolist() == [-1]
    with pytest.raises(GenewireError, match="the sign"):
        read_edges(write_text_file(header + "a,b,1,(1)\n"))


def test_regulondb_rows_without_a_gene_are_counted(write_text_file):
    text = (
        "# License\n"
        "1)regulatorId,2)regulatorName,3)RegulatorGeneName,4)regulatedId,5)regulatedName,6)function\n"
        "R0,ppGpp,,G0,fis,-\nR1,Cap,crp,G0,fis,+\nR2,Fis,fis,G1,flhC,-\n"
    )
    for source in (write_text_file(text), pd.read_csv(write_text_file(text), comment="#")):
        reference = read_matched(source, keep_unmatched_genes=True)
        assert list_edges(reference) == SIGNED and "1 row without a gene" in reference.attrs["notes"][0]


@pytest.mark.parametrize("flag_type", [bool, int])
def test_omnipath_flags_give_signs_and_directions(to_sources, flag_type):
    flags = [
        "is_directed",
        "is_stimulation",
        "is_inhibition",
        "consensus_stimulation",
        "consensus_inhibition",
    ]
    rows = [
        ("P1", "P2", "crp", "fis", 1, 1, 0, 1, 0),
        ("P2", "P3", "fis", "flhC", 1, 1, 1, 0, 1),
        ("COMPLEX:P4_P9", "P1", "flhD_unmeasured", "crp", 1, 0, 1, 0, 1),
        ("P3", "P4", "flhC", "flhD", 0, 0, 0, 0, 0),
    ]
    table = pd.DataFrame(rows, columns=["source", "target", "source_genesymbol", "target_genesymbol", *flags])
    for source in to_sources(table.astype(dict.fromkeys(flags, flag_type)).assign(type="transcriptional")):
        both_ways = [["flhC", "flhD", 0], ["flhD", "flhC", 0]]
        assert list_edges(read_matched(source)) == sorted([*SIGNED, ["flhD", "crp", -1], *both_ways])
        assert list_edges(read_matched(source, ["P1", "P2"]))[0] == ["P1", "P2", 1]


def test_weight_column_is_read_and_other_numbers_are_ignored(write_text_file):
    reference = read_matched(
        write_text_file("source,target,weight\ncrp,fis,0.5\nfis,flhC,-2\ncrp,fis,0.25\n")
    )
    assert list_edges(reference) == SIGNED and reference.score.tolist() == [0.5, 2]
    assert "score" not in read_matched(
        write_text_file("source,target,PMID\ncrp,fis,10022128\nfis,flhC,10022617\n")
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("shape", ["square", "regulators among targets", "regulators apart"])
def test_transposed_matrix_gives_same_edges(write_text_file, to_sources, seed, shape):
    rng = np.random.default_rng(seed)
    genes = [f"g{i}" for i in range(38)] + ["TF", "TG"]
    regulators = rng.choice(genes, 4, replace=False).tolist()
    targets = [gene for gene in genes if shape != "regulators apart" or gene not in regulators]
    matrix = pd.DataFrame(rng.integers(-1, 2, (4, len(targets))), regulators, targets)
    expected = sorted([*ends, sign] for ends, sign in matrix.stack().items() if sign and ends[0] != ends[1])
    matrix = matrix.reindex(genes, fill_value=0) if shape == "square" else matrix
    for oriented_matrix in (matrix, matrix.T):
        assert all(
            list_edges(read_matched(source, genes)) == expected for source in to_sources(oriented_matrix)
        )
        assert (
            list_edges(
                read_matched(write_text_file(oriented_matrix.to_csv(sep="\t", index_label=False)), genes)
            )
            == expected
        )


def test_hubs_determine_orientation_of_square_matrix():
    genes = [f"g{number}" for number in range(30)]
    matrix = pd.DataFrame(np.eye(30, k=1, dtype=int), genes, genes)  # nearly all have an edge on both sides
    matrix.iloc[:2, 2:] = 1
    for oriented_matrix in (matrix, matrix.T):
        assert (read_matched(oriented_matrix, genes).query("is_edge").regulator == "g1").sum() == 28


def test_ambiguous_matrix_requires_regulators_in(write_text_file):
    path = write_text_file("crp,fis,flhC\ncrp,0,0,0\nfis,1,0,0\nflhC,0,-1,0\n")
    with pytest.raises(GenewireError, match="--regulators-in rows"):
        read_matched(path)
    assert list_edges(read_matched(path, regulators_in="columns")) == SIGNED
    assert list_edges(read_matched(path, regulators={"crp", "fis"})) == SIGNED
    assert len(list_edges(read_matched(write_text_file(",crp,fis\ncrp,0,1\nfis,1,0\n")))) == 2  # symmetric
