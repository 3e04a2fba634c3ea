"""Tests of reading differential-expression results and gene lists."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from genewire._util.errors import GenewireError
from genewire.io.readers.signatures import read_signature

GENES = ["IRF1", "MYC", "SOX2"]
SIGNED_QUANTILES = [norm.isf(0.005), -norm.isf(0.1), norm.isf(0.25)]


@pytest.fixture
def read_text(tmp_path):
    def read(text):
        (tmp_path / "signature.txt").write_text(text, encoding="utf-8")
        return read_signature(tmp_path / "signature.txt")

    return read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(
            '"","baseMean","log2FoldChange","lfcSE","stat","pvalue","padj"\n"IRF1",9,2,1,4,0.01,NA\n'
            '"MYC",9,-1,1,-2,0.2,0.3\n"TP53",0,NA,NA,NA,NA,NA\n"SOX2",9,1,1,0.5,0.5,0.5\n',
            [4, -2, 0.5],
            id="DESeq2",
        ),
        pytest.param(
            "gene,log2FoldChange,stat,pvalue\nIRF1,2,9,0.01\nMYC,-1,4,0.2\nSOX2,1,1,0.5\n",
            [9, -4, 1],
            id="likelihood ratio",
        ),
        pytest.param(
            "logFC\tlogCPM\tF\tPValue\tFDR\nIRF1\t2\t5\t9\t0.01\t1\nMYC\t-1\t5\t4\t0.2\t1\nSOX2\t1\t5\t1\t0.5\t1\n",
            SIGNED_QUANTILES,
            id="edgeR",
        ),
        pytest.param(
            "My results\n\nID;logFC;AveExpr;t;P.Value;adj.P.Val;B\nIRF1;2;5;4,5;0,01;1;1\n"
            "MYC;-1;5;-2;0,2;1;1\nSOX2;1;5;0,5;0,5;1;1\n;;;;;;\n",
            [4.5, -2, 0.5],
            id="limma from a spreadsheet",
        ),
        pytest.param(
            ",p_val,avg_log2FC,pct.1,pct.2,p_val_adj\nIRF1,0.01,2,1,0,1\nMYC,0.2,-1,1,0,1\nSOX2,0.5,1,1,0,1\n",
            SIGNED_QUANTILES,
            id="Seurat",
        ),
        pytest.param(
            ",names,scores,logfoldchanges,pvals,pvals_adj\n0,IRF1,4,2,0,0\n1,MYC,-2,-1,0.2,1\n2,SOX2,1,1,0.5,1\n",
            [4, -2, 1],
            id="scanpy",
        ),
        pytest.param(
            'gene,note,stat\nIRF1,"first line\nsecond line",4\nMYC,,-2\nSOX2,"a\nb",1\n',
            [4, -2, 1],
            id="quoted line break",
        ),
        pytest.param("t,logFC,\n4.5,2,IRF1\n-2,-1,MYC\n1,1,SOX2\n", [4.5, -2, 1], id="row names last"),
        pytest.param("# ranked list\nIRF1\t4\nMYC\t-2\nSOX2\t1\n", [4, -2, 1], id="rnk"),
        pytest.param("gene,fold change\nIRF1,4\nMYC,0.5\nSOX2,2\n", [2, -1, 1], id="ratios"),
        pytest.param("gene,direction\nIRF1,up\nMYC,down\nSOX2,Up\n", [1, -1, 1], id="directions"),
    ],
)
def test_signed_formats(read_text, text, expected):
    table = read_text(text)
    assert table.is_signed
    assert table.identifiers[0][table.rows.statistic.notna()].tolist() == GENES
    np.testing.assert_allclose(table.rows.statistic.dropna(), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("heading", "levels"),
    [("baseMean", "900,0"), ("logCPM", "5,-3"), ("AveExpr", "5,-5"), ("pct.1", "0.4,0")],
)
def test_mean_levels_show_which_genes_are_expressed(read_text, heading, levels):
    high, low = levels.split(",")
    table = read_text(f"gene,{heading},logFC,t\nIRF1,{high},2,4\nMYC,{low},NA,NA\nSOX2,NA,-1,-2\n")
    np.testing.assert_equal(table.rows.expressed.to_numpy(), [1, 0, np.nan])


def test_summary_rows_are_not_genes(read_text):
    table = read_text("gene,logFC,PValue\nIRF1,2,0.9\nMAX,-1,0.8\nTotal,1,1.7\nAverage,0.5,0.85\n")
    assert table.identifiers[0].tolist() == ["IRF1", "MAX"]


@pytest.mark.parametrize(
    "text",
    ["IRF1\nMYC\nSOX2\n", "Gene\nIRF1\nMYC\nSOX2", "IRF1, MYC, SOX2", '"","x"\n"1",IRF1\n"2",MYC\n"3",SOX2'],
)
def test_gene_lists_are_unsigned(read_text, text):
    table = read_text(text)
    assert not table.is_signed
    assert table.identifiers[0].tolist() == GENES


def test_clusters_are_groups_and_fold_changes_order_underflowing_p_values(read_text):
    table = read_text(
        ",p_val,avg_log2FC,p_val_adj,cluster,gene\nMYC,0,1,0,0,MYC\nIRF1,0,3,0,0,IRF1\nMYC.1,0.1,-1,1,1,MYC\n"
    )
    assert table.rows.group.tolist() == ["0", "0", "1"]
    assert table.identifiers[0].tolist() == ["MYC", "IRF1", "MYC"]
    assert table.rows.statistic[1] > table.rows.statistic[0] > 0 > table.rows.statistic[2]


def test_python_objects():
    series = pd.Series([4.0, -2.0, 1.0], GENES)
    for source in series, series.to_dict(), series.to_frame("stat"), series.rename("t").reset_index():
        table = read_signature(source)
        assert table.identifiers[0].tolist() == GENES
        assert table.rows.statistic.tolist() == series.tolist()
    assert read_signature(series.set_axis([3659, 4609, 6657])).identifiers[0].tolist() == [
        "3659",
        "4609",
        "6657",
    ]
    assert read_signature(GENES).identifiers[0].tolist() == GENES
    assert read_signature(pd.DataFrame({"a": series, "b": -series})).rows.group.tolist() == [*"aaabbb"]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "lists no genes"),
        ("gene,logFC,PValue\n", "header but no genes"),
        ("IRF1\tabout 4\nMYC\t-2\nSOX2\t1\n", "line 1, column 2"),
        ("gene,s1,s2\nIRF1,5,7\nMYC,0,3\n", "expression matrix"),
        ("logFC,PValue\n1,0.1\n-2,0.3\n", "no column of genes"),
        ("gene,logFC.a,logFC.b\nIRF1,1,2\nMYC,-1,2\n", "several columns"),
        ("gene,logFC,PValue\nIRF1,1,0.1\nMYC,-1,7\n", "line 3, column PValue"),
        ("gene,stat\nIRF1,1\nMYC,high\nSOX2,2\n", "line 3, column stat"),
        ("gene,stat\nIRF1,NA\nMYC,0\n", "no gene with a change"),
        ("IRF1\t0.01\nMYC\t0.5\nSOX2\t0.9\n", "between 0 and 1"),
        ("gene,stat\n" + "IRF1,1\nMYC,-2\n" * 4, "rows per gene"),
    ],
)
def test_errors_name_the_cause(read_text, text, expected_message):
    with pytest.raises(GenewireError, match=expected_message):
        read_text(text)
