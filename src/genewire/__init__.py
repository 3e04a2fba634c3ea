"""Infer gene regulatory networks, and say how far to trust them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from genewire._util.errors import GenewireError

if TYPE_CHECKING:
    from genewire.api import (
        Analysis,
        Contrast,
        Network,
        Ranking,
        activity,
        analyze,
        contrast,
        distance,
        infer,
        rank_regulators,
        read_network,
        score,
    )
    from genewire.pipeline.location import snakefile

__version__ = "0.3.0"
__all__ = [
    "Analysis",
    "Contrast",
    "GenewireError",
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
    "snakefile",
]


def __getattr__(name: str) -> Any:
    """Import a public name on first use. Every job of the workflow imports this package, but needs none."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module_name = "genewire.pipeline.location" if name == "snakefile" else "genewire.api"
    return getattr(import_module(module_name), name)


def __dir__() -> list[str]:
    return __all__
