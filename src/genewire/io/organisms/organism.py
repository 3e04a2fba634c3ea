"""The `Organism` record. Each attribute fetches and parses its own files when it is first read."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from genewire._util.errors import GenewireError
from genewire.io.organisms.cache import Arrays, load_arrays
from genewire.io.organisms.gene_tables import load_gene_table, normalize_human_symbol, parse_gene_id
from genewire.io.organisms.libraries import (
    LibraryCollection,
    ReferenceSignatures,
    TargetLibrary,
    load_library_collection,
)
from genewire.io.organisms.orthologs import COLLECTRI_FILES, load_orthologs

if TYPE_CHECKING:
    import pandas as pd

ORGANISM_NAMES = ("human", "mouse")
COLLECTRI_COMPLEXES = ("AP1", "NFKB")
_UNIPROT_ACCESSION = re.compile(r"[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2}")


class Organism:
    """The public knowledge about one organism's genes. Use `load_organism`, and modify no attribute.

    The libraries and the signatures have human symbols for both organisms: the "library symbols". All else
    has the organism's own symbols.
    """

    def __init__(self, name: str, commercial_use: bool) -> None:
        self.name = name
        self.commercial_use = commercial_use

    def __repr__(self) -> str:
        return f"load_organism({self.name!r}, commercial_use={self.commercial_use})"

    @cached_property
    def transcription_factors(self) -> tuple[str, ...]:
        """The symbols of the transcription factors, sorted. A renamed one has both of its symbols."""
        human_factors = _load_gene_list("human/lambert2018.txt")
        current_symbols = set(map(normalize_human_symbol, human_factors))
        if self.name == "human":
            return tuple(sorted(human_factors | current_symbols))
        # pySCENIC's lists include enzymes and RNA-binding proteins, which Lambert et al. do not count.
        non_factors = _load_gene_list("human/hs_hgnc_tfs.txt") - human_factors
        listed_symbols = _load_gene_list("mouse/mm_mgi_tfs.txt")
        mouse_factors = {symbol for symbol in listed_symbols if symbol.upper() not in non_factors}
        orthologs = {self._orthologs[symbol] for symbol in current_symbols & self._orthologs.keys()}
        return tuple(sorted(mouse_factors | orthologs))

    @cached_property
    def collectri(self) -> "pd.DataFrame":
        """CollecTRI's edges, with the columns `regulator`, `target` and `sign` (±1)."""
        import pandas as pd

        edges = pd.DataFrame(load_arrays(parse_collectri, COLLECTRI_FILES[self.name]))
        return edges if self.name == "human" else self._complete_mouse_collectri(edges)

    @cached_property
    def symbol_by_id(self) -> dict[str, str]:
        """The symbol of each Ensembl id (without a version) and Entrez id. Preferred genes come first."""
        table = load_gene_table(self.name)
        return dict(zip(table["ids"].tolist(), table["symbols"].tolist(), strict=True))

    @property
    def library_genes(self) -> "pd.Index":
        """The library symbols of the columns of `libraries` and `signatures`."""
        return self._library_collection.genes

    @property
    def libraries(self) -> tuple[TargetLibrary, ...]:
        """The target libraries, with CollecTRI first."""
        return self._library_collection.libraries

    @property
    def signatures(self) -> ReferenceSignatures | None:
        """The reference signatures, or None with `commercial_use`."""
        return self._library_collection.signatures

    def to_symbols(self, names: Iterable[str]) -> list[str]:
        """Return the symbol of each Ensembl or Entrez id. Other names, and unknown ids, are unchanged."""
        return [
            self.symbol_by_id.get(gene_id, name) if (gene_id := parse_gene_id(name)) else name
            for name in names
        ]

    def to_library_symbols(self, symbols: Iterable[str]) -> list[str]:
        """Return the human symbol for each of the organism's `symbols`, which may be in any case."""
        spellings = list(map(normalize_human_symbol, symbols))
        if self.name == "human":
            return spellings
        return [self._human_symbol_by_spelling.get(spelling, spelling) for spelling in spellings]

    def from_library_symbols(self, library_symbols: Iterable[str]) -> list[str]:
        """Return the organism's symbol for each human symbol. Without an ortholog, it is capitalized."""
        if self.name == "human":
            return list(library_symbols)
        return [self._orthologs.get(symbol) or symbol.capitalize() for symbol in library_symbols]

    def fetch_all(self) -> None:
        """Fetch and parse every file of this organism, so that later runs need no connection."""
        for attribute in "transcription_factors", "collectri", "symbol_by_id", "libraries":
            getattr(self, attribute)

    @cached_property
    def _library_collection(self) -> LibraryCollection:
        return load_library_collection(self.commercial_use)

    @cached_property
    def _orthologs(self) -> dict[str, str]:
        """Human symbol → mouse symbol, and CollecTRI's complexes under their own names."""
        return load_orthologs() | {name: name for name in COLLECTRI_COMPLEXES}

    @cached_property
    def _human_symbol_by_spelling(self) -> dict[str, str]:
        return {normalize_human_symbol(mouse): human for human, mouse in self._orthologs.items()}

    def _complete_mouse_collectri(self, edges: "pd.DataFrame") -> "pd.DataFrame":
        """Return the mouse table with current symbols, plus the human edges between genes with orthologs.

        The pinned table calls Trp53 "Tp53", names some genes by a protein's accession, and lacks others.
        """
        import pandas as pd

        from genewire.core.edge_table import ENDPOINT_COLUMNS

        symbols = pd.unique(edges[ENDPOINT_COLUMNS].to_numpy().ravel())
        current_symbols = {
            symbol: self._orthologs.get(normalize_human_symbol(symbol), symbol)
            for symbol in symbols
            if not _UNIPROT_ACCESSION.fullmatch(symbol)
        }
        renamed_tables = [
            table.assign(regulator=table.regulator.map(names), target=table.target.map(names))
            for table, names in (
                (edges, current_symbols),
                (load_organism("human").collectri, self._orthologs),
            )
        ]
        return pd.concat(renamed_tables).dropna().drop_duplicates(ENDPOINT_COLUMNS, ignore_index=True)


def load_organism(name: str, *, commercial_use: bool = False) -> Organism:
    """Return the `Organism` of this process for `name`. No file is fetched until an attribute requires it.

    Args:
        name: One of ORGANISM_NAMES.
        commercial_use: Whether to leave out the sources whose terms exclude commercial use.
    """
    if name not in ORGANISM_NAMES:
        raise GenewireError(f"--organism takes {' or '.join(ORGANISM_NAMES)}, not {name!r}")
    return create_organism(name, bool(commercial_use))


create_organism = cache(Organism)


def _load_gene_list(file_name: str) -> set[str]:
    return set(load_arrays(parse_gene_list, file_name)["genes"].tolist())


def parse_gene_list(path: Path) -> Arrays:
    """Parse a file with one symbol per line."""
    return {"genes": np.array(path.read_text(encoding="utf-8").split())}


def parse_collectri(path: Path) -> Arrays:
    """Parse a table of CollecTRI into the columns of an edge table."""
    import pandas as pd

    edges = pd.read_csv(path, keep_default_na=False)
    return {
        "regulator": edges.source.to_numpy(dtype=str),
        "target": edges.target.to_numpy(dtype=str),
        "sign": np.sign(edges.weight.to_numpy(dtype=int)),
    }
