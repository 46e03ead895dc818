"""Rewrites a wheel so that the same files always give the same bytes."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path

from buildkit.errors import BuildError
from buildkit.util.files import replacing
from buildkit.util.text import printable
from buildkit.wheel.archive import WheelArchive, naming, open_archive
from buildkit.wheel.limits import Unreadable
from buildkit.wheel.record import UNLISTED_FILES, RecordRow, format_hash, write_record
from buildkit.wheel.reversion import NewVersion, reversion_member, reversion_metadata
from buildkit.wheel.zipwriter import ZipWriter

_FILE_NAME = re.compile(r"(?:[^-]+-){4,5}[^-]+\.whl")
_TAG_LINE = re.compile(rb"^Tag:.*\n?", re.MULTILINE | re.IGNORECASE)


def normalise(
    source: Path,
    folder: Path,
    *,
    version: NewVersion | None = None,
    siblings: Mapping[str, str] | None = None,
    platform: str | None = None,
) -> Path:
    """Writes the wheel into `folder`, whole or not at all, and returns its path.

    `siblings` are the versions, by name, of the distributions built along with this one. With `version`,
    a requirement that a sibling meets is pinned to its new version, so the set is upgraded as one.
    `platform` replaces its platform tag.
    """
    try:
        if not _FILE_NAME.fullmatch(source.name):
            raise Unreadable("its name is not NAME-VERSION-PYTHON-ABI-PLATFORM.whl")
        with open_archive(source) as archive:
            metadata, wheel_file = archive.read_metadata("METADATA"), archive.read_metadata("WHEEL")
            if metadata is None or wheel_file is None:
                raise Unreadable(f"{archive.dist_info} lacks METADATA or WHEEL")
            project, new_version, *tags = source.stem.split("-")
            if version:
                metadata, new_version = reversion_metadata(metadata, project, version, siblings or {})
            if platform:
                tags[-1] = platform
                wheel_file = _with_tags(wheel_file, *tags[-3:])
            target = folder / f"{project}-{new_version}-{'-'.join(tags)}.whl"
            names = _new_names(archive, new_version if version else None)
            with replacing(target) as scratch, scratch.open("wb") as file:
                _write(ZipWriter(file), archive, names, {"METADATA": metadata, "WHEEL": wheel_file})
    except Unreadable as fault:
        fix = "Check the Bazel target that makes this wheel."
        raise BuildError(printable(f"{source.name} is not a sound wheel: {fault}."), fix) from None
    return target


def _with_tags(wheel_file: bytes, *parts: str) -> bytes:
    """Returns WHEEL with a `Tag` line for each tag that these parts of a file name stand for."""
    tags = "".join(f"Tag: {'-'.join(tag)}\n" for tag in product(*(part.split(".") for part in parts)))
    return _TAG_LINE.sub(b"", wheel_file).rstrip() + b"\n" + tags.encode()


def _new_names(archive: WheelArchive, version: str | None) -> dict[str, str]:
    """Maps each old name to its new one, in the order to write them: sorted, with .dist-info last."""
    info = f"{archive.dist_info}/"
    dropped = {info + name for name in UNLISTED_FILES}  # a signature would no longer hold
    names = {}
    for name in sorted(archive.members.keys() - dropped, key=lambda name: (name.startswith(info), name)):
        if not name or name.startswith("/") or ".." in name.split("/"):
            raise Unreadable(f"{name} would be installed outside its folder")
        names[name] = reversion_member(name, archive.dist_info, version) if version else name
    if len(set(names.values())) < len(names):
        raise Unreadable("the new version would give two of its files one name")
    return names


def _write(
    writer: ZipWriter, archive: WheelArchive, names: Mapping[str, str], info: Mapping[str, bytes]
) -> None:
    replaced = {f"{archive.dist_info}/{name}": content for name, content in info.items()}
    rows = []
    for old, new in names.items():
        member = archive.members[old]
        chunks: Iterable[bytes] = [replaced[old]] if old in replaced else archive.chunks(old)
        size = len(replaced[old]) if old in replaced else member.file_size
        digest = hashlib.sha256()
        with naming(old):
            writer.add(new, _passing(chunks, digest.update), size, bool(member.external_attr >> 16 & 0o111))
        rows.append((new, RecordRow(format_hash("sha256", digest.digest()), str(size))))
    record_name = names[f"{archive.dist_info}/METADATA"].removesuffix("METADATA") + "RECORD"
    record = write_record([*rows, (record_name, RecordRow("", ""))])
    writer.add(record_name, [record], len(record))
    writer.finish()


def _passing(chunks: Iterable[bytes], observe: Callable[[bytes], None]) -> Iterator[bytes]:
    for chunk in chunks:
        observe(chunk)
        yield chunk
