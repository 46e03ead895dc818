"""Gives a wheel another version: its names, its METADATA, and its pins on wheels built with it."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from buildkit.profile.plan import SOURCE_HASH
from buildkit.profile.recipe import Recipe, Stamp
from buildkit.wheel.limits import Unreadable

NewVersion = Callable[[str, Version], str]
"""From a project's canonical name and its version as built."""

_HEADERS = re.compile(r".*?(?=\r?\n\r?\n|\Z)", re.DOTALL)
_VERSION_LINE = re.compile(r"^(Version:[ \t]*)(\S+)", re.MULTILINE | re.IGNORECASE)
_REQUIREMENT = re.compile(
    r"^(?P<head>Requires-Dist:[ \t]*(?P<name>[\w.-]+)(?:[ \t]*\[[^]\r\n]*\])?)(?P<versions>[^;\r\n]*)",
    re.MULTILINE | re.IGNORECASE,
)


def version_for(recipe: Recipe, source_hash: str) -> NewVersion | None:
    """Returns what gives each of the recipe's wheels its version, or None if they keep their own."""
    plan, stamp = recipe.plan, recipe.stamp
    parts = [source_hash if part == SOURCE_HASH else part for part in plan.version_parts]
    if stamp and plan.local_version:  # one night's indexes for two GPUs share the profile
        parts = [arch.replace("_", "") for arch in plan.archs]

    def version(project: str, built: Version) -> str:
        local = (plan.local_version or built.local or "").split(".")
        local += [part for part in parts if part not in local]
        named = _checked(f"{built.public}+{'.'.join(filter(None, local))}".rstrip("+"))
        return stamped(stamp, project, named) if stamp else str(named)

    return version if stamp or parts or plan.local_version else None


def stamped(stamp: Stamp, project: str, built: Version) -> str:
    """Returns the night's version of a wheel, with the stamp in a +local part.
    That sorts above the plain version, needs no --pre, and still meets others' pins on it."""
    public, local = Version(built.public), ["nightly", stamp.night]
    floor = Version(stamp.floors.get(project, built.public))
    if public < floor:
        local += ["really", str(public).replace("!", ".")]
    return f"{max(public, floor)}+{'.'.join([*local, *filter(None, [built.local])])}"


def reversion_metadata(
    metadata: bytes, project: str, version: NewVersion, siblings: Mapping[str, str]
) -> tuple[bytes, str]:
    """Returns the new METADATA and the new version. The description below the headers is left as it is."""
    text = metadata.decode(errors="surrogateescape")
    headers = _HEADERS.findall(text)[0]
    old = _VERSION_LINE.search(headers)
    if old is None:
        raise Unreadable("its METADATA has no Version")
    new = _checked(version(canonicalize_name(project), _checked(old[2])))
    built = {canonicalize_name(name): _checked(number) for name, number in siblings.items()}

    def pin_to_sibling(line: re.Match[str]) -> str:
        name = canonicalize_name(line["name"])
        with suppress(InvalidSpecifier):  # such as `@ URL`
            wanted = SpecifierSet(line["versions"].strip(" \t()"))
            if name in built and wanted.contains(built[name], prereleases=True):
                return f"{line['head']}=={_checked(version(name, built[name]))}"
        return line[0]

    rewritten = _REQUIREMENT.sub(pin_to_sibling, f"{headers[: old.start(2)]}{new}{headers[old.end(2) :]}")
    return (rewritten + text[len(headers) :]).encode(errors="surrogateescape"), str(new)


def reversion_member(name: str, dist_info: str, version: str) -> str:
    stem = dist_info.removesuffix(".dist-info")
    folder, slash, rest = name.partition("/")
    for suffix in (".dist-info", ".data"):
        if slash and folder.lower() == (stem + suffix).lower():
            return f"{stem.rpartition('-')[0] or stem}-{version}{suffix}/{rest}"
    return name


def _checked(version: str) -> Version:
    try:
        return Version(version)
    except InvalidVersion:
        raise Unreadable(f"{version!r} is not a valid version") from None
