import os
from functools import partial

import pytest

from buildkit.cli.main import run
from tests.jobs.containers import Litter
from tests.support.cli import Ran
from tests.support.engines import need_engine


@pytest.fixture
def litter():
    """Names for a test's own images and volumes, which are removed afterwards."""
    need_engine("docker")
    with Litter() as own:
        yield own


@pytest.fixture
def in_process(tmp_path, tmp_path_factory, monkeypatch, capsys):
    """Runs a command line that needs no engine, without the second that a new Python takes to start."""

    def call(*arguments):
        code = run([*map(str, arguments)])
        return Ran(code, *capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BUILDKIT_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("BUILDKIT_CONFIG", os.devnull)
    return call


@pytest.fixture
def schedule(in_process):
    return partial(in_process, "schedule")
