"""The rows of the long table of metrics, and the HDF5 file in which a job stores them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from genewire._util.arrays import Floats
from genewire.io.store import SHARED_REPLICATE, Header, write_file

NO_SECOND_RUN = -1


class MetricRow(NamedTuple):
    """One metric of one run. The field names are columns of metrics.tsv."""

    metric: str
    value: float
    replicate: int
    versus: int = NO_SECOND_RUN  # the second run of a comparison, or the seed's number in a factorial design


def write_metric_rows(
    path: str, header: Header, rows_by_method: Mapping[str, Iterable[MetricRow]], **extra_arrays: Floats
) -> None:
    """Write the rows, sorted by method, as one array per column, together with any `extra_arrays`."""
    rows = [(method, *row) for method in sorted(rows_by_method) for row in rows_by_method[method]]
    columns = dict(zip(["method", *MetricRow._fields], zip(*rows, strict=True), strict=True))
    write_file(path, header, {SHARED_REPLICATE: columns | extra_arrays})
