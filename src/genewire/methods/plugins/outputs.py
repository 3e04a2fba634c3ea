"""Validate a plug-in's output and convert it to a score matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError

# Negative unsigned scores are shifted this far above 0, relative to the lowest, because 0 marks an edge
# that is not listed and must rank last.
SHIFT_MARGIN = 1e-6


@dataclass(frozen=True)
class OutputConverter:
    """Converts the output of a plug-in that received `genes` and the gene indices `regulators`."""

    genes: Sequence[str]
    regulators: Ints
    directed: bool
    signed: bool

    def convert(self, output: Any) -> Floats:
        """Return the scores as regulators × genes, with 0 for self-edges.

        Args:
            output: A DataFrame of regulator, target and score; or a matrix of regulators × genes or
                genes × genes.

        Raises:
            GenewireError: If `output` has a wrong shape, an unknown gene, a duplicate edge, a score that
                is not finite, or no edge.
        """
        if not isinstance(output, pd.DataFrame):
            scores = self._convert_matrix(pd.DataFrame(np.asarray(output, dtype=float)))
        elif output.shape[1] >= 3 and not pd.api.types.is_numeric_dtype(output.iloc[:, 0]):
            scores = self._convert_edge_table(output)
        else:
            scores = self._convert_matrix(output)
        scores[np.arange(len(scores)), self.regulators] = 0
        if invalid_count := np.count_nonzero(~np.isfinite(scores)):
            raise GenewireError(f"{invalid_count:,} scores are missing or infinite")
        if not scores.any():
            raise GenewireError("it has no edge")
        return scores

    def _convert_matrix(self, output: pd.DataFrame) -> Floats:
        gene_indices = np.arange(len(self.genes))
        row_genes = self._resolve_axis(output.index)
        column_genes = self._resolve_axis(output.columns)
        if len(column_genes) != len(self.genes) or not np.isin(self.regulators, row_genes).all():
            raise GenewireError(
                f"expected {len(self.regulators)} regulators × {len(self.genes)} genes, got {output.shape}"
            )
        matrix = output.set_axis(row_genes).set_axis(column_genes, axis=1)
        matrix = matrix.reindex(columns=gene_indices).astype(float)
        scores = matrix.loc[self.regulators].to_numpy(copy=True)
        if not self.directed:  # the plug-in may have filled only one triangle
            transposed = matrix[self.regulators].T.reindex(columns=gene_indices, fill_value=0).to_numpy()
            scores = np.where(scores == 0, transposed, scores)
        return scores

    def _resolve_axis(self, labels: pd.Index) -> Ints:
        """Return the gene indices of a matrix axis. An unlabelled axis is in the order of the input."""
        if not isinstance(labels, pd.RangeIndex):
            return self._find_gene_indices(labels)
        if len(labels) == len(self.regulators) < len(self.genes):
            return self.regulators
        return np.arange(len(labels))

    def _convert_edge_table(self, edges: pd.DataFrame) -> Floats:
        """Return the scores of `edges`, ignoring those that do not start at a regulator."""
        if edges.duplicated(list(edges.columns[:2])).any():
            raise GenewireError("an edge is listed twice")
        sources = self._find_gene_indices(edges.iloc[:, 0])
        targets = self._find_gene_indices(edges.iloc[:, 1])
        values = edges.iloc[:, 2].to_numpy(dtype=float)
        min_value = values[sources != targets].min(initial=0)
        if not self.signed and min_value < 0:
            values = values - min_value * (1 + SHIFT_MARGIN)
        row_by_gene = np.full(len(self.genes), -1)
        row_by_gene[self.regulators] = np.arange(len(self.regulators))
        scores = np.zeros((len(self.regulators), len(self.genes)))

        def write_scores(row_genes: Ints, column_genes: Ints) -> None:
            is_regulator = row_by_gene[row_genes] >= 0
            scores[row_by_gene[row_genes[is_regulator]], column_genes[is_regulator]] = values[is_regulator]

        if not self.directed:  # written first, so that a listed direction takes precedence
            write_scores(targets, sources)
        write_scores(sources, targets)
        return scores

    def _find_gene_indices(self, names: Any) -> Ints:
        names = pd.Index(names).astype(str)
        indices = pd.Index(self.genes).get_indexer(names)
        if (indices < 0).any():
            raise GenewireError(f"{names[indices.argmin()]!r} is not one of the genes")
        return indices
