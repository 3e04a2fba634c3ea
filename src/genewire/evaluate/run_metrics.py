"""The metrics of one method's runs on one simulated setting, as rows of the long table."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from genewire._util.arrays import Bools, Floats, Ints
from genewire.evaluate.distances import DISTANCE_MEASURES, SpectralGraph
from genewire.evaluate.metric_rows import MetricRow
from genewire.evaluate.metrics import ConfusionMatrix, RankingCurve
from genewire.evaluate.thresholding import (
    Threshold,
    apply_threshold,
    compute_pair_strengths,
    compute_vote_strengths,
    get_upper_triangle,
)
from genewire.io.store import SHARED_REPLICATE, get_replicate

MAX_SPECTRAL_GENE_COUNT = 3000  # the cost of a spectrum is cubic, so larger networks get only Hamming


def score_runs(
    true_networks: Mapping[int, Ints],
    runs: Mapping[int, Floats | None],
    *,
    threshold: Threshold,
    signed: bool,
    design: str,
    count_all_entries: bool = True,
    agreement: float = 0.5,
) -> Iterator[MetricRow]:
    """Yield the metrics of each run against its true network, both taken as undirected.

    Args:
        true_networks: A genes × genes adjacency matrix per replicate, or one that all replicates share.
        runs: The scores of each replicate, as fits × genes × genes; or None if the run failed.
        threshold: The rule that turns strengths into edges.
        signed: Whether the scores have signs.
        design: The study's design. "factorial" scores each fit separately, and the others score the fits'
            vote. "subsampled" adds NetSI's indicators, and "fixed" adds the stability between replicates.
        count_all_entries: Whether the confusion matrix counts all genes² entries, with the diagonal as
            true negatives, as the RegnANN paper does. Otherwise it counts unordered pairs.
        agreement: A vote selects an edge if more than this fraction of the fits do.
    """
    graphs = {}
    for replicate, scores in sorted(runs.items()):
        directed_adjacency = get_replicate(true_networks, replicate)
        true_adjacency = (directed_adjacency != 0) | (directed_adjacency.T != 0)
        if scores is None:
            yield MetricRow("failed", 1, replicate)
            yield MetricRow("true_edges", np.count_nonzero(true_adjacency) / 2, replicate)
            continue
        if design == "factorial":
            for seed_number, strengths in enumerate(compute_pair_strengths(scores, signed), 1):
                adjacency = apply_threshold(strengths, threshold)
                for metric, value in _compute_accuracy(
                    true_adjacency, strengths, adjacency, count_all_entries
                ).items():
                    yield MetricRow(metric, value, replicate, seed_number)
            continue

        strengths = compute_vote_strengths(compute_pair_strengths(scores, signed), agreement)
        adjacency = apply_threshold(strengths, threshold)
        for metric, value in _compute_accuracy(
            true_adjacency, strengths, adjacency, count_all_entries
        ).items():
            yield MetricRow(metric, value, replicate)
        graphs[replicate] = SpectralGraph(adjacency)
        true_graph = SpectralGraph(true_adjacency)
        measures = DISTANCE_MEASURES if len(adjacency) <= MAX_SPECTRAL_GENE_COUNT else ["hamming"]
        for measure in measures:
            yield MetricRow(measure, true_graph.compute_distance(graphs[replicate], measure), replicate)
    if design == "subsampled":
        yield from _compute_netsi_rows(graphs)
    if design == "fixed":
        yield from _compute_stability_rows(graphs, count_all_entries)


def _compute_confusion_matrix(
    true_adjacency: Bools, adjacency: Bools, count_all_entries: bool
) -> ConfusionMatrix:
    """Compare two adjacency matrices on all of their entries, or on their unordered pairs."""
    if count_all_entries:
        return ConfusionMatrix.from_masks(true_adjacency, adjacency)
    return ConfusionMatrix.from_masks(get_upper_triangle(true_adjacency), get_upper_triangle(adjacency))


def _compute_accuracy(
    true_adjacency: Bools, strengths: Floats, adjacency: Bools, count_all_entries: bool
) -> dict[str, float]:
    """Return the metrics of the ranking by `strengths`, and of the selected edges in `adjacency`."""
    confusion_matrix = _compute_confusion_matrix(true_adjacency, adjacency, count_all_entries)
    curve = RankingCurve.from_scores(get_upper_triangle(true_adjacency), get_upper_triangle(strengths))
    return {
        "mcc": confusion_matrix.mcc,
        "precision": confusion_matrix.precision,
        "recall": confusion_matrix.recall,
        "aupr": curve.aupr,
        "auroc": curve.auroc,
        "edges": np.count_nonzero(adjacency) / 2,
        "true_edges": np.count_nonzero(true_adjacency) / 2,
    }


def _compute_stability_rows(
    graphs: Mapping[int, SpectralGraph], count_all_entries: bool
) -> Iterator[MetricRow]:
    """Yield the MCC between each two networks that were inferred from new data of one true network."""
    for first, second in combinations(graphs, 2):
        confusion_matrix = _compute_confusion_matrix(
            graphs[first].adjacency, graphs[second].adjacency, count_all_entries
        )
        yield MetricRow("stability", confusion_matrix.mcc, first, second)


def _compute_netsi_rows(graphs: Mapping[int, SpectralGraph]) -> Iterator[MetricRow]:
    """Yield NetSI's indicators (Filosi et al. 2014), which are HIM distances between networks.

    `netsi_full` compares the network of the full data with a subsample's, and `netsi_pairs` two subsamples'.
    """
    for first, second in combinations(graphs, 2):
        metric = "netsi_full" if first == SHARED_REPLICATE else "netsi_pairs"
        yield MetricRow(metric, graphs[first].compute_distance(graphs[second], "him"), first, second)
