"""Traits of the samples, such as the RNA integrity number (RIN), that stand among the genes."""

import re

import numpy as np

from genewire._util.arrays import Floats
from genewire.io.readers import text_patterns

MAX_TRAIT_COUNT = 8  # Traits are pasted before the first gene or after the last.
MIN_PRECISION_GENE_COUNT = 30  # Fewer rows do not establish the precision of a table.
MIN_DISTINCT_VALUE_COUNT = 4  # log2(1 + count) is often 0, 1, 2 or 3.
MIN_MISSING_DIGIT_COUNT = 6  # A gene lacks so many final digits by chance with probability 1e-6.
MAX_COARSE_GENE_FRACTION = 0.001  # Estimated counts, for example, are whole numbers for many genes.
MAX_TRAIT_DECIMAL_COUNT = 2  # Instruments and people report no more.
MAX_DECIMAL_COUNT = 7  # Values with more decimals count as unrounded.

_TRAIT_HEADING = re.compile(
    "age|sex|gender|sizefactors?|n(count|feature)(rna|sct|adt)|(percent|pct)(counts)?(mt|mito|ribo|rb|hb)|"
    "(rna)?rin(score|value|number)|rnarin|rna(integrity|quality)(number|score)?|dv200|ngenes(bycounts)?|"
    "n(counts|umis?|reads)|(read|sequencing|seq)depth|(mapping|alignment|duplication|rrna)rate|"
    "(doublet|s|g2m)score|(tumou?r)?purity|postmorteminterval|ischemictime"
)
# Case matters: rin is a fly gene, and pmi a bacterial one.
_TRAIT_ABBREVIATION = re.compile(r"(RIN|RINe|RQN|RQI|PMI|BMI|SMRIN)([ _.]?\(.*\))?")


def is_trait_name(name: str) -> bool:
    """Return whether `name` is that of a common sample trait, and of no gene."""
    return bool(
        _TRAIT_HEADING.fullmatch(text_patterns.normalize_heading(name)) or _TRAIT_ABBREVIATION.fullmatch(name)
    )


def find_traits_by_precision(values: Floats) -> set[int]:
    """Return the first and last rows of genes × samples that have fewer decimals than the genes.

    One program writes all genes with the same number of decimals or of significant digits. A row that is
    consistently coarser, such as a RIN of 7.3 or an age of 45 among logs or TPM, has another origin.
    """
    if len(values) < MIN_PRECISION_GENE_COUNT:
        return set()
    decimal_counts = np.full(len(values), MAX_DECIMAL_COUNT)
    for count in reversed(range(MAX_DECIMAL_COUNT)):
        decimal_counts[(values == values.round(count)).all(axis=1)] = count
    sorted_magnitudes = np.sort(np.abs(values), axis=1)
    distinct_counts = np.count_nonzero(np.diff(sorted_magnitudes, axis=1, prepend=0), axis=1)
    is_informative = distinct_counts >= MIN_DISTINCT_VALUE_COUNT
    inner_rows = slice(MAX_TRAIT_COUNT, -MAX_TRAIT_COUNT)
    if not is_informative[inner_rows].any():
        return set()
    min_magnitudes = np.where(sorted_magnitudes > 0, sorted_magnitudes, np.inf).min(axis=1)
    integer_digit_counts = np.floor(np.log10(np.where(is_informative, min_magnitudes, 1))) + 1
    gene_decimal_count = np.median(decimal_counts[is_informative])
    gene_digit_count = (decimal_counts + integer_digit_counts)[inner_rows][is_informative[inner_rows]].max()
    # With a fixed number of significant digits, larger values have fewer decimals and then end in zeros.
    has_excess_digits = (integer_digit_counts > gene_digit_count) & (values % 10 != 0).any(axis=1)
    expected_decimal_counts = np.where(
        has_excess_digits,
        gene_decimal_count,
        np.minimum(gene_decimal_count, gene_digit_count - integer_digit_counts),
    )
    is_coarse = (
        is_informative
        & (decimal_counts <= MAX_TRAIT_DECIMAL_COUNT)
        & ((expected_decimal_counts - decimal_counts) * distinct_counts >= MIN_MISSING_DIGIT_COUNT)
    )
    if is_coarse[inner_rows].mean() > MAX_COARSE_GENE_FRACTION:
        return set()
    is_coarse[inner_rows] = False
    return set(np.flatnonzero(is_coarse).tolist())
