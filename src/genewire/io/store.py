"""genewire's HDF5 files: a header, and a group of arrays per replicate. docs/formats.md lists the arrays.

Nothing in a file varies between runs, so two runs give the same bytes.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import h5py
import numpy as np

from genewire._util.errors import GenewireError
from genewire._util.files import write_atomically
from genewire._util.hdf5 import open_hdf5
from genewire.core import storage
from genewire.core.dataset import Dataset, Timeline
from genewire.core.notes import deserialize_notes, serialize_notes
from genewire.core.prior import PRIOR_COLUMNS
from genewire.core.sparse_matrix import SparseExpression, SparseRows, get_index_dtype

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 2  # Only a file with sparse values needs this version.
DENSE_FORMAT_VERSION = 1
SHARED_REPLICATE = 0  # the replicate number of a network or data set that applies to every replicate

# The fields of a data set that are stored as arrays, and those that are stored in the header.
_ARRAY_FIELDS = (
    "values",
    "genes",
    "groups",
    "regulators",
    "samples",
    "perturbed",
    "size_factors",
    "covariates",
    "covariate_effects",
    "sample_ranks",
)
_HEADER_FIELDS = (
    "gene_order",
    "genes_in",
    "redundancy",
    "dropout",
    "left_out",
    "notes",
    "aliases",
    "label_table",
    "organism",
    "commercial_use",
    "absent_labels",
)

Arrays = Mapping[str, Any]
Item = TypeVar("Item")


class Header(NamedTuple):
    """The root attributes of a file."""

    kind: str  # the content, such as "expression" or "scores"
    settings: dict[str, Any]  # stored as JSON
    seed: int
    code: str  # a hash of the source code that wrote the file, or genewire's version

    @property
    def failures(self) -> dict[int, str]:
        """The replicates that a file lacks because a plug-in failed, each with the reason."""
        return {int(replicate): reason for replicate, reason in self.settings.get("failed", {}).items()}

    def with_failures(self, reasons: Mapping[int, str]) -> "Header":
        """Return the header with `reasons`, by replicate, recorded as its failures."""
        failed = {str(replicate): reason for replicate, reason in reasons.items()}
        return self._replace(settings=self.settings | {"failed": failed}) if failed else self


class StoredFile(NamedTuple):
    """The content of a file."""

    header: Header
    replicates: dict[int, dict[str, Any]]  # the arrays by name, in ascending order of replicate


@contextmanager
def write_hdf5_atomically(path: str | Path) -> Iterator[Any]:
    """Yield a new h5py.File, which replaces `path` if the block succeeds."""
    # HDF5 writes through a Python file object, because its native driver crashes the process on a full disk.
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w+b") as stream,
        h5py.File(stream, "w") as file,
    ):
        yield file


def write_file(path: str | Path, header: Header, replicates: Mapping[int, Arrays]) -> None:
    """Write `header` and each replicate's arrays to `path`. Arrays may be numeric, text or sparse."""
    with write_hdf5_atomically(path) as file:
        file.attrs.update(
            kind=header.kind,
            settings=json.dumps(header.settings, sort_keys=True),
            seed=header.seed,
            code=header.code,
            format_version=DENSE_FORMAT_VERSION,
        )
        for replicate in sorted(replicates):
            group = file.create_group(f"replicate_{replicate}")
            for name, values in sorted(replicates[replicate].items()):
                if storage.is_sparse(values):
                    file.attrs["format_version"] = FORMAT_VERSION
                    _write_sparse_expression(group.create_group(name), values)
                else:
                    _write_array(group, name, values)


def read_header(path: str | Path) -> Header:
    """Return the header of `path`. Raise a GenewireError if another program or a newer genewire wrote it."""
    with open_hdf5(path) as file:
        attributes = dict(file.attrs)
    if "format_version" not in attributes:
        raise GenewireError(f"{path}: this HDF5 file was not written by genewire")
    if attributes["format_version"] > FORMAT_VERSION:
        raise GenewireError(f"{path}: a newer genewire wrote this file; upgrade to read it")
    settings = json.loads(attributes["settings"])
    return Header(attributes["kind"], settings, int(attributes["seed"]), attributes["code"])


def read_file(path: str | Path, kind: str | None = None) -> StoredFile:
    """Read a whole file. Text is returned as tuples of strings, and sparse values stay on disk.

    Raises:
        GenewireError: If `kind` is specified and differs from that of the file.
    """
    header = read_header(path)
    if kind and header.kind != kind:
        raise GenewireError(f"{path}: expected a file of {kind}, found {header.kind}")
    replicates = {}
    with open_hdf5(path) as file:
        for group_name, group in file.items():
            replicate = int(group_name.removeprefix("replicate_"))
            replicates[replicate] = {name: _read_element(path, element) for name, element in group.items()}
    return StoredFile(header, dict(sorted(replicates.items())))


def read_replicates(path: str | Path, kind: str) -> dict[int, dict[str, Any]]:
    """Return the arrays of each replicate in a file of `kind`."""
    return read_file(path, kind).replicates


def get_replicate(items: Mapping[int, Item], replicate: int) -> Item:
    """Return the item of `replicate`, or that of SHARED_REPLICATE if it has none."""
    return items[replicate if replicate in items else SHARED_REPLICATE]


def serialize_prior(prior: "pd.DataFrame | None") -> dict[str, Any]:
    """Return the columns of the edge table `prior` under their stored names, or nothing for None."""
    return {} if prior is None else {f"prior_{name}": prior[name] for name in PRIOR_COLUMNS}


def deserialize_prior(arrays: Arrays) -> "pd.DataFrame | None":
    """Return the edge table of the prior among a replicate's `arrays`, or None if there is none."""
    if "prior_target" not in arrays:
        return None
    import pandas as pd

    return pd.DataFrame({name: arrays[f"prior_{name}"] for name in PRIOR_COLUMNS})


def write_expression(path: str | Path, header: Header, replicates: Mapping[int, Dataset]) -> None:
    """Write one data set per replicate. For imported data, the header also gets the first one's metadata."""
    first_dataset = next(iter(replicates.values()))
    if first_dataset.gene_order:  # Simulated data has none.
        metadata = {name: getattr(first_dataset, name) for name in _HEADER_FIELDS}
        metadata["notes"] = serialize_notes(first_dataset.notes)
        header = header._replace(settings=header.settings | {"about": metadata})
    write_file(path, header, {replicate: _to_arrays(dataset) for replicate, dataset in replicates.items()})


def read_expression(path: str | Path) -> dict[int, Dataset]:
    """Return the data set of each replicate in a file that `write_expression` wrote."""
    header, replicates = read_file(path, "expression")
    metadata = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in header.settings.get("about", {}).items()
    }
    metadata["notes"] = deserialize_notes(metadata.get("notes", ()))
    return {replicate: _to_dataset(arrays, metadata) for replicate, arrays in replicates.items()}


def _to_arrays(dataset: Dataset) -> Arrays:
    arrays = {name: value for name in _ARRAY_FIELDS if (value := getattr(dataset, name)) is not None}
    if dataset.sheet:  # It is one table, since a heading need not be a valid HDF5 name.
        arrays["sheet_columns"] = list(dataset.sheet)
        arrays["sheet"] = list(dataset.sheet.values())
    if dataset.embeddings:
        arrays["embedding_names"] = list(dataset.embeddings)
        arrays |= {f"embedding_{index}": values for index, values in enumerate(dataset.embeddings.values())}
    if dataset.timeline:
        arrays["times"] = dataset.timeline.times
        arrays["series"] = dataset.timeline.series
    return arrays | serialize_prior(dataset.prior)


def _to_dataset(arrays: Arrays, metadata: dict[str, Any]) -> Dataset:
    return Dataset(
        values=arrays["values"],
        genes=arrays["genes"],
        timeline=Timeline(arrays["times"], arrays["series"]) if "times" in arrays else None,
        groups=arrays.get("groups"),
        regulators=arrays.get("regulators"),
        samples=np.array(arrays["samples"], object) if "samples" in arrays else None,
        sheet=dict(zip(arrays.get("sheet_columns", ()), arrays.get("sheet", ()), strict=True)),
        prior=deserialize_prior(arrays),
        perturbed=arrays.get("perturbed"),
        size_factors=arrays.get("size_factors"),
        sample_ranks=arrays.get("sample_ranks"),
        covariates=arrays.get("covariates"),
        covariate_effects=arrays.get("covariate_effects"),
        embeddings={
            name: arrays[f"embedding_{index}"] for index, name in enumerate(arrays.get("embedding_names", ()))
        },
        **metadata,
    )


def _write_array(group: Any, name: str, values: Any) -> None:
    array = np.asarray(values)
    if array.dtype.kind in "UO":
        array = array.astype(object).astype(h5py.string_dtype())
    group.create_dataset(name, data=array, track_times=False)


def _write_sparse_expression(group: Any, values: SparseExpression) -> None:
    """Write the CSR arrays, as in h5ad, and the regressed covariates with their effects."""
    row_entry_counts = np.diff(values.stored_rows.indptr)[values.row_indices]
    indptr = np.append(0, row_entry_counts.cumsum())
    _write_array(group, "indptr", indptr)
    _write_array(group, "shape", values.shape)
    if values.covariates is not None:
        _write_array(group, "covariates", values.covariates[values.row_indices])
        _write_array(group, "effects", values.covariate_effects)
    data = group.create_dataset("data", (indptr[-1],), values.dtype, track_times=False)
    indices = group.create_dataset(
        "indices", (indptr[-1],), get_index_dtype(values.shape[1]), track_times=False
    )
    for rows, block in values.iterate_csr_blocks():
        entries = slice(indptr[rows.start], indptr[rows.stop])
        data[entries] = block.data
        indices[entries] = block.indices.astype(indices.dtype)


def _read_element(path: str | Path, element: Any) -> Any:
    """Return an HDF5 dataset as an array or a tuple of strings, and a group as a SparseExpression."""
    if isinstance(element, h5py.Dataset):
        return tuple(element.asstr()[()]) if h5py.check_string_dtype(element.dtype) else element[()]
    group = open_hdf5(path)[element.name]  # This handle closes when the matrix is no longer referenced.
    sample_count, gene_count = group["shape"][:].tolist()
    rows = SparseRows(group["data"], group["indices"], group["indptr"][:], (sample_count, gene_count))
    if "covariates" not in group:
        return SparseExpression(rows, np.arange(sample_count))
    return SparseExpression(rows, np.arange(sample_count), group["covariates"][:], group["effects"][:])
