"""The engine for Docker and Podman. Files live in named volumes, so the daemon need not see the caller's."""

import tempfile
import uuid
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import current_thread, main_thread
from typing import TypeVar

import docker

from buildkit.context import Context
from buildkit.context.settings import Settings
from buildkit.engine.base import SHARED_DOWNLOADS, Engine, PreparedImage, Workspace
from buildkit.engine.capacity import Capacity
from buildkit.engine.docker.api import HOME_LABEL, WORKSPACE_LABEL, connect, remove_containers
from buildkit.engine.docker.client import DROPPED, DockerClient
from buildkit.engine.docker.container import Container, ContainerTemplate
from buildkit.engine.docker.image import ImageMaker, image_claim
from buildkit.engine.docker.watchdog import watchdog
from buildkit.engine.gpu import docker_advice
from buildkit.engine.process import Process, Step
from buildkit.engine.terminal import Console
from buildkit.toolchain.image import Image
from buildkit.util import paths
from buildkit.util.files import CHUNK

_RUN_LABEL = "buildkit-wheels.run"

T = TypeVar("T")


class DockerEngine(Engine):
    name = "docker"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.api = connect()
        self._client = DockerClient(context, self.api)
        self._made: dict[str, tuple[str, PreparedImage]] = {}

    def capacity(self) -> Capacity:
        return self._client.daemon.capacity

    def folder(self) -> Path | None:
        return self._client.daemon.folder

    def settings_inside(self, settings: Settings) -> Settings:
        return self._client.daemon.settings_inside(settings)

    def prepare(self, image: Image) -> PreparedImage:
        if image.id not in self._made:
            self._made[image.id] = ImageMaker(self.context, self.api, image).make()
        return self._made[image.id][1]

    @contextmanager
    def open(self, image: Image, name: str) -> Iterator[Workspace]:
        prepared, home = self.prepare(image), self.context.home
        parts = {
            paths.WORK: f"docker-work-{name}",
            paths.CACHE: f"docker-cache-{prepared.cache_id(image)}",
            paths.DOWNLOADS: f"docker-{SHARED_DOWNLOADS}",
        }
        volumes = {inside: volume_name(home.id, part) for inside, part in parts.items()}
        labels = {HOME_LABEL: home.id, WORKSPACE_LABEL: name}

        def make_ready() -> None:
            remove_containers(self.api, labels)  # those of a buildkit that was killed
            for volume in volumes.values():
                with suppress(docker.errors.APIError):  # Podman objects to one that exists
                    self.api.create_volume(volume, labels={HOME_LABEL: home.id})

        tag = self._made[image.id][0]
        with home.in_use(*parts.values(), image_claim(tag)):
            self._client.call("open the workspace", make_ready)
            with volumes_at(self._client, tag, volumes, labels) as workspace:
                yield workspace


def volume_name(home_id: str, part: str) -> str:
    return f"buildkit-{home_id}-{part.removeprefix('docker-')}"


@contextmanager
def volumes_at(
    client: DockerClient, image: str, volumes: Mapping[str, str], labels: Mapping[str, str]
) -> Iterator[Workspace]:
    """Yields a workspace on these volumes. No container that is made in the block outlasts it."""
    run = uuid.uuid4().hex
    with watchdog(f"{_RUN_LABEL}={run}"):
        try:
            yield _Volumes(ContainerTemplate(client, image, volumes, {**labels, _RUN_LABEL: run}))
        finally:
            with suppress(docker.errors.APIError, *DROPPED):
                remove_containers(client.api, {_RUN_LABEL: run})


@dataclass
class _Volumes(Workspace):
    template: ContainerTemplate
    _copy_container: str | None = field(default=None, init=False)
    _started: list[Container] = field(default_factory=list, init=False)

    def start(self, step: Step) -> Process:
        container = self.template.create(step)
        container.start()
        if current_thread() is main_thread():
            self._started = [it for it in (*self._started, container) if not it.is_closed]
        return container

    def attach(self, step: Step, console: Console) -> int:
        with closing(self.template.create(step, console)) as container:
            return container.attach(console)

    def gpu_advice(self, vendor: str) -> str:
        return docker_advice(vendor, self.template.client.is_podman)

    def extract(self, tar: Iterator[bytes], folder: str = paths.WORK) -> None:
        client = self.template.client
        # Kept until it has arrived, so that it can be sent again.
        with tempfile.SpooledTemporaryFile(8 * CHUNK, dir=str(client.context.home.path)) as spool:
            for chunk in tar:
                spool.write(chunk)

            def send(container: str) -> None:
                spool.seek(0)
                client.api.put_archive(container, folder, iter(lambda: spool.read(CHUNK), b""))

            client.call("copy files to the workspace", lambda: self._with_copy_container(send))

    def archive(self, path: str) -> Generator[bytes, None, None]:
        client = self.template.client

        def fetch(container: str) -> Iterator[bytes]:
            try:
                chunks: Iterator[bytes] = client.api.get_archive(container, path, chunk_size=CHUNK)[0]
            except docker.errors.NotFound:
                client.api.inspect_container(container)  # which of the two is missing?
                return iter(())
            return chunks

        return client.stream("copy from the workspace", lambda: self._with_copy_container(fetch))

    def _with_copy_container(self, action: Callable[[str], T]) -> T:
        """Calls `action` with a step's container, whose files are mounted already, or one that never runs."""
        # Another thread could not know when the step ends.
        for container in self._started if current_thread() is main_thread() else ():
            if not container.is_closed:
                with suppress(docker.errors.APIError):
                    return action(container.name)
        if self._copy_container:
            with suppress(docker.errors.NotFound):  # `docker container prune` takes it
                return action(self._copy_container)
        self._copy_container = self.template.create(Step(("true",))).name
        return action(self._copy_container)
