"""One step in a container of its own."""

import socket
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import docker
from docker.types import LogConfig, Mount
from docker.utils.socket import read as read_socket

from buildkit.engine.base import engine_failure
from buildkit.engine.docker.client import DROPPED, DockerClient, after, container_log, frames
from buildkit.engine.gpu import docker_options
from buildkit.engine.process import KILLED, Outcome, Process, Step
from buildkit.engine.terminal import Console, write_all
from buildkit.util import paths

# These outrank a daemon's own settings, under which a log could rotate or drop lines before it is read.
_WHOLE_LOG = {"max-size": "1000g", "mode": "blocking"}
# As one stream, output and errors keep their order.
_MERGED = ("/bin/sh", "-c", 'exec "$@" 2>&1', "sh")
_CONFLICT = 409
_POLL_SECONDS = 2


@dataclass(frozen=True)
class ContainerTemplate:
    """What the containers of one workspace share."""

    client: DockerClient
    image: str
    volumes: Mapping[str, str]
    """By the path at which each is mounted."""
    labels: Mapping[str, str]

    def create(self, step: Step, console: Console | None = None) -> "Container":
        api, name = self.client.api, f"buildkit-{uuid.uuid4().hex[:20]}"
        podman, snap = self.client.is_podman, self.client.daemon.is_snap
        limits: dict[str, Any] = docker_options(step.gpu, podman) if step.gpu else {}
        if step.memory:
            limits |= {"mem_limit": step.memory, "memswap_limit": step.memory}
        if step.cpus:
            limits |= {"cpu_period": 100_000, "cpu_quota": max(1000, int(step.cpus * 100_000))}
        host = api.create_host_config(
            mounts=[Mount(inside, volume) for inside, volume in self.volumes.items()],
            network_mode="host" if step.network else "none",
            extra_hosts={paths.HOSTNAME: "127.0.0.1"},
            init=not snap,
            pids_limit=-1,  # Podman would stop at 2048 threads
            oom_score_adj=1000,  # when memory runs out, a compiler should die and not buildkit
            cap_drop=["ALL"],
            security_opt=[*["no-new-privileges"] * (not snap), *limits.pop("security_opt", ())],
            # Podman would fill each with a copy of what it covers.
            tmpfs=dict.fromkeys(step.hidden, "notmpcopyup" if podman else ""),
            log_config=LogConfig(type="none") if console else LogConfig(type="json-file", config=_WHOLE_LOG),
            **limits,
        )

        def create() -> None:
            try:
                api.create_container(
                    self.image,
                    name=name,
                    entrypoint=[*(() if console else _MERGED), *step.command],
                    command=[],
                    working_dir=step.folder,
                    environment=step.environment,
                    user=f"{paths.UID}:{paths.UID}",
                    hostname=paths.HOSTNAME,
                    labels=dict(self.labels),
                    stdin_open=bool(console),
                    tty=bool(console and console.is_terminal),
                    host_config=host,
                    use_config_proxy=False,
                )
            except docker.errors.APIError as error:
                if error.status_code != _CONFLICT and "already in use" not in str(error):
                    raise  # otherwise an earlier attempt made it

        self.client.call("create a container", create)
        return Container(self.client, name)


@dataclass
class Container(Process):
    client: DockerClient
    name: str
    is_closed: bool = False
    _joined: Any = None
    """The socket of its streams, which is opened before it starts, so that nothing is missed."""

    def start(self) -> None:
        def start_once() -> None:
            if self._state().get("Status") in ("created", "configured"):
                if self.client.is_podman and not self._joined:
                    self._join()
                self.client.api.start(self.name)

        self.client.call("start a container", start_once)

    def output(self) -> Iterator[bytes]:
        read = self._podman_log if self.client.is_podman else self._log
        return self.client.stream("follow the build", read)

    def attach(self, console: Console) -> int:
        self.client.call("open a shell", lambda: self._join(stdin=1))
        self.start()
        with (
            closing(self._joined),
            console.handed_over(self._resize),
            console.passing_input(self._socket.sendall, lambda: _end_input(self._socket)),
        ):
            chunks = _chunks_of(self._joined)
            pieces = ((1, chunk) for chunk in chunks) if console.is_terminal else frames(chunks)
            with suppress(ConnectionResetError):  # the step left some input unread
                for stream, content in pieces:
                    write_all(console.errors if stream == 2 else console.output, content)
        if not self.client.call("tell how the shell ended", self._has_ended):
            raise engine_failure("Docker could not keep the shell open", "the connection was lost.")
        return self.wait().exit_code

    def interrupt(self) -> None:
        with suppress(docker.errors.APIError, *DROPPED):
            self.client.api.kill(self.name, "SIGINT")

    def wait(self) -> Outcome:
        state = self.client.call("tell how the step ended", self._state)
        return Outcome(state.get("ExitCode", KILLED), out_of_memory=state.get("OOMKilled", False))

    def close(self) -> None:
        self.is_closed = True
        with suppress(docker.errors.APIError, *DROPPED):  # gone, going, or left for the workspace's sweep
            self.client.api.remove_container(self.name, force=True, v=True)

    def _join(self, **more: int) -> None:
        streams = {"stdout": 1, "stderr": 1, "stream": 1, **more}
        self._joined = self.client.api.attach_socket(self.name, streams)
        self._socket.settimeout(None)

    @property
    def _socket(self) -> Any:
        return getattr(self._joined, "_sock", self._joined)

    def _log(self) -> Iterator[bytes]:
        yield from container_log(self.client.api, self.name, follow=True)
        if not self._has_ended():  # a daemon that restarts ends its streams in good order
            raise ConnectionError("the log ended before the step")

    def _podman_log(self) -> Iterator[bytes]:
        """Yields all output without following the log, which drops lines once the container has ended."""
        joined, self._joined = self._joined, None
        passed_on, has_ended = 0, False
        if joined:
            with closing(joined):
                for _, content in frames(_chunks_of(joined)):
                    passed_on += len(content)
                    yield content
        # That stream also ends in good order when the service does, so the stored log has the last word.
        while not has_ended:
            has_ended = self._has_ended(_POLL_SECONDS)
            for content in after(passed_on, container_log(self.client.api, self.name, follow=False)):
                passed_on += len(content)
                yield content

    def _has_ended(self, patience: float = 16) -> bool:
        """Waits some seconds for the container to end, since its state can lag its output."""
        deadline = time.monotonic() + patience
        while (is_running := self._state().get("Running")) and time.monotonic() < deadline:
            time.sleep(0.03)
        return not is_running

    def _state(self) -> dict[str, Any]:
        """Returns the container's state, which is empty if the container has been removed."""
        try:
            return dict(self.client.api.inspect_container(self.name)["State"])
        except docker.errors.NotFound:
            return {}

    def _resize(self, rows: int, columns: int) -> None:
        with suppress(docker.errors.APIError, *DROPPED):
            self.client.api.resize(self.name, rows, columns)


def _chunks_of(joined: Any) -> Iterator[bytes]:
    return iter(lambda: read_socket(joined, 1 << 16) or b"", b"")


def _end_input(line: socket.socket) -> None:
    # A TLS socket's own shutdown would also stop it from decrypting what is still to come.
    if isinstance(line, socket.socket):
        socket.socket.shutdown(line, socket.SHUT_WR)
    else:
        line.shutdown(socket.SHUT_WR)
