"""The Docker engine on Debian's Podman, as a daemon that cannot see the caller's files."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import docker
import pytest

from buildkit.context import Context
from buildkit.context.home import Home
from tests.network.podman import blind_podman
from tests.support.cli import Buildkit, home_with_toolchain, shared_home
from tests.support.engines import image_of, need_engine
from tests.support.tools import test_cache

pytestmark = [pytest.mark.toolchain, pytest.mark.acceptance]
CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def podman(tmp_path_factory):
    """The variables that point buildkit, and its tests, at the service."""
    image_of().install(Context(Home(shared_home())))
    # With locks of its own, making the image here holds up no test that uses Docker.
    cache = tmp_path_factory.mktemp("podman-cache")
    (home_with_toolchain(cache / "home") / "locks").unlink()
    hidden = [CHECKOUT, test_cache(), tmp_path_factory.getbasetemp(), tempfile.gettempdir()]
    with blind_podman(hidden) as service:
        assert "Podman" in str(docker.APIClient(service.url).version())
        assert not Path(f"/proc/{service.pid}/root{CHECKOUT}/pyproject.toml").exists()
        yield {"DOCKER_HOST": service.url, "BUILDKIT_TEST_CACHE": str(cache), "BUILDKIT_REQUIRE_ENGINES": "1"}


@pytest.mark.parametrize("suite", ["engine/test_engines.py", "network/test_company.py"])
def test_the_suite_passes(podman, tmp_path, suite):
    command = [sys.executable, "-m", "pytest", f"tests/{suite}", "-k", "docker", "-m", "toolchain", "-q"]
    command += ["--tb=short", "--basetemp", tmp_path / "inner", "-p", "no:cacheprovider"]
    env = os.environ | podman | {"PYTEST_ADDOPTS": ""}  # the outer run's options would change the summary
    ran = subprocess.run(command, cwd=CHECKOUT, env=env, capture_output=True, text=True)
    assert re.search(r"^\d+ passed, \d+ deselected in", ran.stdout, re.MULTILINE), ran.stdout + ran.stderr


def test_hello_is_the_same_wheel_as_in_the_sandbox(podman, tmp_path):
    wheels = []
    for engine in ("docker", need_engine("sandbox")):
        buildkit = Buildkit(tmp_path, home_with_toolchain(tmp_path / engine), variables=podman)
        ran = buildkit("build", "hello", "--json", "--engine", engine).succeeded()
        assert ran.manifest["smoke"]["status"] == "passed"
        wheels.append(ran.wheel.read_bytes())
    assert wheels[0] == wheels[1]
