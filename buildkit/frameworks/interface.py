"""A framework's data file: what tells its trees apart, and what each kind is asked for."""

import re
from collections.abc import Mapping, Set
from functools import cache
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet

from buildkit.frameworks.tree import TreeReader
from buildkit.hardware.toolkits import major_minor
from buildkit.profile.lock import SourceFacts
from buildkit.profile.model import Source
from buildkit.util.fields import Frozen
from buildkit.util.resources import read_table

_VERSION_IN_REF = re.compile(r"(?:refs/tags/)?(?:r|(?:[a-z]+-){0,2}v)([0-9]{1,4}(?:\.[0-9]{1,4}){1,3})")

Signs = Mapping[str, str]
"""Files of a tree, each with a pattern that it must match."""


class Release(Frozen):
    """What is known of a tree without downloading it."""

    repository: str
    ref: str | None = None
    commit: str | None = None
    sha256: str | None = None
    """That of the tag's archive, for a release whose commit is not known."""
    version: str
    bazel: str | None = None
    modules: tuple[str, ...] = ()
    """If it uses Bzlmod, the modules that people pin."""
    traits: tuple[str, ...] = ()


class ForVersions(Frozen):
    versions: str = ""

    def covers(self, version: str | None) -> bool:
        return version is not None and version in SpecifierSet(self.versions)


class Span(ForVersions):
    """The releases of Python, CUDA or ROCm that these versions build with."""

    oldest: str
    newest: str
    verified: bool = True

    def __contains__(self, release: str) -> bool:
        oldest, asked, newest = (
            major_minor(text.rstrip("t")) for text in (self.oldest, release, self.newest)
        )
        return oldest <= asked <= newest

    def __str__(self) -> str:
        return self.oldest if self.oldest == self.newest else f"{self.oldest} to {self.newest}"


class NeededPatch(ForVersions):
    name: str
    cuda: str = ""
    clang: str = ""


class CudnnFloor(ForVersions):
    cuda: str
    oldest: str


class Unbuilt(ForVersions):
    folder: str


class StarterRow(ForVersions):
    """The shipped profiles that `init` extends for these versions."""

    cpu: str
    cuda: str
    oldest_cuda: str


class Row(ForVersions):
    """A part of the plan. It applies to these `versions`, with all words of `when` and none of `unless`."""

    when: frozenset[str] = frozenset()
    unless: frozenset[str] = frozenset()

    imports: tuple[str, ...] = ()
    configs: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    repo_env: Mapping[str, str] = {}
    env: Mapping[str, str] = {}
    version_flags: tuple[str, ...] = ()
    first_targets: tuple[str, ...] = ()
    second_targets: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    gpu_requirements: Mapping[str, str] = {}
    failure_hint: str = ""

    def applies(self, words: Set[str], version: str) -> bool:
        return self.when <= words and not self.unless & words and self.covers(version)

    def filled(self, values: Mapping[str, str]) -> "Row":
        """Returns the row with these values in place of their names in braces."""

        def fill(item: Any) -> Any:
            if isinstance(item, Mapping):
                return {fill(name): fill(value) for name, value in item.items()}
            return item.format_map(values) if isinstance(item, str) else list(map(fill, item))

        return Row(**fill(dict(self)))


class Interface(Frozen):
    name: str
    oldest: str
    repository: str
    """Upstream's own, on GitHub."""
    tag: str
    """How a release's tag is spelled there."""
    version_in: Mapping[str, str]
    """Files that may hold upstream's version, each with the pattern that finds it."""
    python_lock: str
    """The file that a tree has for each Python that it builds for."""
    vendored: Mapping[str, str] = {}
    """Repositories that are folders of the tree, so that no pin can replace them."""
    downloads_rocm: str | None = None
    """The first version whose rules take `rocm.url`."""
    amd_chips_patch: str
    """The shipped patch set that adds chips to XLA's list."""
    traits: Mapping[str, Signs | tuple[Signs, ...]]
    """A tree has a trait when it shows its signs, or those of any item in a list."""
    releases: tuple[Release, ...]
    supports: Mapping[str, tuple[Span, ...]]
    needed_patches: tuple[NeededPatch, ...] = ()
    cudnn_floors: tuple[CudnnFloor, ...] = ()
    unbuilt: tuple[Unbuilt, ...] = ()
    starters: tuple[StarterRow, ...]
    plan: tuple[Row, ...]

    def archive_of(self, source: Source) -> Source | None:
        """Returns the archive of the tag that `source` names, if its hash is known."""
        for it in () if source.merge or source.subdir else self.releases:
            if it.sha256 and source.ref == it.ref and _is_remote(source.git or "", it.repository):
                url = f"https://github.com/{it.repository}/archive/refs/tags/{it.ref}.tar.gz"
                return Source(url=url, sha256=it.sha256)
        return None

    def known_facts(self, source: Source) -> SourceFacts | None:
        if source.merge or source.subdir or source.only:
            return None
        for release in self.releases:
            is_its_ref = source.ref and source.ref in (release.ref, release.commit)
            is_its_archive = source.sha256 and source.sha256 == release.sha256
            if is_its_archive or (is_its_ref and _is_remote(source.git or "", release.repository)):
                return SourceFacts(
                    origin=source.sha256 or f"{source.git}#{source.ref}",
                    commit=release.commit,
                    version=release.version,
                    bazel=release.bazel,
                    bzlmod=bool(release.modules),
                    modules=release.modules,
                    traits=tuple(sorted(release.traits)),
                )
        return None

    def version_in_ref(self, source: Source) -> str | None:
        """Returns the version that a tag or a release branch of a known repository is named for."""
        is_known = any(_is_remote(source.git or "", release.repository) for release in self.releases)
        named = _VERSION_IN_REF.match(source.ref or "") if is_known and not source.merge else None
        return named[1] if named else None

    def is_tree(self, files: TreeReader) -> bool:
        return any(files.read_text(path) is not None for path in self.version_in)

    def oldest_cudnn(self, version: str | None, cuda: str) -> str | None:
        rows = (row for row in self.cudnn_floors if row.covers(version) and cuda in SpecifierSet(row.cuda))
        return next((row.oldest for row in rows), None)

    def version_of(self, files: TreeReader) -> str | None:
        found = (_search(files, path, pattern) for path, pattern in self.version_in.items())
        return next((match[1] for match in found if match), None)

    def traits_of(self, files: TreeReader) -> tuple[str, ...]:
        return tuple(trait for trait, signs in sorted(self.traits.items()) if _shows(files, signs))


@cache
def interface_of(framework: str) -> Interface:
    return Interface.model_validate(read_table(Path(__file__).with_name(f"{framework}.yaml")))


def framework_in(files: TreeReader) -> str | None:
    """Returns the framework whose tree this is, or None for any other workspace."""
    return next((name for name in ("tensorflow", "jax") if interface_of(name).is_tree(files)), None)


def _is_remote(git: str, repository: str) -> bool:
    remote = git.lower().rstrip("/").removesuffix(".git").replace("github.com:", "github.com/")
    return bool(re.search(rf"[/@]github\.com/{re.escape(repository.lower())}$", remote))


def _shows(files: TreeReader, signs: Signs | tuple[Signs, ...]) -> bool:
    if isinstance(signs, tuple):
        return any(_shows(files, alternative) for alternative in signs)
    return all(_search(files, path, pattern) for path, pattern in signs.items())


def _search(files: TreeReader, path: str, pattern: str) -> re.Match[str] | None:
    return re.search(pattern, files.read_text(path) or "", re.MULTILINE)
