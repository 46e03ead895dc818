"""Reads a wheel or plain files once, hashing every file and looking into every library."""

import glob
import hashlib
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from buildkit.errors import InputError
from buildkit.util.text import printable
from buildkit.wheel import chip_list, elf
from buildkit.wheel.archive import CHUNK_BYTES, naming, open_archive
from buildkit.wheel.gpu_code import amd, nvidia
from buildkit.wheel.library import Library, Lookback, read_elf_library, read_windows_library
from buildkit.wheel.limits import HeaderBudget, Unreadable
from buildkit.wheel.record import RecordRow, format_hash, mismatches, read_record

Progress = Callable[[int, int], None]  # unpacked bytes so far, and in all; called from any thread

_READING_THREADS = 2  # each has two more, that inflate and hash
_LARGE_BYTES = 8 * CHUNK_BYTES
_CHUNKS_AHEAD = 8
_GPU_FILE_MAGIC = (nvidia.MAGIC, amd.MAGIC, amd.COMPRESSED_MAGIC)


@dataclass
class Contents:
    file_name: str
    libraries: list[Library] = field(default_factory=list)
    gpu_files: list[str] = field(default_factory=list)  # GPU code in files of its own, which a program picks
    lfs_pointers: list[str] = field(default_factory=list)
    record_mismatches: list[str] = field(default_factory=list)
    chips: chip_list.ChipList = field(default_factory=chip_list.ChipList)


def read_any(path: Path, progress: Progress | None = None) -> Contents:
    """Reads a wheel, a library, or the libraries in a folder such as an installed package's."""
    is_library = re.compile(r"\.so(\.\d+)*$").search
    if not path.is_dir():
        is_plain = is_library(path.name) and path.is_file()
        return (
            read_files(path.name, {path.name: path}, progress) if is_plain else read_contents(path, progress)
        )
    # By real path, so that a link to a library does not count its modules twice.
    found = {
        it.resolve(): it
        for it in sorted(path.rglob("*"))
        if is_library(it.name) or chip_list.is_header(str(it))
    }
    files = {file.relative_to(path).as_posix(): real for real, file in found.items() if real.is_file()}
    if not files:
        raise InputError(
            f"{path} is not a file, and holds no library.",
            "Give a wheel, a library or an installed package's folder.",
        )
    own = sorted(path.resolve().parent.glob(f"{glob.escape(path.resolve().name)}-*.dist-info"))
    return read_files(own[0].stem if own else path.resolve().name, files, progress)


def read_contents(path: Path, progress: Progress | None = None) -> Contents:
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}.", "Give the path of a .whl file; `pip download` fetches one.")
    try:
        with open_archive(path) as archive:
            record = read_record(archive)
            sizes = {name: member.file_size for name, member in archive.members.items()}
            reader = _Reader(path.name, sizes, archive.chunks, record or {}, progress)
            contents = reader.read_all()
            contents.record_mismatches = mismatches(archive, record, reader.hashes)
            return contents
    except Unreadable as fault:
        fix = "Download or build the wheel again. docs/audit.md lists the limits."
        if path.suffix != ".whl":
            fix = "Give a whole .whl file. A build's manifest holds the audit of its artifacts."
        raise InputError(printable(f"Cannot read {path.name}: {fault}."), fix) from None
    except PermissionError:
        raise InputError(f"{path} may not be read.", "Change its permissions, or audit a copy.") from None


def read_files(name: str, files: Mapping[str, Path], progress: Progress | None = None) -> Contents:
    """Reads plain files as one package called `name`. A report calls each file by its key in `files`."""

    def chunks_of(key: str) -> Iterator[bytes]:
        with files[key].open("rb") as file:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")

    reader = _Reader(name, {key: path.stat().st_size for key, path in files.items()}, chunks_of, {}, progress)
    try:
        return reader.read_all()
    except Unreadable as fault:
        fix = "Install or build it again. docs/audit.md lists the limits."
        raise InputError(printable(f"Cannot read {name}: {fault}."), fix) from None


class _Reader:
    def __init__(
        self,
        file_name: str,
        sizes: Mapping[str, int],
        chunks_of: Callable[[str], Iterator[bytes]],
        record: Mapping[str, RecordRow],
        progress: Progress | None,
    ) -> None:
        self.hashes: dict[str, str] = {}
        self._found = Contents(file_name)
        self._sizes, self._chunks_of, self._record, self._progress = sizes, chunks_of, record, progress
        self._total_bytes = sum(sizes.values())
        self._budget = HeaderBudget()
        self._stopped = threading.Event()
        self._lock = threading.Lock()
        self._done_bytes = 0

    def read_all(self) -> Contents:
        """Reads every file, large ones in threads of their own, as inflating and hashing release the GIL."""
        sizes = self._sizes
        large = sorted((name for name in sizes if sizes[name] >= _LARGE_BYTES), key=lambda name: -sizes[name])
        batches = [*([name] for name in large), [name for name in sizes if sizes[name] < _LARGE_BYTES]]
        with ThreadPoolExecutor(_READING_THREADS) as pool:
            try:
                for finished in as_completed([pool.submit(self._read_files, batch) for batch in batches]):
                    finished.result()
            finally:
                self._stopped.set()
        self._found.libraries.sort(key=lambda library: library.path)
        self._found.gpu_files.sort()
        self._found.lfs_pointers.sort()
        return self._found

    def _read_files(self, names: Sequence[str]) -> None:
        with ThreadPoolExecutor(1) as inflater, ThreadPoolExecutor(1) as hasher:
            for name in names:
                if self._sizes[name] >= _LARGE_BYTES:
                    chunks = _ahead(self._hashed(name, _ahead(self._chunks(name), inflater)), hasher)
                else:
                    chunks = self._hashed(name, self._chunks(name))
                with naming(name):
                    self._read_file(name, chunks)

    def _read_file(self, name: str, chunks: Iterator[bytes]) -> None:
        found, size = self._found, self._sizes[name]
        first = next(chunks, b"")
        while len(first) < len(amd.MAGIC) and (more := next(chunks, b"")):
            first += more
        chunks = chain([first], chunks)
        if first.startswith(elf.MAGIC):
            lookback = Lookback(lambda: self._chunks(name), size, first)
            header = elf.Elf(lookback.read, size)
            if header.is_loadable:
                if chip_list.may_hold_list(found.file_name, name):
                    chunks = found.chips.watch(chunks)
                found.libraries.append(read_elf_library(name, chunks, header, lookback, self._budget))
            elif header.is_gpu_code:
                found.gpu_files.append(name)
        elif first.startswith(b"MZ") and name.lower().endswith((".dll", ".pyd", ".exe")):
            found.libraries.append(read_windows_library(name, chunks, size, self._budget))
        elif first.startswith(_GPU_FILE_MAGIC):
            found.gpu_files.append(name)
        elif first.startswith(b"version https://git-lfs.github.com/spec/") and b"\noid sha256:" in first:
            found.lfs_pointers.append(name)
        elif chip_list.is_header(name) and size <= CHUNK_BYTES:
            found.chips.read_header(b"".join(chunks))
        elif name.endswith(".so") and b"\0" in first[:16] and first[:1] not in (b"\0", b"\xca", b"\xcf"):
            raise Unreadable("its ELF header is damaged")  # not a linker script, WebAssembly or Mach-O
        deque(chunks, maxlen=0)

    def _chunks(self, name: str) -> Iterator[bytes]:
        for chunk in self._chunks_of(name):
            if self._stopped.is_set():
                raise CancelledError
            yield chunk

    def _hashed(self, name: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
        algorithm = self._record.get(name, RecordRow("", "")).algorithm or "sha256"
        digest = hashlib.new(algorithm)
        for chunk in chunks:
            digest.update(chunk)
            if self._progress:
                with self._lock:
                    self._done_bytes += len(chunk)
                    self._progress(self._done_bytes, self._total_bytes)
            yield chunk
        self.hashes[name] = format_hash(algorithm, digest.digest())


def _ahead(chunks: Iterator[bytes], thread: ThreadPoolExecutor) -> Iterator[bytes]:
    """Yields the same chunks, made a few steps ahead by the one thread of a pool."""

    def step() -> bytes:
        return next(chunks, b"")

    pending = deque(thread.submit(step) for _ in range(_CHUNKS_AHEAD))
    while chunk := pending.popleft().result():
        pending.append(thread.submit(step))
        yield chunk
