"""What Bazel fetched, as one tar archive out of a workspace and back into another.

That is its download cache, and each repository that no hash can make again: one that pip or git filled.
"""

import io
import json
import os
import re
import stat
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import IO

from buildkit.bazel.repositories import Repository
from buildkit.bazel.sync import State
from buildkit.engine.base import Workspace, in_work
from buildkit.manifest.model import Archive
from buildkit.profile.fields import VariableName
from buildkit.util import paths
from buildkit.util.credentials import SHORTEST_SECRET
from buildkit.util.fields import Frozen, Text
from buildkit.util.tarstream import TarEntry

_DOWNLOADS = "downloads"
OWN_DOWNLOAD_CACHE = f"--repository_cache={paths.WORK}/{_DOWNLOADS}"
"""The shared cache also holds other builds' files."""
_EXTERNAL = in_work(paths.EXTERNAL)
# Bzlmod looks in the cache for a registry's file only if this lists its hash.
_MODULE_LOCK = f"{in_work(paths.SOURCE)}/MODULE.bazel.lock"
_HOLDS_VARIABLES = re.compile(r"/(@[^/]*\.marker|MODULE\.bazel\.lock)$")
_LARGEST_MARKER = 64 << 20
_BY_HASH = "content_addressable/sha256"
_LIST, _TAR = f"{paths.WORK}/fetched.list", f"{paths.WORK}/fetched.tar"
_SEED = f"""mkdir -p {_DOWNLOADS}/{_BY_HASH}
while read -r hash; do
    cached={paths.DOWNLOADS}/{_BY_HASH}/$hash
    [ ! -d $cached ] || cp -R $cached {_DOWNLOADS}/{_BY_HASH}
done < {_LIST}"""
_WORDS_OF_MARKERS = f"grep -shoE '\\w+' {_EXTERNAL}/*.marker {_MODULE_LOCK} | grep _ | sort -u"
_PACK = f"""while IFS= read -r name; do [ ! -e "$name" ] || printf '%s\\0' "$name"; done < {_LIST} |
    tar --create --file={_TAR} --hard-dereference --sort=name --mtime=@0 --null --files-from=-"""


def seed_downloads(workspace: Workspace, archives: Iterable[Archive]) -> None:
    """Copies in the archives that the shared cache still holds, so that those need no working URL."""
    hashes = sorted({archive.sha256 for archive in archives if archive.sha256})
    workspace.write({_LIST: "".join(f"{sha256}\n" for sha256 in hashes).encode()})
    workspace.capture("sh", "-ec", _SEED)


def pack_fetched(
    workspace: Workspace, repositories: Mapping[str, Repository], secrets: Mapping[str, str]
) -> Iterator[IO[bytes]]:
    """Yields the one archive, which can be read until the next is asked for."""
    names = [_DOWNLOADS, _MODULE_LOCK]
    for name, repository in repositories.items():
        if not repository.follows_from_hashes:
            names += [f"{_EXTERNAL}/{name}", f"{_EXTERNAL}/@{name}.marker"]
    # Bazel writes down the value of each variable that a rule has read.
    for name in filter(_HOLDS_VARIABLES.search, names if secrets else ()):
        if content := workspace.read(f"{paths.WORK}/{name}"):
            for form, written in _forms(secrets):
                content = content.replace(written, form)
            workspace.write({f"{paths.WORK}/{name}": content})
    workspace.write({_LIST: os.fsencode("".join(f"{name}\n" for name in names))})
    workspace.capture("sh", "-ec", _PACK)
    yield from (tar for _, tar in workspace.files(_TAR))


def _forms(secrets: Mapping[str, str]) -> Iterator[tuple[bytes, bytes]]:
    """Yields a placeholder for each way in which Bazel writes a secret, in a marker or in JSON."""
    for name, value in sorted(secrets.items(), key=lambda pair: -len(pair[1])):
        in_a_marker = value.replace("\\", "\\\\").replace(" ", "\\s")
        for way, text in (("secret", in_a_marker), ("json", json.dumps(value, ensure_ascii=False)[1:-1])):
            if len(text) >= SHORTEST_SECRET:
                yield f"{{{way}:{name}}}".encode(), text.encode()


class FetchSetup(Frozen):
    """What a rebuild must repeat of the fetch, or Bazel would want to fetch again."""

    variables: dict[VariableName, Text] = {}
    overrides: tuple[Text, ...] = ()

    @classmethod
    def of(cls, workspace: Workspace, state: State) -> "FetchSetup":
        """Keeps only the variables that a rule has read, since they name this user's servers."""
        read = set(workspace.capture("sh", "-c", _WORDS_OF_MARKERS))
        variables = {name: value for name, value in state.variables.items() if name in read}
        return cls(variables=variables, overrides=tuple(state.overrides))


def fetched_entries(tar: IO[bytes], secrets: Mapping[str, str] | None = None) -> Iterator[TarEntry]:
    """Raises tarfile.TarError for a member that `pack_fetched` could not have put there."""
    links: set[PurePosixPath] = set()
    with tarfile.open(fileobj=tar, mode="r|", bufsize=1 << 16) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it would keep them all
            path = PurePosixPath(member.name)
            name = str(path)
            is_ours = name in (_DOWNLOADS, _MODULE_LOCK) or name.startswith(
                (f"{_DOWNLOADS}/", f"{_EXTERNAL}/")
            )
            if not is_ours or ".." in path.parts or not links.isdisjoint((path, *path.parents)):
                raise tarfile.TarError(f"{member.name} would be written outside Bazel's downloads")
            if member.isdir():
                yield TarEntry(name, stat.S_IFDIR | 0o755)
            elif member.issym() and name not in (_DOWNLOADS, _MODULE_LOCK):
                links.add(path)
                yield TarEntry(name, stat.S_IFLNK | 0o777, link=member.linkname)
            elif (
                secrets and member.isreg() and _HOLDS_VARIABLES.search(name) and member.size < _LARGEST_MARKER
            ):
                content = (archive.extractfile(member) or io.BytesIO()).read()
                for form, written in _forms(secrets):
                    content = content.replace(form, written)
                yield TarEntry.of_bytes(name, content)
            elif member.isreg() and not member.issparse():
                yield TarEntry(
                    name, stat.S_IFREG | member.mode & 0o777, member.size, archive.extractfile(member)
                )
            else:
                raise tarfile.TarError(f"{member.name} is no plain file, folder or link")
