"""The statistical tests that can give an edge its q-value, and the choice between them.

Every test accepts dense and sparse expression matrices.
"""

from collections.abc import Callable
from typing import NamedTuple

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire.analysis import permutation_null, within_clusters
from genewire.analysis.options import AUTOMATIC_TEST, PERMUTATION_TEST, WITHIN_CLUSTERS_TEST
from genewire.core.dataset import Dataset, Size
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.core.scores import RankedEdges
from genewire.inference.run import Inference


class QValueTest(NamedTuple):
    """A test of the null hypothesis that only the structure of the samples relates an edge's two genes."""

    name: str  # the value of the `q_value_test` option
    compute_q_values: Callable[[Inference, Dataset, RankedEdges], Floats]  # one per ranked edge
    estimate_fit_count: Callable[[Size], int]  # the cost, in fits of the method to the whole data set
    estimate_seconds: Callable[[Size, int], float]  # any further wall time, on that many cores
    describe: Callable[[Dataset], str]  # for the report's methods section
    supports_time_series: bool
    dense_bytes_per_value: int  # the measured peak memory of its dense copies of a float32 matrix


Q_VALUE_TESTS = {
    test.name: test
    for test in (
        QValueTest(
            PERMUTATION_TEST,
            permutation_null.compute_edge_q_values,
            permutation_null.estimate_fit_count,
            permutation_null.estimate_seconds,
            permutation_null.describe_q_values,
            supports_time_series=True,
            dense_bytes_per_value=32,
        ),
        QValueTest(
            WITHIN_CLUSTERS_TEST,
            within_clusters.compute_edge_q_values,
            within_clusters.estimate_fit_count,
            lambda size, cores: 0,
            within_clusters.describe_q_values,
            supports_time_series=False,
            dense_bytes_per_value=0,
        ),
    )
}


def select_q_value_test(size: Size, q_value_test: str = AUTOMATIC_TEST) -> QValueTest:
    """Return the test named `q_value_test`, or for "auto" the one that suits data of `size`.

    Above the dense limit, the permutation test's refits take hours and any trace of cell type is significant
    in it, so the automatic choice there is the within-cluster test.

    Raises:
        GenewireError: If the test does not support a time series and `size` has time points.
    """
    if q_value_test == AUTOMATIC_TEST:
        q_value_test = WITHIN_CLUSTERS_TEST if size.exceeds_dense_limit else PERMUTATION_TEST
    test = Q_VALUE_TESTS[q_value_test]
    if size.time_point_count and not test.supports_time_series:
        raise GenewireError(
            f"--q-value-test {test.name} needs independent samples, but these form a time series with "
            f"{size.time_point_count} time points; use --q-value-test {PERMUTATION_TEST}, or --time none"
        )
    return test


def are_all_regulators_perturbed(dataset: Dataset) -> bool:
    """Return whether every edge is tested by its target's response, so that none needs a QValueTest."""
    return set(dataset.regulator_indices) <= set(dataset.perturbations.columns)


def create_test_notes(dataset: Dataset, q_value_test: str) -> tuple[Note, ...]:
    """Return the note that reports an automatic choice of test, or no note if the user chose it.

    There is no note either if every regulator was perturbed, since their edges have tests of their own.
    """
    size = dataset.size
    test = select_q_value_test(size, q_value_test)
    if q_value_test != AUTOMATIC_TEST or are_all_regulators_perturbed(dataset):
        return ()
    note = Note(
        NoteKind.Q_VALUE_TEST_SELECTED,
        test=test.name,
        sample_count=size.sample_count,
        gene_count=size.gene_count,
    )
    return (note,)
