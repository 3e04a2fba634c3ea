"""The log messages of the public functions, which the command line prints to standard error."""

import logging
from collections.abc import Iterable

from genewire.core.dataset import Dataset
from genewire.core.notes import Note
from genewire.inference.run import Inference
from genewire.preprocessing.label_table import format_label_table

logger = logging.getLogger("genewire.api")
FORCE_HINT = "pass --force (force=True in Python)"


def log_notes(notes: Iterable[Note]) -> None:
    """Log each note at the level of its kind: WARNING if the data was changed, and otherwise INFO."""
    for note in notes:
        logger.log(note.kind.severity, note)


def log_dataset(dataset: Dataset, inference: Inference) -> None:
    """Log what was read, as it applies to the method of `inference`, and each perturbation label's role."""
    log_notes(inference.collect_notes(dataset))
    for line in format_label_table(dataset.label_table):
        logger.info(line)
