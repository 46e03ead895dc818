"""The engine for a buildkit that is already inside the toolchain image: no daemon, socket or privilege."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from buildkit.engine.base import SHARED_DOWNLOADS, Engine, PreparedImage, Workspace
from buildkit.engine.local import LocalProcess, LocalWorkspace
from buildkit.engine.process import Step
from buildkit.engine.scripts import script
from buildkit.engine.step_loop import request_for
from buildkit.engine.work_area import WorkArea
from buildkit.errors import MachineError
from buildkit.toolchain.image import Image
from buildkit.toolchain.installed import differences, installed_id, installed_record, prefixes_of
from buildkit.util import paths

_REBUILD = "Make this profile's image with `buildkit image`, with the same --set, --python and --gpu."
_FIXES = {
    "python": "An image holds one Python. Give `buildkit image` and `buildkit schedule` every --python, "
    "and an image name with {python} in it.",
    "bazel": "If the source has moved to another Bazel, run `buildkit image` again. To stay on the image's, "
    "set `toolchain.bazel`.",
}


class InPlaceEngine(Engine):
    name = "in-place"
    isolates = False

    def prepare(self, image: Image) -> PreparedImage:
        present = installed_id()
        if present is None:
            raise MachineError(
                "The in-place engine works only inside a toolchain image, and this is none.",
                "Run buildkit in the image from `buildkit image`, or use --engine docker or sandbox.",
            )
        record = installed_record()
        if present != image.id:
            found = differences(prefixes_of(image), record.parts) if record else {}
            kinds = {name.partition("3")[0] for name in found}
            needs = ", ".join(found.values()) or f"image {image.id}, not {present}"
            raise MachineError(
                f"This image holds another toolchain: the build needs {needs}.",
                _FIXES.get(kinds.pop(), _REBUILD) if len(kinds) == 1 else _REBUILD,
                "toolchain",
            )
        return PreparedImage(record.prepared_id, record.base_image_id) if record else PreparedImage(image.id)

    @contextmanager
    def open(self, image: Image, name: str) -> Iterator[Workspace]:
        self.prepare(image)
        area, cache = WorkArea(Path(paths.WORK)), Path(paths.CACHE).resolve()  # a link, in a job's image
        waiting = f"Waiting for another build to leave {paths.WORK}."
        home = self.context.home
        with (
            home.in_use(f"work-{name}", cache.name, SHARED_DOWNLOADS),
            area.held(lambda: self.context.reporter.note(waiting)),
        ):
            cache.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(paths.DOWNLOADS):  # so that a later image finds them
                (area.state.volumes / SHARED_DOWNLOADS).mkdir(parents=True, exist_ok=True)
                Path(paths.DOWNLOADS).symlink_to(area.state.volumes / SHARED_DOWNLOADS)
            Path(paths.DOWNLOADS).resolve().mkdir(exist_ok=True)
            record = installed_record()
            yield InPlaceWorkspace(area, name, record.variables if record else {})


@dataclass
class InPlaceWorkspace(LocalWorkspace):
    area: WorkArea
    name: str
    image_variables: Mapping[str, str] = field(default_factory=dict)

    def command_line(self, step: Step) -> list[str]:
        """Runs the step in a loop of its own, which ends what it leaves running, as a container would."""
        request = request_for(Step(step.command, step.folder), last=True) | {"parent": os.getpid()}
        return [sys.executable, "-ISB", str(script("step_loop")), json.dumps(request)]

    def gpu_advice(self, vendor: str) -> str:
        return "Give the GPU to the container that buildkit runs in."

    def _spawn(self, step: Step, stdin: int, stderr: int | IO[bytes]) -> LocalProcess:
        self.area.admit(self.name)
        step = replace(step, env={**self.image_variables, **step.env})
        return super()._spawn(step, stdin, stderr)
