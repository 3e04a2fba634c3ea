"""Least-squares regression trees (CART), random forests and gradient boosting, compiled with numba.

numba is slow to import, so import this module where it is used. All compiled functions are in this one file,
because numba's cache does not detect an edit to a called function in another file.

Every threshold between two distinct values is tested, without binning. A regulator is represented by its
dense ranks, so a node's samples are ordered by a counting sort. A sample's target, quantized to an integer,
and its bootstrap weight are packed into one integer:

    packed = weight * (target * 2^shift + 1)

One addition then sums both, exactly and in any order. Equally good splits tie exactly, and the regulator that
was drawn first is selected. Indices are cast to uint64, which skips numba's check for negative ones.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from llvmlite import ir
from numba import int64, njit, uint32, uint64, void
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from genewire._util.arrays import Floats, Ints

LANE_COUNT = 16  # regulators that are searched together, one per SIMD lane
MAX_SMALL_NODE_SIZE = 24  # up to this many samples, comparing all pairs is faster than sorting

# The columns of a tree's node table.
START = 0  # the node's samples are `samples[START:STOP]`
STOP = 1
PACKED_SUM = 2  # of its samples
DEPTH = 3
REGULATOR = 4  # the row of `ranks` that it splits on
THRESHOLD = 5  # the highest rank that goes left
LEFT_CHILD = 6  # 0 for a leaf; the right child is the next node
NODE_COLUMN_COUNT = 7


def compile_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` to run without the GIL, cached beside the source or in the user's cache."""
    kernel = njit(nogil=True, error_model="numpy")(function)
    # If neither location is writable, as in a read-only container, each process compiles it again.
    with suppress(RuntimeError):
        kernel.enable_caching()
    return kernel


@compile_kernel
def _draw_integer(bound: int, rng_state: Ints) -> int:
    """Return a random integer in range(bound), from the high bits of Knuth's 64-bit LCG."""
    rng_state[0] = rng_state[0] * uint64(6364136223846793005) + uint64(1442695040888963407)
    return np.int64((rng_state[0] >> uint64(32)) * uint64(bound) >> uint64(32))


@compile_kernel
def _swap_in_random_item(items: Ints, index: int, rng_state: Ints) -> None:
    """Swap a random one of `items[index:]` to `index`: one step of a Fisher–Yates shuffle."""
    drawn_index = uint64(index + _draw_integer(len(items) - index, rng_state))
    drawn_item = items[drawn_index]
    items[drawn_index] = items[uint64(index)]
    items[uint64(index)] = drawn_item


@compile_kernel
def _pack_targets(target: Floats, packed: Ints) -> tuple[int, float, float]:
    """Fill `packed` with the samples at weight 1. Return `shift`, and the quantization's origin and step."""
    shift = int(np.log2(len(target))) + 1
    minimum = target[0]
    maximum = target[0]
    for value in target:
        minimum = min(minimum, value)
        maximum = max(maximum, value)
    target_bits = min(30, 62 - 2 * shift)  # so that the packed sum of all samples fits in 63 bits
    step = max((maximum - minimum) / 2.0**target_bits, 1e-300)
    for sample in range(len(target)):
        packed[sample] = (int((target[sample] - minimum) / step + 0.5) << shift) + 1
    return shift, minimum, step


@compile_kernel
def _to_float(integer: int) -> float:
    """Convert a non-negative integer below 2^52 by bit operations, since AVX2 has no instruction for it."""
    return np.int64(integer | (0x433 << 52)).view(np.float64) - 2.0**52  # 0x433 is the exponent of 2^52


@compile_kernel
def _compute_gain(left_sum: int, node_sum: int, shift: int) -> float:
    """Return a split's decrease in the sum of squares times the node's weight, from two packed sums."""
    weight_mask = (1 << shift) - 1
    node_weight = _to_float(node_sum & weight_mask)
    left_weight = _to_float(left_sum & weight_mask)
    contrast = _to_float(left_sum >> shift) * node_weight - _to_float(node_sum >> shift) * left_weight
    return contrast * contrast / max(left_weight * (node_weight - left_weight), 1.0)


@compile_kernel
def _find_best_split(left_sums: Ints, split_count: int, lane_count: int, node_sum: int, shift: int) -> int:
    """Return the index in `left_sums[:split_count]` with the highest gain.

    Ties go to the lowest lane (the index modulo `lane_count`), and then to the lowest index. Both are stored,
    inverted, in the gain's lowest bits, so the search is a plain maximum, which vectorizes.
    """
    index_bits = shift + 4
    tie_break_mask = (LANE_COUNT << index_bits) - 1
    best_key = 0
    for index in range(split_count):
        gain_bits = np.float64(_compute_gain(left_sums[uint64(index)], node_sum, shift)).view(np.int64)
        lane = index & (lane_count - 1)
        best_key = max(best_key, (gain_bits | tie_break_mask) - ((lane << index_bits) | index))
    return ~best_key & ((1 << index_bits) - 1)


@intrinsic
def _sum_left_samples(_: Any, rank_table: Any, node_packed: Any, size: Any, row: Any, left_sums: Any) -> Any:
    """Set `left_sums[row]` to the sum of `node_packed[i]` over i < `size` with a rank up to that of `row`.

    `rank_table` and `left_sums` are flat arrays of rows × LANE_COUNT, and each lane is summed separately.
    This is LLVM IR, because a plain loop vectorizes so poorly that a forest takes up to 25% longer.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def get_data_pointer(index: int) -> Any:
            return context.make_array(signature.args[index])(context, builder, arguments[index]).data

        vector_type = ir.VectorType(ir.IntType(64), LANE_COUNT)
        zeros = vector_type(None)
        rank_rows = builder.bitcast(get_data_pointer(0), vector_type.as_pointer())
        packed_values = get_data_pointer(1)
        sample_count = arguments[2]
        row_index = arguments[3]
        output_rows = builder.bitcast(get_data_pointer(4), vector_type.as_pointer())
        thresholds = builder.load(builder.gep(rank_rows, [row_index]), align=8)
        sums = cgutils.alloca_once_value(builder, zeros)
        with cgutils.for_range(builder, sample_count) as loop:
            ranks = builder.load(builder.gep(rank_rows, [loop.index]), align=8)
            goes_left = builder.icmp_signed("<=", ranks, thresholds)
            # Broadcast the sample's packed value to all lanes.
            value = builder.load(builder.gep(packed_values, [loop.index]))
            first_lane = builder.insert_element(zeros, value, loop.index.type(0))
            shuffle_mask = ir.VectorType(ir.IntType(32), LANE_COUNT)(None)
            values = builder.shuffle_vector(first_lane, first_lane, shuffle_mask)
            builder.store(builder.add(builder.load(sums), builder.select(goes_left, values, zeros)), sums)
        builder.store(builder.load(sums), builder.gep(output_rows, [row_index]), align=8)

    return void(rank_table, node_packed, int64, int64, left_sums), generate_code


@compile_kernel
def _search_small_node(
    ranks: Ints,
    regulators: Ints,
    node_samples: Ints,
    node_sum: int,
    shift: int,
    node_packed: Ints,
    left_sums: Ints,
    thresholds: Ints,
) -> tuple[int, int]:
    """Do the same as `_search_large_node` by comparing all pairs of samples, without sorting or branches."""
    for index in range(len(node_samples) * LANE_COUNT):
        thresholds[uint64(index)] = 0  # an unused lane acts as a constant regulator
    for lane in range(len(regulators)):
        regulator = uint64(regulators[lane])
        for index in range(len(node_samples)):
            thresholds[uint64(index * LANE_COUNT + lane)] = ranks[regulator, node_samples[index]]
    for index in range(len(node_samples)):
        _sum_left_samples(thresholds, node_packed, len(node_samples), index, left_sums)
    best_split = _find_best_split(left_sums, len(node_samples) * LANE_COUNT, LANE_COUNT, node_sum, shift)
    return best_split, best_split % LANE_COUNT


@compile_kernel
def _search_large_node(
    ranks: Ints,
    regulators: Ints,
    node_samples: Ints,
    node_sum: int,
    shift: int,
    node_packed: Ints,
    left_sums: Ints,
    thresholds: Ints,
    sums_by_rank: Ints,
    rank_bitmap: Ints,
    lane_stops: Ints,
) -> tuple[int, int]:
    """Find the best split of a node on `regulators`, by a counting sort of its samples.

    Every possible split is listed in `thresholds` and `left_sums`; see `_allocate_workspace` for the buffers.

    Returns:
        The best split's index in those two arrays, and its regulator's index in `regulators`.
    """
    split_count = uint64(0)
    for lane in range(len(regulators)):
        regulator = uint64(regulators[lane])
        left_sum = 0
        for index in range(len(node_samples)):
            rank = uint64(ranks[regulator, node_samples[index]])
            sums_by_rank[rank] += node_packed[index]
            rank_bitmap[rank >> uint64(6)] |= uint64(1) << (rank & uint64(63))
        for word in range(uint64(len(rank_bitmap))):
            bits = rank_bitmap[word]
            rank_bitmap[word] = 0
            while bits:
                rank = word * uint64(64) + trailing_zeros(bits)
                bits &= bits - uint64(1)  # clears the lowest set bit
                left_sum += sums_by_rank[rank]
                sums_by_rank[rank] = 0
                left_sums[split_count] = left_sum
                thresholds[split_count] = rank
                split_count += uint64(1)
        lane_stops[lane] = split_count
    best_split = _find_best_split(left_sums, np.int64(split_count), 1, node_sum, shift)
    best_lane = 0
    while lane_stops[best_lane] <= best_split:
        best_lane += 1
    return best_split, best_lane


@compile_kernel
def _allocate_workspace(sample_count: int) -> tuple[Any, ...]:
    """Return the buffers of `_grow_tree`, of which the first is the node table."""
    nodes = np.empty((2 * sample_count, NODE_COLUMN_COUNT), np.int64)
    node_packed = np.zeros(sample_count, np.int64)  # the packed values of the current node's samples
    # The counting sort's histogram and its non-empty ranks. Both are 0 between searches.
    sums_by_rank = np.zeros(sample_count, np.int64)
    rank_bitmap = np.zeros(sample_count // 64 + 1, np.uint64)
    left_sums = np.zeros(LANE_COUNT * sample_count, np.int64)  # per split: the packed sum that goes left
    thresholds = np.zeros(LANE_COUNT * sample_count, np.int64)  # per split: the highest rank that goes left
    lane_stops = np.zeros(LANE_COUNT, np.int64)  # per regulator: the index after its last split
    return nodes, node_packed, left_sums, thresholds, sums_by_rank, rank_bitmap, lane_stops


@compile_kernel
def _grow_tree(
    ranks: Ints,
    candidates: Ints,
    max_features: int,
    max_depth: int,
    samples: Ints,
    packed: Ints,
    shift: int,
    gain_scale: float,
    rng_state: Ints,
    workspace: tuple[Any, ...],
    importances: Floats,
) -> None:
    """Grow one tree breadth-first into the node table of `workspace`, reordering `samples` and `candidates`.

    Each split adds its decrease in the sum of squares, times `gain_scale`, to its regulator's importance.
    """
    nodes, node_packed, left_sums, thresholds, sums_by_rank, rank_bitmap, lane_stops = workspace
    rank_limit = ranks.shape[1]  # above every rank
    weight_mask = (1 << shift) - 1
    node_sum = 0
    for sample in samples:
        node_sum += packed[sample]
    nodes[0, START] = 0
    nodes[0, STOP] = len(samples)
    nodes[0, PACKED_SUM] = node_sum
    nodes[0, DEPTH] = 0
    node = -1
    node_count = 1
    while node + 1 < node_count:
        node += 1
        nodes[node, LEFT_CHILD] = 0
        start = uint64(nodes[node, START])
        stop = uint64(nodes[node, STOP])
        node_size = nodes[node, STOP] - nodes[node, START]
        node_sum = nodes[node, PACKED_SUM]
        node_weight = node_sum & weight_mask
        if node_size < 2 or nodes[node, DEPTH] == max_depth:
            continue
        node_samples = samples[start:stop]
        is_impure = False  # whether any target differs from the node's mean
        for index in range(uint64(node_size)):
            value = packed[node_samples[index]]
            node_packed[index] = value
            is_impure |= (value >> shift) * node_weight != (node_sum >> shift) * (value & weight_mask)
        if not is_impure:
            continue

        # Test random regulators, LANE_COUNT at a time; beyond `draw_count` only while none splits the node.
        best_gain = 0.0
        best_regulator = uint64(0)
        best_threshold = 0
        drawn_count = 0
        draw_count = 1 if node_size == 2 else max_features  # two samples have only one split
        while drawn_count < draw_count or (best_gain == 0 and drawn_count < len(candidates)):
            batch_size = min(max(draw_count - drawn_count, 1), LANE_COUNT)
            for lane in range(batch_size):
                _swap_in_random_item(candidates, drawn_count + lane, rng_state)
            regulators = candidates[drawn_count : drawn_count + batch_size]
            if node_size <= MAX_SMALL_NODE_SIZE:
                split, lane = _search_small_node(
                    ranks, regulators, node_samples, node_sum, shift, node_packed, left_sums, thresholds
                )
            else:
                split, lane = _search_large_node(
                    ranks,
                    regulators,
                    node_samples,
                    node_sum,
                    shift,
                    node_packed,
                    left_sums,
                    thresholds,
                    sums_by_rank,
                    rank_bitmap,
                    lane_stops,
                )
            gain = _compute_gain(left_sums[split], node_sum, shift)
            if gain > best_gain:
                best_gain = gain
                best_regulator = uint64(regulators[lane])
                best_threshold = thresholds[split]
            drawn_count += batch_size
        if best_gain == 0:
            continue
        importances[best_regulator] += best_gain / node_weight * gain_scale

        # Partition the samples without branches (Lomuto's scheme).
        boundary = start
        left_sum = 0
        min_right_rank = rank_limit
        for index in range(start, stop):
            sample = samples[index]
            rank = np.int64(ranks[best_regulator, sample])
            goes_left = rank <= best_threshold
            samples[index] = samples[boundary]
            samples[boundary] = sample
            boundary += uint64(goes_left)
            left_sum += packed[sample] * goes_left
            min_right_rank = min(min_right_rank, rank + rank_limit * goes_left)
        left_child = node_count
        right_child = node_count + 1
        node_count += 2
        nodes[node, REGULATOR] = best_regulator
        nodes[node, THRESHOLD] = (best_threshold + min_right_rank) // 2  # for out-of-bag samples in between
        nodes[node, LEFT_CHILD] = left_child
        nodes[left_child, START] = start
        nodes[left_child, STOP] = boundary
        nodes[left_child, PACKED_SUM] = left_sum
        nodes[left_child, DEPTH] = nodes[node, DEPTH] + 1
        nodes[right_child, START] = boundary
        nodes[right_child, STOP] = stop
        nodes[right_child, PACKED_SUM] = node_sum - left_sum
        nodes[right_child, DEPTH] = nodes[node, DEPTH] + 1


@compile_kernel
def grow_forest_trees(
    ranks: Ints,
    candidates: Ints,
    target: Floats,
    max_features: int,
    tree_count: int,
    rng_state: Ints,
    importances: Floats,
) -> None:
    """Grow unpruned trees on bootstrap samples, and accumulate their impurity-based importances.

    Args:
        ranks: Dense ranks, as regulators × samples.
        candidates: The rows of `ranks` that a split may use. They are shuffled in place.
        target: The value to predict, per sample.
        max_features: The number of random candidates that each split tests.
        tree_count: The number of trees to grow.
        rng_state: One uint64, which is advanced in place.
        importances: Per row of `ranks`. Each split's decrease in the sum of squares is added to it.
    """
    sample_count = len(target)
    unit_packed = np.empty(sample_count, np.int64)
    packed = np.empty(sample_count, np.int64)
    samples = np.empty(sample_count, np.uint32)
    workspace = _allocate_workspace(sample_count)
    shift, _, step = _pack_targets(target, unit_packed)
    max_depth = sample_count  # never reached
    for _tree in range(tree_count):
        packed[:] = 0
        for _draw in range(sample_count):
            sample = _draw_integer(sample_count, rng_state)
            packed[sample] += unit_packed[sample]
        in_bag_count = 0
        for sample in range(sample_count):
            samples[in_bag_count] = sample
            in_bag_count += packed[sample] != 0
        bag = samples[:in_bag_count]
        _grow_tree(
            ranks,
            candidates,
            max_features,
            max_depth,
            bag,
            packed,
            shift,
            step**2,
            rng_state,
            workspace,
            importances,
        )


@compile_kernel
def grow_boosted_trees(
    ranks: Ints,
    candidates: Ints,
    residuals: Floats,
    max_features: int,
    max_depth: int,
    in_bag_count: int,
    learning_rate: float,
    stopping_window: int,
    out_of_bag_errors: Floats,
    previous_tree_count: int,
    new_tree_count: int,
    rng_state: Ints,
    importances: Floats,
) -> tuple[int, bool]:
    """Continue stochastic gradient boosting. The parameters not listed are as in `grow_forest_trees`.

    Args:
        residuals: Per sample, the target minus the current prediction. They are updated in place.
        max_depth: The depth of each tree.
        in_bag_count: The number of samples that each tree is grown on, drawn without replacement.
        learning_rate: The factor of each tree's prediction.
        stopping_window: Boosting finishes when the out-of-bag error has risen over this many trees.
        out_of_bag_errors: Entry t receives the sum of squares after t trees, on the out-of-bag samples of
            the last of them (of the first tree, for t = 0). Boosting also finishes when this array is full.
        previous_tree_count: The number of trees that earlier calls grew.
        new_tree_count: The maximum number of trees to add.

    Returns:
        The total number of trees, and whether boosting has finished.
    """
    sample_count = len(residuals)
    packed = np.empty(sample_count, np.int64)
    samples = np.empty(sample_count, np.uint32)
    workspace = _allocate_workspace(sample_count)
    nodes = workspace[0]
    out_of_bag_count = sample_count - in_bag_count
    max_tree_count = len(out_of_bag_errors) - 1
    final_tree_count = min(previous_tree_count + new_tree_count, max_tree_count)
    for tree in range(previous_tree_count, final_tree_count):
        shift, origin, step = _pack_targets(residuals, packed)
        for sample in range(sample_count):
            samples[sample] = uint32(sample)
        for index in range(out_of_bag_count):
            _swap_in_random_item(samples, index, rng_state)
        bag = samples[out_of_bag_count:]
        _grow_tree(
            ranks,
            candidates,
            max_features,
            max_depth,
            bag,
            packed,
            shift,
            step**2,
            rng_state,
            workspace,
            importances,
        )
        error_before = 0.0
        error_after = 0.0
        for index in range(sample_count):
            sample = samples[index]
            node = uint64(0)
            while nodes[node, LEFT_CHILD]:
                goes_right = ranks[uint64(nodes[node, REGULATOR]), sample] > nodes[node, THRESHOLD]
                node = uint64(nodes[node, LEFT_CHILD] + goes_right)
            leaf_sum = nodes[node, PACKED_SUM]
            leaf_weight = leaf_sum & ((1 << shift) - 1)
            update = learning_rate * (origin + step * (leaf_sum >> shift) / leaf_weight)
            if index < out_of_bag_count:
                error_before += residuals[sample] ** 2
                error_after += (residuals[sample] - update) ** 2
            residuals[sample] -= update
        if tree == 0:
            out_of_bag_errors[0] = error_before
        out_of_bag_errors[tree + 1] = error_after
        if tree + 1 >= stopping_window and error_after > out_of_bag_errors[tree + 1 - stopping_window]:
            return tree + 1, True
    return final_tree_count, final_tree_count == max_tree_count
