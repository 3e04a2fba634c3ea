"""Statistics are never samples; row numbers, antibodies and sample traits are never genes."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from genewire._util.errors import GenewireError
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.sample_traits import find_traits_by_precision

GENE_COUNT = 60
GENES = ["".join("BCDFGHJKLM"[int(digit)] for digit in f"{number:04d}") for number in range(GENE_COUNT)]
ENSEMBL_IDS = [f"ENSG{number:011d}" for number in range(GENE_COUNT)]
SAMPLES = [f"{group}_{number}" for group in ("WT", "KO", "Dex") for number in range(1, 5)]
ROW_NUMBERS = np.sort(np.random.default_rng(0).choice(60_000, GENE_COUNT, replace=False))


@pytest.fixture
def log_values():
    rng = np.random.default_rng(0)
    values = rng.uniform(3, 11, (GENE_COUNT, 1)) + rng.normal(0, 0.5, (GENE_COUNT, len(SAMPLES)))
    return pd.DataFrame(values.round(3), pd.Index(GENES, name="gene"), SAMPLES)


@pytest.fixture
def load_csv(tmp_path):
    def load_frame(frame, **options):
        frame.to_csv(tmp_path / "x.csv")
        return load_dataset(tmp_path / "x.csv", DataOptions(**options))

    return load_frame


def assert_has_values(dataset, expected):
    assert dataset.gene_order == tuple(expected.index)
    np.testing.assert_array_equal(dataset.values, expected.sort_index().T)


def build_statistics_table(columns):
    """`columns` has a `heading=kind` entry for each column."""
    rng = np.random.default_rng(1)
    z_scores = rng.normal(0, 2.5, GENE_COUNT)
    p_values = 2 * stats.norm.sf(np.abs(z_scores))
    generators = {
        "level": lambda: rng.lognormal(3, 1, GENE_COUNT),
        "effect": lambda: z_scores * rng.uniform(0.2, 0.6, GENE_COUNT),
        "fraction": lambda: rng.uniform(size=GENE_COUNT),
        "z": lambda: z_scores,
        "p": lambda: p_values,
        "q": lambda: stats.false_discovery_control(p_values),
        "group": lambda: rng.integers(0, 5, GENE_COUNT),
    }
    entries = (entry.split("=") for entry in columns.split())
    return pd.DataFrame({heading: generators[kind]() for heading, kind in entries}, GENES)


STATISTICS = {
    "DESeq2": "baseMean=level log2FoldChange=effect lfcSE=fraction stat=z pvalue=p padj=q",
    "edgeR": "logFC=effect logCPM=level LR=level PValue=p FDR=q",
    "limma": "logFC=effect CI.L=effect CI.R=effect AveExpr=level t=z P.Value=p adj.P.Val=q B=effect",
    "limma F": "AvsB=effect AvsC=effect BvsC=effect AveExpr=level F=level P.Value=p adj.P.Val=q",
    "Seurat": "p_val=p avg_log2FC=effect pct.1=fraction pct.2=fraction p_val_adj=q cluster=group",
    "scanpy": "scores=z logfoldchanges=effect pvals=p pvals_adj=q pct_nz_group=fraction pct_nz_ref=fraction",
    "Cuffdiff": "value_1=level value_2=level log2(fold_change)=effect test_stat=z p_value=p q_value=q",
    "sleuth": "pval=p qval=q b=effect se_b=fraction mean_obs=level var_obs=fraction tech_var=fraction",
    "presto": "avgExpr=level logFC=effect statistic=level auc=fraction pval=p padj=q pct_in=level",
    "renamed": "Mittel=level Effekt=effect Fehler=fraction Wert=z roh=p korrigiert=q",
}


@pytest.mark.parametrize("tool", STATISTICS)
def test_statistics_are_rejected_in_every_layout(load_csv, tool):
    table = build_statistics_table(STATISTICS[tool])
    expected = "differential-expression statistics"
    if tool not in ("presto", "renamed"):
        expected += rf" \(from {tool.split()[0]}"
    for frame in (table, table.T, table.reset_index(names="gene")):
        with pytest.raises(GenewireError, match=expected):
            load_csv(frame, regulators=GENES[:5])
        with pytest.raises(GenewireError, match=expected):
            load_dataset(frame)


@pytest.mark.parametrize("tool", ["DESeq2", "edgeR", "limma", "scanpy", "presto"])
@pytest.mark.parametrize("sample_count", [4, 12])
def test_samples_beside_statistics_are_read(load_csv, log_values, tool, sample_count):
    expected = log_values.iloc[:, :sample_count]
    table = build_statistics_table(STATISTICS[tool]).join(expected).rename_axis("gene")
    assert_has_values(load_csv(table), expected)


def build_anndata(log_values, var):
    var = var.set_axis(var.index.astype(str))
    values = np.column_stack(
        [log_values.T, np.random.default_rng(0).uniform(size=(12, len(var) - GENE_COUNT))]
    )
    return anndata.AnnData(values, pd.DataFrame(index=SAMPLES), var)


@pytest.mark.parametrize(
    ("heading", "gene_type", "other_type"),
    [
        ("Type", "Gene Expression", "Antibody Capture"),
        ("V3", "Gene Expression", "Custom"),
        ("modality", "RNA", "ADT"),
        ("assay", "rna", "protein"),
        ("kind", "protein_coding", "antibody"),
        ("feature_types", "GEX", "ATAC"),
        ("is_antibody", False, True),
    ],
)
def test_non_gene_feature_types_are_excluded_under_any_heading(
    load_csv, log_values, heading, gene_type, other_type
):
    var = pd.DataFrame({heading: [gene_type] * GENE_COUNT + [other_type] * 2}, [*GENES, "CD3", "IgG1"])
    data = build_anndata(log_values, var)
    for dataset in (load_dataset(data), load_csv(var.join(data.to_df().T).rename_axis("gene"))):
        assert_has_values(dataset, log_values)
        assert "not genes: CD3, IgG1" in dataset.notes[0]
    assert "CD3" in load_dataset(data, DataOptions(keep="CD3")).genes


def test_non_gene_feature_names_are_excluded(log_values):
    names = ["CD3_TotalSeqB", "CD4_ADT", "HTO_1", "chr1:100-900"]
    assert_has_values(
        load_dataset(build_anndata(log_values, pd.DataFrame(index=[*GENES, *names]))), log_values
    )


@pytest.mark.parametrize(
    "types", [["protein", "protein", "RNA"], ["mRNA", "lncRNA", "miRNA"], ["Gene Expression", None, None]]
)
def test_gene_biotypes_and_missing_types_remain_genes(log_values, types):
    assert_has_values(
        load_dataset(build_anndata(log_values, pd.DataFrame({"type": types * 20}, GENES))), log_values
    )


def test_pathway_column_is_not_a_feature_type(log_values):
    var = pd.DataFrame({"pathway": ["Gene expression", "Metabolism", "CRISPR"] * 20}, GENES)
    assert_has_values(load_dataset(build_anndata(log_values, var)), log_values)


@pytest.mark.parametrize("numbers", [np.arange(GENE_COUNT), ROW_NUMBERS, ROW_NUMBERS[::-1]])
@pytest.mark.parametrize("heading", ["feature_name", "label"])
def test_row_numbers_never_name_genes(load_csv, log_values, numbers, heading):
    var = pd.DataFrame({"soma_joinid": numbers, heading: GENES}, numbers)
    dataset = load_dataset(build_anndata(log_values, var))
    assert_has_values(dataset, log_values)
    assert not dataset.aliases
    assert_has_values(
        load_csv(log_values.reset_index(names=heading).set_axis(numbers), genes_in="rows"), log_values
    )


def test_symbols_are_preferred_and_ids_replace_missing_symbols(log_values):
    var = pd.DataFrame({"feature_id": ENSEMBL_IDS, "feature_name": [None, *GENES[1:]]}, ROW_NUMBERS)
    dataset = load_dataset(build_anndata(log_values, var))
    assert dataset.gene_order == (ENSEMBL_IDS[0], *GENES[1:])
    assert dataset.aliases[ENSEMBL_IDS[1]] == GENES[1]


def test_entrez_ids_remain_names(load_csv, log_values):
    var = pd.DataFrame({"symbol": GENES}, pd.Index(ROW_NUMBERS, name="entrez_id"))
    expected = log_values.set_axis(ROW_NUMBERS.astype(str))
    assert_has_values(load_dataset(build_anndata(log_values, var)), expected)
    assert_has_values(load_csv(var.join(log_values, on="symbol")), expected)


@pytest.mark.parametrize(("heading", "numbers"), [("Unnamed: 0", ROW_NUMBERS), ("n", np.arange(1, 61))])
def test_column_of_row_numbers_is_neither_gene_nor_sample(load_csv, log_values, heading, numbers):
    assert_has_values(load_csv(log_values.assign(**{heading: numbers})), log_values)
    assert_has_values(
        load_csv(log_values.T.assign(**{heading: numbers[:12]}).rename_axis("sample")), log_values
    )


@pytest.mark.parametrize("scale", ["logs", "TPM"])
@pytest.mark.parametrize(
    ("name", "decimals"), [("RIN", 3), ("RNA integrity", 3), ("quality", 1), ("Alter", 0)]
)
def test_sample_trait_among_logs_or_tpm_is_excluded(load_csv, log_values, scale, name, decimals):
    expected = log_values if scale == "logs" else (1e6 * 2**log_values / (2**log_values).sum()).round(2)
    low, high = (6, 10) if decimals else (20, 80)
    trait = pd.DataFrame([np.random.default_rng(0).uniform(low, high, 12).round(decimals)], [name], SAMPLES)
    for parts in ([expected, trait], [trait, expected]):
        dataset = load_csv(pd.concat(parts).rename_axis("gene"), counts="keep")
        assert_has_values(dataset, expected)
        assert f"not genes: {name}" in dataset.notes[0]


@pytest.mark.parametrize("number_format", ["%.1f", "%.3f", "%.3g", "%.4g", "%.6g", "%r"])
def test_rounded_genes_are_not_classified_as_traits(number_format):
    rng = np.random.default_rng(0)
    for sample_count in (4, 8, 24) * 5:
        means = np.sort(rng.lognormal(2, 2.5, (200, 1)), axis=0)
        counts = rng.poisson(means, (200, sample_count))
        for values in (np.log2(counts + 1), counts * rng.uniform(0.5, 2, sample_count)):
            rounded = np.array([[float(number_format % value) for value in row] for row in values.tolist()])
            assert not find_traits_by_precision(rounded)


@pytest.mark.parametrize("template", ["{} ({})", "{}|{}", "{} (ENSG{:011d})"])
def test_symbols_with_ids_determine_orientation(load_csv, log_values, template):
    table = log_values.set_axis([template.format(*pair) for pair in zip(GENES, ROW_NUMBERS, strict=True)])
    assert_has_values(load_csv(table), table)
    assert_has_values(load_csv(table.T), table)


@pytest.mark.parametrize("template", ["liver ({1})", "{0} ({1})", "{0}|{1}"])
def test_numbered_sample_names_do_not_determine_orientation(load_csv, log_values, template):
    table = log_values.set_axis(
        [template.format(name, index) for index, name in enumerate(SAMPLES, 1)], axis=1
    )
    with pytest.raises(GenewireError, match="cannot tell"):
        load_csv(table.rename_axis(None))


def test_second_header_line_of_units_is_skipped(tmp_path, log_values):
    header, body = log_values.to_csv(sep="\t").split("\n", 1)
    (tmp_path / "x.txt").write_text(f"{header}\ngene_id" + "\tnormalized_count" * 12 + f"\n{body}")
    assert_has_values(load_dataset(tmp_path / "x.txt"), log_values)
