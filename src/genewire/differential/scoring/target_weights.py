"""The signed target weights of regulators, from an organism's sources and from a user's network."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from genewire.core.edge_table import ENDPOINT_COLUMNS, fill_edge_signs
from genewire.differential.scoring.enrichment import MIN_TARGET_COUNT, replace_entries
from genewire.differential.scoring.libraries import (
    PERTURBATION_EVIDENCE,
    Library,
    load_knowledge,
    sum_responses,
)
from genewire.io.organisms import Organism

if TYPE_CHECKING:
    import pandas as pd

NETWORK_EVIDENCE = "network"
MIN_ROW_NORM = 1e-30  # the divisor of a row without targets
# The norm of a regulator's weights from each source. Only the first three sources have signs.
# The others have several libraries each, and with higher norms they reversed the direction of knock-outs.
SOURCE_NORMS = {
    NETWORK_EVIDENCE: 1.0,
    "literature": 1.0,
    PERTURBATION_EVIDENCE: 1.0,
    "binding": 0.15,
    "motif": 0.05,
    "co-expression": 0.08,
}


@cache
def list_sources(organism: Organism) -> tuple[Library, ...]:
    """Return the libraries, and the responses in the reference signatures as a further one."""
    regulators, libraries, references = load_knowledge(organism)
    if references is None:
        return libraries
    return (
        *libraries,
        Library("references", PERTURBATION_EVIDENCE, sum_responses(references, len(regulators))),
    )


@cache
def combine_sources(organism: Organism) -> Any:
    """Return the sum of all sources' target weights (library regulators × library genes)."""
    parts = [scale_source_weights(source.weights, source.evidence) for source in list_sources(organism)]
    return sum(parts[1:], parts[0])


def scale_source_weights(weights: Any, evidence: str) -> Any:
    """Return `weights` with the norm SOURCE_NORMS[evidence] in each row, or less if it has few targets."""
    norms = np.sqrt(replace_entries(weights, weights.data**2).sum(axis=1))
    target_counts = np.diff(weights.indptr)
    scales = SOURCE_NORMS[evidence] * np.sqrt(target_counts / (target_counts + MIN_TARGET_COUNT))
    return replace_entries(
        weights, weights.data * np.repeat(scales / np.maximum(norms, MIN_ROW_NORM), target_counts)
    )


def normalize_regulator_names(network: "pd.DataFrame", organism: Organism | None) -> "pd.DataFrame":
    """Return `network` without self-edges, and with the libraries' regulators spelled as there."""
    network = network[network.regulator != network.target]
    if organism is None:
        return network
    names = network.regulator.unique().tolist()
    known = load_knowledge(organism).regulators
    symbols = organism.to_library_symbols(names)
    spellings = zip(names, symbols, organism.from_library_symbols(symbols), strict=True)
    renamed = {name: spelling if symbol in known else name for name, symbol, spelling in spellings}
    return network.assign(regulator=network.regulator.map(renamed))


def build_network_weights(network: "pd.DataFrame", regulators: "pd.Index", genes: Sequence[str]) -> Any:
    """Return the signed weights of the edges of `network`, as a CSR array of `regulators` × `genes`."""
    import pandas as pd
    from scipy.sparse import csr_array

    edges = network.drop_duplicates(ENDPOINT_COLUMNS)
    weights = edges.weight.abs().fillna(1).to_numpy(float) if "weight" in edges else np.ones(len(edges))
    if "sign" in edges and len(edges):
        weights = weights * fill_edge_signs(edges)
    rows = regulators.get_indexer(pd.Index(edges.regulator))
    columns = pd.Index(genes).get_indexer(pd.Index(edges.target))
    keep_mask = (columns >= 0) & (weights != 0)
    entries = weights[keep_mask].astype(np.float32)
    return csr_array((entries, (rows[keep_mask], columns[keep_mask])), (len(regulators), len(genes)))
