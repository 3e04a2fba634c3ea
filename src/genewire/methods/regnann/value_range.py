"""The check that expression values are within the range that a network of tanh units can fit."""

import numpy as np

from genewire._util.errors import GenewireError
from genewire.core import storage

# Every normalization gives a root mean square of at most 1. On PRECISE, the scores' rank correlation with
# Pearson's was about 0.8 at 1.1, 0.5 at 1.4, and 0 for the log values themselves, where all scores are 1.
MAX_ROOT_MEAN_SQUARE = 1.25


@np.errstate(over="ignore")  # an infinite square exceeds the limit too
def check_value_range(values: storage.ExpressionMatrix) -> None:
    """Raise a GenewireError if the median gene of `values` (samples × genes) would saturate the outputs."""
    mean_squares = storage.compute_column_means(values) ** 2 + storage.compute_column_variances(values)
    root_mean_square = float(np.sqrt(np.median(mean_squares)))
    if root_mean_square > MAX_ROOT_MEAN_SQUARE:
        raise GenewireError(
            f"regnann's outputs lie in [-1, 1], but the median gene's root mean square is "
            f"{root_mean_square:.3g}, so its scores would saturate. Replace the normalization none by "
            "centered (--normalize centered, the default)"
        )
