"""The interface that every engine implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO, ClassVar

from buildkit.context import Context
from buildkit.context.settings import Settings
from buildkit.engine.capacity import Capacity, local_capacity
from buildkit.engine.process import Outcome, Process, Step, Supervisor
from buildkit.engine.terminal import Console
from buildkit.errors import MachineError, says_disk_is_full
from buildkit.toolchain.image import Image
from buildkit.util import paths
from buildkit.util.files import fingerprint
from buildkit.util.tarstream import TarEntry, read_tar, with_folders, write_tar

SHARED_DOWNLOADS = "cache-downloads"
"""The volume that every workspace has at `paths.DOWNLOADS`."""


@dataclass(frozen=True)
class PreparedImage:
    """An image that is ready to run."""

    id: str
    """The image's own id if it is locked; otherwise it also covers what the daemon built."""
    base_image_id: str | None = None

    def cache_id(self, image: Image) -> str:
        """Returns a key that is equal wherever the compiler is. `setup` may give each machine another."""
        if image.has_setup:
            return self.id
        return fingerprint(image.cache_id, self.base_image_id)[:20] if self.base_image_id else image.cache_id


class Workspace(ABC):
    """`paths.WORK` and `paths.CACHE`, which last between builds, and the means to run steps beside them."""

    @abstractmethod
    def start(self, step: Step) -> Process: ...

    @abstractmethod
    def attach(self, step: Step, console: Console) -> int:
        """Runs a step on the user's own input and output, or terminal. Returns its exit code."""

    @abstractmethod
    def extract(self, tar: Iterator[bytes], folder: str = paths.WORK) -> None:
        """Unpacks an archive in a folder that exists."""

    @abstractmethod
    def archive(self, path: str) -> Generator[bytes, None, None]:
        """Yields a file or a folder as a tar archive, or nothing if it is not there."""

    def gpu_advice(self, vendor: str) -> str:
        """Returns a sentence on what this engine needs to pass in that vendor's GPUs, or nothing."""
        return ""

    def run(self, step: Step, on_line: Callable[[str], None]) -> Outcome:
        """Runs a step to its end. An interrupt is passed on, and raised once the step has stopped."""
        with closing(Supervisor(self.start(step), on_line)) as running:
            outcome = running.follow(step.silence)
        assert outcome
        return outcome

    def capture(self, *command: str) -> list[str]:
        """Runs one of buildkit's own small commands, which has no reason to fail."""
        lines: list[str] = []
        if self.run(Step(command), lines.append).exit_code:
            raise engine_failure(f"`{command[0]}` failed in the workspace", " ".join(lines[-5:]))
        return lines

    def send(self, entries: Iterable[TarEntry], folder: str = paths.WORK) -> None:
        """Puts the entries into the workspace. Their names are relative to `paths.WORK`."""
        self.extract(write_tar(with_folders(entries), paths.UID), folder)

    def write(self, files: Mapping[str, bytes]) -> None:
        """Writes the files into the workspace. Their names are absolute paths under `paths.WORK`."""
        self.send(TarEntry.of_bytes(in_work(path), content) for path, content in files.items())

    def files(self, path: str) -> Iterator[tuple[str, IO[bytes]]]:
        """Yields the file at `path`, or those in that folder, with names that start at its last part."""
        with closing(self.archive(path)) as chunks:
            yield from read_tar(chunks)

    def read(self, path: str) -> bytes | None:
        contents = [content.read() for _, content in self.files(path)]
        return contents[0] if contents else None


class Engine(ABC):
    name: ClassVar[str]
    isolates: ClassVar[bool] = True
    """Whether a step is cut off from the machine's files and, unless it asks for it, from the network."""

    def __init__(self, context: Context) -> None:
        self.context = context

    def capacity(self) -> Capacity:
        """Returns the CPUs and memory that a step can really have."""
        return local_capacity()

    def folder(self) -> Path | None:
        """Returns where workspaces are kept, if that is on this machine and not in the home."""
        return None

    def settings_inside(self, settings: Settings) -> Settings:
        """Returns the settings as a step must have them, where its `localhost` is another machine's."""
        return settings

    @abstractmethod
    def prepare(self, image: Image) -> PreparedImage:
        """Makes the image, unless it is there already."""

    @abstractmethod
    def open(self, image: Image, name: str) -> AbstractContextManager[Workspace]:
        """Opens a prepared image's workspace. The caller must be the only user of `name` in this home."""


def in_work(path: str) -> str:
    return path.removeprefix(f"{paths.WORK}/")


def engine_failure(what: str, said: str) -> MachineError:
    if says_disk_is_full(said):
        return MachineError(
            f"{what}: the disk is full.", "Free some space; `buildkit gc` shows what takes it.", "disk"
        )
    return MachineError(
        f"{what}: {said}", "Run the build again to resume. `buildkit doctor` checks the engine."
    )
