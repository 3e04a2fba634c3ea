"""Rebuild the library's records from the HDF5 files that jobs pass to each other."""

from collections.abc import Sequence
from dataclasses import replace

from genewire.core.dataset import Dataset, find_gene_indices
from genewire.core.notes import SerializedNote, deserialize_notes
from genewire.core.scores import Scores
from genewire.inference.network import Network
from genewire.inference.run import Inference
from genewire.io import store
from genewire.methods.base import evaluate_flag


def read_dataset(path: str, notes: Sequence[SerializedNote] = ()) -> Dataset:
    """Read an imported data set. Its `notes` come from the job's settings, since the file holds none."""
    return replace(store.read_expression(path)[store.SHARED_REPLICATE], notes=deserialize_notes(notes))


def restore_inference(header: store.Header, normalization: str | None = None) -> Inference:
    """Return the method, parameters and seed that made the file with this `header`."""
    settings = header.settings
    return Inference.from_settings(settings["method"], settings["parameters"], normalization, header.seed)


def restore_scores(file: store.StoredFile, dataset: Dataset | None = None) -> dict[int, list[Scores]]:
    """Return the scores of each vote of each replicate in `file`.

    A time-varying method's matrices are included only if `dataset`, which has the times, is given.
    """
    inference = restore_inference(file.header)
    is_directed = evaluate_flag(inference.method.directed, inference.parameters)
    scores_by_replicate: dict[int, list[Scores]] = {}
    for replicate, arrays in file.replicates.items():
        genes = arrays["targets"]
        regulator_indices = find_gene_indices(arrays["regulators"], genes)
        scores_by_replicate[replicate] = []
        for vote, matrix in enumerate(arrays["scores"]):
            matrices_over_time = {}
            if dataset and "over_time" in arrays:
                matrices_over_time = dataset.index_by_time(arrays["over_time"][vote])
            scores = Scores(
                matrix, regulator_indices, genes, is_directed, inference.method.signed, matrices_over_time
            )
            scores_by_replicate[replicate].append(scores)
    return scores_by_replicate


def restore_network(file: store.StoredFile, dataset: Dataset) -> Network:
    """Return the network in a scores file, combined with the perturbations of `dataset` but not its prior."""
    inference = restore_inference(file.header)
    scores = restore_scores(file, dataset)[store.SHARED_REPLICATE][0]
    return Network.from_scores(inference, dataset, inference.apply_perturbations(scores, dataset))


def restore_network_with_prior(file: store.StoredFile, dataset: Dataset) -> Network:
    """Return the network that `genewire.infer` gives. The scores in `file` are overwritten."""
    network = restore_network(file, dataset)
    return network.apply_prior(restore_inference(file.header), dataset, overwrite=True)
