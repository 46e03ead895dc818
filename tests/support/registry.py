"""Debian's image registry, on loopback."""

import base64
import shutil
import subprocess
from contextlib import contextmanager

import pytest
import yaml
from filelock import FileLock

from tests.support.daemons import direct_session, free_ports, running
from tests.support.tools import test_cache

USER, PASSWORD = "tester", "open-sesame"
_BCRYPT_OF_PASSWORD = "$2b$04$38KbSKGngY/wESG4UR3uy.q9wscTfi6jAyVxLEApN7vBJ3rlI/tSi"


def registry_program():
    """Debian's package, unpacked and not installed, which would start a service."""
    if installed := shutil.which("docker-registry"):
        return installed
    if not shutil.which("apt-get"):
        pytest.skip("needs docker-registry")
    folder = test_cache() / "docker-registry"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / ".complete").exists():
            (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
            apt = ["apt-get", "-qq", f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}"]
            for verb in (["update"], ["download", "docker-registry"]):
                subprocess.run([*apt, *verb], cwd=folder, check=True)
            subprocess.run(["dpkg-deb", "--extract", max(folder.glob("*.deb")), folder], check=True)
            shutil.rmtree(folder / "lists")
            (folder / ".complete").touch()
    return folder / "usr/bin/docker-registry"


@contextmanager
def private_registry(folder):
    """Yields its address. It wants a login, which `log_in` gives."""
    address = f"127.0.0.1:{free_ports(1)[0]}"
    (folder / "htpasswd").write_text(f"{USER}:{_BCRYPT_OF_PASSWORD}\n")
    config = {
        "version": 0.1,
        "storage": {"filesystem": {"rootdirectory": str(folder / "store")}},
        "http": {"addr": address},
        "auth": {"htpasswd": {"realm": "test", "path": str(folder / "htpasswd")}},
    }
    (folder / "registry.yaml").write_text(yaml.safe_dump(config))
    command, log = [registry_program(), "serve", folder / "registry.yaml"], folder / "registry.log"
    with running(command, log, lambda: direct_session().get(f"http://{address}/v2/").status_code == 401):
        yield address


def log_in(folder, address):
    """What `docker login` would write. Returns the folder, for DOCKER_CONFIG."""
    login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(f'{{"auths": {{"{address}": {{"auth": "{login}"}}}}}}')
    return str(folder)


def pushed_manifest(address, repository, reference):
    kinds = "application/vnd.docker.distribution.manifest.v2+json, application/vnd.oci.image.manifest.v1+json"
    url = f"http://{address}/v2/{repository}/manifests/{reference}"
    return direct_session().get(url, auth=(USER, PASSWORD), headers={"Accept": kinds})
