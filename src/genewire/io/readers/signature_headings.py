"""The headings and direction terms by which the columns of a signature are recognized."""

import re

from genewire.io.readers.text_patterns import (
    is_index_heading,
    normalize_heading,
)

# These patterns match the result of `normalize_heading`. The tuples are in order of preference.
STATISTIC_HEADINGS = ("(t|z|wald|test)?stat(istic)?s?|t|z|wald|[tz]value", "z?scores?")
LOG_FOLD_CHANGE_HEADINGS = (".*(log(2|10)?(foldchange|fc|ratio)|l2fc).*|lfc|avgdiff",)
FOLD_CHANGE_HEADINGS = ("foldchanges?|fc",)
P_VALUE_HEADINGS = (
    "p|pval(ue)?s?",
    "padj(ust(ed)?)?|pval(ue)?s?adj|adj(usted)?p(val(ue)?s?)?|fdr|qval(ue)?s?",
    ".*pval(ue)?s?.*|.*(padj|fdr)",
)
MEAN_COUNT_HEADINGS = ("basemean",)
MEAN_LOG_HEADINGS = ("logcpm|avelogcpm", "aveexpr")
DETECTED_FRACTION_HEADING = "pct[12]|pctnz(group|reference)"
SINGLE_CELL_HEADING = f"{DETECTED_FRACTION_HEADING}|logfoldchanges"  # only Seurat and scanpy write these
GROUP_HEADING = "(cluster|group|contrast|comparison|celltype)(s|id|name)?"
_LIST_HEADING = "x|(de|deg|diff|sig|significant|marker|top|my)?(genes?|markers?|degs?)(list)?"
DIRECTION_SIGNS = {"up": 1, "upregulated": 1, "down": -1, "dn": -1, "downregulated": -1}
DIRECTION_TERMS = {*DIRECTION_SIGNS, "ns", "no", "notsig", "notsignificant", "unchanged", "stable"}


def is_statistic_heading(heading: str) -> bool:
    """Return whether `heading` names a test statistic, a fold change or a p-value."""
    patterns = (*STATISTIC_HEADINGS, *LOG_FOLD_CHANGE_HEADINGS, *FOLD_CHANGE_HEADINGS, *P_VALUE_HEADINGS)
    return re.fullmatch("|".join(patterns), normalize_heading(heading)) is not None


def is_gene_heading(heading: str) -> bool:
    """Return whether `heading` is that of row names or of a list of genes."""
    return is_index_heading(heading) or re.fullmatch(_LIST_HEADING, normalize_heading(heading)) is not None
