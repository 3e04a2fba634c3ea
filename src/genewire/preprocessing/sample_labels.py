"""The stage that resolves each sample's perturbation label, and removes the samples that it excludes."""

from collections import Counter
from typing import Any, NamedTuple

from genewire._util.errors import GenewireError, prefix_errors
from genewire._util.formatting import format_count, format_truncated_list
from genewire.io.readers.errors import wrap_read_errors
from genewire.io.readers.labels import format_labels
from genewire.preprocessing.label_column import resolve_labels
from genewire.preprocessing.label_roles import EXCLUDED, LabelMeaning, normalize_label
from genewire.preprocessing.matching import GeneMatcher
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.records import MIN_NETWORK_SAMPLE_COUNT, ExpressionSource
from genewire.preprocessing.sample_metadata import SampleMetadata
from genewire.preprocessing.side_inputs import SideInputs


class SampleLabels(NamedTuple):
    """A column of perturbation labels, resolved."""

    labels: list[str]  # one per sample, including those that are excluded
    meanings: dict[str, LabelMeaning]  # one per distinct label

    @property
    def included_rows(self) -> list[int]:
        """The indices of the samples that are controls or perturbed."""
        return [row for row, label in enumerate(self.labels) if self.meanings[label].role != EXCLUDED]

    @property
    def genes(self) -> set[str]:
        """The perturbed genes, measured or not."""
        return {gene for meaning in self.meanings.values() for gene in meaning.genes}


def resolve_sample_labels(
    expression: ExpressionSource, side_inputs: SideInputs, options: DataOptions
) -> tuple[ExpressionSource, SampleLabels | None]:
    """Return `expression` without the samples that their labels exclude, and the labels of all samples.

    Without `options.perturbed`, `expression` is unchanged and there are no labels.

    Raises:
        GenewireError: A label cannot be resolved, or too few samples remain.
    """
    if options.perturbed is None:
        return expression, None
    matcher = GeneMatcher(expression.matrix.genes, expression.aliases)
    with wrap_read_errors(expression.name):
        labels = _read_labels(expression.metadata, options)
        with prefix_errors("--perturbed "):
            meanings = resolve_labels(Counter(labels), matcher, side_inputs.declared_genes, options)
            sample_labels = SampleLabels(labels, meanings)
            rows = sample_labels.included_rows
            if len(rows) < MIN_NETWORK_SAMPLE_COUNT:
                raise GenewireError(
                    f"leaves {format_count(len(rows), 'sample')} once labels are excluded; "
                    f"a network needs at least {MIN_NETWORK_SAMPLE_COUNT}"
                )
    if len(rows) < len(labels):
        expression = expression._replace(
            matrix=expression.matrix.select_samples(rows), metadata=expression.metadata.select_samples(rows)
        )
    return expression, sample_labels


def _read_labels(metadata: SampleMetadata, options: DataOptions) -> list[str]:
    """Return each sample's normalized label from `options.perturbed`, a column or a dict by sample name."""
    column = options.perturbed
    if isinstance(column, dict):
        labels_by_sample = dict(zip(format_labels(column), column.values(), strict=True))
        if unknown_samples := sorted(labels_by_sample.keys() - set(metadata.samples)):
            raise GenewireError(
                f"--perturbed names no sample of the data: {format_truncated_list(unknown_samples)}"
            )
        column = [labels_by_sample.get(sample) for sample in metadata.samples]
    if hasattr(column, "map"):  # a pandas Series or Index
        column = column.astype(object).map(_join_genes)
    elif isinstance(column, list | tuple):
        column = [_join_genes(label) for label in column]
    raw_labels = metadata.get_column("--perturbed", column, complete=False)
    normalized_labels = {
        label: label if label in options.keep else normalize_label(label) for label in set(raw_labels)
    }
    return [normalized_labels[label] for label in raw_labels]


def _join_genes(label: Any) -> Any:
    """Return a collection of genes as one label, joined by "+", and any other `label` unchanged."""
    is_collection = isinstance(label, list | tuple | set | frozenset)
    return "+".join(sorted(format_labels(label))) if is_collection else label
