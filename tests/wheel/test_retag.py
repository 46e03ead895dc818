"""`wheel.platform`, with auditwheel as the judge."""

import re
import shutil
import subprocess
import zipfile

import pytest

from buildkit.errors import InputError
from buildkit.profile.load import load_profile
from buildkit.runner.audit import gate
from buildkit.util.resources import shipped
from buildkit.wheel.normalise import normalise
from buildkit.wheel.retag import tag_for
from tests.support.engines import need_engine
from tests.support.projects import write_files, write_profile
from tests.support.tools import conda_prefix
from tests.wheel.wheels import library_wheel, write_wheel

# Each of these needs more than manylinux_2_28 allows once it is built with libstdc++ 12.
NEWER_SYMBOLS = """
    #include <condition_variable>
    #include <future>
    #include <sstream>
    #include <vector>
    #include "greeting.h"
    std::string Greeting(const std::string& name) {
      std::mutex mutex;
      std::condition_variable changed;
      std::vector<std::string> words;
      std::unique_lock<std::mutex> lock(mutex);
      auto other = std::async(std::launch::async, [&] {
        std::lock_guard<std::mutex> guard(mutex);
        words.push_back(name);
        changed.notify_one();
      });
      changed.wait(lock, [&] { return !words.empty(); });
      std::ostringstream text;
      text << "Hello, " << words[0] << "!";
      return text.str();
    }
"""


def auditwheels_tag(wheel):
    command = [conda_prefix("auditwheel>=6", "python=3.12") / "bin/auditwheel", "show", wheel]
    said = " ".join(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    return re.search(r'consistent with the following platform tag: "(\w+)"', said)[1]


def needing(compilers, soname, version):
    script = compilers.file(f"{version} {{ a; }};", ".map")
    flags = (f"-Wl,-soname,{soname}", f"-Wl,--version-script,{script}")
    provider = compilers.link("-nostdlib", compilers.file(".globl a\na: ret\n", ".s"), *flags)
    return compilers.link("-nostdlib", compilers.file("call a@PLT\n", ".s"), compilers.file(provider, ".so"))


def retagged(wheel, platform):
    (wheel.parent / "out").mkdir(exist_ok=True)
    return normalise(wheel, wheel.parent / "out", platform=tag_for(wheel, platform))


@pytest.mark.parametrize(
    ("soname", "version"),
    [
        ("libc.so.6", "GLIBC_2.2.5"),
        ("libc.so.6", "GLIBC_2.14"),
        ("libc.so.6", "GLIBC_2.25"),
        ("libc.so.6", "GLIBC_2.28"),
        ("libstdc++.so.6", "GLIBCXX_3.4.21"),
        ("libstdc++.so.6", "GLIBCXX_3.4.29"),
        ("libstdc++.so.6", "CXXABI_FLOAT128"),
        ("libgcc_s.so.1", "GCC_12.0.0"),
        ("libz.so.1", "ZLIB_1.2.9"),
    ],
)
def test_auto_is_the_tag_that_auditwheel_finds(compilers, tmp_path, soname, version):
    wheel = retagged(library_wheel(tmp_path, needing(compilers, soname, version)), "auto")
    tag = auditwheels_tag(wheel)
    assert wheel.name == f"demo-1.0-cp311-cp311-{tag}.whl"
    with zipfile.ZipFile(wheel) as archive:
        assert re.findall("Tag: (.*)", archive.read("demo-1.0.dist-info/WHEEL").decode()) == [
            f"cp311-cp311-{tag}"
        ]
    result = gate([wheel], [], platform="auto")
    assert (result.errors, result.warnings) == ((), ())


def test_a_false_tag_fails_and_names_the_true_one(compilers, tmp_path):
    platform = "manylinux_2_28_x86_64"
    wheel = retagged(
        library_wheel(tmp_path, needing(compilers, "libstdc++.so.6", "GLIBCXX_3.4.29")), platform
    )
    result = gate([wheel], [], platform=platform)
    assert "GLIBCXX_3.4.29, not 3.4.24" in result.errors[0]
    assert auditwheels_tag(wheel) in result.fixes[0] and "toolchain.libstdcxx" in result.fixes[0]


def test_no_tag_is_true_of_a_wheel_that_lacks_a_library(compilers, tmp_path):
    wheel = retagged(library_wheel(tmp_path, needing(compilers, "libcudart.so.12", "V1")), "auto")
    assert auditwheels_tag(wheel) == "linux_x86_64"
    assert "libcudart.so.12" in gate([wheel], [], platform="auto").errors[0]
    assert gate([wheel], [], platform="auto", external_libraries=["libcudart.so.*"]).errors == ()


def test_auto_fails_if_every_tag_is_too_old(compilers, tmp_path):
    wheel = retagged(library_wheel(tmp_path, needing(compilers, "libc.so.6", "GLIBC_2.99")), "auto")
    assert "No known manylinux tag" in gate([wheel], [], platform="auto").errors[0]


def test_what_keeps_the_plain_linux_tag_may_link_anything(compilers, tmp_path):
    plain = library_wheel(tmp_path, needing(compilers, "libcudart.so.12", "V1"))
    assert gate([plain], [], platform="auto").errors == ()


def test_a_pure_wheel_keeps_its_tag(tmp_path):
    wheel = write_wheel(tmp_path, {"a.py": b""}, "demo-1.0-py3-none-any.whl")
    assert retagged(wheel, "manylinux_2_28_x86_64").name == wheel.name


@pytest.mark.parametrize("typed", ["manylinux_2_28", "Manylinux_2_28_x86_64"])
def test_the_architecture_may_be_left_out(typed):
    assert (
        load_profile("hello", [f"wheel.platform={typed}"]).profile.wheel.platform == "manylinux_2_28_x86_64"
    )


@pytest.mark.parametrize("typed", ["manylinux", "manylinux_2_28_aarch64", "musllinux_1_2", "any"])
def test_other_platforms_are_refused(typed):
    with pytest.raises(InputError, match="manylinux_2_28"):
        load_profile("hello", [f"wheel.platform={typed}"])


@pytest.mark.toolchain
@pytest.mark.acceptance
def test_a_cxx_wheel_for_manylinux_2_28(buildkit, tmp_path):
    shutil.copytree(shipped("examples") / "hello", tmp_path / "src")
    write_files(tmp_path / "src", {"greeting.cc": NEWER_SYMBOLS})
    write_profile(tmp_path / "p.yaml", smoke={"script": "src/smoke.py"}, wheel={"platform": "manylinux_2_28"})
    engine = need_engine("sandbox")
    build = ("build", "p.yaml", "--engine", engine, "--json")

    named = buildkit(*build).succeeded()
    assert named.wheel.name.endswith("-manylinux_2_28_x86_64.whl")
    assert "static" not in named.err
    oldest = auditwheels_tag(named.wheel)
    assert int(oldest.split("_")[2]) <= 28
    first = named.manifest  # read now, since the next build takes its path

    auto = buildkit(*build, "--set", "wheel.platform=auto", "--set", "toolchain.libstdcxx=8").succeeded()
    assert auto.wheel.name.endswith(f"-{oldest}.whl")
    assert auto.manifest["identity"] != first["identity"]
    assert auto.manifest["isolation"]["image"] == first["isolation"]["image"]
    buildkit("verify", auto.json["manifest"], "--engine", engine).succeeded()

    false = buildkit(*build, "--set", "toolchain.libstdcxx=12")
    assert false.code == 1 and "GLIBCXX_3.4.30, not 3.4.24" in false.err
