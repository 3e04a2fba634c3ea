"""Writing and reading of an inferred network as HDF5, with all its scores."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from genewire.core.dataset import find_gene_indices
from genewire.core.notes import deserialize_notes, serialize_notes
from genewire.core.scores import ResponseColumns, Scores
from genewire.io import store

RESPONSE_ARRAYS = ("perturbed_rows", "log2_fold_changes", "direct")  # the fields of ResponseColumns
OPTIONAL_ARRAYS = ("effects", "evidence", "probabilities")  # fields of Scores that may be None
KIND = "inferred network"
# The fields of a Network that are stored in the header's settings.
DESCRIPTION_FIELDS = (
    "method",
    "parameters",
    "directed",
    "signed",
    "calibrated",
    "left_out",
    "notes",
    "aliases",
    "label_table",
)


def write_network_hdf5(
    scores: Scores, description: dict[str, Any], seed: int, gene_order: tuple[str, ...], path: str | Path
) -> None:
    """Write a network to `path`.

    Args:
        scores: The regulators × genes scores, with their signs, prior and perturbation responses.
        description: The values of DESCRIPTION_FIELDS.
        seed: The seed of the inference.
        gene_order: The genes in the order of the input.
        path: The output file.
    """
    arrays = {
        "scores": scores.matrix,
        "signs": scores.signs,
        "regulators": [scores.genes[column] for column in scores.regulators],
        "targets": scores.genes,
        "gene_order": gene_order,
        **store.serialize_prior(scores.prior),
    }
    arrays |= {name: values for name in OPTIONAL_ARRAYS if (values := getattr(scores, name)) is not None}
    if scores.responses is not None:
        arrays |= dict(zip(RESPONSE_ARRAYS, scores.responses, strict=True))
    if over_time := scores.matrices_over_time:
        arrays |= {"times": list(over_time), "over_time": np.stack(list(over_time.values()))}
    settings = description | {"notes": serialize_notes(description["notes"])}
    header = store.Header(KIND, settings, seed, f"genewire {version('genewire')}")
    store.write_file(path, header, {store.SHARED_REPLICATE: arrays})


def read_network_hdf5(path: str | Path) -> dict[str, Any]:
    """Return the keyword arguments of the Network that is stored at `path`."""
    header, replicates = store.read_file(path, KIND)
    arrays = replicates[store.SHARED_REPLICATE]
    times = map(float, arrays.get("times", ()))
    has_responses = RESPONSE_ARRAYS[0] in arrays
    return header.settings | {
        "matrix": arrays["scores"],
        "regulators": find_gene_indices(arrays["regulators"], arrays["targets"]),
        "genes": arrays["targets"],
        "matrices_over_time": dict(zip(times, arrays.get("over_time", ()), strict=True)),
        "external_signs": arrays["signs"],
        **{name: arrays.get(name) for name in OPTIONAL_ARRAYS},
        "responses": ResponseColumns(*(arrays[name] for name in RESPONSE_ARRAYS)) if has_responses else None,
        "prior": store.deserialize_prior(arrays),
        "seed": header.seed,
        "gene_order": arrays["gene_order"],
        "label_table": tuple(header.settings.get("label_table", ())),
        "notes": deserialize_notes(header.settings["notes"]),
    }
