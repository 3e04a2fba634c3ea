"""Third-party data files, which the repository may not redistribute."""

import pytest
from helpers import PUBLIC_DATA_DIRECTORY, needs_public_data

from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions


@needs_public_data
@pytest.mark.parametrize(
    ("relative_path", "reference", "sample_count", "gene_count"),
    [
        ("dream4/size10_1/timeseries.tsv", None, 105, 10),
        ("dream4/size100_multifactorial_1/multifactorial.tsv", None, 100, 100),
        ("ecoli_m3d/expdata.tsv.gz", "regulondb/network_tf_gene_10.7.txt", 524, 1146),
        ("irma/switch_on.tsv", "irma/refNetwork.csv", 16, 5),
        ("sos/ronen_Exp1.txt", None, 50, 8),
        ("user_files/10x_pbmc68k_reduced.h5ad", None, 700, 765),
        ("user_files/GSE51280_series_matrix.txt.gz", None, 24, 123),
        ("user_files/aracne_ap_layout/matrix.txt", None, 278, 64),
        ("user_files/beeline_gsd/ExpressionData.csv", "user_files/beeline_gsd/refNetwork.csv", 2000, 19),
        ("user_files/expr_mat_tiny.loom", None, 100, 200),
        ("user_files/featureCounts.txt", None, 6, 1378),
        ("user_files/genie3_data.txt", None, 136, 10),
        ("user_files/test_v1point2_n5x10.gct", None, 5, 10),
    ],
)
def test_public_files_have_expected_shape(relative_path, reference, sample_count, gene_count):
    dataset = load_dataset(
        PUBLIC_DATA_DIRECTORY / relative_path,
        DataOptions(reference=reference and PUBLIC_DATA_DIRECTORY / reference),
    )
    assert (len(dataset.values), len(dataset.gene_order)) == (sample_count, gene_count)
