"""Checks of a column of perturbation labels: each must be unambiguous, and there must be a baseline."""

import shlex
from collections import Counter
from collections.abc import Mapping

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_count, format_truncated_list
from genewire.preprocessing.label_grammar import LabelGrammar
from genewire.preprocessing.label_roles import CONTROL, NO_CALL_CONTROL_REASON, UNRESOLVED, LabelMeaning

MIN_PERTURBATION_COUNT = 3  # without controls, their median is the baseline
MAX_LISTED_LABEL_COUNT = 500  # a column with more unresolved labels is the wrong column


def find_ambiguous_labels(
    meanings: dict[str, LabelMeaning], sample_counts: Mapping[str, int], grammar: LabelGrammar
) -> dict[str, LabelMeaning]:
    """Return as unresolved the labels with an unmeasured name that the column's other labels contradict.

    Spelling alone cannot tell an unmeasured gene from a treatment, a cell line or a lab's name for controls.
    """
    counts_by_gene: Counter[str] = Counter()
    for label, meaning in meanings.items():
        counts_by_gene.update(dict.fromkeys(meaning.genes, sample_counts[label]))
    known_genes = {gene for gene in counts_by_gene if grammar.find_genes(gene) or grammar.is_identifier(gene)}
    unknown_genes = counts_by_gene.keys() - known_genes
    perturbations = {item for meaning in meanings.values() for item in meaning.genes.items()}
    known_directions = {direction for gene, direction in perturbations if gene in known_genes}
    control_reasons = {meaning.reason for meaning in meanings.values() if meaning.role == CONTROL}
    max_known_count = max((counts_by_gene[gene] for gene in known_genes), default=0)
    # SGSTAT1 and SGIRF1, or MYC1 and KIT1: most names are known genes with an affix that is not recognized.
    stems = {gene: names[0][0] for gene in unknown_genes if (names := grammar.find_embedded_names(gene))}
    gene_stems = [stem for stem in stems.values() if grammar.find_genes(stem)]
    has_unknown_affix = (
        not known_genes and len(set(gene_stems)) > 1 and 2 * len(gene_stems) > len(unknown_genes)
    )

    def find_reason(gene: str, meaning: LabelMeaning) -> str | None:
        if has_unknown_affix and gene in stems:
            return f"{gene} is no measured gene; if it means {stems[gene]}, set that apart with _"
        if known_directions and 0 not in known_directions and not meaning.genes[gene]:
            return f"{gene} is no measured gene, and unlike those it has no direction such as _KO"
        if len(unknown_genes) <= len(known_genes) and unknown_genes.issuperset(meaning.genes):
            is_largest_group = counts_by_gene[gene] > max_known_count
            if not control_reasons or (control_reasons == {NO_CALL_CONTROL_REASON} and is_largest_group):
                return "is no measured gene, and no other label marks controls"
        return None

    ambiguous_labels = {}
    for label, meaning in meanings.items():
        reasons = {
            gene: reason
            for gene in meaning.genes
            if gene in unknown_genes and (reason := find_reason(gene, meaning))
        }
        if reasons:
            ambiguous_labels[label] = LabelMeaning(
                UNRESOLVED, reason=min(reasons.values()), keep_names=tuple(reasons)
            )
    return ambiguous_labels


def check_resolved(meanings: Mapping[str, LabelMeaning], sample_counts: Mapping[str, int]) -> None:
    """Raise one error that lists every unresolved label, with the options that resolve it."""
    unresolved = [label for label, meaning in meanings.items() if meaning.role == UNRESOLVED]
    if not unresolved:
        return
    lines = [f"has {format_count(len(unresolved), 'label')} that cannot be resolved:"]
    for label in unresolved[:MAX_LISTED_LABEL_COUNT]:
        choices = [f"{option} {shlex.quote(label)}" for option in ("--control", "--exclude-label")]
        if keep_names := meanings[label].keep_names:
            choices.append(" ".join(f"--keep {shlex.quote(name)}" for name in keep_names))
        samples = format_count(sample_counts[label], "sample")
        lines.append(f"  {label!r} ({samples}): {meanings[label].reason}. Pass {' or '.join(choices)}")
    if len(unresolved) > MAX_LISTED_LABEL_COUNT:
        lines.append(f"  and {len(unresolved) - MAX_LISTED_LABEL_COUNT:,} more")
    lines.append(
        "--control marks controls, --exclude-label leaves samples out, and --keep declares a gene. Each can "
        "be repeated, and * is a wildcard. In Python and the config: control_labels, exclude_labels and keep"
    )
    raise GenewireError("\n".join(lines))


def check_has_perturbation_and_baseline(meanings: Mapping[str, LabelMeaning]) -> None:
    """Raise an error unless there is a perturbation, and a baseline to compare it with."""
    perturbations = {frozenset(meaning.genes.items()) for meaning in meanings.values() if meaning.genes}
    if not perturbations:
        raise GenewireError(
            f"names no gene, only controls or excluded labels ({format_truncated_list(map(repr, meanings))})"
        )
    has_controls = any(meaning.role == CONTROL for meaning in meanings.values())
    if not has_controls and len(perturbations) < MIN_PERTURBATION_COUNT:
        raise GenewireError(
            f"has no controls among its labels ({format_truncated_list(map(repr, meanings), 12)}), and "
            f"needs them or at least {MIN_PERTURBATION_COUNT} different perturbations to compare with; "
            "pass --control LABEL"
        )
