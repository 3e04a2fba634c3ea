"""How often an edge is said to rest on samples or groups, for planted links."""

import numpy as np
import pandas as pd

from genewire.analysis.drivers import find_drivers
from genewire.core.dataset import Dataset, generate_gene_names
from genewire.validation.inputs import ValidationInputs

PAIR_COUNT = 1000
SAMPLE_COUNTS = (24, 60, 500)
LINK_CORRELATION = 0.7


def measure_edge_drivers(inputs: ValidationInputs) -> pd.DataFrame:
    """Return, per design and sample count, the fraction of PAIR_COUNT edges that `rests_on` flags."""
    rng = np.random.default_rng(inputs.seed)
    return pd.DataFrame(
        {"design": design, "profiles": sample_count, "flagged_fraction": fraction}
        for sample_count in SAMPLE_COUNTS
        for design, fraction in _compute_flagged_fractions(sample_count, rng).items()
    )


def _compute_flagged_fractions(sample_count: int, rng: np.random.Generator) -> dict[str, float]:
    """Return, for each simulated case, the fraction of edges that are attributed to samples or groups."""
    rows = np.arange(sample_count)
    genes = generate_gene_names(2 * PAIR_COUNT)
    batch = rows % 2
    tissue = 4 * rows // sample_count
    sheet = {"batch": batch.astype(str), "tissue": tissue.astype(str)}
    edges = pd.DataFrame({"regulator": genes[:PAIR_COUNT], "target": genes[PAIR_COUNT:]})
    unlinked = rng.normal(size=(sample_count, 2 * PAIR_COUNT))
    regulator_values, noise = np.hsplit(unlinked, 2)
    target_values = LINK_CORRELATION * regulator_values + (1 - LINK_CORRELATION**2) ** 0.5 * noise
    linked = np.hstack([regulator_values, target_values])
    outlier_shift = 2 * sample_count**0.5  # one such sample gives unlinked genes a correlation of about 0.8
    marker_means = np.where(tissue == 0, 8, 0.05)[:, None]
    cases = {
        "only one outlying sample": unlinked + outlier_shift * (rows < 1)[:, None],
        "only two outlying samples": unlinked + outlier_shift * (rows < 2)[:, None],
        "only a batch effect of 4 SD": unlinked + 4 * batch[:, None],
        "only being markers of one tissue": np.log1p(rng.poisson(marker_means, unlinked.shape)),
        f"a true correlation of {LINK_CORRELATION}": linked,
        "the same, and an outlying sample": linked + outlier_shift * (rows < 1)[:, None],
        "the same, and a batch effect of 4 SD": linked + 4 * batch[:, None],
        "the same, in low counts": np.log1p(rng.poisson(np.exp(1.5 * linked - 1))),
    }
    drivers_by_case = {
        name: find_drivers(Dataset(values, genes, sheet=sheet), edges) for name, values in cases.items()
    }
    return {
        name: sum(driver.rests_on in ("samples", "groups") for driver in drivers.values()) / PAIR_COUNT
        for name, drivers in drivers_by_case.items()
    }
