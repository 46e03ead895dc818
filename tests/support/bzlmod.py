"""Real Bazel 8 and 9, and a module registry for them on loopback."""

import base64
import hashlib
import io
import json
import re
import tarfile

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.profile.lock import Environment, Lock, Package, lock_text
from buildkit.toolchain.solve import solve
from buildkit.toolchain.specs import bazel_specs
from tests.support.cli import shared_home

BAZEL_8 = Package(
    channel="conda-forge",
    subdir="linux-64",
    file="bazel-8.7.0-hb33958a_0.conda",
    sha256="cb32bacf5b59a04d0a58bf9917e67d416eb2789ba3e120d6466281db29744045",
)
# Loads nothing, since the modules that Bazel's own tools depend on are empty here.
WHEEL_RULE = '''
_PACK = """
import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as wheel:
    for path in sys.argv[2:]:
        wheel.write(path, path.split("/")[-1])
    wheel.writestr("pins-1.dist-info/METADATA", "Metadata-Version: 2.1\\\\nName: pins\\\\nVersion: 1\\\\n")
    wheel.writestr("pins-1.dist-info/WHEEL", "Wheel-Version: 1.0\\\\nTag: py3-none-any\\\\n")
    wheel.writestr("pins-1.dist-info/RECORD", "")
"""

def _wheel(ctx):
    out = ctx.actions.declare_file("pins-1-py3-none-any.whl")
    arguments = ["-c", _PACK, out.path] + [file.path for file in ctx.files.srcs]
    ctx.actions.run(
        executable = "/usr/bin/python3", arguments = arguments, inputs = ctx.files.srcs, outputs = [out],
    )
    return [DefaultInfo(files = depset([out]))]

wheel = rule(_wheel, attrs = {"srcs": attr.label_list(allow_files = True)})
'''


def lock_bazel(profile, version):
    """Gives the profile a lock for that Bazel. 8.7.0 may not solve, so it gets 9.0.0's libraries."""
    context, key = Context(Home(shared_home())), bazel_specs("9.0.0")
    if not context.home.recall("environments", key):
        context.home.remember("environments", key, solve(context, key).model_dump(mode="json"))
    packages = Environment.model_validate(context.home.recall("environments", key)).packages
    if version == "8.7.0":
        packages = [BAZEL_8 if package.file.startswith("bazel-") else package for package in packages]
    environment = Environment(specs=bazel_specs(version), packages=tuple(packages))
    profile.with_suffix(".lock").write_text(lock_text(Lock(environments={"bazel": environment})))


class Registry(dict):
    """The `files` of a Site. It serves any module at any version: those not given are empty."""

    def __init__(self, site, modules):
        super().__init__({"/bazel_registry.json": b"{}"})
        self.site, self.modules = site, modules

    def __contains__(self, path):
        return self.get(path) is not None

    def __missing__(self, path):
        return self.get(path)

    def get(self, path, default=None):
        found = re.fullmatch(r"/modules/([\w.-]+)/([^/]+)/(MODULE.bazel|source.json|source.tar)", path)
        if not found:
            return super().get(path, default)
        name, version, file = found.groups()
        files = {"BUILD": 'exports_files(glob(["*.txt"], allow_empty = True))'} | self.modules.get(name, {})
        files["MODULE.bazel"] = f"module(name = {name!r}, version = {version!r})\n" + files.get(
            "MODULE.bazel", ""
        )
        archive = _tar(files)
        source = {
            "url": self.site.url(f"/modules/{name}/{version}/source.tar"),
            "integrity": "sha256-" + base64.b64encode(hashlib.sha256(archive).digest()).decode(),
        }
        texts = {"MODULE.bazel": files["MODULE.bazel"], "source.json": json.dumps(source)}
        return texts[file].encode() if file in texts else archive


def _tar(files):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(text.encode()), 10**9
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()
