"""`genewire.analyze`, and its result."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from genewire._util.progress import show_progress
from genewire.analysis.options import ANALYSIS_OPTIONS
from genewire.api.analysis_settings import AnalysisSettings
from genewire.api.arguments import (
    Axis,
    Column,
    CountsPolicy,
    DecimalMark,
    Device,
    DuplicatePolicy,
    FilePath,
    Labels,
    LowExpressionPolicy,
    MissingValuePolicy,
    Names,
    Normalization,
    OrganismName,
    PerturbationDirection,
    Table,
    build_data_options,
    merge_method_parameters,
)
from genewire.api.messages import log_notes, logger
from genewire.api.outputs import check_and_lock_output_directory, list_input_paths
from genewire.inference.network import Network
from genewire.inference.run import Inference
from genewire.io.readers.source_names import get_dataset_name
from genewire.io.writers import DEFAULT_TOP_EDGE_COUNT
from genewire.methods import DEFAULT_METHOD
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import MAX_Q, MIN_TARGETS, DataOptions
from genewire.report.output_directory import ANALYSIS_FILE_NAMES, lock_output_directory

if TYPE_CHECKING:
    import pandas as pd

    from genewire.analysis.assessment import Assessment

CACHE_DIRECTORY_NAME = ".genewire-cache"


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """A network, and how far it can be trusted. It is plain data, and can be pickled.

    Attributes:
        network: The main method's network.
        assessment: All that the report shows, such as `instability`, `advice` and `accuracy`.
    """

    network: Network
    assessment: "Assessment"

    def __repr__(self) -> str:
        from genewire.report.analysis_verdict import build_analysis_verdict

        return f"{build_analysis_verdict(self.assessment).headline}\n{self.network!r}"

    def edges(self, top: int | None = None) -> "pd.DataFrame":
        """Return the table of edges.tsv, strongest edge first: all its rows, or the first `top`."""
        return self.assessment.listed_edges.iloc[:top].copy()

    def new_targets(self) -> "pd.DataFrame":
        """Return `network.new_targets()` with each edge's `support`, `q_value` and `selected`."""
        from genewire.analysis.evidence_ranking import list_new_targets

        return list_new_targets(self.network, self.assessment.edges)

    def activity(self, min_targets: int = MIN_TARGETS) -> "pd.DataFrame":
        """Return the regulators' activities in the analysed samples, as `genewire.activity` computes them."""
        from genewire.inference.activities import estimate_dataset_activity

        return estimate_dataset_activity(self.assessment.dataset, self.network, min_targets).table

    def regulons(self) -> "pd.DataFrame":
        """Return the selected edges, and those of a prior that the data supports, as decoupler's table."""
        return self.assessment.build_regulons()

    def write(self, output_directory: str | Path) -> None:
        """Write edges.tsv, the regulons and report.html. Only files that genewire wrote are replaced."""
        with lock_output_directory(output_directory) as publish:
            publish(self._write_files)

    def _write_files(self, *paths: Path) -> None:
        from genewire.report.analysis import write_analysis_results

        write_analysis_results(self.network, self.assessment, *paths)


def analyze(
    data: Any,
    method: str = DEFAULT_METHOD,
    *,
    compare: str | Sequence[str] = (),
    top: int | None = DEFAULT_TOP_EDGE_COUNT,
    subsamples: int = ANALYSIS_OPTIONS["subsamples"].default,
    max_q: float = MAX_Q.default,
    q_value_test: Literal["auto", "permutation", "within_clusters"] = "auto",
    output_directory: FilePath | None = None,
    normalize: Normalization | None = None,
    seed: int = 0,
    cores: int | None = None,
    device: Device = "auto",
    force: bool = False,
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
    perturbed: Column | None = None,
    control: Labels | None = None,
    control_labels: Labels | None = None,
    exclude_label: Labels | None = None,
    exclude_labels: Labels | None = None,
    perturbed_as: PerturbationDirection = "auto",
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
    method_parameters: Mapping[str, Any] | None = None,
    **parameters: Any,
) -> Analysis:
    """Infer a network, and give each edge its support over subsamples, a q-value, and whether it is selected.

    The arguments that are not listed here are those of `infer`.

    Args:
        compare: Further methods to compare with the main one, such as "genie3". Four fast ones are always
            added, if the data allows it.
        top: The number of strongest edges to list, or None for all. The selection does not depend on it.
        subsamples: The number of subsamples in which the support is counted.
        max_q: The largest q-value of a selected edge.
        q_value_test: The test behind the q-values (docs/trust.md). "auto" chooses by the data's size.
        output_directory: A directory for edges.tsv, the regulons and report.html. Intermediate results are
            cached there, so an interrupted analysis resumes, and a second one computes only what changed.
        reference: Known edges to score against: a file, or a DataFrame of regulator and target.

    Returns:
        The network and its assessment.

    Raises:
        GenewireError: For invalid data or settings, before any long computation.
    """
    options = build_data_options(locals())
    parameters = merge_method_parameters(method_parameters, parameters)
    main_inference = Inference.from_settings(method, parameters, normalize, seed, cores, device)
    settings = AnalysisSettings.from_arguments(
        main_inference, compare, normalize, top, subsamples, max_q, q_value_test
    )
    if output_directory is None:
        return _compute_analysis(data, options, settings, force, cache_directory=None)

    from genewire.analysis.cache import update_results
    from genewire.core.edge_table import format_selection_summary

    input_paths = list_input_paths(options, data)
    with check_and_lock_output_directory(output_directory, ANALYSIS_FILE_NAMES, input_paths) as publish:
        cache_directory = Path(output_directory, CACHE_DIRECTORY_NAME)
        analysis = _compute_analysis(data, options, settings, force, cache_directory)
        result_paths = [Path(output_directory, file_name) for file_name in ANALYSIS_FILE_NAMES]
        write_results = partial(publish, analysis._write_files)
        update_results(cache_directory, analysis.assessment, result_paths, write_results)
    summary = format_selection_summary(analysis.assessment.edges)
    logger.info(f"{summary}. {format_written_files(output_directory)}")
    return analysis


def format_written_files(output_directory: FilePath) -> str:
    """Return the sentence that names the results in `output_directory`."""
    edges_path = Path(output_directory, "edges.tsv")
    report_path = Path(output_directory, "report.html")
    return f"Wrote {edges_path}, the regulons and {report_path}"


def _compute_analysis(
    data: Any, options: DataOptions, settings: AnalysisSettings, force: bool, cache_directory: Path | None
) -> Analysis:
    from genewire.analysis.assembly import assemble_assessment
    from genewire.analysis.runner import run_parts
    from genewire.preprocessing.reference import load_reference

    cores = next(iter(settings.inferences.values())).cores
    dataset = load_dataset(data, options, partial(settings.estimate_costs, force=force), cores=cores)
    inferences = settings.log_costs_and_select_methods(dataset, force)
    if isinstance(data, str | os.PathLike):
        dataset = dataset.strip_directories_from_notes(data)
    reference = None if options.reference is None else load_reference(options, dataset)
    with show_progress("analysis") as progress:
        results = run_parts(
            dataset,
            inferences,
            settings.top,
            settings.subsamples,
            progress,
            settings.q_value_test,
            cache_directory,
        )
    network, assessment = assemble_assessment(
        get_dataset_name(data),
        dataset,
        results,
        reference,
        settings.top,
        settings.subsamples,
        settings.max_q,
        q_value_test=settings.q_value_test,
    )
    log_notes(network.notes[len(settings.main_inference.collect_notes(dataset)) :])
    return Analysis(network, assessment)
