"""Run the batch solver on the selected device, in batches of networks and blocks of samples."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import jax
import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError
from genewire._util.parallel import ProgressReporter, run_cancellable_in_threads, split_into_blocks
from genewire.core.storage import ExpressionMatrix
from genewire.methods.base import Problem
from genewire.methods.devices import choose_device
from genewire.methods.regnann.batches import initialize_hidden_weights
from genewire.methods.regnann.full_batch import compute_scores
from genewire.methods.regnann.knots import KNOTS, Statistics, accumulate_statistics
from genewire.methods.regnann.shapes import MAX_CPU_BATCH_SIZE, choose_even_block_size

MAX_GPU_BATCH_VALUES = 2**25  # networks × knots × genes: 128 MB per array
MAX_BLOCK_VALUES = 2**22  # per block of samples, in its values or in its interpolation weights
# On a CPU, optimizing the code of smaller networks takes longer than it saves.
MIN_OPTIMIZED_GENE_COUNT = 1000


def jit_for_device(function: Callable, platform: str, gene_count: int, *static_argnames: str) -> Any:
    """Return `function` jitted, with the compiler options for `gene_count` genes on `platform`."""
    cpu_optimization_level = int(gene_count >= MIN_OPTIMIZED_GENE_COUNT) if platform == "cpu" else None
    return _build_jitted_function(function, cpu_optimization_level, static_argnames)


@cache
def _build_jitted_function(
    function: Callable, cpu_optimization_level: int | None, static_argnames: tuple[str, ...]
) -> Any:
    if cpu_optimization_level is None:  # the GPU backend supports only full optimization
        return jax.jit(function, static_argnames=static_argnames)
    compiler_options = {
        "xla_backend_optimization_level": cpu_optimization_level,
        "xla_disable_hlo_passes": "cpu-parallel-task-assigner",  # batches run in parallel already
    }
    return jax.jit(function, static_argnames=static_argnames, compiler_options=compiler_options)


def choose_batch_size(gene_count: int, platform: str) -> int:
    """Return the number of networks in one compiled call. All lists of regulators share its compilation."""
    max_size = MAX_CPU_BATCH_SIZE if platform == "cpu" else MAX_GPU_BATCH_VALUES // (len(KNOTS) * gene_count)
    return choose_even_block_size(gene_count, max_size)


def _split_regulators(problem: Problem, batch_size: int) -> list[Ints]:
    """Return the input genes of each batch that holds one of `problem.regulators`.

    A network's rounding depends on its slot in the batch. So the batches divide all regulators of the data
    set, and a job that fits one block of them computes the same scores as a job that fits all.
    """
    regulators = np.union1d(problem.expression.regulator_indices, problem.regulators)
    batches = [regulators[block] for block in split_into_blocks(len(regulators), batch_size)]
    return [genes for genes in batches if np.isin(genes, problem.regulators).any()]


def solve_networks(problems: Sequence[Problem], iterations: int, weight_decay: float) -> list[Floats]:
    """Fit every regulator's network, and return each problem's scores as regulators × targets.

    Args:
        problems: Problems with equal numbers of genes. The first sets the device and the cores for all.
        iterations: The number of updates of both layers.
        weight_decay: The strength of the penalty on the output weights.

    Raises:
        GenewireError: If the values overflow single precision.
    """
    device = choose_device(problems[0].device)
    gene_count = len(problems[0].expression.genes)
    batch_size = choose_batch_size(gene_count, device.platform)
    score_networks = jit_for_device(compute_scores, device.platform, gene_count, "weight_decay")
    scores: list[Floats] = [
        np.empty((len(problem.regulators), len(problem.targets)), problem.precision) for problem in problems
    ]

    def solve_batch(batch: tuple[int, Ints], report_or_cancel: ProgressReporter) -> None:
        problem_index, genes = batch
        problem = problems[problem_index]
        padded_genes = np.resize(genes, batch_size).astype(np.int32)
        statistics = compute_statistics(problem.expression.values, padded_genes, device)
        hidden_weights = np.array([initialize_hidden_weights(problem, gene) for gene in genes], np.float32)
        hidden_weights = np.resize(hidden_weights, (batch_size, hidden_weights.shape[1]))
        batch_scores = np.asarray(score_networks(statistics, hidden_weights, iterations, weight_decay))
        if not np.isfinite(batch_scores).all():
            raise GenewireError("regnann: the weights overflowed; normalize the data or raise weight_decay")
        is_in_batch = np.isin(problem.regulators, genes)
        slots = np.searchsorted(genes, problem.regulators[is_in_batch])
        scores[problem_index][is_in_batch] = batch_scores[slots][:, problem.targets]
        report_or_cancel(problem.progress, is_in_batch.mean())

    batches = [
        (problem_index, genes)
        for problem_index, problem in enumerate(problems)
        for genes in _split_regulators(problem, batch_size)
    ]
    run_cancellable_in_threads(solve_batch, batches, problems[0].cores if device.platform == "cpu" else 1)
    return scores


@np.errstate(over="ignore")  # `solve_networks` reports an overflow of float32, with advice
def compute_statistics(values: ExpressionMatrix, input_genes: Ints, device: Any) -> Statistics:
    """Return the statistics of the networks of `input_genes`, on the JAX `device`.

    `values` (samples × genes) is read in blocks of samples, so a sparse matrix is never dense as a whole.
    """
    sample_count, gene_count = values.shape
    row_value_count = max(gene_count, len(input_genes) * len(KNOTS))
    block_size = choose_even_block_size(sample_count, MAX_BLOCK_VALUES // row_value_count)
    zeros = [np.zeros((len(input_genes), len(KNOTS), size), np.float32) for size in (len(KNOTS), gene_count)]
    totals = jax.device_put(Statistics(*zeros), device)
    add_block = jit_for_device(accumulate_statistics, device.platform, gene_count)
    for rows in split_into_blocks(sample_count, block_size):
        samples = np.zeros((block_size, gene_count), np.float32)
        samples[: rows.stop - rows.start] = values[rows]
        jax.block_until_ready(totals)  # otherwise every block would be queued in memory
        totals = add_block(totals, samples, input_genes, 1 / sample_count)
    return totals
