"""The decision whether a table has its genes in rows or in columns. Its shape is never evidence.

Strong evidence, such as names that match the regulators, decides. Weak evidence, such as a heading, decides
only if neither the names nor the values contradict it.

The first of these that applies decides, and otherwise the error asks for `--genes-in`:

1. `--genes-in`, or a format that fixes the axis, such as GCT, GEO, AnnData or 10x.
2. The side that matches the regulators, the reference or the sample sheet.
3. Familiar names: Ensembl ids and probe ids are genes; GSM and SRR numbers and barcodes are samples.
4. The first heading, such as "gene" or "sample".
5. Only one side has names, and they do not look like sample names.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from string import digits
from typing import NamedTuple

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.io.readers import text_patterns
from genewire.io.readers.table import RawTable, TextColumns
from genewire.preprocessing.aliases import iterate_name_columns
from genewire.preprocessing.matching import GeneMatcher, split_identifiers
from genewire.preprocessing.probe import is_centered
from genewire.stats.ranks import compute_centered_ranks
from genewire.stats.sampling import sample_evenly

MAX_PROBED_NAME_COUNT = 200  # per axis
MAX_PROBED_ROW_COUNT = 1000
MAX_PROBED_COLUMN_COUNT = 200
MIN_MATCH_RATIO = 4  # one axis must match this many times as many known genes as the other
# With fewer named samples, a few annotation columns would look like genes of different levels.
MIN_TESTED_SAMPLE_COUNT = 10

MIN_DISTINCT_PART_FRACTION = 0.75  # of the symbols and of the ids in composite gene names
MIN_NUMBERED_NAME_FRACTION = 0.8  # of an axis, for it to be numbered like samples
# Thresholds of `_has_genes_in_rows`. Centred genes have means of less variance than this, relative to
# independent values. The test needs this many rows.
MAX_CENTERED_VARIANCE_RATIO = 0.02
MIN_CENTERED_ROW_COUNT = 8
MIN_SINGLE_CELL_ZERO_FRACTION = 0.3
# Gene means explain 0.7 to 0.9 of the variance of ranks in bulk data, and far less in single cells. Each pair
# is the minimum of that fraction, and of its ratio to the fraction that sample means explain.
SINGLE_CELL_VARIANCE_THRESHOLDS = (0.1, 2)
BULK_VARIANCE_THRESHOLDS = (0.6, 4)
SMALL_BULK_VARIANCE_THRESHOLDS = (0.8, 4)
SMALL_BULK_ROW_COUNT = 30  # a table with fewer rows is small

_OTHER_AXIS = {"rows": "columns", "columns": "rows"}
_SAMPLE_NAME = re.compile(
    r"(GSM|[SED]R[RXS])\d{4,}|(sample|cell|array|patient)[ _.-]?\d+|(TCGA|GTEX)-.+|ACH-\d{6}|"
    r".+\.(bam|cel)|[ACGT]{12,}(-\d+)?",
    re.IGNORECASE,
)
# These names never decide the orientation, but they contradict weak evidence that they are genes.
_POSSIBLE_SAMPLE_NAME = re.compile(
    r"[st]\d+|.*rep(licate)?[_ .]?\d+|(ctrl|control|treat\w*|cond\w*|exp|day|wt|ko|mut\w*)[\d_ .-].*|.+__.+",
    re.IGNORECASE,
)
_GENE_STEM = re.compile("|[gnvxy]|gene|node|var|variable|feature|tf|tg|reg|regulator|target|protein|probe")
_NUMBERED_GENE = re.compile(rf"({_GENE_STEM.pattern})[ _.-]?\d+", re.IGNORECASE)
_GENE_NAME = re.compile(
    rf"{text_patterns.ENSEMBL_ID}|AT[1-5]G\d{{5}}|FBgn\d+|"
    r"b\d{4}|Y[A-P][LR]\d{3}[WC]|\d+(_[a-z])?_at|(?i:gene)[ _.-]?\d+"
)


class AxisEvidence(NamedTuple):
    """The axis that has the genes, with the reason for the user."""

    gene_axis: str  # "rows" or "columns"
    reason: str


def find_gene_axis(
    table: RawTable,
    declared_axis: str | None,
    known_gene_names: Mapping[str, Sequence[str]],
    sheet: TextColumns,
) -> AxisEvidence:
    """Return the axis of `table` that has the genes.

    Args:
        table: The raw table.
        declared_axis: "rows" or "columns" if the user's options state it.
        known_gene_names: Gene names by their origin, such as "the regulators".
        sheet: The columns of the sample sheet.

    Raises:
        GenewireError: There is no evidence, or the evidence is contradictory.
    """
    if declared_axis is not None:
        if table.genes_in not in (None, declared_axis) and table.line_numbers is not None:
            raise GenewireError(f"--genes-in {declared_axis} contradicts the format, {table.format_name}")
        return AxisEvidence(declared_axis, "as specified")
    if table.genes_in is not None:
        return AxisEvidence(table.genes_in, "fixed by the format")

    known_gene_names = {origin: names for origin, names in known_gene_names.items() if names}
    strong_evidence = next(_iterate_strong_evidence(table, known_gene_names, sheet), None)
    evidence = strong_evidence or next(_iterate_weak_evidence(table), None)
    if default_axis := table.default_genes_in:
        if evidence is not None and evidence.gene_axis != default_axis:
            raise GenewireError(
                f"is taken as samples × genes, but its genes seem to be in rows ({evidence.reason}); "
                "transpose it, or pass --genes-in (genes_in= in Python)"
            )
        has_names = get_informative_names(table.row_names) and get_informative_names(table.column_names)
        if strong_evidence is None and has_names:
            _check_weak_evidence(table, AxisEvidence(default_axis, "a DataFrame has its genes in columns"))
        return AxisEvidence(default_axis, "by convention")
    if evidence is None:
        raise GenewireError(_describe_missing_evidence(table, known_gene_names))
    if strong_evidence is None:
        _check_weak_evidence(table, evidence)
    return evidence


def get_informative_names(names: list[str] | None) -> list[str]:
    """Return `names`, or an empty list if there are none or they only number their axis."""
    return [] if names is None or text_patterns.is_default_numbering(names) else names


def _describe_missing_evidence(table: RawTable, known_gene_names: Mapping[str, Sequence[str]]) -> str:
    row_examples = format_truncated_list(table.row_names or ["unnamed"], 3)
    column_examples = format_truncated_list(table.column_names or ["unnamed"], 3)
    mismatches = "".join(
        f" Neither matches {origin} ({format_truncated_list(names, 3)})."
        for origin, names in known_gene_names.items()
    )
    return (
        f"cannot tell whether the genes are the rows ({row_examples}) or the columns ({column_examples})."
        f"{mismatches} Pass --genes-in rows or --genes-in columns"
    )


def _get_names_by_axis(table: RawTable) -> dict[str, list[str]]:
    """Return the names of "rows" and "columns". In a Python object, column numbers are gene names too."""
    column_names = table.column_names if table.default_genes_in else get_informative_names(table.column_names)
    return {"rows": get_informative_names(table.row_names), "columns": column_names or []}


def _iterate_strong_evidence(
    table: RawTable, known_gene_names: Mapping[str, Sequence[str]], sheet: TextColumns
) -> Iterator[AxisEvidence]:
    """Yield the evidence that suffices to decide, strongest first."""
    names_by_axis = _get_names_by_axis(table)
    matchers = {axis: GeneMatcher(names) for axis, names in names_by_axis.items() if known_gene_names}
    for origin, genes in known_gene_names.items():
        match_counts = {
            axis: sum(bool(matcher.find(gene)) for gene in genes) for axis, matcher in matchers.items()
        }
        for axis, match_count in match_counts.items():
            if match_count > MIN_MATCH_RATIO * match_counts[_OTHER_AXIS[axis]]:
                yield AxisEvidence(axis, f"they match {origin}")

    for axis, names in names_by_axis.items():
        if names and any(set(names) <= set(column) for column in sheet.values()):
            yield AxisEvidence(_OTHER_AXIS[axis], f"the {axis} match the sample sheet")

    for axis, names in names_by_axis.items():
        if _matches_majority(_SAMPLE_NAME, names) and table.row_names is not None:
            yield AxisEvidence(_OTHER_AXIS[axis], f"the {axis} are named like samples")
        if _matches_majority(_GENE_NAME, names) or _are_symbols_with_ids(names):
            yield AxisEvidence(axis, "they are named like genes")

    if known_gene_names:
        row_aliases = GeneMatcher(
            name for names in iterate_name_columns(table.row_annotations) for name in names
        )
        for origin, genes in known_gene_names.items():
            if any(map(row_aliases.find, genes)) and not any(map(matchers["columns"].find, genes)):
                yield AxisEvidence("rows", f"their other names match {origin}")

    column_keys = list(map(text_patterns.normalize_heading, names_by_axis["columns"][:MAX_PROBED_NAME_COUNT]))
    if _matches_majority(text_patterns.UNIT_HEADING, column_keys):
        yield AxisEvidence("rows", "the columns are units")

    index_key = text_patterns.normalize_heading(table.index_heading)
    if text_patterns.TIME_HEADING.fullmatch(index_key) and table.row_names and table.column_names:
        has_text_rows = text_patterns.is_mostly_text(table.row_names)
        has_text_columns = text_patterns.is_mostly_text(table.column_names)
        if has_text_rows and not has_text_columns:
            yield AxisEvidence("rows", "the columns are times")
        if has_text_columns and not has_text_rows:
            yield AxisEvidence("columns", "the rows are times")


def _iterate_weak_evidence(table: RawTable) -> Iterator[AxisEvidence]:
    """Yield evidence that may mislead: a table transposed in a spreadsheet keeps the heading "gene"."""
    index_key = text_patterns.normalize_heading(table.index_heading)
    row_names = table.row_names or []
    has_repeated_row_names = 2 * len(set(row_names)) <= len(row_names)
    has_group_index = index_key in ("series", "batch", "replicate") and has_repeated_row_names
    if text_patterns.GENE_HEADING.fullmatch(index_key):
        yield AxisEvidence("rows", f"the first column is headed {table.index_heading}")
    if text_patterns.SAMPLE_HEADING.fullmatch(index_key) or has_group_index:
        yield AxisEvidence("columns", f"the first column is headed {table.index_heading}")

    names_by_axis = _get_names_by_axis(table)
    for axis, names in names_by_axis.items():
        if (
            names
            and not names_by_axis[_OTHER_AXIS[axis]]
            and not _matches_majority(_SAMPLE_NAME, names)
            and not _matches_majority(_POSSIBLE_SAMPLE_NAME, names)
            and not _are_numbered_words(names)
            and (table.column_names is not None or text_patterns.is_mostly_text(names))
        ):
            yield AxisEvidence(axis, "only they have names")


def _check_weak_evidence(table: RawTable, evidence: AxisEvidence) -> None:
    """Raise an error if the names or the values of `table` contradict the weak `evidence`."""
    gene_axis = evidence.gene_axis
    sample_axis = _OTHER_AXIS[gene_axis]
    names_by_axis = {"rows": table.row_names, "columns": table.column_names}
    genes = get_informative_names(names_by_axis[gene_axis])
    samples = get_informative_names(names_by_axis[sample_axis])
    has_design_heading = any(
        text_patterns.DESIGN_HEADING.fullmatch(text_patterns.normalize_heading(name))
        for name in [*genes[:3], table.index_heading]
    )
    has_sample_names = _are_sample_like_names(samples)
    if (
        _matches_majority(_NUMBERED_GENE, genes)
        or (has_sample_names and not _are_sample_like_names(genes))
        or has_design_heading
    ):
        return

    if _matches_majority(_POSSIBLE_SAMPLE_NAME, genes) and samples and not has_sample_names:
        contradiction = "are named like samples"
    elif 0 < len(samples) < MIN_TESTED_SAMPLE_COUNT:
        return
    elif _has_genes_in_rows(table.values.T if gene_axis == "rows" else table.values):
        contradiction = "are as highly correlated as samples are"
    else:
        return
    alternative = f"--genes-in {sample_axis} if not" if samples else "or else add the missing gene names"
    raise GenewireError(
        f"seems to have genes in {gene_axis} ({evidence.reason}), but {format_truncated_list(genes, 3)} "
        f"{contradiction}. Pass --genes-in {gene_axis} if they are genes, {alternative}"
    )


def _has_genes_in_rows(values: Floats) -> bool:
    """Return whether the variance of the row and column means suggests that the rows of `values` are genes.

    Genes differ in mean far more than samples do, unless they were centred. The result can only contradict
    other evidence, because genes with equal means that share a strong factor look the same.
    """
    row_step = values.shape[0] // MAX_PROBED_ROW_COUNT + 1
    column_step = values.shape[1] // MAX_PROBED_COLUMN_COUNT + 1
    values = np.nan_to_num(values[::row_step, ::column_step], posinf=0, neginf=0)
    row_count, column_count = values.shape
    if row_count < 4 or column_count < 3 or not np.ptp(values):
        return False

    if is_centered(values):
        # The variance of the means, relative to that expected of independent values. Centred genes have 0.
        row_ratio = values.mean(axis=1).var() * column_count / values.var()
        column_ratio = values.mean(axis=0).var() * row_count / values.var()
        return bool(
            row_count >= MIN_CENTERED_ROW_COUNT and row_ratio < MAX_CENTERED_VARIANCE_RATIO < column_ratio
        )

    # Ranks make the test the same for counts and for logarithms.
    ranks = compute_centered_ranks(values.reshape(1, -1)).reshape(values.shape)
    row_variance_fraction = ranks.mean(axis=1).var() / ranks.var()
    column_variance_fraction = ranks.mean(axis=0).var() / ranks.var()
    if np.mean(values == 0) > MIN_SINGLE_CELL_ZERO_FRACTION:
        min_fraction, min_ratio = SINGLE_CELL_VARIANCE_THRESHOLDS
    elif row_count < SMALL_BULK_ROW_COUNT:
        min_fraction, min_ratio = SMALL_BULK_VARIANCE_THRESHOLDS
    else:
        min_fraction, min_ratio = BULK_VARIANCE_THRESHOLDS
    null_fraction = (1 - min_fraction) * 2 / column_count  # twice what the means of noise would explain
    threshold = max(min_fraction + null_fraction, min_ratio * column_variance_fraction)
    return bool(row_variance_fraction > threshold)


def _are_symbols_with_ids(names: list[str]) -> bool:
    """Return whether most `names` join a symbol and an id, as in `TP53 (7157)` and `TP53|7157`.

    Both parts identify the gene. In sample names such as `liver (1)` or `WT|2`, a part repeats or counts.
    """
    names = sample_evenly(names, MAX_PROBED_NAME_COUNT)
    pairs = [parts for parts in map(split_identifiers, names) if len(parts) == 2]
    identifiers = [part for pair in pairs for part in pair if part.isdigit() or _GENE_NAME.fullmatch(part)]
    is_counter = all(part.isdigit() and int(part) <= 10 * len(names) for part in identifiers)
    distinct_counts = [len(set(parts)) for parts in (identifiers, *zip(*pairs, strict=True))]
    return not is_counter and min(distinct_counts) > MIN_DISTINCT_PART_FRACTION * len(names)


def _are_sample_like_names(names: list[str]) -> bool:
    """Return whether `names` are typical of samples, or all share one stem that is not typical of genes."""
    if _matches_majority(_POSSIBLE_SAMPLE_NAME, names):
        return True
    stems = set(map(text_patterns.get_label_stem, names))
    return len(stems) == 1 and not _GENE_STEM.fullmatch(stems.pop())


def _are_numbered_words(names: list[str]) -> bool:
    """Return whether most `names` are numbered like samples (liver1, liver2), and not like genes (G1, G2)."""
    stem_counts = Counter(
        text_patterns.normalize_heading(name.rstrip(digits)) for name in names if name[-1:].isdigit()
    )
    numbered_count = sum(
        count for stem, count in stem_counts.items() if count >= 3 and not _GENE_STEM.fullmatch(stem)
    )
    return numbered_count > MIN_NUMBERED_NAME_FRACTION * len(names)


def _matches_majority(pattern: re.Pattern[str], names: list[str]) -> bool:
    """Return whether `pattern` matches more than half of the first `MAX_PROBED_NAME_COUNT` names."""
    names = names[:MAX_PROBED_NAME_COUNT]
    return 2 * sum(bool(pattern.fullmatch(name)) for name in names) > len(names)
