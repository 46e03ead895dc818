"""Steps as child processes of buildkit, for the engines that have no daemon."""

import os
import signal
import struct
import subprocess
import tempfile
from abc import abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

import psutil

from buildkit.engine.base import Workspace, engine_failure
from buildkit.engine.process import GRACE_SECONDS, KILLED, Outcome, Process, Step
from buildkit.engine.terminal import Console, write_all
from buildkit.util import paths

_CHUNK = 1 << 16
_TAKE_TERMINAL = """import fcntl, subprocess, sys, termios
take = lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)
code = subprocess.call(sys.argv[1:], stdout=0, start_new_session=True, preexec_fn=take)
sys.exit(128 - code if code < 0 else code)"""


class LocalWorkspace(Workspace):
    """Files move through the image's own tar, so a link that a build left cannot lead out to the host."""

    @abstractmethod
    def command_line(self, step: Step) -> list[str]:
        """Returns the command that runs `step` from the host."""

    def start(self, step: Step) -> Process:
        return self._spawn(step, subprocess.DEVNULL, subprocess.STDOUT)

    def attach(self, step: Step, console: Console) -> int:
        if console.is_terminal:
            return self._attach_terminal(step, console)
        with (
            os.fdopen(console.errors, "wb", closefd=False) as errors,
            closing(self._spawn(step, console.input, errors)) as process,
        ):
            for chunk in process.output():
                write_all(console.output, chunk)
            return process.wait().exit_code

    def _attach_terminal(self, step: Step, console: Console) -> int:
        """Runs the step on a terminal of its own, since it could type commands into the user's."""
        import fcntl
        import termios

        def resize(rows: int, columns: int) -> None:
            fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

        step = replace(step, command=(f"{paths.PYTHON}/bin/python3", "-ISc", _TAKE_TERMINAL, *step.command))
        ours, theirs = os.openpty()
        with os.fdopen(ours, "rb", buffering=0) as screen, console.handed_over(resize):
            with os.fdopen(theirs, "wb") as errors:
                process = self._spawn(step, theirs, errors)
            with closing(process), console.passing_input(lambda keys: write_all(screen.fileno(), keys)):
                with suppress(OSError):  # how a terminal ends
                    while chunk := screen.read(_CHUNK):
                        write_all(console.output, chunk)
                return process.wait().exit_code

    def extract(self, tar: Iterator[bytes], folder: str = paths.WORK) -> None:
        step = Step(
            ("tar", "--extract", "--no-same-owner", "--preserve-permissions", "--touch", "--file=-"), folder
        )
        with (
            tempfile.TemporaryFile() as errors,
            closing(self._spawn(step, subprocess.PIPE, errors)) as process,
        ):
            assert process.child.stdin
            with suppress(BrokenPipeError), process.child.stdin as stdin:
                for chunk in tar:
                    stdin.write(chunk)
            if process.wait().exit_code:
                errors.seek(0)
                raise engine_failure(
                    "Cannot copy files to the workspace", errors.read(600).decode(errors="replace")
                )

    def archive(self, path: str) -> Generator[bytes, None, None]:
        script = '[ ! -e "$1" ] || exec tar --create --file=- --directory="${1%/*}" -- "${1##*/}"'
        step = Step(("sh", "-c", script, "sh", path))
        with closing(self._spawn(step, subprocess.DEVNULL, subprocess.DEVNULL)) as process:
            yield from process.output()
            if process.wait().exit_code:
                raise engine_failure("Cannot copy from the workspace", path)

    def _spawn(self, step: Step, stdin: int, stderr: int | IO[bytes]) -> "LocalProcess":
        # A session of its own keeps the terminal's Ctrl-C, and the terminal itself, away from the step.
        child = subprocess.Popen(
            self.command_line(step),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=step.environment,
            start_new_session=True,
            umask=0o022,
        )
        return LocalProcess(child)


class LocalProcess(Process):
    def __init__(self, child: "subprocess.Popen[bytes]") -> None:
        self.child = child
        self._earlier_oom_kills = _oom_kills()

    def output(self) -> Iterator[bytes]:
        assert self.child.stdout
        with self.child.stdout as stdout:
            while chunk := os.read(stdout.fileno(), _CHUNK):
                yield chunk

    def interrupt(self) -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.child.pid)
            # bubblewrap passes no signal on. Its oldest child is the step; later ones are adopted orphans.
            while process.name() == "bwrap" and (children := process.children()):
                process = min(children, key=psutil.Process.create_time)
            process.send_signal(signal.SIGINT)

    def wait(self) -> Outcome:
        code = self.child.wait()
        code = 128 - code if code < 0 else code
        # With no daemon to ask, a SIGKILL is put down to memory if the kernel killed anything meanwhile.
        if code == KILLED:
            return Outcome(code, out_of_memory=_oom_kills() != self._earlier_oom_kills)
        return Outcome(code)

    def close(self) -> None:
        if self.child.poll() is None:
            # A step loop must live to kill what the step started. bubblewrap dies, and takes that along.
            self.child.send_signal(signal.SIGUSR1)
            with suppress(subprocess.TimeoutExpired):
                self.child.wait(GRACE_SECONDS)
            with suppress(ProcessLookupError):
                os.killpg(self.child.pid, signal.SIGKILL)
            self.child.wait()


def _oom_kills() -> str:
    with suppress(OSError):
        return Path("/proc/vmstat").read_text().partition("\noom_kill ")[2].partition("\n")[0]
    return ""
