"""Splits profiles, Pythons and GPUs among images, each of which holds one toolchain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from buildkit.errors import InputError
from buildkit.nightly.matrix import expand
from buildkit.profile.load import LoadedProfile
from buildkit.toolchain.specs import prefix_specs

_HOST = r"[A-Za-z0-9](?:[A-Za-z0-9.-]*[A-Za-z0-9])?(?::\d+)?"
_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_REFERENCE = re.compile(
    rf"(?:{_HOST}/)?{_PART}(?:/{_PART})*(?::\w[\w.-]{{0,127}})?(?P<digest>@sha256:[0-9a-f]{{64}})?", re.ASCII
)
_LONGEST_REFERENCE = 460
_MOST_BUILDS = 200


@dataclass(frozen=True)
class JobBuild:
    """One build of the matrix. `python` and `gpu` are set if the command line chose them."""

    loaded: LoadedProfile
    python: str | None
    gpu: str | None

    @property
    def marks(self) -> dict[str, str]:
        """What stands for each placeholder of a name."""
        profile = self.loaded.profile
        return {
            "{profile}": re.sub("[^a-z0-9]+", "-", self.loaded.name.lower()).strip("-") or "profile",
            "{python}": profile.python,
            "{gpu}": "-".join(profile.archs) or "cpu",
        }

    def fill(self, name: str) -> str:
        for placeholder, mark in self.marks.items():
            name = name.replace(placeholder, mark)
        return name


def load_cells(
    profiles: Sequence[str], settings: Sequence[str], pythons: Sequence[str], gpus: Sequence[str]
) -> list[JobBuild]:
    """Returns the builds that `nightly` makes of these arguments."""
    if len(profiles) * max(1, len(pythons)) * max(1, len(gpus)) > _MOST_BUILDS:
        raise InputError(
            f"That is more than {_MOST_BUILDS} builds a night.", "Split them among several jobs."
        )
    cells = []
    for cell in expand(profiles, settings, pythons, gpus):
        if isinstance(cell.loaded, InputError):
            raise cell.loaded
        cells.append(JobBuild(cell.loaded, cell.loaded.profile.python if pythons else None, cell.gpu))
    return cells


def group_by_image(cells: Sequence[JobBuild], name: str) -> dict[str, list[JobBuild]]:
    """Returns the builds of each image, by `name` with {profile}, {python} and {gpu} filled in.

    Each group is a whole matrix itself. This works offline, so it ignores Bazel's version.
    """
    groups: dict[str, list[JobBuild]] = {}
    for cell in cells:
        group = groups.setdefault(cell.fill(name), [])
        group.append(cell)
        if _toolchain(cell) != _toolchain(group[0]):
            raise cannot_share(group[0], cell, name)
    return groups


def cannot_share(first: JobBuild, second: JobBuild, name: str) -> InputError:
    placeholder = next((mark for mark in first.marks if first.marks[mark] != second.marks[mark]), "{profile}")
    described = [
        f"{c.loaded.name} (Python {c.marks['{python}']}, {c.marks['{gpu}']})" for c in (first, second)
    ]
    return InputError(
        f"{described[0]} and {described[1]} need different toolchains, and an image holds one.",
        f"Put {placeholder} in the name, as in '{name}-{placeholder}', to get one for each.",
    )


def check_reference(name: str, digest_allowed: bool = False) -> None:
    match = _REFERENCE.fullmatch(name) if len(name) <= _LONGEST_REFERENCE else None
    if not match or (match["digest"] and not digest_allowed):
        raise InputError(
            f"{name!r:.120} is not a name for an image.",
            "Write it like registry.example.com/team/nightly:tf, in lower case and without https://. "
            "It may hold {profile}, {python} and {gpu}.",
        )


def registry_of(name: str) -> str | None:
    host, slash, _ = name.partition("/")
    return host if slash and re.search("[.:]|^localhost$", host) else None


def _toolchain(cell: JobBuild) -> object:
    profile = cell.loaded.profile
    # ROCm's architectures are written into the image.
    return prefix_specs(profile), profile.toolchain.base_image, profile.toolchain.setup, profile.rocm
