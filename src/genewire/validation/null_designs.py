"""Simulated null experiments: no gene regulates another, but each design has one artefact of real data."""

from typing import Any

import numpy as np

DESIGNS = (
    "independent samples",
    "triplicates",
    "triplicates, numbered 1 to 3",
    "uneven replicates",
    "uneven replicates, declared",
    "counts with replicates",
    "two batches",
    "many small batches",
    "a batch that hits a third of the genes",
    "pairs regressed out",
    "drift",
    "daily rhythm",
    "time series of random walks",
    "time series that settle",
    "outliers",
    "unequal noise",
    "heavy tails",
    "saturating arrays",
    "depth, felt differently by each gene",
    "shares, with a dominant gene",
    "low counts",
    "dropout by sample",
    "cells of six donors",
    "three batches that affect a fifth of the genes",
    "mixtures of four tissues",
)
# No constant in analysis/ was chosen on these.
HELD_OUT_DESIGNS = (
    "a small batch",
    "batches within two laboratories",
    "cell cycle in half of the genes",
    "RNA degradation",
    "paired samples, with gene-specific heritability",
    "position on a plate",
    "counts with bursts",
    "log-normal values with replicates",
    "four cell types with marker genes",
    "contamination by another tissue",
)


def simulate_independent_genes(
    design: str, sample_count: int, gene_count: int, rng: np.random.Generator
) -> tuple[np.ndarray, dict[str, Any]]:
    """Return expression (samples × genes) for `design`, and the options that a user would read it with."""
    rows = np.arange(sample_count)
    gene_means = rng.uniform(3, 10, gene_count)
    noise = rng.normal(size=(sample_count, gene_count))

    def draw_group_effects(labels: np.ndarray) -> np.ndarray:
        """Return one standard normal effect per group and gene, expanded to samples × genes."""
        return rng.normal(size=(labels.max() + 1, gene_count))[labels]

    def draw_counts(logs: np.ndarray, gamma_shape: float) -> np.ndarray:
        """Return negative binomial counts with mean 2 ** `logs` and log-normal sequencing depths."""
        means = 2**logs * rng.lognormal(0, 0.4, (sample_count, 1))
        return rng.poisson(means * rng.gamma(gamma_shape, 1 / gamma_shape, logs.shape))

    replicate_labels = np.repeat(rows, rng.choice([1, 2, 2, 3, 4, 6], sample_count))[:sample_count]
    time_options = {"time": rows % (sample_count // 3), "series": rows // (sample_count // 3)}
    match design:
        case "independent samples":
            return noise, {}
        case "triplicates":
            return draw_group_effects(rows // 3) + noise / 3, {}
        case "triplicates, numbered 1 to 3":
            return draw_group_effects(rows // 3) + noise / 3, {"replicate": rows % 3 + 1}
        case "uneven replicates":
            return draw_group_effects(replicate_labels) + noise / 2, {}
        case "uneven replicates, declared":
            return draw_group_effects(replicate_labels) + noise / 2, {"replicate": replicate_labels}
        case "counts with replicates":  # a few genes respond strongly, and most hardly
            responses = draw_group_effects(rows // 3) * rng.lognormal(-1, 0.7, gene_count)
            return draw_counts(gene_means + responses, 30), {}
        case "two batches":
            return draw_group_effects(rows * 2 // sample_count) + noise, {}
        case "many small batches":
            return draw_group_effects(rng.integers(sample_count // 5, size=sample_count)) * 0.7 + noise, {}
        case "a batch that hits a third of the genes":
            return draw_group_effects(rows % 2) * 2 * (rng.random(gene_count) < 1 / 3) + noise, {}
        case "pairs regressed out":
            sheet = {"pair": [f"pair {row // 2}" for row in rows]}
            return draw_group_effects(rows // 2) + noise, {"samples": sheet, "regress_out": "pair"}
        case "drift":
            return noise.cumsum(axis=0), {}
        case "daily rhythm":
            waves = np.sin(rows[:, None] * np.pi / 3 + rng.uniform(0, 7, gene_count))
            return waves * rng.gamma(1, 1, gene_count) + noise, {}
        case "time series of random walks":
            return noise.reshape(3, -1, gene_count).cumsum(axis=1).reshape(noise.shape), time_options
        case "time series that settle":
            decay = np.exp(-np.outer(time_options["time"] * 3 / sample_count, rng.uniform(2, 8, gene_count)))
            return decay * rng.normal(size=gene_count) + noise / 10, time_options
        case "outliers":
            return noise * np.select([rows == 0, rows < 3], [10, 4], 1)[:, None], {}
        case "unequal noise":
            return noise * rng.lognormal(0, 0.7, (sample_count, 1)), {}
        case "heavy tails":
            return rng.standard_t(2.5, (sample_count // 2, gene_count))[rows // 2] + noise / 2, {}
        case "saturating arrays":
            signals = gene_means + draw_group_effects(rows // 2) + rng.normal(size=(sample_count, 1))
            return np.logaddexp(4, np.minimum(signals, 10)), {}  # a background of 4, and saturation at 10
        case "depth, felt differently by each gene":
            return np.outer(rng.normal(size=sample_count), rng.uniform(0, 2, gene_count)) + noise, {}
        case "shares, with a dominant gene":
            amounts = 2 ** (gene_means + noise / 2)
            amounts[:, 0] = amounts.sum(axis=1) * rng.uniform(0.1, 1.2, sample_count)
            return amounts / amounts.sum(axis=1, keepdims=True) * 1e6, {"counts": "keep"}
        case "low counts":
            return draw_counts(gene_means / 2 - 2 + noise / 3, 2), {}
        case "dropout by sample":
            is_detected = rng.random(noise.shape) > rng.uniform(0.1, 0.7, (sample_count, 1))
            return (gene_means + noise / 2) * is_detected, {}
        case "cells of six donors":
            donors = rng.integers(6, size=sample_count)
            return draw_counts(gene_means - 6 + draw_group_effects(donors) * 0.7, 3), {}
        case "three batches that affect a fifth of the genes":
            return draw_group_effects(rows % 3) * 1.5 * (rng.random(gene_count) < 1 / 5) + noise, {}
        case "a small batch":
            return np.outer(rows < sample_count // 6, rng.laplace(0, 1.2, gene_count)) + noise, {}
        case "batches within two laboratories":
            laboratory_effects = 0.7 * draw_group_effects(rows * 2 // sample_count)
            return laboratory_effects + 0.5 * draw_group_effects(rows * 8 // sample_count) + noise, {}
        case "cell cycle in half of the genes":
            phases = rng.uniform(0, 2 * np.pi, (sample_count, 1)) - rng.uniform(0, 2 * np.pi, gene_count)
            amplitudes = rng.uniform(0.5, 2, gene_count) * (rng.random(gene_count) < 1 / 2)
            return np.cos(phases) * amplitudes + noise, {}
        case "mixtures of four tissues":
            proportions = rng.dirichlet(np.full(4, 2), sample_count)
            return np.log2(proportions @ 2 ** rng.normal(gene_means, 1.5, (4, gene_count))) + noise / 3, {}
        case "RNA degradation":
            return noise - np.outer(rng.exponential(size=sample_count), rng.gamma(2, 0.3, gene_count)), {}
        case "paired samples, with gene-specific heritability":
            heritability = rng.beta(0.7, 0.7, gene_count)
            pair_effects = np.sqrt(heritability) * draw_group_effects(rows // 2)
            return pair_effects + np.sqrt(1 - heritability) * noise, {}
        case "position on a plate":
            positions = np.column_stack([rows % 12 / 3.5, rows // 12 % 8 / 2, 2.5 * (rows % 12 % 11 == 0)])
            return positions @ rng.normal(0, 0.4, (3, gene_count)) + noise, {}
        case "counts with bursts":
            return draw_counts(gene_means + 3 * (rng.random(noise.shape) < 0.03), 10), {}
        case "log-normal values with replicates":
            return np.exp(0.6 * draw_group_effects(rows // 4) + 0.4 * noise), {}
        case "four cell types with marker genes":
            is_marker = (rows % 4)[:, None] == rng.integers(10, size=gene_count)
            return draw_counts(gene_means - 2 + is_marker * rng.uniform(1, 4, gene_count), 5), {}
        case "contamination by another tissue":
            fractions = rng.beta(1, 10, (sample_count, 1))
            contamination = fractions * 2 ** rng.uniform(3, 10, gene_count)
            return np.log2(2 ** (gene_means + noise / 2) + contamination), {}
    raise ValueError(f"design {design!r} is in neither DESIGNS nor HELD_OUT_DESIGNS")
