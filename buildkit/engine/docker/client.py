"""Calls to a daemon that outlast a dropped connection."""

import struct
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TypeVar

import docker
import requests

from buildkit.context import Context
from buildkit.engine.base import engine_failure
from buildkit.engine.docker.api import TRANSPORT_ERRORS, daemon_errors
from buildkit.engine.docker.daemon import Daemon
from buildkit.errors import RetryableError

# An answer that is cut in its headers looks whole, and empty.
DROPPED = (*TRANSPORT_ERRORS, requests.exceptions.ChunkedEncodingError, requests.JSONDecodeError)
_FRAME_HEADER = struct.Struct(">BxxxL")

T = TypeVar("T")


@dataclass(frozen=True)
class DockerClient:
    context: Context
    api: docker.APIClient

    @cached_property
    def daemon(self) -> Daemon:
        return self.call("describe itself", lambda: Daemon.of(self.api))

    @cached_property
    def is_podman(self) -> bool:
        parts = self.call("describe itself", self.api.version).get("Components") or ()
        return any("Podman" in part.get("Name", "") for part in parts)

    def call(self, what: str, action: Callable[[], T]) -> T:
        """Calls `action`, again if the connection drops. It must be safe to repeat: it may have been done."""

        def attempt() -> T:
            try:
                return action()
            except DROPPED as error:
                final = engine_failure(f"Docker could not {what}", f"the connection was lost ({error}).")
                raise RetryableError("The connection to Docker was lost", final) from None

        with daemon_errors(what):
            return self.context.retry(attempt)

    def stream(self, what: str, read: Callable[[], Iterable[bytes]]) -> Generator[bytes, None, None]:
        """Yields each byte of `read` once, however often it restarts. `read` must repeat the same bytes."""
        passed_on = 0
        lost: Exception | None = None

        def resume() -> Iterator[bytes]:
            nonlocal lost
            if error := lost:
                lost = None
                raise error
            chunks = after(passed_on, read())
            return chain([next(chunks, b"")], chunks)  # only new bytes make an attempt a success

        while True:
            try:
                for chunk in self.call(what, resume):
                    passed_on += len(chunk)
                    yield chunk
                return
            except DROPPED as error:
                lost = error


def after(count: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yields all but the first `count` bytes."""
    for chunk in chunks:
        if len(chunk) > count:
            yield chunk[count:]
        count = max(0, count - len(chunk))


def container_log(api: docker.APIClient, container: str, follow: bool) -> Iterator[bytes]:
    """Yields a container's output. The SDK's own reader takes a lost connection for its end."""
    url = f"{api.base_url}/v{api.api_version}/containers/{container}/logs"
    wanted = {"follow": int(follow), "stdout": 1, "stderr": 1}
    with api.get(url, params=wanted, stream=True, timeout=api.timeout) as response:
        if response.status_code in (404, 409):  # removed, or being removed
            return
        if not response.ok:
            raise engine_failure("The daemon could not follow the build", response.text)
        yield from (content for _, content in frames(response.iter_content(1 << 16)))


def frames(chunks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Yields a container's output, each piece with its stream: 1 for standard output, 2 for errors."""
    pending = b""
    for chunk in chunks:
        pending, start = pending + chunk, 0
        while len(pending) - start >= _FRAME_HEADER.size:
            stream, size = _FRAME_HEADER.unpack_from(pending, start)
            end = start + _FRAME_HEADER.size + size
            if end > len(pending):
                break
            yield stream, pending[start + _FRAME_HEADER.size : end]
            start = end
        pending = pending[start:]
    if pending:
        raise ConnectionError("the output ended in mid-frame")
