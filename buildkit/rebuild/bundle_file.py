"""The bundle's container: a zip file without compression, and an index that gives each member's hash.

No member's name is ever used as a path, and no member can be larger than the file itself.
"""

import hashlib
import struct
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal

from buildkit import __version__
from buildkit.context.report import Reporter
from buildkit.errors import InputError
from buildkit.profile.fields import Sha256
from buildkit.util.fields import Frozen
from buildkit.util.files import CHUNK
from buildkit.util.jsonfile import parse_stored
from buildkit.util.text import printable
from buildkit.wheel.archive import BoundedFile
from buildkit.wheel.limits import Unreadable

BUNDLE_FORMAT = 1
INDEX = "bundle.json"
_INDEX_BYTES = 16 << 20
_ENCRYPTED = 0x1
_ZIP_FAULTS = (
    zipfile.BadZipFile,
    Unreadable,
    NotImplementedError,
    ValueError,
    OverflowError,
    EOFError,
    struct.error,
)


class Index(Frozen):
    format: Literal[1] = 1
    buildkit: str = __version__
    members: dict[str, Sha256]
    lacks: tuple[str, ...] = ()
    """Inputs that no bundle can hold."""


class BundleReader:
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self.path = path
        self._archive = archive
        members = archive.infolist()
        if INDEX not in archive.namelist():
            fix = "Give the NAME.manifest.json that a build wrote, or a file from `buildkit bundle`."
            raise InputError(f"{path} is a zip file, but no bundle: it has no {INDEX}.", fix)
        if any(
            member.compress_type != zipfile.ZIP_STORED or member.flag_bits & _ENCRYPTED for member in members
        ):
            raise self.damaged("it has been packed again, with compression or a password")
        self._size = sum(member.file_size for member in members)
        size = path.stat().st_size
        if self._size > size or not all(0 <= member.header_offset < size for member in members):
            raise self.damaged("its members claim more bytes than it has")
        content, refusal = self.read(INDEX, _INDEX_BYTES), self.damaged(f"its {INDEX} is not an index")
        self.index = parse_stored(content, Index, BUNDLE_FORMAT, str(path), lambda _: refusal)

    def check(self, reporter: Reporter) -> None:
        """Reads the whole bundle, so that damage shows before anything is unpacked."""
        done = 0
        for name, sha256 in self.index.members.items():
            digest = hashlib.sha256()
            for chunk in self.chunks(name):
                digest.update(chunk)
                reporter.progress(done := done + len(chunk), self._size, "bytes")
            if digest.hexdigest() != sha256:
                raise self.damaged(f"{name} does not have the hash that its index gives")

    def chunks(self, name: str) -> Iterator[bytes]:
        with self.open(name) as member:
            while chunk := member.read(CHUNK):
                yield chunk

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        if name != INDEX and name not in self.index.members:
            raise self.damaged(f"it lacks {name}")
        try:
            with self._archive.open(name) as member:
                yield member
        except KeyError:
            raise self.damaged(f"it lacks {name}") from None
        except _ZIP_FAULTS as fault:
            raise self.damaged(f"{name} cannot be read ({fault})") from None

    def read(self, name: str, limit: int) -> bytes:
        with self.open(name) as member:
            if len(content := member.read(limit + 1)) > limit:
                raise self.damaged(f"{name} is over the limit of {limit >> 20} MiB")
        return content

    def damaged(self, how: str) -> InputError:
        return _damaged(self.path, how)


def is_bundle(path: Path) -> bool:
    """Says whether the file starts as a bundle does, so that one cut short is still known for a bundle."""
    try:
        with path.open("rb") as file:
            return path.is_file() and file.read(2) == b"PK"
    except OSError:
        return False


def write_bundle(path: Path, members: Iterable[tuple[str, IO[bytes]]], lacks: tuple[str, ...] = ()) -> None:
    """Writes each member under its name, and then the index. Each is read before the next is asked for."""
    hashes = {}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members:
            digest = hashlib.sha256()
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                while chunk := content.read(CHUNK):
                    digest.update(chunk)
                    member.write(chunk)
            hashes[name] = digest.hexdigest()
        archive.writestr(zipfile.ZipInfo(INDEX), Index(members=hashes, lacks=lacks).model_dump_json(indent=1))


@contextmanager
def reading_bundle(path: Path) -> Iterator[BundleReader]:
    with BoundedFile(path) as file:
        try:
            archive = zipfile.ZipFile(file)
        except _ZIP_FAULTS as fault:
            raise _damaged(path, f"it is cut short or is no zip file ({fault})") from None
        with archive:
            yield BundleReader(path, archive)


def _damaged(path: Path, how: str) -> InputError:
    fix = "Copy it again from where it is kept, or make a new one with `buildkit bundle`."
    return InputError(printable(f"The bundle {path} is damaged: {how:.400}."), fix)
