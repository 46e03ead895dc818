"""What an edit to the source makes buildkit assemble again."""

import os

import pytest

from buildkit.profile.load import load_profile
from buildkit.runner.resolve import resolve
from buildkit.source import assemble as assembling
from buildkit.util.files import sha256_of
from tests.source.test_archive import tar
from tests.source.trees import contents
from tests.support.projects import write_files, write_profile, write_workspace

DECLARATION = 'tf_http_archive(name = "xla", patch_file = [PATCH])'


def patch_to(text):
    return f"--- a/xla.txt\n+++ b/xla.txt\n@@ -1 +1 @@\n-pinned\n+{text}\n"


@pytest.fixture
def after(context, tmp_path):
    """Assembles once, then returns a function that edits the source and assembles again."""
    files = {
        "deps.bzl": f'load(":names.bzl", "PATCH")\n{DECLARATION}',
        "names.bzl": 'PATCH = "//:one.patch"',
        "one.patch": patch_to("one"),
        "two.patch": patch_to("two"),
    }
    write_workspace(tmp_path / "src", "", files)
    write_files(tmp_path, {"xla/xla.txt": "pinned\n"})
    recipe = resolve(
        load_profile(str(write_profile(tmp_path / "p.yaml", pins={"xla": {"path": "xla"}}))), context
    )

    def after(edits):
        write_files(tmp_path / "src", edits)
        return assembling.assemble(context, recipe, assembling.fetch_inputs(context, recipe))

    assert contents(after({}).pins["xla"])["xla.txt"] == b"one\n"
    return after


def test_an_ordinary_edit_reads_no_declaration_and_patches_no_pin(after, monkeypatch):
    before = after({})
    for name in ("find_declarations", "PatchFile"):
        monkeypatch.delattr(assembling, name)
    sources = after({"main.cc": "edited"})
    assert contents(sources.main)["main.cc"] == b"edited"
    assert (sources.pins, sources.patches) == (before.pins, before.patches)
    assert [patch.name for patch in sources.patches] == ["one.patch"]


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"one.patch": patch_to("edited")}, b"edited\n"),
        ({"names.bzl": 'PATCH = "//:two.patch"'}, b"two\n"),
        ({"WORKSPACE": 'http_archive(name = "xla")', "deps.bzl": ""}, b"pinned\n"),
    ],
)
def test_an_edit_to_what_a_pin_is_made_from_reaches_it(after, edits, expected):
    assert contents(after(edits).pins["xla"])["xla.txt"] == expected


def test_a_remembered_archive_counts_as_used(context, tmp_path):
    """`gc` goes by a store's time, and so does the search for damage after a failure."""
    archive = tmp_path / "xla.tar"
    archive.write_bytes(tar({"xla.txt": b"pinned\n"}))
    rule = f'http_archive(name = "xla", url = "{archive.as_uri()}", sha256 = "{sha256_of(archive)}")'
    write_workspace(tmp_path / "src", "", {"deps.bzl": rule})
    write_files(tmp_path / "fix", {"patchset.yaml": "why: so\nrepository: xla\n", "a.patch": patch_to("one")})
    recipe = resolve(load_profile(str(write_profile(tmp_path / "p.yaml", patches=["./fix"]))), context)
    inputs = assembling.fetch_inputs(context, recipe)
    store = assembling.assemble(context, recipe, inputs).pins["xla"].store
    os.utime(store.path, (1, 1))
    assembling.assemble(context, recipe, inputs)
    assert store.path.stat().st_mtime > 1
