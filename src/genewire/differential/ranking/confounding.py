"""Detection of a batch in the sample sheet that determines the groups, though no option names it."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from genewire._util.arrays import Ints
from genewire._util.errors import GenewireError
from genewire._util.formatting import format_truncated_list
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.differential.ranking.factors import Factors
from genewire.io.readers.table import TextColumns
from genewire.preprocessing.sample_metadata import MISSING_VALUE_LABELS

# The term must be what the column identifies, as in seq_run_id, and not a qualifier, as in plate_coating or
# batch_corrected_cluster. A leading underscore marks a tool's copy of another column, such as _scvi_batch.
_BATCH_HEADING = re.compile(
    r"(?!_).*(batch(?!.?correct).*"
    r"|((?<![a-z])|(?-i:(?=[A-Z][a-z])))(lane|plate|run|flow.?cell)"
    r"[\W_]*(id|no|nr|num|number|name|date|barcode)?[\W\d_]*)",
    re.IGNORECASE,
)


class Assignment(NamedTuple):
    """The samples of one comparison, in all values of --within together."""

    description: str  # such as "ko against wt"
    parts: list[tuple[Ints, float]]  # rows and their term: 1 in the group, 0 in its baseline, or the number


def check_undeclared_batches(
    assignments: list[Assignment], sheet: TextColumns, factors: Factors, has_cells: bool, is_allowed: bool
) -> list[Note]:
    """Return a note for each column of batches that determines the tested term of any comparison.

    Raises:
        GenewireError: If there is such a column, unless `is_allowed`.
    """
    notes = []
    for heading, batches in _iterate_batch_columns(sheet, factors):
        descriptions = []
        for description, parts in assignments:
            value_by_row = {row: value for rows, value in parts for row in rows.tolist()}
            if not _is_confounded(batches, value_by_row, factors, has_cells):
                continue
            if not is_allowed:
                names = format_truncated_list(sorted({batches[row] for row in value_by_row}), 8)
                raise GenewireError(
                    f"{description} is confounded with the column {heading}: none of its values ({names}) "
                    f"occurs with more than one value of {factors.by}, so a batch effect cannot be separated "
                    "from the difference. If the column holds no technical batches, or to rank the sum of "
                    "both effects, pass --allow-confounding. To count each batch as one replicate, pass "
                    f"--replicate {shlex.quote(heading)}"
                )
            descriptions.append(description)
        if descriptions:
            comparisons = format_truncated_list(descriptions)
            notes.append(Note(NoteKind.BATCH_CONFOUNDED, column=heading, comparisons=comparisons))
    return notes


def _iterate_batch_columns(sheet: TextColumns, factors: Factors) -> Iterator[tuple[str, list[str]]]:
    """Yield the heading and fields of each complete column of batches that does not repeat the labels."""
    for heading, batches in sheet.items():
        if not _BATCH_HEADING.fullmatch(heading):
            continue
        pairs = {(batches[row], factors.levels[row]) for row in factors.labeled_rows}
        repeats_labels = all(batch.casefold() in map(str.casefold, level) for batch, level in pairs)
        if not repeats_labels and all(batch not in MISSING_VALUE_LABELS for batch, _ in pairs):
            yield heading, batches


def _is_confounded(
    batches: list[str], value_by_row: dict[int, float], factors: Factors, has_cells: bool
) -> bool:
    """Return whether each batch has one value of the term, and some batch has several replicates.

    A batch per replicate, such as a sequencing run per sample, is part of the variance between replicates.
    """
    pairs = {(batches[row], value) for row, value in value_by_row.items()}
    if len(pairs) > len({batch for batch, _ in pairs}):
        return False
    if factors.replicates is not None:
        return len({(batches[row], factors.replicates[row]) for row in value_by_row}) > len(pairs)
    if has_cells:  # Several batches on each side may be the donors, and these ranks get no q-values.
        return len(pairs) == len({value for _, value in pairs})
    return len({(batches[row], factors.strata[row]) for row in value_by_row}) < len(value_by_row)
