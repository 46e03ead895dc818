"""Makes the toolchain image in a daemon, from the installed prefixes. A home owns an image by its tag."""

import re
from collections import deque
from collections.abc import Iterable
from itertools import chain
from typing import Any

import docker

from buildkit.context import Context
from buildkit.engine.base import PreparedImage, engine_failure
from buildkit.engine.docker.api import IMAGE_LABEL, problem_in
from buildkit.engine.docker.client import DockerClient
from buildkit.engine.docker.daemon import Daemon
from buildkit.engine.docker.layers import image_archive
from buildkit.errors import BuildError, MachineError, RetryableError
from buildkit.network.env import network_environment
from buildkit.toolchain.image import Image
from buildkit.util import paths
from buildkit.util.credentials import redact
from buildkit.util.files import fingerprint
from buildkit.util.tarstream import TarEntry, entries_at, write_tar

_REFUSED = re.compile(
    "denied|not found|unauthorized|unknown|invalid|no basic auth|authentication required|403 forbidden",
    re.IGNORECASE,
)


class ImageMaker:
    def __init__(self, context: Context, api: docker.APIClient, image: Image) -> None:
        self.context = context
        self.api = api
        self.image = image

    def make(self) -> tuple[str, PreparedImage]:
        """Builds the toolchain image, unless it is there already, and returns its tag and its ids."""
        return DockerClient(self.context, self.api).call("build the toolchain image", self._make)

    def _make(self) -> tuple[str, PreparedImage]:
        image, home = self.image, self.context.home
        base = self._base_id(image.base_image) if image.base_image else None
        key = fingerprint(image.id, base)[:20] if base else image.id
        tag = f"buildkit-{home.id}:{key}"
        with home.in_use(image_claim(tag)), home.lock(f"image-{key}"):
            if not self._id_of(tag):
                self._load(tag) if image.locked else self._build(tag)
            built = self._id_of(tag)
        return tag, PreparedImage(image.id if image.locked else fingerprint(image.id, built)[:20], base)

    def _id_of(self, name: str) -> str | None:
        try:
            return str(self.api.inspect_image(name)["Id"])  # type: ignore[no-untyped-call]
        except docker.errors.NotFound:
            return None

    def _base_id(self, name: str) -> str:
        if not self._id_of(name):
            self.context.need_network(f"The image {name}")
            self.context.reporter.note(f"Pulling {name}.")
            self.context.retry(lambda: self._pull(name))
        return str(self._id_of(name))

    def _pull(self, name: str) -> None:
        try:
            problem = _follow(self.context, self.api.pull(name, stream=True, decode=True))
        except docker.errors.APIError as error:
            problem = str(error.explanation)
        if problem:
            reason = f"Cannot pull {name}: {problem}"
            fix = "Check that `docker pull` gets `toolchain.base_image`; a private one needs `docker login`."
            if re.search("x509|certificate", problem, re.IGNORECASE):
                fix = "The daemon has its own trust: put the authority in /etc/docker/certs.d/HOST/ca.crt."
                raise MachineError(reason, fix, "certificate")
            if _REFUSED.search(problem):
                raise BuildError(reason, fix, "missing-download")
            raise RetryableError(reason, MachineError(reason, fix, "network"))

    def _load(self, tag: str) -> None:
        labels = {IMAGE_LABEL: self.image.id}
        # Another home on this daemon may have made this very image.
        if twins := self.api.images(filters={"label": f"{IMAGE_LABEL}={self.image.id}"}):
            repository, _, version = tag.partition(":")
            self.api.tag(twins[0]["Id"], repository, version)
            return
        contents = self.image.install(self.context)
        self.context.reporter.note("Loading the toolchain image.")
        archive: Any = write_tar(image_archive(self.context, contents, tag, labels))
        if problem := _follow(self.context, self.api.load_image(archive, quiet=True)):  # type: ignore[no-untyped-call]
            raise engine_failure("Docker could not load the toolchain image", problem)

    def _build(self, tag: str) -> None:
        folders = list(self.image.build_context(self.context))
        self.context.reporter.note("Building the toolchain image.")
        entries = chain(
            [TarEntry.of_bytes("Dockerfile", self.image.dockerfile.encode())],
            *(entries_at(path, name) for name, path in folders),
        )
        variables = {}
        if self.image.has_setup and not self.context.offline:
            variables = network_environment(Daemon.of(self.api).settings_inside(self.context.settings), None)
        problem = build_image(
            self.context,
            self.api,
            entries,
            tag=tag,
            network_mode="none" if self.context.offline else "host",
            # A Dockerfile takes no other argument without declaring it.
            buildargs={name: value for name, value in variables.items() if name.lower().endswith("_proxy")},
        )
        if problem:
            if "returned a non-zero code" in problem or "exit status" in problem:
                fix = "Correct that command in `toolchain.setup`. The log has all that it printed."
                raise BuildError(f"A command of the image build failed: {problem}", fix, "toolchain")
            raise engine_failure("Docker could not build the toolchain image", problem)


def build_image(
    context: Context, api: docker.APIClient, files: Iterable[TarEntry], **options: Any
) -> str | None:
    """Builds the Dockerfile among `files`, and returns what went wrong, if anything."""
    tar: Any = write_tar(files, mtime=paths.SOURCE_DATE_EPOCH)
    options |= {"custom_context": True, "use_config_proxy": False, "rm": True, "forcerm": True}
    return _follow(context, api.build(fileobj=tar, decode=True, **options))


def _follow(context: Context, stream: Iterable[dict[str, Any]]) -> str | None:
    """Reports the daemon's output, and returns its first failure with the lines before it."""
    last: deque[str] = deque(maxlen=6)
    for item in stream:
        for line in filter(str.strip, item.get("stream", "").splitlines()):
            context.reporter.output(line)
            if step := re.match(r"step (\d+)/(\d+)", line, re.IGNORECASE):
                context.reporter.progress(int(step[1]) - 1, int(step[2]), "steps of the image")
            last.append(line)
        if problem := problem_in(item):
            return redact("\n  ".join([problem.strip(), *last]))
    return None


def image_claim(tag: str) -> str:
    return f"docker-image-{tag.rpartition(':')[2]}"
