"""`genewire.contrast`, and its result."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genewire.api.arguments import (
    Axis,
    Column,
    CountsPolicy,
    DecimalMark,
    DuplicatePolicy,
    FilePath,
    LowExpressionPolicy,
    MissingValuePolicy,
    Names,
    OrganismName,
    Table,
    build_data_options,
)
from genewire.api.messages import log_notes, logger
from genewire.api.outputs import check_and_lock_output_directory, list_input_paths
from genewire.preprocessing.options import MAX_Q
from genewire.report.output_directory import CONTRAST_FILE_NAMES, lock_output_directory

if TYPE_CHECKING:
    import pandas as pd

    from genewire.differential.edges import ContrastResult


@dataclass(frozen=True, eq=False, repr=False)
class Contrast:
    """The edges that differ between groups. It is plain data, and can be pickled.

    Attributes:
        differences: All that the report shows, such as `groups` and `dataset.notes`.
    """

    differences: "ContrastResult"

    def __repr__(self) -> str:
        return self.differences.headline

    def edges(self, top: int | None = None) -> "pd.DataFrame":
        """Return the table of edges.tsv, selected edges first: all its rows, or the first `top`."""
        return self.differences.edges.iloc[:top].copy()

    def regulators(self) -> "pd.DataFrame":
        """Return, for each regulator and group, the counts of selected edges, a q-value and an effect."""
        return self.differences.regulators.copy()

    def write(self, output_directory: str | Path) -> None:
        """Write edges.tsv and report.html. Only files that genewire wrote are replaced."""
        with lock_output_directory(output_directory, CONTRAST_FILE_NAMES) as publish:
            publish(self._write_files)

    def _write_files(self, edges_path: Path, report_path: Path) -> None:
        from genewire.report.contrast import write_contrast_results

        write_contrast_results(self.differences, edges_path, report_path)


def contrast(
    data: Any,
    by: Column,
    *,
    control: Any = None,
    max_q: float = MAX_Q.default,
    output_directory: FilePath | None = None,
    regulators: Table | Iterable[str] | None = None,
    organism: OrganismName | None = None,
    commercial_use: bool = False,
    prior: Table | None = None,
    reference: Table | None = None,
    regulators_in: Axis | None = None,
    genes_in: Axis | None = None,
    top_genes: int | None = None,
    max_cells: int | None = None,
    samples: Table | None = None,
    time: Column | None = None,
    times: Column | None = None,
    series: Column | None = None,
    replicate: Column | None = None,
    regress_out: Names | None = None,
    counts: CountsPolicy = "auto",
    low_expression: LowExpressionPolicy = "drop",
    missing: MissingValuePolicy = "few",
    duplicates: DuplicatePolicy = "auto",
    drop: Names | None = None,
    keep: Names | None = None,
    decimal: DecimalMark | None = None,
    layer: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Contrast:
    """Find the edges that differ between groups of samples, such as cell types, genotypes or treatments.

    The arguments that are not listed here are those of `infer`.

    Args:
        data: As for `infer`. A sparse matrix stays sparse.
        by: Each sample's group, or the column that holds it. A list of columns, or a DataFrame, is crossed.
        control: The group to compare each other group with. Without it, each group is compared with the rest.
            For crossed columns, a value of one column gives each group its own control.
        max_q: The largest q-value of a selected edge.
        output_directory: A directory for edges.tsv and report.html. It is checked before the data is read.
        prior: Known edges, which are always tested.
        reference: Known edges, which are marked in the result.
        replicate: The column with the donors or replicates, which then are the units of the test.

    Returns:
        The tested edges, with q-values.

    Raises:
        GenewireError: If fewer than two groups are large enough. Other small groups are left out.
    """
    options = build_data_options(locals())

    from genewire.differential.run import run_contrast

    def compute_contrast() -> Contrast:
        return Contrast(run_contrast(data, options, control, max_q, log_notes))

    if output_directory is None:
        return compute_contrast()
    input_paths = list_input_paths(options, data)
    with check_and_lock_output_directory(output_directory, CONTRAST_FILE_NAMES, input_paths) as publish:
        result = compute_contrast()
        publish(result._write_files)
    edges_path, report_path = (Path(output_directory, file_name) for file_name in CONTRAST_FILE_NAMES)
    logger.info(f"{result.differences.headline}. Wrote {edges_path} and {report_path}")
    return result
