import os
import socket
from contextlib import ExitStack

import pytest

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.context.report import Reporter
from buildkit.context.settings import Settings
from tests.network.certificates import make_authority
from tests.network.servers import Site


class Warnings(Reporter, list):
    def warn(self, text):
        self.append(text)


@pytest.fixture
def own_network(monkeypatch, tmp_path):
    """None of this user's proxies, logins or config files. Ask for the engine first: it may download."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or "INDEX" in name:
            monkeypatch.delenv(name)
    (config := tmp_path / "buildkit-config.yaml").touch()
    monkeypatch.setenv("BUILDKIT_CONFIG", str(config))
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for name in ("PIP_CONFIG_FILE", "GIT_CONFIG_GLOBAL"):
        monkeypatch.setenv(name, os.devnull)


@pytest.fixture
def context_with(own_network, tmp_path):
    """Makes a context from settings. Its reporter is the list of its warnings."""

    def make(attempts=10, offline=False, **settings):
        home = Home(tmp_path / "cold-home")
        return Context(home, Settings(retry_wait=0, **settings), Warnings(), offline, attempts)

    return make


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return make_authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def serve():
    """Keeps a server, or anything else that has a `with`, until the end of the test."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def site(serve):
    return serve(Site())


@pytest.fixture
def dead_address(serve):
    """A port that refuses connections, and that nothing else can take meanwhile."""
    held = serve(socket.socket())
    held.bind(("127.0.0.1", 0))
    return f"127.0.0.1:{held.getsockname()[1]}"
