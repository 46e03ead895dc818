"""Windows and macOS are imitated here; buildkit has never been run on either."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from buildkit.cli.main import run

FILES = ("Dockerfile", ".bazelrc")


@pytest.fixture
def profile(tmp_path, monkeypatch):
    monkeypatch.setenv("BUILDKIT_HOME", str(tmp_path / "home"))
    (tmp_path / "my pin").mkdir()
    (tmp_path / "p.yaml").write_text(
        "extends: hello\npins: {mine: {path: my pin}}\nbazel: {repo_env: {NAME: Zoë 日本}}", encoding="utf-16"
    )
    return str(tmp_path / "p.yaml")


@pytest.mark.slow
@pytest.mark.parametrize("system", ["Windows", "Darwin"])
def test_every_module_imports_and_the_same_files_are_rendered(tmp_path, profile, system):
    assert run(["render", profile, "--out", str(tmp_path / "here")]) == 0
    script = Path(__file__).with_name("foreign_system.py")
    # As on Windows, the locale's encoding is not UTF-8.
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, script, system, "render", profile, "--out", tmp_path / "there"]
    result = subprocess.run(command, env=os.environ | locale, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert ("WSL2" in result.stderr) is (system == "Windows")
    for name in FILES:
        rendered = (tmp_path / "there" / name).read_bytes()
        assert rendered == (tmp_path / "here" / name).read_bytes()
        assert str(tmp_path).encode() not in rendered
        assert b"\r" not in rendered
