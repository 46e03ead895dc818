"""Installs a folder once, and notices later damage from a list of its files kept beside it."""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from buildkit.context import Context
from buildkit.util.files import discard, replacing, write_text


def integrity_record_of(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.files")


def discard_if_damaged(context: Context, folder: Path) -> None:
    record = integrity_record_of(folder)
    with context.home.lock(f"files-{folder.name}"):
        recorded = record.read_text("ascii", "replace").splitlines() if record.exists() else []
        if recorded and (changed := set(recorded).difference(_listing(folder))):
            if folder.is_dir():
                name = min(changed).split(" ", 3)[-1]
                context.reporter.warn(f"{folder / name} is damaged; installing {folder.name} again.")
            discard(folder)
            record.unlink()


def install_once(context: Context, folder: Path, fill: Callable[[Path], None]) -> None:
    """Makes the folder with `fill`, unless it is there, and marks it as used."""
    with context.home.lock(f"files-{folder.name}"):
        if not folder.is_dir():
            with replacing(folder) as scratch:
                fill(scratch)
        if not (record := integrity_record_of(folder)).exists():
            write_text(record, "\n".join(_listing(folder)))
    os.utime(folder)


def _listing(folder: Path, inside: str = "") -> Iterator[str]:
    """Yields each file's kind, size, time and name. The time is in whole seconds, which archives keep."""
    for entry in os.scandir(folder / inside) if folder.is_dir() else ():
        name, status = inside + entry.name, entry.stat(follow_symlinks=False)
        if stat.S_ISDIR(status.st_mode):
            yield from _listing(folder, f"{name}/")
        else:
            kind = status.st_mode & (stat.S_IXUSR | stat.S_IFLNK)
            yield f"{kind} {status.st_size} {int(status.st_mtime)} {ascii(name)[1:-1]}"
