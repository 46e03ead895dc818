"""`init --example` copies a whole project, so each op example has its own copy of the Bazel rules."""

from buildkit.util.resources import shipped


def tools_of(example):
    top = shipped("examples") / example / "tools"
    return {file.relative_to(top): file.read_bytes() for file in top.rglob("*") if file.is_file()}


def test_the_copies_are_alike():
    assert tools_of("jax-kernel") == tools_of("tf-custom-op") != {}
