"""A directed graph under construction, with incrementally updated degrees and clustering coefficients."""

import numpy as np

from genewire._util.arrays import Floats, Ints


class GrowingGraph:
    """A graph whose out-degrees k >= 1 should have a distribution proportional to k^-exponent.

    Attributes:
        gene_count: The number of nodes.
        edges: The (regulator, target) pairs.
        out_degree: Each gene's number of targets.
        in_degree_capacity: How many more regulators each gene can have before it has `max_regulators`.
        clustering: Each gene's local clustering coefficient, with edge directions ignored.
    """

    def __init__(self, gene_count: int, exponent: float, max_regulators: int) -> None:
        self.gene_count = gene_count
        self.edges: set[tuple[int, int]] = set()
        self.out_degree = np.zeros(gene_count, dtype=int)
        self.in_degree_capacity = np.full(gene_count, max_regulators)
        self.clustering = np.zeros(gene_count)
        self._neighbors: list[set[int]] = [set() for _ in range(gene_count)]
        self._triangle_counts = [0] * gene_count
        # The table extends to twice the largest degree, since a motif may repeat edges that a gene has.
        weights = np.arange(1, 2 * gene_count) ** -exponent
        # Indexed by out-degree. Entry 0 is a placeholder: genes without targets are not counted.
        self._degree_probabilities = np.concatenate([[1], weights / weights[: gene_count - 1].sum()])

    def count_out_degrees(self) -> Ints:
        """Return the histogram of out-degrees: entry k is the number of genes with k targets."""
        return np.bincount(self.out_degree, minlength=len(self._degree_probabilities))

    def compute_gains(self, histogram: Ints, out_degrees: Ints, new_target_count: int) -> Floats:
        """Return the change in the multinomial log likelihood of `histogram` if one gene gains targets.

        The likelihood rises when a gene leaves an out-degree that is more frequent than the power law
        predicts, or reaches one that is less frequent.

        Args:
            histogram: The number of genes with each out-degree.
            out_degrees: Each candidate gene's current out-degree. The result has one gain per entry.
            new_target_count: The number of targets that the gene gains.
        """
        probabilities = self._degree_probabilities
        new_degrees = out_degrees + new_target_count
        # A gene's first target raises the multinomial's total count, the number of regulators, by one.
        new_regulator_count = self.gene_count - histogram[0] + 1
        removal_ratios = np.where(
            out_degrees > 0, histogram[out_degrees] / probabilities[out_degrees], new_regulator_count
        )
        return np.log(removal_ratios * probabilities[new_degrees] / (histogram[new_degrees] + 1))

    def add_edges(self, edges: list[tuple[int, int]]) -> None:
        """Add the (regulator, target) pairs that the graph does not have yet."""
        for regulator, target in set(edges) - self.edges:
            self.edges.add((regulator, target))
            self.out_degree[regulator] += 1
            self.in_degree_capacity[target] -= 1
            if target not in self._neighbors[regulator]:
                self._add_undirected_edge(regulator, target)

    def _add_undirected_edge(self, first_gene: int, second_gene: int) -> None:
        """Make two genes neighbours, and update the clustering coefficients that this changes."""
        common_neighbors = self._neighbors[first_gene] & self._neighbors[second_gene]
        self._neighbors[first_gene].add(second_gene)
        self._neighbors[second_gene].add(first_gene)
        for gene in (first_gene, second_gene, *common_neighbors):
            self._triangle_counts[gene] += 1 if gene in common_neighbors else len(common_neighbors)
            degree = len(self._neighbors[gene])
            self.clustering[gene] = 2 * self._triangle_counts[gene] / max(degree * (degree - 1), 1)
