"""A folder as a tree, uncommitted edits included. The folder is only ever read."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import chain
from multiprocessing.pool import ThreadPool
from pathlib import Path

from buildkit.context import Context
from buildkit.errors import InputError
from buildkit.source.store import Store, git_environment, run_git
from buildkit.source.tree import EMPTY_TREE, Tree, split_paths
from buildkit.util.text import printable

_NEVER = ("--exclude=__pycache__/",)
_MANY, _FILES_IN_A_PACK = 1000, 3000
_MAKE_READABLE = "Make it readable, or list it in .gitignore."
_MARKS_OF_AN_OWN_FOLDER = (".lock", "CACHEDIR.TAG")  # of `nightly --out` and of --cache-dir
_BUILD_OUTPUT = re.compile(
    r"([^/]+/)?([^/]+\.(whl|bundle|partial|manifest\.json|cdx\.json)"
    r"|[^/]+\.(artifacts|debug)(/.+)?|compile_commands\.json|\.buildkit-files)"
)
_SHORTEST_SOUGHT = 8  # a shorter secret could be in any source by chance


@dataclass(frozen=True)
class FolderReader:
    folder: Path

    def read_text(self, path: str) -> str | None:
        file = self.folder / path
        return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else None


def existing_folder(path: str) -> Path:
    if not Path(path).is_dir():
        raise InputError(
            f"There is no folder {path}.", "Correct `path`. It is relative to the profile's file."
        )
    return Path(path).resolve()


def import_folder(context: Context, path: str, leave_out: Sequence[Path] = ()) -> Tree:
    """Stores a folder as a tree, without `leave_out`: the files of secrets, and buildkit's own folders."""
    folder = existing_folder(path)
    store = Store.of(context.home, str(folder))
    leave_out = (*leave_out, *([context.cache_dir.path] if context.cache_dir else []))
    outputs = [own for own in (context.home.path, *leave_out) if own == folder or folder in own.parents]
    # This index lasts between builds, so git reads again only the files that changed.
    env = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(store.path / "folder.index")}

    def ask_index(*command: str) -> set[str]:
        return set(split_paths(store.git(*command, "-z", env=env, cwd=folder)))

    def update_index(names: Set[str], *options: str) -> None:
        if not names:
            return
        result = store.attempt(
            "update-index", *options, "-z", "--stdin", stdin=_listed(names), env=env, cwd=folder
        )
        if b"Permission denied" in result.stderr:
            unreadable = result.stderr.decode(errors="replace").splitlines()[0]
            raise InputError(f"In {folder}: {unreadable}", _MAKE_READABLE)
        if result.returncode:
            raise store.failure(result.stderr)

    with store.opened(context.home):
        indexed = ask_index("ls-files")
        unchanged = indexed - ask_index("diff-files", "--name-only")
        tracked, others = _list_names(store, folder)
        listed_names = {*tracked, *others}
        files = listed_names & unchanged
        files.update(_files_among(listed_names - unchanged, store, folder, unchanged))
        for output in outputs:
            files.discard(output.relative_to(folder).as_posix())
            files -= _own_files(folder, output, files, output == context.home.path).difference(tracked)
        update_index(indexed - files, "--force-remove")
        _pack(store, folder, sorted(files - unchanged))
        update_index(files - unchanged, "--add", "--remove", "--replace")
        if context.secrets:
            update_index(_copies_of_secrets(context, store, folder, env), "--force-remove")
        return Tree(store, store.id_from("write-tree", env=env))


def _pack(store: Store, folder: Path, names: Sequence[str]) -> None:
    """Stores many files in packs, side by side, which is several times quicker than an object file for each.

    Git's time for one pack grows with the square of its files. Whatever fails here is left to the caller.
    """

    def pack(start: int) -> None:
        with store.index_of(EMPTY_TREE) as env:
            # Without the padding, the C library gives zlib's memory back to the system after every file.
            env |= {"GIT_WORK_TREE": str(folder), "MALLOC_TOP_PAD_": str(16 << 20)}
            bulk = ("-c", "core.bigFileThreshold=1", "-c", "pack.compression=0")
            listed = _listed(names[start : start + _FILES_IN_A_PACK])
            store.attempt(*bulk, "update-index", "--add", "-z", "--stdin", stdin=listed, env=env, cwd=folder)

    if len(names) > _MANY:
        with ThreadPool() as pool:
            pool.map(pack, range(0, len(names), _FILES_IN_A_PACK), chunksize=1)


def _listed(names: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in sorted(names))


def _copies_of_secrets(context: Context, store: Store, folder: Path, env: dict[str, str]) -> set[str]:
    """Returns the indexed files that are a secret and nothing else. Raises if another file holds one."""
    copies = set()
    for name, value in context.secrets.items():
        if len(value) >= _SHORTEST_SOUGHT:
            found = store.attempt(
                "grep", "--cached", "-lzF", "-f-", stdin=value.encode(), env=env, cwd=folder
            )
            for path in split_paths(found.stdout):
                if (folder / path).read_bytes().strip() != value.strip().encode():
                    message = printable(
                        f"{folder / path} holds the secret {name}, which a bundle would publish."
                    )
                    raise InputError(message, "Take the value out, or list that file in .gitignore.")
                copies.add(path)
    return copies


def is_build_output(out: Path, file: Path) -> bool:
    """Says whether a file under --out is named as a build's are."""
    if (stem := file.name.removesuffix(".requirements.txt")) != file.name:
        return file.with_name(f"{stem}.cdx.json").exists() or file.with_name(f"{stem}.manifest.json").exists()
    return bool(_BUILD_OUTPUT.fullmatch(file.relative_to(out).as_posix()))


def _own_files(folder: Path, output: Path, names: Set[str], is_home: bool) -> set[str]:
    """Returns the names that buildkit itself wrote under `output`, where the user may have files too."""
    start = "" if output == folder else f"{output.relative_to(folder).as_posix()}/"
    inside = {name for name in names if name.startswith(start)}
    if start and (is_home or any((output / mark).exists() for mark in _MARKS_OF_AN_OWN_FOLDER)):
        return inside
    return {name for name in inside if is_build_output(output, folder / name)}


def _list_names(store: Store, folder: Path) -> tuple[list[str], list[str]]:
    """Returns the tracked files, and others that no .gitignore excludes. An inner repository is one name."""
    if tracked := split_paths(_ask_checkout(folder, "--cached").stdout):
        listed = _ask_checkout(folder, "--others", "--exclude-standard", *_NEVER)
    else:
        env = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(store.path / "no.index")}
        options = ("--others", "--exclude-per-directory=.gitignore", *_NEVER)
        listed = store.attempt("ls-files", "-z", *options, env=env, cwd=folder)
    if closed := re.search(rb"could not open directory '(.*)': (.*)", listed.stderr):
        name, why = (printable(part.decode(errors="replace")) for part in closed.groups())
        raise InputError(f"Cannot read the folder {folder / name}: {why}.", _MAKE_READABLE)
    if listed.returncode:
        raise store.failure(listed.stderr)
    return tracked, split_paths(listed.stdout)


def _files_among(
    names: Iterable[str], store: Store, top: Path, unchanged: Set[str], inside: str = ""
) -> Iterator[str]:
    """Yields the files among `names`, inner repositories' too, with no disk check of `unchanged` ones."""
    for name in names:
        path = inside + name
        if path in unchanged or os.path.isfile(f"{top}/{path}"):  # noqa: PTH113 (pathlib is slow)
            yield path
        elif (top / path).is_symlink():
            # Bazel's own links lead to its output base.
            if not ((top / path).name.startswith("bazel-") and (top / path).readlink().is_absolute()):
                yield path
        elif (top / path / ".git").exists():
            inner = chain(*_list_names(store, top / path))
            yield from _files_among(inner, store, top, unchanged, f"{path.rstrip('/')}/")


def _ask_checkout(folder: Path, *options: str) -> "subprocess.CompletedProcess[bytes]":
    safely = ("-c", "safe.directory=*", "-c", "core.fsmonitor=false", "--no-optional-locks")
    return run_git(*safely, "ls-files", "-z", *options, cwd=folder, env=git_environment())
