"""Profiles times Python versions times GPUs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from buildkit.context.invocation import Invocation
from buildkit.context.log import slug
from buildkit.errors import InputError
from buildkit.hardware import find_gpu
from buildkit.profile.load import SUFFIXES, LoadedProfile, load_profile


@dataclass(frozen=True)
class Cell:
    """One build of a night. The cells of one `target` differ in their Python, and share an index."""

    target: str
    python: str
    loaded: LoadedProfile | InputError
    """A profile that cannot be read is that cell's failure, so that it does not stop the others."""
    gpu: str | None = None
    typed: Invocation | None = None


def cell_of(loaded: LoadedProfile, gpu: str | None) -> Cell:
    target = "-".join([slug(loaded.name), *(loaded.profile.archs if gpu else ())])
    return Cell(target, loaded.profile.python_minor, loaded, gpu)


def expand(
    profiles: Sequence[str], settings: Sequence[str], pythons: Sequence[str], gpus: Sequence[str]
) -> list[Cell]:
    """Returns the cells to build. A GPU goes to its vendor's profiles; one with none is built as it is."""
    cells: dict[tuple[str, str], Cell] = {}
    by_target: dict[str, LoadedProfile] = {}
    for cell in (cell for name in profiles for cell in _cells_of(name, settings, pythons, gpus)):
        cells.setdefault((cell.target, cell.python), cell)
        if isinstance(cell.loaded, LoadedProfile):
            first = by_target.setdefault(cell.target, cell.loaded)
            if first.files != cell.loaded.files:
                raise InputError(
                    f"{first.files[0]} and {cell.loaded.files[0]} would share the index `{cell.target}`.",
                    "Rename one of them.",
                )
    errors = [cell.loaded for cell in cells.values() if isinstance(cell.loaded, InputError)]
    if len(errors) == len(cells):
        raise errors[0]
    for gpu in gpus if not errors else ():
        vendor = find_gpu(gpu).vendor
        if all(loaded.profile.vendor != vendor for loaded in by_target.values()):
            raise InputError(
                f"--gpu {gpu} suits none of these profiles: none has a `{vendor}` section.",
                "Remove it, or add a profile for that vendor.",
            )
    return list(cells.values())


def _cells_of(
    name: str, settings: Sequence[str], pythons: Sequence[str], gpus: Sequence[str]
) -> Iterator[Cell]:
    vendors = {gpu: find_gpu(gpu).vendor for gpu in gpus}
    try:
        vendor = load_profile(name, settings).profile.vendor
    except InputError as error:
        file = Path(name)
        yield Cell(slug(file.stem if file.suffix in SUFFIXES else file.name), "", error)
        return
    suited: list[str | None] = [gpu for gpu in gpus if vendors[gpu] == vendor]
    for gpu in suited or [None]:
        for python in pythons or [""]:
            loaded = load_profile(name, settings, python, gpu)
            yield replace(cell_of(loaded, gpu), typed=Invocation(loaded.name, name, settings, python, gpu))
