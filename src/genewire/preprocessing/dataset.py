"""The sequence of stages that turns a file or an object into a validated `Dataset`.

Each stage is a function in its own module. It is called once, from this module, and returns its notes with
its result. `read_source` and `load_clean_values` group the stages that regulator activity needs as well.
"""

from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any

from genewire.core.dataset import Dataset
from genewire.io.organisms import load_organism
from genewire.io.readers.errors import wrap_read_errors
from genewire.io.readers.expression import read_table
from genewire.io.readers.sample_sheet import read_sample_sheet
from genewire.io.readers.source_names import get_source_name
from genewire.preprocessing.assembly import assemble_dataset
from genewire.preprocessing.covariates import build_covariates
from genewire.preprocessing.diagnostics import diagnose_samples
from genewire.preprocessing.excluded_genes import describe_excluded_genes
from genewire.preprocessing.gene_filter import filter_genes
from genewire.preprocessing.imputation import impute_missing_values
from genewire.preprocessing.networks import match_networks
from genewire.preprocessing.normalization import read_normalized_values
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.organism_source import build_organism_source, map_keep_option_to_symbols
from genewire.preprocessing.orientation import orient_table
from genewire.preprocessing.perturbations import encode_perturbations
from genewire.preprocessing.records import CleanValues, ExpressionSource
from genewire.preprocessing.regulators import select_regulators
from genewire.preprocessing.replicates import group_replicates
from genewire.preprocessing.residuals import regress_out_covariates
from genewire.preprocessing.sample_labels import resolve_sample_labels
from genewire.preprocessing.sample_metadata import find_absent_labels
from genewire.preprocessing.screening import screen_table
from genewire.preprocessing.side_inputs import read_side_inputs
from genewire.preprocessing.size_check import check_expected_size
from genewire.preprocessing.size_factors import estimate_size_factors
from genewire.preprocessing.source import build_expression_source
from genewire.preprocessing.statistics_table import check_not_statistics
from genewire.preprocessing.storage_format import select_storage_format
from genewire.preprocessing.stored_values import store_values
from genewire.preprocessing.timeline import find_timeline
from genewire.preprocessing.value_summary import summarize_values
from genewire.preprocessing.variable_genes import select_variable_genes
from genewire.stats.redundancy import estimate_redundancy


def load_dataset(
    source: Any,
    options: DataOptions | None = None,
    check_size: Callable[[Dataset], object] | None = None,
    known_gene_names: Mapping[str, Sequence[str]] | None = None,
    with_embeddings: bool = False,
    cores: int = 1,
) -> Dataset:
    """Read, validate and preprocess expression data.

    Args:
        source: A path, a DataFrame, a 2-D array, a sparse matrix or an AnnData. It is never modified.
        options: The user's reading options.
        check_size: For data without times beyond the dense size limit, this is called before the values are
            read, with a `Dataset` of the expected genes and no values. It may refuse the job by raising.
        known_gene_names: As for `read_source`, from an input that is not among `options`.
        with_embeddings: Whether to keep the arrays in an AnnData's `obsm`.
        cores: The maximum number of threads.

    Raises:
        GenewireError: The input is unreadable, ambiguous or unusable. The message names the cause.
    """
    options = options or DataOptions()
    side_inputs = read_side_inputs(options)
    expression = read_source(source, options, {**side_inputs.gene_names, **(known_gene_names or {})})
    expression, labels = resolve_sample_labels(expression, side_inputs, options)
    regulators = select_regulators(expression, side_inputs, labels, options.organism)
    with wrap_read_errors(expression.name):
        times = find_timeline(expression.metadata, options)
        require_dense = times.timeline is not None or labels is not None
        check_expected_size(
            expression.matrix, regulators, options, require_dense, None if times.timeline else check_size
        )
        # A contrast removes the covariates within each of its groups instead.
        covariates = build_covariates(expression.metadata, options.regress_out if options.by is None else ())
        # `cleaned` is rebound by each stage that changes it, so that only one copy of the values is alive.
        cleaned = load_clean_values(expression, regulators.genes, options, require_dense, cores)
        diagnostics = diagnose_samples(cleaned.values, expression.metadata.samples)
        cleaned = regress_out_covariates(cleaned, covariates)
        replicates = group_replicates(cleaned.values, expression.metadata, times.timeline, options)
        exclusion_notes = describe_excluded_genes(cleaned.excluded_genes)
        redundancy = estimate_redundancy(cleaned.values)
        cleaned, perturbations = encode_perturbations(cleaned, labels, options.perturbed_as)
    networks = match_networks(expression, cleaned, regulators, side_inputs)
    return assemble_dataset(
        expression=expression,
        regulators=regulators,
        times=times,
        covariates=covariates,
        cleaned=cleaned,
        diagnostics=diagnostics,
        replicates=replicates,
        exclusion_notes=exclusion_notes,
        redundancy=redundancy,
        perturbations=perturbations,
        networks=networks,
        embeddings=expression.read_embeddings() if with_embeddings else {},
        options=options,
    )


def read_source(
    source: Any, options: DataOptions, known_gene_names: Mapping[str, Sequence[str]]
) -> ExpressionSource:
    """Read a table, and identify its genes and samples. Large matrices are neither copied nor loaded.

    Args:
        source: As for `load_dataset`.
        options: The user's reading options.
        known_gene_names: Gene names by their origin, such as "the prior". They show which axis has the genes.
    """
    name = get_source_name(source, "the expression data")
    sheet = {} if options.samples is None else read_sample_sheet(options.samples, options.encoding)
    with wrap_read_errors(name):
        table = read_table(
            source, options.encoding, options.layer, options.sheet, options.decimal, options.keep
        )
        check_not_statistics(table, sheet, options.keep)
    if options.organism:
        organism = load_organism(options.organism)
        expression = build_organism_source(name, table, sheet, known_gene_names, organism, options)
    else:
        with wrap_read_errors(name):
            oriented = orient_table(table, sheet, known_gene_names, options)
            screened = screen_table(oriented, sheet, options)
        expression = build_expression_source(name, screened, sheet, options)
    source_columns = table.column_annotations | table.row_annotations | sheet
    absent_labels = find_absent_labels(expression.metadata, source_columns, options.by)
    return expression._replace(absent_labels=absent_labels)


def load_clean_values(
    expression: ExpressionSource,
    regulators: Set[str],
    options: DataOptions,
    require_dense: bool = False,
    cores: int = 1,
) -> CleanValues:
    """Load the only copy of the values: usable genes only, normalized, and with missing values imputed.

    Args:
        expression: The result of `read_source`.
        regulators: Genes that are kept even if they are not among the most variable.
        options: The user's reading options.
        require_dense: Whether the values must be an array, however many they are.
        cores: The maximum number of threads.
    """
    if options.organism:
        options = map_keep_option_to_symbols(options, expression.aliases)
    matrix = expression.matrix.with_cores(cores)
    sample_names = expression.metadata.samples
    summary = summarize_values(matrix)
    selection = filter_genes(matrix, summary, regulators, options)
    size_factors = estimate_size_factors(matrix, summary, sample_names, options)
    selection = select_variable_genes(matrix, summary, selection, size_factors, regulators, options.top_genes)
    storage_format = select_storage_format(summary, selection.indices, require_dense)
    dense_values = read_normalized_values(matrix, size_factors, storage_format)
    imputation_notes = impute_missing_values(
        dense_values, storage_format, selection.genes, sample_names, options.missing
    )
    cleaned = store_values(matrix, selection, size_factors, storage_format, dense_values)
    return cleaned._replace(notes=[*selection.notes, *size_factors.notes, *imputation_notes])
