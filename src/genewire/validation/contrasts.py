"""The false positives and power of `contrast`, on simulated groups and on random groups of real studies."""

import math

import numpy as np
import pandas as pd

from genewire._util.arrays import Ints
from genewire.api import contrast
from genewire.io.public.download import Downloads
from genewire.validation.inputs import ValidationInputs
from genewire.validation.public_data import read_benchmark
from genewire.validation.rewiring import DESIGNS, GENE_NAMES, Design, simulate_groups

NULL_RUNS_PER_REWIRED_RUN = 5  # power varies little between runs
# Model-labelled from the arrays' names.
YEAST_EXPERIMENT_SIZES = (8, 7, 5, 5, 4, 6, 10, 9, 8, 7, 8, 7, 6, 5, 10, 7, 10, 12, 10, 3, 6, 7, 5, 8)
M3D_STUDY_SIZE = 20  # M3D has no study labels, so consecutive arrays stand in for a study
COMPENDIUM_GENE_COUNT = 400  # the most variable ones


def measure_simulated_contrasts(inputs: ValidationInputs) -> pd.DataFrame:
    """Return, per design, the null runs that select any edge, and the accuracy if a regulator is inactive."""
    rewired_run_count = math.ceil(inputs.run_count / NULL_RUNS_PER_REWIRED_RUN)
    rows = []
    for name, design in DESIGNS.items():
        has_selection = []
        for seed in inputs.iterate_seeds(name):
            expression, options, _ = simulate_groups(design, seed, is_rewired=False)
            has_selection.append(contrast(expression, **options).edges().selected.any())
        seeds = inputs.iterate_seeds("rewired", name, run_count=rewired_run_count)
        true_count, target_count, selected_count = np.sum(
            [_count_detections(design, seed) for seed in seeds], axis=0
        )
        rows.append(
            {
                "design": name,
                "run_count": len(has_selection),
                "false_positive_run_count": sum(has_selection),
                "recall": true_count / target_count,
                "selected_count": selected_count,
                "false_count": selected_count - true_count,
            }
        )
    return pd.DataFrame(rows)


def measure_null_contrasts(inputs: ValidationInputs) -> pd.DataFrame:
    """Return, per compendium, the runs that select any edge between two random groups of whole studies."""
    rows = []
    for name, (expression, studies) in _load_compendia(inputs.downloads).items():
        has_selection = []
        for seed in inputs.iterate_seeds(name):
            groups = np.random.default_rng(seed).permutation(np.arange(studies.max() + 1) % 2)[studies]
            has_selection.append(contrast(expression, by=groups, genes_in="columns").edges().selected.any())
        rows.append((name, len(has_selection), sum(has_selection)))
    return pd.DataFrame(rows, columns=["benchmark", "run_count", "false_positive_run_count"])


def _count_detections(design: Design, seed: int) -> tuple[int, int, int]:
    """Return the numbers of detected targets of the inactive regulator, of its targets, and of selections."""
    expression, options, targets = simulate_groups(design, seed, is_rewired=True)
    edges = contrast(expression, **options).edges().query("selected")
    last_group = f"group{len(design.sizes) - 1}"
    is_true = (edges.regulator == GENE_NAMES[0]) & edges.target.isin(targets) & (edges.group == last_group)
    return int(is_true.sum()), len(targets), len(edges)


def _load_compendia(downloads: Downloads) -> dict[str, tuple[pd.DataFrame, Ints]]:
    """Return each compendium's expression (samples × genes), and the index of each sample's study."""
    precise, yeast, m3d = (
        read_benchmark(downloads, name).expression.dropna(axis=1)
        for name in ("precise", "yeast_stress", "m3d")
    )
    compendia = {
        "precise": (precise, pd.factorize(precise.index.str.split("__").str[0])[0]),
        "yeast_stress": (yeast, np.arange(len(YEAST_EXPERIMENT_SIZES)).repeat(YEAST_EXPERIMENT_SIZES)),
        "m3d": (m3d, np.arange(len(m3d)) // M3D_STUDY_SIZE),
    }
    return {
        name: (expression[expression.var().nlargest(COMPENDIUM_GENE_COUNT).index], studies)
        for name, (expression, studies) in compendia.items()
    }
