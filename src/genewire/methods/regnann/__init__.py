"""RegnANN: one small multilayer perceptron per gene, which predicts all the other genes from it.

Gene i's network has that gene as its only input, round(√(N - 1)) hidden units and the other N - 1
genes as outputs, with tanh in both layers and no bias. Its outputs for the input 1 are row i of the scores,
in [-1, 1].

Grimaldi, Jurman and Visintainer (2010), "Reverse Engineering Gene Networks with ANN: Variability in
Network Inference Algorithms", arXiv; a longer version is PLoS ONE 6(12): e28646.

The solver "sgd" is the paper's training: back-propagation with momentum, one sample at a time. `perceptron`
defines its step; `cpu`, `scan` and `kernel` are three strategies for running it; `batches` lays out their
arrays, and `training` selects a strategy and runs it. Its cost grows as genes^2.5 × samples.

The solver "batch" fits the same networks to all samples at once. `knots` reduces the data to sufficient
statistics, `full_batch` minimizes the loss on them, and `full_batch_training` runs both.
"""

from collections.abc import Sequence
from typing import Any

from genewire._util.arrays import Floats
from genewire.core.dataset import Size
from genewire.methods.base import Cost, Method, Problem
from genewire.methods.devices import check_address_space
from genewire.methods.regnann import shapes
from genewire.methods.regnann.value_range import check_value_range
from genewire.parameters import Parameter


def fit_batch(
    problems: Sequence[Problem],
    solver: str,
    epochs: int,
    learning_rate: float,
    momentum: float,
    iterations: int,
    weight_decay: float,
) -> list[Floats]:
    """Return what `fit` returns for each of `problems`, which have equal shapes and are trained together."""
    for problem in problems:
        check_value_range(problem.expression.values)
    check_address_space(problems[0].cores)
    # Both modules import JAX.
    if solver == "batch":
        from genewire.methods.regnann.full_batch_training import solve_networks

        return solve_networks(problems, iterations, weight_decay)
    from genewire.methods.regnann.training import train_networks

    return train_networks(problems, epochs, learning_rate, momentum)


def fit(problem: Problem, **parameters: Any) -> Floats:
    """Return the scores in [-1, 1] as regulators × targets. METHOD lists the parameters."""
    return fit_batch([problem], **parameters)[0]


def estimate_cost(size: Size, solver: str, epochs: int, iterations: int, **_: float) -> Cost:
    """Return the cost of one fit on a CPU."""
    if solver == "batch":
        return shapes.estimate_batch_cost(size, iterations)
    return shapes.estimate_sgd_cost(size, epochs)


def estimate_gpu_seconds(size: Size, solver: str, epochs: int, **_: float) -> float:
    """Return the wall time of one fit on a GPU."""
    if solver == "batch":
        return shapes.estimate_batch_gpu_seconds(size)
    return shapes.estimate_sgd_gpu_seconds(size, epochs)


def uses_sgd(solver: str, **_: object) -> bool:
    return solver == "sgd"


def uses_batch_solver(solver: str, **_: object) -> bool:
    return solver == "batch"


METHOD = Method(
    summary="An ensemble of perceptrons, each predicting all other genes from one",
    citation="Grimaldi, Jurman and Visintainer (2010), arXiv; longer in PLoS ONE 6(12): e28646",
    fit=fit,
    fit_batch=fit_batch,
    cost=estimate_cost,
    normalization="centered",
    directed=True,
    signed=True,
    stochastic=True,
    supports_streaming=uses_batch_solver,
    split_axis="regulators",
    gpu_seconds=estimate_gpu_seconds,
    fast_parameters={"solver": "batch"},
    parameters={
        "solver": Parameter(
            "sgd",
            "The paper's training, or a much faster fit to all profiles at once",
            choices=("sgd", "batch"),
        ),
        "epochs": Parameter(10_000, "For sgd: passes over the profiles", int, at_least=1, only_if=uses_sgd),
        "learning_rate": Parameter(
            0.01, "For sgd: step size of back-propagation", float, above=0, only_if=uses_sgd
        ),
        "momentum": Parameter(
            0.1,
            "For sgd: fraction of the last update that is repeated",
            float,
            at_least=0,
            below=1,
            only_if=uses_sgd,
        ),
        "iterations": Parameter(
            10,
            "For batch: updates of both layers",
            int,
            at_least=1,
            at_most=100_000,
            only_if=uses_batch_solver,
        ),
        "weight_decay": Parameter(
            0.03, "For batch: penalty on the output weights", float, at_least=1e-4, only_if=uses_batch_solver
        ),
    },
)
