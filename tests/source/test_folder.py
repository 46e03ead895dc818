import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.context.settings import Settings
from buildkit.errors import InputError
from buildkit.profile.model import Source
from buildkit.source.folder import import_folder
from buildkit.source.omissions import omissions, refuse_empty_submodules
from buildkit.util.files import remove
from tests.source.trees import contents, executables
from tests.support.projects import commit, git, write_files


@pytest.fixture
def src(tmp_path):
    (tmp_path / "src").mkdir()
    return tmp_path / "src"


def state_of(folder):
    return {path: path.lstat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


def test_uncommitted_edits_count_and_the_checkout_is_not_written_to(context, src):
    commit(src, {"kept": "old", "edited": "old", "deleted": "old"})
    write_files(src, {"edited": "new", "untracked": "new"})
    (src / "deleted").unlink()
    before = state_of(src)
    assert contents(import_folder(context, src)) == {"kept": b"old", "edited": b"new", "untracked": b"new"}
    assert state_of(src) == before


@pytest.mark.parametrize("in_git", [True, False])
def test_ignored_files_stay_out_unless_git_tracks_them(context, src, in_git):
    write_files(src, {"tracked.o": ""})
    if in_git:
        commit(src)
    write_files(src, {".gitignore": "*.o\n", "loose.o": "", "__pycache__/a.pyc": "", "a.py": ""})
    (src / "bazel-out").symlink_to("/nowhere")
    assert set(contents(import_folder(context, src))) == {".gitignore", "a.py"} | (
        {"tracked.o"} if in_git else set()
    )


def test_files_arrive_byte_for_byte_whatever_git_is_told(context, src, tmp_path, monkeypatch):
    config = "[core]\nautocrlf = true\nexcludesFile = {}\n[filter 'shout']\nclean = tr a-z A-Z\n"
    write_files(tmp_path, {".gitconfig": config.format(tmp_path / "ignore").replace("'", '"'), "ignore": "*"})
    monkeypatch.setenv("HOME", str(tmp_path))
    files = {
        ".gitattributes": b"* text=auto eol=lf ident filter=shout export-ignore\n",
        "crlf.txt": b"one\r\n$Id: kept $\r\n",
        'é "q"\n*.bin': bytes(range(256)),
        os.fsdecode(b"latin-\xe9"): b"",
    }
    write_files(src, files | {"run": b""})
    (src / "run").chmod(0o700)
    (src / "link").symlink_to("crlf.txt")
    (src / "dangling").symlink_to("/nowhere")
    tree = import_folder(context, src)
    assert contents(tree) == files | {"run": b"", "link": "crlf.txt", "dangling": "/nowhere"}
    assert executables(tree) >= {"run"} and "crlf.txt" not in executables(tree)


def test_a_submodule_is_included_with_its_edits(context, src, tmp_path):
    commit(write_files(tmp_path / "library", {"lib.h": "old"}))
    commit(src, {"main.cc": ""})
    git(src, "submodule", "add", str(tmp_path / "library"), "third_party/library")
    write_files(src, {"third_party/library/lib.h": "new"})
    assert contents(import_folder(context, src))["third_party/library/lib.h"] == b"new"


def test_only_what_changed_is_sent_again(context, src):
    write_files(src, {"same": "", "edited": "1", "gone/file": "", "becomes-a-folder": ""})
    old = import_folder(context, src)
    assert import_folder(context, src) == old
    (src / "gone/file").unlink()
    (src / "becomes-a-folder").unlink()
    write_files(src, {"edited": "2", "becomes-a-folder/file": ""})
    changes = import_folder(context, src).changes_since(old.id)
    assert {file.path for file in changes.written} == {"edited", "becomes-a-folder/file"}
    assert set(changes.removed) == {"gone", "gone/file", "becomes-a-folder"}


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(context, src):
    file = write_files(src, {"a": "1"}) / "a"
    status = file.stat()
    import_folder(context, src)
    file.write_text("2")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert contents(import_folder(context, src)) == {"a": b"2"}


def test_buildkits_own_outputs_are_no_edit(context, tmp_path):
    write_files(tmp_path, {"BUILD": "", "dist/a.whl": ""})
    assert set(contents(import_folder(context, tmp_path, [tmp_path / "dist"]))) == {"BUILD"}


def test_a_missing_folder_is_named(context, tmp_path):
    with pytest.raises(InputError, match=r"no folder .*absent"):
        import_folder(context, tmp_path / "absent")


NAMES = st.sampled_from(["a", "b", "a/a", "a/b.o", "b/a", "c.o"])
CHANGES = st.tuples(st.sampled_from(["write", "link", "remove", "chmod", "ignore", "commit"]), NAMES)


def change(src, verb, name, number):
    path = src / name
    if verb == "ignore":
        write_files(src, {".gitignore": name[-1] if number % 2 else "*.o"})
    elif verb == "commit":
        commit(src)
    elif verb == "chmod" and path.is_file():
        path.chmod(path.stat().st_mode ^ 0o100)
    elif verb != "chmod":
        if not path.parent.is_dir():
            remove(path.parent)
            path.parent.mkdir()
        remove(path)
        if verb == "write":
            path.write_text(str(number))
        elif verb == "link":
            path.symlink_to(f"nowhere-{number}")


@pytest.mark.slow
@settings(max_examples=30)
@given(st.lists(CHANGES, min_size=3, max_size=8))
def test_a_folder_that_was_read_before_gives_what_a_first_reading_would(tmp_path_factory, changes):
    top = tmp_path_factory.mktemp("changes")
    src, kept = write_files(top / "src", {"a/a": "", "b": ""}), Context(Home(top / "kept"))
    import_folder(kept, src)
    for number, (verb, name) in enumerate(changes):
        change(src, verb, name, number)
        assert import_folder(kept, src).id == import_folder(Context(Home(top / str(number))), src).id


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize("out", ["dist", "."])
def test_of_the_output_folder_only_buildkits_own_files_stay_out(context, src, in_git, out):
    write_files(src, {"dist/tracked.txt": ""})
    if in_git:
        commit(src, {"dist/vendored.whl": ""})
    own = (
        "a-1-py3-none-any.whl",
        "p.manifest.json",
        "p.cdx.json",
        "p.requirements.txt",
        "p.artifacts/lib.so",
    )
    write_files(src, {"dist/new.txt": ""} | {f"{out}/{name}": "" for name in own})
    kept = {"dist/tracked.txt", "dist/new.txt", *["dist/vendored.whl"] * in_git}
    assert contents(import_folder(context, src, [src / out])).keys() == kept


def test_only_bazels_own_links_stay_out(context, src, tmp_path):
    write_files(src, {"data/a": "", "bazel-rules/b": ""})
    (src / "bazel-rules/dir").symlink_to("../data")
    (src / "bazel-out").symlink_to(tmp_path)
    assert contents(import_folder(context, src)).keys() == {"data/a", "bazel-rules/b", "bazel-rules/dir"}


def test_lfs_pointers_and_empty_submodules_are_named(context, src):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1\n"
    commit(src, {"README": f"It starts with {pointer}", "full/a": ""})
    assert omissions(import_folder(context, src), "it") == []
    modules = '[submodule "x"]\npath = third party/x\n[submodule "y"]\npath = full\n'
    commit(src, {"m/.gitattributes": "*.bin filter=lfs", "m/weights.bin": pointer, ".gitmodules": modules})
    tree = import_folder(context, src)
    assert "content of m/weights.bin." in omissions(tree, "it")[0]
    with pytest.raises(InputError, match="submodule third party/x has no files"):
        refuse_empty_submodules(tree, Source(path=str(src)), "source")
    refuse_empty_submodules(tree, Source(path=str(src), unused_submodules=["third party/x"]), "source")


def test_no_secret_enters_a_tree(context, src):
    value = "0123456789abcdef"
    commit(src, {"token": "short\n", "copy": f"{value}\r\n", "code": ""})
    knowing = context.with_secrets({"A": "short", "B": value})
    assert import_folder(knowing, src, [Path(src, "token")]).names() == ["code"]
    Path(src, ".env").write_text(f"B={value}")
    with pytest.raises(InputError, match=r"\.env holds the secret B"):
        import_folder(knowing, src)


def test_an_unreadable_folder_is_refused():
    is_root = os.geteuid() == 0
    with tempfile.TemporaryDirectory() as top:  # which, unlike pytest's, another user can reach
        Path(top).chmod(0o777)
        source = write_files(Path(top, "src"), {"open/a": "", "closed/b": ""})
        (source / "closed").chmod(0)
        try:
            os.seteuid(65534 if is_root else os.geteuid())
            with pytest.raises(InputError, match=r"Cannot read the folder .*closed"):
                import_folder(Context(Home(Path(top, "home")), Settings()), source)
        finally:
            os.seteuid(os.getuid())
            (source / "closed").chmod(0o700)
