"""The inputs that the rankings of expression data and of signatures share."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genewire._util.arrays import Bools
from genewire._util.errors import prefix_errors
from genewire.core.dataset import Dataset
from genewire.differential.scoring.model import RegulatorModel
from genewire.inference.activity_network import select_listed_regulators
from genewire.io.organisms import Organism, load_organism
from genewire.io.readers.source_names import get_source_name
from genewire.preprocessing.options import DataOptions


def find_candidate_regulators(
    model: RegulatorModel, options: DataOptions, dataset: Dataset | None = None
) -> Bools:
    """Return whether each regulator of `model` is in `options.regulators`, which by default holds all."""
    table = pd.DataFrame({"regulator": model.regulators})
    if options.regulators is None:
        return np.ones(len(table), bool)
    if dataset is not None:  # Its regulators were matched by their aliases too.
        is_listed = np.isin(model.regulator_gene_indices, dataset.regulator_indices)
        if is_listed.all():
            return is_listed
    with prefix_errors("among the regulators with targets: "):
        return table.index.isin(select_listed_regulators(table, options).index)


def load_optional_organism(options: DataOptions) -> Organism | None:
    """Return the organism of --organism, or None without that option."""
    if options.organism is None:
        return None
    return load_organism(options.organism, commercial_use=options.commercial_use)


def get_network_name(network: Any) -> str | None:
    """Return the file name of `network`, a description of an object, or None for None."""
    return None if network is None else Path(get_source_name(network, "the given network")).name
