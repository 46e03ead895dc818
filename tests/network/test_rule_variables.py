"""What a repository rule sees of the network settings, in the fetch and after it."""

import pytest

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.toolchain.prefix import download_packages
from tests.network.leaks import files_holding
from tests.network.servers import Proxy, Site
from tests.network.workspaces import packed, write_project
from tests.support.cli import Buildkit, shared_home
from tests.support.engines import image_of
from tests.support.projects import write_files
from tests.wheel.wheels import write_wheel

pytestmark = pytest.mark.toolchain
MARK = "s3cr3t"
# The shape of rules_python's: it tracks some variables, and runs pip in a way that ignores them.
RULE = """
def _pip(repository):
    index = repository.getenv("PIP_INDEX_URL")
    repository.getenv("https_proxy")
    wheel = repository.execute(["sh", "-c", "echo /opt/python/lib/*/ensurepip/_bundled/pip-*.whl"]).stdout
    pip = ["python3", wheel.strip().split(" ")[0] + "/pip", "--isolated", "--disable-pip-version-check"]
    result = repository.execute(pip + ["install", "--retries=0", "--no-compile", "--target=.", "helper"])
    if result.return_code:
        fail(result.stderr)
    repository.file("index.txt", index)
    repository.file("BUILD", "exports_files(['helper.py', 'index.txt'])")

pip = repository_rule(_pip)
"""


@pytest.mark.parametrize("bundled", [False, pytest.param(True, marks=pytest.mark.acceptance)])
def test_an_isolated_pip_uses_the_index_and_does_not_run_again(
    bundled, quick_engine, own_home, tmp_path, serve, authority, request
):
    if bundled:  # a bundle holds the toolchain's packages, which this test's proxy will not serve
        packages = [one for each in image_of().lock.environments.values() for one in each.packages]
        download_packages(Context(Home(shared_home())), packages)
    request.getfixturevalue("own_network")
    proxy = serve(Proxy(("ada", f"proxy-{MARK}")))
    index = serve(Site(("eve", f"index/{MARK}"), authority.tls))
    wheel = write_wheel(tmp_path, {"helper.py": b"from the index\n"}, "helper-1.0-py3-none-any.whl")
    index.files[f"/{wheel.name}"] = wheel.read_bytes()
    index.files["/simple/helper/"] = f'<a href="/{wheel.name}">{wheel.name}</a>'.encode()
    settings = {
        "BUILDKIT_PYPI_INDEX": index.url("/simple", "index.corp.test", with_login=True),
        "BUILDKIT_PROXY": proxy.url(with_login=True),
        "BUILDKIT_CA_BUNDLE": str(authority.bundle),
    }
    project = ('load("//:pip.bzl", "pip")\npip(name = "dep")\n', ["@dep//:helper.py", "@dep//:index.txt"])
    profile = write_project(tmp_path, *project)
    write_files(tmp_path, {"src/pip.bzl": RULE})
    buildkit, options = Buildkit(tmp_path, own_home), ("--engine", quick_engine, "--json", "--attempts=1")

    built = buildkit("build", profile, *options, env=settings)
    expected = f"from the index\n{index.url('/simple', 'index.corp.test')}".encode()
    assert packed(built) == expected
    assert not files_holding(own_home, MARK)

    if bundled:
        (own_home / "downloads").symlink_to(shared_home() / "downloads")
        buildkit("bundle", built.json["manifest"], *options, "--out=p.bundle", env=settings).succeeded()
    index.requests.clear()
    if bundled:
        assert buildkit("verify", "p.bundle", *options).json["wheels"][0]["verdict"] == "identical"
    else:  # with other settings, too
        write_project(tmp_path, *project, "echo edited")
        assert packed(buildkit("build", profile, *options)) == expected + b"edited\n"
    assert not index.requests
