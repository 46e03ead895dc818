"""The one folder that holds all of buildkit's state, and the locks that let several builds share it."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

import platformdirs
from filelock import FileLock, Timeout

from buildkit.util.files import fingerprint, typed_path, write_text

if sys.platform != "win32":
    import fcntl

WHOLE = "home"
_MEMO_FORMAT = 1
# docs/architecture.md gives each kind's key and lifetime.
MemoKind = Literal[
    "bazel", "bisect", "budgets", "commits", "declarations", "environments", "facts", "failures",
    "nightly", "nightly-work",
    "probes", "recipes", "requirements", "sources", "tests",
]  # fmt: skip


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.id = fingerprint(str(path))[:12]
        """The label of the engine objects that belong to this home."""
        self.archives = path / "archives"
        """Files that the user got by other means; a download of the same name and hash is taken from here."""
        self.downloads = path / "downloads"
        self.prefixes = path / "prefixes"
        """Installed sets of locked packages."""
        self.roots = path / "roots"
        """For each image, the files that tie its prefixes into a root file system."""
        self.sources = path / "sources"
        self.volumes = path / "volumes"
        """Workspaces and caches of the engines that have no daemon to keep them."""
        self.builds = path / "builds"
        """Finished builds, by identity."""
        self.staging = path / "staging"
        """Wheels that are not proven yet."""
        self.rejected = path / "rejected"
        """Wheels that failed their audit, smoke test or comparison."""
        self.logs = path / "logs"
        self.edits = path / "edits"
        """What was edited in a shell, as patch sets. It is the user's work, so `gc` leaves it."""

    @classmethod
    def default(cls) -> "Home":
        chosen = os.environ.get("BUILDKIT_HOME") or platformdirs.user_cache_dir("buildkit")
        return cls(typed_path(chosen, "BUILDKIT_HOME"))

    def remember(self, kind: MemoKind, key: object, value: object) -> None:
        """Keeps a small JSON value."""
        value = json.loads(json.dumps(value))
        memo = {"format": _MEMO_FORMAT, "value": value, "check": fingerprint(value)}
        write_text(self._memo(kind, key), json.dumps(memo, indent=2) + "\n")

    def recall(self, kind: MemoKind, key: object) -> Any:
        """Returns what was remembered, or None. A damaged memo, or one of another format, counts as none."""
        try:
            memo = json.loads(self._memo(kind, key).read_bytes())
            is_sound = memo["format"] == _MEMO_FORMAT and memo["check"] == fingerprint(memo["value"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        return memo["value"] if is_sound else None

    def forget(self, kind: MemoKind, key: object) -> None:
        self._memo(kind, key).unlink(missing_ok=True)

    def _memo(self, kind: MemoKind, key: object) -> Path:
        return self.path / "memos" / kind / f"{fingerprint(key)[:32]}.json"

    @contextmanager
    def in_use(self, *parts: str) -> Iterator[None]:
        """Tells `gc` that a command needs these parts, or the home. Any number of commands may, at once."""
        with ExitStack() as held:
            for part in parts or (WHOLE,):
                file = held.enter_context(self._claim(part))
                if sys.platform != "win32":
                    fcntl.flock(file, fcntl.LOCK_SH)
                _stamp(file)
                held.callback(_stamp, file)
            yield

    @contextmanager
    def reserved(self, part: str = WHOLE) -> Iterator[bool]:
        """Yields whether nothing uses `part`. If so, whatever wants to must wait for the end of the block."""
        with self._claim(part) as file:
            is_free = True
            if sys.platform != "win32":
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    is_free = False
            yield is_free

    def last_use(self, part: str) -> float | None:
        """Returns when `in_use` last began or ended: a daemon does not record that of volumes and images."""
        claim = self.path / "in-use" / part
        return (claim.stat().st_mtime or None) if claim.exists() else None

    def _claim(self, part: str) -> IO[bytes]:
        claim = self.path / "in-use" / part
        if not claim.exists():
            claim.parent.mkdir(parents=True, exist_ok=True)
            claim.touch()
            with suppress(PermissionError):
                os.utime(claim, (0, 0))
        return claim.open("ab")

    @contextmanager
    def lock(self, name: str, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Holds a lock that the system releases if this process dies. Calls `waiting` if it must wait."""
        folder = self.path / "locks"
        folder.mkdir(parents=True, exist_ok=True)
        with holding(folder / f"{name}.lock", waiting):
            yield


@contextmanager
def holding(file: Path, waiting: Callable[[], None], *, reentrant: bool = False) -> Iterator[None]:
    lock = FileLock(file, is_singleton=reentrant)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        waiting()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _stamp(file: IO[bytes]) -> None:
    with suppress(OSError):
        os.utime(file.name)
