"""The stage that refuses an oversized job before all values are read."""

from collections.abc import Callable, Set

import numpy as np

from genewire.core.dataset import Dataset, Size, find_gene_indices
from genewire.preprocessing.array_memory import check_array_memory
from genewire.preprocessing.gene_matrix import GeneMatrix
from genewire.preprocessing.low_expression import SUFFICIENT_DETECTION_COUNT
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.regulators import RegulatorSelection

PROBED_BLOCK_COUNT = 40  # together a few thousand cells


def check_expected_size(
    matrix: GeneMatrix,
    regulators: RegulatorSelection,
    options: DataOptions,
    require_dense: bool,
    check_size: Callable[[Dataset], object] | None,
) -> None:
    """Raise an error if the job is expected to be too large. At most a few blocks of `matrix` are read.

    Args:
        matrix: The raw values.
        regulators: The genes that --top-genes does not remove.
        options: The user's reading options.
        require_dense: Whether the values must fit in memory as an array.
        check_size: If the data will exceed the dense size limit, this is called with a `Dataset` that has
            the expected genes and no values.
    """
    sample_count = matrix.sample_count
    gene_count = len(matrix.genes)
    if check_size is not None and Size(sample_count, gene_count, 0).exceeds_dense_limit:
        genes = tuple(_predict_selected_genes(matrix, regulators.genes, options))
        regulator_indices = find_gene_indices(regulators.genes, genes) if regulators.is_restricted else None
        expected_dataset = Dataset(np.empty((sample_count, 0)), genes, regulators=regulator_indices)
        if expected_dataset.size.exceeds_dense_limit:
            check_size(expected_dataset)
    if require_dense:
        check_array_memory(sample_count, min(gene_count, options.top_genes or gene_count))


def _predict_selected_genes(matrix: GeneMatrix, regulators: Set[str], options: DataOptions) -> list[str]:
    """Return approximately the genes that will be kept, sorted, from their detection rates in some cells."""
    detection_counts = np.zeros(len(matrix.genes))
    probed_cell_count = 0
    for _, block in matrix.iterate_blocks(max_block_count=PROBED_BLOCK_COUNT):
        detection_counts += np.count_nonzero(block, axis=0)
        probed_cell_count += len(block)
    min_detection_count = SUFFICIENT_DETECTION_COUNT * probed_cell_count / matrix.sample_count
    if options.low_expression == "keep":
        min_detection_count = 1
    expressed_count = np.sum(detection_counts >= min_detection_count)
    ranked_indices = np.argsort(-detection_counts, kind="stable")[:expressed_count]
    ranked_genes = [matrix.genes[index] for index in ranked_indices]
    return sorted(
        {*ranked_genes[: options.top_genes], *(gene for gene in ranked_genes if gene in regulators)}
    )
