"""The methods paragraph of a regulator ranking."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from genewire._util.formatting import format_count, format_list, format_percent
from genewire.core.note_kinds import NoteKind
from genewire.differential.ranking.regulons import INFERRED_TARGET_COUNT
from genewire.differential.ranking.result import RankingResult
from genewire.differential.ranking.statistics import FULL_SCORE_EFFECT_FRACTION
from genewire.differential.ranking.tables import CURATED_WEIGHT, UNEXPRESSED_WEIGHT
from genewire.differential.scoring.model import MIN_DIRECTED_EFFECT
from genewire.report.methods_paragraph import cite_public_sources, describe_preprocessing


def describe_methods(result: RankingResult) -> list[str]:
    """Return the sentences of the methods paragraph."""
    return [*_describe_input(result), *_describe_scores(result), *_describe_tests(result)]


def describe_unit(result: RankingResult) -> str:
    """Return a phrase for one row of `result.units`, such as "one sample"."""
    if result.units is None or (result.units.sample_count == 1).all():
        return "one sample"
    if result.replicate:
        return f"the pooled samples or cells of one {result.replicate}"
    return "a pool of samples or cells, and no independent replicate"


def _describe_input(result: RankingResult) -> Iterator[str]:
    regulator_count = result.regulators.regulator.nunique()
    subject = f"{format_count(regulator_count, 'regulator')} {'was' if regulator_count == 1 else 'were'}"
    if result.dataset is None:
        yield f"With genewire, {subject} ranked for the signature {result.name}."
        yield from _describe_signature(result)
        return
    size = result.dataset.size
    if result.is_trend:
        design = f"for a linear trend with {result.by}"
    else:
        baseline = "the other groups" if result.control is None else result.control
        design = f"for each group of {result.by} against {baseline}"
    if result.within:
        design += f", within each {result.within}"
    yield (
        f"With genewire, {subject} ranked {design}, in {format_count(size.sample_count, 'sample')} "
        f"of {format_count(size.gene_count, 'gene')}."
    )
    # A ranking's candidates are all regulators with targets, whether or not their own gene was measured.
    notes = tuple(note for note in result.notes if note.kind is not NoteKind.ORGANISM_REGULATORS)
    yield from describe_preprocessing(replace(result.dataset, notes=notes))
    if result.units is not None and (result.units.sample_count > 1).any():
        pooling = f" by group and {result.replicate}" if result.replicate else ""
        yield f"Samples were pooled{pooling} into {format_count(len(result.units), 'profile')}."
    if result.covariates:
        yield f"The comparisons were adjusted for {format_list(result.covariates)}."


def _get_signature_fields(result: RankingResult) -> Mapping[str, Any]:
    """Return the fields of the note on the signature that was read; empty for expression data."""
    return next((note.fields for note in result.notes if note.kind is NoteKind.SIGNATURE_READ), {})


def _describe_signature(result: RankingResult) -> Iterator[str]:
    if fields := _get_signature_fields(result):
        yield f"The signature had {format_count(fields['gene_count'], 'gene')} ({fields['statistic']})."
    if fields.get("is_partial"):
        yield "All other genes counted as unchanged."
    if fields.get("is_marker_table"):
        yield "Since it held markers of clusters, only increases were used."


def _list_target_sources(result: RankingResult) -> Iterator[str]:
    if result.organism:
        yield from cite_public_sources(result.commercial_use, "libraries and perturbation signatures")
    if result.network_name:
        yield result.network_name
    if result.has_inferred_regulons:
        yield (
            "regulons that were inferred from the data, without the group labels (each regulator's most "
            f"correlated genes, up to {INFERRED_TARGET_COUNT})"
        )


def _describe_scores(result: RankingResult) -> Iterator[str]:
    """Yield sentences on the sources of targets, the effect, the score, and each factor that scales it."""
    is_signed = result.regulators.effect.notna().any()
    if result.dataset is not None:
        yield "Genes were scored by a moderated t-value, after removal of each profile's intensity trend."
    yield f"Targets came from {format_list(_list_target_sources(result))}."
    t_value = (
        "the t-value of a univariate linear model, which regresses the genes' statistics on its target "
        "weights"
    )
    if is_signed:
        yield f"A regulator's effect is {t_value}."
    if result.organism:
        fitting = "that were fitted to published perturbations by conditional logistic regression"
        yield (
            "A regulator's score is a weighted sum of the enrichments of its targets in these sources, with "
            f"{'fixed weights' if result.commercial_use else f'weights {fitting}'}."
        )
        if is_signed and not _get_signature_fields(result).get("is_partial"):
            yield f"It was lowered where the effect lay within ±{MIN_DIRECTED_EFFECT:g}."
    else:
        yield "Its score is the size of that effect." if is_signed else f"A regulator's score is {t_value}."
    compares_cell_types = (result.regulators.score < 0).any()
    if result.is_trend or compares_cell_types:
        fraction = format_percent(FULL_SCORE_EFFECT_FRACTION)
        yield f"Scores were scaled down in proportion where the effect was under {fraction} of the largest."
    if compares_cell_types:
        yield "Regulators whose activity was lower in a group of cells than in the rest got negative scores."


def _describe_tests(result: RankingResult) -> Iterator[str]:
    untested_count = sum(not comparison.is_tested for comparison in result.comparisons)
    if result.is_tested:
        selected_count = result.regulators.regulator[result.regulators.selected].nunique()
        is_paired = any(comparison.is_paired for comparison in result.comparisons)
        yield (
            "Each regulator's activity was tested over the replicates by "
            f"{'a' if result.has_inferred_regulons else 'a moderated'} t-test"
            f"{f', paired by {result.replicate}' if is_paired else ''}, and its targets were tested against "
            "the other genes; the larger p-value was kept."
        )
        weights = [f"by {UNEXPRESSED_WEIGHT:g} if it was unexpressed or unmeasured"]
        if result.organism:
            yield "Curated targets and all targets were tested separately, with a Bonferroni correction."
            weights.append(f"by {CURATED_WEIGHT:g} if it had curated targets")
        yield (
            "P-values were adjusted by the weighted Benjamini-Hochberg procedure over all regulators and "
            f"groups. A regulator's weight was multiplied {format_list(weights)}."
        )
        yield f"Regulators with q ≤ {result.max_q:g} were selected ({selected_count:,})."
    if untested_count:
        scope = f" for {format_count(untested_count, 'group')}" if result.is_tested else ""
        yield f"For lack of replicates, no test was made{scope}, and those ranks are descriptive."
