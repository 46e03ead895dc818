"""`buildkit smoke`, and the choice of a GPU. docs/status.md has the run on a real one."""

import json
import shutil
import subprocess
import sys

import pytest

from buildkit.cli.main import run
from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.engine.gpu import Card, cards_on_host
from buildkit.hardware.chips import gpu_of
from buildkit.manifest.model import SmokeRecord
from buildkit.profile.load import load_profile
from buildkit.profile.patchset import Blob
from buildkit.smoke import host as host_smoke
from buildkit.smoke.spec import SmokeSpec, best_card, is_for_pytest, pinned_frameworks, why_unsuited
from buildkit.util.files import sha256_of
from tests.support.manifests import changed, manifest_of, recipe_of, write_manifest
from tests.wheel.wheels import write_wheel

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the wheels are for Linux")


def card(arch, cuda=13):
    return Card(gpu_of(arch), {"CHOSEN": arch}, cuda)


@pytest.fixture
def smoke(tmp_path, monkeypatch, capsys):
    """Runs the command on a wheel that holds `demo`, and returns the exit code and the JSON."""
    monkeypatch.setenv("BUILDKIT_HOME", str(tmp_path / "home"))

    def run_smoke(script, *options, module=b"answer = 42", metadata="", then=lambda wheel: None, **values):
        wheel = write_wheel(tmp_path, {"demo.py": module}, "demo-1.0-py3-none-any.whl", metadata)
        manifest = write_manifest(tmp_path, manifest_of(wheel, script=script, **values))
        then(wheel)
        code = run(["smoke", str(manifest), "--python", sys.executable, "--offline", "--json", *options])
        assert not list(tmp_path.glob("home/staging/*"))
        return code, json.loads(capsys.readouterr().out)

    return run_smoke


def test_the_script_gets_the_wheel_and_its_data_and_nothing_else(smoke):
    script = (
        "import demo, importlib.util, sys\n"
        "assert demo.answer == int(open('models/answer').read())\n"
        "sys.exit(importlib.util.find_spec('pytest') is not None)"
    )
    data = SmokeRecord(status="passed", data={"models/answer": Blob(text="42")})
    code, result = smoke(script, smoke=data)
    assert (code, result["status"], result["gpu"]) == (0, "passed", None)


@pytest.mark.slow
def test_dependencies_come_from_the_installed_python_only_when_asked(smoke):
    needs = {"module": b"import pytest", "metadata": "Requires-Dist: pytest\n"}
    code, result = smoke(None, **needs)
    assert code == 3 and "--installed" in result["error"]["fix"]
    assert smoke(None, "--installed", **needs)[0] == 0


def test_without_a_script_a_module_that_does_not_import_fails(smoke):
    code, result = smoke(None, module=b"import absent")
    assert (code, result["diagnosis"]["category"]) == (1, "test")


def test_a_wheel_that_is_not_the_manifests_is_not_run(smoke):
    code, result = smoke("pass", then=lambda wheel: wheel.write_bytes(b"another"))
    assert code == 2 and "does not have the hash" in result["error"]["message"]
    assert smoke("pass", then=lambda wheel: wheel.unlink())[0] == 2


def test_a_gpu_build_does_not_pass_for_want_of_a_gpu(smoke):
    if cards_on_host("cuda"):
        pytest.skip("this machine has a GPU")
    script, recipe = "import os; assert os.environ['BUILDKIT_GPU'] == ''", recipe_of("jax-kernel")
    code, result = smoke(script, recipe=recipe)
    assert (code, result["diagnosis"]["category"]) == (3, "driver")
    assert smoke(script, "--cpu", recipe=recipe)[0] == 0


def test_a_script_that_passes_without_the_gpu_that_it_was_given_fails(smoke, monkeypatch):
    monkeypatch.setattr(host_smoke, "cards_on_host", lambda vendor: [card("sm_80"), card("sm_120")])
    script = (
        "import os, sys; sys.exit((os.environ['BUILDKIT_GPU'], os.environ['CHOSEN']) != ('cuda', 'sm_120'))"
    )
    code, result = smoke(script, "--installed", recipe=recipe_of("jax-kernel"))
    assert code == 1 and "fell back to the CPU" in result["diagnosis"]["cause"]


@pytest.mark.parametrize(
    ("profile", "present", "why"),
    [
        ("jax-kernel", card("sm_120"), None),
        ("jax-kernel", card("sm_90"), "the wheels are for sm_120, and this machine has sm_90"),
        ("jax-kernel", card("sm_120", 11), "the driver of sm_120 is too old for CUDA 12.8.1"),
        ("gfx1030-jax", card("gfx1030"), None),
        ("gfx1030-jax", card("gfx1100"), "the wheels are for gfx1030, and this machine has gfx1100"),
    ],
)
def test_a_build_tries_only_a_gpu_that_its_wheels_are_for(profile, present, why):
    assert why_unsuited(present, recipe_of(profile)) == why
    assert best_card([present], recipe_of(profile)) == present


def test_an_amd_sibling_suits_only_with_its_override():
    recipe = recipe_of("gfx1030-jax")
    for override, suits in (("10.3.0", True), (None, False)):
        profile = changed(recipe.profile, rocm=changed(recipe.profile.rocm, override=override))
        assert (why_unsuited(card("gfx1034"), changed(recipe, profile=profile)) is None) == suits


def test_gpu_libraries_are_installed_only_for_a_gpu():
    for name, library in (("jax-kernel", "jax[cuda12]"), ("rtx5090-tf", "nvidia-cudnn-cu12")):
        with_gpu, without = (
            " ".join(SmokeSpec(recipe_of(name), [], {}, one).requirements) for one in (card("sm_120"), None)
        )
        assert library in with_gpu and library not in without


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize(
    ("source", "needs", "code", "said"),
    [
        ("void GetPjrtApi() {}", None, 0, "loaded xla_cuda_plugin.so"),
        ("void absent(); void GetPjrtApi() { absent(); }", None, 1, "undefined symbol: absent"),
        ("void other() {}", None, 1, "does not export GetPjrtApi"),
        ("void GetPjrtApi() {}", "libcublas.so.99", 0, "libcublas.so.99 is not installed"),
        ("void GetPjrtApi() {}", "libours.so.1", 1, "libours.so.1: cannot open"),
    ],
)
def test_with_no_gpu_the_plugin_is_still_loaded(source, needs, code, said, tmp_path, buildkit):
    def compile_library(name, *flags):
        command = ["cc", "-shared", "-fPIC", "-o", tmp_path / name, *flags, "-xc", "-"]
        subprocess.run(command, input=source, text=True, check=True)
        return tmp_path / name

    linked = ["-Wl,--no-as-needed", compile_library("other.so", f"-Wl,-soname,{needs}")] if needs else []
    files = {"plugin/xla_cuda_plugin.so": compile_library("plugin.so", *linked).read_bytes()}
    wheel = write_wheel(tmp_path, files, "jax_cuda12_pjrt-1.0-py3-none-any.whl")
    manifest = write_manifest(tmp_path, manifest_of(wheel, script="pass"))

    ran = buildkit("smoke", manifest, "--python", sys.executable, "--offline", "--json")
    assert ran.code == code and said in ran.log


@pytest.mark.parametrize(
    ("script", "is_pytest"),
    [
        ("def test_a():\n    assert 1", True),
        ("class TestA:\n    pass", True),
        ("class Op(unittest.TestCase):\n    pass", True),
        ("def test_a():\n    pass\ntest_a()", False),
        ("class Op(unittest.TestCase):\n    pass\nunittest.main()", False),
        ("assert 1", False),
    ],
)
def test_tests_that_nothing_calls_are_for_pytest(script, is_pytest):
    assert is_for_pytest(changed(recipe_of(), smoke_script=Blob(text=script))) is is_pytest


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "code"), [(42, 0), (41, 1)])
def test_pytest_runs_such_a_script(smoke, answer, code):
    assert (
        smoke(f"import demo\ndef test_it():\n    assert demo.answer == {answer}\n", "--installed")[0] == code
    )


def test_ones_own_tensorflow_is_installed_with_the_op_that_was_built_against_it(tmp_path):
    def installed(name):
        wheel = write_wheel(tmp_path, {}, name)
        pin = f"pins.tensorflow={{url: '{wheel}', sha256: '{sha256_of(wheel)}'}}"
        recipe = changed(recipe_of(), profile=load_profile("hello", [pin]).profile)
        return [file.name for file in pinned_frameworks(Context(Home(tmp_path / "home")), recipe)]

    own = "tensorflow-2.20.0+sm120.1a2b-cp312-cp312-linux_x86_64.whl"
    assert (installed(own), installed("tensorflow-2.20.0-cp312-cp312-linux_x86_64.whl")) == ([own], [])
