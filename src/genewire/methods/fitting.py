"""Validate and normalize the data, and call a method. Every fit goes through `fit_problems`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from genewire._util.arrays import Floats
from genewire._util.errors import GenewireError
from genewire._util.extras import require_package
from genewire._util.parallel import limit_blas_threads
from genewire.core.dataset import Dataset
from genewire.core.note_kinds import NoteKind
from genewire.core.notes import Note
from genewire.core.sample_order import sort_samples
from genewire.core.scores import Scores
from genewire.methods.base import Method, Problem, evaluate_flag
from genewire.methods.normalization import normalize_dataset


def check_package(method: Method) -> None:
    """Raise a GenewireError if `method` needs an optional package that is not installed."""
    if method.required_package:
        require_package(method.required_package, method.name)


def check_size(method: Method, sample_count: int, gene_count: int) -> None:
    """Raise a GenewireError if the data is too small for `method`."""
    for noun, count, min_count in [
        ("samples", sample_count, method.min_samples),
        ("genes", gene_count, method.min_genes),
    ]:
        if count < min_count:
            raise GenewireError(f"{method.name} needs at least {min_count} {noun}, and the data has {count}")


def check_data(method: Method, parameters: Mapping[str, Any], dataset: Dataset) -> None:
    """Raise a GenewireError if `method` lacks its package, or cannot use the size or times of `dataset`."""
    check_package(method)
    check_size(method, dataset.values.shape[0], len(dataset.genes))
    if evaluate_flag(method.needs_time, parameters):
        timeline = dataset.require_timeline(method.name)
        timeline.get_lagged_rows(method.lag(**parameters))  # raises if every series is too short


def get_method_notes(method: Method, parameters: Mapping[str, Any], dataset: Dataset) -> tuple[Note, ...]:
    """Return the notes of `dataset`, with its time series note amended if `method` does not use the times."""
    notes = method.notes(dataset, **parameters)
    timeline = dataset.timeline
    if timeline is None or evaluate_flag(method.needs_time, parameters):
        return notes
    min_step_count = method.min_time_steps(**parameters)
    time_note = timeline.create_note()
    if min_step_count is None:
        time_note = time_note.replace_fields(ignoring_method=method.name)
    elif timeline.step_count < min_step_count:
        time_note = Note(
            NoteKind.INSUFFICIENT_TIME_STEPS,
            method=method.name,
            min_step_count=min_step_count,
            step_count=timeline.step_count,
            series_count=len(set(timeline.series)),
        )
    return tuple(time_note if note.kind is NoteKind.TIME_SERIES else note for note in notes)


def fit_problems(
    method: Method, problems: Sequence[Problem], parameters: Mapping[str, Any], normalization: str = "none"
) -> list[Scores]:
    """Return the scores of each problem. Problems of equal shape are batched if the method supports it.

    Args:
        method: The method's record.
        problems: Problems whose data is not normalized yet. The first sets the BLAS thread limit.
        parameters: The method's validated parameters.
        normalization: A key of `normalization.NORMALIZATIONS`.

    Raises:
        GenewireError: If a problem's data does not suit the method.
    """
    problems_by_shape: dict[tuple, dict[int, Problem]] = defaultdict(dict)
    for index, problem in enumerate(problems):
        check_data(method, parameters, problem.expression)
        dataset = _prepare_dataset(method, parameters, problem.expression, normalization)
        shape = (problem.expression.values.shape, len(problem.regulators))
        problems_by_shape[shape][index] = replace(problem, expression=dataset)

    matrix_by_index: dict[int, Floats] = {}
    with limit_blas_threads(problems[0].cores):
        for batch in problems_by_shape.values():
            if method.fit_batch:
                matrices = method.fit_batch(list(batch.values()), **parameters)
            else:
                matrices = [method.fit(problem, **parameters) for problem in batch.values()]
            matrix_by_index.update(zip(batch, matrices, strict=True))
    directed = evaluate_flag(method.directed, parameters)
    return [
        _build_scores(matrix_by_index[index], problem, directed, method.signed)
        for index, problem in enumerate(problems)
    ]


def _prepare_dataset(
    method: Method, parameters: Mapping[str, Any], dataset: Dataset, normalization: str
) -> Dataset:
    """Return `dataset` normalized, in the sample order and storage that `method` expects."""
    if not method.keeps_sample_order:
        dataset = sort_samples(dataset, by_time=False)  # times that the method ignores must have no effect
    if not evaluate_flag(method.supports_streaming, parameters):
        dataset = dataset.to_dense()
    return normalize_dataset(dataset, normalization)


def _build_scores(matrix: Floats, problem: Problem, directed: bool, signed: bool) -> Scores:
    """Wrap the output of `Method.fit`. Matrices per time (times × regulators × targets) are also averaged."""
    dataset = problem.expression
    matrix_by_time = {}
    if matrix.ndim == 3:
        matrix_by_time = dataset.index_by_time(matrix)
        # Magnitudes are averaged, so that an effect whose sign changes over time does not cancel.
        matrix = np.copysign(np.abs(matrix).mean(axis=0), matrix.sum(axis=0))
    return Scores(matrix, problem.regulators, dataset.genes, directed, signed, matrix_by_time)
