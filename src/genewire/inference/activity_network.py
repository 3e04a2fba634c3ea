"""The network that regulators are scored with: reading its edges, and matching them to the genes."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from genewire._util.arrays import Ints
from genewire._util.errors import GenewireError, prefix_errors
from genewire.core.edge_table import fill_edge_signs, mirror_undirected_edges
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.inference.network import Network, read_network
from genewire.io.organisms import load_organism
from genewire.io.readers.hdf5 import is_hdf5
from genewire.io.readers.networks.edges import read_reference
from genewire.io.readers.networks.orientation import orient_matrix_edges
from genewire.io.readers.regulators import read_regulators
from genewire.io.readers.source_names import get_source_name
from genewire.io.writers import DEFAULT_TOP_EDGE_COUNT
from genewire.preprocessing.gene_ids import assign_symbols
from genewire.preprocessing.matching import GeneMatcher, match_regulators
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.unread_fields import check_unread_fields, describe_unread_fields
from genewire.stats.sampling import sample_evenly

TARGET_HINT_COUNT = 200  # at most this many targets help the reader to find the axis with the genes


def resolve_network_path(path: str | os.PathLike[str]) -> str:
    """Return the edges.tsv of an analysis directory, or else `path` itself."""
    edges_path = Path(path, "edges.tsv")
    return os.fspath(edges_path if edges_path.is_file() else path)


def read_directed_edges(network: Any, options: DataOptions) -> pd.DataFrame:
    """Return the edge table of `network`, with undirected edges between regulators in both directions.

    With `options.organism`, the default network is CollecTRI, and the regulators' ids become symbols.
    """
    if network is None:
        if options.organism is None:
            raise GenewireError("activity needs a network: pass --network, or --organism for CollecTRI")
        network = load_organism(options.organism).collectri
    if isinstance(network, str | os.PathLike):
        network = resolve_network_path(network)
        if os.access(network, os.R_OK) and is_hdf5(Path(network)):
            network = read_network(network)
    if isinstance(network, Network):
        edges = network.edges(DEFAULT_TOP_EDGE_COUNT)
    else:
        edges = read_reference(network, options.encoding, options.regulators_in, "the network")
        with prefix_errors(f"{edges.attrs['name']}: "):
            edges = orient_matrix_edges(edges, "--regulators-in")
        edges = edges[edges.is_edge & (edges.regulator != "") & (edges.target != "")]
    edges = mirror_undirected_edges(edges, edges.regulator.unique())
    if options.organism:
        symbol_by_name = assign_symbols(edges.regulator.unique().tolist(), load_organism(options.organism))
        edges = edges.assign(regulator=[symbol_by_name.get(name, name) for name in edges.regulator])
    return edges


def list_target_hints(edges: pd.DataFrame) -> dict[str, list[str]]:
    """Return some targets of `edges` as the `known_gene_names` by which a table is oriented."""
    return {"the network": sample_evenly(edges.target.unique().tolist(), TARGET_HINT_COUNT)}


def select_listed_regulators(edges: pd.DataFrame, options: DataOptions) -> pd.DataFrame:
    """Return the `edges` whose regulator is in `options.regulators`."""
    with prefix_errors(f"{get_source_name(options.regulators, '--regulators')}: "):
        listed_names = read_regulators(options.regulators, options.encoding)
        if options.organism:
            organism = load_organism(options.organism)
            listed_names = {origin: organism.to_symbols(names) for origin, names in listed_names.items()}
        regulators = match_regulators(listed_names, GeneMatcher(edges.regulator.unique()))[0]
    return edges[edges.regulator.isin(regulators)]


def build_weight_matrix(
    edges: pd.DataFrame, genes: list[str], aliases: Mapping[str, str], min_targets: int
) -> tuple[sparse.csc_array, list[str], Note]:
    """Return the signed weights (genes × regulators), the sorted regulator names and a note on the matching.

    Self-loops are dropped, and duplicate edges are averaged.
    """
    matcher = GeneMatcher(genes, aliases)
    check_unread_fields(edges, matcher)
    regulator_codes, regulators = pd.factorize(edges.regulator)
    # A network may name its targets in several columns, such as symbols and identifiers.
    factorized_columns = [pd.factorize(column) for _, column in edges.filter(like="target").items()]
    target_codes, targets = max(
        factorized_columns, key=lambda column: len(matcher.find_all(column[1].tolist()))
    )
    match_summary = matcher.describe_matches(targets.tolist(), "target")
    target_indices = _match_gene_indices(targets.tolist(), genes, matcher)[target_codes]
    regulator_indices = _match_gene_indices(regulators.tolist(), genes, matcher)[regulator_codes]

    magnitudes = edges.score.fillna(edges.score.median()).fillna(1).to_numpy() if "score" in edges else 1
    edge_weights = magnitudes * fill_edge_signs(edges).astype(float)
    keep_mask = (target_indices >= 0) & (target_indices != regulator_indices)
    entries = (target_indices[keep_mask], regulator_codes[keep_mask])
    shape = (len(genes), len(regulators))
    weights = sparse.csc_array((edge_weights[keep_mask], entries), shape)
    duplicate_counts = sparse.csc_array((np.ones(np.count_nonzero(keep_mask)), entries), shape)
    weights.data /= duplicate_counts.data

    target_counts = weights.count_nonzero(axis=0)
    columns = np.flatnonzero(target_counts >= min_targets).tolist()
    columns.sort(key=regulators.tolist().__getitem__)
    if not columns:
        raise GenewireError(
            f"no regulator has {min_targets} targets among the genes (the maximum is {target_counts.max()}); "
            f"lower --min-targets. {match_summary}"
        )
    note = Note(
        NoteKind.ACTIVITY_NETWORK,
        match_summary=match_summary,
        scored_count=len(columns),
        regulator_count=len(regulators),
        min_targets=min_targets,
        unread_fields=describe_unread_fields(edges),
        is_unsigned=not edges.sign.any(),
    )
    return weights[:, columns], regulators[columns].tolist(), note


def _match_gene_indices(names: Iterable[str], genes: list[str], matcher: GeneMatcher) -> Ints:
    """Return the index in `genes` of each of `names`, or -1 unless exactly one gene matches."""
    index_by_gene = {gene: index for index, gene in enumerate(genes)}
    matches_by_name = map(matcher.find, names)
    return np.array(
        [index_by_gene[matches[0]] if len(matches) == 1 else -1 for matches in matches_by_name], int
    )
