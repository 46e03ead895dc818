"""Is this machine ready? Looks at everything, and changes and downloads nothing."""

import os
import platform
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import replace

from buildkit.check.problem import Problem
from buildkit.context.home import Home
from buildkit.engine.capacity import local_capacity
from buildkit.engine.docker.api import connect, daemon_errors
from buildkit.engine.docker.daemon import Daemon
from buildkit.engine.sandbox import namespace_fix
from buildkit.errors import MachineError
from buildkit.profile.model import Profile
from buildkit.runner import machine
from buildkit.runner.machine import Host, finding
from buildkit.util.files import obstacle_to_writing

# Either makes the namespaces that the sandbox needs, without the download of its own bubblewrap.
_TRIALS = (
    ("bwrap", "--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/", "--proc", "/proc"),
    ("unshare", "--user", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc"),
)


def examine(profile: Profile | None, home: Home, engine: str | None) -> list[Problem]:
    host, needs = Host(), machine.needs_of(profile)
    docker, daemon = _docker()
    capacity, folder = local_capacity(), None
    if daemon and engine in (None, "docker"):
        capacity, folder = daemon.capacity, daemon.folder
    found = [*machine.system(host), *_engines(profile, docker, engine), _git(), *_home(home)]
    found += [machine.memory(needs, capacity, host, profile), *machine.disk(needs, home, host, folder)]
    return [*found, *_gpus(profile, host), *machine.duration(needs, capacity, profile)]


def _engines(profile: Profile | None, docker: Problem, chosen: str | None) -> list[Problem]:
    """Returns the engines' states. One that works is enough, unless only Docker can make the image."""
    if profile and (profile.toolchain.base_image or profile.toolchain.setup):
        needed = replace(
            docker, severity="error", message=f"{docker.message} This profile's image needs one."
        )
        return [docker if docker.severity == "ok" else needed]
    engines = [engine for engine in (docker, _sandbox()) if chosen in (None, "in-place", engine.topic)]
    if any(engine.severity == "ok" for engine in engines):
        return engines
    return [replace(engine, severity="error") for engine in engines]


def _docker() -> tuple[Problem, Daemon | None]:
    """Returns Docker's state, and its daemon if that can build."""
    try:
        with connect() as api, daemon_errors("describe itself"):
            daemon = Daemon.of(api)
    except MachineError as error:
        return finding("docker", "warning", error.message, error.fix), None
    if daemon.info.get("OSType") == "windows":
        fix = "Switch Docker Desktop to Linux containers."
        return finding("docker", "warning", "Docker is set to run Windows containers.", fix), None
    said = f"Version {daemon.info.get('ServerVersion')} answers, with {daemon.capacity.cpus} CPUs."
    if daemon.is_snap:
        said += " It is the snap, so its containers run without `no-new-privileges` and `init`."
    return finding("docker", "ok", said), daemon


def _sandbox() -> Problem:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        return finding("sandbox", "warning", "The sandbox needs Linux on x86-64.", "Use Docker.")
    said = "neither `unshare` nor `bwrap` is there to try it with"
    for trial in (trial for trial in _TRIALS if shutil.which(trial[0])):
        result = subprocess.run([*trial, "/bin/sh", "-c", ":"], capture_output=True, errors="replace")
        if not result.returncode:
            return finding("sandbox", "ok", "User namespaces work, so no daemon is needed.")
        said = result.stderr.strip()
    return finding("sandbox", "warning", f"Cannot make a user namespace: {said}.", namespace_fix())


def _git() -> Problem:
    if program := shutil.which("git"):
        return finding("git", "ok", f"{program}.")
    return finding(
        "git", "error", "There is no git on PATH; it keeps and patches the sources.", "Install git."
    )


def _home(home: Home) -> Iterator[Problem]:
    if obstacle_to_writing(home.path):
        fix = "Set BUILDKIT_HOME to a folder that you can write to."
        yield finding("home", "error", f"Cannot write to buildkit's home, {home.path}.", fix)


def _gpus(profile: Profile | None, host: Host) -> Iterator[Problem]:
    detected = host.gpus()
    yield from machine.cards(profile, detected)
    if not detected and profile and profile.archs:
        where = "in Windows, never inside WSL2" if host.is_wsl else "if there is a card"
        message = "No GPU found. The build needs none, but its wheels cannot be tried on one here."
        yield finding("gpu", "warning", message, f"Install the vendor's driver {where}.")
    elif not detected:
        yield finding("gpu", "ok", "None found. Building needs none: name the card with --gpu.")
    has_radeon = any(card.gpu.vendor == "rocm" for card in detected)
    if has_radeon and not os.access(host.root / "dev/kfd", os.R_OK | os.W_OK):
        fix = "Run `sudo usermod -aG render,video $USER`, and log in again."
        yield finding("driver", "warning", "You may not open /dev/kfd, so ROCm will find no GPU.", fix)
