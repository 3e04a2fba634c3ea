"""Notes are immutable records that behave as strings, and that survive serialization."""

import copy
import json
import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from helpers import REFERENCE_DIRECTORY

import genewire
from genewire.core.note_kinds import NoteKind
from genewire.core.note_templates import TEMPLATES
from genewire.core.notes import Note, deserialize_notes, replace_source_path, serialize_notes

NOTE = Note(NoteKind.GENES_EXCLUDED, gene_count=np.int64(1200), reason="constant", genes="A, {B}")


def test_every_kind_has_a_template():
    assert set(TEMPLATES) == set(NoteKind)


def test_note_behaves_as_its_text():
    assert NOTE == "Left out 1,200 genes (constant): A, {B}"
    assert "constant" in NOTE
    assert "\n".join([NOTE, NOTE]) == f"{NOTE}\n{NOTE}"
    assert json.dumps(NOTE) == json.dumps(str(NOTE))


def test_note_is_immutable():
    with pytest.raises(FrozenInstanceError):
        NOTE.kind = NoteKind.READ
    with pytest.raises(TypeError):
        NOTE.fields["reason"] = "other"


def test_pickle_deepcopy_and_json_preserve_kind_and_fields():
    (from_json,) = deserialize_notes(json.loads(json.dumps(serialize_notes([NOTE]))))
    for restored in pickle.loads(pickle.dumps(NOTE)), copy.deepcopy(NOTE), from_json:
        assert (restored, restored.kind, restored.fields) == (NOTE, NOTE.kind, NOTE.fields)


@pytest.mark.parametrize(
    "record",
    [
        "Stored {text}",
        {"kind": "unknown_kind", "fields": {}, "text": "Stored {text}"},
        {"kind": "outliers", "fields": {"unknown_field": 1}, "text": "Stored {text}"},
    ],
)
def test_record_from_another_version_becomes_plain_text(record):
    (note,) = deserialize_notes([record])
    assert (note, note.kind) == ("Stored {text}", NoteKind.PLAIN_TEXT)


def test_version_1_file_has_plain_text_notes():
    notes = genewire.read_network(REFERENCE_DIRECTORY / "stored_v1" / "weave.h5").notes
    assert {note.kind for note in notes} == {NoteKind.PLAIN_TEXT}


def test_replace_source_path_changes_only_the_source():
    note = Note(NoteKind.READ, source="genes", format="tsv", gene_count=2, sample_count=3, orientation="rows")
    assert replace_source_path([note, NOTE], "genes", "x") == (
        "Read x (tsv): 2 genes × 3 samples, rows",
        NOTE,
    )
