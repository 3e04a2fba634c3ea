"""Features that are not genes, such as antibodies and peaks, recognized by their type or their name."""

import re
from collections import Counter
from collections.abc import Sequence

from genewire.io.readers.table import TextColumns
from genewire.io.readers.text_patterns import is_missing_value, normalize_heading

MAX_TYPE_COUNT = 12  # A column with more distinct values, and over one per 100 features, holds names.

_TYPE_HEADING = re.compile("(feature)?types?|modality|assay")
# These three match normalized values. The first is 10x's vocabulary, in which any other type is a non-gene.
_EXPRESSION_TYPE = re.compile("geneexpression|gex")
_GENE_TYPE = re.compile(f"{_EXPRESSION_TYPE.pattern}|m?rna|genes?|endogenous")
_NON_GENE_TYPE = re.compile(
    "(antibody|antigen|multiplexing|crisprguide|crispr|guide)capture|antibod(y|ies)|adts?|abseq|citeseq|"
    "proteinexpression|htos?|cmos?|hashtags?|(sg|g|guide)rnas?|gdo|peaks|atac|chromatinaccessibility|"
    "neg(ative)?(control)?probes?|.*codeword|genomiccontrol|spikeins?"
)
# These also describe gene products or gene families, so they count only as a minority beside `_GENE_TYPE`.
_AMBIGUOUS_TYPE = re.compile("prot|(surface)?proteins?|ab|guides?|crispr|peak|custom|ercc|negative|positive")
_NON_GENE_NAME = re.compile(
    r"(?i:.*total[-_ ]?seq.*|.+[-_.](adt|hto)|(adt|hto|hashtag)[-_.].+|(hto|hashtag)\d+|.+\|pAbO|"
    r"chr[0-9a-z]{1,4}[:_-]\d+[-_]\d+)|CMO3\d\d|NegControl(Probe|Codeword)_.+|BLANK_\d+"
)


def find_non_gene_types(values: Sequence[str], heading: str = "") -> set[str]:
    """Return those `values` of the annotation column under `heading` that are types of non-gene features."""
    counts = Counter(values)
    if len(counts) > max(MAX_TYPE_COUNT, len(values) // 100):
        return set()

    def select_types(pattern: re.Pattern[str]) -> set[str]:
        return {value for value in counts if pattern.fullmatch(normalize_heading(value))}

    gene_types = select_types(_GENE_TYPE)
    non_gene_types = select_types(_NON_GENE_TYPE)
    # "Gene expression" is also a pathway, so it does not suffice to show that the column holds types.
    if select_types(_EXPRESSION_TYPE) and (
        non_gene_types or _TYPE_HEADING.fullmatch(normalize_heading(heading))
    ):
        return {value for value in counts.keys() - gene_types if not is_missing_value(value)}
    gene_count = sum(counts[value] for value in gene_types)
    return non_gene_types | {value for value in select_types(_AMBIGUOUS_TYPE) if counts[value] < gene_count}


def is_type_column(values: Sequence[str]) -> bool:
    """Return whether `values`, a column of a 10x features file, are the features' types."""
    has_expression_type = any(_EXPRESSION_TYPE.fullmatch(normalize_heading(value)) for value in set(values))
    return has_expression_type or bool(find_non_gene_types(values))


def find_non_gene_features(names: Sequence[str], annotations: TextColumns) -> set[int]:
    """Return the indices of the features that any column of `annotations`, or their name, marks as no gene.

    If all `names` are of non-genes, the table was made for them, and only the annotations count.
    """
    indices = {index for index, name in enumerate(names) if _NON_GENE_NAME.fullmatch(name)}
    if len(indices) == len(names):
        indices = set()
    for heading, values in annotations.items():
        is_flag = re.fullmatch(f"is({_NON_GENE_TYPE.pattern})", normalize_heading(heading))
        types = {"True", "TRUE", "1"} if is_flag else find_non_gene_types(values, heading)
        if types:
            indices.update(index for index, value in enumerate(values) if value in types)
    return indices
