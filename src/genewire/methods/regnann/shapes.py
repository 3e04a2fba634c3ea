"""The dimensions of the networks, their padding on each device, and time estimates. JAX is not imported."""

import math
from typing import NamedTuple

from genewire.core.dataset import Size
from genewire.methods.base import Cost

REFERENCE_LANE_COUNT = 8  # float32 values per SIMD vector of the CPU that the estimates are fitted to
WEIGHTS_IN_CACHE = 3200  # with their previous values, they fill most of a 32 KB L1 cache
WEIGHTS_IN_REGISTERS = 11_300  # per network in the GPU kernel; more cause register spills
MAX_CPU_GROUP_SIZE = 20  # larger groups hide no more latency
MAX_CPU_BATCH_SIZE = 64  # networks that share one pass of the batch solver over the samples
MIN_CPU_OUTPUT_COUNT = 16  # a shorter loop would be unrolled instead of vectorized


class GroupShape(NamedTuple):
    """The dimensions of a group's output weights, or the number of GPU threads along each of them."""

    network_count: int
    hidden_count: int
    output_count: int


# The arrangements of a GPU block's 128 threads, each with its maximum number of weights per thread. Small
# networks are several to a block. The largest spill out of the registers, and are still faster than the scan.
THREAD_GRIDS = (
    (GroupShape(16, 1, 8), 12),
    (GroupShape(4, 2, 16), 48),
    (GroupShape(2, 2, 32), 96),
    (GroupShape(1, 2, 64), 168),
)


def count_hidden_units(gene_count: int) -> int:
    """Return the size of the hidden layer: the rounded square root of the number of outputs."""
    return round(math.sqrt(gene_count - 1))


def pad_group_shape(gene_count: int, tile: GroupShape) -> GroupShape:
    """Return a group with the networks of `tile`, and with layer sizes rounded up to multiples of it."""
    hidden_count = math.ceil(count_hidden_units(gene_count) / tile.hidden_count) * tile.hidden_count
    output_count = math.ceil(gene_count / tile.output_count) * tile.output_count
    return GroupShape(tile.network_count, hidden_count, output_count)


def choose_even_block_size(item_count: int, max_size: int) -> int:
    """Return the smallest block size that needs no more blocks than `max_size` does."""
    return math.ceil(item_count / math.ceil(item_count / max(max_size, 1)))


def choose_cpu_shape(gene_count: int, lane_count: int = REFERENCE_LANE_COUNT) -> GroupShape:
    """Return a group's shape on a CPU. Small networks are grouped, which hides instruction latency.

    The genes are divided evenly among the fewest groups that fit in the cache, which minimizes unused slots.
    """
    _, hidden_count, output_count = pad_group_shape(gene_count, GroupShape(1, 1, lane_count))
    output_count = max(output_count, MIN_CPU_OUTPUT_COUNT)
    networks_in_cache = WEIGHTS_IN_CACHE // (hidden_count * output_count)
    max_group_size = min(networks_in_cache, MAX_CPU_GROUP_SIZE)
    return GroupShape(choose_even_block_size(gene_count, max_group_size), hidden_count, output_count)


def choose_thread_grid(gene_count: int) -> GroupShape | None:
    """Return the GPU kernel's arrangement of threads, or None if a network is too large for the kernel."""
    for grid, max_weights_per_thread in THREAD_GRIDS:
        if math.prod(pad_group_shape(gene_count, grid)) <= max_weights_per_thread * math.prod(grid):
            return grid
    return None


# The estimates below are fitted to timings on an AMD EPYC (Zen 3) and an NVIDIA H100.


def estimate_cpu_step_seconds(gene_count: int, network_count: int) -> float:
    """Return the time of one step of `network_count` networks on one CPU core."""
    shape = choose_cpu_shape(gene_count)
    weight_count = math.prod(shape)
    cache_miss_factor = max(weight_count / WEIGHTS_IN_CACHE, 1) ** 0.17
    group_count = math.ceil(network_count / shape.network_count)
    return group_count * (110e-9 + 0.135e-9 * weight_count * cache_miss_factor)


def estimate_kernel_step_seconds(gene_count: int, network_count: int) -> float:
    """Return the time of one step of `network_count` networks in the GPU kernel."""
    weight_count = count_hidden_units(gene_count) * gene_count
    latency_bound_seconds = 0.22e-6 + 0.14e-9 * weight_count
    throughput_bound_seconds = 0.66e-12 * weight_count * network_count
    register_spill_factor = max(weight_count / WEIGHTS_IN_REGISTERS, 1) ** 2.4
    return max(latency_bound_seconds, throughput_bound_seconds) * register_spill_factor


def estimate_scan_step_seconds(gene_count: int, network_count: int) -> float:
    """Return the time of one step of `network_count` networks in the scan on a GPU."""
    return 4.5e-6 + 7e-12 * network_count * count_hidden_units(gene_count) * gene_count


def estimate_sgd_cost(size: Size, epochs: int) -> Cost:
    """Return the cost of the paper's training on a CPU, including JAX's startup and compilation."""
    seconds = size.sample_count * epochs * estimate_cpu_step_seconds(size.gene_count, size.regulator_count)
    return Cost(0.7 + seconds, 250 + 3e-5 * size.gene_count * (size.sample_count + size.regulator_count))


def estimate_sgd_gpu_seconds(size: Size, epochs: int) -> float:
    """Return the wall time of the paper's training on an H100, including JAX's startup and compilation."""
    uses_kernel = choose_thread_grid(size.gene_count) is not None
    estimate_step_seconds = estimate_kernel_step_seconds if uses_kernel else estimate_scan_step_seconds
    return 2 + size.sample_count * epochs * estimate_step_seconds(size.gene_count, size.regulator_count)


def estimate_batch_cost(size: Size, iterations: int) -> Cost:
    """Return the cost of the batch solver on a CPU. It omits JAX's startup, which many such fits share."""
    value_count = size.sample_count * size.gene_count
    padded_network_count = max(size.regulator_count, min(size.gene_count, MAX_CPU_BATCH_SIZE))
    network_seconds = 1e-4 + size.gene_count * (200e-9 + 40e-9 * iterations) + 0.25e-9 * value_count
    values_mb = 150 if size.exceeds_dense_limit else 24e-6 * value_count
    return Cost(
        0.005 + 2e-8 * value_count + padded_network_count * network_seconds,
        300 + 0.04 * size.gene_count + 8e-6 * size.regulator_count * size.gene_count + values_mb,
    )


def estimate_batch_gpu_seconds(size: Size) -> float:
    """Return the wall time of the batch solver on a GPU: startup, compilation and the work of the host."""
    return 4 + size.regulator_count * (5e-5 + size.gene_count * (2e-8 + 5e-12 * size.sample_count))
