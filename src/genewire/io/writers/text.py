"""Writing of edge lists as text. Lines are formatted in blocks, so memory does not grow with the file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from genewire._util.arrays import Ints
from genewire._util.formatting import format_count
from genewire._util.parallel import split_into_blocks
from genewire.core.scores import RankedEdges, Scores
from genewire.io.writers.output import write_text_chunks
from genewire.io.writers.text_formats import (
    DELIMITERS,
    TEXT_FORMATS,
    EdgeColumns,
    TextFormat,
    extend_delimited_format,
    extend_graphml,
)

LINES_PER_BLOCK = 20_000


def write_edges(
    network: Scores,
    path: str | Path,
    format: str,
    top: int | None,
    extra_columns: EdgeColumns | None = None,
    signs: Ints | None = None,
) -> str:
    """Write the edges of `network`, strongest first.

    Args:
        network: The scores.
        path: The output file, which may end in .gz, or `-` for standard output.
        format: A key of TEXT_FORMATS.
        top: The maximum number of edges; None writes all.
        extra_columns: Numbers, flags or text for each ranked edge. Only tsv and csv include them.
        signs: The sign of each ranked edge, if the caller has them. Computing them can cost as much as a fit.

    Returns:
        A one-line summary of what was written.
    """
    ranked = network.rank_edges(top)
    text_format = TEXT_FORMATS[format]
    columns: EdgeColumns = {}
    if format in DELIMITERS:
        columns = {**network.get_optional_columns(ranked), **(extra_columns or {})}
        text_format, columns = extend_delimited_format(DELIMITERS[format], columns)
    elif format == "graphml" and (network.responses is not None or network.evidence is not None):
        text_format, columns = extend_graphml(network.get_optional_columns(ranked))
    destination = write_text_chunks(_iterate_text_chunks(network, ranked, text_format, columns, signs), path)

    repetition = "both ways" if text_format.writes_both_directions else "once"
    direction = "directed" if network.directed else f"undirected, each pair {repetition}"
    summary = f"{ranked.total_count:,} edges ({direction}) to {destination}"
    if len(ranked.rows) < ranked.total_count:
        return f"Wrote the top {len(ranked.rows):,} of {summary}; --top keeps another number, or all"
    return f"Wrote {summary}"


def write_new_targets(network: Scores, path: str | Path, top: int | None) -> str:
    """Write `network.new_targets(top)` to `path` as tab-separated text, and return a one-line summary."""
    ranked, target_ranks = network.rank_new_targets(top)
    columns: EdgeColumns = {**network.get_optional_columns(ranked), "target_rank": target_ranks}
    text_format, columns = extend_delimited_format(DELIMITERS["tsv"], columns)
    destination = write_text_chunks(_iterate_text_chunks(network, ranked, text_format, columns), path)
    targets = format_count(len(target_ranks), "new target")
    regulators = format_count(len(np.unique(ranked.rows)), "regulator")
    return f"Wrote {targets} of {regulators} to {destination}; --top sets the number per regulator"


def _iterate_text_chunks(
    network: Scores,
    ranked: RankedEdges,
    text_format: TextFormat,
    extra_columns: EdgeColumns,
    signs: Ints | None = None,
) -> Iterator[str]:
    """Yield the header, the lines of LINES_PER_BLOCK edges at a time, and the footer."""
    names = np.array([text_format.format_name(gene) for gene in network.genes], dtype=object)
    # A sign indexes this array, so that -1 selects the last label.
    sign_labels = np.array([text_format.sign_labels[sign] for sign in (0, 1, -1)], dtype=object)
    if signs is None and "sign" in text_format.columns:
        signs = network.get_edge_signs(ranked)
    line_template = text_format.line_template.format(directed=str(network.directed).lower())
    yield text_format.format_header(list(names), network.directed)
    for block in split_into_blocks(len(ranked.rows), LINES_PER_BLOCK):
        target_indices = ranked.columns[block]
        columns = {
            "regulator": names[network.regulators[ranked.rows[block]]],
            "target": names[target_indices],
            "score": ranked.strengths[block],
            **{heading: values[block] for heading, values in extra_columns.items()},
        }
        if signs is not None:
            columns["sign"] = sign_labels[signs[block]]
        fields = np.column_stack([columns[heading] for heading in text_format.columns])
        if text_format.writes_both_directions and not network.directed:
            fields = _insert_reversed_edges(fields, np.isin(target_indices, network.regulators))
        yield (line_template * len(fields)) % tuple(fields.ravel().tolist())
    yield text_format.footer


def _insert_reversed_edges(fields: np.ndarray, is_reversible: np.ndarray) -> np.ndarray:
    """Follow each reversible row (regulator, target, score) of `fields` with (target, regulator, score)."""
    both_directions = np.stack([fields, fields[:, [1, 0, 2]]], axis=1)
    is_written = np.column_stack([np.ones(len(fields), dtype=bool), is_reversible])
    return both_directions[is_written]
