"""The public target libraries and the reference signatures, as sparse matrices over human gene symbols."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from genewire.io.organisms.cache import Arrays, load_arrays
from genewire.io.organisms.gene_tables import normalize_human_symbol
from genewire.io.organisms.sources import PINNED_FILES

if TYPE_CHECKING:
    import pandas as pd


class LibraryFile(NamedTuple):
    """The source of a target library."""

    file_name: str  # a key of PINNED_FILES
    evidence: str  # one of EVIDENCE_KINDS


LIBRARY_FILES = {
    "collectri": LibraryFile("human/collectri.csv", "literature"),
    "archs4_coexpression": LibraryFile("libraries/ARCHS4_Coexpression.gmt", "co-expression"),
    "gtex_coexpression": LibraryFile("libraries/GTEx_Coexpression.gmt", "co-expression"),
    "enrichr_queries": LibraryFile("libraries/Enrichr_Queries.gmt", "co-expression"),
    "encode_chip": LibraryFile("libraries/ENCODE_ChIP-seq.gmt", "binding"),
    "remap_chip": LibraryFile("libraries/ReMap_ChIP-seq.gmt", "binding"),
    "literature_chip": LibraryFile("libraries/Literature_ChIP-seq.gmt", "binding"),
    "dorothea_gtex": LibraryFile("libraries/dorothea_gtex.csv", "co-expression"),
    "dorothea_remap": LibraryFile("libraries/dorothea_remap.csv", "binding"),
    "dorothea_hocomoco": LibraryFile("libraries/dorothea_hocomoco.csv", "motif"),
    "dorothea_jaspar": LibraryFile("libraries/dorothea_jaspar.csv", "motif"),
}
SIGNATURE_FILES = ("signatures/TFpertGEOup.gmt", "signatures/TFpertGEOdn.gmt")


class TargetLibrary(NamedTuple):
    """One source's targets of each regulator."""

    name: str  # a key of LIBRARY_FILES
    evidence: str  # one of EVIDENCE_KINDS
    regulators: "pd.Index"  # human symbols, sorted
    # A float32 CSR array of regulators × library genes. The entries of an edge list are ±1. Those of target
    # sets (one per experiment) are the fraction of the regulator's sets that contain the gene.
    weights: Any


class ReferenceSignatures(NamedTuple):
    """The genes that responded in published perturbations of transcription factors."""

    regulators: np.ndarray  # the perturbed factor's human symbol
    perturbations: np.ndarray  # the second word of the signature's name, such as KO, KD or OE
    studies: np.ndarray  # the GEO series, such as GSE23724
    directions: Any  # a float32 CSR array of signatures × library genes: +1 for up, -1 for down


class LibraryCollection(NamedTuple):
    """The libraries and signatures over one list of genes."""

    genes: "pd.Index"  # human symbols, sorted
    libraries: tuple[TargetLibrary, ...]
    signatures: ReferenceSignatures | None


def load_library_collection(commercial_use: bool) -> LibraryCollection:
    """Return all libraries and the signatures, without the non-commercial ones if `commercial_use`."""
    import pandas as pd

    parsed = {
        name: load_arrays(parse_target_sets if file_name.endswith(".gmt") else parse_edge_list, file_name)
        for name, (file_name, _) in LIBRARY_FILES.items()
        if PINNED_FILES[file_name].is_permitted(commercial_use)
    }
    if all(PINNED_FILES[file_name].is_permitted(commercial_use) for file_name in SIGNATURE_FILES):
        parsed["signatures"] = load_arrays(parse_signatures, *SIGNATURE_FILES)
    genes = pd.Index(sorted(set().union(*(arrays["genes"].tolist() for arrays in parsed.values()))))
    signatures = _build_signatures(parsed.pop("signatures"), genes) if "signatures" in parsed else None
    libraries = tuple(
        TargetLibrary(
            name=name,
            evidence=LIBRARY_FILES[name].evidence,
            regulators=pd.Index(arrays["rows"].tolist()),
            weights=_build_matrix(arrays, genes),
        )
        for name, arrays in parsed.items()
    )
    return LibraryCollection(genes, libraries, signatures)


def _build_signatures(arrays: Arrays, genes: "pd.Index") -> ReferenceSignatures:
    names = arrays["rows"]  # such as NR3C1_KO_MOUSE_GSE23724_CREEDSID_GENE_3014
    return ReferenceSignatures(
        regulators=np.array(list(map(_parse_regulator, names))),
        perturbations=np.array([name.split("_")[1] for name in names]),
        studies=np.array([re.findall(r"GSE\d+", name)[0] for name in names]),
        directions=_build_matrix(arrays, genes),
    )


def _build_matrix(arrays: Arrays, genes: "pd.Index") -> Any:
    """Return the result of `_encode_matrix` as a CSR array with the columns `genes`."""
    from scipy.sparse import csr_array

    columns = genes.get_indexer(arrays["genes"].tolist()).astype(np.int32)
    shape = (len(arrays["rows"]), len(genes))
    return csr_array((arrays["data"], columns[arrays["indices"]], arrays["indptr"]), shape)


def parse_edge_list(path: Path) -> Arrays:
    """Parse a CSV file whose columns are the regulator, the target and, optionally, the sign."""
    import pandas as pd

    edges = pd.read_csv(path, keep_default_na=False)
    edges = edges.drop_duplicates(list(edges.columns[:2]))
    signs = np.sign(edges.iloc[:, 2]) if edges.shape[1] > 2 else np.ones(len(edges))
    regulators = edges.iloc[:, 0].astype("category").map(normalize_human_symbol)
    return _encode_matrix(regulators.tolist(), edges.iloc[:, 1].tolist(), signs)


def parse_target_sets(path: Path) -> Arrays:
    """Parse a GMT file whose set names start with the regulator, and average each regulator's sets."""
    target_sets = [(_parse_regulator(name), targets) for name, targets in _iterate_gene_sets(path)]
    regulators = [regulator for regulator, _ in target_sets]
    return _encode_sets((name, targets, 1 / regulators.count(name)) for name, targets in target_sets)


def parse_signatures(up_path: Path, down_path: Path) -> Arrays:
    """Parse the GMT files of up and down genes, whose set names differ only in their last word."""
    return _encode_sets(
        (name.rpartition("_")[0], genes, sign)
        for path, sign in ((up_path, 1), (down_path, -1))
        for name, genes in _iterate_gene_sets(path)
    )


def _parse_regulator(set_name: str) -> str:
    return normalize_human_symbol(set_name.split("_")[0])


def _iterate_gene_sets(path: Path) -> Iterator[tuple[str, set[str]]]:
    """Yield the name and the genes of each line. ChEA3's GMT files have no description column."""
    for line in path.read_text(encoding="utf-8").splitlines():
        name, *genes = line.split("\t")
        yield name, set(genes) - {""}


def _encode_sets(weighted_sets: Iterable[tuple[str, set[str], float]]) -> Arrays:
    """Return `_encode_matrix` of (row name, genes, weight) triples."""
    row_names, gene_sets, weights = zip(*weighted_sets, strict=True)
    sizes = [len(genes) for genes in gene_sets]
    rows = np.repeat(np.array(row_names, dtype=object), sizes)
    return _encode_matrix(rows, [gene for genes in gene_sets for gene in genes], np.repeat(weights, sizes))


def _encode_matrix(rows: Sequence[str] | np.ndarray, genes: Sequence[str], weights: Any) -> Arrays:
    """Return the sorted row and gene names, and the CSR arrays of the entries. Duplicates are summed."""
    import pandas as pd
    from scipy.sparse import csr_array

    row_indices, row_names = pd.factorize(np.asarray(rows, dtype=object), sort=True)
    spelling_indices, spellings = pd.factorize(np.asarray(genes, dtype=object))
    symbols = np.array(list(map(normalize_human_symbol, spellings)), dtype=object)
    symbol_indices, gene_names = pd.factorize(symbols, sort=True)
    gene_indices = symbol_indices[spelling_indices]
    matrix = csr_array((np.asarray(weights, dtype=float), (row_indices, gene_indices)))
    matrix.data = matrix.data.clip(-1, 1)  # a set may list a gene in two spellings
    matrix.eliminate_zeros()
    return {
        "rows": row_names.astype(str),
        "genes": gene_names.astype(str),
        "data": matrix.data.astype(np.float32),
        "indices": matrix.indices.astype(np.int32),
        "indptr": matrix.indptr.astype(np.int32),
    }
