"""Builds a manifest's wheels again, from nothing but its inputs, and compares."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from buildkit import __version__
from buildkit.context import Context
from buildkit.context.log import BuildLog
from buildkit.errors import InputError
from buildkit.manifest.model import ArtifactRecord, Manifest, WheelRecord, read_manifest
from buildkit.manifest.sbom import sbom_of
from buildkit.output.publish import ARTIFACTS, Published, publish
from buildkit.rebuild.bundle import manifest_in, restore_fetched, unpack
from buildkit.rebuild.bundle_file import is_bundle, reading_bundle
from buildkit.rebuild.claims import false_claims, not_checked
from buildkit.rebuild.commits import check_commits
from buildkit.rebuild.fetched import OWN_DOWNLOAD_CACHE
from buildkit.rebuild.replay import open_replay, recipe_of
from buildkit.rebuild.secrets import with_secrets
from buildkit.rebuild.sources import Places, find_sources
from buildkit.runner.finished import set_aside
from buildkit.toolchain.image import Image
from buildkit.util.files import copy_file, require_writable, sha256_of
from buildkit.util.text import printable
from buildkit.wheel.compare import Difference, differences, list_files

Verdict = Literal[
    "identical", "same-files", "unconfirmed", "differs", "replaced", "misdescribed", "missing", "extra"
]


@dataclass(frozen=True)
class Comparison:
    file: str
    verdict: Verdict
    expected: str | None
    rebuilt: str | None
    differences: tuple[Difference, ...] = ()


@dataclass(frozen=True)
class Verification:
    wheels: Sequence[Comparison]
    kept: Path | None
    """The folder that holds the rebuilt wheels."""
    work: dict[str, int]
    unchecked_commits: Sequence[str]
    false_claims: Sequence[str]
    """What the manifest says, beside its outputs, that the rebuild contradicts."""
    not_checked: Sequence[str]

    @property
    def status(self) -> Literal["verified", "differs", "misdescribed", "unchecked-commit"]:
        if not _confirmed(self.wheels):
            return "differs"
        if self.false_claims:
            return "misdescribed"
        return "unchecked-commit" if self.unchecked_commits else "verified"

    @property
    def confirmed(self) -> bool:
        return self.status == "verified"

    def as_json(self) -> dict[str, Any]:
        return {"status": self.status, **asdict(self)}


def verify(context: Context, log: BuildLog, path: Path, places: Places, out: Path | None) -> Verification:
    """Rebuilds a manifest or a bundle. Confirmed wheels go to `out`; others are set aside in the home."""
    context = context.with_secrets(places.secrets)
    with ExitStack() as stack:
        reader = stack.enter_context(reading_bundle(path)) if is_bundle(path) else None
        manifest = manifest_in(reader) if reader else read_manifest(path)
        if out:
            require_writable(out, "--out")
        with_secrets(manifest.recipe, places.secrets)  # which asks for them before anything is done
        _warn_of_what_may_differ(log, manifest)
        if reader:
            log.stage("unpack")
            unpack(context, reader, manifest)
            for lacking in reader.index.lacks:
                log.warn(f"The bundle does not hold {printable(lacking)}.")

        log.stage("source")
        sources = find_sources(context, manifest, places)
        unchecked = check_commits(replace(context, offline=context.offline or bool(reader)), manifest, places)
        log.note(f"The source and its patches give the recorded tree {sources.main.id}.")

        replay = stack.enter_context(open_replay(context, log, manifest, sources, "verify", bool(reader)))
        is_fresh = replay.start(*([OWN_DOWNLOAD_CACHE] if reader else []), resume=True)
        session, bazel = replay.session, replay.bazel
        if not is_fresh:
            log.note("Resuming the rebuild that was cut short.")
        elif reader:
            restore_fetched(reader, session, bazel.state)
        replay.mark_under_way()
        if not reader:
            replay.fetch()
        files = stack.enter_context(replay.collect(replay.compile()))
        staging = files.folder
        # A bundle brings its repositories, so the rebuild downloads nothing.
        downloads = None if reader else [one for it in bazel.repositories().values() for one in it.archives]
        false = list(false_claims(manifest, sources, downloads, files.to_audit()))
        replay.finish()
        wheels = list(compare(manifest, {wheel.name: wheel for wheel in files.wheels}, places.beside))
        wheels += _compare_artifacts(manifest, staging / ARTIFACTS, Published(manifest, path).artifacts_path)
        if not _confirmed(wheels) or false or unchecked:
            out = set_aside(session, staging)
        elif out:
            for wheel in wheels:
                if wheel.verdict == "same-files":  # only the original has the manifest's hash
                    copy_file(places.beside / wheel.file, staging / wheel.file)
            out = publish(context.home, manifest, sbom_of(manifest), out, staging).manifest_path.parent
        work = {"actions_run": bazel.executed, "cache_hits": bazel.cache_hits}
        return Verification(wheels, out, work, unchecked, false, not_checked(manifest, bool(reader)))


def _warn_of_what_may_differ(log: BuildLog, manifest: Manifest) -> None:
    image = Image.of(recipe_of(manifest))
    if manifest.buildkit != __version__:
        log.warn(f"buildkit {manifest.buildkit} made this build, and this is {__version__}.")
    if not image.locked:
        log.warn("No hash covers the base image or the `setup` commands, so the toolchain may differ.")
    elif image.id != manifest.isolation.image:
        log.warn(f"The toolchain image is {image.id}; the build's was {manifest.isolation.image}.")


def compare(manifest: Manifest, rebuilt: Mapping[str, Path], beside: Path) -> Iterator[Comparison]:
    for record in manifest.wheels:
        if record.file in rebuilt:
            yield _compare(
                record, manifest.contents.get(record.file), rebuilt[record.file], beside / record.file
            )
        else:
            yield Comparison(record.file, "missing", record.sha256, None)
    for file in sorted(rebuilt.keys() - {record.file for record in manifest.wheels}):
        yield Comparison(file, "extra", None, sha256_of(rebuilt[file]))


def _compare(record: WheelRecord, listed: Mapping[str, str] | None, rebuilt: Path, copy: Path) -> Comparison:
    """Compares a rebuilt wheel with its record. `copy`, the build's own, may be gone or replaced by now."""
    sha256 = sha256_of(rebuilt)
    held = sha256_of(copy) if copy.is_file() else None

    def result(verdict: Verdict, found: Sequence[Difference] = ()) -> Comparison:
        return Comparison(record.file, verdict, record.sha256, sha256, tuple(found))

    if sha256 == record.sha256:
        if (
            wrong := listed and differences(listed, list_files(rebuilt))
        ) or record.size != rebuilt.stat().st_size:
            return result("misdescribed", wrong or ())
        if held in (None, sha256):
            return result("identical")
        try:
            return result("replaced", differences(list_files(rebuilt), list_files(copy)))
        except InputError:
            return result("replaced")
    # Only the wheel itself can show that its hash stands for these files; the manifest's list is a claim.
    has_original = held == record.sha256
    files = list_files(rebuilt)
    if found := differences(list_files(copy) if has_original else listed or files, files):
        return result("differs", found)
    return result("same-files" if has_original else "unconfirmed")


def _compare_artifacts(manifest: Manifest, rebuilt: Path, copies: Path) -> Iterator[Comparison]:
    recorded, made, held = (
        {record.file: record.sha256 for record in records}
        for records in (manifest.artifacts, ArtifactRecord.all_in(rebuilt), ArtifactRecord.all_in(copies))
    )
    for file in sorted(recorded | made):
        verdict: Verdict = "identical" if held.get(file) in (None, made.get(file)) else "replaced"
        if recorded.get(file) != made.get(file):
            verdict = "missing" if file not in made else "differs" if file in recorded else "extra"
        yield Comparison(file, verdict, recorded.get(file), made.get(file))


def _confirmed(wheels: Sequence[Comparison]) -> bool:
    return all(wheel.verdict in ("identical", "same-files") for wheel in wheels)
