"""Resolution of a whole column of perturbation labels to roles, genes and directions."""

from collections.abc import Mapping, Sequence

from genewire.preprocessing.label_checks import (
    check_has_perturbation_and_baseline,
    check_resolved,
    find_ambiguous_labels,
)
from genewire.preprocessing.label_resolver import LabelResolver
from genewire.preprocessing.label_roles import (
    CONTROL,
    EXCLUDED,
    NO_CALL,
    NO_CALL_CONTROL_REASON,
    PERTURBED,
    UNRESOLVED,
    LabelMeaning,
)
from genewire.preprocessing.matching import GeneMatcher
from genewire.preprocessing.options import DataOptions
from genewire.preprocessing.sample_metadata import UNLISTED_LABEL

MIN_SCREEN_CELL_COUNT = 100  # with fewer, a sample that the sheet lacks is probably an oversight


def resolve_labels(
    sample_counts: Mapping[str, int], matcher: GeneMatcher, listed_genes: Sequence[str], options: DataOptions
) -> dict[str, LabelMeaning]:
    """Return the meaning of each label, with the role `PERTURBED`, `CONTROL` or `EXCLUDED`.

    Args:
        sample_counts: The number of samples of each distinct, normalized label.
        matcher: The measured genes.
        listed_genes: Names from the regulators and the prior, which are genes even if not measured.
        options: Its `control_labels`, `exclude_labels` and `keep` take precedence over the grammar.

    Raises:
        GenewireError: listing every label that is ambiguous or unresolved, with the options that resolve it.
    """
    resolver = LabelResolver(sorted(sample_counts), matcher, listed_genes, options)
    meanings = {label: resolver.resolve_label(label) for label in sorted(sample_counts)}
    has_named_controls = any(meaning.role == CONTROL for meaning in meanings.values())
    for label, meaning in meanings.items():
        if label == UNLISTED_LABEL and meaning.role == NO_CALL:
            is_screen = has_named_controls and sum(sample_counts.values()) >= MIN_SCREEN_CELL_COUNT
            meanings[label] = LabelMeaning(
                EXCLUDED if is_screen else UNRESOLVED, reason="not in the sample sheet"
            )
        elif meaning.role == NO_CALL and has_named_controls:
            meanings[label] = LabelMeaning(EXCLUDED, reason="no call, beside named controls")
        elif meaning.role == NO_CALL:
            meanings[label] = LabelMeaning(CONTROL, reason=NO_CALL_CONTROL_REASON)
    meanings = _remove_background_genes(meanings)
    meanings |= find_ambiguous_labels(meanings, sample_counts, resolver.grammar)
    check_resolved(meanings, sample_counts)
    check_has_perturbation_and_baseline(meanings)
    return meanings


def _remove_background_genes(meanings: dict[str, LabelMeaning]) -> dict[str, LabelMeaning]:
    """Return the meanings without the perturbations that every sample has, as its strain's background."""
    included = {label: meaning for label, meaning in meanings.items() if meaning.role != EXCLUDED}
    perturbations = [set(meaning.genes.items()) for meaning in included.values()]
    background = set.intersection(*perturbations) if perturbations else set()
    if not background or all(genes == background for genes in perturbations):
        return meanings
    reason = f"{', '.join(sorted(gene for gene, _ in background))} is perturbed in every sample"
    for label, meaning in included.items():
        genes = dict(sorted(meaning.genes.items() - background))
        included[label] = LabelMeaning(PERTURBED if genes else CONTROL, genes, reason)
    return meanings | included
