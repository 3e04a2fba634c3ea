"""Public evidence for each edge, and the ranking that combines it with the data. See docs/edge-evidence.md.

The score of an edge has a part that is specific to its regulator: the weighted number of target libraries
that list it, plus DATA_WEIGHT times the surprisals of the method's score and of the target's similarity in
expression to the regulator's other targets. The other part is the target's responsiveness. The reference
signatures are not used, so that knock-down experiments remain an independent test.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from genewire._util.arrays import Floats, Ints
from genewire._util.parallel import limit_blas_threads, split_into_blocks
from genewire.core import storage
from genewire.core.dataset import Dataset
from genewire.core.evidence import EVIDENCE_FLAGS
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.core.prior import find_edge_indices
from genewire.core.scores import Scores, ScoresT
from genewire.inference.kernel_ridge import GeneComponents, compute_gene_components
from genewire.inference.surprisal import compute_row_surprisals, compute_surprisal_knots
from genewire.io.organisms import Organism, load_organism
from genewire.stats.selectors import build_selector, select_rows

# The weights were chosen on half of the regulators of validation/targets.py. There, these two libraries
# predicted responses best. Every other library has the weight 1.
LIBRARY_WEIGHTS = {"collectri": 2, "enrichr_queries": 3}
PRIOR_WEIGHT = 2  # a prior that the data supports counts as a further library, with CollecTRI's weight
DATA_WEIGHT = 0.5
# Genes that vary with many others respond to perturbations more often. 10 or 20 components were equally good.
SHARED_COMPONENT_COUNT = 20
RESPONSIVENESS_WEIGHT = 3
MAX_VARIANCE_RATIO = 20  # beyond it, a few marker genes would lead every regulator's list
TREND_WINDOW_GENE_COUNT = 201  # the genes of similar mean whose median variance is the expected one
MEAN_DECIMAL_COUNT = 5  # the means of centred genes tie, despite rounding errors
MIN_SCORE = 1e-6  # a score of 0 would remove the edge
REGULATORS_PER_BLOCK = 64


def apply_public_evidence(
    scores: ScoresT, method_scores: Scores, dataset: Dataset, overwrite: bool = False, cores: int = 1
) -> tuple[ScoresT, tuple[Note, ...]]:
    """Add the public evidence of `dataset.organism` to `scores`, and rank the edges by it and the data.

    The ranking stays if it is based on the user's own perturbations, or if no regulator has a public target
    among the genes. Probabilities that were learned from a prior are kept beside the new scores.

    Args:
        scores: The scores for `dataset`, after learning from any prior.
        method_scores: The scores before that.
        dataset: A data set with an organism.
        overwrite: Whether the matrix of `method_scores` may be reused for the result.
        cores: The maximum number of threads.

    Returns:
        The scores with `evidence`, and a note if they were ranked by it.
    """
    assert dataset.organism is not None
    organism = load_organism(dataset.organism, commercial_use=dataset.commercial_use)
    library_scores, flags = collect_evidence(organism, scores.genes, scores.regulators)
    scores = replace(scores, evidence=flags)
    supported_count = int(flags.any(axis=1).sum())
    if dataset.perturbed is not None or not supported_count:
        return scores, ()
    if scores.calibrated:
        library_scores += PRIOR_WEIGHT * _build_prior_matrix(scores, flags)
        scores = replace(scores, probabilities=scores.matrix)
    signs = scores.signs if scores.external_signs is None else scores.external_signs
    # An undirected score is read from both of its entries, so neither can be overwritten.
    is_reusable = overwrite and method_scores.directed
    matrix = method_scores.matrix if is_reusable else np.empty_like(method_scores.matrix)
    with limit_blas_threads(1):  # so that rounding does not depend on the cores
        _combine_scores(method_scores, library_scores, dataset, cores, out=matrix)
    note = Note(
        NoteKind.PUBLIC_EVIDENCE,
        regulator_count=supported_count,
        candidate_count=len(matrix),
        organism=organism.name,
    )
    return replace(scores, matrix=matrix, directed=True, signed=False, external_signs=signs), (note,)


def _build_prior_matrix(scores: Scores, flags: Ints) -> sparse.csr_array:
    """Return the weights of `scores.prior` as regulators × genes, without the edges that CollecTRI counts."""
    assert scores.prior is not None
    regulators, targets = find_edge_indices(scores.prior, scores.genes)
    entries = (scores.regulators.searchsorted(regulators), targets)
    weights = scores.prior.weight * (flags[entries] & EVIDENCE_FLAGS["literature"] == 0)
    return sparse.csr_array((weights, entries), scores.matrix.shape, np.float32)


def collect_evidence(
    organism: Organism, genes: tuple[str, ...], regulators: Ints
) -> tuple[sparse.csr_array, Ints]:
    """Return the weighted sum of the libraries, and the EVIDENCE_FLAGS, both as regulators × genes.

    Args:
        organism: The source of the libraries. The literature is its own CollecTRI, not the human one.
        genes: The organism's symbols.
        regulators: The index in `genes` of each regulator. Its edge to itself has no evidence.
    """
    symbols = pd.Index(organism.to_library_symbols(genes))
    shape = (len(regulators), len(genes))
    library_scores = sparse.csr_array(shape, dtype=np.float32)
    flags = np.zeros(shape, np.uint8)
    for library in organism.libraries:
        weights = library.weights
        row_symbols = library.regulators
        column_symbols = organism.library_genes
        if library.name == "collectri":
            weights, row_symbols, column_symbols = _build_literature_matrix(organism)
        rows = select_rows(abs(weights), row_symbols.get_indexer(symbols[regulators]))
        entries = (rows @ build_selector(column_symbols.get_indexer(symbols), len(column_symbols)).T).tocoo()
        entries.data[regulators[entries.row] == entries.col] = 0
        entries.eliminate_zeros()
        flags[entries.row, entries.col] |= EVIDENCE_FLAGS[library.evidence]
        library_scores += LIBRARY_WEIGHTS.get(library.name, 1) * entries.tocsr()
    return library_scores, flags


def _build_literature_matrix(organism: Organism) -> tuple[sparse.csr_array, pd.Index, pd.Index]:
    """Return the adjacency matrix of `organism.collectri`, and the library symbols of its two axes."""
    rows, regulators = pd.Index(organism.to_library_symbols(organism.collectri.regulator)).factorize()
    columns, targets = pd.Index(organism.to_library_symbols(organism.collectri.target)).factorize()
    adjacency = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns))).sign()
    return adjacency, pd.Index(regulators), pd.Index(targets)


def _combine_scores(
    scores: Scores,
    library_scores: sparse.csr_array,
    dataset: Dataset,
    cores: int,
    out: Floats,
) -> None:
    """Write the module's score to `out` (regulators × genes). A pair that the method scores 0 stays 0."""
    all_rows = np.arange(len(out))
    all_columns = np.arange(len(scores.genes))
    knots = compute_surprisal_knots(scores, all_rows)
    components = compute_gene_components(dataset, cores)
    embedding = components.to_embedding()
    responsiveness = compute_responsiveness(dataset, components)
    for rows in split_into_blocks(len(out), REGULATORS_PER_BLOCK):
        strengths = scores.get_strengths(all_rows[rows, None], all_columns)
        method_surprisals = np.interp(strengths, *knots)
        library_block = library_scores[rows].toarray()
        similarity_surprisals = compute_row_surprisals(compute_target_similarities(library_block, embedding))
        combined = library_block + DATA_WEIGHT * (method_surprisals + similarity_surprisals) + responsiveness
        out[rows] = np.where(strengths == 0, 0, combined.clip(MIN_SCORE))


def compute_target_similarities(library_scores: Floats, embedding: Floats) -> Floats:
    """Return how closely each gene's expression follows that of each regulator's other public targets.

    This is a leave-one-out smoother with a linear kernel.

    Args:
        library_scores: Regulators × genes. Each row is centred, so that the average gene contributes 0.
        embedding: Genes × components, with rows of norm 1.

    Returns:
        Regulators × genes.
    """
    centered_scores = library_scores - library_scores.mean(axis=1, keepdims=True)
    return np.asarray(centered_scores @ embedding @ embedding.T - centered_scores)


def compute_responsiveness(dataset: Dataset, components: GeneComponents) -> Floats:
    """Return each gene's term for how readily it responds to any regulator, which is at least 0.

    It is the dispersion of the gene's variance in the leading `components`, which leaves out most noise. It
    shrinks to 0 as the samples or genes become as few as those components, which then hold all the noise too.
    """
    shared_fractions = np.square(components.coordinates[:, :SHARED_COMPONENT_COUNT]).sum(axis=1)
    dispersions = compute_dispersions(dataset, shared_fractions).clip(0, np.log(MAX_VARIANCE_RATIO))
    shrinkage = max(1 - SHARED_COMPONENT_COUNT / min(dataset.values.shape), 0)
    return RESPONSIVENESS_WEIGHT * shrinkage * dispersions


def compute_dispersions(dataset: Dataset, fractions: Floats | float = 1) -> Floats:
    """Return the log of `fractions` of each gene's variance, minus its running median by mean expression."""
    variances = fractions * storage.compute_column_variances(dataset.values)
    order = np.argsort(storage.compute_column_means(dataset.values).round(MEAN_DECIMAL_COUNT), kind="stable")
    log_variances = pd.Series(np.log(variances.clip(storage.MIN_VARIANCE))).iloc[order]
    trend = log_variances.rolling(TREND_WINDOW_GENE_COUNT, center=True, min_periods=1).median()
    return (log_variances - trend).sort_index().to_numpy()
