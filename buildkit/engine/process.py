"""One running step: its output as lines, and stopping it when it stalls or the user interrupts."""

import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from buildkit.errors import BuildkitError, TimeLimitReached
from buildkit.util import paths

GRACE_SECONDS = 20
"""How long Bazel gets to save its state after an interrupt."""
MAX_LINE_BYTES = 1 << 20
KILLED = 137
_TICK_SECONDS = 0.5


@dataclass(frozen=True)
class Step:
    command: tuple[str, ...]
    folder: str = paths.WORK
    env: Mapping[str, str] = field(default_factory=dict)
    network: bool = False
    gpu: str | None = None
    """The vendor whose GPUs the step gets."""
    memory: int | None = None
    cpus: float | None = None
    silence: float | None = None
    """Seconds without output, or in a StepLoop without any sign of work, after which it is stopped."""
    hidden: tuple[str, ...] = ()
    """Folders of the image that the step finds empty, on an engine that isolates."""

    @property
    def environment(self) -> dict[str, str]:
        return paths.ENVIRONMENT | dict(self.env)


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    out_of_memory: bool = False
    stalled: bool = False


class Process(ABC):
    @abstractmethod
    def output(self) -> Iterator[bytes]:
        """Yields standard output and error together, in chunks, until the step ends. Another thread reads."""

    @abstractmethod
    def interrupt(self) -> None: ...

    @abstractmethod
    def wait(self) -> Outcome: ...

    @abstractmethod
    def close(self) -> None:
        """Kills whatever still runs, and leaves nothing behind."""


class Supervisor:
    """Passes a process's output on as lines. Reading it can block for ever, so a thread does that."""

    def __init__(self, process: Process, on_line: Callable[[str], None]) -> None:
        self._process, self._on_line = process, on_line
        self._chunks: queue.Queue[bytes | Exception | None] = queue.Queue(64)
        self._partial = b""
        self._ended = False
        threading.Thread(target=self._read, daemon=True).start()

    def follow(self, silence: float | None, until: Callable[[], bool] = lambda: False) -> Outcome | None:
        """Passes output on, and returns how the process ended, or None if `until` came true first."""
        try:
            if self._pass_on(silence, until):
                return self._process.wait() if self.has_ended() else None
        except KeyboardInterrupt as interrupt:
            grace = interrupt.grace if isinstance(interrupt, TimeLimitReached) else GRACE_SECONDS
            with suppress(BuildkitError, OSError):  # the terminal or the daemon may have gone first
                self._stop(grace, until)
            raise
        self._stop(silence or GRACE_SECONDS, until)
        return Outcome(exit_code=1, stalled=True)

    def has_ended(self) -> bool:
        """Passes on what has arrived, and returns whether the output has ended."""
        self._pass_on(None, self._chunks.empty)
        return self._ended

    def close(self) -> None:
        self._ended = True
        while not self._chunks.empty():
            self._chunks.get_nowait()
        self._process.close()

    def _stop(self, grace: float, until: Callable[[], bool]) -> None:
        self._process.interrupt()
        deadline = time.monotonic() + min(grace, GRACE_SECONDS)
        self._pass_on(None, lambda: until() or time.monotonic() >= deadline)

    def _pass_on(self, silence: float | None, until: Callable[[], bool]) -> bool:
        """Passes lines on to the end of the output or `until`. Returns False after too long a silence."""
        # Silence is counted in ticks, so that time for which buildkit itself was suspended is none.
        quiet, tick = 0.0, min(_TICK_SECONDS, silence or _TICK_SECONDS)
        while not self._ended and not until():
            if silence and quiet >= silence:
                return False
            try:
                chunk, quiet = self._chunks.get(timeout=tick), 0
            except queue.Empty:
                quiet += tick
                continue
            if isinstance(chunk, Exception):
                raise chunk
            self._ended = chunk is None
            self._split(chunk or b"")
        return True

    def _split(self, chunk: bytes) -> None:
        *lines, self._partial = (self._partial + chunk).split(b"\n")
        if self._partial and (self._ended or len(self._partial) > MAX_LINE_BYTES):
            lines.append(self._partial)
            self._partial = b""
        for line in lines:
            self._on_line(line.decode(errors="replace").rstrip("\r"))

    def _read(self) -> None:
        try:
            for chunk in self._process.output():
                if self._ended:
                    return
                self._chunks.put(chunk)
            self._chunks.put(None)
        except Exception as error:
            self._chunks.put(error)
