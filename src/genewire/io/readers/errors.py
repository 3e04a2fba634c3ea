"""Context managers that convert the exceptions of file access and of parsers to GenewireError."""

from collections.abc import Iterator
from contextlib import contextmanager

from genewire._util.errors import GenewireError, prefix_errors


@contextmanager
def wrap_read_errors(name: object) -> Iterator[None]:
    """Prefix every GenewireError with the source's `name`, and convert OSError and MemoryError to one."""
    with prefix_errors(f"{name}: "):
        try:
            yield
        except OSError as error:
            raise GenewireError(f"cannot be read: {error.strerror or error}") from None
        except MemoryError:
            raise GenewireError("does not fit in memory") from None


@contextmanager
def wrap_parser_errors(format_name: str) -> Iterator[None]:
    """Convert any exception that a library raises on a damaged file of `format_name` to a GenewireError."""
    try:
        yield
    except (GenewireError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())
        raise GenewireError(f"cannot be read as {format_name}: {cause[:200]}") from None
