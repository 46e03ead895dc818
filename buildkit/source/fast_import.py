"""Adds files to a tree with `git fast-import`, which reads only the folders that change, unlike an index."""

import os
import stat
import tempfile
from collections.abc import Iterable
from typing import IO

from buildkit.source.store import Store
from buildkit.util.files import CHUNK
from buildkit.util.tarstream import TarEntry

HARD_LINK = 0
"""The mode of an entry whose `link` names an earlier one. A symbolic link's target is its `content`."""
_REF = b"refs/buildkit/never-written"


def add_entries(store: Store, tree: str, entries: Iterable[TarEntry]) -> str:
    """Returns the id of `tree` with these entries. Raises ValueError for one that cannot be in a tree."""
    with tempfile.TemporaryFile() as answer:
        with store.writing("fast-import", "--quiet", "--done", "--depth=0", output=answer) as git:
            git.write(b"commit %s\ncommitter buildkit <buildkit@localhost> 0 +0000\ndata 0\n" % _REF)
            git.write(b'M 040000 %s ""\n' % tree.encode())
            _feed(git, entries)
            git.write(b'ls ""\n\nreset %s\ndone\n' % _REF)
        answer.seek(0)
        return answer.read().split()[2].decode()


def _feed(git: IO[bytes], entries: Iterable[TarEntry]) -> None:
    seen = set()
    for entry in entries:
        path = _quoted(entry.name)
        if path is None:
            continue
        if entry.mode == HARD_LINK:
            if (original := _quoted(entry.link)) not in seen:
                raise ValueError(f"{entry.name} is a link to {entry.link}, which is not in the archive")
            git.write(b"C %s %s\n" % (original, path))
        else:
            kind = b"120000" if stat.S_ISLNK(entry.mode) else b"100755" if entry.mode & 0o100 else b"100644"
            git.write(b"M %s inline %s\ndata %d\n" % (kind, path, entry.size))
            written = 0
            while entry.content and (chunk := entry.content.read(CHUNK)):
                written += git.write(chunk)
            if written != entry.size:
                raise ValueError(f"{entry.name} is not as long as it says")
            git.write(b"\n")
        seen.add(path)


def _quoted(name: str) -> bytes | None:
    """Returns the path as fast-import reads it, or None for one that is no part of a source."""
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if name.startswith("/") or ".." in parts:
        raise ValueError(f"{name} would lie outside its folder")
    if not parts or any(part.lower() == ".git" for part in parts):
        return None
    path = os.fsencode("/".join(parts))
    return b'"%s"' % path.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
