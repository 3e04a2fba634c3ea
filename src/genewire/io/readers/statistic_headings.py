"""The column headings of differential-expression results."""

import re
from collections.abc import Sequence
from typing import NoReturn

from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list

# The first two patterns match the heading in lower case, with each run of punctuation as one underscore.
# A fold change or p-value identifies a test result. It may carry a contrast's name as a prefix or suffix.
_TEST_RESULT = re.compile(
    r".*(base_?mean|log_?(2|10)?_?(fold_?change|fc)|lfc_?se|ave_?expr|[pq]_?value|p_?adj|adj_?p_?val).*|"
    r"(.*_)?(fold_?changes?|[pq]_?vals?|l2fc|fdr|adj_p|proba_de|pp[de]e|(post|real)_?fc|bayes_factor|pr_chisq)(_.*)?|log_?cpm"
)
# These may also name genes or samples, so they count only in a table that has a test result.
_DESCRIPTIVE_STATISTIC = re.compile(
    r"(.*_)?(lfc|fc|z?scores?|[tzf]?_?stat(istic)?s?|wald|coef(ficient)?s?|beta|estimate|effect|std_?err(or)?|"
    r"pct\d?|pts|(my)?auc|(ave|avg|mean)_?(expr|exp|expression|diff)|proportion\d?|dispersion|ci|conf|"
    r"rank(ing)?|goodsgrna)(_.*)?"
)
_SHORT_STATISTIC = re.compile(r"[tBFbpqz]|LR|SE|se|df|power")  # Samples may be named A, B, ... F.
_DETECTION_P_VALUE = re.compile(".*detection_?p_?val.*")  # Arrays have one for each sample; it is no test.
_TOOL_HEADINGS = {
    "DESeq2": {"basemean", "log2foldchange"},
    "edgeR": {"logfc", "logcpm"},
    "limma": {"aveexpr", "p_value"},
    "Seurat": {"p_val", "pct_1"},
    "scanpy": {"logfoldchanges"},
    "Cuffdiff": {"value_1", "test_stat"},
    "sleuth": {"se_b", "qval"},
}


def _to_snake_case(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name).strip("_").casefold()


def is_test_result(name: str) -> bool:
    """Return whether `name` is the heading of a fold change, a p-value or a similar result of a test."""
    normalized = _to_snake_case(name)
    return bool(_TEST_RESULT.fullmatch(normalized)) and not _DETECTION_P_VALUE.fullmatch(normalized)


def is_fold_change(name: str) -> bool:
    """Return whether `name`, the heading of a statistic, is that of a fold change."""
    return re.search("fold|fc", name.casefold()) is not None


def find_statistic_headings(names: Sequence[str]) -> set[int]:
    """Return the indices of the `names` that are headings of differential-expression statistics."""
    # This search avoids matching the slower patterns against every gene of a wide table.
    candidates = [
        (index, name)
        for index, name in enumerate(names)
        if re.search("mean|log|fc|expr|val|adj|fold|fdr|proba|pp[de]e|bayes|chisq", name.casefold())
    ]
    indices = {index for index, name in candidates if is_test_result(name)}
    for index, name in enumerate(names if indices else ()):
        follows_statistic = index - 1 in indices and _SHORT_STATISTIC.fullmatch(name)
        if follows_statistic or _DESCRIPTIVE_STATISTIC.fullmatch(_to_snake_case(name)):
            indices.add(index)
    return indices | {
        index for index, name in candidates if _DETECTION_P_VALUE.fullmatch(_to_snake_case(name))
    }


def reject_statistics_table(statistics: Sequence[str], other_columns: Sequence[str] = ()) -> NoReturn:
    """Raise the error for a table whose numeric columns are `statistics` and `other_columns`."""
    headings = set(map(_to_snake_case, [*statistics, *other_columns]))
    tool = next((f"from {name}: " for name, keys in _TOOL_HEADINGS.items() if keys <= headings), "")
    message = (
        f"is a table of differential-expression statistics ({tool}{format_truncated_list(statistics, 8)}), "
        "not of samples. Pass the expression matrix that was tested, with one value per gene and sample, or "
        "pass this table to `genewire rank-regulators --signature`"
    )
    if len(other_columns) > 2:
        examples = format_truncated_list(other_columns, 3)
        message += f". If {examples} are samples, name them with --keep (* is a wildcard)"
    raise GenewireError(message)
