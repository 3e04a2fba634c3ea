"""The classical fourth-order Runge–Kutta method with a fixed step, vectorised over runs.

The regulatory rules are only piecewise differentiable. In a batch, some run is always near a breakpoint, so
an adaptive solver would take very small steps, and each run's result would depend on the other runs.
"""

import math
from collections.abc import Callable

from genewire._util.arrays import Floats
from genewire.parameters import Parameter

MAX_STEP_SIZE = 0.1  # a tenth of the mean relaxation time
DURATION = Parameter(
    5.0, "the time at which a run ends; genes relax in about 1", float, above=0, at_most=1000
)


def integrate_rk4(compute_derivative: Callable[[Floats], Floats], levels: Floats, duration: float) -> Floats:
    """Solve dx/dt = compute_derivative(x) from x(0) = `levels` (genes × runs), and return x(duration)."""
    step_count = math.ceil(duration / MAX_STEP_SIZE)
    step_size = duration / step_count
    for _ in range(step_count):
        k1 = compute_derivative(levels)
        k2 = compute_derivative(levels + step_size / 2 * k1)
        k3 = compute_derivative(levels + step_size / 2 * k2)
        k4 = compute_derivative(levels + step_size * k3)
        levels = levels + step_size / 6 * (k1 + 2 * (k2 + k3) + k4)
    return levels
