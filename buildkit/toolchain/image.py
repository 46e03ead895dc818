"""The image: locked prefixes, plus the few files that make them an ordinary Linux."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from buildkit.context import Context
from buildkit.network.download import download
from buildkit.profile.lock import Environment, Lock
from buildkit.profile.recipe import Recipe
from buildkit.toolchain import root as roots
from buildkit.toolchain.integrity import discard_if_damaged, install_once
from buildkit.toolchain.official_bazel import binary_download
from buildkit.toolchain.prefix import install_prefixes, prefix_id
from buildkit.toolchain.specs import GLIBC, HIP, LIBSTDCXX, PACKAGES, SANDBOX
from buildkit.util.files import fingerprint

# What changes least comes first, so that Docker shares those layers between profiles.
_LAYER_ORDER = (GLIBC, "tools", "xxd", "toolchain", LIBSTDCXX, "bazel", "python", "cuda", HIP, PACKAGES)


def image_prefixes(lock: Lock) -> list[str]:
    return [name for name in _LAYER_ORDER if name in lock.environments] + _wheel_pythons(lock)


def _wheel_pythons(lock: Lock) -> list[str]:
    return [name for name in lock.environments if name.startswith("python3")]


@dataclass(frozen=True)
class ImageContents:
    """Where an image's parts are on this machine."""

    root: Path
    prefixes: dict[str, Path]


@dataclass(frozen=True)
class Image:
    lock: Lock
    dockerfile: str
    base_image: str | None
    locked: bool
    """Whether the lock alone decides its content, with no base image and no command of the profile's."""
    has_setup: bool = False
    unused_by_actions: tuple[str, ...] = ()
    """The prefixes that only repository rules, the probe and the smoke test use."""

    @classmethod
    def of(cls, recipe: Recipe) -> "Image":
        plan = recipe.plan
        locked = not (plan.base_image or plan.setup or plan.image_files)
        # TensorFlow and JAX download their own CUDA, which is an input of their actions.
        unused = (PACKAGES, *_wheel_pythons(recipe.lock), *["cuda"] * recipe.profile.is_upstream)
        return cls(recipe.lock, recipe.dockerfile, plan.base_image, locked, bool(plan.setup), unused)

    @property
    def environments(self) -> dict[str, Environment]:
        return {name: self.lock.environments[name] for name in image_prefixes(self.lock)}

    @property
    def id(self) -> str:
        return self._id_without(())

    @property
    def cache_id(self) -> str:
        """The hash of all in it that can change an action's output. Images that share it share a cache."""
        return self._id_without(self.unused_by_actions)

    def _id_without(self, names: tuple[str, ...]) -> str:
        prefixes = [
            prefix_id(name, packages) for name, packages in self.environments.items() if name not in names
        ]
        binary, left_out = self.lock.bazel_binary, ("#", *(f"COPY prefixes/{name} " for name in names))
        steps = [line for line in self.dockerfile.splitlines() if line and not line.startswith(left_out)]
        return fingerprint(roots.LAYOUT, prefixes, binary and binary.sha256, steps)[:20]

    def install(self, context: Context) -> ImageContents:
        prefixes = install_prefixes(context, self.environments)
        root, binary = context.home.roots / self.id, self.lock.bazel_binary

        def fill(scratch: Path) -> None:
            bazel = download(context, binary_download(binary)) if binary else None
            roots.RootWriter(scratch, prefixes).write(self.id, bazel, bool(self.base_image))

        discard_if_damaged(context, root)
        install_once(context, root, fill)
        return ImageContents(root, prefixes)

    def install_bubblewrap(self, context: Context) -> Path:
        return install_prefixes(context, {SANDBOX: self.lock.environments[SANDBOX]})[SANDBOX] / "bin/bwrap"

    def build_context(self, context: Context) -> Iterator[tuple[str, Path]]:
        """Yields the folders that the Dockerfile copies, each with its name in the build context."""
        contents = self.install(context)
        yield "root", contents.root
        for name, folder in contents.prefixes.items():
            yield f"prefixes/{name}", folder
