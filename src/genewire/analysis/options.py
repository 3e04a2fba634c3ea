"""The options of an analysis, shared by the command line, Python and the workflow config."""

from genewire.io.writers import DEFAULT_TOP_EDGE_COUNT
from genewire.parameters import Parameter
from genewire.preprocessing.options import MAX_Q

AUTOMATIC_TEST = "auto"
PERMUTATION_TEST = "permutation"
WITHIN_CLUSTERS_TEST = "within_clusters"

ANALYSIS_OPTIONS = {
    "subsamples": Parameter(50, "Subsamples that support is counted in.", int, at_least=50, at_most=10_000),
    "max_q": MAX_Q,
    "q_value_test": Parameter(
        AUTOMATIC_TEST,
        "The test behind the q-values: refits to permuted data, or correlation within clusters of cells. "
        "auto takes the latter above 5,000 cells and 67 million values.",
        choices=(AUTOMATIC_TEST, PERMUTATION_TEST, WITHIN_CLUSTERS_TEST),
    ),
}


def get_analyzed_edge_count(top: int | None) -> int | None:
    """Return how many of the strongest edges are analyzed when `top` are listed; None means all.

    A small `top` shortens only the list. Analyzing fewer edges would change the q-values and counts too.
    """
    return None if top is None else max(top, DEFAULT_TOP_EDGE_COUNT)
