"""A project whose setup.py calls Bazel builds as it is, and can be debugged."""

import hashlib
import io
import json
import tarfile
import zipfile
from pathlib import Path

import pytest
import yaml

from tests.network.servers import Site
from tests.support.projects import QUICK_JVM, write_cc_workspace

SETUP = """
import pathlib, shutil, subprocess
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

class WithBazel(build_ext):
    def build_extension(self, extension):
        version = pathlib.Path("version.h")
        version.write_text(version.read_text().replace("0", "0 + 1"))
        subprocess.run(["bazel", "build", "//:libnumbers.so", "--symlink_prefix=build/bazel-"], check=True)
        shutil.copyfile("build/bazel-bin/libnumbers.so", self.get_ext_fullpath(extension.name))
        subprocess.run(["bazelisk", "build", "@later//:text"], check=True)

setup(name="counted", version="2.0", packages=["counted"], ext_modules=[Extension("counted.native", [])],
      cmdclass={"build_ext": WithBazel})
"""
PACKAGE = """
import ctypes, pathlib
assert ctypes.CDLL(next(pathlib.Path(__file__).parent.glob("*.so"))).answer() == 42
"""
LATER = (
    'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")\nhttp_archive(name = "later", {})'
)


@pytest.fixture
def site():
    with Site() as server:
        yield server


def test_its_own_backend_makes_the_wheel(buildkit, quick_engine, site):
    packed, build_file = io.BytesIO(), b'filegroup(name = "text")'
    with tarfile.open(fileobj=packed, mode="w") as archive:
        (member := tarfile.TarInfo("BUILD")).size = len(build_file)
        archive.addfile(member, io.BytesIO(build_file))
    site.files["/later.tar"], sha256 = packed.getvalue(), hashlib.sha256(packed.getvalue()).hexdigest()
    files = {
        "WORKSPACE": LATER.format(f'url = "{site.url("/later.tar")}", sha256 = "{sha256}"'),
        "setup.py": SETUP,
        "counted/__init__.py": PACKAGE,
        "version.h": "#define STEP (0)\n",
        "numbers.cc": '#include "version.h"\nextern "C" int answer() { return 41 + STEP; }\n',
    }
    rule = 'cc_binary(name = "libnumbers.so", srcs = ["numbers.cc", "version.h"], linkshared = True)'
    top = write_cc_workspace(buildkit.folder, rule, files)
    buildkit("init", "mine", "--python=3.12").succeeded()
    assert yaml.safe_load((top / "profiles/mine.yaml").read_text())["framework"] == "pyproject"

    command = ("build", "mine", "--engine", quick_engine, "--json", f"--set=bazel.startup={QUICK_JVM[0]}")
    ran = buildkit(*command, "--debug").succeeded()
    assert ran.wheel.name == "counted-2.0-cp312-cp312-linux_x86_64.whl"
    assert (ran.manifest["smoke"]["status"], ran.manifest["isolation"]["compile_had_network"]) == (
        "passed",
        False,
    )
    assert [archive["repository"] for archive in ran.manifest["archives"]] == ["later"]
    locked = ran.manifest["recipe"]["lock"]["environments"]["packages"]["packages"]
    assert {"build", "setuptools"} <= {package["file"].partition("-")[0] for package in locked}

    with zipfile.ZipFile(ran.wheel) as wheel:
        library = wheel.read(next(name for name in wheel.namelist() if name.endswith(".so")))
    assert b".debug_info" in library and str(top).encode() in library
    (compile_command,) = json.loads((top / "dist/compile_commands.json").read_text())
    assert Path(compile_command["directory"], compile_command["file"]) == top / "numbers.cc"
    assert Path(compile_command["arguments"][0]).exists()


@pytest.mark.slow
def test_an_example_becomes_a_project_of_ones_own(buildkit):
    (buildkit.folder / "smoke.py").write_text("mine")
    refused = buildkit("init", "op", "--example=jax-kernel")
    assert refused.code == 2 and [file.name for file in buildkit.folder.iterdir()] == ["smoke.py"]
    (buildkit.folder / "smoke.py").unlink()
    buildkit("init", "op", "--example=jax-kernel", "--gpu=sm_89").succeeded()
    profile = buildkit("show", "op", "--json").json
    assert (Path(profile["source"]["path"]).resolve(), profile["cuda"]["archs"]) == (
        buildkit.folder,
        ["sm_89"],
    )
    assert Path(profile["pins"]["jaxlib"]["build_file"]).resolve() == buildkit.folder / "jaxlib.BUILD"
    buildkit("check", "op").succeeded()
