"""The entry point: finds the command, and turns every failure into a message and an exit code."""

import copy
import gc
import importlib
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, NoReturn

import click

from buildkit import __version__
from buildkit.cli.commands import SUMMARIES
from buildkit.cli.output import print_error, print_json, print_warnings
from buildkit.cli.streams import outlast_the_terminal
from buildkit.errors import BuildkitError, InputError, PausedError, Terminated, as_buildkit_error, interrupted
from buildkit.util.credentials import redact

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def load_command(name: str) -> click.Command:
    command: click.Command = importlib.import_module(f"buildkit.cli.commands.{name}").command
    return command


class Commands(click.Group):
    """Lists the commands from their table, and imports one only to run it."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, listed, rest = super().resolve_command(ctx, args)
        command = load_command(name) if listed and name else None
        if command and not ctx.resilient_parsing:
            print_warnings(_repeated_options(command, rest))
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt as interrupt:  # click would make every interrupt exit 1
            raise interrupted(interrupt) from None


def _repeated_options(command: click.Command, arguments: Sequence[str]) -> Iterator[str]:
    """Yields a warning for each value that a later one replaces. Wrapper scripts rely on the last winning."""
    params = [copy.copy(param) for param in command.params]
    single = [it for it in params if isinstance(it, click.Option) and not (it.multiple or it.is_flag)]
    for option in single:
        option.multiple = True
    trial = click.Command(command.name, params=params)
    with suppress(click.ClickException):
        given = trial.make_parser(click.Context(trial)).parse_args(list(arguments))[0]
        for option in single:
            values = given.get(option.name or "")
            if isinstance(values, list) and (dropped := [it for it in values if it != values[-1]]):
                said = f"{option.opts[0]} takes one value: {values[-1]} is used, not {', '.join(dropped)}."
                yield redact(said)


@click.group(
    cls=Commands,
    commands=[click.Command(name, help=summary) for name, summary in SUMMARIES.items()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="buildkit")
def cli() -> None:
    """Build TensorFlow and JAX wheels from source, hermetically, for your GPU.

    Start with `buildkit init`, which writes a profile for this machine, or pick one from `buildkit list`.
    """


def main() -> NoReturn:
    outlast_the_terminal()
    signal.signal(signal.SIGTERM, _terminate)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` leaves it ignored
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup is obeyed
        signal.signal(signal.SIGHUP, _terminate)
    # Loading makes many objects and no garbage, and the system frees all that is left at the end.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    exit_code = run(sys.argv[1:])
    if "rattler" in sys.modules:  # a late call from one of its threads aborts an interpreter that is exiting
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        os._exit(exit_code)
    gc.freeze()
    sys.exit(exit_code)


def run(arguments: Sequence[str]) -> int:
    try:
        return int(cli.main(arguments, prog_name="buildkit", standalone_mode=False) or 0)
    except click.ClickException as usage:
        usage.show()
        error: BuildkitError = InputError(usage.format_message(), "See `buildkit --help`.")
    except (click.Abort, KeyboardInterrupt):
        error = interrupted(KeyboardInterrupt())
        print_error(error)
    except (BuildkitError, OSError) as failure:
        if os.environ.get("BUILDKIT_TRACEBACK"):
            raise
        error = as_buildkit_error(failure)
        print_error(error)
    if "--json" in takewhile("--".__ne__, arguments):
        with suppress(OSError):  # standard output may be what failed
            print_json(
                {
                    "status": "paused" if isinstance(error, PausedError) else "failed",
                    "error": {"message": error.message, "fix": error.fix},
                }
            )
    return error.exit_code


def _terminate(number: int, _frame: object) -> NoReturn:
    raise Terminated(number)
