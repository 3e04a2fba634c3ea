"""Seeds derived from names, never from list positions, so that extending a study keeps its results."""

import hashlib
import json


def derive_seed(seed: int, *labels: str | int) -> int:
    """Return a 63-bit seed from the SHA-256 hash of `seed` and `labels`. It is equal on every machine."""
    digest = hashlib.sha256(json.dumps([seed, *labels]).encode()).digest()
    return int.from_bytes(digest[:8], "big") >> 1
