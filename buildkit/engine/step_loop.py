"""Steps that take turns in one container, so that Bazel's server outlives each of its commands."""

import json
import uuid
from collections.abc import Callable, Mapping
from dataclasses import replace

from buildkit.engine.base import Workspace
from buildkit.engine.process import Outcome, Step, Supervisor
from buildkit.engine.scripts import command_of
from buildkit.util import paths

_LONGEST_INTERVAL = 30
_INBOX = f"{paths.WORK}/request.json"


class StepLoop:
    """The other end of scripts/step_loop.py. A step that needs another kind of container gets a new one."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._running: Supervisor | None = None
        self._container: Step | None = None
        self._mark = self._cut_line = ""
        self._exit_code: int | None = None
        self._on_line: Callable[[str], None] = lambda line: None

    def can_run(self, step: Step) -> bool:
        """Returns whether the container that is running suits the step."""
        return self._container == _container_for(step)

    def run(self, step: Step, on_line: Callable[[str], None], last: bool = False) -> Outcome:
        """Runs a step to its end. The container stays, unless the step stalled or is the `last`."""
        request, self._on_line = request_for(step, last), on_line
        if self._running and self.can_run(step) and not self._running.has_ended():
            self._send(request)
        else:
            self._start(_container_for(step), request)
        return self._follow(step.silence)

    def end(self, outcome: Outcome) -> Outcome:
        """Ends the container after a step that failed, since only then can it tell whether memory ran out."""
        if not self._running:
            return outcome
        self._send({"exit": outcome.exit_code})
        return replace(outcome, out_of_memory=self._follow(_LONGEST_INTERVAL).out_of_memory)

    def close(self) -> None:
        running, self._running, self._container = self._running, None, None
        if running:
            running.close()

    def _start(self, container: Step, request: object) -> None:
        self.close()
        self._mark = f"buildkit-{uuid.uuid4().hex}"
        command = command_of("step_loop", json.dumps(request), self._mark, _INBOX)
        self._running = Supervisor(self._workspace.start(replace(container, command=command)), self._take)
        self._container = container

    def _send(self, request: Mapping[str, object]) -> None:
        self._workspace.write({_INBOX: json.dumps({"mark": self._mark, **request}).encode()})

    def _follow(self, silence: float | None) -> Outcome:
        assert self._running
        self._exit_code = None
        try:
            ended = self._running.follow(silence, lambda: self._exit_code is not None)
        except BaseException:
            self.close()
            raise
        if ended:
            self.close()
        return ended or Outcome(self._exit_code or 0)

    def _take(self, line: str) -> None:
        line, mark, news = (self._cut_line + line).partition(self._mark)
        self._cut_line = line if news == " alive" else ""
        if not mark or (line and not self._cut_line):
            self._on_line(line)
        if news.startswith(" exit "):
            self._exit_code = int(news.split()[1])


def request_for(step: Step, last: bool) -> dict[str, object]:
    return {
        "command": step.command,
        "folder": step.folder,
        "env": {} if step.network else dict(step.env),
        "interval": min(_LONGEST_INTERVAL, (step.silence or _LONGEST_INTERVAL) / 4),
        "last": last,
    }


def _container_for(step: Step) -> Step:
    # The network's variables may hold a login, which must not be in a request.
    return replace(step, command=(), folder=paths.WORK, silence=None, env=step.env if step.network else {})
