"""Writing of regulons as gene sets (GMT), and as the table that decoupler takes."""

import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from genewire._util.formatting import format_count
from genewire.io.writers.output import quote_field, write_text_chunks

if TYPE_CHECKING:
    import pandas as pd

REPRESSED_PREFIX = "regulon:repressed="


def write_regulons(regulons: "pd.DataFrame", path: str | Path, format: str) -> str:
    """Write `regulons` to `path` as `format_regulons` formats them, and return a one-line summary."""
    destination = write_text_chunks([format_regulons(regulons, format)], path)
    regulon_count = format_count(regulons.source.nunique(), "regulon")
    edge_count = format_count(len(regulons), "edge")
    return f"Wrote {regulon_count} with {edge_count} to {destination}"


def format_regulons(regulons: "pd.DataFrame", format: str) -> str:
    """Return `regulons`, a table of `source`, `target` and `weight`, as "gmt" or "decoupler" text."""
    if format == "decoupler":
        rows = zip(regulons.source.tolist(), regulons.target.tolist(), regulons.weight.tolist(), strict=True)
        lines = (
            f"{quote_field(source)}\t{quote_field(target)}\t{weight:.6g}\n" for source, target, weight in rows
        )
        return "source\ttarget\tweight\n" + "".join(lines)
    return "".join(_format_gene_set(name, edges) for name, edges in regulons.groupby("source", sort=False))


def _format_gene_set(regulator: object, edges: "pd.DataFrame") -> str:
    """Return a GMT line. Its description lists the repressed targets, percent-encoded and joined by +."""
    repressed = (quote(_replace_separators(name), safe="!'()*") for name in edges.target[edges.weight < 0])
    fields = [regulator, REPRESSED_PREFIX + "+".join(repressed), *edges.target]
    return "\t".join(quote_field(_replace_separators(field)) for field in fields) + "\n"


def _replace_separators(name: object) -> str:
    """Replace tabs and line breaks by spaces, since GMT readers split at them even within quotes."""
    return re.sub("[\t\r\n]", " ", str(name))
