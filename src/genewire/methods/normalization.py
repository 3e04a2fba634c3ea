"""The per-gene normalizations of the RegnANN paper, and a centered one for real data.

Each maps samples × genes to the same shape. A constant gene stays constant, and never becomes NaN.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire.core import storage
from genewire.core.dataset import Dataset
from genewire.parameters import format_unknown_name
from genewire.stats.standardize import compute_z_scores

# Values within 5 standard deviations then lie in the range of tanh. Bounding the rest, or taking ranks,
# would discard the extreme samples, such as knock-outs, which carry much of the evidence for an edge.
CENTERED_STANDARD_DEVIATION = 0.2


def discretize_at_median(values: Floats) -> Floats:
    """Return +1 where a value is above its gene's median, and -1 elsewhere."""
    return np.where(values > np.median(values, axis=0), 1.0, -1.0)


def rescale_to_unit_range(values: Floats) -> Floats:
    """Map each gene's range linearly onto [-1, 1] (min-max scaling). A constant gene becomes 0."""
    minima = values.min(axis=0)
    ranges = np.ptp(values, axis=0)
    is_variable = ranges > 0
    return np.where(is_variable, 2 * (values - minima) / np.where(is_variable, ranges, 1) - 1, 0.0)


def compute_gene_z_scores(values: Floats) -> Floats:
    """Return each gene's z-scores, with the sample standard deviation. A constant gene becomes 0."""
    return compute_z_scores(values, ddof=1)


def center_genes(values: Floats) -> Floats:
    """Return each gene with mean 0 and standard deviation CENTERED_STANDARD_DEVIATION.

    A network without biases cannot fit a target's mean, and so scores targets by it unless it is 0.
    """
    return CENTERED_STANDARD_DEVIATION * compute_gene_z_scores(values)


NORMALIZATIONS: dict[str, Callable[[Floats], Floats]] = {
    "discretize": discretize_at_median,
    "rescale": rescale_to_unit_range,
    "statistical": compute_gene_z_scores,
    "centered": center_genes,
    "none": lambda values: values,
}
SPARSE_NORMALIZATIONS = ("centered", "none")  # these keep sparse values sparse


def normalize_dataset(dataset: Dataset, name: str) -> Dataset:
    """Return `dataset` with the normalization `name` applied. Only SPARSE_NORMALIZATIONS keep it sparse.

    Raises:
        GenewireError: `name` is not in NORMALIZATIONS.
    """
    if name not in NORMALIZATIONS:
        raise GenewireError(format_unknown_name("normalization", name, NORMALIZATIONS))
    if name == "none":
        return dataset
    if name == "centered" and storage.is_sparse(dataset.values):
        values = dataset.values.standardize_columns(CENTERED_STANDARD_DEVIATION)
        return replace(dataset, values=values, size_factors=None)
    return replace(dataset, values=NORMALIZATIONS[name](dataset.to_dense().values), size_factors=None)
