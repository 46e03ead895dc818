"""Builds a job's image: the toolchain image with buildkit and some profiles on top."""

import stat
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import docker

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.engine.base import engine_failure
from buildkit.engine.docker.api import IMAGE_LABEL, connect, daemon_errors
from buildkit.engine.docker.image import ImageMaker, build_image
from buildkit.errors import InputError, MachineError
from buildkit.jobs import delivery, layout, runtime
from buildkit.jobs.matrix import JobBuild, cannot_share, check_reference, group_by_image
from buildkit.jobs.profile import check_remotes, write_profile
from buildkit.jobs.quoting import render
from buildkit.nightly.revisions import Follower, held_at
from buildkit.profile.load import LoadedProfile
from buildkit.profile.recipe import Recipe
from buildkit.runner.lock_resolver import LockResolver
from buildkit.runner.resolve import resolve
from buildkit.toolchain.image import Image
from buildkit.toolchain.installed import RECORD_FILE, ImageRecord, prefixes_of
from buildkit.toolchain.prefix import normalise_modes
from buildkit.util import paths
from buildkit.util.tarstream import TarEntry, entries_at, with_folders, write_tar

# A repository that is mounted into a job belongs to some other user.
_GIT_CONFIG = b"[safe]\ndirectory = *\n"


@dataclass(frozen=True)
class BuiltImage:
    name: str
    id: str
    toolchain: str
    profiles: list[str]
    pushed: str | None
    file: Path | None


def make_images(
    context: Context,
    cells: Sequence[JobBuild],
    tag: str | None,
    push: bool,
    export: Path | None,
    follow: bool,
) -> list[BuiltImage]:
    """Builds and delivers the images for `cells`. Refuses all that it can before it builds any."""
    several_pythons = len({cell.python for cell in cells}) > 1
    groups = group_by_image(cells, tag or "buildkit-job:{profile}" + "-{python}" * several_pythons)
    files = {name: Path(group[0].fill(str(export))) for name, group in groups.items() if export}
    if len(set(files.values())) < len(files):
        fix = "Give --export the placeholders that tell the images apart, as in 'job-{profile}-{python}.tar'."
        raise InputError(f"{len(groups)} images cannot all be written to {export}.", fix)
    for name in groups:
        check_reference(name)
        delivery.check(name, push, files.get(name))
    if push and context.offline:
        raise InputError("--push needs the network, which --offline forbids.", "Remove one of them.")
    with context.home.in_use():
        follower = Follower() if follow else None
        planned = {name: plan_image(context, name, group, follower) for name, group in groups.items()}
        api, made = _connect(), []
        for name, recipes in planned.items():
            built = _build_job_image(context, api, name, recipes, [*files.values()])
            if file := files.get(name):
                delivery.export(context, api, name, file)
            pushed = delivery.push(context, api, name) if push else None
            profiles = [recipe.name for recipe in recipes]
            made.append(BuiltImage(name, built, Image.of(recipes[0]).id, profiles, pushed, file))
    return made


def _connect() -> docker.APIClient:
    try:
        return connect()
    except MachineError as error:
        fix = (
            "Making the image needs Docker or Podman's service, here or at DOCKER_HOST. Running it does not."
        )
        raise MachineError(error.message, fix) from None


def plan_image(context: Context, name: str, cells: list[JobBuild], follower: Follower | None) -> list[Recipe]:
    """Returns a recipe for each profile. With a follower, it has the toolchain of the tracked branches."""
    for warning in dict.fromkeys(chain(*(check_remotes(cell.loaded.profile) for cell in cells))):
        context.reporter.warn(warning)
    recipes = [_recipe(context, cell.loaded, follower) for cell in cells]
    by_name: dict[str, Recipe] = {}
    for cell, recipe in zip(cells, recipes, strict=True):
        if Image.of(recipe).id != Image.of(recipes[0]).id:
            raise cannot_share(cells[0], cell, name)
        by_name.setdefault(recipe.name, recipe)
    return list(by_name.values())


def _recipe(context: Context, loaded: LoadedProfile, follower: Follower | None) -> Recipe:
    """Resolves the profile with its lock's sources, but with the toolchain of the tracked commits."""
    if follower is None:
        return resolve(loaded, context, builds_here=False)
    newest = resolve(held_at(loaded, follower.newest(context, loaded)), context, builds_here=False)
    resolver = LockResolver(context, loaded)
    sources = {"source": resolver.known_facts() or newest.lock.source, "commits": resolver.known_commits()}
    return newest.model_copy(
        update={"profile": loaded.profile, "lock": newest.lock.model_copy(update=sources)}
    )


def _build_job_image(
    context: Context, api: docker.APIClient, name: str, recipes: Sequence[Recipe], leave_out: Sequence[Path]
) -> str:
    """Builds the image; returns its id. `leave_out` are buildkit's outputs, which may lie among sources."""
    with tempfile.TemporaryDirectory(dir=context.home.path) as temporary:
        profiles, own = Path(temporary, "profiles"), Path(temporary, "own.tar")
        for recipe in recipes:
            write_profile(context, recipe, profiles, leave_out)
        normalise_modes(profiles)
        python, dependencies = runtime.install_python(context), runtime.install_dependencies(context)
        tag, prepared = ImageMaker(context, api, Image.of(recipes[0])).make()
        variables = (item.partition("=") for item in _inspect(api, tag)["Config"]["Env"] or ())
        record = ImageRecord(
            prepared_id=prepared.id,
            base_image_id=prepared.base_image_id,
            parts=prefixes_of(Image.of(recipes[0])),
            variables={key: value for key, _, value in variables if key not in paths.ENVIRONMENT},
        )
        with own.open("wb") as file:
            file.writelines(write_tar(_own_entries(context, record, profiles), mtime=paths.SOURCE_DATE_EPOCH))
        dockerfile = render("job.Dockerfile.j2", toolchain=tag, toolchain_label=IMAGE_LABEL)
        entries = chain(
            [TarEntry.of_bytes("Dockerfile", dockerfile.encode())],
            entries_at(python, "runner"),
            entries_at(dependencies, f"runner/{runtime.site_packages()}"),
            entries_at(own, own.name),
        )
        context.reporter.note(f"Building {name}.")
        with daemon_errors("build the job's image"):
            if problem := build_image(context, api, entries, tag=name, network_mode="none"):
                raise engine_failure("Docker could not build the job's image", problem)
        return str(_inspect(api, name)["Id"])


def _inspect(api: docker.APIClient, image: str) -> Any:
    with daemon_errors(f"describe {image}"):
        return api.inspect_image(image)  # type: ignore[no-untyped-call]


def _own_entries(context: Context, record: ImageRecord, profiles: Path) -> Iterator[TarEntry]:
    # One volume holds all that lasts between runs.
    cache = Home(Path(layout.HOME)).volumes / f"cache-{record.prepared_id}"
    entries = chain(
        [
            TarEntry(paths.CACHE, stat.S_IFLNK | 0o777, link=cache.as_posix()),
            TarEntry(layout.OUT, stat.S_IFDIR | 0o777),
            TarEntry.of_bytes(layout.PROGRAM, render("launcher.sh.j2").encode(), 0o755),
            TarEntry.of_bytes(f"{layout.JOB}/gitconfig", _GIT_CONFIG),
            TarEntry.of_bytes(RECORD_FILE, record.model_dump_json(indent=1).encode()),
        ],
        runtime.own_files(context, f"{layout.RUNNER_PREFIX}/{runtime.site_packages()}"),
        entries_at(profiles, f"{layout.JOB}/profiles"),
    )
    return with_folders(replace(entry, name=entry.name.lstrip("/")) for entry in entries)
