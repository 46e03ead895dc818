"""The arguments that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import click

from buildkit.cli.progress import showing_progress
from buildkit.context import DEFAULT_ATTEMPTS, Context
from buildkit.context.home import Home
from buildkit.context.invocation import Invocation
from buildkit.context.settings import load_settings
from buildkit.context.time_limit import TimeLimit
from buildkit.engine.choose import ENGINES
from buildkit.output.cache_folder import CacheFolder
from buildkit.profile.load import LoadedProfile, known_profiles, load_profile

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]
NUMBER = r"(\d{1,15}(?:\.\d{1,12})?)\s*"
_UNITS = {"d|days?": 86400, "h|hrs?|hours?": 3600, "m|mins?|minutes?": 60, "s|secs?|seconds?": 1}
_LONGEST_LIMIT = 366 * 86400
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


def gathered(keyword: str, make: Callable[..., object], *options: Decorator) -> Decorator:
    """Adds the options to a command. It gets one argument for them all: what `make` makes of their values."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_one_argument(**values: Any) -> Any:
            own = {name: values.pop(name) for name in inspect.signature(make).parameters if name in values}
            return command(**values, **{keyword: make(**own)})

        decorated: Command = with_one_argument
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def listed(*values: str) -> tuple[str, ...]:
    """Returns the items of an option that may be repeated, or have commas."""
    return tuple(dict.fromkeys(item.strip() for value in values for item in value.split(",") if item.strip()))


engine_option = click.option(
    "--engine",
    type=click.Choice(ENGINES),
    metavar="NAME",
    help="docker if it answers, else sandbox; in-place inside a job's image (BUILDKIT_ENGINE).",
)
_SET_OPTION = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override a key, such as cuda.archs=sm_89,sm_120.",
)


@dataclass(frozen=True)
class ProfileArgs:
    name: str
    settings: tuple[str, ...]
    python: str | None
    gpu: str | None
    debug_in: Path | None = None
    """With --debug, the folder that gets what a debugger needs."""

    @property
    def has_overrides(self) -> bool:
        return bool(self.settings or self.python or self.gpu)

    def load(self) -> LoadedProfile:
        return load_profile(self.name, self.settings, self.python, self.gpu)

    def for_each_python(self) -> list["ProfileArgs"]:
        return [replace(self, python=python) for python in listed(self.python or "")] or [self]

    def invocation(self, loaded: LoadedProfile, run_options: "RunOptions") -> Invocation:
        return Invocation(loaded.name, self.name, self.settings, self.python, self.gpu, run_options.engine)


def complete_profile(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in known_profiles() if name.startswith(typed)]


def profile_argument(required: bool = True, several_pythons: bool = False) -> Decorator:
    """Adds PROFILE with --set, --python and --gpu. The command gets them as `profile_args`."""
    pythons = "The Python that the wheels are for." + " Several give a build for each." * several_pythons
    gpus = 'A card ("RTX 5090"), an architecture (sm_120), or auto. Several give one wheel for all.'

    def make(profile: str | None, settings: tuple[str, ...], python: Any, gpu: Sequence[str]) -> ProfileArgs:
        python = ",".join(python) or None if several_pythons else python
        return ProfileArgs(profile or "", settings, python, ",".join(gpu) or None)

    return gathered(
        "profile_args",
        make,
        click.argument("profile", required=required, shell_complete=complete_profile),
        _SET_OPTION,
        click.option("--python", multiple=several_pythons, metavar="VERSION", help=pythons),
        click.option("--gpu", multiple=True, metavar="GPU", help=gpus),
    )


class MatrixArgs(NamedTuple):
    profiles: tuple[str, ...]
    settings: tuple[str, ...]
    pythons: tuple[str, ...]
    gpus: tuple[str, ...]


matrix_arguments = gathered(
    "matrix",
    lambda profiles, settings, python, gpu: MatrixArgs(profiles, settings, listed(*python), listed(*gpu)),
    click.argument(
        "profiles", metavar="PROFILE...", nargs=-1, required=True, shell_complete=complete_profile
    ),
    _SET_OPTION,
    click.option("--python", multiple=True, metavar="VERSION", help="A Python to build for. Repeatable."),
    click.option("--gpu", multiple=True, metavar="GPU", help="A card or an architecture. Repeatable."),
)

_DOWNLOAD_OPTIONS = (
    click.option(
        "--attempts",
        type=click.IntRange(1),
        default=DEFAULT_ATTEMPTS,
        metavar="N",
        help=f"Tries for a failure that may pass (default {DEFAULT_ATTEMPTS}).",
    ),
    click.option("--offline", is_flag=True, help="Use no network: only what earlier builds fetched."),
    click.option("--verbose", "-v", is_flag=True, help="Show all that the tools print."),
)

_LOCAL_OPTIONS = (
    engine_option,
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1, 5000),
        metavar="N",
        help="Actions at once. By default, what CPUs and memory allow.",
    ),
    *_DOWNLOAD_OPTIONS,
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


def read_size(_context: click.Context, _parameter: click.Parameter, typed: str | None) -> int | None:
    if typed is None:
        return None
    size = re.fullmatch(rf"{NUMBER}(?:([KMGT])i?)?(B?)", typed.strip(), re.IGNORECASE | re.ASCII)
    if not size or (float(size[1]) and not size[2] and not size[3]):
        raise click.BadParameter(f"{typed!r} is not a size with its unit, such as 500M or 50G.")
    return int(float(size[1]) * 1024 ** " KMGT".index((size[2] or " ").upper()))


def read_duration(_context: click.Context, _parameter: click.Parameter, typed: str | None) -> float | None:
    if typed is None:
        return None
    parts = re.fullmatch(
        "".join(rf"(?:{NUMBER}(?:{unit})\s*)?" for unit in _UNITS), typed.strip().lower(), re.ASCII
    )
    seconds = parts and sum(
        float(n or 0) * unit for n, unit in zip(parts.groups(), _UNITS.values(), strict=True)
    )
    if not seconds or seconds > _LONGEST_LIMIT:
        raise click.BadParameter(
            f"{typed!r:.80} is not a time with its units, such as 50s, 90m or 5h30m, up to a year."
        )
    return seconds


_SLICE_OPTIONS = (
    click.option(
        "--time-limit",
        callback=read_duration,
        metavar="TIME",
        help="Pause within this time, such as 5h30m, and exit 75. The next run goes on.",
    ),
    click.option(
        "--cache-dir",
        type=FOLDER,
        metavar="DIR",
        help="Take finished actions and downloads from here, and leave new ones.",
    ),
    click.option(
        "--cache-size",
        callback=read_size,
        metavar="SIZE",
        help="Keep --cache-dir within this size once compressed, such as 9G.",
    ),
)


@dataclass(frozen=True)
class RunOptions:
    attempts: int = DEFAULT_ATTEMPTS
    offline: bool = False
    verbose: bool = False
    engine: str | None = None
    jobs: int | None = None
    remote_cache: str | None = None
    remote_cache_read_only: bool = False
    remote_executor: str | None = None
    time_limit: float | None = None
    cache_dir: Path | None = None
    cache_size: int | None = None

    @contextmanager
    def context(self) -> Iterator[Context]:
        """Yields the command's context. In the block, progress shows and the time limit runs."""
        keys = ("remote_cache", "remote_cache_read_only", "remote_executor")
        given = {key: value for key in keys if (value := getattr(self, key)) not in (None, False)}
        settings = load_settings({key: value or None for key, value in given.items()})
        cache_dir = CacheFolder(self.cache_dir, self.cache_size) if self.cache_dir else None
        limit = TimeLimit(self.time_limit)
        try:
            with showing_progress(self.verbose) as reporter, limit.enforced():
                context = Context(Home.default(), settings, reporter, self.offline, self.attempts)
                yield replace(
                    context, engine=self.engine, jobs=self.jobs, cache_dir=cache_dir, time_limit=limit
                )
        finally:
            if cache_dir and limit.was_reached:
                cache_dir.require_gain()

    def __post_init__(self) -> None:
        if self.cache_size is not None and not self.cache_dir:
            raise click.UsageError("--cache-size bounds a --cache-dir. Name one.")


_run_options = functools.partial(gathered, "run_options", RunOptions)
with_download_options = _run_options(*_DOWNLOAD_OPTIONS)
"""For a command that downloads but runs no Bazel."""
with_local_run_options = _run_options(*_LOCAL_OPTIONS)
"""For a rebuild, which takes no one's results."""
with_run_options = _run_options(*_LOCAL_OPTIONS, *_REMOTE_OPTIONS)
"""For a command that runs Bazel."""
with_build_options = _run_options(*_LOCAL_OPTIONS, *_SLICE_OPTIONS, *_REMOTE_OPTIONS)
"""For a build, which can also be paused and moved."""
