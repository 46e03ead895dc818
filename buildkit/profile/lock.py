"""The lock: the toolchain's packages by hash, and what is known of the source before it is downloaded."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from buildkit.profile.fields import Sha256
from buildkit.util.fields import Frozen
from buildkit.util.jsonfile import read_stored

LOCK_FORMAT = 1
PYPI = "pypi"
"""The channel of a package that is a wheel."""
_PACKAGE = re.compile(r'\{\n +"channel": .*?\n +\}', re.DOTALL)
_PathPart = Annotated[str, Field(pattern=r"^\w[\w.+!=-]*$")]


class Package(Frozen):
    """One conda package, or a wheel. It has no URL, so any mirror of its channel serves it."""

    channel: _PathPart
    subdir: _PathPart
    file: _PathPart
    sha256: Sha256
    size: int = 0
    license: str = ""

    @property
    def name_version_build(self) -> list[str]:
        if self.channel == PYPI:
            return self.file.removesuffix(".whl").split("-", 2)
        return self.file.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)


class Environment(Frozen):
    """The packages of one prefix, and the request that they answer."""

    specs: tuple[str, ...]
    packages: tuple[Package, ...]


class SourceFacts(Frozen):
    origin: str = ""
    """The source that these facts are about: `REMOTE#REF`, or an archive's hash. Empty for a folder."""
    commit: str | None = None
    version: str | None = None
    """Upstream's own version, such as 2.20.0."""
    bazel: str | None = None
    """What `.bazelversion` names."""
    bzlmod: bool = False
    modules: tuple[str, ...] = ()
    """The modules that MODULE.bazel depends on, when Bzlmod is on."""
    traits: tuple[str, ...] = ()
    """What else a framework needs to know of the tree to plan its build."""
    build_requires: tuple[str, ...] | None = None
    """What a project's own build backend needs."""


class BazelBinary(Frozen):
    """Bazel's official release, for a version that conda-forge lacks."""

    version: str
    sha256: Sha256


class Lock(Frozen):
    format: Literal[1] = 1
    source: SourceFacts = Field(default_factory=SourceFacts)
    commits: dict[str, str] = {}
    """The commit of each `REMOTE#REF` that a pin or a trial merge names."""
    bazel_binary: BazelBinary | None = None
    environments: dict[_PathPart, Environment] = {}


def lock_text(lock: Lock) -> str:
    """Returns JSON with one package a line, so that a refreshed lock gives a readable diff."""
    text = json.dumps(lock.model_dump(mode="json", exclude_none=True), indent=1)
    return _PACKAGE.sub(lambda package: json.dumps(json.loads(package[0])), text) + "\n"


def starts_as_a_lock(file: Path) -> bool:
    """Tells a lock, even a damaged one, from another tool's file, such as uv.lock beside uv.yaml."""
    return bool(re.match(rb'\W*"format"', file.read_bytes()))


def read_lock(path: Path) -> Lock:
    fix = "Restore it from version control, or delete it and run `buildkit lock` on its profile."
    return read_stored(path, Lock, LOCK_FORMAT, fix)
