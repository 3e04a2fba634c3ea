"""Lists of regulators, and the matching of their names to genes."""

import numpy as np
import pandas as pd
import pytest

import genewire
from genewire._util.errors import GenewireError
from genewire.io.readers.regulators import read_regulators
from genewire.preprocessing.matching import GeneMatcher, match_regulators

SYMBOLS = ["JUN", "NA", "MYB3", "FOS", "MYB", "ACTB"]
IDS = [f"ENSG0000000000{number}" for number in range(6)]


def read_matched_regulators(source, genes=SYMBOLS):
    return match_regulators(read_regulators(source), GeneMatcher(genes))[0]


@pytest.mark.parametrize(
    "text",
    [
        "JUN\nNA\nJUN\nMYB3\nFOS\n",
        "JUN, NA, MYB3, FOS",
        "TF\nJUN\nNA\nMYB3\nFOS",
        '"","x"\n"1","JUN"\n"2","NA"\n"3","MYB3"\n"4","FOS"',
        "JUN NA\nMYB3 FOS\n",
        "JUN NA MYB3\nFOS\n",
        "JUN,\nNA, MYB3, other,\nFOS, more, most\n",
        "JUN\tbZIP\nNA\tMYB\nMYB3\tMYB\nFOS\tbZIP\n",
        "JUN\tACTB\nJUN\tMYB\nNA\tJUN\nMYB3\tFOS\nFOS\tNA\n",
        "Our list\n\nFamily,Symbol,Length\nbZIP,JUN,9\nMYB,NA,8\nMYB,MYB3,70\nbZIP,FOS,60\n",
        "gene,TF\nJUN,TRUE\nNA,TRUE\nMYB3,TRUE\nFOS,TRUE\nACTB,FALSE\n",
        "Table S1\ngene,is TF\nJUN,yes\nNA,yes\nMYB3,yes\nFOS,yes\nACTB,no\n",
        ",Annotation\ngene,is TF\nJUN,yes\nNA,yes\nMYB3,yes\nFOS,yes\nACTB,no\n",
        "JUN,yes\nNA,yes\nACTB,no\nMYB3,yes\nFOS,yes\n",
        "name,gene,is TF\n,JUN,yes\n,NA,yes\n,ACTB,maybe\n,MYB3,yes\n,FOS,yes\n",
        "TF,has_motif\nJUN,1\nNA,0\nMYB3,1\nFOS,0\n",
    ],
)
def test_list_layouts_give_same_regulators(write_text_file, text):
    assert read_matched_regulators(write_text_file(text)) == set(SYMBOLS[:4])


@pytest.mark.parametrize("flag_values", [("Yes", "No"), (True, False), (1, 0), ("Y", None)])
def test_flag_column_selects_regulators(to_sources, flag_values):
    table = pd.DataFrame(
        {"Ensembl ID": IDS, "HGNC symbol": SYMBOLS, "DBD": "MYB", "Tested?": ["Yes", "No"] * 3}
    )
    table["Is TF?"] = [flag_values[0]] * 4 + [flag_values[1]] * 2
    for source in to_sources(table):
        assert read_matched_regulators(source) == set(SYMBOLS[:4])
        assert read_matched_regulators(source, [f"{gene}.7" for gene in IDS]) == {
            f"{gene}.7" for gene in IDS[:4]
        }
    with pytest.raises(GenewireError, match="head the column 'is TF'"):
        read_matched_regulators(table.drop(columns="Is TF?"))


def test_edge_frame_gives_its_regulator_column():
    edges = pd.DataFrame({"target": ["MYB", "FOS"], "TF": ["JUN", "absent"]})
    assert read_matched_regulators(edges) == read_matched_regulators(pd.DataFrame(["JUN"])) == {"JUN"}
    with pytest.raises(GenewireError, match="no column headed"):
        read_matched_regulators(edges.set_axis(["p", "q"], axis=1))


def test_ambiguous_name_matches_no_gene():
    genes = [IDS[0], f"{IDS[1]}.1", f"{IDS[1]}.2", "JUN"]
    aliases = {"Abc": IDS[0], "ABC": genes[1], "JUN": IDS[0], "Fos": genes[2], "gone": "left out"}
    find = GeneMatcher(genes, aliases).find
    assert find(f"{IDS[0]}.12") == find("Abc") == (IDS[0],)
    assert find("FOS") == (genes[2],) and find("JUN") == ("JUN",)
    assert find("abc") == find(IDS[1]) == find("jun") == find("gone") == ()


def test_symbol_column_provides_aliases_for_regulators_and_references(write_text_file):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 9))).add_prefix("sample")
    table.insert(0, "gene_name", ["JUN", "FOS", "MYB", "MYB", "ACTB", "MYC"])
    path = write_text_file(table.set_axis(pd.Index(IDS, name="gene_id") + ".2").to_csv())
    network = genewire.infer(path, "correlation", regulators=["Jun", "MYB", IDS[1]])
    assert list(network.scores.index) == [f"{IDS[0]}.2", f"{IDS[1]}.2"]
    assert "not as one gene: MYB" in " ".join(network.notes)
    reference = pd.DataFrame({"TF": "JUN", "target": ["ACTB", "MYB", IDS[5]]})
    assert genewire.score(network, reference).directed["true_edges"] == 2


def test_protein_class_column_requires_flag_heading():
    table = pd.DataFrame({"gene": SYMBOLS, "type": ["TF"] * 3 + ["kinase", "non-TF", "other"]})
    with pytest.raises(GenewireError, match="marks only some genes under type"):
        read_matched_regulators(table)
    assert read_matched_regulators(table.rename(columns={"type": "is TF"})) == set(SYMBOLS[:3])
