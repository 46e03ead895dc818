"""The programs that run on the host get the same mirrors and authorities as a build's steps."""

import sys

import pytest
import yaml

from buildkit.jobs import runtime
from tests.network.servers import Site
from tests.support.manifests import manifest_of, write_manifest
from tests.wheel.wheels import write_wheel


@pytest.fixture
def settings(serve, authority, tmp_path):
    """An index that has nothing, and its mirror, which has an authority of its own."""
    origin, mirror = serve(Site()), serve(Site(None, authority.tls))
    wheel = write_wheel(tmp_path, {"needed.py": b""}, "needed-1.0-py3-none-any.whl")
    mirror.files["/simple/needed/"] = f'<a href="/{wheel.name}">{wheel.name}</a>'.encode()
    mirror.files[f"/{wheel.name}"] = wheel.read_bytes()
    mirrors = {origin.url("/"): mirror.url("/")}
    yield {"pypi_index": origin.url("/simple"), "mirrors": mirrors, "ca_bundle": str(authority.bundle)}
    assert mirror.asked_for(f"/{wheel.name}") and not origin.requests


@pytest.mark.slow
def test_smoke_uses_them(settings, buildkit, tmp_path):
    (tmp_path / "buildkit-config.yaml").write_text(yaml.safe_dump(settings))
    wheel = write_wheel(tmp_path, {}, "demo-1.0-py3-none-any.whl", "Requires-Dist: needed\n")
    manifest = write_manifest(tmp_path, manifest_of(wheel, script="import needed"))
    buildkit("smoke", manifest, "--python", sys.executable).succeeded()


def test_a_job_images_dependencies_use_them(settings, context_with, monkeypatch):
    monkeypatch.setattr(runtime, "_requirements", lambda: ["needed"])
    assert (runtime.install_dependencies(context_with(**settings)) / "needed.py").exists()
