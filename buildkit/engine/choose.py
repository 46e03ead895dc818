"""Picks the engine, and loads no other."""

from buildkit.context import Context
from buildkit.engine.base import Engine
from buildkit.engine.in_place import InPlaceEngine
from buildkit.engine.sandbox import SandboxEngine
from buildkit.errors import MachineError
from buildkit.toolchain.image import Image
from buildkit.toolchain.installed import installed_id

ENGINES = ("docker", "sandbox", "in-place")


def choose_engine(context: Context, name: str | None, image: Image) -> Engine:
    """Returns the named engine; else in-place inside the image, Docker if it answers, or the sandbox."""
    inside = None if name else installed_id()
    if name == "in-place" or inside == image.id:
        return InPlaceEngine(context)
    if name != "sandbox":
        from buildkit.engine.docker.engine import DockerEngine

        try:
            return DockerEngine(context)
        except MachineError:
            if inside:  # no sandbox starts in a container, and this engine says what the image lacks
                return InPlaceEngine(context)
            if name or not image.locked:
                raise
    return SandboxEngine(context)
