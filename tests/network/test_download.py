"""buildkit's own downloader."""

import gzip
import random
import signal
import threading
from functools import partial

import pytest

from buildkit.errors import BuildError, InputError, MachineError
from buildkit.network.download import PARALLEL, Download, cached_path, download, download_all
from buildkit.network.http import read_text
from buildkit.network.pypi import download_release
from tests.network.servers import Proxy, Site, sha256
from tests.support.cli import Buildkit, finish
from tests.support.projects import write_profile

CONTENT = random.Random(0).randbytes(1 << 20)
LOGIN = ("ada", "p@ss:w/rd é")


def offer(site, path="/file.bin", content=CONTENT, **where):
    site.files[path] = content
    return Download(site.url(path, **where), sha256(content), len(content))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("reset", "dropped"), ("cut", "dropped"), ("cut-unmarked", "dropped"), (503, "503"), (429, "429")],
)
def test_a_passing_fault_is_retried_with_its_reason(site, context_with, fault, reason):
    context, wanted = context_with(), offer(site)
    site.faults["/file.bin"] = [fault, fault]
    assert download(context, wanted).read_bytes() == CONTENT
    assert [reason in warning for warning in context.reporter] == [True, True]
    assert "Attempt 3 of 10" in context.reporter[1]


@pytest.mark.parametrize("fault", ["stall", "silence"])
def test_a_stall_is_noticed(site, context_with, fault):
    context, wanted = context_with(network_timeout=0.5), offer(site)
    site.faults["/file.bin"] = [fault]
    assert download(context, wanted).read_bytes() == CONTENT
    assert "stalled" in context.reporter[0]


def test_the_next_run_resumes_where_the_network_went_down(site, context_with):
    wanted = offer(site)
    site.faults["/file.bin"] = ["cut", 503]
    with pytest.raises(MachineError, match="503") as down:
        download(context_with(attempts=2), wanted)
    assert down.value.category == "network"
    assert download(context_with(), wanted).read_bytes() == CONTENT
    assert site.requests[-1].headers["Range"] == f"bytes={len(CONTENT) // 2}-"


def test_a_server_that_cannot_resume_starts_again(site, context_with):
    site.faults["/file.bin"] = ["cut", "no-ranges"]
    assert download(context_with(), offer(site)).read_bytes() == CONTENT


@pytest.mark.parametrize("left", [b"other bytes", CONTENT, CONTENT + b"more"], ids=["wrong", "whole", "long"])
def test_whatever_part_an_earlier_run_left_gives_the_right_file(site, context_with, left):
    context, wanted = context_with(), offer(site)
    path = cached_path(context, wanted)
    path.parent.mkdir(parents=True)
    path.with_name("file.bin.partial").write_bytes(left)
    assert download(context, wanted).read_bytes() == CONTENT
    assert list(path.parent.iterdir()) == [path]


def test_a_wrong_hash_stops_at_once_and_keeps_nothing(site, context_with):
    context, wanted = context_with(), offer(site)
    site.files["/file.bin"] = b"<html>Please log in</html>"
    with pytest.raises(BuildError, match=f"{sha256(site.files['/file.bin'])}, not {wanted.sha256}") as wrong:
        download(context, wanted)
    assert (wrong.value.category, len(site.requests)) == ("checksum", 1)
    assert not list(cached_path(context, wanted).parent.iterdir())


def test_a_missing_file_is_not_retried(site, context_with):
    with pytest.raises(BuildError, match="404") as missing:
        download(context_with(), Download(site.url("/gone"), sha256(b"")))
    assert (missing.value.category, len(site.requests)) == ("missing-download", 1)


@pytest.mark.parametrize("url", ["ftp://127.0.0.1/file", "http://", "http://[127.0.0.1/file"])
def test_a_bad_url_is_bad_input(context_with, url):
    with pytest.raises(InputError, match="not a URL"):
        download(context_with(), Download(url, sha256(b"")))


def test_the_cache_serves_offline_but_never_a_damaged_file(site, context_with):
    wanted = offer(site)
    path = download(context_with(), wanted)
    assert download(context_with(offline=True), wanted) == path
    assert len(site.requests) == 1

    path.write_bytes(CONTENT[:-1] + b"!")
    context = context_with()
    assert download(context, wanted).read_bytes() == CONTENT
    assert "damaged" in context.reporter[0]

    path.write_bytes(b"")
    with pytest.raises(MachineError, match="--offline") as refusal:
        download(context_with(offline=True), wanted)
    assert not refusal.value.diagnosis.retry
    assert len(site.requests) == 2


def test_an_archive_labelled_as_gzip_encoded_stays_as_it_is_stored(site, context_with):
    packed = gzip.compress(b"text")
    site.faults["/a.tar.gz"] = ["labelled-gzip"]
    assert download(context_with(), offer(site, "/a.tar.gz", packed)).read_bytes() == packed


def test_files_download_side_by_side(site, context_with):
    together = threading.Barrier(PARALLEL, timeout=60)
    site.before = lambda request: together.wait() and None
    wanted = [offer(site, f"/{number}", b"%d" % number) for number in range(2 * PARALLEL)]
    files = download_all(context_with(attempts=1), wanted)
    assert [files[item].read_bytes() for item in wanted] == [b"%d" % n for n in range(2 * PARALLEL)]


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_stalled_download(site, own_network, tmp_path):
    wanted, stalled = offer(site, "/source.tar"), threading.Event()
    site.before = lambda request: stalled.set() or "stall"
    profile = write_profile(tmp_path / "p.yaml", source={"url": wanted.url, "sha256": wanted.sha256})
    locking = Buildkit(tmp_path, tmp_path / "home").start(
        "lock", profile, env={"BUILDKIT_NETWORK_TIMEOUT": "9999"}
    )
    assert stalled.wait(120)
    locking.send_signal(signal.SIGINT)
    locking.wait(120)
    assert finish(locking).code == 130


def test_a_private_authority_is_trusted_once_it_is_named(serve, authority, context_with):
    wanted, doubting = offer(serve(Site(tls=authority.tls))), context_with()
    with pytest.raises(MachineError, match="not trusted") as refused:
        download(doubting, wanted)
    assert (refused.value.category, doubting.retries) == ("certificate", 0)
    assert download(context_with(ca_bundle=str(authority.bundle)), wanted).read_bytes() == CONTENT


@pytest.mark.parametrize("secure", [False, True], ids=["http", "https"])
def test_a_proxy_with_a_login(serve, authority, context_with, secure):
    proxy, site = serve(Proxy(("ada", "p@ss:w/rd"))), serve(Site(tls=authority.tls if secure else None))
    wanted = offer(site, host="files.corp.test")
    without = context_with(proxy=proxy.url())
    with pytest.raises(MachineError, match="407"):
        download(without, wanted)
    assert without.retries == 0
    context = context_with(proxy=proxy.url(with_login=True), ca_bundle=str(authority.bundle))
    assert download(context, wanted).read_bytes() == CONTENT
    assert "Proxy-Authorization" not in site.requests[0].headers


def test_each_hop_of_a_redirect_gets_its_own_proxy_and_login(serve, context_with):
    proxy, private, storage = serve(Proxy()), serve(Site(LOGIN)), serve(Site())
    private.faults["/file.bin"] = [offer(storage).url]
    wanted = offer(private, host="files.corp.test", with_login=True)
    with pytest.raises(InputError, match="clear text"):
        context_with().settings.login_for(wanted.url)
    context = context_with(proxy=proxy.url(), no_proxy="127.0.0.0/8", cleartext_hosts="corp.test")
    assert download(context, wanted).read_bytes() == CONTENT
    assert len(proxy.requests) == 1
    assert "Authorization" not in storage.requests[0].headers


def test_the_longest_mirror_serves_and_its_login_is_in_no_message(serve, dead_address, context_with):
    mirror, origin = serve(Site(LOGIN)), f"https://{dead_address}/"
    mirror.files["/copy/file.bin"], mirror.faults["/copy/file.bin"] = CONTENT, [503]
    context = context_with(mirrors={origin: origin, f"{origin}org/": mirror.url("/copy", with_login=True)})
    assert download(context, Download(f"{origin}org/file.bin", sha256(CONTENT))).read_bytes() == CONTENT
    assert context.reporter[0].startswith(mirror.url("/copy/file.bin answered 503"))


def test_a_folder_is_a_mirror_even_offline(tmp_path, dead_address, context_with):
    (tmp_path / "file.bin").write_bytes(CONTENT)
    context = context_with(offline=True, mirrors={f"https://{dead_address}/": str(tmp_path)})
    wanted = Download(f"https://{dead_address}/file.bin", sha256(CONTENT))
    assert download(context, wanted).read_bytes() == CONTENT


def test_netrc_gives_the_login(serve, tmp_path, context_with):
    wanted = offer(serve(Site(("ada", "opensesame"))))
    with pytest.raises(BuildError, match="401"):
        download(context_with(), wanted)
    (tmp_path / "netrc").write_text("machine 127.0.0.1\n  login ada\n  password opensesame\n")
    assert download(context_with(), wanted).read_bytes() == CONTENT


@pytest.mark.parametrize("lists_hashes", [True, False])
def test_a_release_comes_from_a_private_index(serve, context_with, lists_hashes):
    index = serve(Site(LOGIN))
    files = {"demo-1.0.tar.gz": b"other", "demo-1.0-py3-none-any.whl": CONTENT}
    links = ""
    for name, content in files.items():
        url = offer(index, f"/files/{name}", content).url
        links += f'<a href="{url}{f"#sha256={sha256(content)}" * lists_hashes}">{name}</a>'
    index.files["/simple/demo/"] = links.encode()
    context = context_with(pypi_index=index.url("/simple", with_login=True))
    with pytest.raises(InputError if lists_hashes else BuildError, match=sha256(b"neither")):
        download_release(context, "demo==1.0", sha256(b"neither"))
    with pytest.raises(InputError, match="has no demo==2"):
        download_release(context, "demo==2", sha256(CONTENT))
    assert download_release(context, "Demo==1.0.0", sha256(CONTENT)).read_bytes() == CONTENT
    assert download_release(context_with(offline=True), "demo==1.0", sha256(CONTENT)).read_bytes() == CONTENT

    download_release(context, "demo==1.0", sha256(CONTENT)).write_bytes(b"damaged")
    assert download_release(context, "demo==1.0", sha256(CONTENT)).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [
        ((429, {"Retry-After": 60}), 60),
        ((503, {"Retry-After": "Thu, 01 Jan 1970 00:00:00 GMT"}), 0),
        ((403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1}), 0),
    ],
)
def test_a_server_is_left_alone_for_as_long_as_it_asks(site, context_with, fault, seconds):
    context, waits = context_with(), []
    context.retry = partial(context.retry, sleep=waits.append)
    offer(site, content=b"text")
    site.faults["/file.bin"] = [fault]
    assert read_text(context, site.url("/file.bin")) == "text"
    assert list(map(round, waits)) == [seconds]


def test_a_wait_of_hours_ends_the_run_and_says_so(site, context_with):
    site.faults["/file.bin"] = [(429, {"Retry-After": 7200})]
    with pytest.raises(MachineError, match="a wait of 7200 s"):
        download(context_with(), offer(site))
