"""The volumes and images that a daemon keeps for one home."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

import docker
from pydantic import TypeAdapter

from buildkit.engine.docker.api import HOME_LABEL, daemon_errors
from buildkit.engine.docker.client import DockerClient
from buildkit.engine.docker.engine import volume_name, volumes_at
from buildkit.engine.docker.image import image_claim
from buildkit.engine.scripts import command_of
from buildkit.maintenance.usage import UsageItem

_TIME = TypeAdapter(datetime)  # Python 3.10's own parser reads neither `Z` nor nanoseconds


@dataclass
class DockerUsage:
    client: DockerClient

    def __post_init__(self) -> None:
        self.api, self.home = self.client.api, self.client.context.home
        self._mine = {"label": f"{HOME_LABEL}={self.home.id}"}

    def items(self) -> list[UsageItem]:
        """Lists the volumes, then the images, since a volume is trimmed from a container."""
        with daemon_errors("list its volumes and images"):
            tags = self._tags()
            return [*self._volumes(next(iter(tags), None)), *self._images(tags)]

    def _tags(self) -> dict[str, float]:
        """Returns this home's tags with their last use, latest first."""
        used = {
            tag: self.home.last_use(image_claim(tag)) or image["Created"]
            for image in self.api.images()
            for tag in image["RepoTags"] or ()
            if tag.rpartition("/")[2].startswith(f"buildkit-{self.home.id}:")
        }
        return dict(sorted(used.items(), key=lambda pair: -pair[1]))

    def _images(self, tags: dict[str, float]) -> Iterator[UsageItem]:
        """Yields an item per tag. A shared layer counts for the last one used, whose removal frees it."""
        counted: set[object] = set()
        for tag, used in tags.items():
            layers = {
                (layer["CreatedBy"], layer["Size"]): layer["Size"]
                for layer in self.api.history(tag)  # type: ignore[no-untyped-call]
            }
            size = sum(size for layer, size in layers.items() if layer not in counted)
            counted.update(layers)
            yield UsageItem("images", tag, size, used, partial(self._remove_image, tag))

    def _volumes(self, image: str | None) -> Iterator[UsageItem]:
        volumes = self.api.volumes(filters=self._mine)["Volumes"] or []
        names = [volume["Name"] for volume in volumes]
        for volume, (size, entries) in zip(volumes, self._measure(image, names), strict=True):
            name = volume["Name"]
            claim = f"docker-{name.removeprefix(volume_name(self.home.id, ''))}"
            used = self.home.last_use(claim) or _TIME.validate_python(volume["CreatedAt"]).timestamp()
            remove = partial(self._remove_volume, name)
            if claim.startswith("docker-cache-"):
                trim = partial(self._trim, image, name) if image else None
                yield UsageItem("bazel-caches", name, size, used, remove, claim, entries, trim)
            else:
                yield UsageItem("workspaces", name, size, used, remove, claim)

    def _measure(self, image: str | None, names: Sequence[str]) -> Any:
        if not names:
            return []
        if image:
            return self._run(image, names, "measure", *(f"/volumes/{name}" for name in names))
        # This is slow, since the daemon measures everyone's volumes.
        usage = self.api.df()
        volumes = usage.get("Volumes") or (usage.get("VolumeUsage") or {}).get("Items") or ()  # API 1.53
        sizes = {volume["Name"]: (volume.get("UsageData") or {}).get("Size", 0) for volume in volumes}
        return [(max(0, sizes.get(name, 0)), ()) for name in names]

    def _trim(self, image: str, name: str, until: float) -> None:
        self._run(image, [name], "trim", f"/volumes/{name}", str(until))

    def _run(self, image: str, names: Sequence[str], *arguments: str) -> Any:
        mounts = {f"/volumes/{name}": name for name in names}
        with volumes_at(self.client, image, mounts, {HOME_LABEL: self.home.id}) as workspace:
            return json.loads("".join(workspace.capture(*command_of("cache_files", *arguments))))

    def _remove_volume(self, name: str) -> None:
        with daemon_errors(f"remove the volume {name}"), suppress(docker.errors.NotFound):
            for left in self.api.containers(all=True, quiet=True, filters=self._mine | {"volume": name}):
                self.api.remove_container(left["Id"], force=True, v=True)
            self.api.remove_volume(name)

    def _remove_image(self, tag: str) -> None:
        with daemon_errors(f"remove the image {tag}"), suppress(docker.errors.NotFound):
            self.api.remove_image(tag)
