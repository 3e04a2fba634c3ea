"""The gene tables, which give the symbol and the position of each Ensembl and Entrez id."""

import re
from functools import cache
from pathlib import Path

import numpy as np

from genewire.io.organisms.cache import Arrays, load_arrays

GENE_TABLE_FILES = {"human": "genes/grch38.rda", "mouse": "genes/grcm39.rda"}
# The suffixes are the version, and GENCODE's mark of the copies on chromosome Y.
ENSEMBL_GENE_ID = re.compile(r"(?P<id>(?P<prefix>ENS[A-Z]*)G\d{11})(?:\.\d+)?(?:_PAR_Y)?", re.IGNORECASE)
# Transcription factors that were renamed after Lambert et al. 2018. CollecTRI and the gene tables have the
# new symbols, and the other sources the former ones. No pinned file has both, or an id beside a former
# symbol, so they cannot be derived. The list needs an update only if those files are pinned anew.
RENAMED_FACTORS = {
    "ARNTL": "BMAL1",
    "ARNTL2": "BMAL2",
    "C11ORF95": "ZFTA",
    "HKR1": "ZNF875",
    "T": "TBXT",
    "ZBED9": "SCAND3",
    "ZNF645": "CBLL2",
    "ZUFSP": "ZUP1",
}
_PRIMARY_CHROMOSOME = r"\d+|X|Y|MT"  # the others are patches and alternative haplotypes


def parse_gene_id(name: str) -> str | None:
    """Return an Ensembl gene id without its version, or an Entrez id, or None if `name` is neither."""
    if name.isascii() and name.isdigit():
        return name
    match = ENSEMBL_GENE_ID.fullmatch(name)
    return match["id"].upper() if match else None


@cache
def normalize_human_symbol(symbol: str) -> str:
    """Return `symbol` as human symbols are spelled today: in upper case, except for the "orf" of C1orf43."""
    symbol = symbol.upper()
    symbol = RENAMED_FACTORS.get(symbol, symbol)
    return re.sub(r"^(C[\dXY]+)ORF", r"\1orf", symbol) if "ORF" in symbol else symbol


def load_gene_table(organism_name: str) -> Arrays:
    """Return the result of `parse_gene_table` for "human" or "mouse"."""
    return load_arrays(parse_gene_table, GENE_TABLE_FILES[organism_name])


def parse_gene_table(path: Path) -> Arrays:
    """Parse a table of annotables, which has a row for each pair of an Ensembl id and an Entrez id.

    Returns:
        `ids` and their `symbols`, where an id with several symbols takes that of a protein-coding gene on a
        primary chromosome. Such genes' ids come first. `coding_symbols` and their `chromosomes`
        are such genes, in genomic order.
    """
    import pandas as pd

    from genewire.io.public.convert import read_r_object

    table = read_r_object(path)
    table = table[table.symbol.fillna("") != ""]
    table = table.assign(
        is_primary=table.chr.str.fullmatch(_PRIMARY_CHROMOSOME),
        is_coding=table.biotype == "protein_coding",
        is_readthrough=table.symbol.str.contains("-"),  # such as BORCS8-MEF2B, which shares MEF2B's Entrez id
    )
    table = table.sort_values(
        ["is_primary", "is_coding", "is_readthrough", "ensgene"], ascending=[False, False, True, True]
    )
    by_ensembl_id = table.drop_duplicates("ensgene")
    by_entrez_id = table.dropna(subset="entrez").drop_duplicates("entrez")
    coding_genes = table[table.is_primary & table.is_coding].drop_duplicates("symbol")
    coding_genes = coding_genes.sort_values(["chr", "start"])
    return {
        "ids": np.array([*by_ensembl_id.ensgene, *by_entrez_id.entrez.astype(int).astype(str)]),
        "symbols": pd.concat([by_ensembl_id.symbol, by_entrez_id.symbol]).to_numpy(dtype=str),
        "coding_symbols": coding_genes.symbol.to_numpy(dtype=str),
        "chromosomes": coding_genes.chr.to_numpy(dtype=str),
    }
