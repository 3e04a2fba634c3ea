"""The false positives and power of the `within_clusters` test, on simulated cells.

Cells differ in type (down to 0.5% of them), donor, depth and a gradient, and are independent otherwise. With
regulons, 20 of the 100 regulators act, each on 10 targets.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from genewire.analysis.options import WITHIN_CLUSTERS_TEST
from genewire.core.dataset import Dataset, generate_gene_names
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions
from genewire.validation.edge_selection import iterate_runs, select_edges
from genewire.validation.inputs import ValidationInputs

CELL_COUNT = 8000
GENE_COUNT = 1000
REGULATOR_COUNT = 100
ACTIVE_REGULATOR_COUNT = 20
TARGETS_PER_REGULATOR = 10
CELL_TYPE_FRACTIONS = np.array([40, 25, 15, 10, 6, 2.5, 1, 0.5]) / 100
DONOR_COUNT = 8
MARKER_GENE_FRACTION = 0.1  # of all genes, for each cell type
GRADIENT_GENE_FRACTION = 0.3
DESIGNS = {  # the SD of their effects on the logs
    "depth": {"depth_sd": 0.6},
    "depth and types": {"depth_sd": 0.4, "type_sd": 1.5},
    "depth, types, donors and a gradient": {
        "depth_sd": 0.4,
        "type_sd": 1.5,
        "donor_sd": 0.3,
        "gradient_sd": 0.5,
    },
}


def simulate_counts(
    rng: np.random.Generator,
    has_regulons: bool,
    depth_sd: float,
    type_sd: float = 0,
    donor_sd: float = 0,
    gradient_sd: float = 0,
) -> tuple[Dataset, set[tuple[str, str]]]:
    """Return a data set of sparse Poisson counts, and its true edges as pairs of gene names.

    Each `*_sd` is the standard deviation of that factor's effect on the natural logarithm of the rates.
    """
    log_rates = rng.normal(-1.8, 1.2, GENE_COUNT) + rng.normal(0, depth_sd, (CELL_COUNT, 1))
    markers = rng.normal(0, type_sd, (len(CELL_TYPE_FRACTIONS), GENE_COUNT))
    markers *= rng.random(markers.shape) < MARKER_GENE_FRACTION
    log_rates += markers[rng.choice(len(CELL_TYPE_FRACTIONS), CELL_COUNT, p=CELL_TYPE_FRACTIONS)]
    log_rates += rng.normal(0, donor_sd, (DONOR_COUNT, GENE_COUNT)).repeat(CELL_COUNT // DONOR_COUNT, axis=0)
    gradient = rng.uniform(-1, 1, CELL_COUNT)
    slopes = rng.normal(0, gradient_sd, GENE_COUNT) * (rng.random(GENE_COUNT) < GRADIENT_GENE_FRACTION)
    log_rates += np.outer(gradient, slopes)
    active_count = ACTIVE_REGULATOR_COUNT if has_regulons else 0
    sources = np.arange(active_count).repeat(TARGETS_PER_REGULATOR)
    targets = REGULATOR_COUNT + np.arange(len(sources))
    activity = rng.normal(size=(CELL_COUNT, ACTIVE_REGULATOR_COUNT))
    log_rates[:, :active_count] += 0.5 + 0.8 * activity[:, :active_count]
    log_rates[:, targets] += activity[:, sources] * rng.uniform(0.3, 0.8, len(sources))
    genes = np.array(generate_gene_names(GENE_COUNT))
    options = DataOptions(regulators=genes[:REGULATOR_COUNT].tolist())
    dataset = load_dataset(sparse.csr_array(rng.poisson(np.exp(log_rates))), options)
    return dataset, set(zip(genes[sources], genes[targets], strict=True))


def measure_cell_edges(inputs: ValidationInputs) -> pd.DataFrame:
    """Return, per design, the null runs that select any edge, and the accuracy of one run with regulons."""
    rows = []
    for design, effect_sds in DESIGNS.items():
        has_selection = []
        for inference, rng in iterate_runs(inputs, "weave", design):
            dataset, _ = simulate_counts(rng, False, **effect_sds)
            has_selection.append(select_edges(inference, dataset, WITHIN_CLUSTERS_TEST).selected.any())
        inference, rng = next(iterate_runs(inputs, "weave", "regulons", design))
        dataset, true_edges = simulate_counts(rng, True, **effect_sds)
        edges = select_edges(inference, dataset, WITHIN_CLUSTERS_TEST).query("selected")
        true_count = len(true_edges & set(zip(edges.regulator, edges.target, strict=True)))
        rows.append(
            {
                "design": design,
                "run_count": len(has_selection),
                "false_positive_run_count": sum(has_selection),
                "recall": true_count / len(true_edges),
                "false_discovery_rate": (len(edges) - true_count) / max(len(edges), 1),
            }
        )
    return pd.DataFrame(rows)
