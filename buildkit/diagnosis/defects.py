"""The known defects of TensorFlow's and JAX's releases. defects.yaml has the rows."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from buildkit.diagnosis.rulebook import table


@dataclass(frozen=True, kw_only=True)
class Defect:
    framework: Literal["tensorflow", "jax"]
    versions: str
    when: Literal["building", "running"]
    """What fails: the compile, or the wheel. One with no `file` is only in the published wheels."""
    cuda: str | None = None
    """If only builds with CUDA have it, the releases of CUDA that bring it. Empty means all."""
    compiler: str | None = None
    cpu: str | None = None
    """If only old CPUs show it, the lowest instruction level that is safe."""
    problem: str
    """A sentence without its subject, which is the release."""
    fix: str
    file: str | None = None
    """The file of the source that is at fault."""
    symptom: str | None = None
    """A pattern for the lower-cased output of a program that meets it. Other faults may print the same."""
    requirement: str | None = None
    """If it only lacks a limit on a dependency, that limit. Wheels built from the release need it too."""
    verified: bool = True


@cache
def defects() -> tuple[Defect, ...]:
    return tuple(Defect(**row) for row in table("defects.yaml"))


def defects_of(framework: str, version: str | None, cuda: str | None = None) -> list[Defect]:
    """Returns the defects of a release, when it is built with this CUDA or with none."""
    return [
        row
        for row in defects()
        if row.framework == framework
        and version
        and version in SpecifierSet(row.versions)
        and (row.cuda is None or (cuda and cuda in SpecifierSet(row.cuda)))
    ]


def defects_of_wheel(framework: str, version: str, cuda: str | None = None) -> list[Defect]:
    """Returns the defects of a published wheel. A version with a local part, like buildkit's, has none."""
    try:
        parsed = Version(version)
    except InvalidVersion:
        return []
    found = [] if parsed.local else defects_of(framework, parsed.base_version, cuda)
    return [row for row in found if row.when == "running" and not row.requirement]


def missing_limits(framework: str, version: str | None) -> list[str]:
    """Returns the requirements that a release needs, but does not declare."""
    release = re.match(r"\d+(\.\d+)*", version or "")
    return [row.requirement for row in defects_of(framework, release and release[0]) if row.requirement]


def defects_shown_by(log: str) -> list[Defect]:
    """Returns the defects whose symptom is in this text. The caller has to find out the release."""
    lowered = log.lower()
    return [row for row in defects() if row.symptom and re.search(row.symptom, lowered)]
