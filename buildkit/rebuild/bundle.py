"""Packs every input of a build into one file, and unpacks it where a rebuild looks for each."""

import io
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from buildkit.bazel.session import Session
from buildkit.bazel.sync import State
from buildkit.context import Context
from buildkit.context.log import BuildLog
from buildkit.errors import BuildError, BuildkitError, InputError, MachineError, StepError
from buildkit.manifest.model import MAX_BYTES, Archive, Manifest, parse_manifest
from buildkit.network.download import Download, cached_path, download, download_all
from buildkit.output.folder import single_file
from buildkit.profile.lock import Package
from buildkit.rebuild.bundle_file import BundleReader, reading_bundle, write_bundle
from buildkit.rebuild.commits import check_commits, commit_objects
from buildkit.rebuild.fetched import (
    OWN_DOWNLOAD_CACHE,
    FetchSetup,
    fetched_entries,
    pack_fetched,
    seed_downloads,
)
from buildkit.rebuild.replay import Replay, open_replay, recipe_of
from buildkit.rebuild.secrets import with_secrets
from buildkit.rebuild.sources import Places, find_sources
from buildkit.source.store import Store
from buildkit.toolchain.official_bazel import binary_download
from buildkit.toolchain.prefix import download_packages, package_download
from buildkit.toolchain.specs import SANDBOX
from buildkit.util.fallback import first_that_works
from buildkit.util.files import remove, replacing, sha256_of

_MANIFEST, _FETCHED, _SETUP = "manifest.json", "fetched.tar", "fetch-setup.json"
_MAX_SETUP_BYTES = 1 << 20


def bundle(context: Context, log: BuildLog, manifest: Manifest, places: Places, out: Path) -> tuple[str, ...]:
    """Writes the bundle to `out`, and returns the inputs that it cannot hold."""
    folder = single_file(out, "--out", _is_a_whole_bundle)
    folder.check(out)
    plan, lacks = manifest.recipe.plan, _what_no_bundle_holds(manifest)
    with_secrets(manifest.recipe, places.secrets, log.warn)  # nothing is compiled, so it may do without
    context = context.with_secrets(places.secrets)
    log.stage("source")
    sources = find_sources(context, manifest, places)
    check_commits(context, manifest, places)
    log.stage("download")
    download_packages(context, _packages(manifest))
    files = {one.sha256: path for one, path in download_all(context, _toolchain(context, manifest)).items()}
    files |= {archive.sha256 or "": _get(context, archive) for archive in _patched_archives(manifest)}
    with open_replay(context, log, manifest, sources, "bundle") as replay, folder.writing(out) as scratch:
        replay.start(OWN_DOWNLOAD_CACHE)
        seed_downloads(replay.session.workspace, manifest.archives)
        replay.fetch()

        log.stage("pack")
        write_bundle(scratch, _members(replay, files), lacks)

        # Years from now is too late to learn that something is missing.
        log.stage("rehearse")
        replay.start(OWN_DOWNLOAD_CACHE)
        bazel = replay.bazel
        with reading_bundle(scratch) as reader:
            restore_fetched(reader, replay.session, bazel.state)
        try:
            bazel.call("build", ["--nobuild", "--", *plan.first_targets, *plan.all_targets], network=False)
        except BuildkitError as error:
            if isinstance(error, StepError) and error.diagnosis.category in ("disk", "memory"):
                raise
            raise BuildError(
                "With only what the bundle would hold, Bazel still lacks a repository. The log names it.",
                "Replace that repository with a pin, build again, and bundle that build.",
                "missing-download",
            ) from None
        replay.finish()
    return lacks


def _members(replay: Replay, downloads: Mapping[str, Path]) -> Iterator[tuple[str, IO[bytes]]]:
    """Yields each member's name and content. `downloads` are by their hashes."""
    inputs, workspace, bazel = replay.sources.inputs, replay.session.workspace, replay.bazel
    yield _MANIFEST, io.BytesIO(replay.manifest.text().encode())
    for tree in {one.tree.id: one.tree for one in (inputs.main, *inputs.pins.values())}.values():
        command = ("pack-objects", "--revs", "--stdout", "--quiet", "--window=0")
        with tree.store.reading(*command, stdin=f"{tree.id}\n".encode()) as pack:
            yield f"trees/{tree.id}.pack", pack
    for commit, text in commit_objects(replay.context, replay.manifest).items():
        yield f"commits/{commit}", io.BytesIO(text)
    for sha256, path in downloads.items():
        with path.open("rb") as file:
            yield f"downloads/{sha256}", file
    for content in pack_fetched(workspace, bazel.repositories(), replay.recipe.secret_values):
        yield _FETCHED, content
    yield _SETUP, io.BytesIO(FetchSetup.of(workspace, bazel.state).model_dump_json().encode())


def _is_a_whole_bundle(path: Path) -> bool:
    with suppress(InputError), reading_bundle(path):
        return True
    return False


def manifest_in(reader: BundleReader) -> Manifest:
    return parse_manifest(reader.read(_MANIFEST, MAX_BYTES), f"The manifest in {reader.path}")


def unpack(context: Context, reader: BundleReader, manifest: Manifest) -> None:
    """Unpacks a bundle into the home's caches, where each file lies under its hash and displaces no other."""
    reader.check(context.reporter)
    if _FETCHED not in reader.index.members:
        raise reader.damaged(f"it lacks {_FETCHED}")
    for record in (manifest.source, *manifest.pins.values()):
        if record.tree:
            store = _unpack_tree(context, reader, record.tree)
            if f"commits/{record.commit}" in reader.index.members:  # git gives it the name of its true hash
                content = reader.read(f"commits/{record.commit}", _MAX_SETUP_BYTES)
                store.attempt("hash-object", "-w", "-t", "commit", "--stdin", stdin=content)
    archives = [
        Download(one.urls[0], one.sha256) for one in _patched_archives(manifest) if one.sha256 and one.urls
    ]
    # A later buildkit has a later bubblewrap, which it gets as any build would.
    optional = {package.sha256 for package in recipe_of(manifest).lock.environments[SANDBOX].packages}
    for wanted in (*_toolchain(context, manifest), *archives):
        name, path = f"downloads/{wanted.sha256}", cached_path(context, wanted)
        if reader.index.members.get(name) != wanted.sha256:
            if wanted.sha256 in optional:
                continue
            raise reader.damaged(f"it lacks {wanted.name}")
        if not path.is_file() or sha256_of(path) != wanted.sha256:
            with replacing(path) as scratch, scratch.open("wb") as file:
                file.writelines(reader.chunks(name))


def restore_fetched(reader: BundleReader, session: Session, state: State) -> None:
    workspace = session.workspace
    try:
        # Twice, so that no engine is left with half an archive, or hides why it ended.
        with reader.open(_FETCHED) as tar:
            for _ in fetched_entries(tar):
                pass
        with reader.open(_FETCHED) as tar:
            workspace.send(fetched_entries(tar, session.recipe.secret_values))
    except (tarfile.TarError, ValueError) as fault:
        raise reader.damaged(f"in {_FETCHED}, {fault}") from None
    if _SETUP in reader.index.members:  # the first release wrote none
        try:
            setup = FetchSetup.model_validate_json(reader.read(_SETUP, _MAX_SETUP_BYTES))
        except ValueError:
            raise reader.damaged(f"{_SETUP} cannot be read") from None
        state.variables, state.overrides = setup.variables, list(setup.overrides)
        state.save(workspace)


def _what_no_bundle_holds(manifest: Manifest) -> tuple[str, ...]:
    plan = manifest.recipe.plan
    lacks = [f"the base image {plan.base_image}; keep it with `docker save`"] if plan.base_image else []
    return (*lacks, *(["whatever the `toolchain.setup` commands download"] if plan.setup else []))


def _packages(manifest: Manifest) -> list[Package]:
    environments = recipe_of(manifest).lock.environments.values()
    return [package for environment in environments for package in environment.packages]


def _toolchain(context: Context, manifest: Manifest) -> Sequence[Download]:
    lock, packages = recipe_of(manifest).lock, _packages(manifest)
    binary = [binary_download(lock.bazel_binary)] if lock.bazel_binary else []
    return list(dict.fromkeys([*(package_download(context, package) for package in packages), *binary]))


def _patched_archives(manifest: Manifest) -> list[Archive]:
    return [record.archive for record in manifest.pins.values() if record.archive]


def _get(context: Context, archive: Archive) -> Path:
    wanted = [Download(url, archive.sha256 or "") for url in archive.urls]
    wanted.sort(key=lambda one: not cached_path(context, one).is_file())
    if not wanted or not archive.sha256:
        raise InputError(
            f"The manifest gives `{archive.repository}` no URL or no hash.", "Use it as it was written."
        )
    return first_that_works(wanted, lambda one: download(context, one))


def _unpack_tree(context: Context, reader: BundleReader, tree: str) -> Store:
    store, name = Store.of(context.home, f"bundle/{tree}"), f"trees/{tree}.pack"
    with store.opened(context.home):
        if store.kept("bundle"):
            return store
        try:
            with store.writing("index-pack", "--stdin") as pack:
                pack.writelines(reader.chunks(name))
            store.git("rev-list", "--objects", "--quiet", tree)  # finds what is missing
            store.git("read-tree", tree)  # refuses a path such as `..`
            store.keep("bundle", tree)
        except BaseException as error:
            remove(store.path)
            if isinstance(error, MachineError) and error.category != "disk":
                raise reader.damaged(f"{name} does not hold that tree, whole and with safe paths") from None
            raise
    return store
