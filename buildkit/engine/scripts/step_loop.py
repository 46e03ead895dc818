"""Runs commands one after another, and stays between them, so that a server which one started lives on.

Usage: step_loop.py REQUEST [MARK INBOX]
A request is JSON; each after the first arrives as the file INBOX. Lines that hold MARK are for buildkit:
`MARK exit CODE` ends a command, and `MARK alive` says that a silent one is at work.
SIGINT and SIGTERM are passed to the command. SIGUSR1, or the death of the request's `parent`, ends the loop.
No process that a command started outlives the loop.
"""

from __future__ import annotations

import ctypes
import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_SERVER_DIED, _CANNOT_RUN, _INTERRUPTED, _KILLED = 37, 127, 130, 137
# A loop that only sleeps and looks again stays below these. A download writes what it gets.
_CPU_SHARE, _BYTES_A_SECOND = 0.05, 256


def main(first: str, mark: str = "", inbox: str = "") -> int:
    signal.pthread_sigmask(signal.SIG_BLOCK, _awaited())
    # A shell starts background jobs with SIGINT ignored, and a JVM that inherits that never handles it.
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)
    request, libc = json.loads(first), ctypes.CDLL(None)
    libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    if "parent" in request:
        libc.prctl(_PR_SET_PDEATHSIG, signal.SIGUSR1, 0, 0, 0)
        if os.getppid() != request["parent"]:
            return _KILLED
    with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")  # when memory runs out, a compiler should die and not buildkit
    try:
        while "command" in request:
            code = _run(request, mark)
            if request["last"]:
                return code
            os.write(1, f"{mark} exit {code}\n".encode())
            request = _next_request(inbox, mark)
        return int(request["exit"])
    finally:
        _kill_descendants()


def _awaited() -> set[int]:
    """Returns the signals to wait for. No constant, because Windows, which imports this, has no SIGCHLD."""
    return {signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1}


def _next_request(inbox: str, mark: str) -> Any:
    while not signal.sigtimedwait(_awaited() - {signal.SIGCHLD}, 0.01):
        with suppress(OSError, ValueError):  # it is not there yet, or not whole
            if (request := json.loads(_read(inbox)))["mark"] == mark:
                os.truncate(inbox, 0)  # removing it could fail the tar that has not yet set its owner
                return request
    return {"exit": _INTERRUPTED}


def _run(request: dict[str, Any], mark: str) -> int:
    child = os.fork() or _become(request)
    interval, counters, killer = request["interval"], dict[str, float](), 0
    due = time.monotonic() + interval
    while True:
        received = signal.sigtimedwait(_awaited(), max(0, due - time.monotonic()))
        if received and received.si_signo == signal.SIGUSR1:
            sys.exit(_KILLED)
        if received and received.si_signo != signal.SIGCHLD:
            os.kill(child, received.si_signo)
        ended = dict(_reap())
        killer = -min([-killer, *ended.values()])
        if child in ended:
            code = ended[child]
            if code == _SERVER_DIED and killer:  # Bazel's client only knows that its server has gone
                code = -killer
            return 128 - code if code < 0 else code
        if time.monotonic() >= due:
            before, counters, due = counters, dict(_counters(interval)), time.monotonic() + interval
            if mark and sum(max(0, count - before.get(name, 0)) for name, count in counters.items()) >= 1:
                os.write(1, f"{mark} alive\n".encode())


def _become(request: dict[str, Any]) -> int:
    command = request["command"]
    try:
        os.setpgid(0, 0)  # so that a script's `kill 0` spares the loop
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.chdir(request["folder"])
        os.environ.update(request["env"])
        os.execvp(command[0], command)
    except OSError as error:
        os.write(2, os.fsencode(f"Cannot run {command[0]} in {request['folder']}: {error.strerror}\n"))
    os._exit(_CANNOT_RUN)


def _reap() -> Iterator[tuple[int, int]]:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            yield ended[0], os.waitstatus_to_exitcode(ended[1])


def _kill_descendants() -> None:
    """Kills until no child is left: orphans become this process's own, whatever their session."""
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-1, os.WNOHANG)  # raises once there is none
            for pid, _ in _descendants():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            os.wait()


def _counters(interval: float) -> Iterator[tuple[str, float]]:
    """Yields each process's use of CPU and files, in units of which one an interval is work."""
    for pid, status in _descendants():
        with suppress(OSError):
            if os.path.basename(_read(f"/proc/{pid}/cmdline").partition(b"\0")[0]).startswith(b"bazel"):
                continue  # Bazel itself is never idle, and prints its own progress
            yield (
                f"cpu {pid}",
                sum(map(int, status[11:15])) / os.sysconf("SC_CLK_TCK") / _CPU_SHARE / interval,
            )
            # What was written, and what was read from a disk. Starting any program reads much from memory.
            moved = _read(f"/proc/{pid}/io").split()
            yield f"io {pid}", (int(moved[3]) + int(moved[9])) / _BYTES_A_SECOND / interval


def _descendants() -> Iterator[tuple[int, list[bytes]]]:
    children: dict[int, list[tuple[int, list[bytes]]]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError):
            status = _read(f"/proc/{name}/stat").rpartition(b")")[2].split()
            children.setdefault(int(status[1]), []).append((int(name), status))
    pending = children.pop(os.getpid(), [])
    while pending:
        yield (process := pending.pop())
        pending += children.pop(process[0], [])


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
