"""The records that several preprocessing stages share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from genewire._util.arrays import Floats, Ints
from genewire.core.notes import Note
from genewire.preprocessing.gene_matrix import GeneMatrix
from genewire.preprocessing.sample_metadata import SampleMetadata

# The smallest table from which a network is inferred.
MIN_NETWORK_GENE_COUNT = 2
MIN_NETWORK_SAMPLE_COUNT = 3


class ExpressionSource(NamedTuple):
    """A table whose genes and samples are identified, and whose values are still raw."""

    name: str  # the path or a description, for messages
    matrix: GeneMatrix
    metadata: SampleMetadata
    gene_order: tuple[str, ...]  # the distinct genes, in the order of the input
    genes_in: str  # "rows" or "columns" of the input
    aliases: dict[str, str]  # alternative name → gene, or "" if it names several genes
    notes: list[Note]
    read_embeddings: Callable[[], dict[str, Any]] = dict  # returns obsm, with one row per sample
    absent_labels: Mapping[str, list[str]] = {}  # see `Dataset.absent_labels`


class GeneSelection(NamedTuple):
    """The genes of a `GeneMatrix` that are kept."""

    indices: Ints  # ascending, into `GeneMatrix.genes`
    genes: list[str]  # their names
    excluded_genes: dict[str, str]  # every other gene → the reason
    notes: list[Note]


class CleanValues(NamedTuple):
    """Expression values without missing values or constant genes."""

    values: Any  # samples × genes: an array or a `SparseExpression`
    genes: list[str]  # sorted
    excluded_genes: dict[str, str]  # gene → the reason
    size_factors: Floats | None  # per sample, if the values are log2(1 + count / size factor)
    notes: Sequence[Note] = ()  # on gene filtering, normalization and imputation
    covariate_effects: Mapping[str, Floats] = {}  # gene → the coefficients that were removed from an array
