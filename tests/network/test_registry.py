"""A base image from a real private registry, with `setup` commands behind a proxy."""

import base64
import json
import subprocess
from dataclasses import dataclass

import pytest

from buildkit.engine.docker.api import connect
from buildkit.engine.docker.image import ImageMaker
from buildkit.errors import BuildError
from tests.network.servers import Proxy, Site
from tests.support.debian import minbase_image
from tests.support.engines import discard_home
from tests.support.registry import PASSWORD, USER, private_registry

pytestmark = pytest.mark.acceptance
LOGIN = {"username": USER, "password": PASSWORD}
# Debian's own downloader, as in `apt-get install`.
SETUP = "/usr/lib/apt/apt-helper -o APT::Sandbox::User=root download-file {} /fetched"


@dataclass
class BaseOnly:
    """An image without the toolchain, which takes minutes to copy and has no part in this."""

    base_image: str
    dockerfile: str
    id: str = "base-only"
    locked: bool = False
    has_setup: bool = True

    def build_context(self, context):
        return ()


def test_docker_login_opens_the_registry_and_no_login_reaches_the_image(
    serve, tmp_path, monkeypatch, request
):
    base, api = minbase_image(), connect()
    context = request.getfixturevalue("context_with")
    registry = serve(private_registry(tmp_path))
    name = f"{registry}/company/base:1"
    api.tag(base, *name.rsplit(":", 1))
    assert "error" not in api.push(name, auth_config=LOGIN)
    api.remove_image(name)

    proxy, site = serve(Proxy(("ada", "proxy-s3cr3t"))), serve(Site())
    site.files["/tool"], context = b"tool", context(proxy=proxy.url(with_login=True))
    image = BaseOnly(name, f"FROM {name}\nRUN {SETUP.format(site.url('/tool', 'files.corp.test'))}\n")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with pytest.raises(BuildError, match="Cannot pull") as refused:
        ImageMaker(context, connect(), image).make()
    assert "docker login" in refused.value.fix
    assert context.retries == 0

    # As `docker login` leaves it, beside the helper of another registry, which is no longer installed.
    auths = {registry: {"auth": base64.b64encode(":".join(LOGIN.values()).encode()).decode()}}
    (tmp_path / "config.json").write_text(
        json.dumps({"auths": auths, "credHelpers": {"old.corp.test": "gone"}})
    )
    try:
        tag, prepared = ImageMaker(context, connect(), image).make()
        assert prepared.base_image_id == api.inspect_image(base)["Id"]
        assert site.asked_for("/tool")
        saved = subprocess.run(["docker", "save", tag], capture_output=True, check=True).stdout
        assert b"s3cr3t" not in saved and PASSWORD.encode() not in saved
    finally:
        discard_home(context.home.path)
        subprocess.run(["docker", "rmi", name], capture_output=True)
