"""The precision and the memory limit of a dense expression array."""

import numpy as np

from genewire._util.errors import GenewireError
from genewire._util.memory import get_memory_limit_mb

MAX_FLOAT64_VALUE_COUNT = 50_000_000  # a larger array is float32
MAX_MEMORY_FRACTION = 0.4  # for the array, since every method needs at least one copy of its own
FLOAT32_BYTES = 4


def select_array_dtype(sample_count: int, gene_count: int) -> type[np.floating]:
    """Return float64, or float32 for a large array of samples × genes."""
    return np.float32 if sample_count * gene_count > MAX_FLOAT64_VALUE_COUNT else np.float64


def check_array_memory(sample_count: int, gene_count: int) -> None:
    """Raise an error, which suggests a value for --top-genes, if an array of this shape does not fit."""
    if sample_count * gene_count <= MAX_FLOAT64_VALUE_COUNT:
        return
    required_bytes = FLOAT32_BYTES * sample_count * gene_count
    limit_bytes = 1e6 * get_memory_limit_mb()
    if required_bytes > MAX_MEMORY_FRACTION * limit_bytes:
        max_gene_count = int(MAX_MEMORY_FRACTION * limit_bytes / FLOAT32_BYTES / sample_count)
        raise GenewireError(
            f"{sample_count:,} samples × {gene_count:,} genes take {required_bytes / 1e9:.1f} GB, and twice "
            f"that to work on, of the {limit_bytes / 1e9:.1f} GB here; --top-genes {max_gene_count} or fewer "
            "would fit"
        )
