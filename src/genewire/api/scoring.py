"""`genewire.score`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genewire.api.arguments import Axis, Table
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.inference.network import Network, read_network

if TYPE_CHECKING:
    import pandas as pd

    from genewire.evaluate.reference import Accuracy


def score(
    network: Any,
    reference: Table,
    *,
    prior: Table | None = None,
    measured_only: bool = False,
    score_column: str | int | None = None,
    regulators_in: Axis | None = None,
    edges_regulators_in: Axis | None = None,
    encoding: str = "utf-8",
) -> "Accuracy":
    """Compute the accuracy of ranked edges against a reference network.

    Args:
        network: A Network, a DataFrame of edges, or a file of either.
        reference: The true edges: a file, or a DataFrame of regulator and target.
        prior: Known edges that the network was given, which are not scored. By default a Network's own prior,
            or the edges of a list that are marked `known`.
        measured_only: A list of edges does not say which genes were measured. By default all genes of the
            reference count; with this, only those that the list names. A Network is scored on its own genes.
        score_column: The heading of the column that ranks the edges, or its number from 1.
        regulators_in: The axis of the regulators in a reference that is a matrix, if it is ambiguous.
        edges_regulators_in: The same, for edges that are a matrix.
        encoding: The encoding of the text files.

    Returns:
        The metrics, such as AUPR and AUROC, in the dictionaries `directed` and `undirected`; and `notes`.
    """
    from genewire.io.readers.hdf5 import is_hdf5
    from genewire.io.readers.networks.edges import read_edges, read_reference

    if isinstance(network, str | os.PathLike) and os.access(network, os.R_OK) and is_hdf5(Path(network)):
        network = read_network(os.fspath(network))
    reference_edges = read_reference(reference, encoding, regulators_in)
    prior_edges = None if prior is None else read_reference(prior, encoding, regulators_in, "--prior")
    if isinstance(network, Network):
        return _score_network(network, reference_edges, prior_edges)
    edges = read_edges(
        network,
        encoding,
        rank_by_magnitude=True,
        score_column=score_column,
        regulators_in=edges_regulators_in,
    )
    return _score_edge_list(edges, reference_edges, prior_edges, measured_only)


def _score_network(
    network: Network, reference_edges: "pd.DataFrame", prior_edges: "pd.DataFrame | None"
) -> "Accuracy":
    from genewire.evaluate.reference import CandidatePairs, ReferenceComparison
    from genewire.preprocessing.matching import GeneMatcher
    from genewire.preprocessing.reference import match_reference

    regulators = {network.genes[index] for index in network.regulators}
    matcher = GeneMatcher(network.genes, network.aliases)
    reference_edges = match_reference(reference_edges, matcher, regulators)
    measured_edges = reference_edges[~reference_edges.target.isin(network.left_out)]
    excluded_edges = network.prior
    if prior_edges is not None:
        excluded_edges = match_reference(prior_edges, matcher).query("is_edge")
    candidates = CandidatePairs(measured_edges, excluded_edges)
    return ReferenceComparison.from_network(network, candidates).compute_accuracy()


def _score_edge_list(
    edges: "pd.DataFrame",
    reference_edges: "pd.DataFrame",
    prior_edges: "pd.DataFrame | None",
    measured_only: bool,
) -> "Accuracy":
    from genewire.evaluate.reference import CandidatePairs, ReferenceComparison
    from genewire.preprocessing.matching import GeneMatcher
    from genewire.preprocessing.prior import extract_known_edges
    from genewire.preprocessing.reference import list_gene_names, match_reference, select_best_name_columns

    edges = select_best_name_columns(edges, GeneMatcher(list_gene_names(reference_edges)))
    matcher = GeneMatcher({*edges.regulator.unique(), *edges.target.unique()})
    reference_edges = match_reference(reference_edges, matcher, keep_unmatched_genes=not measured_only)
    if prior_edges is None:
        excluded_edges = extract_known_edges(edges)
    else:
        all_genes = {*matcher.genes, *reference_edges.regulator, *reference_edges.target}
        excluded_edges = match_reference(prior_edges, GeneMatcher(all_genes)).query("is_edge")
    accuracy = ReferenceComparison(edges, CandidatePairs(reference_edges, excluded_edges)).compute_accuracy()
    notes = [edges.attrs["note"], *accuracy.notes]
    if prior_edges is None and excluded_edges is not None:
        notes.append(Note(NoteKind.PRIOR_FROM_KNOWN_COLUMN))
    return accuracy._replace(notes=tuple(notes))
