"""The table of perturbation labels as text: each label's role, genes and direction."""

from collections.abc import Mapping, Sequence
from typing import Any

from genewire._util.formatting import format_truncated_list

MAX_PRINTED_ROW_COUNT = 60


def format_label_table(label_table: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the lines of an aligned table of `Dataset.label_table`, or none if that is empty.

    Labels with the same meaning, such as the guides of one gene, share a line.
    """
    columns = ("role", "genes", "direction", "reason")
    groups: dict[tuple[str, ...], list[Mapping[str, Any]]] = {}
    for row in label_table:
        groups.setdefault(tuple(row[column] for column in columns), []).append(row)
    if not groups:
        return []
    table = [("label", "role", "genes", "direction", "samples", "reason")]
    for (role, genes, direction, reason), rows in list(groups.items())[:MAX_PRINTED_ROW_COUNT]:
        labels = format_truncated_list((row["label"] or "(empty)" for row in rows), 3)
        table.append((labels, role, genes, direction, f"{sum(row['samples'] for row in rows):,}", reason))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [f"  {'  '.join(map(str.ljust, fields, widths))}".rstrip() for fields in table]
    if len(groups) > MAX_PRINTED_ROW_COUNT:
        lines.append(
            f"  and {len(groups) - MAX_PRINTED_ROW_COUNT:,} more; the report of `genewire analyze` and "
            "Network.perturbation_labels list every label"
        )
    return lines
