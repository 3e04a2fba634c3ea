"""The exceptions that are reported to the user as one line, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class GenewireError(ValueError):
    """Invalid data or settings. The message is one line that names the cause."""


class PluginError(GenewireError):
    """A plug-in crashed, timed out or returned invalid scores. A study records the failure and continues."""


@contextmanager
def prefix_errors(prefix: str) -> Iterator[None]:
    """Prepend `prefix`, such as a config key or a path, to any GenewireError raised in the block."""
    try:
        yield
    except GenewireError as error:
        raise GenewireError(f"{prefix}{error}") from None


def format_error(error: Exception) -> str:
    """Return the cause of `error` in one line."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return "out of memory" if isinstance(error, MemoryError) else str(error)
