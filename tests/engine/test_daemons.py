"""Daemons that cannot be run here, by their documented answers."""

import json

import pytest

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.context.settings import Settings
from buildkit.engine.docker.api import connect
from buildkit.engine.docker.client import DockerClient
from buildkit.engine.docker.container import ContainerTemplate
from buildkit.engine.docker.daemon import Daemon
from buildkit.engine.process import Step
from buildkit.engine.sandbox import namespace_fix
from buildkit.errors import MachineError
from buildkit.maintenance.docker_usage import DockerUsage
from tests.network.servers import Site
from tests.support.projects import write_files


@pytest.fixture
def daemon(tmp_path, monkeypatch):
    site = Site()
    monkeypatch.setenv("DOCKER_HOST", site.url().replace("http", "tcp"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def answering(spoken, oldest="1.44", **answers):
        site.files["/version"] = json.dumps({"ApiVersion": "1.54", "MinAPIVersion": oldest}).encode()
        site.files["/v1.54/version"] = site.files[f"/v{spoken}/version"] = site.files["/version"]
        for path, answer in answers.items():
            site.files[f"/v{spoken}/{path.replace('_', '/')}"] = json.dumps(answer).encode()
        return DockerClient(Context(Home(tmp_path)), connect())

    yield answering
    site.server_close()


@pytest.mark.parametrize(
    ("folder", "guarded"), [("/var/lib/docker", True), ("/var/snap/docker/common/var-lib-docker", False)]
)
def test_the_snap_gets_no_option_that_stops_its_containers(daemon, monkeypatch, folder, guarded):
    client, made = daemon("1.47", info={"DockerRootDir": folder}), []
    monkeypatch.setattr(
        client.api, "create_container", lambda *_, host_config, **__: made.append(host_config)
    )
    ContainerTemplate(client, "image", {}, {}).create(Step(("true",)))
    assert ("no-new-privileges" in made[0].get("SecurityOpt", ()), made[0]["Init"]) == (guarded, guarded)
    assert (made[0]["PidsLimit"], made[0]["CapDrop"]) == (-1, ["ALL"])


def test_gc_measures_volumes_on_a_daemon_that_speaks_only_the_newest_api(daemon):
    volume = {"Name": "buildkit-x", "CreatedAt": "2026-01-02T03:04:05Z", "UsageData": {"Size": 7}}
    answers = {
        "images_json": [],
        "volumes": {"Volumes": [volume]},
        "system_df": {"VolumeUsage": {"Items": [volume]}},
    }
    assert [item.size for item in DockerUsage(daemon("1.53", oldest="1.53", **answers)).items()] == [7]


def test_a_stream_gives_each_byte_once_and_ends_only_after_attempts_that_gain_nothing(tmp_path):
    client = DockerClient(Context(Home(tmp_path), Settings(retry_wait=0.001), attempts=3), None)

    def read_with(*attempts):
        def read():
            *chunks, last = next(remaining).split()
            yield from chunks
            if last == b"cut":
                raise ConnectionError

        remaining = iter(attempts)
        return b"".join(client.stream("read", read))

    assert read_with(b"ab cut", b"a cut", b"a bc cut", b"abcd cut", b"ab cd e f end") == b"abcdef"
    with pytest.raises(MachineError, match="connection was lost"):
        read_with(b"ab cut", b"ab cut", b"a cut")


def test_a_server_on_localhost_is_named_as_a_container_must():
    settings = Settings(
        proxy="me:pw@localhost:3128", no_proxy="127.0.0.1", mirrors={"https://a/": "http://127.0.0.1:81/"}
    )
    assert Daemon({"OperatingSystem": "Debian"}).settings_inside(settings) == settings
    inside = Daemon({"OperatingSystem": "Docker Desktop"}).settings_inside(settings)
    assert inside.proxy_for("https://b/") == "http://me:pw@host.docker.internal:3128"
    assert (mirror := inside.mirrored("https://a/x")) == "http://host.docker.internal:81/x"
    assert inside.proxy_for(mirror) is None
    with pytest.raises(MachineError, match="on localhost") as refusal:
        Daemon({}, is_remote=True).settings_inside(settings)
    assert "--engine sandbox" in refusal.value.fix


@pytest.mark.parametrize(
    ("restricted", "release", "advice"),
    [
        ("1", "24.04", "apparmor_parser -r"),
        ("1", "25.10", "install bubblewrap`"),
        ("0", "24.04", "max_user_namespaces"),
    ],
)
def test_the_advice_on_namespaces_suits_the_system(tmp_path, restricted, release, advice):
    files = {
        "proc/sys/kernel/apparmor_restrict_unprivileged_userns": restricted,
        "etc/os-release": f'VERSION_ID="{release}"',
    }
    assert advice in namespace_fix(write_files(tmp_path, files))
