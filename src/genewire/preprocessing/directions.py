"""Inference of a perturbation's direction from the perturbed gene's own expression.

The label decides first, and then `--perturbed-as`. Otherwise a gene whose own RNA falls by 3 standard errors
is down, and one whose RNA rises that clearly and at least fourfold is up. If that is the only perturbed gene,
the error asks for `--perturbed-as`. Every other gene takes the experiment's direction, which is down unless
most measured genes rise, or rises far outnumber falls.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from genewire._util.arrays import Floats, Ints
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note

MIN_T_STATISTIC = 3  # of a gene's own change, for it to be evidence of a direction
MIN_INDUCTION = 2  # a fourfold rise in log2 units, which a knock-out's own transcript is unlikely to reach
MIN_CONTROL_COUNT = 3  # with fewer controls, a gene's own level is compared with all other samples
MIN_UNOPPOSED_RISE_COUNT = 7  # so many rises without a fall have p < 0.01 in a sign test
DIRECTION_NAMES = {-1: "down", 1: "up"}


def infer_directions(
    stated_directions: Sequence[Mapping[str, int]], values: Floats, genes: list[str], perturbed_as: str
) -> tuple[dict[str, int], list[Note]]:
    """Return -1 or +1 for each gene that some label gives no direction, and notes on those assumed.

    A fall of a gene's own RNA means down, and a fourfold rise up. A smaller rise also occurs in knock-outs,
    so all other genes take the experiment's direction. That is down, unless several genes rise and they are
    most of the measured ones or far outnumber those that fall. One gene therefore never decides for others.

    Args:
        stated_directions: Per sample, gene → the direction in its label, or 0.
        values: Samples × `genes`, in log2 units.
        genes: The measured genes.
        perturbed_as: "down" or "up" to give that direction to every gene, or "auto".

    Raises:
        GenewireError: There is only one gene, and its rise is less than fourfold.
    """
    rows_by_gene: dict[str, list[int]] = {}
    for row, sample_directions in enumerate(stated_directions):
        for gene, direction in sample_directions.items():
            if not direction:
                rows_by_gene.setdefault(gene, []).append(row)
    if perturbed_as != "auto":
        return dict.fromkeys(rows_by_gene, 1 if perturbed_as == "up" else -1), []

    control_rows = np.flatnonzero([not sample_directions for sample_directions in stated_directions])
    changes = {
        gene: _compute_expression_change(values[:, column], rows_by_gene[gene], control_rows)
        for column, gene in enumerate(genes)
        if gene in rows_by_gene
    }
    rise_count = sum(change > 0 for change in changes.values())
    fall_count = sum(change < 0 for change in changes.values())
    if len(rows_by_gene) == 1 and rise_count and max(changes.values()) < MIN_INDUCTION:
        raise GenewireError(
            f"--perturbed cannot tell the direction of {min(changes)}: its RNA rises less than fourfold, as "
            "after a weak induction or in a knock-out whose transcript accumulates; "
            "pass --perturbed-as up or --perturbed-as down"
        )
    is_majority = rise_count >= 2 and 2 * rise_count > len(changes)
    is_activation_screen = is_majority or rise_count >= MIN_UNOPPOSED_RISE_COUNT * (fall_count + 1)
    default_direction = 1 if is_activation_screen else -1
    directions = dict.fromkeys(rows_by_gene, default_direction)
    directions |= {gene: -1 for gene, change in changes.items() if change < 0}
    directions |= {gene: 1 for gene, change in changes.items() if change >= MIN_INDUCTION}
    return directions, _describe_directions(directions, changes, default_direction)


def _describe_directions(
    directions: Mapping[str, int], changes: Mapping[str, float], default_direction: int
) -> list[Note]:
    """Return notes on the `directions` that the `changes` do not confirm, and on unexpected inductions."""
    notes = []
    assumed_genes = sorted(
        gene for gene, direction in directions.items() if direction * changes.get(gene, 0) <= 0
    )
    if assumed_genes:
        notes.append(
            Note(
                NoteKind.DIRECTION_ASSUMED,
                direction=DIRECTION_NAMES[default_direction],
                gene_count=len(assumed_genes),
                genes=format_truncated_list(assumed_genes),
            )
        )
    induced_genes = sorted(gene for gene, direction in directions.items() if direction > 0)
    if induced_genes and default_direction < 0:
        notes.append(
            Note(
                NoteKind.INDUCTION_INFERRED,
                gene_count=len(induced_genes),
                genes=format_truncated_list(induced_genes),
            )
        )
    return notes


def _compute_expression_change(levels: Floats, rows: list[int], control_rows: Ints) -> float:
    """Return a gene's mean level in `rows` minus that in the controls, or 0 if Student's t is small."""
    perturbed = levels[rows]
    reference = levels[control_rows] if len(control_rows) >= MIN_CONTROL_COUNT else np.delete(levels, rows)
    if len(reference) < 2:
        return 0.0
    sum_of_squares = perturbed.var() * len(perturbed) + reference.var() * len(reference)
    pooled_variance = sum_of_squares / (len(perturbed) + len(reference) - 2)
    standard_error = np.sqrt(pooled_variance * (1 / len(perturbed) + 1 / len(reference)))
    change = float(perturbed.mean() - reference.mean())
    return change if abs(change) > MIN_T_STATISTIC * standard_error else 0.0
