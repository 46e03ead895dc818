"""What people type is never dropped in silence, and never ends in a traceback."""

import os
import subprocess
import sys

import pytest

from buildkit.context.invocation import Invocation
from tests.support.projects import write_files


def test_an_option_that_takes_one_value_says_which_it_drops(in_process):
    ran = in_process("render", "hello", "--out", "a", "--out=b").succeeded()
    assert "--out takes one value: b is used, not a." in ran.err


@pytest.mark.parametrize("name", ["typo.yaml", "~nobody-at-all/config.yaml"])
def test_a_config_file_that_is_not_there_is_named(in_process, name):
    assert f"BUILDKIT_CONFIG is '{name}'" in in_process("check", "hello", BUILDKIT_CONFIG=name).err


@pytest.mark.parametrize("home", ["~nobody-at-all/cache", "loop/home"])
def test_a_home_that_is_no_path_is_refused(in_process, tmp_path, home):
    (tmp_path / "loop").symlink_to("loop")
    ran = in_process("gc", BUILDKIT_HOME=home)
    assert ran.code == 2 and "BUILDKIT_HOME is" in ran.err


@pytest.mark.slow
def test_a_full_standard_output_is_an_error_and_a_lost_terminal_is_none(buildkit):
    command = [sys.executable, "-m", "buildkit", "build", "hello", "--until=check", "--json"]
    env = os.environ | {"BUILDKIT_HOME": str(buildkit.home)}
    with open("/dev/full", "w") as full:  # noqa: PTH123
        ran = subprocess.run(command, env=env, stdout=full, stderr=subprocess.PIPE, text=True)
    assert ran.returncode == 3 and "Traceback" not in ran.stderr and "Exception" not in ran.stderr
    ours, terminal = os.openpty()
    os.close(ours)
    assert subprocess.run(command, env=env, stdout=terminal, stderr=terminal).returncode == 0
    os.close(terminal)


def test_an_oversized_manifest_is_refused(in_process, tmp_path):
    (tmp_path / "m.json").write_text("[" + "{}," * 4_000_000 + "{}]")
    ran = in_process("verify", "m.json")
    assert ran.code == 2 and "more than" in ran.err


@pytest.mark.slow
def test_a_log_opens_as_a_bug_report(buildkit):
    settings = ("--set", "bazel.repo_env.A_TOKEN=a b&c", "--set", "bazel.repo_env.A_TOKEN=null")
    ran = buildkit("build", "hello", "--until=check", "--json", *settings)
    version, command, machine = ran.log.splitlines()[:3]
    assert "version 0." in version and "Linux" in machine and "CPUs" in machine
    assert "build hello --until=check --json --set bazel.repo_env.A_TOKEN=REDACTED --set" in command


def test_the_engine_can_be_chosen_once_for_all(in_process, tmp_path):
    write_files(tmp_path, {"config.yaml": "engine: in-place"})
    ran = in_process("build", "hello", "--force", BUILDKIT_CONFIG="config.yaml")
    assert "in-place engine works only inside" in ran.err
    ran = in_process("build", "hello", BUILDKIT_CONFIG="config.yaml", BUILDKIT_ENGINE="sandbx")
    assert "BUILDKIT_ENGINE" in ran.err


def test_a_suggested_command_means_the_same_build():
    invocation = Invocation("p", "my dir/p.yaml", ["cpu=avx"], "3.11", "RTX 4090", "sandbox")
    assert invocation.complete(
        "Try `buildkit build p --gpu auto`, `buildkit check p` or `buildkit check pp`."
    ) == (
        "Try `buildkit build 'my dir/p.yaml' --python 3.11 --engine sandbox --set cpu=avx --gpu auto`, "
        "`buildkit check 'my dir/p.yaml' --python 3.11 --gpu 'RTX 4090' --set cpu=avx` "
        "or `buildkit check pp`."
    )


def test_a_patch_sets_stray_file_is_named(in_process, tmp_path):
    files = {"patchset.yaml": "why: x", "1.patch": "", "2.patch.txt": "", "more/3.patch": "", "README.md": ""}
    write_files(tmp_path / "set", files)
    ran = in_process("check", "hello", "--set=patches=./set").succeeded()
    assert "2.patch.txt, more/3.patch is not applied" in ran.out + ran.err
