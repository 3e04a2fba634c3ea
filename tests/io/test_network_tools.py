"""Networks in the layouts of other tools keep all their edges and signs."""

import numpy as np
import pandas as pd
import pytest

from genewire._util.errors import GenewireError
from genewire.cli import main
from genewire.io.readers.networks.edges import read_edges, read_reference

EDGES = [
    (regulator, f"GENE{7 * index + offset}", -1 if (index + offset) % 3 == 0 else 1)
    for index, regulator in enumerate(["STAT1", "IRF1", "MYC"])
    for offset in range(9)
]


def write_network(directory, header, row_template, sign_words=("1", "-1")):
    rows = [
        row_template.format(
            regulator=regulator,
            target=target,
            sign=sign_words[sign < 0],
            weight=sign * 0.5,
            opposite=-sign * 0.2,
        )
        for regulator, target, sign in EDGES
    ]
    path = directory / "network.txt"
    path.write_text("\n".join(filter(None, [header, *rows])) + "\n")
    return path


def list_edges(path):
    edges = read_reference(path)
    return list(zip(edges.regulator, edges.target, edges.sign, strict=True))


@pytest.mark.parametrize(
    ("header", "row_template", "sign_words"),
    [
        ("Source Target Type", "{regulator} {target} {sign}", ("1", "2")),
        ("from,to,relation", "{regulator},{target},{sign}", ("1", "2")),
        ("Source,Target,Type\n,,-", "{regulator},{target},{sign}", ("1.0", "2.0")),
        ("tf;target;MI;spearman", "{regulator};{target};0,3;{sign}", ("0,5", "-0,5")),
        ("tf,target,action", "{regulator},{target},{sign}", ("increases", "decreases")),
        ("tf,target,mode", "{regulator},{target},{sign}", ("pos", "neg")),
        ("tf,target,effect", "{regulator},{target},transcriptional {sign}", ("activation", "repression")),
        ("tf,target,sign,weight", "{regulator},{target},{sign},{weight}", ("1", "0")),
        (
            "ENTITYA,TYPEA,ENTITYB,EFFECT",
            "{regulator},protein,{target},{sign}-regulates quantity",
            ("up", "down"),
        ),
        (
            "regulator.values,target.values,mi.values,scc.values",
            "{regulator},{target},0.3,{weight}",
            ("", ""),
        ),
        (
            "TF,Gene,R2G_rho,TF2G_importance,TF2G_rho",
            "{regulator},{target},{opposite},2.5,{weight}",
            ("", ""),
        ),
        (
            "Gene,rho_R2G,TF,importance_TF2G,rho_TF2G",
            "{target},{opposite},{regulator},2.5,{weight}",
            ("", ""),
        ),
        ("tf,target,estimate,corr", "{regulator},{target},{weight},{opposite}", ("", "")),
        ("DORC,Motif,Score", "{target},{regulator},{weight}", ("", "")),
        ("tf,target,weight,type", "{regulator},{target},{weight},{sign}", ("downstream", "upstream")),
        ("tf,target,weight\n---,---,---", "{regulator},{target},{weight}", ("", "")),
    ],
)
def test_signs_are_read(tmp_path, header, row_template, sign_words):
    assert list_edges(write_network(tmp_path, header, row_template, sign_words)) == EDGES


@pytest.mark.parametrize(
    ("heading", "sign_words", "message"),
    [("sign", ("1", "2"), "codes 1 and 2"), ("effect", ("activates", "blocks"), "'blocks' is not a known")],
)
def test_unknown_sign_values_are_rejected(tmp_path, heading, sign_words, message):
    with pytest.raises(GenewireError, match=message):
        read_reference(
            write_network(tmp_path, f"tf,target,{heading}", "{regulator},{target},{sign}", sign_words)
        )


def test_regnetwork_ids_are_not_targets(tmp_path):
    path = write_network(tmp_path, "", "{regulator}\t6772\t{target}\t3659")
    assert "no scores" in read_edges(path).attrs["note"]
    assert list_edges(path) == [(regulator, target, 0) for regulator, target, _ in EDGES]


@pytest.mark.parametrize("description", ["\t", "\tna", "\thttps://example.org"])
def test_first_gene_set_is_not_a_header(tmp_path, description):
    sets = pd.DataFrame(EDGES).groupby(0, sort=False)[1].agg("\t".join)
    path = tmp_path / "sets.txt"
    path.write_text("".join(f"{name}{description}\t{targets}\n" for name, targets in sets.items()))
    assert list_edges(path) == [(regulator, target, 0) for regulator, target, _ in EDGES]


@pytest.mark.parametrize(
    "columns", [["PPEE", "PPDE", "PostFC", "RealFC"], ["num", "neg|p-value", "neg|rank", "pos|rank"]]
)
def test_ebseq_and_mageck_results_are_not_samples(tmp_path, capsys, columns):
    values = np.random.default_rng(0).uniform(0, 4, (30, 4))
    pd.DataFrame(values, [f"GENE{index}" for index in range(30)], columns).to_csv(tmp_path / "x.csv")
    network = write_network(tmp_path, "tf,target", "{regulator},{target}")
    with pytest.raises(SystemExit):
        main(["activity", f"{tmp_path}/x.csv", "--network", str(network), "-o", f"{tmp_path}/o.tsv"])
    assert "differential-expression statistics" in capsys.readouterr().err
