"""Write the inputs of the timed jobs to the working directory: `python -m harness.inputs MIRROR`.

Every table is samples × genes. Where there are regulators, they come first.
"""

import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd

from genewire.io.organisms import load_organism
from genewire.pipeline.location import RESOURCES
from genewire.pipeline.mirror import create_downloads
from genewire.validation import public_data

FACTOR_COUNT = 100


def simulate_modules(sample_count, gene_count):
    """Return expression (samples × genes) in which each gene depends on about 3 of 100 latent factors."""
    rng = np.random.default_rng(0)
    loadings = rng.normal(size=(FACTOR_COUNT, gene_count)) * (rng.random((FACTOR_COUNT, gene_count)) < 0.03)
    values = rng.normal(size=(sample_count, FACTOR_COUNT)) @ loadings + rng.normal(
        size=(sample_count, gene_count)
    )
    return pd.DataFrame(values.round(5)).add_prefix("gene").add_prefix("GSM", axis=0)


def write_expression(name, frame, regulators=()):
    """Write `frame` as NAME.tsv with the regulators' columns first, and the regulators as NAME.txt."""
    frame = frame[[*regulators, *frame.columns.difference(regulators, sort=False)]]
    frame.rename_axis("sample").to_csv(f"{name}.tsv", sep="\t")
    Path(f"{name}.txt").write_text("".join(f"{gene}\n" for gene in regulators))


def write_ecoli_inputs():
    directory = RESOURCES / "precise"
    frame = pd.read_table(directory / "expression.tsv", index_col=0).T
    write_expression("ecoli", frame, (directory / "regulators.txt").read_text().split())
    pd.read_table(directory / "network.tsv").assign(sign=1).to_csv("ecoli_prior.tsv", sep="\t", index=False)


def write_yeast_inputs(mirror):
    """Write the most variable genes of the stress compendium, with missing values imputed by the mean."""
    with tarfile.open(mirror / "yeast/Stress.txt.tar.gz") as archive:
        frame = pd.read_table(archive.extractfile("Stress.txt"), index_col=0).T
    frame = frame.loc[:, frame.isna().sum() < 10]
    frame = frame.fillna(frame.mean().round(2))[frame.var().sort_values(ascending=False).index]
    known_edges = pd.read_table(mirror / "yeast/gold_standard.tsv.gz", index_col=0).T.stack()
    known_edges = known_edges[known_edges != 0].rename_axis(["source", "target"]).reset_index(name="weight")
    known_edges.to_csv("yeast_known.tsv", sep="\t", index=False)
    regulators = frame.columns.intersection(known_edges.source)
    for gene_count in 500, 1500, 3000:
        non_regulators = frame.columns.difference(regulators, sort=False)[: gene_count - len(regulators)]
        write_expression(f"yeast{gene_count}", frame[[*regulators, *non_regulators]], regulators)


def write_single_cell_inputs(mirror):
    """Write stem cells labelled early or late in pseudotime, and PBMC as sparse log-normalized counts."""
    import anndata
    from scipy import sparse

    from genewire.io.public.convert import read_pbmc

    stem = pd.read_csv(mirror / "beeline/mESC_500-ExpressionData.csv.gz", index_col=0).T
    stem = stem.iloc[:, :500].round(5)
    factors = [symbol.upper() for symbol in load_organism("mouse").transcription_factors]
    write_expression("stem", stem, stem.columns.intersection(factors))
    times = pd.read_csv(mirror / "beeline/mESC-PseudoTime.csv", index_col=0).iloc[:, 0].reindex(stem.index)
    pd.qcut(times, 2, ["early", "late"]).rename("stage").rename_axis("sample").to_csv("stem_samples.csv")

    pbmc = read_pbmc(mirror / "human/pbmc_facs.RData")
    genes = pbmc.genes.symbol.astype(object)
    counts = pbmc.counts[:, ~genes.duplicated().values]
    logs = sparse.csr_matrix(counts / counts.sum(axis=1)[:, None] * 1e4, dtype=np.float32).log1p()
    with anndata.settings.override(allow_write_nullable_strings=True):
        anndata.AnnData(logs, var=pd.DataFrame(index=list(genes.unique()))).write_h5ad("blood.h5ad")
    pd.read_csv(mirror / "human/collectri.csv.gz").iloc[:, :3].to_csv("collectri.tsv", sep="\t", index=False)


def write_t_cell_inputs(mirror):
    """Write the counts of eight control guides in three donors, with the guides in two arbitrary groups."""
    counts, sheet = public_data.read_t_cells(create_downloads(str(mirror)))
    sheet = sheet[sheet.knockout == public_data.T_CELL_CONTROL]
    sheet = sheet.assign(donor="d" + sheet.batch, group=np.where(sheet.guide < "AAVS1_5", "a", "b"))
    write_expression("tcell", counts.loc[sheet.index])
    sheet[["donor", "group"]].rename_axis("sample").to_csv("tcell_samples.csv")


def write_knockout_inputs(mirror):
    frame = pd.read_table(mirror / "dream4/size100_1/knockouts.tsv")
    pd.Series(frame.columns, name="gene").rename_axis("sample").to_csv("knockouts_perturbed.tsv", sep="\t")
    write_expression("knockouts", frame.add_prefix("S", axis=0))
    sheet = pd.Series(frame.columns, name="gene").add_prefix("S").rename_axis("sample")
    sheet.to_csv("knockouts_samples.csv")


if __name__ == "__main__":
    write_ecoli_inputs()
    for write_inputs in (
        write_yeast_inputs,
        write_single_cell_inputs,
        write_t_cell_inputs,
        write_knockout_inputs,
    ):
        write_inputs(Path(sys.argv[1]))
    genome = simulate_modules(500, 20_000)
    stages = pd.Series(np.resize(["early", "late"], len(genome)), genome.index, name="stage")
    stages.rename_axis("sample").to_csv("genome_samples.csv")
    write_expression("genome", genome, genome.columns[:1600])
