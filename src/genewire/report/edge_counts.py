"""Count edges by hub, and by their status in the prior and the reference."""

from typing import Any

import pandas as pd

from genewire.core.edge_table import mirror_undirected_edges

HUB_COUNT = 12
LISTED_PARTNER_COUNT = 5
REFERENCE_STATUS_FIELDS = {"yes": "in_reference", "no": "not_in_reference", "unknown": "not_judged"}
# The headings of the counts that `count_edges_by_status` can return.
STATUS_COUNT_TITLES = {
    "known": "In prior",
    "new": "New",
    "in_reference": "In reference",
    "not_in_reference": "Not in it",
    "not_judged": "Cannot judge",
    "new_in_reference": "New: in reference",
    "new_not_in_reference": "New: not in it",
    "new_not_judged": "New: cannot judge",
}


def summarize_hubs(edges: pd.DataFrame) -> list[dict[str, Any]]:
    """Summarize the HUB_COUNT genes of highest degree: out-degree for directed edges."""
    edges_by_gene = mirror_undirected_edges(edges, edges.target).groupby("regulator", observed=True)
    hub_edges = {
        gene: edges_by_gene.get_group(gene) for gene in edges_by_gene.size().nlargest(HUB_COUNT).index
    }
    return [
        {
            "gene": gene,
            "edge_count": len(gene_edges),
            "positive_count": int((gene_edges.sign > 0).sum()),
            "negative_count": int((gene_edges.sign < 0).sum()),
            **count_edges_by_status(gene_edges),
            "support": gene_edges.support.mean(),
            "partners": gene_edges.target.head(LISTED_PARTNER_COUNT).tolist(),
        }
        for gene, gene_edges in hub_edges.items()
    ]


def count_edges_by_status(edges: pd.DataFrame) -> dict[str, int]:
    """Count the edges that are in the prior, and the others by reference status. See STATUS_COUNT_TITLES."""
    counts = {}
    if "known" in edges:
        counts["known"] = int(edges.known.sum())
        edges = edges[~edges.known]
        counts["new"] = len(edges)
    if "in_reference" in edges:
        prefix = "new_" if counts else ""
        counts |= {
            prefix + field: int((edges.in_reference == status).sum())
            for status, field in REFERENCE_STATUS_FIELDS.items()
        }
    return counts
