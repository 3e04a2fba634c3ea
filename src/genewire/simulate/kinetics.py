"""netsim's kinetics (Di Camillo, Toffolo and Cobelli 2009): each gene relaxes to a sigmoid of its rule.

    dx/dt = rate (S - x)        S = max_level / (1 + exp(-steepness (rule(x) - threshold)))

netsim calls rate, steepness and threshold lambda, alpha and beta. `max_level` is 1, or 0 in a knockout.

Levels start Uniform(0, 1). The constants are absolute values of normal draws: rate from Normal(1, 0.1),
steepness from Normal(10, 0.2) and threshold from Normal(0.5, 0.01).
"""

from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats
from genewire.simulate.base import Graph
from genewire.simulate.rules import CompiledRules, draw_rules


class KineticSystem(NamedTuple):
    """The rules and constants of the equation. A constant is genes × 1, or genes × runs if perturbed."""

    rules: CompiledRules
    rate: Floats
    steepness: Floats
    threshold: Floats
    max_level: Floats | float = 1.0

    def compute_derivative(self, levels: Floats) -> Floats:
        """Return dx/dt at `levels`. Both are genes × runs."""
        rule_values = self.rules.evaluate(levels)
        target_levels = self.max_level / (1 + np.exp(self.steepness * (self.threshold - rule_values)))
        return self.rate * (target_levels - levels)


def draw_system(graph: Graph, rng: np.random.Generator, copy_count: int = 1) -> KineticSystem:
    """Draw rules and constants for `copy_count` disconnected copies of `graph`, with netsim's defaults."""
    shape = (graph.gene_count * copy_count, 1)
    return KineticSystem(
        rules=draw_rules(graph, copy_count, rng),
        rate=np.abs(rng.normal(1, 0.1, shape)),
        steepness=np.abs(rng.normal(10, 0.2, shape)),
        threshold=np.abs(rng.normal(0.5, 0.01, shape)),
    )
