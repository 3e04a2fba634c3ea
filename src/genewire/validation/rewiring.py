"""Simulated groups of samples with the same network, or with one regulator inactive in the last group."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

REGULATOR_COUNT = 20
TARGETS_PER_REGULATOR = 15
UNREGULATED_GENE_COUNT = 100
BATCH_SD = 0.7
OUTLIER_SD = 5
DELETED_LOG_MEAN = -20  # so low that no read is drawn
GENE_COUNT = REGULATOR_COUNT * (1 + TARGETS_PER_REGULATOR) + UNREGULATED_GENE_COUNT
GENE_NAMES = [f"TF{index:02}" for index in range(REGULATOR_COUNT)]
GENE_NAMES += [f"g{index:03}" for index in range(GENE_COUNT - REGULATOR_COUNT)]


class Design(NamedTuple):
    """Parameters of a simulation. In a pair of values, the second applies to the last group."""

    sizes: tuple[int, ...] = (150, 150)
    effect: float = 1  # of every edge
    mean_shift_sd: float = 0  # the SD of each gene's mean between groups
    noise_ratio: float = 1  # the targets' noise in the last group, relative to the other groups
    error_sds: tuple[float, float] = (0, 0)  # of measurement, in all genes
    noise_log_sd: float = 0  # the SD of the logs of noise and error, between genes and groups
    degrees_of_freedom: float = np.inf  # of the Student's t distribution of the noise
    outlier_fraction: float = 0  # of the last group's samples
    mean_counts: tuple[float, float] | None = None  # per gene and sample
    is_log_normalized: bool = False
    samples_per_unit: int = 1  # samples per donor, or per set of replicates
    donor_effect_sd: float = 0  # the SD of a regulator's strength between donors
    is_paired: bool = False  # all groups have the same donors
    declares_design: bool = True
    batch_count: int = 0  # in each group
    autocorrelation: float = 0  # between consecutive samples
    has_regulator_list: bool = True
    is_regulator_deleted: bool = False  # the regulator is no longer expressed, and not just inactive


SINGLE_CELL_DESIGN = Design((2000, 2000), mean_shift_sd=0.7, mean_counts=(1.5, 1.5))
DESIGNS = {
    "two like groups": Design(),
    "100 and 100 samples": Design((100, 100)),
    "edges of correlation 0.45": Design(effect=0.55),
    "15 and 15 samples": Design((15, 15)),
    "400 and 40 samples": Design((400, 40)),
    "40 and 400 samples": Design((40, 400)),
    "other means": Design(mean_shift_sd=2),
    "targets twice as noisy": Design(noise_ratio=2),
    "targets half as noisy": Design(noise_ratio=0.5),
    "noisier measurement": Design(error_sds=(0.2, 1)),
    "noise differs by gene": Design(error_sds=(0.3, 0.3), noise_log_sd=0.5),
    "all at once, 3,000 and 1,000": Design(
        (3000, 1000), mean_shift_sd=2, noise_ratio=1.5, error_sds=(0.2, 0.8), noise_log_sd=0.3
    ),
    "heavy tails": Design(degrees_of_freedom=3),
    "outliers": Design(outlier_fraction=0.03),
    "no list of regulators": Design(mean_shift_sd=1, noise_ratio=1.5, has_regulator_list=False),
    "five groups": Design((200, 60, 120, 30, 150), mean_shift_sd=1, noise_ratio=1.5),
    "batches": Design(batch_count=3),
    "batches, not declared": Design(batch_count=3, declares_design=False),
    "triplicates": Design((300, 300), samples_per_unit=3),
    "triplicates, not declared": Design((300, 300), samples_per_unit=3, declares_design=False),
    "20 and 20 donors of 15 samples": Design((300, 300), samples_per_unit=15, donor_effect_sd=0.3),
    "time courses": Design(autocorrelation=0.8),
    "counts, a tenth of the depth": Design(mean_shift_sd=1, mean_counts=(200, 20)),
    "counts, gene deleted": Design(mean_shift_sd=1, mean_counts=(200, 200), is_regulator_deleted=True),
    "cells": SINGLE_CELL_DESIGN,
    "cells, a fifth of the depth": SINGLE_CELL_DESIGN._replace(mean_counts=(5, 1)),
    "cells, normalised, a fifth of the depth": SINGLE_CELL_DESIGN._replace(
        mean_counts=(5, 1), is_log_normalized=True
    ),
    "cells, 20,000 and 5,000": SINGLE_CELL_DESIGN._replace(sizes=(20_000, 5000), mean_counts=(0.5, 2)),
    "cells of 8 and 8 donors": SINGLE_CELL_DESIGN._replace(samples_per_unit=250, donor_effect_sd=0.3),
    "cells of 4 and 4 donors": SINGLE_CELL_DESIGN._replace(samples_per_unit=500, donor_effect_sd=0.3),
    "cells of the same 8 donors": SINGLE_CELL_DESIGN._replace(
        samples_per_unit=250, donor_effect_sd=0.3, is_paired=True
    ),
}


def simulate_groups(
    design: Design, seed: int, is_rewired: bool
) -> tuple[pd.DataFrame, dict[str, Any], list[str]]:
    """Return the expression, the options that a user would give, and the targets of TF00.

    If `is_rewired`, TF00 has no effect in the last group. A third of the targets have two regulators. The
    correlation of a target with its only regulator is 0.57 to 0.77.
    """
    rng = np.random.default_rng(seed)
    effects = np.zeros((REGULATOR_COUNT, GENE_COUNT))
    targets = REGULATOR_COUNT + np.arange(REGULATOR_COUNT * TARGETS_PER_REGULATOR)
    coregulated_targets = targets[rng.random(len(targets)) < 1 / 3]
    for regulators, genes in (
        (rng.integers(0, REGULATOR_COUNT, len(coregulated_targets)), coregulated_targets),
        (targets % REGULATOR_COUNT, targets),
    ):
        effects[regulators, genes] = rng.choice([1, 1, -1], len(genes)) * rng.uniform(0.7, 1.2, len(genes))
    gene_means = rng.normal(0, 1, GENE_COUNT)
    group_values = []
    sheets = []

    for group, size in enumerate(design.sizes):
        is_last = group == len(design.sizes) - 1
        rows = np.arange(size)
        units = rows // design.samples_per_unit
        donor_rng = np.random.default_rng([seed, 1, 0 if design.is_paired else group])
        logs = _simulate_log_expression(
            design, effects, units, rng, donor_rng, is_last, is_rewired and is_last
        )
        if design.batch_count:
            logs += rng.normal(0, BATCH_SD, (design.batch_count, GENE_COUNT))[rows % design.batch_count]
        if is_last:
            outlier_noise = OUTLIER_SD * rng.normal(size=logs.shape)
            logs += outlier_noise * (rng.random((size, 1)) < design.outlier_fraction)
        means = gene_means + rng.normal(0, design.mean_shift_sd, GENE_COUNT)
        if is_rewired and is_last and design.is_regulator_deleted:
            means[0] = DELETED_LOG_MEAN
        group_values.append(
            _simulate_counts(logs, means, design.mean_counts[is_last], rng)
            if design.mean_counts
            else logs + means
        )
        donor_labels = [f"d{0 if design.is_paired else group}_{unit}" for unit in units]
        sheets.append(
            pd.DataFrame({"group": f"group{group}", "donor": donor_labels, "batch": rows % 3 + 3 * group})
        )

    values = np.vstack(group_values)
    if design.is_log_normalized:
        values = np.log1p(1e4 * values / values.sum(axis=1, keepdims=True))
    samples = pd.Index([f"s{row}" for row in range(len(values))], name="sample")
    sheet = pd.concat(sheets).set_index(samples)
    options: dict[str, Any] = {"by": "group", "samples": sheet, "genes_in": "columns"}
    options["regulators"] = GENE_NAMES[:REGULATOR_COUNT] if design.has_regulator_list else None
    if design.declares_design:
        options["replicate"] = "donor" if design.samples_per_unit > 1 else None
        options["regress_out"] = "batch" if design.batch_count else None
    return (
        pd.DataFrame(values, samples, GENE_NAMES),
        options,
        [GENE_NAMES[gene] for gene in np.flatnonzero(effects[0])],
    )


def _simulate_log_expression(
    design: Design,
    effects: np.ndarray,
    units: np.ndarray,
    rng: np.random.Generator,
    donor_rng: np.random.Generator,
    is_last: bool,
    is_rewired: bool,
) -> np.ndarray:
    """Return one group's log expression (samples × genes).

    Args:
        design: The parameters of the simulation.
        effects: Regulators × genes.
        units: Each sample's donor, or set of replicates.
        rng: Draws what differs between samples.
        donor_rng: Draws what differs between units. Paired groups seed it equally.
        is_last: Whether this is the last group.
        is_rewired: Whether TF00 has no effect.
    """
    shape = (len(units), GENE_COUNT)
    unit_count = units[-1] + 1
    noise = (
        rng.normal(size=shape)
        if design.degrees_of_freedom == np.inf
        else rng.standard_t(design.degrees_of_freedom, shape)
    )
    innovation_sd = np.sqrt(1 - design.autocorrelation**2)
    if design.autocorrelation:
        for row in range(1, len(noise)):
            noise[row] = design.autocorrelation * noise[row - 1] + innovation_sd * noise[row]
    if design.samples_per_unit > 1:
        # Samples of a donor vary more than donors do, whereas replicates are nearly equal.
        within_unit_sd = 1 if design.donor_effect_sd else 0.3
        between_unit_sd = 0.5 if design.donor_effect_sd else 1
        unit_effects = donor_rng.normal(size=(unit_count, GENE_COUNT))
        noise = within_unit_sd * noise + between_unit_sd * unit_effects[units]
    regulator_strengths = donor_rng.lognormal(0, design.donor_effect_sd, (unit_count, REGULATOR_COUNT))
    activities = noise[:, :REGULATOR_COUNT] * regulator_strengths[units]
    if is_rewired:
        activities[:, 0] = 0
    noise_sds = rng.lognormal(0, design.noise_log_sd, GENE_COUNT - REGULATOR_COUNT)
    noise[:, REGULATOR_COUNT:] *= (design.noise_ratio if is_last else 1) * noise_sds
    errors = design.error_sds[is_last] * rng.lognormal(0, design.noise_log_sd, GENE_COUNT)
    return noise + design.effect * activities @ effects + errors * rng.normal(size=shape)


def _simulate_counts(
    logs: np.ndarray, means: np.ndarray, mean_count: float, rng: np.random.Generator
) -> np.ndarray:
    """Return Poisson counts with an average of about `mean_count`, and log-normal sequencing depths."""
    rates = np.exp(0.7 * logs + 0.7 * means)
    rates[:, :REGULATOR_COUNT] *= 2
    return rng.poisson(rates * mean_count / rates.mean() * rng.lognormal(0, 0.4, (len(logs), 1)))
