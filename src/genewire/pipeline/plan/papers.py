"""The figures, tables and settings of the RegnANN and FuzzyReveal papers."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class PublishedResult(NamedTuple):
    """A paper's figure or table: its name there, and the sizes of its experiment in words."""

    name: str
    sizes: str
    max_sizes: Mapping[str, int] = {}  # the largest of each size, by its noun, to compare a run with


_BY_GENES = "50 to 200 genes, 0.8 profiles per gene, 10 replicates"
_BY_PROFILES = "100 genes, 10 to 80 profiles, 10 replicates"
_BY_NORMALIZATION = "200 genes, 160 profiles, 10 replicates"
_MAX_SIZES_200 = {"genes": 200, "profiles": 160, "replicates": 10}
_MAX_SIZES_100 = {"genes": 100, "profiles": 80, "replicates": 10}
# Keyed by the name of the study that reproduces each. These studies are the default run.
PUBLISHED_RESULTS = {
    "fig2": PublishedResult("Figure 2", _BY_GENES, _MAX_SIZES_200),
    "fig3": PublishedResult("Figure 3", _BY_PROFILES, _MAX_SIZES_100),
    "fig4": PublishedResult("Figure 4", _BY_NORMALIZATION, _MAX_SIZES_200),
    "fig5": PublishedResult("Figure 5", _BY_GENES, _MAX_SIZES_200),
    "fig6": PublishedResult("Figure 6", _BY_PROFILES, _MAX_SIZES_100),
    "fig7": PublishedResult("Figure 7", _BY_NORMALIZATION, _MAX_SIZES_200),
    "table8": PublishedResult(
        "Table 8", "7 modules, 445 microarrays, 10 fits in a vote, 10 replicates", {"modules": 7}
    ),
    "table9": PublishedResult("Table 9", "100 genes, 80 profiles, 10 replicates", _MAX_SIZES_100),
    "table9_variance": PublishedResult("Table 9, extended", ""),
    "fuzzy_fig4": PublishedResult(
        "FuzzyReveal's Figure 4",
        "12 genes, 50 profiles, 2 replicates",
        {"genes": 12, "profiles": 50, "replicates": 2},
    ),
    "fuzzy_memberships": PublishedResult("FuzzyReveal's Figures 2 and 3", ""),
}
# The RegnANN paper's values are compared with ours only for methods and topologies with these settings.
PAPER_SETTINGS: dict[str, dict[str, Any]] = {
    "regnann": {"epochs": 10_000, "learning_rate": 0.01, "momentum": 0.1, "threshold": 0.5},
    "aracne": {"eps": 0, "threshold": 0.001},
    "clr": {"threshold": 0.001},
    "keller": {"threshold": 0.001},
    "barabasi": {"power": 1},
    "erdos_renyi": {"mean_degree": 1},
}
# For captions. Results of either solver are compared with the paper's values.
SOLVER_DESCRIPTIONS = {"sgd": "which is the paper's training", "batch": "which is not the paper's training"}
