"""`Network`: the result of an inference, as it is returned to users."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import PluginError
from genewire._util.parallel import ProgressCallback
from genewire.core.dataset import Dataset
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.core.scores import DEFAULT_NEW_TARGET_COUNT, Scores
from genewire.core.signs import SpearmanSigns
from genewire.inference.hub_damping import (
    MIN_WITHIN_REGULATOR_FRACTION,
    compute_within_regulator_fraction,
    damp_hubs,
)
from genewire.inference.run import Inference
from genewire.io.writers import (
    DEFAULT_TOP_EDGE_COUNT,
    NEW_TARGETS_FORMAT,
    REGULON_FORMATS,
    resolve_output_format,
)
from genewire.io.writers.regulons import write_regulons
from genewire.io.writers.text import write_edges, write_new_targets

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Network(Scores):
    """An inferred network. Read it with `scores`, `edges()`, `graph()` or `write()`. It can be pickled.

    Attributes:
        method: The name of the method.
        parameters: All of the method's parameters, including defaults.
        seed: The random seed.
        gene_order: The gene names in the input's order. `genes` is sorted by name.
        left_out: The reason for each excluded gene.
        notes: What was read, imputed, normalized and excluded.
        aliases: The gene for each alternative name, such as a symbol for an identifier.
        label_table: The role, genes and direction of each distinct perturbation label.
    """

    method: str
    parameters: dict[str, Any]
    seed: int
    gene_order: tuple[str, ...]
    left_out: Mapping[str, str]
    notes: tuple[Note, ...]
    aliases: Mapping[str, str] = field(default_factory=dict)
    label_table: tuple[dict[str, Any], ...] = ()

    @classmethod
    def from_inference(
        cls, inference: Inference, dataset: Dataset, progress: ProgressCallback = lambda fraction: None
    ) -> "Network":
        """Fit `inference` to `dataset`, and learn from the data set's prior if it has one."""
        try:
            [scores] = inference.fit([(dataset, inference.seed)], progress)
        except PluginError as error:
            raise PluginError(f"{inference.method.name} failed: {error}") from None
        return cls.from_scores(inference, dataset, scores).apply_prior(inference, dataset, overwrite=True)

    @classmethod
    def from_scores(cls, inference: Inference, dataset: Dataset, scores: Scores) -> "Network":
        """Add edge signs, and the metadata of `inference` and `dataset`, to the `scores` of their fit."""
        if not scores.signed:
            lag = inference.method.lag(**inference.parameters)
            scores = replace(scores, external_signs=SpearmanSigns.from_dataset(dataset, lag, inference.cores))
        return cls(
            **vars(scores),
            method=inference.method.name,
            parameters=inference.parameters,
            seed=inference.seed,
            gene_order=dataset.gene_order or dataset.genes,
            left_out=dataset.left_out,
            notes=inference.collect_notes(dataset),
            aliases=dataset.aliases,
            label_table=dataset.label_table,
        )

    def apply_prior(self, inference: Inference, dataset: Dataset, overwrite: bool = False) -> "Network":
        """Return the network after learning from the prior and the organism's public evidence, if any.

        With `overwrite`, this network's matrix may be reused for the result, which saves memory.
        """
        if dataset.organism is None:
            return self._learn_from_prior(inference, dataset, overwrite)._damp_hubs(dataset)
        from genewire.inference.public_evidence import apply_public_evidence

        learned_network = self._learn_from_prior(inference, dataset, overwrite=False)
        network, notes = apply_public_evidence(learned_network, self, dataset, overwrite, inference.cores)
        return replace(network, notes=(*network.notes, *notes)) if notes else network._damp_hubs(dataset)

    @property
    def is_ranked_by_evidence(self) -> bool:
        """Whether the scores combine the method's with public evidence."""
        return any(note.kind is NoteKind.PUBLIC_EVIDENCE for note in self.notes)

    def _learn_from_prior(self, inference: Inference, dataset: Dataset, overwrite: bool) -> "Network":
        """Return the network after learning from the prior of `dataset`, unless the method used it itself."""
        if dataset.prior is None or inference.method.takes_prior:
            return replace(self, prior=dataset.prior)
        from genewire.inference.prior_learning import learn_from_prior

        network, note = learn_from_prior(self, dataset, overwrite, inference.cores)
        network.matrix[:, dataset.unmeasured_indices] = 0
        return replace(network, notes=(*self.notes, note))

    def _damp_hubs(self, dataset: Dataset) -> "Network":
        """Return `damp_hubs` of a network whose probabilities mostly reflect out-degrees, or else `self`."""
        if not self.calibrated or dataset.perturbed is not None:
            return self
        fraction = compute_within_regulator_fraction(self)
        if fraction >= MIN_WITHIN_REGULATOR_FRACTION:
            return self
        note = Note(NoteKind.PRIOR_HUBS_DAMPED, fraction=1 - fraction)
        return replace(damp_hubs(self), notes=(*self.notes, note))

    def __repr__(self) -> str:
        directedness = "directed" if self.directed else "undirected"
        size = f"{len(self.regulators):,} regulators × {len(self.genes):,} genes"
        return "\n  ".join([f"Network from {self.method}: {directedness}, {size}", *self.notes])

    @cached_property
    def scores(self) -> "pd.DataFrame":
        """The raw scores, as regulators × targets in the input's order. A gene's score with itself is 0."""
        return self._to_frame(self.matrix)

    @property
    def over_time(self) -> "dict[float, pd.DataFrame]":
        """The scores at each time, from a time-varying method on a time series."""
        return {time: self._to_frame(matrix) for time, matrix in self.matrices_over_time.items()}

    @property
    def perturbation_labels(self) -> "pd.DataFrame":
        """A row per distinct label of `perturbed`: label, role, genes, direction, samples and reason."""
        import pandas as pd

        columns = ["label", "role", "genes", "direction", "samples", "reason"]
        return pd.DataFrame(list(self.label_table), columns=columns)

    def graph(self, top: int | None = None) -> "nx.Graph":
        """Return a networkx DiGraph, or a Graph if the method is undirected, with a node for every gene.

        Args:
            top: The maximum number of edges, or None for all. Each has a `score` and a `sign`.
        """
        import networkx as nx

        edges = self.edges(top).drop(columns="directed")
        graph_class = nx.DiGraph if self.directed else nx.Graph
        graph = nx.from_pandas_edgelist(
            edges, "regulator", "target", edge_attr=True, create_using=graph_class
        )
        graph.add_nodes_from(self.genes)
        return graph

    def regulons(self, top: int | None = DEFAULT_TOP_EDGE_COUNT) -> "pd.DataFrame":
        """Return each regulator's targets, as the table that decoupler takes.

        A prior that the data supports is always included, and edges are then taken by their probability.

        Args:
            top: The number of strongest edges to take, or None for all. The default takes the edges with a
                probability of at least 0.5, or without probabilities as many edges as there are genes.

        Returns:
            A table with the columns `source`, `target` and `weight`, which is signed.
        """
        from genewire.core.edge_table import MIN_PROBABILITY, build_regulons

        network = self.rank_by_probability()
        edges = network.edges(top)
        selected_count = len(edges)
        if top == DEFAULT_TOP_EDGE_COUNT:
            selected_count = (
                int((edges.score >= MIN_PROBABILITY).sum()) if self.calibrated else len(self.genes)
            )
        elif self.calibrated and top is not None:
            edges = network.edges(max(top, DEFAULT_TOP_EDGE_COUNT))  # for the signs of weaker known edges
        regulators = [self.genes[column] for column in self.regulators]
        prior = self.prior if self.calibrated else None
        return build_regulons(edges.assign(selected=edges.index < selected_count), regulators, prior)

    def write(
        self, path: str | Path, format: str | None = None, top: int | None = DEFAULT_TOP_EDGE_COUNT
    ) -> str:
        """Write the network to a file.

        Args:
            path: The output file. Missing parent directories are created.
            format: One of tsv, csv, beeline, dream, graphml, sif, hdf5, gmt, decoupler and new-targets. By
                default, the suffix of `path` decides.
            top: The maximum number of edges in a text file, or None for all. The formats gmt and decoupler
                hold `regulons(top)`, new-targets holds `new_targets(top)`, by default 10 per regulator, and
                hdf5 holds every score.

        Returns:
            A line that says what was written.
        """
        format = resolve_output_format(path, format)
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        if format in REGULON_FORMATS:
            return write_regulons(self.regulons(top), path, format)
        if format == NEW_TARGETS_FORMAT:
            target_count = DEFAULT_NEW_TARGET_COUNT if top == DEFAULT_TOP_EDGE_COUNT else top
            return write_new_targets(self, path, target_count)
        if format != "hdf5":
            return write_edges(self, path, format, top)
        from genewire.io.writers.hdf5 import DESCRIPTION_FIELDS, write_network_hdf5

        description = {name: getattr(self, name) for name in DESCRIPTION_FIELDS}
        write_network_hdf5(self, description, self.seed, self.gene_order, path)
        return f"Wrote every score to {path}"

    def _to_frame(self, matrix: Floats) -> "pd.DataFrame":
        """Return `matrix` (regulators × genes) with gene names, and both axes in the input's order."""
        import pandas as pd

        gene_names = pd.Index(self.genes)
        input_indices = pd.Index(self.gene_order).get_indexer(gene_names)
        rows = np.argsort(input_indices[self.regulators])
        columns = np.argsort(input_indices)
        if (np.diff(input_indices) < 0).any():  # otherwise no copy is needed
            matrix = matrix[np.ix_(rows, columns)]
        return pd.DataFrame(matrix, gene_names[self.regulators[rows]], gene_names[columns], copy=False)


def read_network(path: str | Path) -> Network:
    """Read the network that `Network.write` or `genewire infer` wrote to the HDF5 file `path`."""
    from genewire.io.writers.hdf5 import read_network_hdf5

    return Network(**read_network_hdf5(path))
