"""A small synthetic mirror of the files behind --organism. The fixture `organism_mirror` activates it.

Factor i has the targets `get_targets(i)` in every library, all activated. Mouse symbols are capitalized,
except for Trp and Zfp. The gene at index i of GENES has the ids `get_ensembl_id(i)` and 1000 + i.
"""

import hashlib
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

from genewire.io.organisms import cache as organism_cache
from genewire.io.organisms.libraries import LIBRARY_FILES, SIGNATURE_FILES
from genewire.io.organisms.organism import create_organism
from genewire.io.organisms.sources import PINNED_FILES

FACTORS = [
    *("IRF1", "RELA", "STAT1", "MYC", "GATA1", "SOX2"),
    *("TP53", "TP63", "TP73", "ZNF148", "ZNF281", "ZNF423"),
]
TARGET_COUNT = 15  # per factor
TARGETS = [f"TMEM{number}" for number in range(1, TARGET_COUNT * len(FACTORS) + 1)]
GENES = [*FACTORS, *TARGETS]
MOUSE_GENES = [gene.replace("TP", "TRP").replace("ZNF", "ZFP").capitalize() for gene in GENES]
NON_FACTOR = TARGETS[0]  # pySCENIC's lists have it, and Lambert's does not
PATCH_ID = "ENSG00000000000"  # a second id of FACTORS[0], on a patch of the assembly


def get_targets(factor_index):
    return TARGETS[factor_index * TARGET_COUNT : (factor_index + 1) * TARGET_COUNT]


def get_ensembl_id(gene_index, organism="human"):
    return f"{'ENSG' if organism == 'human' else 'ENSMUSG'}{gene_index + 1:011}"


def simulate_expression(genes=GENES, sample_count=30):
    """Return samples × `genes`, in the order of GENES. Targets follow their factor's expression."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(sample_count, len(FACTORS)))
    targets = factors.repeat(TARGET_COUNT, axis=1) + 0.5 * rng.normal(size=(sample_count, len(TARGETS)))
    samples = [f"sample{index}" for index in range(sample_count)]
    return pd.DataFrame(np.hstack([factors, targets]), samples, genes)


def _build_gene_table(organism):
    import rdata

    symbols = GENES if organism == "human" else MOUSE_GENES
    indices = np.arange(len(symbols))
    ids = [get_ensembl_id(index, organism) for index in indices]
    table = pd.DataFrame(
        {"ensgene": ids, "entrez": 1000 + indices, "symbol": symbols, "chr": "1", "start": indices}
    )
    if organism == "human":
        table.loc[len(table)] = [PATCH_ID, 1000, FACTORS[0], "HG1_PATCH", 0]
    table = table.assign(biotype="protein_coding").astype({"entrez": "int32", "start": "int32"})
    with TemporaryDirectory() as directory:
        rdata.write_rda(Path(directory, "table.rda"), {"table": table})
        return Path(directory, "table.rda").read_bytes()


@cache
def build_mirror_files():
    """Return the content of each file of PINNED_FILES."""
    regulons = {factor: get_targets(index) for index, factor in enumerate(FACTORS)}
    edges = [(factor, target) for factor, targets in regulons.items() for target in targets]
    mouse_factors = MOUSE_GENES[: len(FACTORS)]
    # As the real table does, the mouse one calls Trp53 "Tp53", and lacks Stat1.
    mouse_names = dict(zip(GENES, MOUSE_GENES, strict=True)) | {"TP53": "Tp53"}
    lines = {
        "human/lambert2018.txt": FACTORS,
        "human/hs_hgnc_tfs.txt": [*FACTORS, NON_FACTOR],
        "mouse/mm_mgi_tfs.txt": [*mouse_factors, NON_FACTOR.capitalize()],
    }
    for file_name, _ in LIBRARY_FILES.values():
        if file_name.endswith(".gmt"):
            lines[file_name] = ["\t".join([f"{factor}_A", *targets]) for factor, targets in regulons.items()]
        else:
            lines[file_name] = ["tf,target", *map(",".join, edges)]
    for organism, names in ("human", {gene: gene for gene in GENES}), ("mouse", mouse_names):
        lines[f"{organism}/collectri.csv"] = ["source,target,weight,PMID"] + [
            f"{names[factor]},{names[target]},1,{index};1"
            for index, (factor, target) in enumerate(edges)
            if names[factor] not in ("Stat1", "Zfp281", "Zfp423")
        ]
    rng = np.random.default_rng(0)
    for file_name, suffix in zip(SIGNATURE_FILES, ("UP", "DOWN"), strict=True):
        lines[file_name] = []
        for study, factor in enumerate(FACTORS * 4):
            other_genes = sorted(set(TARGETS) - set(regulons[factor]))
            genes = rng.permutation(regulons[factor] if suffix == "DOWN" else other_genes)[:10]
            lines[file_name].append("\t".join([f"{factor}_KO_HUMAN_GSE{study}_{suffix}", *genes]))
    files = {name: "\n".join(file_lines).encode() for name, file_lines in lines.items()}
    gene_tables = {"genes/grch38.rda": "human", "genes/grcm39.rda": "mouse"}
    return files | {name: _build_gene_table(organism) for name, organism in gene_tables.items()}


def clear_process_caches():
    create_organism.cache_clear()
    organism_cache._log_terms.cache_clear()


@pytest.fixture
def organism_mirror(tmp_path_factory, monkeypatch):
    """Pin the synthetic files in this process, with an empty cache, and yield the mirror's directory."""
    directory = tmp_path_factory.mktemp("mirror")
    for name, content in build_mirror_files().items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_bytes(content)
        sha256 = hashlib.sha256(content).hexdigest()
        monkeypatch.setitem(PINNED_FILES, name, PINNED_FILES[name]._replace(sha256=sha256))
    monkeypatch.setenv("GENEWIRE_MIRROR", str(directory))
    monkeypatch.setenv("GENEWIRE_CACHE", str(tmp_path_factory.mktemp("cache")))
    clear_process_caches()
    yield directory
    clear_process_caches()
