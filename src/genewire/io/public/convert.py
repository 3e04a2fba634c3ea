"""Converters from each benchmark's published files to one layout: expression, reference and regulators."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

import numpy as np
import pandas as pd

from genewire.io.public.catalog import FOLD_COUNT

VARIABLE_GENE_COUNT = 2000  # the genes kept of a whole transcriptome of single cells, as is usual
MIN_MEAN_COUNT = 10  # in bulk T cells, a gene with a lower mean count varies mostly by count noise
# PRECISE lists genes along the chromosome. Neighbors are withheld together, since the targets in an operon
# would reveal each other's regulators.
PRECISE_GENES_PER_BLOCK = 40
_SIGNED_EDGE_COLUMNS = ["regulator", "target", "sign"]


class BenchmarkData(NamedTuple):
    """A benchmark data set in genewire's layout."""

    expression: pd.DataFrame  # samples × genes
    reference: pd.DataFrame  # regulator, target, and sign or label
    regulators: list[str]  # the candidate regulators
    genes_per_block: int = 1  # `withhold_targets` assigns this many consecutive genes to the same fold


class PbmcData(NamedTuple):
    """Blood cells that were sorted by type before sequencing (Zheng et al. 2017, as in R's fastTopics)."""

    counts: Any  # a SciPy CSC array of cells × genes
    genes: pd.DataFrame  # one row per gene; `symbol` has duplicates
    cells: pd.DataFrame  # one row per cell, with `barcode` and `cell_type`


def read_pbmc(path: Path) -> PbmcData:
    """Read pbmc_facs.RData."""
    from scipy.sparse import csc_array

    data = read_r_object(path)
    matrix = data["counts"]  # R's dgCMatrix
    counts = csc_array((matrix.x, matrix.i, matrix.p), tuple(matrix.Dim))
    return PbmcData(counts, data["genes"], data["samples"].rename(columns={"subpop": "cell_type"}))


def read_r_object(path: Path) -> Any:
    """Return the only object in the RData file at `path`."""
    import rdata

    # The warnings concern R classes without a converter, and old files that state no encoding.
    with warnings.catch_warnings(action="ignore"):
        [r_object] = rdata.read_rda(path).values()
    return r_object


def convert_dream4(expression_path: Path, gold_standard_path: Path) -> BenchmarkData:
    """Convert a DREAM4 data set. Every gene is a candidate regulator."""
    expression = pd.read_table(expression_path)
    reference = pd.read_table(gold_standard_path, names=["regulator", "target", "label"])
    return BenchmarkData(expression, reference, [gene for gene in expression.columns if gene != "Time"])


def convert_dream4_knockouts(expression_path: Path, gold_standard_path: Path) -> BenchmarkData:
    """Convert DREAM4's knockouts, adding the column `knocked_out`: row i has gene i knocked out."""
    data = convert_dream4(expression_path, gold_standard_path)
    return data._replace(expression=data.expression.assign(knocked_out=data.regulators))


def convert_beeline(expression_path: Path, network_path: Path) -> BenchmarkData:
    """Convert a simulated BEELINE data set. Every gene is a candidate regulator."""
    expression = pd.read_csv(expression_path, index_col=0).T
    reference = pd.read_csv(network_path, header=0, names=_SIGNED_EDGE_COLUMNS)
    return BenchmarkData(expression, reference, list(expression.columns))


def convert_beeline_cells(expression_path: Path, network_path: Path) -> BenchmarkData:
    """Convert a measured BEELINE data set, whose reference has no signs."""
    edges = pd.read_csv(network_path, usecols=[0, 1], header=0, names=["regulator", "target"])
    return _build_benchmark(pd.read_csv(expression_path, index_col=0).T, edges)


def convert_pbmc(counts_path: Path, collectri_path: Path) -> BenchmarkData:
    """Convert the most variable PBMC genes that have unique symbols, with CollecTRI as reference.

    As for a user's counts, values are log2(1 + count / size factor), where a cell's size factor is its total
    count divided by the median total.
    """
    pbmc = read_pbmc(counts_path)
    symbols = pd.Index(pbmc.genes.symbol, dtype=str)
    values = pbmc.counts.astype(float)
    totals = values.sum(axis=1)
    values.data = np.log2(1 + values.data * np.median(totals) / totals[values.indices])
    variances = values.power(2).mean(axis=0) - values.mean(axis=0) ** 2
    variances[symbols.duplicated(keep=False)] = 0
    selected_genes = np.argsort(-variances, kind="stable")[:VARIABLE_GENE_COUNT]
    expression = pd.DataFrame(values[:, selected_genes].toarray(), columns=symbols[selected_genes])
    return _build_collectri_benchmark(expression, collectri_path)


def convert_t_cells(counts_path: Path, genes_path: Path, collectri_path: Path) -> BenchmarkData:
    """Convert the most variable genes of bulk T cells that have unique symbols, with CollecTRI as reference.

    Values are normalized as in `convert_pbmc`.
    """
    counts = pd.read_csv(counts_path, index_col=0)
    symbols = read_r_object(genes_path).drop_duplicates("ensgene").set_index("ensgene").symbol.dropna()
    totals = counts.sum()
    counts = counts[counts.mean(axis=1) >= MIN_MEAN_COUNT]
    values = pd.DataFrame(np.log2(1 + counts * totals.median() / totals))
    values.index = pd.Index(counts.index.str.split(".").str[0].map(symbols.to_dict()))
    values = values[(values.index.fillna("") != "") & ~values.index.duplicated(keep=False)].T
    variable_genes = values.var().nlargest(VARIABLE_GENE_COUNT).index
    return _build_collectri_benchmark(values[variable_genes], collectri_path)


def convert_semrau(expression_path: Path, responses_path: Path) -> BenchmarkData:
    """Convert Semrau's stem cells, with the genes that respond to each knock-down as reference.

    As in BEELINE, the data is cut to the regulators and the most variable genes.
    """
    expression = pd.read_table(expression_path, index_col=0).T
    edges = pd.read_table(responses_path, names=["regulator", "target"])
    variable_genes = expression.var().nlargest(VARIABLE_GENE_COUNT).index
    keep_mask = expression.columns.isin([*variable_genes, *edges.regulator.unique()])
    return _build_benchmark(expression.loc[:, keep_mask], edges)


def convert_m3d(expression_path: Path, network_path: Path) -> BenchmarkData:
    """Convert M3D, with the network that accompanies it (.rda) or with RegulonDB's (.tsv)."""
    expression = _read_r_table(expression_path).T.astype(float)
    if network_path.suffix == ".rda":
        edges = _read_r_table(network_path).iloc[:, :3].astype(str).set_axis(_SIGNED_EDGE_COLUMNS, axis=1)
    else:
        edges = pd.read_table(network_path, names=_SIGNED_EDGE_COLUMNS)
    return _build_benchmark(expression, edges)


def convert_precise(wheel_path: Path) -> BenchmarkData:
    """Convert the PRECISE compendium and its network, from the wheel of pymodulon."""
    with ZipFile(wheel_path) as archive:
        expression, genes, network = (
            pd.read_csv(archive.open(f"pymodulon/data/ecoli/{name}.csv"), index_col=0)
            for name in ("log_tpm", "gene_table", "trn")
        )
    # Copies of an insertion sequence have the same name, so they keep their locus tags.
    names = genes.gene_name.where(~genes.gene_name.duplicated(keep=False), genes.index.to_series())
    edges = pd.DataFrame({"target": network.gene_id.map(names), "sign": network.effect}).reset_index()
    edges = edges.assign(regulator=edges.regulator.str.split(";")).explode("regulator")
    data = _build_benchmark(expression.rename(index=names.to_dict()).T, edges)
    return data._replace(genes_per_block=PRECISE_GENES_PER_BLOCK)


def convert_yeast(expression_path: Path, gold_standard_path: Path) -> BenchmarkData:
    """Convert the yeast stress data."""
    expression = pd.read_table(expression_path, index_col=0).T
    return _build_benchmark(expression, read_yeast_network(gold_standard_path))


def read_yeast_deletions(values_path: Path, samples_path: Path, genes_path: Path) -> pd.DataFrame:
    """Return log fold changes (samples × genes). A sample is named by its deleted gene, or WT."""
    values = pd.read_csv(values_path, header=None).to_numpy().T
    return pd.DataFrame(values, samples_path.read_text().split(), genes_path.read_text().split())


def convert_yeast_deletions(
    values_path: Path, samples_path: Path, genes_path: Path, network_path: Path
) -> BenchmarkData:
    """Convert the yeast deletions, adding the column `knocked_out`. No deleted gene is measured."""
    expression = read_yeast_deletions(values_path, samples_path, genes_path)
    edges = read_yeast_network(network_path)
    edges = edges[edges.regulator.isin(expression.index) & edges.target.isin(expression.columns)]
    reference = _label_pairs(sorted(set(edges.regulator)), sorted(set(edges.target)), edges)
    return BenchmarkData(expression.assign(knocked_out=expression.index), reference, list(expression.columns))


def withhold_targets(data: BenchmarkData, fold: int) -> tuple[BenchmarkData, pd.DataFrame]:
    """Split the reference by target for cross-validation, with a fixed seed.

    Args:
        data: A benchmark whose reference lists only edges.
        fold: The index of the withheld targets, from 0 to FOLD_COUNT - 1.

    Returns:
        The benchmark whose reference labels every pair of a regulator and a withheld target as 1 or 0; and
        the edges of the other targets, which serve as the prior.
    """
    edges = data.reference.filter(_SIGNED_EDGE_COLUMNS)
    genes = data.expression.columns if data.genes_per_block > 1 else pd.Index(sorted(set(edges.target)))
    block_indices = np.arange(len(genes)) // data.genes_per_block
    block_folds = np.random.default_rng(0).permutation(block_indices[-1] + 1) % FOLD_COUNT
    is_withheld = edges.target.isin(genes[block_folds[block_indices] == fold])
    withheld_targets = sorted(set(edges.target[is_withheld]))
    reference = _label_pairs(data.regulators, withheld_targets, edges)
    return data._replace(reference=reference), edges[~is_withheld]


def _label_pairs(regulators: list[str], targets: list[str], edges: pd.DataFrame) -> pd.DataFrame:
    """Return every pair of a regulator and another target, with the `label` 1 if it is among `edges`."""
    pair_index = pd.MultiIndex.from_product([regulators, targets], names=["regulator", "target"])
    pairs = pair_index.to_frame(index=False).query("regulator != target")
    pairs = pairs.merge(edges.assign(label=1), how="left")
    return pairs.assign(label=pairs.label.notna().astype(int))


def read_yeast_network(path: Path) -> pd.DataFrame:
    """Read a list of ChIP edges (.txt), or the gold standard: a targets × regulators matrix of signs."""
    if path.suffix == ".txt":
        return pd.read_table(path, names=["regulator", "target"])
    signs = pd.read_table(path, index_col=0).rename_axis("target").reset_index()
    edges = signs.melt("target", var_name="regulator", value_name="sign").query("sign != 0")
    return edges[_SIGNED_EDGE_COLUMNS]


def _build_benchmark(expression: pd.DataFrame, edges: pd.DataFrame) -> BenchmarkData:
    """Restrict `edges` to measured genes, in any case. As in DREAM5, their regulators are candidates."""
    genes_by_lowercase = {str(gene).lower(): str(gene) for gene in expression.columns}
    edges = edges.assign(
        regulator=edges.regulator.str.lower().map(genes_by_lowercase),
        target=edges.target.str.lower().map(genes_by_lowercase),
    )
    edges = edges.dropna().query("regulator != target").drop_duplicates()
    return BenchmarkData(expression, edges, sorted(set(edges.regulator)))


def _build_collectri_benchmark(expression: pd.DataFrame, collectri_path: Path) -> BenchmarkData:
    edges = pd.read_csv(collectri_path, usecols=[0, 1, 2], header=0, names=_SIGNED_EDGE_COLUMNS)
    return _build_benchmark(expression, edges)


def _read_r_table(path: Path) -> pd.DataFrame:
    table = read_r_object(path)
    return table if isinstance(table, pd.DataFrame) else table.to_pandas()


# By `BenchmarkSource.layout`. Each takes the paths of `BenchmarkSource.files`.
CONVERTERS: dict[str, Callable[..., BenchmarkData]] = {
    "dream4": convert_dream4,
    "dream4_knockouts": convert_dream4_knockouts,
    "beeline": convert_beeline,
    "beeline_cells": convert_beeline_cells,
    "pbmc": convert_pbmc,
    "m3d": convert_m3d,
    "precise": convert_precise,
    "yeast": convert_yeast,
    "yeast_deletions": convert_yeast_deletions,
    "t_cells": convert_t_cells,
    "semrau": convert_semrau,
}
