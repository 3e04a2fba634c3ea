"""Patterns that recognize numbers, missing values and column headings in text."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from genewire.io.readers.statistic_headings import find_statistic_headings

MISSING_VALUE_TOKENS = frozenset(
    {"", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", "nd", "n.d.", "-", ".", "?"}
)
BOOLEAN_TOKENS = {"1": 1, "1.0": 1, "true": 1, "yes": 1, "0": 0, "0.0": 0, "false": 0, "no": 0}
ENSEMBL_ID = r"ENS[A-Z]*[GT]\d{6,}(?:\.\d+)?"  # of a gene or transcript, with or without a version

_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.IGNORECASE)
_NUMBER_LIKE = re.compile(r"[(<>=$'−–+-]*\s?[.,]?\d[\d.,'’\s]*([eE][+−-]?\d+)?\s?[%)*]?")
_NUL_SEPARATED_DECIMALS = re.compile(r"(?:-?[0-9]++\.?+[0-9]*+(?:\0|\Z))*+")
_PUNCTUATION = re.compile(r"[\W_]")

# The public heading patterns match the result of `normalize_heading`.
_ID_SUFFIX = "(s|ids?|names?|symbols?|ref|set|gene)*"
GENE_HEADING = re.compile(
    "(gene|probe|symbol|entrez|ensembl|hgnc|hugo|transcript|locus|locustag|orf|feature|tracking)"
    f"{_ID_SUFFIX}|idref"
)
SAMPLE_HEADING = re.compile(
    f"(sample|cell|barcode|condition|experiment|patient|subject|array|obs){_ID_SUFFIX}"
)
INDEX_HEADING = re.compile("|ids?|names?|index|row(names?|ids?)?|unnamed0")
SUMMARY_NAME = re.compile("(grand|row)?(total|sum|mean|median|average)s?")
TIME_HEADING = re.compile("(pseudo)?time(points?)?(s|sec|min|minutes|h|hrs?|hours|d|days)?")
DESIGN_HEADING = re.compile(f"{TIME_HEADING.pattern}|series|batch|replicate")
POSITION_HEADING = re.compile(
    "(gene|tx)?((chr|chrom|chromosome|seqnames?)(name)?|(chrom)?(start|end|stop)(pos|position|bp)?)"
)
ANNOTATION_HEADING = re.compile(
    "strand|width|(gene|transcript|tx|eff|effective|exon|exonic|cds)?(length|biotype)|description|gccontent|"
    f"gweight|{GENE_HEADING.pattern}"
)
UNIT_HEADING = re.compile(
    "(est|expected|raw|num|posteriormean|pme)?(counts?|reads|tpm|[fr]pkm|cpm|coverage|cov|isopct)"
    "(conf(lo|hi)|(uq)?unstranded)?|unstranded|stranded(first|second)"
)
# This matches the original heading of a column of numeric identifiers. Case matters: BID and hid are genes.
_ID_HEADING = re.compile(r"(?i:.*(entrez|ncbi|probe_?id).*|.*[_. ]id|no\.|nr\.?)|.*[a-z]I[Dd]")


def normalize_heading(heading: str) -> str:
    """Return `heading` in lower case, without spaces and punctuation."""
    return (heading if heading.isalnum() else _PUNCTUATION.sub("", heading)).casefold()


def is_missing_value(field: str) -> bool:
    """Return whether `field` is one of MISSING_VALUE_TOKENS, in any case."""
    return field.strip().casefold() in MISSING_VALUE_TOKENS


def is_number(field: str) -> bool:
    """Return whether `field` is a number with a decimal point and no thousands separator, or an infinity."""
    return _NUMBER.fullmatch(field.strip()) is not None


def parse_number_or_nan(field: str) -> float:
    """Return the value of `field`, which may have a decimal comma or a Unicode minus; otherwise NaN."""
    number = field.replace(",", ".").replace("−", "-")
    return float(number) if is_number(number) else math.nan


def is_number_like(field: str) -> bool:
    """Return whether `field` is a number in any notation, such as 1,5 or 12% or <0.1.

    This includes notations that parsing rejects, so a column of them is an error and not an annotation.
    """
    return is_number(field) or _NUMBER_LIKE.fullmatch(field.strip()) is not None


def is_mostly_text(fields: Iterable[str]) -> bool:
    """Return whether more than half of the non-missing `fields` are not number-like.

    A column with a minority of words is numeric, so that parsing reports those words as errors.
    """
    counts = Counter(fields)
    if _NUL_SEPARATED_DECIMALS.fullmatch("\0".join(counts)):  # One match decides the common case.
        return False
    present_counts = {field: count for field, count in counts.items() if not is_missing_value(field)}
    number_count = sum(count for field, count in present_counts.items() if is_number_like(field))
    return 2 * number_count < sum(present_counts.values())


def is_index_heading(heading: str) -> bool:
    """Return whether `heading` denotes a column of row names, such as "gene", "Sample ID" or nothing."""
    normalized = normalize_heading(heading)
    patterns = (GENE_HEADING, SAMPLE_HEADING, INDEX_HEADING)
    return any(pattern.fullmatch(normalized) for pattern in patterns) or bool(_ID_HEADING.fullmatch(heading))


def matches_any_pattern(name: str, patterns: Sequence[str]) -> bool:
    """Return whether `name` equals one of `patterns`, or matches it as a case-sensitive shell wildcard."""
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


def find_annotation_headings(names: Sequence[str], keep: Sequence[str]) -> set[int]:
    """Return the indices of the `names` that denote genomic positions, descriptions or test statistics.

    Names that match a wildcard pattern in `keep` are excluded.
    """
    headings = [normalize_heading(name) for name in names]
    indices = {index for index, heading in enumerate(headings) if POSITION_HEADING.fullmatch(heading)}
    if not any(re.search("chr|seq", headings[index]) for index in indices):
        indices = set()  # Without a chromosome column, "start" and "end" may be samples.
    indices |= {index for index, heading in enumerate(headings) if ANNOTATION_HEADING.fullmatch(heading)}
    indices |= find_statistic_headings(names)
    return {index for index in indices if not matches_any_pattern(names[index], keep)}


def get_label_stem(label: str) -> str:
    """Return the normalized prefix common to replicates: wt for WT_1 or WT_c, and gsm for GSM12_liver."""
    return normalize_heading(re.sub(r"(?<=.)\d.*|[_ .-][^\W\d]$|^\d.*", "", label))


def is_default_numbering(labels: list[str]) -> bool:
    """Return whether `labels` are the default labels of pandas or R: 0, 1, ...; 1, 2, ...; or V1, V2, ..."""
    return any(
        all(label == f"{prefix}{number}" for number, label in enumerate(labels, start))
        for prefix, start in (("", 0), ("", 1), ("V", 1))
    )
