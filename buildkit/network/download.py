"""HTTP with retries, resuming, hashes and mirrors. Files are cached by their sha256."""

import os
import re
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from multiprocessing.pool import ThreadPool
from pathlib import Path
from urllib.parse import unquote

from buildkit.context import Context
from buildkit.errors import BuildError, InputError
from buildkit.util.credentials import redact, split_login
from buildkit.util.files import PARTIAL_SUFFIX, copy_file, sha256_of

PARALLEL = 6
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Download:
    url: str
    """HTTP, HTTPS, `file:`, or a path."""
    sha256: str
    size: int = 0

    @property
    def name(self) -> str:
        name = Path(_path_of(self.url)).name.strip(".").replace("\0", "")
        return os.fsdecode(os.fsencode(name)[-200:]) or "download"


def cached_path(context: Context, wanted: Download) -> Path:
    return context.home.downloads / wanted.sha256 / wanted.name


def download(context: Context, wanted: Download) -> Path:
    return download_all(context, [wanted])[wanted]


def download_all(context: Context, wanted: Sequence[Download]) -> dict[Download, Path]:
    """Returns where each file is. Every one has been checked against its hash, also if it was cached."""
    batch = _Batch(context, wanted)
    # This pool's threads are daemons, so Ctrl-C or one failure ends the run while others are stalled.
    try:
        with ThreadPool(max(1, min(PARALLEL, len(wanted)))) as pool:
            list(pool.imap_unordered(batch.get, sorted(batch.sizes, key=lambda item: -item.size)))
    finally:
        batch.stopped.set()
    return {item: cached_path(context, item) for item in wanted}


def sha256_at(context: Context, url: str) -> str:
    """Returns the hash of a file for which none is known yet."""
    wanted = Download(url, "")
    if local := _local_file(context, wanted):
        return sha256_of(local)
    context.need_network(wanted.name)
    with tempfile.TemporaryDirectory() as scratch:
        context.retry(lambda: _Batch(context, [wanted]).transfer(wanted, Path(scratch, "file"), 0))
        return sha256_of(Path(scratch, "file"))


def _local_file(context: Context, wanted: Download) -> Path | None:
    """Returns the file if it is one of this machine's, and None if it is on the network."""
    url = context.settings.mirrored(wanted.url)
    if "://" in url and not url.startswith("file://"):
        return None
    for file in (Path(_path_of(url)), context.home.archives / wanted.name):
        if file.is_file():
            return file
    raise InputError(
        f"There is no file {url}.", f"Correct the path, or put the file in {context.home.archives}."
    )


class _Batch:
    def __init__(self, context: Context, wanted: Sequence[Download]) -> None:
        self.context = context
        self.sizes = {item: item.size for item in wanted}
        self.done = dict.fromkeys(wanted, 0)
        self.stopped = threading.Event()

    def get(self, wanted: Download) -> None:
        path = cached_path(self.context, wanted)
        with self.context.home.lock(f"download-{wanted.sha256[:16]}"):
            if self._is_cached(wanted, path) or self._take_local(wanted, path):
                self.done[wanted] = self.sizes[wanted]
            else:
                self.context.need_network(wanted.name)
                self.context.retry(lambda: self._attempt(wanted, path), self._sleep)
                settings = self.context.settings
                is_public = not settings.login_for(settings.mirrored(wanted.url)) and "?" not in wanted.url
                if self.context.cache_dir and is_public:
                    self.context.cache_dir.keep_download(wanted.sha256, path)

    def _is_cached(self, wanted: Download, path: Path) -> bool:
        if not path.is_file():
            return False
        if sha256_of(path) == wanted.sha256:
            os.utime(path.parent)
            return True
        self.context.reporter.warn(f"The cached {wanted.name} is damaged; getting it again.")
        path.unlink()
        return False

    def _take_local(self, wanted: Download, path: Path) -> bool:
        dropped = self.context.home.archives / wanted.name
        if dropped.is_file() and sha256_of(dropped) == wanted.sha256:
            copy_file(dropped, path)
            return True
        if self.context.cache_dir and self.context.cache_dir.take_download(wanted.sha256, path):
            return True
        if local := _local_file(self.context, wanted):
            self._check_hash(wanted, sha256_of(local))
            copy_file(local, path)
        return bool(local)

    def _attempt(self, wanted: Download, path: Path) -> None:
        partial = path.with_name(path.name + PARTIAL_SUFFIX)
        partial.parent.mkdir(parents=True, exist_ok=True)
        offset = partial.stat().st_size if partial.exists() else 0
        self.transfer(wanted, partial, offset)
        found = sha256_of(partial)
        if found == wanted.sha256:
            partial.replace(path)
            return
        partial.unlink()
        if not offset:
            self._check_hash(wanted, found)
        # The part that an earlier attempt left may be what is wrong.
        self._attempt(wanted, path)

    def transfer(self, wanted: Download, partial: Path, offset: int) -> None:
        from buildkit.network.http import http_errors, network_failure, session  # slow, and seldom needed

        url = self.context.settings.mirrored(wanted.url)
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={offset}-"} if offset else {})
        with (
            http_errors(url),
            session(self.context) as http,
            http.get(wanted.url, headers=headers, stream=True) as response,
        ):
            if offset and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return
            response.raise_for_status()
            # Some servers label a .tar.gz as gzip-encoded; the hash is of the file as it is stored.
            if wanted.name.endswith((".gz", ".tgz")):
                response.raw.headers.discard("Content-Encoding")
            resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
            self.done[wanted] = offset if resumed else 0
            length = response.raw.length_remaining
            self.sizes[wanted] = wanted.size or self.done[wanted] + (length or 0)
            with partial.open("ab" if resumed else "wb") as file:
                for chunk in response.iter_content(_CHUNK):
                    self._sleep(0)
                    self.done[wanted] += file.write(chunk)
                    self.context.reporter.progress(sum(self.done.values()), sum(self.sizes.values()), "bytes")
                    if 0 < wanted.size < self.done[wanted]:
                        break  # it cannot be the right file, and may never end
            # If the server marks no end, a cut connection looks like a whole file.
            if length is None and not response.raw.chunked and self.done[wanted] < wanted.size:
                raise network_failure(f"Downloading {_shown(url)} failed: the connection dropped")

    def _check_hash(self, wanted: Download, found: str) -> None:
        if found != wanted.sha256:
            url = self.context.settings.mirrored(wanted.url)
            fix = (
                "If you trust the new file, put its hash in the profile. Otherwise check the mirror or proxy."
            )
            raise BuildError(f"{_shown(url)} has sha256 {found}, not {wanted.sha256}.", fix, "checksum")

    def _sleep(self, seconds: float) -> None:
        if self.stopped.wait(seconds):
            raise InterruptedError


def _path_of(url: str) -> str:
    match = re.match(r"\w+://[^/]*([^?#]*)", url)
    return unquote(match[1]) if match else url


def _shown(url: str) -> str:
    return redact(split_login(url)[0])
