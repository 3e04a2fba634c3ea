"""The `genewire` command. Subcommands import the library only when they run, so that --help is fast."""

import atexit
import gc
from collections import Counter
from typing import Any

import click

from genewire._util.errors import GenewireError, format_error
from genewire._util.garbage_collection import reduce_garbage_collection
from genewire.cli import (
    activity,
    analyze,
    contrast,
    examples,
    fetch,
    infer,
    methods,
    rank_regulators,
    run,
    score,
    simulate,
)


class CommandGroup(click.Group):
    """A group that rejects repeated options, and prints expected errors without a traceback."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            _reject_repeated_options(click.Context(command, ctx, name, resilient_parsing=True), arguments)
        return name, command, arguments

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GenewireError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException(
                "out of memory; --regulators or --top-genes makes a job smaller"
            ) from None
        except BrokenPipeError:
            raise  # click exits without a message, as `| head` expects
        except OSError as error:
            raise click.ClickException(format_error(error)) from None


def _reject_repeated_options(context: click.Context, arguments: list[str]) -> None:
    """Raise a usage error for a single-valued option that occurs twice, of which click keeps the last."""
    _, _, occurrences = context.command.make_parser(context).parse_args(list(arguments))
    for option, count in Counter(occurrences).items():
        if count > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            raise click.UsageError(
                f"{'/'.join(option.opts)} takes one value, but was given {count} times; pass it once", context
            )


@click.group(
    cls=CommandGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="genewire")
def main() -> None:
    """Infer gene regulatory networks, and say how far to trust them."""
    reduce_garbage_collection()
    # At exit, the garbage collector would traverse every object of pandas, SciPy and Matplotlib, which takes
    # a noticeable part of a short command's time.
    atexit.register(gc.freeze)


for command in (
    infer.infer,
    analyze.analyze,
    activity.estimate_activity,
    contrast.contrast,
    rank_regulators.rank_regulators,
    score.score,
    fetch.fetch_organism,
    simulate.simulate,
    examples.copy_examples,
    methods.describe_methods,
    run.run,
    run.write_default_config,
):
    main.add_command(command)
