"""The human counterparts of mouse genes, as far as the gene tables and the two CollecTRI tables show them.

Most orthologs have the same symbol apart from its case. The exceptions are derived, and are one-to-one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from genewire.io.organisms.cache import Arrays, fetch_file, load_derived_arrays
from genewire.io.organisms.gene_tables import GENE_TABLE_FILES, load_gene_table, normalize_human_symbol

COLLECTRI_FILES = {"human": "human/collectri.csv", "mouse": "mouse/collectri.csv"}
# On each side of a gene, this many genes with a symbol in both species define its neighborhood.
NEIGHBOR_COUNT = 3
# Neighbors may share a number by chance, as Moxd2 and MGAM2 do. A naming convention applies to several genes.
MIN_PREFIX_PAIR_COUNT = 3


def load_orthologs() -> dict[str, str]:
    """Return human symbol → mouse symbol."""
    file_names = [*GENE_TABLE_FILES.values(), *COLLECTRI_FILES.values()]
    arrays = load_derived_arrays("orthologs", file_names, _derive_orthologs)
    return dict(zip(arrays["human"].tolist(), arrays["mouse"].tolist(), strict=True))


def _derive_orthologs() -> Arrays:
    """Pair symbols by their spelling, then by their edges in CollecTRI, then by number and position."""
    human_table = load_gene_table("human")
    mouse_table = load_gene_table("mouse")
    human_symbols = set(human_table["symbols"].tolist())
    mouse_symbols = sorted(set(mouse_table["symbols"].tolist()))
    orthologs = {normalize_human_symbol(symbol): symbol for symbol in mouse_symbols}
    shared_symbols = human_symbols & orthologs.keys()
    unpaired_mouse_symbols = {orthologs[symbol] for symbol in orthologs.keys() - shared_symbols}
    for human_symbol, mouse_symbol in (
        *_pair_by_citations(),
        *_pair_by_synteny(human_table, mouse_table, shared_symbols),
    ):
        if human_symbol not in orthologs and mouse_symbol in unpaired_mouse_symbols:
            unpaired_mouse_symbols.remove(mouse_symbol)
            del orthologs[normalize_human_symbol(mouse_symbol)]
            orthologs[human_symbol] = mouse_symbol
    return {"human": np.array(list(orthologs)), "mouse": np.array(list(orthologs.values()))}


def _pair_by_citations() -> list[tuple[str, str]]:
    """Return (human, mouse) pairs that are the same end of an edge with the same other end and citations.

    The mouse table is a translation of the human one. Pairs that more edges support come first.
    """
    import pandas as pd

    human_edges, mouse_edges = (pd.read_csv(fetch_file(name)).dropna() for name in COLLECTRI_FILES.values())
    edge_counts: Counter[tuple[str, str]] = Counter()
    for end, other_end in ("source", "target"), ("target", "source"):
        keys = [other_end, "PMID"]
        # Only keys with a single edge identify a gene: one paper may report many targets.
        human_ends = human_edges.drop_duplicates(keys, keep=False)
        mouse_ends = mouse_edges.drop_duplicates(keys, keep=False)
        mouse_ends = mouse_ends.assign(**{other_end: mouse_ends[other_end].map(normalize_human_symbol)})
        pairs = human_ends.merge(mouse_ends, on=keys, suffixes=("_human", "_mouse"))
        edge_counts.update(zip(pairs[f"{end}_human"], pairs[f"{end}_mouse"], strict=True))
    return [pair for pair, _ in edge_counts.most_common()]


def _pair_by_synteny(
    human_table: Arrays, mouse_table: Arrays, shared_symbols: Collection[str]
) -> list[tuple[str, str]]:
    """Return (human, mouse) pairs such as TP53 and Trp53, which differ only in the letters before the number.

    The first letters must agree, the genes must have a neighbor in common, and the same two prefixes (TP and
    Trp) must occur in MIN_PREFIX_PAIR_COUNT such pairs.
    """
    pairs_by_prefixes = defaultdict(list)
    human_genes = _index_unshared_genes(human_table, shared_symbols)
    for key, mouse_genes in _index_unshared_genes(mouse_table, shared_symbols).items():
        pairs = [
            (human_symbol, mouse_symbol)
            for mouse_symbol, mouse_neighbors in mouse_genes.items()
            for human_symbol, human_neighbors in human_genes.get(key, {}).items()
            if mouse_neighbors & human_neighbors
        ]
        if len(pairs) == 1:
            prefixes = tuple(re.split(r"\d", symbol)[0] for symbol in pairs[0])
            pairs_by_prefixes[prefixes].append(pairs[0])
    return [
        pair for pairs in pairs_by_prefixes.values() if len(pairs) >= MIN_PREFIX_PAIR_COUNT for pair in pairs
    ]


def _index_unshared_genes(
    table: Arrays, shared_symbols: Collection[str]
) -> Mapping[str, dict[str, set[str]]]:
    """Return first letter and number (T53) → symbol → its neighbors among `shared_symbols`."""
    index: dict[str, dict[str, set[str]]] = defaultdict(dict)
    for chromosome in np.unique(table["chromosomes"]):
        symbols = table["coding_symbols"][table["chromosomes"] == chromosome].tolist()
        human_spellings = list(map(normalize_human_symbol, symbols))
        anchors = [spelling for spelling in human_spellings if spelling in shared_symbols]
        anchor_index = 0
        for symbol, spelling in zip(symbols, human_spellings, strict=True):
            if spelling in shared_symbols:
                anchor_index += 1
            elif match := re.fullmatch(r"([A-Z])[A-Z]+(\d.*)", spelling):
                neighbors = anchors[max(anchor_index - NEIGHBOR_COUNT, 0) : anchor_index + NEIGHBOR_COUNT]
                index[match[1] + match[2]][symbol] = set(neighbors)
    return index
