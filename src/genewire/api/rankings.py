"""`genewire.rank_regulators`, and its result."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_list
from genewire.api.analysis import Analysis
from genewire.api.arguments import (
    Axis,
    Column,
    CountsPolicy,
    DecimalMark,
    DuplicatePolicy,
    FilePath,
    Labels,
    LowExpressionPolicy,
    MissingValuePolicy,
    Names,
    OrganismName,
    Table,
    build_data_options,
)
from genewire.api.messages import log_notes, logger
from genewire.api.outputs import check_and_lock_output_directory, list_input_paths
from genewire.differential.ranking.options import RankingOptions
from genewire.preprocessing.options import MAX_Q, OPTIONS, SIGNATURE_OPTIONS, DataOptions, format_flag
from genewire.report.output_directory import (
    RANKING_FILE_NAMES,
    RANKING_H5AD_FILE_NAMES,
    lock_output_directory,
)

if TYPE_CHECKING:
    import pandas as pd

    from genewire.differential.ranking.result import RankingResult


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """The ranked regulators of each group. It is plain data, and can be pickled.

    Attributes:
        result: All that the report shows, such as `comparisons`, `activity` and `notes`.
    """

    result: "RankingResult"

    def __repr__(self) -> str:
        return self.result.headline

    def regulators(self) -> "pd.DataFrame":
        """Return the table of regulators.tsv: a row per regulator and group, best first in each group."""
        return self.result.regulators.copy()

    def targets(self) -> "pd.DataFrame":
        """Return the table of targets.tsv: the leading targets of the top and the selected regulators."""
        return self.result.targets.copy()

    def to_anndata(self, top: int | None = 25) -> Any:
        """Return an AnnData with the activities of each group's `top` regulators, or of all for None.

        `X` holds the activity in standard deviations, `obs["regulators_group"]` each cell's group, `obsm` the
        input's embeddings, and `uns["rank_genes_groups"]` the ranking, with the effect as `logfoldchanges`
        and the q-value as `pvals_adj`. Pooled cells get their activity cell by cell.
        """
        from genewire.report.ranking_anndata import build_anndata

        return build_anndata(self.result, top)

    def annotate(self, adata: Any, key: str = "regulators", top: int | None = 25) -> None:
        """Add the activities to `adata.obsm[key]`, and the ranking to `adata.uns[key]`.

        The groups go to `adata.obs[key + "_group"]`. Cells are matched by name, and those that were left out
        get NaN.
        """
        from genewire.report.ranking_anndata import annotate_anndata

        annotate_anndata(self.result, adata, key, top)

    def write(self, output_directory: str | Path, h5ad: bool = False) -> None:
        """Write regulators.tsv, targets.tsv, report.html and, with `h5ad`, activity.h5ad.

        Only files that genewire wrote are replaced.
        """
        with lock_output_directory(output_directory, _get_file_names(h5ad)) as publish:
            publish(self._write_files)

    def _write_files(self, regulators_path: Path, targets_path: Path, *other_paths: Path) -> None:
        from genewire.report.ranking import write_regulator_ranking

        *h5ad_paths, report_path = other_paths
        write_regulator_ranking(self.result, regulators_path, targets_path, report_path)
        if h5ad_paths:
            from genewire.report.ranking_anndata import write_h5ad

            write_h5ad(self.result, *h5ad_paths)


def rank_regulators(
    data: Any = None,
    by: Column | None = None,
    *,
    signature: Any = None,
    control: Any = None,
    replicate: Column | None = None,
    within: Column | None = None,
    exclude_groups: Labels | None = None,
    allow_confounding: bool = False,
    trend: Literal["auto", "yes", "no"] = "auto",
    organism: OrganismName | None = None,
    commercial_use: bool = False,
    network: Any = None,
    max_q: float = MAX_Q.default,
    output_directory: FilePath | None = None,
    h5ad: bool = False,
    regulators: Table | Iterable[str] | None = None,
    regulators_in: Axis | None = None,
    genes_in: Axis | None = None,
    max_cells: int | None = None,
    samples: Table | None = None,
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
) -> Ranking:
    """Rank the regulators whose targets differ between groups of samples, or in a table of gene statistics.

    The arguments that are not listed here are those of `infer`.

    Args:
        data: As for `infer`, preferably raw counts. A sparse matrix stays sparse.
        by: Each sample's group, or the column that holds it. A list of columns, or a DataFrame, is crossed.
        signature: In place of `data` and `by`: gene statistics or a gene list, as a Series by gene, a
            DataFrame, a list or a file. It gives ranks, and no q-values.
        control: The group to compare each other group with. Without it, each group is compared with the rest.
        replicate: The donors or cultures. Their samples or cells are pooled, and paired across groups.
        within: A column, such as the cell type, inside each of whose values the groups are compared.
        exclude_groups: One or more groups, or values of `within`, to leave out.
        allow_confounding: Whether a column of batches that determines the groups is a warning, not an error.
        trend: Whether a numeric `by` tests a slope; "auto" does so unless it looks like cluster numbers.
        organism: Use its public targets. Without it and `network`, regulons are inferred from `data`.
        network: Known edges, as for `activity`.
        max_q: The largest q-value of a selected regulator.
        output_directory: A directory for regulators.tsv, targets.tsv and report.html. It is checked first.
        h5ad: Whether to write activity.h5ad there too.

    Returns:
        The regulators of each group, with q-values where both sides have three replicates.

    Raises:
        GenewireError: If a group has no samples or is confounded with a batch, or no targets match.
    """
    data_options = build_data_options(locals())
    if isinstance(network, Analysis):
        network = network.network
    options = RankingOptions(control, within, network, trend, max_q, exclude_groups, allow_confounding)
    if signature is None and data is None:
        raise GenewireError("give expression data and --by, or gene statistics with --signature")
    if signature is not None:
        _check_unused_with_signature(data, data_options, options, h5ad)
    if h5ad and output_directory is None:
        raise GenewireError("h5ad=True needs output_directory; use to_anndata() for an object")

    from genewire.differential.ranking.run import run_ranking
    from genewire.differential.ranking.signature_run import run_signature_ranking
    from genewire.inference.activity_network import resolve_network_path

    def compute_ranking() -> Ranking:
        if signature is None:
            return Ranking(run_ranking(data, data_options, options, log_notes))
        return Ranking(run_signature_ranking(signature, data_options, options, log_notes))

    if output_directory is None:
        return compute_ranking()
    network_path = resolve_network_path(network) if isinstance(network, str | os.PathLike) else None
    input_paths = list_input_paths(data_options, data, signature, network_path)
    file_names = _get_file_names(h5ad)
    with check_and_lock_output_directory(output_directory, file_names, input_paths) as publish:
        ranking = compute_ranking()
        publish(ranking._write_files)
    logger.info(f"{ranking.result.headline}. Wrote {format_list(file_names)} in {output_directory}")
    return ranking


def _get_file_names(h5ad: bool) -> tuple[str, ...]:
    return RANKING_H5AD_FILE_NAMES if h5ad else RANKING_FILE_NAMES


def _check_unused_with_signature(
    data: Any, data_options: DataOptions, options: RankingOptions, h5ad: bool
) -> None:
    """Raise a GenewireError if an argument is set that applies only to expression data."""
    is_set = {
        "expression data": data is not None,
        "--by": data_options.by is not None,
        "--control": options.control is not None,
        "--within": options.within is not None,
        "--exclude-group": bool(options.exclude_groups),
        "--allow-confounding": options.allow_confounding,
        "--trend": options.trend != "auto",
        "--h5ad": h5ad,
        **{format_flag(name): data_options.is_set(name) for name in OPTIONS if name not in SIGNATURE_OPTIONS},
    }
    if names := [name for name in is_set if is_set[name]]:
        raise GenewireError(f"--signature has no samples, so it cannot be combined with {format_list(names)}")
