"""The kinds of notes, and the severity of each."""

import logging
from enum import StrEnum, auto


class NoteKind(StrEnum):
    """What a note reports. Files store a member's name in lower case, so members are never renamed."""

    # Reading and preprocessing
    READ = auto()
    TABLE_LAYOUT = auto()
    DUPLICATES_MERGED = auto()
    REGULATORS_MATCHED = auto()
    LOW_EXPRESSION = auto()
    GENES_EXCLUDED = auto()
    COUNTS_NORMALIZED = auto()
    UNNORMALIZED_LOW_GENE_COUNT = auto()
    UNNORMALIZED_LOW_DEPTH_CORRELATION = auto()
    MISSING_VALUES_IMPUTED = auto()
    OUTLIERS = auto()
    COVARIATES_REGRESSED_OUT = auto()

    # Organisms
    ORGANISM_SUGGESTED = auto()
    ORGANISM_REGULATORS = auto()
    IDS_RENAMED = auto()
    PUBLIC_EVIDENCE = auto()
    MOUSE_SYMBOLS_IN_UPPER_CASE = auto()

    # Replicates and time series
    REPLICATE_GROUPS = auto()
    REPLICATE_COLUMN_IGNORED = auto()
    REPLICATES_FROM_CONDITIONS = auto()
    IDENTICAL_SAMPLES = auto()
    TIME_SERIES = auto()
    TIME_COLUMN_IGNORED = auto()
    INSUFFICIENT_TIME_STEPS = auto()
    TIMES_IGNORED_FOR_CELLS = auto()

    # Perturbations
    PERTURBATIONS = auto()
    DIRECTION_ASSUMED = auto()
    INDUCTION_INFERRED = auto()
    SAMPLES_EXCLUDED_BY_LABEL = auto()
    PERTURBED_GENES_UNMEASURED = auto()

    # Inference and regulator activity
    SCORED_AS_CELLS = auto()
    PRIOR_MATCHED = auto()
    PRIOR_LEARNED = auto()
    PRIOR_UNINFORMATIVE = auto()
    PRIOR_HUBS_DAMPED = auto()
    ACTIVITY_NETWORK = auto()
    Q_VALUE_TEST_SELECTED = auto()
    DETECTED_GENES_REGRESSED_OUT = auto()

    # Scoring against a reference
    EDGES_RANKED = auto()
    REFERENCE_MATCHED = auto()
    REFERENCE_GENES_ABSENT = auto()
    CANDIDATES_ALL_PAIRS = auto()
    CANDIDATES_LISTED_PAIRS = auto()
    PRIOR_FROM_KNOWN_COLUMN = auto()

    # Comparing groups
    GROUPS = auto()
    SAMPLES_WITHOUT_GROUP = auto()
    GROUPS_TOO_SMALL = auto()
    GROUPS_WITHOUT_CONTROL = auto()
    GROUPS_WITH_LOW_POWER = auto()
    DONORS_UNDECLARED = auto()
    CONFOUNDED_CLUSTERS = auto()
    EDGES_UNTESTED = auto()

    # Ranking regulators
    NUMBERS_AS_GROUPS = auto()
    NUMBERS_AS_TREND = auto()
    GROUPS_WITHOUT_BASELINE = auto()
    RANKS_DESCRIPTIVE = auto()
    GROUPS_EXCLUDED = auto()
    BATCH_CONFOUNDED = auto()
    REGULONS_INFERRED = auto()
    TOP_REGULATORS_UNEXPRESSED = auto()
    SIGNATURE_READ = auto()
    VALUES_LOGGED = auto()
    VALUES_STANDARDIZED = auto()

    # A note of which only the text is known, as in a file from an earlier version
    PLAIN_TEXT = auto()

    @property
    def severity(self) -> int:
        """The `logging` level: INFO for a routine summary, WARNING for a change to the data or a caveat."""
        return logging.INFO if self in _ROUTINE_KINDS else logging.WARNING


_ROUTINE_KINDS = {
    NoteKind.READ,
    NoteKind.TABLE_LAYOUT,
    NoteKind.REGULATORS_MATCHED,
    NoteKind.ORGANISM_REGULATORS,
    NoteKind.IDS_RENAMED,
    NoteKind.PUBLIC_EVIDENCE,
    NoteKind.TIME_SERIES,
    NoteKind.PERTURBATIONS,
    NoteKind.PRIOR_MATCHED,
    NoteKind.PRIOR_LEARNED,
    NoteKind.PRIOR_HUBS_DAMPED,
    NoteKind.ACTIVITY_NETWORK,
    NoteKind.REFERENCE_MATCHED,
    NoteKind.PRIOR_FROM_KNOWN_COLUMN,
    NoteKind.GROUPS,
    NoteKind.SIGNATURE_READ,
    NoteKind.Q_VALUE_TEST_SELECTED,
}
