"""The options of every command that runs Bazel, and the context that they make."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import click

from buildkit.cli.options import Command, attempts_option, engine_option, offline_option, verbose_option
from buildkit.cli.progress import showing_progress

if TYPE_CHECKING:
    from buildkit.context import Context

_LOCAL_OPTIONS = (
    engine_option,
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1, 5000),
        metavar="N",
        help="Actions at once. By default, what CPUs and memory allow.",
    ),
    attempts_option,
    offline_option,
    verbose_option,
)
_REMOTE_OPTIONS = (
    click.option(
        "--remote-cache",
        metavar="URL",
        help="Share actions through this HTTP or gRPC cache (BUILDKIT_REMOTE_CACHE); '' for none.",
    ),
    click.option(
        "--remote-cache-read-only",
        is_flag=True,
        help="Upload nothing to the remote cache (BUILDKIT_REMOTE_CACHE_READ_ONLY).",
    ),
    click.option(
        "--remote-executor",
        metavar="URL",
        help="Run actions on this gRPC executor's workers, in the same image (BUILDKIT_REMOTE_EXECUTOR).",
    ),
)


@dataclass(frozen=True)
class RunChoice:
    engine: str | None
    jobs: int | None
    attempts: int
    offline: bool
    verbose: bool
    remote_cache: str | None = None
    remote_cache_read_only: bool = False
    remote_executor: str | None = None

    @contextmanager
    def context(self) -> Iterator["Context"]:
        """Progress is shown until the end of the block."""
        from buildkit.context import Context
        from buildkit.settings import load_settings

        keys = ("remote_cache", "remote_cache_read_only", "remote_executor")
        given = {key: value for key in keys if (value := getattr(self, key)) not in (None, False)}
        settings = load_settings({key: value or None for key, value in given.items()})
        with showing_progress(self.verbose) as reporter:
            yield Context(settings=settings, reporter=reporter, offline=self.offline, attempts=self.attempts)


def run_options(command: Command) -> Command:
    """The command gets them as `how`."""
    return _with_options(command, (*_LOCAL_OPTIONS, *_REMOTE_OPTIONS))


def local_run_options(command: Command) -> Command:
    """For a rebuild, which takes no one's results."""
    return _with_options(command, _LOCAL_OPTIONS)


def _with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    @functools.wraps(command)
    def with_choice(*arguments: Any, **rest: Any) -> Any:
        how = RunChoice(
            **{field.name: rest.pop(field.name) for field in fields(RunChoice) if field.name in rest}
        )
        return command(*arguments, how=how, **rest)

    decorated: Command = with_choice
    for option in reversed(options):
        decorated = option(decorated)
    return decorated
