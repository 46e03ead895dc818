"""`list`, `show`, `render` and `lock`, and what every command owes a script."""

import json

import pytest

from buildkit.cli.main import cli, run
from tests.support.projects import write_files, write_profile, write_workspace


@pytest.mark.slow
def test_list_has_shipped_and_own_profiles_even_beside_a_broken_one(buildkit, tmp_path):
    write_files(
        tmp_path / "profiles", {"mine.yaml": "extends: hello\ndescription: '[b]x'", "bad.yaml": "a: ["}
    )
    rows = {row["name"]: row for row in buildkit("list", "--json").succeeded().json["profiles"]}
    assert (rows["hello"]["evidence"], rows["mine"]["evidence"]) == ("built", None)
    assert "cannot be read" in rows["bad"]["description"]
    assert "[b]x" in buildkit("list").succeeded().out


@pytest.mark.slow
def test_show_merges_and_keeps_versions_as_text(buildkit, tmp_path):
    overrides = ("--python", "3.10", "--set", "cuda.archs=sm_89,sm_120")
    shown = buildkit("show", "jax-kernel", *overrides, "--json").succeeded().json
    assert (shown["python"], shown["cuda"]["version"]) == ("3.10", "12.8.1")
    assert shown["cuda"]["archs"] == ["sm_89", "sm_120"]

    (tmp_path / "copy.yaml").write_text(buildkit("show", "jax-kernel", *overrides).succeeded().out)
    assert buildkit("show", "copy.yaml", "--json").succeeded().json == shown


def test_render_writes_both_files(buildkit, tmp_path):
    buildkit("render", "rtx5090-tf", "--out", "out").succeeded()
    assert "FROM scratch" in (tmp_path / "out/Dockerfile").read_text()
    assert "compute_120" in (tmp_path / "out/.bazelrc").read_text()


@pytest.mark.toolchain
def test_lock_solves_into_a_file_that_names_no_server(buildkit, tmp_path):
    write_workspace(tmp_path / "src", "")
    write_profile(tmp_path / "mine.yaml", python="3.13", toolchain={"packages": ["six"]})
    buildkit("lock", "mine.yaml").succeeded()
    text = (tmp_path / "mine.lock").read_text()
    files = [package["file"] for package in json.loads(text)["environments"]["python"]["packages"]]
    assert any(file.startswith("python-3.13.") for file in files)
    assert any(file.startswith("six-") for file in files)
    assert "://" not in text

    unknown = buildkit("lock", "mine.yaml", "--set", "toolchain.packages=no-such-package-anywhere")
    assert unknown.code == 2
    assert "no-such-package-anywhere" in unknown.err
    assert (tmp_path / "mine.lock").read_text() == text


@pytest.mark.slow
@pytest.mark.parametrize("text", ["<<<<<<< HEAD", '{"format": 1, "environments": 3}', '{"format": 2}'])
def test_a_damaged_or_newer_lock_is_named(buildkit, tmp_path, text):
    write_workspace(tmp_path / "src", "")
    write_profile(tmp_path / "mine.yaml")
    (tmp_path / "mine.lock").write_text(text)
    ran = buildkit("build", "mine.yaml", "--json")
    assert (ran.code, ran.json["status"]) == (2, "failed")
    assert "mine.lock" in ran.json["error"]["message"]


@pytest.mark.parametrize("name", cli.list_commands(None))
def test_bad_usage_is_exit_2_and_one_json_object(name, capsys):
    assert run([name, "--no-such-flag", "--json"]) == 2
    assert json.loads(capsys.readouterr().out)["status"] == "failed"


@pytest.mark.slow
def test_a_misspelt_profile_gets_the_nearest_name(buildkit):
    ran = buildkit("build", "rtx5090tf")
    assert (ran.code, ran.out) == (2, "")
    assert "rtx5090-tf" in ran.err


@pytest.mark.slow
def test_an_unwritable_out_is_refused_before_the_build(buildkit, tmp_path):
    (tmp_path / "file").touch()
    ran = buildkit("build", "hello", "--out", "file/dist")
    assert ran.code == 2
    assert "] toolchain" not in ran.err
