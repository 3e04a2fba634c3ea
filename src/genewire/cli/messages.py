"""Print the public functions' log messages and progress to standard error, unless --quiet is passed."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from genewire._util.progress import QUIET


class _StandardErrorHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


def print_messages(command: Callable[..., None]) -> Callable[..., None]:
    """Add the option --quiet to `command`, and print what `genewire.api` logs while it runs."""

    @click.option("-q", "--quiet", is_flag=True, help="Print nothing but errors.")
    @wraps(command)
    def run_command(*, quiet: bool, **arguments: Any) -> None:
        logger = logging.getLogger("genewire.api")
        handler = _StandardErrorHandler()
        previous_level = logger.level
        logger.setLevel(logging.ERROR if quiet else logging.INFO)
        logger.addHandler(handler)
        quiet_token = QUIET.set(quiet)
        try:
            command(**arguments)
        finally:
            QUIET.reset(quiet_token)
            logger.removeHandler(handler)
            logger.setLevel(previous_level)

    return run_command
