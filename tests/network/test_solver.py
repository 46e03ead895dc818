"""The conda solver, against a channel of one package."""

import json

import pytest

from buildkit.errors import BuildError, InputError, MachineError, UnsolvableError
from buildkit.network.download import download
from buildkit.toolchain.official_bazel import lock_binary
from buildkit.toolchain.prefix import package_download
from buildkit.toolchain.solve import solve
from tests.network.leaks import files_holding
from tests.network.servers import Proxy, Site, sha256

FILE = "tool-1.0-0.conda"


def with_channel(site, **changes):
    record = {"name": "tool", "version": "1.0", "build": "0", "build_number": 0, "depends": []}
    record |= {"subdir": "linux-64", "sha256": sha256(b"tool"), "size": 4} | changes
    for subdir, packages in (("linux-64", {FILE.replace("tool", record["name"]): record}), ("noarch", {})):
        index = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": packages}
        site.files[f"/conda/conda-forge/{subdir}/repodata.json"] = json.dumps(index).encode()
    site.files[f"/conda/conda-forge/linux-64/{FILE}"] = b"tool"
    return site


@pytest.mark.slow
def test_a_private_mirror_behind_a_proxy_and_a_private_authority(serve, authority, context_with):
    proxy = serve(Proxy(("ada", "proxy-secret")))
    mirror = with_channel(serve(Site(("ada", "conda-secret"), authority.tls)))
    right = {
        "proxy": proxy.url(with_login=True),
        "ca_bundle": str(authority.bundle),
        "conda_mirror": mirror.url("/conda", "conda.corp.test", with_login=True),
    }
    for wrong, message in [
        ({"proxy": proxy.url()}, "proxy wants a login"),
        ({"ca_bundle": None}, "not trusted"),
        ({"conda_mirror": mirror.url("/conda", "conda.corp.test")}, "401"),
    ]:
        context = context_with(**right | wrong)
        with pytest.raises((MachineError, BuildError), match=message):
            solve(context, ["tool"])
        assert context.retries == 0

    context = context_with(**right)
    (package,) = solve(context, ["tool"]).packages
    assert download(context, package_download(context, package)).read_bytes() == b"tool"
    assert not files_holding(context.home.path, "-secret")


def test_a_busy_mirror_is_retried(site, context_with):
    context = context_with(conda_mirror=with_channel(site).url("/conda/conda-forge/"))
    site.before = lambda request: None if context.retries else 503
    assert [package.file for package in solve(context, ["tool"]).packages] == [FILE]
    assert "503" in context.reporter[0]


def test_a_bazel_that_does_not_solve_is_refused_with_the_solvers_reason(site, context_with):
    context = context_with(
        conda_mirror=with_channel(site, name="bazel", depends=["ijar 1.0"]).url("/conda"),
        mirrors={"https://releases.bazel.build/": site.url("/releases/")},
    )
    with pytest.raises(UnsolvableError, match="ijar") as unsolvable:
        solve(context, ["bazel"])
    with pytest.raises(InputError, match=r"(?s)no 1\.0, and.*ijar"):
        lock_binary(context, "1.0", unsolvable.value.message)
