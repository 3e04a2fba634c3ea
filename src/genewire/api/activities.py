"""`genewire.activity`."""

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from genewire.api.analysis import Analysis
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
from genewire.api.outputs import STANDARD_OUTPUT, check_output_file, list_input_paths
from genewire.io.readers.labels import format_labels
from genewire.io.writers import ACTIVITY_FORMATS, resolve_output_format
from genewire.preprocessing.options import MIN_TARGETS

if TYPE_CHECKING:
    import pandas as pd


def activity(
    data: Any,
    network: Any = None,
    *,
    min_targets: int = MIN_TARGETS,
    output_path: FilePath | None = None,
    cores: int | None = None,
    regulators: Table | Iterable[str] | None = None,
    organism: OrganismName | None = None,
    commercial_use: bool = False,
    regulators_in: Axis | None = None,
    genes_in: Axis | None = None,
    top_genes: int | None = None,
    max_cells: int | None = None,
    samples: Table | None = None,
    time: Column | None = None,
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
) -> "pd.DataFrame":
    """Estimate each regulator's activity in each sample, from the expression of its targets.

    The regulators need not be measured. The arguments that are not listed here are those of `infer`.

    Args:
        data: As for `infer`. A sparse matrix stays sparse.
        network: A Network, an analysis, or known edges: a file, or a DataFrame of regulator, target and
            optionally sign and weight. An edge without a sign gets its regulator's majority sign, or else +1.
            By default, it is CollecTRI for `organism`.
        min_targets: Regulators with fewer measured targets are left out.
        output_path: A tsv, csv or h5ad file to write the result to, or "-" for standard output.

    Returns:
        Samples × regulators, in standard deviations from each regulator's mean activity. For an AnnData, it
        can be assigned to `adata.obsm`.
    """
    options = build_data_options(locals())

    from genewire.inference.activities import estimate_activity

    output_format = None
    if output_path is not None:
        output_path = os.fspath(output_path)
        output_format = resolve_output_format(output_path, formats=ACTIVITY_FORMATS)
        check_output_file(output_path, list_input_paths(options, data, network))
    if isinstance(network, Analysis):
        network = network.network
    result = estimate_activity(
        data, network, options, min_targets, with_embeddings=output_format == "h5ad", cores=cores
    )
    log_notes(result.notes)
    if output_path is not None:
        if output_path == STANDARD_OUTPUT:
            result.write_text(sys.stdout)
        else:
            result.write(output_path)
        sample_count, regulator_count = result.table.shape
        logger.info(f"Wrote the activity of {regulator_count:,} regulators in {sample_count:,} samples")
    _restore_sample_index(result.table, data)
    return result.table


def _restore_sample_index(table: "pd.DataFrame", data: Any) -> None:
    """Give `table` the index of a DataFrame or AnnData, whose numbers or dates were read as text."""
    index: Any = getattr(data, "obs_names", getattr(data, "index", None))
    is_pandas_index = hasattr(index, "nlevels")
    if is_pandas_index and format_labels(index) == format_labels(table.index):
        table.index = index
