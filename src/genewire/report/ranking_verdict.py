"""The verdict of a regulator ranking: what was found, and how far it can be trusted."""

from collections.abc import Iterator

from genewire._util.formatting import format_count, format_list, format_percent, format_truncated_list
from genewire.core.note_kinds import NoteKind
from genewire.differential.ranking.result import RankingResult
from genewire.differential.ranking.tables import WARNED_RANK
from genewire.differential.scoring.accuracy import TOP_10_FRACTION, TOP_10_FRACTION_COMMERCIAL
from genewire.report.ranking_data import find_unexpressed
from genewire.report.verdict import Paragraph, Verdict, build_verdict

LISTED_RANK_COUNT = 5  # the regulators that the page names for each group


def build_ranking_verdict(result: RankingResult) -> Verdict:
    """Return the headline, and paragraphs on the tests, the unexpressed regulators and the accuracy."""
    findings = [
        _describe_tests(result),
        *_describe_design_caveats(result),
        _describe_untested_comparisons(result),
        _describe_expression(result),
        _describe_unknown_expression(result),
        _describe_accuracy(result),
    ]
    return build_verdict(result.headline, findings, has_result=bool(result.regulators.selected.any()))


def _describe_design_caveats(result: RankingResult) -> Iterator[Paragraph]:
    """Yield the notes that put every selected regulator in doubt, as caveats."""
    for note in result.notes:
        if note.kind is NoteKind.BATCH_CONFOUNDED:
            yield Paragraph("", f"{note}.", caveat=f"the groups are confounded with {note.fields['column']}")
        elif note.kind is NoteKind.REGULONS_INFERRED and note.fields.get("has_low_sample_count"):
            yield Paragraph("", f"{note}.", caveat="their targets were inferred from few samples")


def _describe_tests(result: RankingResult) -> Paragraph | None:
    comparisons = [comparison for comparison in result.comparisons if comparison.is_tested]
    if not comparisons:
        return None
    unit_counts = [comparison.unit_count for comparison in comparisons]
    count_range = " to ".join(dict.fromkeys(f"{count:,}" for count in (min(unit_counts), max(unit_counts))))
    units = f"replicates ({result.replicate})" if result.replicate else "samples"
    if result.is_trend:
        sentences = [f"The trend with {result.by} was tested over {count_range} {units}."]
    else:
        baseline = "the rest" if result.control is None else result.control
        baseline += f" of its {result.within}" if result.within else ""
        subject = comparisons[0].group if len(comparisons) == 1 else f"Each of {len(comparisons):,} groups"
        sentences = [f"{subject}, with {count_range} {units}, was tested against {baseline}."]
    if result.replicate is None:
        sentences.append(
            "If several samples come from one donor or culture, name its column with --replicate."
        )
    selected_group_count = result.regulators.group[result.regulators.selected].nunique()
    if not selected_group_count:
        sentences.append(
            "That none is selected does not show that none changes: few replicates can hide a change. "
            "The ranks may be those of noise."
        )
    elif selected_group_count < len(comparisons):
        sentences.append(
            f"No regulator is selected in {len(comparisons) - selected_group_count:,} of them, "
            "where the ranks may be those of noise."
        )
    return Paragraph("", " ".join(sentences))


def _describe_untested_comparisons(result: RankingResult) -> Paragraph | None:
    groups = [comparison.group for comparison in result.comparisons if not comparison.is_tested]
    if not groups:
        return None
    if result.dataset is None:
        return Paragraph(
            "These ranks are only descriptive.",
            "A signature has no replicates, so there are no q-values. Noise would get top regulators too.",
        )
    subject = f"The ranks of {format_truncated_list(groups)}" if result.is_tested else "These ranks"
    reason = (
        f"There are too few replicates in {result.replicate} for q-values"
        if result.replicate
        else "There are too few independent replicates for q-values"
    )
    text = f"{reason}, so the ranks describe these samples, and no others."
    if not any(comparison.unit_count for comparison in result.comparisons):
        text += " Cells are not replicates: name the column of their donors with --replicate."
    return Paragraph(f"{subject} are only descriptive.", text)


def _describe_expression(result: RankingResult) -> Paragraph | None:
    top_rows = result.regulators[result.regulators["rank"] <= WARNED_RANK]
    rows = top_rows[find_unexpressed(top_rows)].sort_values("rank", kind="stable")
    if rows.empty:
        return None
    rows = rows.drop_duplicates("regulator")
    has_several_groups = len(result.comparisons) > 1
    scope = "a group's" if has_several_groups else "the"
    names = [
        f"{regulator} (rank {rank}{f' in {group}' if has_several_groups else ''})"
        for regulator, rank, group in zip(rows.regulator, rows["rank"], rows.group, strict=True)
    ]
    return Paragraph(
        f"{format_count(len(rows), 'regulator')} in {scope} top {WARNED_RANK} "
        f"{'is' if len(rows) == 1 else 'are'} not expressed:",
        f"{format_list(names)}. If the targets did change, a related factor is the likelier cause.",
    )


def _describe_unknown_expression(result: RankingResult) -> Paragraph | None:
    if result.dataset is None and result.regulators.expressed.isna().all():
        return Paragraph(
            "", "This signature does not say whether a regulator is expressed, so check that yourself."
        )
    top_rows = result.regulators[result.regulators["rank"] <= WARNED_RANK].sort_values("rank", kind="stable")
    names = top_rows.regulator[top_rows.expressed.isna()].unique()
    if not len(names):
        return None
    return Paragraph(
        "",
        f"In the top {WARNED_RANK}, but not measured and perhaps not expressed: {format_list(names)}.",
    )


def _describe_accuracy(result: RankingResult) -> Paragraph:
    fraction = TOP_10_FRACTION_COMMERCIAL if result.commercial_use else TOP_10_FRACTION
    if result.organism:
        text = (
            "In published experiments that perturbed one known factor, the top 10 held that factor in "
            f"{format_percent(fraction)} of cases."
        )
    else:
        source = "inferred regulons" if result.has_inferred_regulons else "your network"
        text = (
            f"How often the top 10 holds the true regulator has not been measured for {source}. "
            f"With the public libraries of --organism, it is {format_percent(fraction)} of published "
            "perturbations."
        )
    return Paragraph("A high rank is a lead, not proof.", f"{text} Regulators that share targets rank alike.")
