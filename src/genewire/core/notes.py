"""Notes: records of what was read, changed or assumed, each with a kind and fields."""

from collections.abc import Iterable, Mapping
from dataclasses import FrozenInstanceError
from string import Formatter
from types import MappingProxyType
from typing import Any, NoReturn

import numpy as np

from genewire._util.formatting import format_count
from genewire.core.note_kinds import NoteKind
from genewire.core.note_templates import TEMPLATES, Template

# A note as JSON: an object with its kind, fields and text, or only the text in files of earlier versions.
SerializedNote = dict[str, Any] | str


class Note(str):
    """An immutable record of a kind and its fields, whose string value is the formatted text.

    It is a `str`, so that users can print, join and search notes. Code in this package branches on `kind` and
    `fields`, never on the text.

    Attributes:
        kind: What the note reports.
        fields: The values for the kind's template, each a string, number or boolean. Lists of names are
            abbreviated by the caller, because the workflow passes notes to its jobs on the command line.
    """

    kind: NoteKind
    fields: Mapping[str, Any]

    def __new__(cls, kind: NoteKind, /, **fields: Any) -> "Note":
        # JSON cannot serialize NumPy scalars.
        fields = {
            name: value.item() if isinstance(value, np.generic) else value for name, value in fields.items()
        }
        note = super().__new__(cls, format_template(TEMPLATES[kind], fields))
        vars(note).update(kind=kind, fields=MappingProxyType(fields))
        return note

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise FrozenInstanceError(f"cannot assign to attribute {name!r} of a Note")

    def __delattr__(self, name: str) -> NoReturn:
        raise FrozenInstanceError(f"cannot delete attribute {name!r} of a Note")

    def __reduce__(self) -> tuple[Any, ...]:
        return _deserialize_note, (_serialize_note(self),)

    def replace_fields(self, **changes: Any) -> "Note":
        """Return a note of the same kind, with the fields in `changes` added or replaced."""
        return Note(self.kind, **{**self.fields, **changes})


class _CountFormatter(Formatter):
    """`str.format` with the additional specification `#noun`, which writes a count and its noun."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("#"):
            return format_count(value, format_spec.removeprefix("#"))
        return format(value, format_spec)


def format_template(template: Template, fields: Mapping[str, Any]) -> str:
    """Return the text of `template` with the values of `fields`.

    Raises:
        KeyError: The template needs a field that `fields` lacks.
    """
    format_string = ""
    for part in template:
        if isinstance(part, str):
            format_string += part
        elif fields.get(part.condition):
            format_string += part.text
    return _CountFormatter().vformat(format_string, (), fields)


def replace_source_path(notes: Iterable[Note], path: str, replacement: str) -> tuple[Note, ...]:
    """Return `notes`, with `replacement` as the name of the expression file that was read from `path`."""
    return tuple(
        note.replace_fields(source=replacement)
        if note.kind is NoteKind.READ and note.fields["source"] == path
        else note
        for note in notes
    )


def serialize_notes(notes: Iterable[str]) -> list[SerializedNote]:
    """Return `notes` as JSON values, for a file or a job's settings. A plain string stays a string."""
    return [_serialize_note(note) if isinstance(note, Note) else note for note in notes]


def deserialize_notes(records: Iterable[SerializedNote]) -> tuple[Note, ...]:
    """Return the notes that `serialize_notes` or an earlier version wrote, in the current wording.

    A bare string, or a record that no current template fits, becomes a `PLAIN_TEXT` note of its stored text.
    """
    return tuple(_deserialize_note(record) for record in records)


def _serialize_note(note: Note) -> dict[str, Any]:
    return {"kind": note.kind.value, "fields": dict(sorted(note.fields.items())), "text": str(note)}


def _deserialize_note(record: SerializedNote) -> Note:
    if isinstance(record, str):
        return Note(NoteKind.PLAIN_TEXT, text=record)
    try:
        return Note(NoteKind(record["kind"]), **record["fields"])
    except (KeyError, ValueError):  # Another version wrote it, with other kinds or fields.
        return Note(NoteKind.PLAIN_TEXT, text=record["text"])
