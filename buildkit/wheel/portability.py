"""What a wheel's libraries need of the machine, against what its platform tag promises."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from buildkit.hardware.toolkits import numbers
from buildkit.util.manylinux import glibc_of_tag
from buildkit.util.resources import read_table
from buildkit.wheel.library import Library

_SYMBOL_VERSION = re.compile(r"(GLIBC|GLIBCXX|CXXABI|GCC|LIBATOMIC|ZLIB)_([0-9]{1,4}(?:\.[0-9]{1,4}){1,3})")
_POLICY = read_table(Path(__file__).with_name("manylinux.yaml"))
_ALWAYS_SHOWN = ("GLIBC", "GLIBCXX", "CXXABI")
_LIBSTDCXX = "libstdc++"
VENDOR_LIBRARIES: Sequence[str] = _POLICY["vendor_libraries"]


@dataclass(frozen=True)
class Portability:
    tag: str | None
    promised: Mapping[str, str]  # symbol versions, such as GLIBC's and GLIBCXX's
    needed: Mapping[str, str]
    outside_libraries: Sequence[str]
    absolute_rpaths: Mapping[str, Sequence[str]]  # by library
    static_libstdcxx: Sequence[str]
    executable_stack: Sequence[str]
    beyond_manylinux: Sequence[str]  # needs that no such tag allows

    @property
    def broken_promises(self) -> list[str]:
        return _beyond(self.needed, self.promised)

    @property
    def oldest_tag(self) -> str | None:
        """The oldest manylinux tag whose symbol versions suffice, if one's do."""
        enough = (glibc for glibc in _POLICY["tags"] if not _beyond(self.needed, _promised_by(glibc)))
        return None if self.beyond_manylinux else next(map(_tag_of, enough), None)

    def forbidden_libraries(self, external: Sequence[str]) -> list[str]:
        """Returns the outside libraries that no manylinux tag allows, less those that match `external`."""
        allowed = [*_POLICY["manylinux_libraries"], *external]
        return [name for name in self.outside_libraries if not _matches(name, allowed)]


def assess(file_name: str, libraries: Sequence[Library]) -> Portability:
    inside = {name for item in libraries for name in (posixpath.basename(item.path), item.linkage.soname)}
    outside = {name for library in libraries for name in library.linkage.needed} - inside
    tag = _platform_tag(file_name)
    needed = _newest(name for item in libraries for file, name in item.linkage.versions if file in outside)
    glibc = glibc_of_tag(tag or "")
    promised = _promised_by(glibc) if glibc else {}
    return Portability(
        tag=tag,
        promised={family: promised[family] for family in promised if family in (*_ALWAYS_SHOWN, *needed)},
        needed=needed,
        outside_libraries=sorted(name for name in outside if not _matches(name, _POLICY["system_libraries"])),
        absolute_rpaths={
            library.path: paths
            for library in libraries
            if (paths := [path for path in library.linkage.rpaths if path.startswith("/")])
        },
        static_libstdcxx=[library.path for library in libraries if _has_own_libstdcxx(library)],
        executable_stack=[library.path for library in libraries if library.needs_executable_stack],
        beyond_manylinux=sorted(
            {name for item in libraries for _, name in item.linkage.versions if name == "GLIBC_PRIVATE"}
            | {f"an x86-64-v{item.cpu_level} CPU" for item in libraries if item.cpu_level > 1}
        ),
    )


def is_vendor_folder(rpath: str) -> bool:
    return _matches(posixpath.normpath(rpath), _POLICY["vendor_folders"])


def newest_tag() -> str:
    return _tag_of([*_POLICY["tags"]][-1])


def _tag_of(glibc: str) -> str:
    return f"manylinux_{glibc.replace('.', '_')}_x86_64"


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _platform_tag(file_name: str) -> str | None:
    """Returns the name's platform tag, tolerating the ` (1)` that a browser adds to a second download."""
    named = re.fullmatch(r"(?:[^-]+-){4,5}([\w.]+)(?: ?\([0-9]+\))?\.whl", file_name)
    return named[1] if named else None


def _promised_by(glibc: str) -> dict[str, str]:
    rows = (row for since, row in _POLICY["tags"].items() if numbers(since) <= numbers(glibc))
    return {"GLIBC": glibc, **{family: version for row in rows for family, version in row.items()}}


def _beyond(needed: Mapping[str, str], promised: Mapping[str, str]) -> list[str]:
    return [family for family in promised if numbers(needed.get(family, "0")) > numbers(promised[family])]


def _newest(symbol_versions: Iterable[str]) -> dict[str, str]:
    matches = (_SYMBOL_VERSION.fullmatch(_POLICY["aliases"].get(name, name)) for name in symbol_versions)
    return dict(sorted(((m[1], m[2]) for m in matches if m), key=lambda pair: (pair[0], numbers(pair[1]))))


def _has_own_libstdcxx(library: Library) -> bool:
    names = (posixpath.basename(library.path), *library.linkage.needed)
    return library.has_cxx_runtime and not any(name.startswith(_LIBSTDCXX) for name in names)
