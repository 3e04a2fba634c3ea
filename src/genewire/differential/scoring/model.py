"""The regulator model over one list of measured genes, from an organism's knowledge, a network, or both."""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.differential.scoring.background import VIEWS, get_view, load_backgrounds
from genewire.differential.scoring.enrichment import MIN_TARGET_COUNT, TargetSets
from genewire.differential.scoring.features import (
    compute_enrichment_feature,
    encode_statistics,
    iterate_features,
)
from genewire.differential.scoring.libraries import (
    PERTURBATION_EVIDENCE,
    load_knowledge,
)
from genewire.differential.scoring.target_weights import (
    NETWORK_EVIDENCE,
    build_network_weights,
    combine_sources,
    list_sources,
    normalize_regulator_names,
    scale_source_weights,
)
from genewire.io.organisms import EVIDENCE_KINDS, Organism
from genewire.stats.selectors import build_selector, select_rows
from genewire.stats.standardize import standardize_rows

if TYPE_CHECKING:
    import pandas as pd

FEATURE_WEIGHTS_FILE = "feature_weights.json"
# Unrelated genes often reach a smaller effect, whose sign in known knock-outs is little better than chance.
MIN_DIRECTED_EFFECT = 2.0


class RegulatorScores(NamedTuple):
    """The results for signatures × regulators."""

    score: Floats  # non-negative; it orders the regulators of a signature, the highest first
    effect: Floats  # the ULM t value on the target weights: positive where activity rose; NaN if unsigned


class RegulatorModel:
    """Scores signatures over fixed genes. Use `build_regulator_model`.

    Attributes:
        genes: The measured genes.
        regulators: The regulators with at least MIN_TARGET_COUNT targets among them.
        regulator_gene_indices: Each regulator's index in `genes`, or -1 if it is not measured.
        target_weights: A CSR array of regulators × genes, which depends on no signature. A weight's sign is
            the target's response to a rise in activity; a source without signs counts as activating.
    """

    def __init__(
        self, genes: Sequence[str], organism: Organism | None, network: "pd.DataFrame | None"
    ) -> None:
        import pandas as pd

        self.genes = tuple(genes)
        self._organism = organism
        symbols = self._to_symbols(self.genes)
        names: pd.Index = pd.Index([], dtype=str)
        if organism is not None:
            names = pd.Index(organism.from_library_symbols(load_knowledge(organism).regulators))
            self._library_indices = _mask_repeated_indices(
                organism.library_genes.get_indexer(pd.Index(symbols))
            )
        library_regulator_count = len(names)
        if network is not None:
            network = normalize_regulator_names(network, organism)
            names = names.append(pd.Index(network.regulator.unique()).difference(names))
        library_rows = np.where(np.arange(len(names)) < library_regulator_count, np.arange(len(names)), -1)

        parts = []
        if organism is not None:
            combined = combine_sources(organism)
            if len(names) > library_regulator_count:
                combined = select_rows(combined, library_rows)
            parts.append(combined @ build_selector(self._library_indices, combined.shape[1]).T.tocsr())
        if network is not None:
            network_weights = build_network_weights(network, names, self.genes)
            parts.append(
                network_weights
                if organism is None
                else scale_source_weights(network_weights, NETWORK_EVIDENCE)
            )
        weights = sum(parts[1:], parts[0])
        rows = np.flatnonzero(TargetSets(weights).is_scored)
        if not len(rows):
            raise GenewireError(
                f"no regulator has {MIN_TARGET_COUNT} targets among the {len(self.genes)} genes "
                f"({format_truncated_list(self.genes)}). Check that --organism or --network "
                "matches their names"
            )
        self.regulators = tuple(names[rows])
        self.regulator_gene_indices = self._match_regulators(self.genes, symbols)
        self.target_weights = weights[rows]
        self._library_rows = library_rows[rows]
        self._network_weights = None if network is None else network_weights[rows]

    def score_signatures(self, statistics: Floats, is_signed: bool = True) -> RegulatorScores:
        """Return the scores and effects of the regulators.

        With an organism, a score is the weighted sum of the features, which is the logit of a conditional
        logistic model. With a network alone, it is the magnitude of the ULM t value.

        Args:
            statistics: Signatures × `genes`, such as moderated t values. NaN and 0 mean no change.
            is_signed: Whether the signs of `statistics` are directions of change.
        """
        statistics = _replace_non_finite(np.atleast_2d(statistics))
        standardized = standardize_rows(statistics, np.float32)
        view = "signed" if is_signed else "unsigned"
        t_values = TargetSets(get_view(self.target_weights, view)).compute_t_values(standardized)
        effects = t_values if is_signed else np.full(t_values.shape, np.nan)
        if self._organism is None:
            return RegulatorScores(np.abs(t_values) if is_signed else np.maximum(t_values, 0), effects)
        return RegulatorScores(self._sum_features(self._organism, encode_statistics(statistics)), effects)

    def scale_by_effects(self, scores: Floats, effects: Floats) -> Floats:
        """Return `scores`, lowered where the magnitude of `effects` is below MIN_DIRECTED_EFFECT.

        An organism's score also rewards targets that change in both directions, so a regulator whose activity
        did not change could lead otherwise. A network's score is the effect's magnitude already.
        """
        if self._organism is None:
            return scores
        return scores * np.minimum((effects / MIN_DIRECTED_EFFECT) ** 2, 1)

    def find_regulator_indices(self, genes: Sequence[str]) -> Ints:
        """Return each regulator's index in `genes`, or -1. With an organism, the spelling may differ."""
        return self._match_regulators(genes, self._to_symbols(genes))

    def _to_symbols(self, genes: Sequence[str]) -> Sequence[str]:
        return genes if self._organism is None else self._organism.to_library_symbols(genes)

    def _match_regulators(self, genes: Sequence[str], symbols: Sequence[str]) -> Ints:
        """Return `find_regulator_indices` for `genes`, whose library symbols are `symbols`."""
        index_by_gene = dict(zip(genes, range(len(genes)), strict=True))
        index_by_symbol = dict(zip(symbols, range(len(genes)), strict=True))
        pairs = zip(self.regulators, self._to_symbols(self.regulators), strict=True)
        return np.array([index_by_gene.get(name, index_by_symbol.get(symbol, -1)) for name, symbol in pairs])

    def describe_evidence(self, regulator_indices: Ints, gene_indices: Ints) -> list[str]:
        """Return the kinds of evidence for each edge, such as "literature, binding"."""
        regulator_indices = np.asarray(regulator_indices, int)
        gene_indices = np.asarray(gene_indices, int)
        kinds = (NETWORK_EVIDENCE, *EVIDENCE_KINDS, PERTURBATION_EVIDENCE)
        is_supported = {kind: np.zeros(len(gene_indices), bool) for kind in kinds}
        if self._network_weights is not None and len(gene_indices):
            is_supported[NETWORK_EVIDENCE] = self._network_weights[regulator_indices, gene_indices] != 0
        if self._organism is not None:
            rows = self._library_rows[regulator_indices]
            columns = self._library_indices[gene_indices]
            is_known = (rows >= 0) & (columns >= 0)
            sources = list_sources(self._organism) if is_known.any() else ()
            for source in sources:
                is_supported[source.evidence][is_known] |= (
                    source.weights[rows[is_known], columns[is_known]] != 0
                )
        return [
            ", ".join(kind for kind, flag in zip(kinds, flags, strict=True) if flag)
            for flags in zip(*is_supported.values(), strict=True)
        ]

    def _sum_features(self, organism: Organism, signatures: Floats) -> Floats:
        """Return the scores of `signatures`, which are the result of `encode_statistics`."""
        feature_weights = load_feature_weights(organism.commercial_use)
        knowledge = load_knowledge(organism)
        selector = build_selector(self._library_indices, len(organism.library_genes))
        is_measured = selector.sum(axis=0) > 0
        library_scores = np.zeros((len(signatures), len(knowledge.regulators)))
        if is_measured.any():
            features = iterate_features(
                knowledge, load_backgrounds(organism), signatures @ selector, is_measured
            )
            for name, values in features:
                library_scores += feature_weights[name] * values
        scores = np.where(self._library_rows >= 0, library_scores[:, self._library_rows], 0)
        if self._network_weights is None:
            return scores
        # No weight can be fitted for a network that is not known in advance, so it counts as CollecTRI does.
        for view in VIEWS:
            targets = TargetSets(get_view(self._network_weights, view))
            correlations = targets.correlate(standardize_rows(get_view(signatures, view)))
            feature = compute_enrichment_feature(correlations, targets.is_scored, view)
            scores += feature_weights[f"collectri.{view}"] * feature
        return scores


def build_regulator_model(
    genes: Sequence[str] | None, organism: Organism | None = None, network: "pd.DataFrame | None" = None
) -> RegulatorModel:
    """Return the model that ranks the regulators of `organism` and `network`; at least one is required.

    Args:
        genes: The distinct measured genes. None stands for all genes of the libraries and the network.
        organism: The public libraries and reference signatures.
        network: Edges with the columns `regulator` and `target`, and optionally `sign` and `weight`.

    Raises:
        GenewireError: If no regulator has MIN_TARGET_COUNT targets among `genes`.
    """
    if organism is None and network is None:
        raise GenewireError("ranking regulators needs their targets: give --organism, --network, or both")
    return RegulatorModel(list_known_genes(organism, network) if genes is None else genes, organism, network)


def list_known_genes(organism: Organism | None, network: "pd.DataFrame | None") -> list[str]:
    """Return the distinct genes of the libraries of `organism`, and the targets of `network`."""
    genes = [] if organism is None else organism.from_library_symbols(organism.library_genes.tolist())
    return list(dict.fromkeys([*genes, *([] if network is None else network.target.tolist())]))


@cache
def load_feature_weights(commercial_use: bool) -> dict[str, float]:
    """Return each feature's weight, as fitted by benchmarks/regulator_weights.py."""
    weights = json.loads((files(__package__) / FEATURE_WEIGHTS_FILE).read_text(encoding="utf-8"))
    return weights["commercial" if commercial_use else "all"]


def _mask_repeated_indices(indices: Ints) -> Ints:
    """Return `indices` with -1 in place of each repeated value."""
    _, first_indices = np.unique(indices, return_index=True)
    distinct = np.full(len(indices), -1)
    distinct[first_indices] = indices[first_indices]
    return distinct


def _replace_non_finite(statistics: Floats) -> Floats:
    """Return `statistics` with 0 for NaN, and each row's largest finite magnitude for an infinity."""
    limits = np.abs(statistics).max(axis=1, keepdims=True, initial=1, where=np.isfinite(statistics))
    return np.clip(np.where(np.isnan(statistics), 0, statistics), -limits, limits)
