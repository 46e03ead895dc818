"""An archive as a tree. Members stream straight into git, so none is ever written to a path that it names."""

import errno
import io
import lzma
import os
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Literal

from buildkit.errors import InputError
from buildkit.source.fast_import import HARD_LINK, add_entries
from buildkit.source.store import Store
from buildkit.source.tree import EMPTY_TREE
from buildkit.util.tarstream import TarEntry

MAX_UNPACKED_BYTES = 32 << 30
MAX_MEMBERS = 2_000_000
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, NotImplementedError)
_DEB_MAGIC = b"!<arch>\n"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def import_archive(store: Store, archive: Path, only: Sequence[str]) -> str:
    """Stores the archive, or `only` those files and folders, and returns the tree's id."""
    from zstandard import ZstdError

    try:
        with archive.open("rb") as file:
            members = _chosen(_members(file), only, archive) if only else _members(file)
            return add_entries(store, EMPTY_TREE, _within_limits(members))
    except (*_DAMAGE, ZstdError, ValueError, OSError) as error:
        # bzip2 reports damage as an OSError with no number, and a zip's lying offset is a bad seek.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        reason = str(error).partition("\n")[0].rstrip(":") or "it ends early"
        fix = "Give a whole tar, zip or deb archive whose files all lie inside it."
        raise InputError(f"Cannot unpack {archive.name}: {reason}", fix) from None


def _chosen(members: Iterator[TarEntry], only: Sequence[str], archive: Path) -> Iterator[TarEntry]:
    """Yields the members that are at or under one of these paths, and raises if a path has none."""
    wanted, found = {posixpath.normpath(path) for path in only}, set()
    for member in members:
        name = f"{posixpath.normpath(member.name)}/"
        if matches := {path for path in wanted if name.startswith(f"{path}/")}:
            found |= matches
            yield member
    if missing := sorted(wanted - found):
        fix = "Correct `only`. Write each path in full, as `unzip -l` or `tar tf` lists it."
        raise InputError(f"{archive.name} has no {', '.join(missing)}.", fix)


def _within_limits(members: Iterator[TarEntry]) -> Iterator[TarEntry]:
    total = 0
    for count, member in enumerate(members):
        total += member.size
        if total > MAX_UNPACKED_BYTES or count >= MAX_MEMBERS:
            raise ValueError(f"it holds more than {MAX_UNPACKED_BYTES >> 30} GiB or {MAX_MEMBERS} files")
        yield member


def _members(file: IO[bytes]) -> Iterator[TarEntry]:
    start = file.tell()
    magic = file.read(len(_DEB_MAGIC))
    file.seek(start)
    if magic.startswith(b"PK\x03\x04"):
        return _zip_members(file)
    if magic == _DEB_MAGIC:
        _seek_deb_data(file)
        return _members(file)
    if magic.startswith(_ZSTD_MAGIC):
        import zstandard

        return _tar_members(zstandard.ZstdDecompressor().stream_reader(file), "r|")
    # Not as a stream: tarfile would stop after the first part of what pbzip2 or bgzip wrote.
    return _tar_members(file, "r:*")


def _tar_members(file: IO[bytes], mode: Literal["r|", "r:*"]) -> Iterator[TarEntry]:
    with tarfile.open(fileobj=file, mode=mode, bufsize=1 << 16) as archive:
        for member in archive:
            if member.size < 0:  # tarfile would go back, and round for ever
                raise ValueError(f"{member.name} is not as long as it says")
            if member.isreg():
                yield TarEntry(
                    member.name, stat.S_IFREG | member.mode, member.size, archive.extractfile(member)
                )
            elif member.issym():
                target = os.fsencode(member.linkname)
                yield TarEntry(member.name, stat.S_IFLNK, len(target), io.BytesIO(target))
            elif member.islnk():
                yield TarEntry(member.name, HARD_LINK, link=member.linkname)


def _zip_members(file: IO[bytes]) -> Iterator[TarEntry]:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if member.flag_bits & 1:
                raise ValueError("it is encrypted")
            if not member.filename.endswith("/"):
                with archive.open(member) as content:
                    mode = member.external_attr >> 16 or 0o644
                    yield TarEntry(member.filename, mode, member.file_size, content)


def _seek_deb_data(file: IO[bytes]) -> None:
    """Seeks to data.tar.*, the member that holds the package's files in a .deb, which is an `ar` archive."""
    file.seek(len(_DEB_MAGIC))
    while not (header := file.read(60)).startswith(b"data.tar"):
        size = int(header[48:58] or -1)
        if size < 0:
            raise ValueError("it has no data.tar member")
        file.seek(size + size % 2, os.SEEK_CUR)
