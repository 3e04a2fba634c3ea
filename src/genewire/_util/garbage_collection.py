"""The garbage collector's setting in genewire's own processes."""

import gc

GC_THRESHOLD = 100_000  # at Python's default, imports and planning trigger hundreds of collections


def reduce_garbage_collection() -> None:
    """Make this process collect garbage only after GC_THRESHOLD net allocations."""
    gc.set_threshold(GC_THRESHOLD)
