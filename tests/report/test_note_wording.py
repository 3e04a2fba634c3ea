"""Rewording notes changes no decision, no methods paragraph and no code fingerprint."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import genewire
from genewire.core import note_templates
from genewire.core.note_kinds import NoteKind
from genewire.pipeline import fingerprint
from genewire.pipeline.plan.jobs import find_report_assets
from genewire.preprocessing.dataset import load_dataset
from genewire.preprocessing.options import DataOptions
from genewire.report import expression_data, methods_paragraph

SAMPLE_COUNT = 24
GENES = [f"G{index}" for index in range(60)]


@pytest.fixture
def counts():
    """Return counts with one missing value, a batch column and a perturbation label."""
    values = np.random.default_rng(0).poisson(200, (SAMPLE_COUNT, len(GENES))).astype(float)
    values[3, 5] = np.nan
    table = pd.DataFrame(values, [f"sample{index}" for index in range(SAMPLE_COUNT)], GENES)
    return table.assign(batch=["a", "b"] * 12, label=["control"] * 18 + ["G1"] * 6)


def reword_all_templates(monkeypatch):
    for kind in NoteKind:
        monkeypatch.setitem(note_templates.TEMPLATES, kind, ("Reworded",))


def test_rewording_preserves_the_methods_paragraph(counts, monkeypatch):
    options = DataOptions(regress_out=["batch"], drop=["sample0"], perturbed="label")
    original = load_dataset(counts, options)
    paragraph = methods_paragraph.describe_preprocessing(original)
    units = expression_data.describe_units(original)
    for phrase in (
        "Excluded on request: sample0",
        "size factors",
        "median replaced",
        "effects of batch",
        "Perturbed: 1",
    ):
        assert phrase in " ".join(paragraph)

    reword_all_templates(monkeypatch)
    reworded = load_dataset(counts, options)
    assert set(reworded.notes) == {"Reworded"}
    assert methods_paragraph.describe_preprocessing(reworded) == paragraph
    assert (
        expression_data.describe_units(reworded) == units == "log2(1 + normalised count), after --regress-out"
    )


def test_rewording_preserves_note_kinds_and_log_levels(counts, monkeypatch, caplog):
    def infer_kinds_and_levels():
        caplog.clear()
        with caplog.at_level(logging.INFO, "genewire"):
            network = genewire.infer(counts[GENES], method="correlation", times=np.arange(SAMPLE_COUNT))
        levels = [record.levelno for record in caplog.records]
        return [(note.kind, note.fields) for note in network.notes], levels

    expected_notes, expected_levels = infer_kinds_and_levels()
    assert dict(expected_notes)[NoteKind.TIME_SERIES]["ignoring_method"] == "correlation"
    assert set(expected_levels) == {logging.INFO, logging.WARNING}
    reword_all_templates(monkeypatch)
    assert infer_kinds_and_levels() == (expected_notes, expected_levels)


def test_network_file_stores_kinds_and_fields_reproducibly(counts, tmp_path):
    for name in "first.h5", "second.h5":
        network = genewire.infer(counts[GENES], method="correlation")
        network.write(tmp_path / name)
    assert (tmp_path / "first.h5").read_bytes() == (tmp_path / "second.h5").read_bytes()
    restored = genewire.read_network(tmp_path / "first.h5")
    assert [vars(note) for note in restored.notes] == [vars(note) for note in network.notes]


def test_templates_are_an_input_of_reports_but_not_of_code_fingerprints():
    templates_path = Path(note_templates.__file__)
    _, imported_paths = fingerprint._hash_source_file(templates_path.with_name("notes.py"))
    assert templates_path.with_name("note_kinds.py") in imported_paths
    assert templates_path not in imported_paths
    assert str(templates_path) in find_report_assets().values()
