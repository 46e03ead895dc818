"""Hashing, and writing files so that a reader sees the whole of one or none of it."""

import hashlib
import json
import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import filterfalse
from pathlib import Path

from buildkit.errors import InputError

CHUNK = 1 << 20
LARGE_BYTES = 16 << 20
"""A file above this is worth the time that it takes to avoid a copy of it."""
PARTIAL_SUFFIX = ".partial"


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            digest.update(chunk)
    return digest.hexdigest()


def fingerprint(*values: object) -> str:
    """Returns a stable hash of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path, for a file or a folder, that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        yield scratch
        if scratch.is_dir():
            remove(path)
        scratch.replace(path)
    finally:
        remove(scratch)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode())


def flush_to_disk(path: Path) -> None:
    """Syncs the file to disk, since a power cut can otherwise leave its name without its content."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def obstacle_to_writing(folder: Path) -> Path | None:
    """Returns the nearest part of the path that exists, if that is no writable folder."""
    nearest = next(filter(os.path.lexists, (folder, *folder.parents)))
    return None if nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK) else nearest


def require_writable(folder: Path, option: str) -> None:
    """Raises unless `folder` can be written, since hours later is too late to find that out."""
    if obstacle := obstacle_to_writing(folder):
        message = f"Cannot write to {folder}: {obstacle} is not a writable folder."
        raise InputError(message, f"Choose another {option}.")


def copy_file(source: Path, path: Path) -> None:
    with replacing(path) as scratch:
        shutil.copyfile(source, scratch)


def discard(path: Path) -> None:
    """Removes a folder so that an interrupt cannot leave half of it under its own name."""
    doomed = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    with suppress(FileNotFoundError):
        path.rename(doomed)
    remove(doomed)


def remove(path: Path) -> None:
    """Removes a file or a folder, if it is there, including the read-only folders that Bazel leaves."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(stat.S_IRWXU)
        for parent, folders, _ in os.walk(path):
            for folder in filterfalse(Path.is_symlink, (Path(parent, name) for name in folders)):
                folder.chmod(stat.S_IRWXU)
        shutil.rmtree(path)


def typed_path(typed: str, where: str) -> Path:
    """Returns the real path of one that a user gave in `where`, with `~` expanded."""
    try:
        path = Path(typed).expanduser().resolve()
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            path.stat()
    except (RuntimeError, OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or (
            "no such user" if typed[:1] == "~" else "its links make a loop"
        )
        raise InputError(f"{where} is {typed!r:.200}, which is no path: {why}.", "Correct it.") from None
    return path
