"""Simulated expression that follows latent activities, which the regulators' own expression barely shows."""

import numpy as np
import pandas as pd


def simulate_regulons(seed=0, regulator_count=12, target_count=400, sample_count=60, noise_sd=1.5):
    """Return an expression table and its signed edges. Out-degrees vary, and in-degrees are 1 or 2."""
    rng = np.random.default_rng(seed)
    regulator_names = [f"TF{index:02}" for index in range(regulator_count)]
    target_names = [f"g{index:04}" for index in range(target_count)]
    relative_degrees = np.linspace(1, 4, regulator_count)
    probabilities = relative_degrees / relative_degrees.sum()
    effects = np.zeros((regulator_count, target_count))
    for target in range(target_count):
        in_degree = min(rng.integers(1, 3), regulator_count)
        parents = rng.choice(regulator_count, in_degree, replace=False, p=probabilities)
        effects[parents, target] = rng.choice([1, 1, -1], in_degree)
    activities = rng.normal(size=(sample_count, regulator_count))
    values = np.hstack([0.5 * activities, activities @ effects])
    values += noise_sd * rng.normal(size=values.shape)
    rows, columns = np.nonzero(effects)
    edges = pd.DataFrame(
        {
            "regulator": np.array(regulator_names)[rows],
            "target": np.array(target_names)[columns],
            "sign": effects[rows, columns].astype(int),
        }
    )
    return pd.DataFrame(values, columns=regulator_names + target_names), edges


def split_prior(edges):
    """Split `edges` into a prior and the withheld edges, which are those of every fifth target."""
    is_withheld = edges.target.str[1:].astype(int) % 5 == 0
    return edges[~is_withheld], edges[is_withheld]


def score_withheld_edges(network, withheld):
    """Return the edges of `network` to the withheld targets, with `truth`: the true sign, or 0 if no edge."""
    edges = network.edges()
    edges = edges[edges.target.isin(withheld.target)]
    return edges.merge(withheld.rename(columns={"sign": "truth"}), how="left").fillna({"truth": 0})
