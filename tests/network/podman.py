"""Debian's Podman, started for one test."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.daemons import running

# With its own /run too, it shares nothing with another Podman or Docker on this machine.
_BLIND_SERVICE = """
data=$1; shift
for folder in "$@" /run; do [ ! -d "$folder" ] || mount -t tmpfs none "$folder"; done
# Podman would ask for higher limits than a machine that is itself a container has.
files=$(ulimit -Hn)
cat > "$data/containers.conf" <<END
[containers]
default_ulimits = ["nofile=$files:$files", "nproc=8192:8192"]
END
CONTAINERS_CONF=$data/containers.conf exec podman --root "$data/root" --runroot /run/storage \\
    --tmpdir /run/libpod --cgroup-manager cgroupfs --events-backend file \\
    system service --time 0 "unix://$data/socket"
"""


def need_podman():
    if os.geteuid() or not shutil.which("apt-get"):
        pytest.skip("needs root on Debian, to install Podman and to hide folders from it")
    if not (shutil.which("podman") and shutil.which("catatonit")):
        _apt("update")
        _apt("install", "--yes", "--no-install-recommends", "--no-remove", "podman", "catatonit")


@contextmanager
def blind_podman(hidden):
    """Yields a Podman service that has an empty store, and finds the `hidden` folders empty."""
    need_podman()
    data = Path(tempfile.mkdtemp(prefix="buildkit-podman-", dir="/var/tmp"))
    apart = ["unshare", "--mount", "--propagation=private"]
    command = [*apart, "bash", "-ec", _BLIND_SERVICE, "bash", data, *hidden]
    try:
        with running(command, data / "log", (data / "socket").exists, cwd="/") as service:
            service.url = f"unix://{data}/socket"
            yield service
    finally:
        shutil.rmtree(data)


def _apt(*arguments):
    env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(["apt-get", "-qq", *arguments], env=env, stdin=subprocess.DEVNULL, check=True)
