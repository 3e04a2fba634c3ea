"""`genewire.infer`."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from genewire._util.progress import show_progress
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
from genewire.api.messages import FORCE_HINT, log_dataset, log_notes, logger
from genewire.api.outputs import check_output_file, list_input_paths
from genewire.core.dataset import Dataset
from genewire.inference.network import Network
from genewire.inference.resource_estimate import ResourceEstimate
from genewire.inference.run import Inference
from genewire.io.writers import DEFAULT_TOP_EDGE_COUNT, resolve_output_format
from genewire.io.writers.text_formats import check_gene_names
from genewire.methods import DEFAULT_METHOD
from genewire.preprocessing.dataset import load_dataset


def infer(
    data: Any,
    method: str = DEFAULT_METHOD,
    *,
    normalize: Normalization | None = None,
    seed: int = 0,
    cores: int | None = None,
    device: Device = "auto",
    force: bool = False,
    output_path: FilePath | None = None,
    output_format: str | None = None,
    output_top: int | None = DEFAULT_TOP_EDGE_COUNT,
    regulators: Table | Iterable[str] | None = None,
    organism: OrganismName | None = None,
    commercial_use: bool = False,
    prior: Table | None = None,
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
) -> Network:
    """Infer a gene regulatory network: a score for every pair of a regulator and a gene.

    An option that takes a column accepts the name of a column of the data or of `samples`, or one value per
    sample. docs/inputs.md describes the options for reading the data.

    Args:
        data: A DataFrame or array of samples × genes, an AnnData, or the path of a file.
        method: The method's name. `genewire methods` lists them.
        normalize: The normalisation to use in place of the method's own.
        seed: The same seed gives the same scores, in any order of genes and on any number of cores.
        cores: The number of cores. By default, all that this process may use.
        device: Where to compute, for a method that can use a GPU.
        force: Run a job that would otherwise be refused as too long or too large.
        output_path: A file to write the network to, or "-" for standard output. It is checked before the fit.
        output_format: The format of that file, as for `Network.write`. By default, its suffix decides.
        output_top: The number of edges that a text file keeps, or None for all.
        regulators: The candidate regulators: gene names, or a file of them. Only their edges are computed.
        organism: Its transcription factors are the default regulators, and its Ensembl and Entrez ids become
            symbols. The files are downloaded once (docs/organisms.md). Edges gain `evidence`, and are ranked
            by it together with the data (docs/edge-evidence.md).
        commercial_use: Leave out the sources of `organism` whose terms exclude commercial use.
        prior: Known edges to learn from: a file, or a DataFrame of regulator, target and optionally sign
            and weight. Edges then gain `known` and `probability` (docs/priors.md).
        regulators_in: The axis of the regulators in a prior or reference that is a matrix, if ambiguous.
        genes_in: The axis of the genes in `data`, if it is ambiguous.
        top_genes: Keep this many of the most variable genes, and the regulators.
        max_cells: Keep this many random cells, for a method that cannot take them all.
        samples: A sample sheet, for the options that take a column.
        time: The column with each sample's time, or "none" to ignore a time column.
        times: A synonym of `time`.
        series: The column with the time series that each sample belongs to.
        replicate: A column. Samples with the same value stay together in resamples.
        perturbed: The column with the gene that was knocked out, knocked down or induced. A sample's value is
            a gene's name, several, or None. Edges then gain an `effect` (docs/perturbations.md).
        control: One or more labels of `perturbed` that mark controls. * is a wildcard.
        control_labels: A synonym of `control`.
        exclude_label: A synonym of `exclude_labels`.
        exclude_labels: One or more labels whose samples are left out (docs/perturbations.md).
        perturbed_as: The direction of a perturbation whose label gives none. "auto" infers it from the RNA.
        regress_out: The names of one or more columns with batches or covariates to remove.
        counts: Whether to divide by library size and take logarithms. "auto" does so for counts.
        low_expression: What to do with genes that have almost no reads, or are detected in very few cells.
        missing: For missing values: fill a few, fill any number, drop such genes, or stop with an error.
        duplicates: For a repeated gene name. "auto" sums in single-cell formats, and otherwise stops.
        drop: Samples or genes to leave out. * is a wildcard.
        keep: Names to take as samples or genes, even if they look like annotations or summaries.
        decimal: The decimal mark of a text file. With it, thousands may be separated.
        layer: The layer of an h5ad, Zarr or loom file, an h5mu file's modality, or a 10x file's genome.
        sheet: The sheet of a workbook.
        encoding: The encoding of the text files, such as "cp1252" or "utf-16".
        method_parameters: The method's parameters as a mapping, for names that are also keywords here.
        parameters: The method's parameters, such as `eps=0.05`.

    Returns:
        The network. Its `notes` say what was read and changed; they are also logged.

    Raises:
        GenewireError: For invalid data or settings, before any long computation.
    """
    options = build_data_options(locals())
    parameters = merge_method_parameters(method_parameters, parameters)
    inference = Inference.from_settings(method, parameters, normalize, seed, cores, device)
    if output_path is not None:
        output_path = os.fspath(output_path)
        output_format = resolve_output_format(output_path, output_format)
        check_output_file(output_path, list_input_paths(options, data))

    def estimate_and_check_resources(dataset: Dataset) -> ResourceEstimate:
        estimate = inference.estimate_resources(dataset)
        if not force:
            estimate.check_resource_limits(FORCE_HINT)
        return estimate

    dataset = load_dataset(data, options, estimate_and_check_resources, cores=inference.cores)
    if output_format is not None:
        check_gene_names(dataset.genes, output_format)
    log_dataset(dataset, inference)
    estimate = estimate_and_check_resources(dataset)
    method_name = inference.method.name
    logger.info(f"Running {method_name} (normalisation: {inference.normalization}): {estimate}")
    with show_progress(method_name) as progress:
        network = Network.from_inference(inference, dataset, progress)
    log_notes(network.notes[len(inference.collect_notes(dataset)) :])
    if output_path is not None:
        logger.info(network.write(output_path, output_format, output_top))
    return network
