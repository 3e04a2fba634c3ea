"""The wording of every note. No decision depends on it, and editing it reruns no inference job.

A template is a sequence of `str.format` strings over the note's fields, which are concatenated. The format
specification `#noun` writes a count with its noun, so `{gene_count:#gene}` gives "1 gene" or "1,200 genes".
"""

from typing import NamedTuple

from genewire.core.note_kinds import NoteKind


class OptionalClause(NamedTuple):
    """A part of a template that is omitted if the field `condition` is absent, false, zero or empty."""

    condition: str
    text: str


Template = tuple[str | OptionalClause, ...]

_TABLE_LAYOUT: Template = (
    "{orientation}",
    OptionalClause("dropped", "; dropped: {dropped}"),
    OptionalClause("non_samples", "; not samples: {non_samples}"),
    OptionalClause("non_genes", "; not genes: {non_genes}"),
    OptionalClause("population_size", "; drawn at random from {population_size:,}"),
)
_EDGES_MATCHED: Template = (
    "({format}): {match_summary}; {edge_count:#edge} kept of {listed_count:,} listed",
    "{adjustments}{unread_fields}",
)
_PRIOR_EDGES_EXCLUDED: Template = (
    OptionalClause(
        "has_prior",
        ", less the prior's edges, which are {prior_edge_count:,} of the reference's {edge_count:,}",
    ),
    OptionalClause("is_reference_in_prior", ". No edge is left to score against"),
)

TEMPLATES: dict[NoteKind, Template] = {
    # Reading and preprocessing
    NoteKind.READ: (
        "Read {source} ({format}): {gene_count:,} genes × {sample_count:,} samples, ",
        *_TABLE_LAYOUT,
    ),
    NoteKind.TABLE_LAYOUT: _TABLE_LAYOUT,
    NoteKind.DUPLICATES_MERGED: ("Merged repeated names ({rule}): {genes}",),
    NoteKind.REGULATORS_MATCHED: ("Regulators: {match_summary}{origin}",),
    NoteKind.LOW_EXPRESSION: (
        "Low expression: {gene_count:#gene} left out",
        OptionalClause("regulator_count", ", with {regulator_count:#listed regulator} ({regulators})"),
        "; --keep NAME keeps one, and --low-expression keep keeps all",
    ),
    NoteKind.GENES_EXCLUDED: ("Left out {gene_count:#gene} ({reason}): {genes}",),
    NoteKind.COUNTS_NORMALIZED: (
        "Counts: divided by size factors ({estimator}, {min_factor:.2g} to {max_factor:.2g}), then "
        "log2(1 + x); --counts keep turns this off",
    ),
    NoteKind.UNNORMALIZED_LOW_GENE_COUNT: (
        "Whole numbers, kept as they are: too few genes to estimate sequencing depth",
    ),
    NoteKind.UNNORMALIZED_LOW_DEPTH_CORRELATION: (
        "Whole numbers, kept as they are: the genes show no shared sequencing depth",
    ),
    NoteKind.MISSING_VALUES_IMPUTED: (
        "Filled with the gene's median: {value_count:#missing or infinite value} (genes {genes}; "
        "samples {samples})",
    ),
    NoteKind.OUTLIERS: ("Outliers, kept (--drop leaves a sample out): {samples}",),
    NoteKind.COVARIATES_REGRESSED_OUT: ("Regressed out: {covariates}",),
    # Organisms
    NoteKind.ORGANISM_SUGGESTED: (
        "The genes look {organism}, and every one is a candidate regulator; with --organism {organism}, only "
        "transcription factors are",
    ),
    NoteKind.ORGANISM_REGULATORS: (
        "Regulators: {matched_count:,} of the {factor_count:,} {organism} transcription factors "
        "are in the data",
    ),
    NoteKind.IDS_RENAMED: (
        "Gene ids: {renamed_count:,} replaced by symbols",
        OptionalClause("other_count", "; the other {other_count:,} keep their names"),
    ),
    NoteKind.MOUSE_SYMBOLS_IN_UPPER_CASE: (
        "The symbols are in upper case, as human ones are; --organism took them as mouse genes",
    ),
    NoteKind.PUBLIC_EVIDENCE: (
        "Public evidence: {regulator_count:#regulator} of {candidate_count:,} have {organism} target sets. "
        "Edges are ranked by public evidence together with your data",
    ),
    # Replicates and time series
    NoteKind.REPLICATE_GROUPS: ("Replicates: {group_count:#group}",),
    NoteKind.REPLICATE_COLUMN_IGNORED: (
        "Replicates: --replicate only numbers them ({labels}), so it is not used",
    ),
    NoteKind.REPLICATES_FROM_CONDITIONS: (
        "Replicates: --replicate only numbers them ({labels}), so the {group_count} groups are those "
        "of {columns}",
    ),
    NoteKind.IDENTICAL_SAMPLES: (
        "Identical samples, treated as replicates: {copies}, with the same values as {originals}",
    ),
    NoteKind.TIME_SERIES: (
        "Time series: {series_count} series, times {first_time:g} to {last_time:g}",
        OptionalClause("replicate_range", ", {time_point_count} time points of {replicate_range} replicates"),
        OptionalClause("ignoring_method", "; not used for the scores, since {ignoring_method} ignores times"),
    ),
    NoteKind.TIME_COLUMN_IGNORED: (
        "Times not used: to use the column {column}, pass --time {argument}",
        OptionalClause("has_invalid_values", " once it has a plain number for every sample"),
    ),
    NoteKind.INSUFFICIENT_TIME_STEPS: (
        "Times not used for the scores: {method} needs {min_step_count} steps from one time point to "
        "the next, and there are {step_count} in {series_count} series",
    ),
    NoteKind.TIMES_IGNORED_FOR_CELLS: (
        "Times not used for the scores: each cell is measured once, so cells do not form a time series",
    ),
    # Perturbations
    NoteKind.PERTURBATIONS: (
        "Perturbed: {gene_count:#gene} and {control_count:#control}; {genes_by_direction}",
    ),
    NoteKind.DIRECTION_ASSUMED: (
        "Direction assumed to be {direction}, though the RNA does not show it: {gene_count:#gene} "
        "({genes}); --perturbed-as sets it",
    ),
    NoteKind.INDUCTION_INFERRED: (
        "Direction inferred to be up, since their RNA rises at least fourfold: {gene_count:#gene} ({genes}); "
        "for knock-outs, pass --perturbed-as down, or their edges' signs are inverted",
    ),
    NoteKind.SAMPLES_EXCLUDED_BY_LABEL: (
        "Left out by their perturbation label: {sample_count:#sample} ({labels})",
    ),
    NoteKind.PERTURBED_GENES_UNMEASURED: (
        "Not measured, so only regulators: {gene_count:#perturbed gene} ({genes})",
    ),
    # Inference and regulator activity
    NoteKind.SCORED_AS_CELLS: (
        "Scored ",
        OptionalClause("is_partial", "partly "),
        "as single cells, since most genes go undetected in some samples; for bulk samples, pass --set "
        "cells=0",
    ),
    NoteKind.PRIOR_MATCHED: (
        "Prior ",
        *_EDGES_MATCHED,
        OptionalClause(
            "non_candidate_count",
            ", {non_candidate_count:#edge} of genes that are not candidate regulators left out",
        ),
    ),
    NoteKind.PRIOR_LEARNED: (
        "Learned from the prior: expression predicts its edges (z = {z_score:.1f}), and each edge has a "
        "probability",
    ),
    NoteKind.PRIOR_HUBS_DAMPED: (
        "The probabilities mostly reflect each regulator's number of known targets ({fraction:.0%} of their "
        "variance), so scores put every regulator's best targets first",
    ),
    NoteKind.PRIOR_UNINFORMATIVE: (
        "Nothing learned from the prior: expression predicts its edges no better than chance (z = "
        "{z_score:.1f}). Edges and regulons are as without it, and probabilities rest on its "
        "regulators' numbers of targets alone",
    ),
    NoteKind.Q_VALUE_TEST_SELECTED: (
        "q-value test: {test}, chosen automatically for {sample_count:#sample} × {gene_count:#gene}. "
        "--q-value-test overrides it",
    ),
    NoteKind.ACTIVITY_NETWORK: (
        "Network: {match_summary}; {scored_count:,} of {regulator_count:#regulator} with {min_targets} "
        "or more of them{unread_fields}",
        OptionalClause("is_unsigned", "; it has no signs, so every edge counts as activation"),
    ),
    NoteKind.DETECTED_GENES_REGRESSED_OUT: (
        "The counts of these cells cannot be recovered, so the number of detected genes was regressed "
        "out as their depth (--counts keep turns this off). Counts or log-normalized values keep more "
        "of the real differences: select them with --layer NAME or --layer raw",
    ),
    # Scoring against a reference
    NoteKind.EDGES_RANKED: ("Edges: {edge_count:,}, ranked by {ranking}",),
    NoteKind.REFERENCE_MATCHED: ("Reference ", *_EDGES_MATCHED),
    NoteKind.REFERENCE_GENES_ABSENT: (
        "The edges never name {gene_count:,} of the reference's genes, whose edges all count as "
        "missed; if those genes were not measured, pass --measured-only",
    ),
    NoteKind.CANDIDATES_ALL_PAIRS: (
        "Candidates: {regulator_count:,} regulators with an edge × {gene_count:,} genes in the reference",
        *_PRIOR_EDGES_EXCLUDED,
    ),
    NoteKind.CANDIDATES_LISTED_PAIRS: (
        "Candidates: the pairs that the reference lists",
        *_PRIOR_EDGES_EXCLUDED,
    ),
    NoteKind.PRIOR_FROM_KNOWN_COLUMN: (
        "Prior: the edges marked `known`. If the list leaves some of them out, pass --prior",
    ),
    # Comparing groups
    NoteKind.GROUPS: ("Groups of {column}: {groups}",),
    NoteKind.SAMPLES_WITHOUT_GROUP: ("Not compared, because they have no value in {column}: {samples}",),
    NoteKind.GROUPS_TOO_SMALL: (
        "Left out as too small to compare: {groups}. A group needs at least {requirement}",
    ),
    NoteKind.GROUPS_WITHOUT_CONTROL: ("Left out, without a counterpart for --control {control}: {groups}",),
    NoteKind.GROUPS_WITH_LOW_POWER: ("Small, so that only the strongest changes can show: {groups}",),
    NoteKind.DONORS_UNDECLARED: (
        "Every cell counts as independent, so a difference between donors can be selected as a "
        "difference between groups. If the cells come from several donors or cultures, name that "
        "column with --replicate",
    ),
    NoteKind.CONFOUNDED_CLUSTERS: (
        "The samples form clusters that are confounded with {column}, as studies or replicates do, so "
        "the clusters are the units of the test: {groups}. If you know the studies or donors, name "
        "their column with --replicate",
    ),
    NoteKind.EDGES_UNTESTED: (
        "Only the {tested_count:,} strongest edges were tested, and {untested_count:,} not",
    ),
    # Ranking regulators
    NoteKind.NUMBERS_AS_GROUPS: (
        "The numbers in {column} were taken as names of groups; pass --trend yes to test a slope",
    ),
    NoteKind.NUMBERS_AS_TREND: (
        "{column} is numeric, so regulators are ranked by their linear trend with it; pass --trend no if "
        "its numbers name groups",
    ),
    NoteKind.GROUPS_WITHOUT_BASELINE: (
        "Not compared, since the group or its baseline has no samples in that value of --within: {groups}",
    ),
    NoteKind.RANKS_DESCRIPTIVE: (
        "No q-values for {groups}: a test needs {min_unit_count} replicates or donors{scope}, and more "
        "with --regress-out. The ranks describe these samples only",
        OptionalClause("lacks_donors", ". Cells are not replicates; name their donors with --replicate"),
    ),
    NoteKind.GROUPS_EXCLUDED: ("Left out with --exclude-group: {groups}",),
    NoteKind.BATCH_CONFOUNDED: (
        "The column {column} is confounded with {comparisons}, so the result includes any batch effect",
    ),
    NoteKind.REGULONS_INFERRED: (
        "The targets of {regulator_count:#regulator} were inferred from co-expression, without the groups",
        OptionalClause("lacks_regulators", ". Any gene counts as a regulator; list them with --regulators"),
        OptionalClause(
            "has_low_sample_count", ". So few samples give unreliable targets; prefer --organism or --network"
        ),
    ),
    NoteKind.TOP_REGULATORS_UNEXPRESSED: (
        "Among the top regulators, but not expressed or not measured: {regulators}. A related regulator "
        "with the same targets may be the active one",
    ),
    NoteKind.VALUES_LOGGED: (
        "The values are neither raw counts nor logarithms, so groups were compared on log2(1 + value)",
    ),
    NoteKind.VALUES_STANDARDIZED: (
        "The genes are scaled, so fold changes and mean expression are unknown. For these, give counts or "
        "their logarithms, as with --layer raw",
    ),
    NoteKind.SIGNATURE_READ: (
        "Signature: {gene_count:#gene} ({statistic}), of which {matched_count:,} are known targets",
        OptionalClause("is_partial", "; all other genes count as unchanged"),
        OptionalClause(
            "is_marker_table",
            ". These are markers of each group against the rest, so only increases are used",
        ),
        ". Without replicates, regulators get ranks and no q-values",
    ),
    # A note of which only the text is known, as in a file from an earlier version
    NoteKind.PLAIN_TEXT: ("{text}",),
}
