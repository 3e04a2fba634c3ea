"""Text output that all writers use: quoting of fields, and the destination."""

import gzip
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from genewire._util.files import write_atomically
from genewire.io.formulas import escape_formula


def quote_field(name: str, delimiter: str = "\t") -> str:
    """Return `name` as a field of delimited text: escaped if it resembles a formula, and quoted if needed."""
    field = escape_formula(name)
    if re.search(f'["\r\n{delimiter}]', field):
        return '"' + field.replace('"', '""') + '"'
    return field


def write_text_chunks(texts: Iterable[str], path: str | Path) -> str:
    """Write `texts` atomically to `path`, with gzip if it ends in .gz, or to standard output if it is `-`.

    Returns:
        The destination, for a message.
    """
    chunks = (text.encode() for text in texts)
    if str(path) == "-":
        sys.stdout.buffer.writelines(chunks)
        return "standard output"
    if str(path).endswith(".gz"):
        chunks = (gzip.compress(chunk, compresslevel=3, mtime=0) for chunk in chunks)
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        file.writelines(chunks)
    return str(path)
