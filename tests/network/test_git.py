"""Real git, against its own HTTP backend."""

import random
import socket
from pathlib import Path

import psutil
import pytest

from buildkit.errors import BuildError, InputError, MachineError
from buildkit.source.remote import Remote
from tests.network.leaks import files_holding
from tests.network.servers import Proxy, Site
from tests.support.projects import commit

PACK = "/project.git/git-upload-pack"
LOGIN = ("ada", "git-$ecret 'p@ss/word'")


@pytest.fixture
def head(tmp_path):
    return commit(tmp_path / "project.git", {"data": random.Random(0).randbytes(200_000)})


@pytest.fixture
def forge(serve, tmp_path, head):
    return serve(Site(repositories=tmp_path))


@pytest.mark.parametrize("fault", ["reset", "cut", 503, 429])
def test_a_passing_fault_is_retried(forge, head, context_with, fault):
    context = context_with()
    forge.faults[PACK] = [None, fault, fault]  # the first request lists the refs
    remote = Remote(context, forge.url("/project.git"))
    assert remote.commit_of("main") == head
    assert context.retries >= 1
    assert "Cannot fetch" in context.reporter[0]
    assert not list(remote.store.path.glob("objects/pack/tmp_*"))


@pytest.mark.slow
def test_a_stalled_transfer_is_started_again_and_leaves_no_process(forge, head, context_with):
    context = context_with(network_timeout=0.6)
    forge.faults[PACK] = [None, "stall"]
    assert Remote(context, forge.url("/project.git")).commit_of("main") == head
    assert "stalled" in context.reporter[0]
    running = [" ".join(it.info["cmdline"] or ()) for it in psutil.process_iter(["cmdline"])]
    assert not [command for command in running if forge.url() in command]


def test_a_silent_git_daemon_counts_as_a_stall_too(serve, context_with):
    silent = serve(socket.create_server(("127.0.0.1", 0)))
    url = f"git://127.0.0.1:{silent.getsockname()[1]}/project.git"
    with pytest.raises(MachineError, match="stalled"):
        Remote(context_with(attempts=1, network_timeout=0.2), url).commit_of("main")


def test_a_network_that_stays_down_is_the_machines_fault(dead_address, context_with):
    context = context_with(attempts=3)
    with pytest.raises(MachineError) as down:
        Remote(context, f"http://{dead_address}/project.git").commit_of("main")
    assert (down.value.category, context.retries) == ("network", 2)


def test_what_will_not_pass_is_not_retried(forge, context_with):
    context = context_with()
    with pytest.raises(BuildError, match="not found"):
        Remote(context, forge.url("/other.git")).commit_of("main")
    with pytest.raises(InputError, match="no commit, tag or branch `mian`"):
        Remote(context, forge.url("/project.git")).commit_of("mian")
    assert context.retries == 0


def test_a_fetched_commit_needs_no_network(forge, head, context_with):
    url = forge.url("/project.git")
    Remote(context_with(), url).commit_of("main")
    forge.requests.clear()
    assert Remote(context_with(offline=True), url).tree_of(head).names() == ["data"]
    with pytest.raises(MachineError, match="--offline"):
        Remote(context_with(offline=True), url).commit_of("main")
    assert not forge.requests


def test_a_private_mirror_behind_a_proxy_and_a_private_authority(
    serve, authority, tmp_path, head, context_with
):
    proxy, forge = serve(Proxy(("ada", "proxy-secret"))), serve(Site(LOGIN, authority.tls, tmp_path))
    origin = "https://origin.corp.test/"
    right = {
        "proxy": proxy.url(with_login=True),
        "ca_bundle": str(authority.bundle),
        "mirrors": {origin: forge.url(host="git.corp.test", with_login=True)},
    }
    for wrong, message in [
        ({"proxy": proxy.url()}, "proxy wants a login"),
        ({"ca_bundle": None}, "not trusted"),
        ({"mirrors": {origin: forge.url(host="git.corp.test")}}, "could not read Username"),
    ]:
        context = context_with(**right | wrong)
        with pytest.raises((MachineError, BuildError), match=message):
            Remote(context, f"{origin}project.git").commit_of("main")
        assert context.retries == 0

    commands = []
    forge.before = lambda request: commands.extend(
        " ".join(it.info["cmdline"] or ()) for it in psutil.process_iter(["cmdline"])
    )
    assert Remote(context_with(**right), f"{origin}project.git").commit_of("main") == head
    gits = [command for command in commands if f"git.corp.test:{forge.server_port}" in command]
    assert gits
    assert not [command for command in gits if "ecret" in command]
    assert not files_holding(context.home.path, "ecret")


@pytest.mark.parametrize("place", ["netrc", "helper"])
def test_the_users_own_logins_work(serve, tmp_path, monkeypatch, head, context_with, place):
    forge = serve(Site(("ada", "opensesame"), repositories=tmp_path))
    if place == "netrc":
        Path(tmp_path, "netrc").write_text("machine 127.0.0.1 login ada password opensesame\n")
    else:
        Path(tmp_path, "logins").write_text(forge.url(with_login=True) + "\n")
        Path(tmp_path, "gitconfig").write_text(f"[credential]\nhelper = store --file {tmp_path}/logins\n")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    assert Remote(context_with(), forge.url("/project.git")).commit_of("main") == head


def test_no_proxy_passes_the_proxy_by(forge, head, dead_address, context_with):
    context = context_with(attempts=1, proxy=dead_address, no_proxy=f"127.0.0.1:{forge.server_port}")
    assert Remote(context, forge.url("/project.git")).commit_of("main") == head
