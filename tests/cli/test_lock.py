"""`lock` replaces only a lock."""

import pytest

from buildkit.cli.main import run
from buildkit.profile.lock import Lock, lock_text
from buildkit.util.resources import shipped
from tests.support.projects import write_files

LOCK = (shipped("profiles") / "hello.lock").read_text()


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ('version = 1\nrequires-python = ">=3.10"\n', 2),
        ('{"_meta": {}}', 2),
        (LOCK, 0),
        ("\ufeff" + LOCK.replace("\n", "\r\n"), 0),
        (LOCK[:100] + "\n<<<<<<< HEAD\n", 0),
        ("", 0),
    ],
    ids=["uv", "pipenv", "own", "saved-on-windows", "conflict", "empty"],
)
def test_another_tools_lock_is_left_alone(tmp_path, monkeypatch, content, code):
    monkeypatch.setenv("BUILDKIT_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("buildkit.runner.lock_resolver.LockResolver.lock", lambda *_: Lock())  # no solving
    write_files(tmp_path, {"uv.yaml": "extends: hello", "uv.lock": content.encode()})
    assert run(["lock", str(tmp_path / "uv.yaml")]) == code
    assert (tmp_path / "uv.lock").read_bytes().decode() == (content if code else lock_text(Lock()))
