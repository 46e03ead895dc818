"""The one suite that every isolating engine passes. With DOCKER_HOST it tests that daemon."""

import hashlib
import os
import socket
import stat
import uuid
from contextlib import closing

import pytest

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.engine.choose import choose_engine
from buildkit.engine.docker.client import DockerClient
from buildkit.engine.process import Step
from buildkit.errors import MachineError
from buildkit.util import paths
from buildkit.util.tarstream import TarEntry
from tests.support.engines import image_of, need_engine

pytestmark = pytest.mark.toolchain


@pytest.fixture
def open_workspace(engine, session_home):
    image, own = image_of(), uuid.uuid4().hex[:8]
    chosen = choose_engine(Context(Home(session_home)), engine, image)
    return lambda name="first": chosen.open(image, f"{name}-{own}")


@pytest.fixture
def workspace(open_workspace):
    with open_workspace() as opened:
        yield opened


def shell(workspace, script, **options):
    lines = []
    outcome = workspace.run(Step(("bash", "-c", script), **options), lines.append)
    return outcome.exit_code, lines


def test_a_step_gives_both_outputs_and_its_exit_code(workspace):
    code, lines = shell(workspace, "echo out; echo err >&2; exit 7")
    assert (code, sorted(lines)) == (7, ["err", "out"])


def test_much_output_arrives_whole_and_in_order(workspace):
    code, lines = shell(workspace, "seq 20000; head -c 70000 /dev/zero | tr '\\0' x; printf 'é'")
    assert code == 0
    assert lines == [*map(str, range(1, 20001)), "x" * 70000 + "é"]


@pytest.mark.parametrize("loses_the_socket", [False, True])
def test_podmans_way_of_reading_gives_each_line_once(session_home, monkeypatch, loses_the_socket):
    """Docker has the same two sources of output: a socket, and the stored log."""
    monkeypatch.setattr(DockerClient, "is_podman", True)
    image = image_of()
    chosen = choose_engine(Context(Home(session_home)), need_engine("docker"), image)
    with chosen.open(image, "attached") as workspace:
        step = Step(("sh", "-c", "echo 0; sleep 3; seq 20000"))
        with closing(workspace.start(step)) as container:
            line, chunks = container._socket, container.output()
            first = next(chunks)
            if loses_the_socket:
                line.shutdown(socket.SHUT_RDWR)
            assert b"".join([first, *chunks]).split() == [b"%d" % number for number in range(20001)]


def test_arguments_and_variables_stay_text(workspace):
    text, lines = "a b; $(exit 1) 'c' \"d\" *", []
    command = ("sh", "-c", 'printf "%s\\n" "$1" "$VALUE" "$PWD"', "sh", text)
    workspace.run(Step(command, folder=paths.CACHE, env={"VALUE": text}), lines.append)
    assert lines == [text, text, paths.CACHE]


def test_every_engine_gives_the_same_user_host_and_clock(workspace):
    _, lines = shell(workspace, "id -un; id -u; uname -n; date +%Z; umask; echo $LANG $SOURCE_DATE_EPOCH")
    assert lines == ["builder", "1000", "buildkit", "UTC", "0022", "C.UTF-8 315532800"]


def test_a_step_is_unprivileged_and_sees_nothing_of_the_host(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("HOST_ONLY", "1")
    (tmp_path / "host-file").touch()
    script = f"""grep -E '^(CapEff|NoNewPrivs)' /proc/self/status | tr -d '\\t'
        echo "variable:$HOST_ONLY"
        for path in {tmp_path}/host-file /var/run/docker.sock /run/docker.sock /run/podman/podman.sock; do
            [ ! -e $path ] || echo "sees $path"
        done
        for folder in / /opt/toolchain/bin /usr/bin; do [ ! -w $folder ] || echo "writes $folder"; done"""
    assert shell(workspace, script) == (0, ["CapEff:0000000000000000", "NoNewPrivs:1", "variable:"])


def test_only_a_step_that_asks_has_the_network(workspace):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"exec 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert shell(workspace, script, network=True)[0] == 0
        assert shell(workspace, script)[0] == 1


def test_files_travel_both_ways_byte_for_byte(workspace):
    content, name = os.urandom(3 << 20), "deep/é x/" + "n" * 150
    workspace.send(
        [
            TarEntry.of_bytes(name, content),
            TarEntry.of_bytes("deep/run", b"#!/bin/sh\necho ran\n", 0o755),
            TarEntry("deep/link", stat.S_IFLNK | 0o777, link="run"),
        ]
    )
    script = f"deep/link; sha256sum < '{name}'; stat -c %U deep deep/run; touch deep/new && echo writable"
    digest = hashlib.sha256(content).hexdigest()
    assert shell(workspace, script) == (0, ["ran", f"{digest}  -", "builder", "builder", "writable"])
    assert workspace.read(f"{paths.WORK}/{name}") == content
    assert {found for found, _ in workspace.files(f"{paths.WORK}/deep")} == {name, "deep/run", "deep/new"}
    assert workspace.read(f"{paths.WORK}/absent") is None


def test_a_link_that_a_step_left_does_not_lead_to_the_host(workspace, tmp_path):
    (tmp_path / "secret").write_text("host")
    shell(workspace, f"ln -s {tmp_path} out")
    assert workspace.read(f"{paths.WORK}/out/secret") is None
    try:
        workspace.write({f"{paths.WORK}/out/planted": b""})
    except MachineError as refusal:
        assert refusal.fix
    assert not (tmp_path / "planted").exists()


def test_work_lasts_and_only_the_cache_is_shared(open_workspace):
    mark = uuid.uuid4().hex
    look = f"for folder in /work /cache; do [ ! -e $folder/{mark} ] || echo $folder; done"
    with open_workspace() as first:
        assert shell(first, f"touch /work/{mark} /cache/{mark}")[0] == 0
    with open_workspace() as again:
        assert shell(again, look)[1] == ["/work", "/cache"]
    with open_workspace("second") as other:
        assert shell(other, look)[1] == ["/cache"]


def test_a_silent_step_is_interrupted(workspace):
    lines = []
    command = ("bash", "-c", "trap 'echo saved; exit 8' INT; while :; do sleep 0.1; done")
    outcome = workspace.run(Step(command, silence=4), lines.append)
    assert outcome.stalled
    assert lines == ["saved"]


def test_ctrl_c_reaches_the_step_before_it_is_raised(workspace):
    lines = []

    def press_ctrl_c(line):
        lines.append(line)
        if line == "ready":
            raise KeyboardInterrupt

    script = "trap 'echo saved; exit 8' INT; echo ready; while :; do sleep 0.1; done"
    with pytest.raises(KeyboardInterrupt):
        workspace.run(Step(("bash", "-c", script)), press_ctrl_c)
    assert lines == ["ready", "saved"]


def test_nothing_outlives_its_step(workspace):
    assert shell(workspace, "touch held; perl -e 'open F, q(held); flock F, 2; fork or sleep 600'")[0] == 0
    assert shell(workspace, "perl -e 'alarm 60; open F, q(held); flock F, 2'")[0] == 0
