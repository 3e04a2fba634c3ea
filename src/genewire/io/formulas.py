"""Escaping of names that a spreadsheet would evaluate as a formula, or a reader would skip as a comment."""

import re

# A name such as #7 needs no escape. Leading apostrophes are included so that escaping is reversible.
_NEEDS_ESCAPE = re.compile(r"'*([=+@-]|[#!](?!\w\S*\Z))")


def escape_formula(name: str) -> str:
    """Return `name`, with a leading apostrophe if it could be taken for a formula or a comment."""
    return f"'{name}" if _NEEDS_ESCAPE.match(name) else name


def unescape_formula(field: str) -> str:
    """Return `field` without the apostrophe that `escape_formula` adds."""
    return field.removeprefix("'") if _NEEDS_ESCAPE.match(field) else field
