"""The tables of validation studies."""

import pandas as pd

from genewire.studies.study import Study


def build_validation_table(study: Study, accuracy: pd.DataFrame) -> pd.DataFrame:
    """Return `accuracy`, the result of a measurement, whose rows are already in display order."""
    return accuracy


def build_regulators_table(study: Study, accuracy: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `accuracy`, in descending order of mean reciprocal rank in each set of `factors`."""
    set_indices, _ = pd.factorize(accuracy.factors)
    rows = accuracy.assign(set_index=set_indices)
    return rows.sort_values(["set_index", "mean_reciprocal_rank"], ascending=[True, False])[accuracy.columns]
