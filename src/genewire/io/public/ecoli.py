"""The embedded E. coli data: an extract of PRECISE, and the modules of the RegnANN paper."""

import csv
from functools import cache
from pathlib import Path

import numpy as np

from genewire._util.arrays import Ints
from genewire.core.dataset import Dataset

FILES = ("ecoli_modules.tsv", "precise/expression.tsv", "precise/network.tsv")
# Module 96 has the paper's number of links only without the outgoing edges of its root.
EXCLUDED_REGULATOR = "rcsA"


@cache
def read_modules(resources: Path, *override_paths: str) -> dict[int, tuple[Dataset, Ints]]:
    """Read the expression and the network of each module. Gene names are matched in any case.

    Args:
        resources: The directory that contains FILES.
        override_paths: Two TSV files that replace PRECISE: a table of samples × genes, and its edges.

    Returns:
        By module number, the data set of the module's measured genes and their 0/1 adjacency matrix
        (regulators × targets).
    """
    module_rows, gene_rows, edge_rows = (_read_tsv_rows(resources / name)[1:] for name in FILES)
    if override_paths:
        expression_path, network_path = override_paths
        gene_rows = [list(column) for column in zip(*_read_tsv_rows(expression_path), strict=True)]
        edge_rows = _read_tsv_rows(network_path)[1:]
    genes_by_module = {int(number): gene_list.split() for number, _root, gene_list in module_rows}
    names_by_lowercase = {gene.lower(): gene for genes in genes_by_module.values() for gene in genes}

    def normalize_name(gene: str) -> str:
        return names_by_lowercase.get(gene.lower(), gene)

    values_by_gene = {normalize_name(gene): values for gene, *values in gene_rows}
    edges = {(normalize_name(regulator), normalize_name(target)) for regulator, target, *_ in edge_rows}
    edges = {(regulator, target) for regulator, target in edges if regulator != EXCLUDED_REGULATOR}

    def build_module(module_genes: list[str]) -> tuple[Dataset, Ints]:
        genes = tuple(sorted(values_by_gene.keys() & module_genes))
        values = np.array([values_by_gene[gene] for gene in genes], dtype=float).T
        adjacency = [[(regulator, target) in edges for target in genes] for regulator in genes]
        return Dataset(values, genes), np.array(adjacency, dtype=np.int8)

    return {number: build_module(genes) for number, genes in genes_by_module.items()}


def _read_tsv_rows(path: str | Path) -> list[list[str]]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t"))
