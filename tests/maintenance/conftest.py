import os

import pytest

from buildkit.cli.main import run
from tests.support.cli import Ran


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, since starting one takes longer than these commands do."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BUILDKIT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("BUILDKIT_CONFIG", os.devnull)
    return lambda *arguments: Ran(run(list(map(str, arguments))), *capsys.readouterr())
