"""`check`, `doctor` and the first stage of `build`, through the real command line."""

import json
import platform
import shutil

import pytest

from buildkit.cli.main import run
from buildkit.engine.sandbox import namespace_fix
from buildkit.util.resources import shipped
from tests.frameworks import trees
from tests.support.projects import write_files

NO_DAEMON = "unix:///nonexistent/docker.sock"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BUILDKIT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def cli(home, capsys):
    """In this process, since starting one for each case would take most of the time."""

    def command(*arguments):
        code = run([*arguments, "--json"])
        printed = capsys.readouterr()
        return code, json.loads(printed.out), printed.err

    return command


IMPOSSIBLE = [
    ("rtx5090-tf", "toolchain.llvm=18", "LLVM 18", "`toolchain.llvm` to 20"),
    ("rtx5090-tf", "cuda.version=12.6", "CUDA 12.6 cannot compile for sm_120", "`cuda.version` to 12.8.1"),
    ("rtx5090-jax", "bazel.flags=--copt=-Xptxas -O3", "as one argument", "--copt=-Xptxas=-O3"),
    ("rtx5090-tf", "toolchain.bazel=8.4.2", "asks for Bazel 7.4.1", "Remove `toolchain.bazel`"),
    ("hello", "source.path=wants-bazel-6", "asks for Bazel 6.5.0", "Remove `toolchain.bazel`"),
    ("gfx1030-jax", "rocm.archs=gfx1034", "does not support gfx1034", "HSA_OVERRIDE_GFX_VERSION=10.3.0"),
    ("rtx5090-jax-latest", "cuda.archs=sm_121", "Arm machines", "NVIDIA's own"),
    ("cpu-tf", "source.ref=v2.15.0", "TensorFlow 2.15.0", "later `source.ref`"),
    ("cpu-jax", "source.ref=jax-v0.4.20", "JAX 0.4.20", "later `source.ref`"),
    ("cpu-tf", f"source.path={shipped('examples') / 'hello'}", "not a tree of TensorFlow", "to bazel"),
    ("rtx5090-tf", "bazel.repo_env.HERMETIC_CUDA_VERSION=12.3.2", "is 12.8.1", "`cuda.version`"),
    ("rtx5090-jax", "bazel.configs=win_clang", "native Windows", "WSL2"),
]


@pytest.mark.parametrize(("profile", "setting", "cause", "fix"), IMPOSSIBLE)
def test_the_impossible_stops_before_anything_is_downloaded(cli, home, profile, setting, cause, fix):
    arguments = [profile, "--set", setting]
    if profile == "hello":
        tree = shutil.copytree(shipped("examples") / "hello", home.parent / "wants-bazel-6")
        (tree / ".bazelversion").write_bytes(b"6.5.0\r\n")
        arguments += ["--set", "toolchain.bazel=7.4.1"]

    code, result, _ = cli("check", *arguments)
    problem = result["problems"][0]
    assert (code, problem["severity"]) == (2, "error")
    assert cause in problem["message"]
    assert fix in problem["fix"]

    code, result, said = cli("build", *arguments)
    assert (code, result["status"]) == (2, "failed")
    assert cause in said
    assert fix in said
    assert not {"downloads", "prefixes", "sources", "volumes"} & {folder.name for folder in home.iterdir()}


@pytest.mark.parametrize("name", [file.stem for file in sorted(shipped("profiles").glob("*.yaml"))])
def test_every_shipped_profile_passes(cli, name):
    code, result, _ = cli("check", name)
    assert (code, result["status"]) == (0, "passed"), result


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("cuda.arch=120", "unknown key"),
        ("patches=no-such-set", "no patch set"),
        ("smoke.script=gone.py", "Cannot read the smoke script"),
        ("pins.xla.path=.", "vendors XLA"),
    ],
)
def test_what_else_would_stop_a_build_is_a_problem_too(cli, setting, cause):
    code, result, _ = cli("check", "rtx5090-tf", "--set", setting)
    assert (code, cause in result["problems"][0]["message"]) == (2, True)


def test_warnings_do_not_fail_and_an_unread_source_is_mentioned(home, capsys):
    assert run(["check", "gfx1030-tf", "--gpu", "RX 6400", "--set", "source.ref=my-branch"]) == 0
    printed = capsys.readouterr().out
    assert "HSA_OVERRIDE_GFX_VERSION=10.3.0" in printed
    assert "once `build` has downloaded it" in printed


@pytest.fixture
def doctor(cli, monkeypatch):
    """On a machine without Docker."""
    monkeypatch.setenv("DOCKER_HOST", NO_DAEMON)
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")

    def findings(*arguments):
        code, result, _ = cli("doctor", *arguments)
        assert result["ready"] is (code == 0)
        return code, {finding["topic"]: finding for finding in result["findings"]}

    return findings


def test_doctor_is_content_with_one_engine_unless_the_profile_needs_the_other(doctor, program, home):
    program("bwrap", "exit 0")
    code, found = doctor("hello")
    assert (code, found["docker"]["status"], found["sandbox"]["status"]) == (0, "warning", "ok")
    code, found = doctor("gfx1030-jax")
    assert (code, found["docker"]["status"]) == (3, "error")
    assert not home.exists()


def test_doctor_names_the_fix_for_blocked_user_namespaces(doctor, program):
    for name in ("bwrap", "unshare"):
        program(name, "echo 'setting up uid map: Permission denied' >&2; exit 1")
    code, found = doctor()
    assert (code, found["sandbox"]["status"]) == (3, "error")
    assert "Permission denied" in found["sandbox"]["message"]
    assert found["sandbox"]["fix"] == namespace_fix()


def test_doctor_holds_the_driver_against_the_profile(doctor, program):
    program("nvidia-smi", "echo 'NVIDIA GeForce RTX 5090, 575.57.08, 32607, 12.0'")
    assert "575.57.08" in doctor("rtx5090-tf")[1]["gpu"]["message"]
    assert "580 or later" in doctor("rtx5090-tf-latest")[1]["driver"]["message"]


def test_doctor_finds_a_home_that_is_a_file(doctor, home):
    home.touch()
    code, found = doctor()
    assert (code, found["home"]["status"]) == (3, "error")


@pytest.mark.slow
def test_doctor_does_not_ignore_an_override_that_has_no_profile(buildkit):
    ran = buildkit("doctor", "--gpu", "rtx5090")
    assert ran.code == 2 and "change a PROFILE" in ran.err


def test_build_refuses_what_cannot_be_planned_before_it_solves(cli, tmp_path):
    """No lock has Bazel 6.1.1, so going on would need the network."""
    write_files(tmp_path / "old", trees.tensorflow("2.14.1", "6.1.1"))
    for command in (["check"], ["build", "--offline"]):
        code, _, said = cli(*command, "cpu-tf", "--set=source.path=old")
        assert (code, "knows how to build 2.18 and later" in said) == (2, True)


def test_render_replaces_only_its_own_requirements(cli, tmp_path):
    file = tmp_path / "out/requirements.txt"
    for gpu, cudnn in (("RTX 5090", ">=9.8,<10"), ("V100", ">=9.8,<9.11")):
        assert cli("render", "rtx5090-tf", "--gpu", gpu, "--out=out")[0] == 0
        assert f"nvidia-cudnn-cu12{cudnn}" in file.read_text().splitlines()
    file.write_text("numpy\n")
    assert (cli("render", "rtx5090-tf", "--out=out")[0], file.read_text()) == (2, "numpy\n")


def test_the_python_on_path_is_mentioned_only_when_it_is_news(cli, program):
    program("python3", "echo Python 3.10.12")

    def mentioned(*arguments):
        _, result, said = cli(*arguments)
        return "on your PATH is 3.10" in f"{result} {said}"

    assert mentioned("check", "cpu-jax")
    assert mentioned("build", "cpu-jax", "--until=check")
    assert not mentioned("check", "cpu-jax", "--python", "3.12")
    assert not mentioned("build", "cpu-jax", "--until=check", "--set", "python=3.12")
    assert not mentioned("render", "cpu-jax", "--out=out")
    assert not mentioned("check", "hello")


def test_list_takes_one_line_a_profile(home, capsys):
    write_files(home.parent, {"profiles/mine.yaml": "extends: hello\ndescription: |\n  one\n  two\n"})
    assert run(["list"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 2 + len(list(shipped("profiles").glob("*.yaml")))
    assert ["mine", "-", "one", "two"] in [line.split() for line in lines]
