"""One immutable state of a source: reading it, deriving others from it, and listing what to send."""

import os
import posixpath
import stat
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from buildkit.errors import InputError
from buildkit.profile.patchset import Blob
from buildkit.source.fast_import import add_entries
from buildkit.source.store import Store
from buildkit.util.tarstream import TarEntry

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_SUBMODULE_MODE = 0o160000


@dataclass(frozen=True)
class File:
    path: str
    mode: int
    id: str


@dataclass(frozen=True)
class Changes:
    removed: list[str]
    written: list[File]


@dataclass(frozen=True)
class Tree:
    store: Store
    id: str

    def read_bytes(self, path: str) -> bytes | None:
        result = self.store.attempt("cat-file", "blob", f"{self.id}:{path}")
        return None if result.returncode else result.stdout

    def read_text(self, path: str) -> str | None:
        content = self.read_bytes(path)
        return None if content is None else content.decode(errors="replace")

    def names(self) -> list[str]:
        """Returns the names in the tree's top folder."""
        return split_paths(self.store.git("ls-tree", "-z", "--name-only", self.id))

    def subtree(self, path: str) -> "Tree | None":
        # With a slash at its end, a path names only a folder.
        found = self.store.find(f"{self.id}:{posixpath.join(path.strip('/').removeprefix('./'), '')}")
        return Tree(self.store, found) if found else None

    def files_holding(self, texts: Sequence[str], patterns: Sequence[str]) -> list[str]:
        """Returns the files that match one of the glob `patterns` and hold one of `texts`."""
        arguments = ["grep", "-lzF", *(f"-e{text}" for text in texts), self.id, "--", *patterns]
        found = self.store.attempt(*arguments, env={"GIT_LITERAL_PATHSPECS": "0"}).stdout
        return [name.partition(":")[2] for name in split_paths(found)]

    def listing(self, paths: Sequence[str]) -> bytes:
        """Returns the name, mode and hash of each of these paths that it has."""
        inside = [path for path in paths if path and not path.startswith("/") and ".." not in path.split("/")]
        return self.store.git("ls-tree", self.id, "--", *inside) if inside else b""

    def differs_from(self, old: str, patterns: Sequence[str]) -> bool:
        """Says whether a file matching a glob in `patterns` differs in `old`, or the store lacks `old`."""
        command = ("diff-tree", "-r", "--quiet", old, self.id, "--", *patterns)
        return self.store.attempt(*command, env={"GIT_LITERAL_PATHSPECS": "0"}).returncode != 0

    def with_files(self, files: Mapping[str, Blob]) -> "Tree":
        """Returns this tree plus `files`."""
        entries = [
            TarEntry.of_bytes(name, blob.content, 0o755 if blob.executable else 0o644)
            for name, blob in files.items()
        ]
        try:
            return Tree(self.store, add_entries(self.store, self.id, entries)) if files else self
        except ValueError as fault:
            raise InputError(f"Cannot add a file: {fault}.", "Give it a path inside the tree.") from None

    def submodules(self) -> list[File]:
        if self.read_bytes(".gitmodules") is None:
            return []
        return self._diff(EMPTY_TREE, [_SUBMODULE_MODE]).written

    def declared_submodules(self) -> list[str]:
        """Returns the folders that the top .gitmodules names."""
        asked = ("config", "-z", "--blob", f"{self.id}:.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
        return [item.partition("\n")[2] for item in split_paths(self.store.attempt(*asked).stdout)]

    def all_files(self) -> Changes:
        return self._diff(EMPTY_TREE)

    def changes_since(self, old: str) -> Changes | None:
        """Returns what turns the tree `old` into this one, or None if this store does not know `old`."""
        return self._diff(old) if self.store.find(f"{old}^{{tree}}") else None

    def _diff(self, old: str, kinds: Sequence[int] = (stat.S_IFREG, stat.S_IFLNK)) -> Changes:
        fields = iter(
            split_paths(self.store.git("diff-tree", "-r", "-t", "-z", "--no-renames", old, self.id))
        )
        changes = Changes([], [])
        for summary, path in zip(fields, fields, strict=True):
            _, mode, _, new_id, status = summary.split()
            if status in ("D", "T"):
                changes.removed.append(path)
            if stat.S_IFMT(int(mode, 8)) in kinds:
                changes.written.append(File(path, int(mode, 8), new_id))
        return changes

    def entries(self, files: Sequence[File], folder: str) -> Iterator[TarEntry]:
        wanted = "".join(f"{file.id}\n" for file in files).encode()
        with self.store.reading("cat-file", "--batch", "--buffer", stdin=wanted) as contents:
            for file in files:
                header = contents.readline().split()
                if len(header) != 3:
                    raise self.store.failure(os.fsencode(f"cannot read {file.path}"))
                name, size = f"{folder}/{file.path}", int(header[2])
                if stat.S_ISLNK(file.mode):
                    yield TarEntry(name, file.mode | 0o777, link=os.fsdecode(contents.read(size)))
                else:
                    yield TarEntry(name, file.mode, size, contents)
                contents.read(1)


def split_paths(output: bytes) -> list[str]:
    return list(filter(None, os.fsdecode(output).split("\0")))
