import os
import platform
import sys

import pytest
from hypothesis import settings

from buildkit.cli.main import run
from buildkit.context.home import Home
from buildkit.util.files import remove
from tests.support.cli import Buildkit, Ran, home_with_toolchain
from tests.support.engines import any_engine, discard_home, need_engine
from tests.support.tools import conda_prefix
from tests.wheel.compilers import Compilers

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100 if os.environ.get("CI") else 40
)
settings.load_profile("seeded")
NEED_THE_TOOLCHAIN = {"engine", "quick_engine", "compilers"}
SECONDS = {"acceptance": 3600, "toolchain": 1200}
VARIABLES_OF_THE_TESTS = {"BUILDKIT_TEST_CACHE", "BUILDKIT_REQUIRE_ENGINES", "BUILDKIT_UPDATE_SNAPSHOTS"}


def pytest_configure():
    """Keeps the user's own settings, such as a home, an engine or a team's remote cache, out of the tests."""
    for name in os.environ.keys() - VARIABLES_OF_THE_TESTS:
        if name.startswith("BUILDKIT_"):
            del os.environ[name]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Puts each test in its tier, and gives it that tier's time limit. pyproject.toml has the quick one's."""
    for item in items:
        if NEED_THE_TOOLCHAIN & set(item.fixturenames):
            item.add_marker("toolchain")
        if tier := next(filter(item.get_closest_marker, SECONDS), None):
            item.add_marker(pytest.mark.timeout(SECONDS[tier]))


def pytest_runtest_setup(item):
    if item.get_closest_marker("toolchain") and (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("the locked toolchain is served for Linux x86-64 only")


@pytest.fixture(scope="session")
def session_home(tmp_path_factory):
    """Starts with no build in it, so that no test passes on what an earlier run left."""
    home = home_with_toolchain(tmp_path_factory.mktemp("home"))
    yield home
    discard_home(home)


@pytest.fixture
def own_home(tmp_path):
    """For a test that must see a cold Bazel cache, or that damages or cleans its home."""
    home = home_with_toolchain(tmp_path / "home")
    yield home
    discard_home(home)


@pytest.fixture
def buildkit(request, tmp_path, session_home):
    if "engine" in request.fixturenames:  # or the second engine would be handed the first one's build
        remove(Home(session_home).builds)
    return Buildkit(tmp_path, session_home)


@pytest.fixture
def in_process(tmp_path, monkeypatch, capsys):
    """Runs a command that needs no engine in this process, which saves the second that a new one takes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BUILDKIT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("BUILDKIT_CONFIG", os.devnull)

    def call(*arguments, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return Ran(run(list(map(str, arguments))), *capsys.readouterr())

    return call


@pytest.fixture(params=["sandbox", "docker"])
def engine(request):
    """Each engine in turn."""
    return need_engine(request.param)


@pytest.fixture
def quick_engine():
    """One engine, for a test of something that does not depend on which."""
    return any_engine()


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a shell script first on PATH: no GPU or second Python can be assumed on a test machine."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def install(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        return folder / name

    return install


@pytest.fixture(scope="session")
def compilers(tmp_path_factory):
    """CUDA 12.9 is the first with `f` targets; clang-tools has the offload bundler."""
    cuda = ("cuda-version=12.9", "cuda-nvcc-tools", "cuda-cuobjdump")
    prefix = conda_prefix(*cuda, "clangxx=20", "clang-tools=20", "llvm-tools=20", "lld=20", "patchelf")
    return Compilers(prefix, tmp_path_factory.mktemp("objects"))
