"""The tables that a plug-in receives."""

from pathlib import Path

import pandas as pd

from genewire.core.dataset import Dataset
from genewire.core.prior import PRIOR_COLUMNS
from genewire.methods.base import Problem


def build_expression_table(dataset: Dataset) -> pd.DataFrame:
    """Return the values as samples × genes, with gene names as the column labels."""
    return pd.DataFrame(dataset.values, columns=list(dataset.genes))


def build_perturbation_table(dataset: Dataset) -> pd.DataFrame:
    """Return a row per perturbation: `sample` (its row, from 0), `gene` and `direction` (-1 or +1)."""
    sample_indices, gene_indices, directions = dataset.perturbations
    genes = [dataset.genes[index] for index in gene_indices]
    return pd.DataFrame({"sample": sample_indices, "gene": genes, "direction": directions})


def write_input_files(problem: Problem, directory: Path) -> dict[str, Path]:
    """Write a command's input files into `directory`, and return their paths by placeholder name."""
    dataset = problem.expression
    time_columns = dataset.timeline._asdict() if dataset.timeline else {}
    tables = {
        "expression": build_expression_table(dataset),
        "times": pd.DataFrame(time_columns, columns=["times", "series"]),
        "prior": pd.DataFrame(dataset.prior, columns=PRIOR_COLUMNS),
        "perturbed": build_perturbation_table(dataset),
    }
    paths = {name: directory / f"{name}.tsv" for name in (*tables, "regulators")}
    for name, table in tables.items():
        table.to_csv(paths[name], sep="\t", index=False)
    paths["regulators"].write_text(
        "".join(f"{dataset.genes[gene]}\n" for gene in problem.regulators), "utf-8"
    )
    return paths
