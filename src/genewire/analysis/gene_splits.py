"""Random splits of the genes into halves that seldom separate two linked genes.

Separating linked genes would leave their null edges without a competitor, and in a small network those would
then score as high as the true edges. Only likely links are protected: keeping all of the method's strongest
edges within a half would make the null distribution too narrow.
"""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from genewire._util.arrays import Bools, Ints

MAX_GROUP_FRACTION = 1 / 4  # of the genes


def group_linked_genes(links: Ints, gene_count: int) -> Ints:
    """Return a group label per gene, from merging the genes of `links` (2 × pairs, strongest first).

    A link is skipped if its group would exceed `MAX_GROUP_FRACTION` of the genes.
    """
    max_group_size = min(max(int(MAX_GROUP_FRACTION * gene_count), 2), gene_count - 1)
    groups = DisjointSet(range(gene_count))
    for first, second in links.T.tolist():
        if groups.subset_size(first) + groups.subset_size(second) <= max_group_size:
            groups.merge(first, second)
    return np.array([groups[gene] for gene in range(gene_count)])


def draw_gene_half(gene_groups: Ints, rng: np.random.Generator) -> Bools:
    """Return a mask over the genes: whole `gene_groups` in random order, until they hold half of them."""
    gene_count = len(gene_groups)
    order = np.argsort(rng.permutation(gene_count)[gene_groups], kind="stable")
    return np.isin(gene_groups, gene_groups[order[: gene_count // 2]])
