import json

import pytest

from buildkit.cli.main import run
from tests.wheel.wheels import NAME, library_wheel, wheel_files, write_wheel, write_zip


@pytest.fixture
def hopper_wheel(compilers, tmp_path):
    library = compilers.library({".nv_fatbin": compilers.fat_binary(["sm_90"], ["sm_90"])})
    return str(library_wheel(tmp_path, library, "tensorflow-2.19.0-cp312-cp312-linux_x86_64.whl"))


@pytest.mark.toolchain
@pytest.mark.parametrize(
    ("gpu", "verdict", "code"), [("h100", "native", 0), ("12.0", "jit", 0), ("t4", "fails", 1)]
)
def test_json_and_exit_code(hopper_wheel, capsys, gpu, verdict, code):
    assert run(["audit", hopper_wheel, "--gpu", gpu, "--json"]) == code
    report = json.loads(capsys.readouterr().out)
    counts = {"native": 0, "jit": 0, "unloadable": 0, verdict.replace("fails", "unloadable"): 1}
    assert (report["verdict"], report["modules"], report["archs"]) == (verdict, counts, ["sm_90"])
    assert report["libraries"][0]["modules"] == counts


@pytest.mark.toolchain
@pytest.mark.parametrize(
    ("gpu", "build"), [("T4", "rtx5090-tf --gpu sm_75"), ("RX 6400", "gfx1151-tf --gpu gfx1034")]
)
def test_a_failure_ends_in_the_command_that_mends_it(hopper_wheel, capsys, gpu, build):
    assert run(["audit", hopper_wheel, "--gpu", gpu]) == 1
    assert f"buildkit build {build} --python 3.12" in capsys.readouterr().out


@pytest.mark.toolchain
@pytest.mark.parametrize("gpus", [["--gpu", "h100", "--gpu", "T4"], ["--gpu", "H100, t4"]])
def test_every_gpu_named_is_judged(hopper_wheel, capsys, gpus):
    assert run(["audit", hopper_wheel, *gpus, "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert (report["gpu"], report["verdict"]) == ("sm_75", "fails")
    assert [(row["gpu"], row["verdict"]) for row in report["requested"]] == [
        ("sm_90", "native"),
        ("sm_75", "fails"),
    ]
    assert run(["audit", hopper_wheel, *gpus]) == 1
    printed = capsys.readouterr().out
    assert "native on H100" in printed and "fails on T4" in printed
    assert "buildkit build rtx5090-tf --gpu sm_90 --gpu sm_75 " in printed


@pytest.mark.toolchain
def test_without_a_gpu_each_generation_gets_a_verdict(hopper_wheel, capsys):
    assert run(["audit", hopper_wheel]) == 0
    rows = {line.split()[1]: line for line in capsys.readouterr().out.splitlines() if " sm_" in line}
    assert " fails " in rows["sm_89"]
    assert " native " in rows["sm_90"]
    assert " jit " in rows["sm_120"]


@pytest.mark.toolchain
def test_an_override_is_spelled_out(compilers, tmp_path, capsys):
    assert run(["audit", str(library_wheel(tmp_path, compilers.hip(["gfx1030"]))), "--gpu", "rx6400"]) == 0
    assert "export HSA_OVERRIDE_GFX_VERSION=10.3.0" in capsys.readouterr().out


def test_bad_input_exits_2_with_json(tmp_path, capsys):
    (tmp_path / NAME).write_text("<html>404</html>")
    assert run(["audit", str(tmp_path / NAME), "--json"]) == 2
    assert "no zip file" in json.loads(capsys.readouterr().out)["error"]["message"]


def test_names_in_a_wheel_cannot_steer_the_terminal(tmp_path, capsys):
    assert run(["audit", str(write_zip(tmp_path / NAME, wheel_files({}) | {"\x1b[2J[red]": b""}))]) == 0
    assert r"\x1b[2J[red] is not listed" in capsys.readouterr().out


def test_a_pointer_in_a_later_wheel_is_reported(tmp_path, capsys):
    pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"
    wheels = [write_wheel(tmp_path / "first", {}), write_wheel(tmp_path / "second", {"weights.bin": pointer})]
    assert run(["audit", *map(str, wheels), "--json"]) == 0
    [finding] = json.loads(capsys.readouterr().out)["findings"]
    assert finding["kind"] == "lfs-pointer" and "weights.bin" in finding["message"]


def test_progress_shows_on_a_terminal_only(tmp_path, capsys, monkeypatch):
    arguments = ["audit", str(write_wheel(tmp_path, {})), "--json"]
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    run(arguments)
    assert capsys.readouterr().err == ""
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    run(arguments)
    printed = capsys.readouterr()
    assert "Reading" in printed.err
    assert json.loads(printed.out)["verdict"] == "no-gpu-code"
