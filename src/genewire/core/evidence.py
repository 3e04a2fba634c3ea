"""The kinds of public evidence for an edge, stored as one bit each."""

import numpy as np

from genewire._util.arrays import Ints, Strings

EVIDENCE_KINDS = ("literature", "binding", "motif", "co-expression")
EVIDENCE_FLAGS = {kind: 1 << index for index, kind in enumerate(EVIDENCE_KINDS)}


def format_evidence(flags: Ints) -> Strings:
    """Return the kinds in each element of `flags` as text, such as "literature, motif", or "" for none."""
    labels = [
        ", ".join(kind for kind, flag in EVIDENCE_FLAGS.items() if combination & flag)
        for combination in range(1 << len(EVIDENCE_KINDS))
    ]
    return np.array(labels, dtype=object)[flags]
