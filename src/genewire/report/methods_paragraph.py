"""Describe how the data was processed, for the methods paragraph."""

from genewire._util.formatting import format_count, format_list, group_by_reason
from genewire.analysis import permutation_null
from genewire.analysis.assessment import Assessment, get_package_versions
from genewire.analysis.q_value_tests import are_all_regulators_perturbed
from genewire.core import signs
from genewire.core.dataset import Dataset
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import format_template
from genewire.preprocessing.label_roles import EXCLUDED

# The paragraph has its own sentences, so it does not change when a note is reworded.
VALUE_CHANGE_SENTENCES = {
    NoteKind.DUPLICATES_MERGED: "Repeated gene names were merged ({rule}): {genes}.",
    NoteKind.COUNTS_NORMALIZED: (
        "Counts were divided by size factors ({estimator}, {min_factor:.2g} to {max_factor:.2g}), "
        "and transformed by log2(1 + x)."
    ),
    NoteKind.MISSING_VALUES_IMPUTED: (
        "The gene's median replaced {value_count:#missing or infinite value} "
        "(genes {genes}; samples {samples})."
    ),
    NoteKind.COVARIATES_REGRESSED_OUT: "The effects of {covariates} were regressed out.",
    NoteKind.VALUES_LOGGED: "Groups were compared on log2(1 + value).",
}
DESIGN_SENTENCES = {
    NoteKind.REPLICATE_GROUPS: "The samples formed {group_count:#group} of replicates.",
    NoteKind.REPLICATES_FROM_CONDITIONS: (
        "Samples with the same {columns} were replicates ({group_count:#group})."
    ),
    NoteKind.IDENTICAL_SAMPLES: (
        "Samples with identical values were grouped as replicates: {copies}, with {originals}."
    ),
    NoteKind.TIME_SERIES: (
        "The samples formed {series_count} time series, with times from {first_time:g} to {last_time:g}."
    ),
    NoteKind.INSUFFICIENT_TIME_STEPS: (
        "The times were not used, since there were only {step_count:#time step}."
    ),
    NoteKind.TIMES_IGNORED_FOR_CELLS: "The times of the cells were not used.",
    NoteKind.SCORED_AS_CELLS: "The scores allowed for the dropout of single cells.",
    NoteKind.SAMPLES_WITHOUT_GROUP: "Samples without a value in {column} were left out: {samples}.",
    NoteKind.GROUPS_EXCLUDED: "Groups excluded on request: {groups}.",
    NoteKind.BATCH_CONFOUNDED: "The column {column} was confounded with {comparisons}.",
    NoteKind.GROUPS_TOO_SMALL: "Groups that were too small were left out: {groups}.",
    NoteKind.GROUPS_WITHOUT_CONTROL: "Groups without a control were left out: {groups}.",
    NoteKind.GROUPS_WITHOUT_BASELINE: "Groups without a baseline were left out: {groups}.",
    NoteKind.EDGES_UNTESTED: "The {untested_count:,} weakest candidate edges were not tested.",
}
# By the field of the note NoteKind.READ that they state, if it is set.
READING_SENTENCES = {
    "dropped": "Excluded on request: {dropped}.",
    "non_samples": "Left out as not being samples: {non_samples}.",
    "non_genes": "Left out as not being genes: {non_genes}.",
    "population_size": "The samples were drawn at random from {population_size:,}.",
}
ORGANISM_SENTENCES = {
    NoteKind.IDS_RENAMED: "Gene symbols replaced {renamed_count:#gene id}.",
    NoteKind.ORGANISM_REGULATORS: (
        "The candidate regulators were the {matched_count:,} of {factor_count:,} {organism} transcription "
        "factors that were in the data."
    ),
}
PERTURBATION_SENTENCES = {
    NoteKind.PERTURBATIONS: (
        "Perturbed: {gene_count:#gene} and {control_count:#control}; {genes_by_direction}."
    ),
    NoteKind.PERTURBED_GENES_UNMEASURED: (
        "Not measured, so only regulators: {gene_count:#perturbed gene} ({genes})."
    ),
}
INFERENCE_PACKAGES = ("jax", "numba")  # only the methods that infer a network use them


def describe_preprocessing(dataset: Dataset) -> list[str]:
    """Return sentences on the samples and genes that were excluded, the values' changes and the design."""
    changes = _format_sentences(dataset, VALUE_CHANGE_SENTENCES)
    filters = [
        f"{format_count(len(genes), 'gene')} ({reason})"
        for reason, genes in group_by_reason(dataset.left_out).items()
    ]
    changes += _format_sentences(dataset, PERTURBATION_SENTENCES)
    if excluded_count := sum(row["samples"] for row in dataset.label_table if row["role"] == EXCLUDED):
        changes.append(f"Excluded by their perturbation label: {format_count(excluded_count, 'sample')}.")
    return [
        *(
            format_template((sentence,), note.fields)
            for note in dataset.notes
            for field, sentence in READING_SENTENCES.items()
            if note.kind is NoteKind.READ and note.fields.get(field)
        ),
        *_format_sentences(dataset, ORGANISM_SENTENCES),
        f"The filters left out {format_list(filters)}." if filters else "The filters left out no gene.",
        *(changes or ["Expression values were read as given."]),
        *_format_sentences(dataset, DESIGN_SENTENCES),
    ]


def _format_sentences(dataset: Dataset, sentences: dict[NoteKind, str]) -> list[str]:
    """Return a sentence for each note of `dataset` whose kind has a template in `sentences`."""
    return [
        format_template((sentences[note.kind],), note.fields)
        for note in dataset.notes
        if note.kind in sentences
    ]


def get_comparison_versions() -> dict[str, str]:
    """Return the versions of the software that a contrast or a regulator ranking uses."""
    return {
        name: version for name, version in get_package_versions().items() if name not in INFERENCE_PACKAGES
    }


def cite_public_sources(commercial_use: bool, chea3_parts: str) -> list[str]:
    """Return the name and citation of each source of --organism. `chea3_parts` names what ChEA3 supplied."""
    sources = ["CollecTRI (Müller-Dott et al. 2023)", "DoRothEA (Garcia-Alonso et al. 2019)"]
    return sources if commercial_use else [*sources, f"the {chea3_parts} of ChEA3 (Keenan et al. 2019)"]


def describe_fits(assessment: Assessment) -> str:
    """Return a sentence that states how many times the network was inferred, and for what purpose."""
    dataset = assessment.dataset
    fit_descriptions = [
        "once from all samples",
        f"{format_count(assessment.subsamples, 'time')} from subsamples for support",
    ]
    if not are_all_regulators_perturbed(dataset) and assessment.q_value_test == "permutation":
        fit_count = permutation_null.estimate_fit_count(dataset.size)
        fit_descriptions.append(f"{format_count(fit_count, 'time')} from shuffled data for q-values")
    return f"The network was inferred {format_list(fit_descriptions)}."


def describe_edge_signs(assessment: Assessment) -> str:
    """Return sentences that state how the sign of an edge was determined."""
    if assessment.signed:
        source = "the method's own score"
    else:
        source = "the Spearman correlation of its two genes"
        source += f" at a lag of {format_count(assessment.lag, 'time point')}" if assessment.lag else ""
        if assessment.dataset.size.sample_count > signs.MAX_CORRELATION_SAMPLE_COUNT:
            source += f" in at most {signs.MAX_CORRELATION_SAMPLE_COUNT:,} evenly spaced samples"
        source += f", and 0 within {signs.MIN_T_STATISTIC} standard errors of none"
    if assessment.dataset.perturbed is not None:
        source += ". Where a perturbation of the regulator moved the target, it is instead the effect: "
        source += "positive for activation and negative for repression"
    if assessment.calibrated:
        return (
            "An edge's sign is that given in the prior, or that of the regulator's known targets which its "
            f"target resembles. For regulators without signed edges, it is that of {source}."
        )
    return f"An edge's sign describes an association: it is that of {source}."
