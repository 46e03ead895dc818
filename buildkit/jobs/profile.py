"""A profile as a job's image holds it: one file with no parent, its lock, and the files that it names."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from buildkit.context import Context
from buildkit.errors import InputError
from buildkit.network.download import Download, download
from buildkit.profile.lock import lock_text
from buildkit.profile.model import Profile
from buildkit.profile.patchset import MANIFEST, PatchManifest, PatchSet
from buildkit.profile.recipe import Recipe
from buildkit.profile.secrets import read_secrets, secret_files
from buildkit.source.folder import import_folder
from buildkit.source.store import git_environment, run_git
from buildkit.util.credentials import redact
from buildkit.util.files import copy_file, write_text

_SSH = re.compile(r"(git\+)?ssh://|[\w.@-]{2,}:(?!//)")
_SOURCE_FILES = ("path", "url", "build_file")


def local_files(profile: Profile) -> set[str]:
    data = profile.model_dump(mode="json")
    named = {section[key] for _, section, key in _file_keys(data)}
    named |= {folder for _, source in _sources(data) for folder in _local_repositories(source)}
    return named | {name for name in profile.patches if Path(name).is_absolute()}


def check_remotes(profile: Profile) -> Iterator[str]:
    """Refuses what a job cannot or must not fetch, and yields warnings."""
    for label, source in _sources(profile.model_dump(mode="json")):
        for url in filter(None, (source.get(key) for key in ("git", "url", "merge"))):
            if _SSH.match(url):
                raise InputError(
                    f"`{label}` is fetched by SSH ({redact(url)}), which a job's image does not have.",
                    "Use its https:// address, and give the job a .netrc: see docs/container-jobs.md.",
                )
        for folder in _local_repositories(source):
            yield f"`{label}` follows the repository {folder}. Mount it in the job at that same path."


def write_profile(context: Context, recipe: Recipe, folder: Path, leave_out: Sequence[Path] = ()) -> Path:
    """Writes the profile, its lock and its files with relative paths only, so `folder` can be moved."""
    secrets = recipe.profile.secrets
    if places := ", ".join(str(secret.env or secret.file) for secret in secrets.values()):
        context.reporter.warn(f"The image holds no secret. Give the job these variables or files: {places}.")
    # A folder source is searched for each value that this machine has. Only the job must have them all.
    for name, secret in secrets.items():
        with suppress(InputError):
            context = context.with_secrets(read_secrets({name: secret}))
    data = recipe.profile.model_dump(mode="json", exclude_defaults=True)
    files = f"./{recipe.name}.files"
    for label, section, key in _file_keys(data):
        local = Path(section[key])
        section[key] = f"{files}/{label}.{key}/{local.name}"
        if key == "path":
            private = [*leave_out, *secret_files(recipe.profile)]
            _copy_source(context, local / section.pop("subdir", ""), folder / section[key], private)
        else:
            # An archive may be among the home's, if it is not beside its profile.
            local = download(context, Download(str(local), section["sha256"])) if key == "url" else local
            copy_file(local, folder / section[key])
    for index, patch_set in enumerate(recipe.patch_sets):
        data["patches"][index] = f"{files}/patches/{index}/{patch_set.name}"
        _write_patch_set(patch_set, folder / data["patches"][index])
    path = folder / f"{recipe.name}.yaml"
    write_text(path, yaml.safe_dump(data, sort_keys=False))
    path.with_suffix(".lock").write_text(lock_text(recipe.lock), encoding="utf-8")
    return path


def _sources(data: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "source", data["source"]
    yield from ((f"pins.{name}", pin) for name, pin in data.get("pins", {}).items())


def _local_repositories(source: dict[str, Any]) -> list[str]:
    remotes = (source.get("git") or "", (source.get("merge") or "").rpartition("#")[0])
    return [remote for remote in remotes if Path(remote).is_absolute() or remote.startswith("file:")]


def _file_keys(data: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Yields each key that names a file of this machine, after its section's name and data."""
    sections = [(label, source, _SOURCE_FILES) for label, source in _sources(data)]
    for label, section, keys in [*sections, ("smoke", data.get("smoke") or {}, ("script",))]:
        yield from ((label, section, key) for key in keys if Path(section.get(key) or "").is_absolute())


def _copy_source(context: Context, source: Path, folder: Path, leave_out: Sequence[Path]) -> None:
    """Copies what a build would take of a folder, so ignored files and git's own stay out of the image."""
    tree = import_folder(context, str(source), leave_out)
    folder.mkdir(parents=True)
    with tree.store.index_of(tree.id) as index:
        tree.store.git("checkout-index", "--all", env=index | {"GIT_WORK_TREE": str(folder)}, cwd=folder)
    if any(folder.rglob(".gitignore")):
        # A tracked file counts though a rule ignores it, so an index lists them all.
        for command in (("init", "--template="), ("add", "--intent-to-add", "--force", ".")):
            run_git(*command, cwd=folder, env=git_environment()).check_returncode()


def _write_patch_set(patch_set: PatchSet, path: Path) -> None:
    blobs = {path / name: blob for name, blob in patch_set.patches.items()}
    if list(patch_set.patches) == [patch_set.name] and not patch_set.why:  # a lone file
        blobs = {path: patch_set.patches[patch_set.name]}
    else:
        manifest = patch_set.model_dump(include=set(PatchManifest.model_fields), exclude_defaults=True)
        write_text(path / MANIFEST, yaml.safe_dump(manifest))
    for file, blob in (
        blobs | {path / "files" / name: blob for name, blob in patch_set.files.items()}
    ).items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(blob.content)
        file.chmod(0o755 if blob.executable else 0o644)
