"""Damaged and hostile bundles. Each is refused before an engine starts, so these need none."""

import hashlib
import io
import json
import subprocess
import tarfile
import zipfile
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from buildkit.cli.main import run
from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.context.report import Reporter
from buildkit.errors import InputError
from buildkit.manifest.model import TreeRecord
from buildkit.rebuild import bundle_file
from buildkit.rebuild.bundle import manifest_in, unpack
from buildkit.rebuild.bundle_file import reading_bundle
from buildkit.rebuild.fetched import fetched_entries
from buildkit.rebuild.replay import check_packages
from buildkit.source.store import Store
from tests.support.manifests import changed, manifest_of, recipe_of
from tests.wheel.wheels import write_wheel, write_zip

PACKAGE = b"a package"
PACKAGE_HASH = hashlib.sha256(PACKAGE).hexdigest()


def packed_tree(folder, name=b"file", with_blob=True):
    """The id of a tree with one file, and git's pack of it."""
    subprocess.run(["git", "init", "--quiet", "--bare", folder], check=True)
    store = Store(folder)
    blob = store.id_from("hash-object", "-w", "--stdin", stdin=b"text")
    entry = b"100644 " + name + b"\0" + bytes.fromhex(blob)
    tree = store.id_from("hash-object", "-w", "-t", "tree", "--literally", "--stdin", stdin=entry)
    return tree, store.git(
        "pack-objects", "--stdout", stdin=f"{tree}\n{f'{blob}' * with_blob}".strip().encode()
    )


def members_of(folder, **tree_options):
    recipe = recipe_of()
    tools = recipe.lock.environments["tools"]
    tools = changed(tools, packages=(changed(tools.packages[0], sha256=PACKAGE_HASH),))
    recipe = changed(recipe, lock=changed(recipe.lock, environments={"tools": tools}))
    tree, pack = packed_tree(folder / "git", **tree_options)
    source = TreeRecord(tree=tree, patched_tree=tree)
    manifest = manifest_of(write_wheel(folder, {}), recipe=recipe, source=source)
    return {
        "manifest.json": manifest.text().encode(),
        f"trees/{tree}.pack": pack,
        f"downloads/{PACKAGE_HASH}": PACKAGE,
        "fetched.tar": bytes(1024),
    }


def write_bundle(path, members):
    bundle_file.write_bundle(path, ((name, io.BytesIO(content)) for name, content in members.items()))
    return path


def unpack_into(home, bundle):
    with reading_bundle(bundle) as reader:
        unpack(Context(Home(home)), reader, manifest_in(reader))


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    """Runs `verify` on a file that it must refuse, and returns the message."""
    monkeypatch.setenv("BUILDKIT_HOME", str(tmp_path / "home"))

    def refuse(path):
        assert run(["verify", str(path), "--offline", "--json"]) == 2
        return json.loads(capsys.readouterr().out)["error"]["message"]

    return refuse


def test_another_zip_file_is_not_replaced_by_a_bundle(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("BUILDKIT_HOME", str(tmp_path / "home"))
    (manifest := tmp_path / "demo.manifest.json").write_bytes(members_of(tmp_path)["manifest.json"])
    before = write_zip(mine := tmp_path / "thesis.docx", {"word/document.xml": b"mine"}).read_bytes()
    assert run(["bundle", str(manifest), "--out", str(mine), "--offline"]) == 2
    assert "did not write it" in capsys.readouterr().err and mine.read_bytes() == before


def test_a_members_name_is_never_a_path(tmp_path):
    strays = dict.fromkeys(("../stray", "downloads/../../stray", str(tmp_path / "stray")), b"x")
    unpack_into(tmp_path / "home", write_bundle(tmp_path / "b", members_of(tmp_path) | strays))
    assert not list(tmp_path.rglob("stray"))
    assert [path.read_bytes() for path in tmp_path.glob("home/downloads/*/*")] == [PACKAGE]


def test_each_kind_of_damage_is_named(tmp_path, refusal):
    members, path = members_of(tmp_path), tmp_path / "b"
    whole = write_bundle(path, members).read_bytes()
    with zipfile.ZipFile(path) as archive:
        index = {"bundle.json": archive.read("bundle.json")}
    package = f"downloads/{PACKAGE_HASH}"

    def as_zip(files, method=zipfile.ZIP_STORED):
        return write_zip(path, files, method).read_bytes()

    for expected, content in {
        "cut short": whole[:-30],
        "cannot be read": whole.replace(PACKAGE, PACKAGE.upper()),
        "does not have the hash": as_zip(members | index | {package: b"another"}),
        "packed again": as_zip(members | index, zipfile.ZIP_DEFLATED),
        "it lacks manifest.json": as_zip(index),
        "but no bundle": as_zip(members),
        "is not an index": as_zip(members | {"bundle.json": b"[" * 100_000}),
        "has format 2": as_zip({"bundle.json": b'{"format": 2}'}),
        "it lacks _openmp": write_bundle(path, members | {package: b"another"}).read_bytes(),
    }.items():
        path.write_bytes(content)
        assert expected in refusal(path)
    assert not list(tmp_path.glob("home/downloads/*/*"))


@pytest.mark.parametrize("fault", [{"name": b".."}, {"name": b"../stray"}, {"with_blob": False}])
def test_an_unsafe_or_partial_tree_leaves_nothing_behind(tmp_path, refusal, fault):
    assert "whole and with safe paths" in refusal(write_bundle(tmp_path / "b", members_of(tmp_path, **fault)))
    assert not list(tmp_path.glob("home/sources/*"))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda data: data["wheels"][0].update(file="../x.whl"), "`wheels.0.file`"),
        (lambda data: data["source"].update(tree="--output=x"), "`source.tree`"),
        (lambda data: data["source"].update(tree=None), "a source has no tree"),
        (lambda data: data["smoke"].update(data={"a/../../x": {"text": ""}}), "`smoke.data."),
        (lambda data: data["recipe"]["plan"].update(pinned_repositories=["../x"]), "outside its folder"),
        (lambda data: data.update(identity="../x"), "`identity`"),
        (lambda data: data["recipe"].update(smoke_script={"base64": "x"}), "cannot be decoded"),
        (lambda data: data.update(format=4), "has format 4"),
        (dict.clear, "`identity`"),
    ],
)
def test_a_hostile_manifest_is_refused(tmp_path, refusal, change, expected):
    data = json.loads(manifest_of(write_wheel(tmp_path, {})).text())
    change(data)
    (tmp_path / "m.json").write_text(json.dumps(data), encoding="utf-16")  # as PowerShell saves it
    assert expected in refusal(tmp_path / "m.json")


def test_any_changed_byte_is_refused_or_harmless(tmp_path):
    members = {"manifest.json": b"{}", "fetched.tar": b"content"}
    whole = write_bundle(tmp_path / "b", members).read_bytes()

    @settings(max_examples=300, suppress_health_check=list(HealthCheck))
    @given(st.integers(0, len(whole) - 1), st.integers(1, 255))
    def check(offset, flip):
        (tmp_path / "b").write_bytes(whole[:offset] + bytes([whole[offset] ^ flip]) + whole[offset + 1 :])
        with suppress(InputError), reading_bundle(tmp_path / "b") as reader:
            reader.check(Reporter())
            assert {name: reader.read(name, 100) for name in members} == members

    check()


def tar_of(*members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, kind in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, "/cache" * (kind != tarfile.REGTYPE)
            archive.addfile(member)
    return io.BytesIO(content.getvalue())


@pytest.mark.parametrize(
    "members",
    [
        [("downloads/../../cache/x", tarfile.REGTYPE)],
        [("/downloads/x", tarfile.REGTYPE)],
        [("src/BUILD", tarfile.REGTYPE)],
        [("bazel/action_cache/x", tarfile.REGTYPE)],
        [("downloads", tarfile.SYMTYPE)],
        [("downloads/link", tarfile.SYMTYPE), ("downloads/./link/x", tarfile.REGTYPE)],
        [("downloads/link", tarfile.SYMTYPE), ("downloads/link", tarfile.REGTYPE)],
        [("downloads/x", tarfile.LNKTYPE)],
        [("downloads/x", tarfile.CHRTYPE)],
    ],
)
def test_bazels_downloads_stay_in_their_folders(members):
    sound = [("bazel/external/a/link", tarfile.SYMTYPE), ("downloads/file", tarfile.REGTYPE)]
    assert len(list(fetched_entries(tar_of(*sound)))) == 2
    with pytest.raises(tarfile.TarError):
        list(fetched_entries(tar_of(*members, *sound)))


def test_a_lock_needs_the_packages_of_its_own_profile():
    """A profile that takes clang from its base image locks no compiler."""

    ubuntu = recipe_of("rtx5090-tf-ubuntu")
    assert "toolchain" not in ubuntu.lock.environments
    check_packages(ubuntu)
    with pytest.raises(InputError, match="no `toolchain` packages"):
        check_packages(changed(recipe_of("rtx5090-tf"), lock=ubuntu.lock))
