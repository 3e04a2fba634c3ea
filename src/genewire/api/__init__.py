"""The public functions, one per module. Each command of the command line calls one of them."""

from genewire.api.activities import activity
from genewire.api.analysis import Analysis, analyze
from genewire.api.contrasts import Contrast, contrast
from genewire.api.distances import distance
from genewire.api.inference import infer
from genewire.api.rankings import Ranking, rank_regulators
from genewire.api.scoring import score
from genewire.inference.network import Network, read_network

__all__ = [
    "Analysis",
    "Contrast",
    "Network",
    "Ranking",
    "activity",
    "analyze",
    "contrast",
    "distance",
    "infer",
    "rank_regulators",
    "read_network",
    "score",
]
