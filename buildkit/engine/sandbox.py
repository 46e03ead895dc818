"""The engine that needs no daemon and no root: bubblewrap, from the locked packages."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from buildkit.context import Context
from buildkit.engine.base import SHARED_DOWNLOADS, Engine, PreparedImage, Workspace
from buildkit.engine.gpu import sandbox_arguments
from buildkit.engine.local import LocalWorkspace
from buildkit.engine.process import Step
from buildkit.errors import InputError, MachineError
from buildkit.toolchain.image import Image, ImageContents
from buildkit.util import paths
from buildkit.util.files import remove

_ISOLATION = ("--unshare-user", "--unshare-ipc", "--unshare-pid", "--unshare-uts", "--die-with-parent")


def namespace_fix(root: Path = Path("/")) -> str:
    """Returns what lets this system make user namespaces."""
    fix = "Allow unprivileged user namespaces (`sudo sysctl user.max_user_namespaces=10000`)"
    with suppress(OSError):
        if (root / "proc/sys/kernel/apparmor_restrict_unprivileged_userns").read_text().strip() == "1":
            fix = (
                "AppArmor allows them only to the system's own bubblewrap. Run `sudo apt install bubblewrap`"
            )
            if re.search(r"noble|24\.(04|10)", (root / "etc/os-release").read_text()):
                fix = (
                    "AppArmor allows them only to a program that has a profile. Run `sudo apt install "
                    "bubblewrap apparmor-profiles && sudo cp /usr/share/apparmor/extra-profiles/"
                    "bwrap-userns-restrict /etc/apparmor.d/ && sudo apparmor_parser -r "
                    "/etc/apparmor.d/bwrap-userns-restrict`"
                )
    return f"{fix}, or start Docker and use --engine docker. In a container, use `buildkit image`."


class SandboxEngine(Engine):
    name = "sandbox"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._ready: dict[str, tuple[Path, ImageContents]] = {}

    def prepare(self, image: Image) -> PreparedImage:
        if not image.locked:
            raise InputError(
                "The sandbox engine cannot use `toolchain.base_image` or `toolchain.setup`.",
                "Use --engine docker, or remove those keys from the profile.",
            )
        if image.id not in self._ready:
            bubblewrap = self._bubblewrap(image)  # before the large downloads: it may be all that is amiss
            self._ready[image.id] = bubblewrap, image.install(self.context)
        return PreparedImage(image.id)

    @contextmanager
    def open(self, image: Image, name: str) -> Iterator[Workspace]:
        self.prepare(image)
        home = self.context.home
        names = {paths.WORK: f"work-{name}", paths.CACHE: f"cache-{image.cache_id}"}
        names[paths.DOWNLOADS] = SHARED_DOWNLOADS
        scratch = home.volumes / f"tmp-{name}"
        mounts = {inside: home.volumes / part for inside, part in names.items()} | {"/tmp": scratch}
        with home.in_use(*names.values()):
            remove(scratch)
            for folder in mounts.values():
                folder.mkdir(parents=True, exist_ok=True)
            try:
                yield _Sandbox(*self._ready[image.id], mounts)
            finally:
                remove(scratch)

    def _bubblewrap(self, image: Image) -> Path:
        """Returns a bubblewrap that starts: Ubuntu lets its own make namespaces where it lets no other."""
        refusals = []
        locked = image.install_bubblewrap(self.context)
        for program in filter(None, (str(locked), shutil.which("bwrap"))):
            trial = [program, *_ISOLATION, "--unshare-net", "--ro-bind", "/", "/", "--proc", "/proc"]
            trial += ["/bin/sh", "-c", ":"]
            result = subprocess.run(trial, capture_output=True, text=True, check=False)
            if not result.returncode:
                return Path(program)
            refusals.append(result.stderr.strip())
        raise MachineError(f"The sandbox cannot start here: {refusals[0]}", namespace_fix())


@dataclass
class _Sandbox(LocalWorkspace):
    bubblewrap: Path
    contents: ImageContents
    mounts: dict[str, Path]

    def command_line(self, step: Step) -> list[str]:
        words: list[object] = [self.bubblewrap, *_ISOLATION, "--cap-drop", "ALL"]
        words += ["--uid", paths.UID, "--gid", paths.UID, "--hostname", paths.HOSTNAME]
        words += ["--ro-bind", self.contents.root, "/", "--proc", "/proc", "--dev", "/dev"]
        for name, folder in self.contents.prefixes.items():
            words += ["--ro-bind", folder, f"{paths.PREFIXES}/{name}"]
        for inside, folder in self.mounts.items():
            words += ["--bind", folder, inside]
        for hidden in filter(self._is_folder_of_a_prefix, step.hidden):
            words += ["--tmpfs", hidden]
        if step.gpu:
            words += sandbox_arguments(step.gpu)
        if step.network:
            for file in ("/etc/resolv.conf", "/etc/hosts"):
                words += ["--ro-bind-try", file, file]
        else:
            words.append("--unshare-net")
        # A shell starts background jobs with SIGINT ignored, and a JVM that inherits that never handles it.
        return [*map(str, words), "--chdir", step.folder, "--", "env", "--default-signal", *step.command]

    def _is_folder_of_a_prefix(self, path: str) -> bool:
        name, _, rest = path.removeprefix(f"{paths.PREFIXES}/").partition("/")
        # The root is read-only, so nothing can be mounted on a folder that is not there.
        return name in self.contents.prefixes and (self.contents.prefixes[name] / rest).is_dir()
