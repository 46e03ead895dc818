"""The arguments that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from buildkit.engine.names import ENGINES

if TYPE_CHECKING:
    from buildkit.profile.load import LoadedProfile

Command = Callable[..., Any]
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)

engine_option = click.option(
    "--engine",
    type=click.Choice(ENGINES),
    metavar="NAME",
    help="Where to build: docker if it answers, else sandbox; in-place inside a job's image.",
)
attempts_option = click.option(
    "--attempts",
    type=click.IntRange(1),
    default=10,
    metavar="N",
    help="Tries for a failure that may pass (default 10).",
)
offline_option = click.option(
    "--offline", is_flag=True, help="Use no network: only what earlier builds fetched."
)
verbose_option = click.option("--verbose", "-v", is_flag=True, help="Show all that the tools print.")
set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override a key, such as cuda.archs=sm_89,sm_120.",
)


@dataclass(frozen=True)
class ProfileChoice:
    name: str
    settings: tuple[str, ...]
    python: str | None
    gpu: str | None

    @property
    def has_overrides(self) -> bool:
        return bool(self.settings or self.python or self.gpu)

    def load(self) -> "LoadedProfile":
        from buildkit.profile.load import load_profile

        return load_profile(self.name, self.settings, self.python, self.gpu)


def complete_profile(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from buildkit.profile.load import known_profiles

    return [name for name in known_profiles() if name.startswith(typed)]


def profile_argument(required: bool = True) -> Callable[[Command], Command]:
    """PROFILE with --set, --python and --gpu. The command gets `choice`, or None without a PROFILE."""

    def decorate(command: Command) -> Command:
        @click.argument("profile", required=required, shell_complete=complete_profile)
        @set_option
        @click.option("--python", metavar="VERSION", help="The Python that the wheels are for.")
        @click.option("--gpu", metavar="GPU", help='A card ("RTX 5090"), an architecture (sm_120), or auto.')
        @functools.wraps(command)
        def with_choice(
            *arguments: Any,
            profile: str | None,
            settings: tuple[str, ...],
            python: str | None,
            gpu: str | None,
            **rest: Any,
        ) -> Any:
            if profile is None and (settings or python or gpu):
                raise click.UsageError("--set, --python and --gpu change a PROFILE. Name one.")
            choice = None if profile is None else ProfileChoice(profile, settings, python, gpu)
            return command(*arguments, choice=choice, **rest)

        return with_choice

    return decorate


@dataclass(frozen=True)
class MatrixChoice:
    profiles: tuple[str, ...]
    settings: tuple[str, ...]
    pythons: tuple[str, ...]
    gpus: tuple[str, ...]


def matrix_arguments(command: Command) -> Command:
    """PROFILE... with --set and repeatable --python and --gpu. The command gets them as `matrix`."""

    @click.argument(
        "profiles", metavar="PROFILE...", nargs=-1, required=True, shell_complete=complete_profile
    )
    @set_option
    @click.option(
        "--python", "pythons", multiple=True, metavar="VERSION", help="A Python to build for. Repeatable."
    )
    @click.option(
        "--gpu", "gpus", multiple=True, metavar="GPU", help="A card or an architecture. Repeatable."
    )
    @functools.wraps(command)
    def with_matrix(*arguments: Any, **rest: Any) -> Any:
        pythons, gpus = _listed(rest.pop("pythons")), _listed(rest.pop("gpus"))
        matrix = MatrixChoice(rest.pop("profiles"), rest.pop("settings"), pythons, gpus)
        return command(*arguments, matrix=matrix, **rest)

    return with_matrix


def _listed(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(item.strip() for value in values for item in value.split(",") if item.strip())
