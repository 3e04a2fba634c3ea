"""A contrast from the user's inputs, for the command line and Python alike."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from genewire._util.errors import GenewireError, prefix_errors
from genewire._util.progress import show_progress
from genewire.core.notes import Note
from genewire.differential.design import MAX_CONTRAST_COLUMN_COUNT, build_contrast_design
from genewire.differential.edges import ContrastResult, find_differential_edges
from genewire.differential.grouping import normalize_by
from genewire.io.readers.source_names import get_dataset_name
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import MAX_Q, DataOptions
from genewire.preprocessing.reference import load_reference


def run_contrast(
    data: Any,
    options: DataOptions,
    control: Any,
    max_q: float,
    report_notes: Callable[[Iterable[Note]], object],
    progress_enabled: bool = True,
) -> ContrastResult:
    """Load `data`, and find the edges that differ between the groups of `options.by`.

    Args:
        data: A path or an in-memory table, as `load_dataset` takes it.
        options: How to read it, and the grouping.
        control: The name of the group that the others are compared with, or None.
        max_q: The largest q-value of a selected edge.
        report_notes: Called with the new notes after each stage.
        progress_enabled: Whether to show a progress bar.
    """
    if options.by is None:
        raise GenewireError("--by is required: a column's name, or each sample's group")
    options = replace(options, by=normalize_by(options.by, MAX_CONTRAST_COLUMN_COUNT))
    with prefix_errors("max_q: "):
        max_q = MAX_Q.parse(max_q)
    dataset = load_dataset(data, options)
    report_notes(dataset.notes)
    if isinstance(data, str | os.PathLike):
        dataset = dataset.strip_directories_from_notes(data)
    design = build_contrast_design(dataset, options, control)
    report_notes(design.notes)
    reference = None if options.reference is None else load_reference(options, dataset)
    with show_progress("contrast", progress_enabled) as progress:
        result = find_differential_edges(get_dataset_name(data), dataset, design, max_q, reference, progress)
    report_notes(result.dataset.notes[len(dataset.notes) + len(design.notes) :])
    return result
