import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.errors import InputError, PatchError
from buildkit.profile.patchset import Blob, PatchSet
from buildkit.source.diffs import split_diffs
from buildkit.source.folder import import_folder
from buildkit.source.patching import apply_set
from buildkit.source.tree import EMPTY_TREE, Tree
from tests.source.trees import contents, executables
from tests.support.projects import commit, git, write_files

OLD = "".join(f"line {number}\n" for number in range(1, 21))
NEW = OLD.replace("line 2\n", "two\n").replace("line 18\n", "eighteen\n")
PATCH = """\
--- a/dir/file.h
+++ b/dir/file.h
@@ -1,3 +1,3 @@
 line 1
-line 2
+two
 line 3
@@ -17,3 +17,3 @@
 line 17
-line 18
+eighteen
 line 19
"""
AS_BYTES = PATCH.encode()


@pytest.fixture
def patched(context, tmp_path):
    def patched(source, patch=AS_BYTES, **keys):
        tree = import_folder(context, write_files(tmp_path / "src", source))
        tree, results = apply_set(
            tree, PatchSet(name="fix", why="", patches={"a.patch": Blob.of(patch)}, **keys)
        )
        return contents(tree), [result.absorbed for result in results]

    return patched


@pytest.mark.parametrize(
    "saved",
    [
        PATCH.encode(),
        PATCH.rstrip().encode(),
        PATCH.replace("\n", "\r\n").encode(),
        PATCH.encode("utf-8-sig"),
        PATCH.replace("\n", "\r\n").encode("utf-16"),
        f"Subject: Fix it\n\nWhy.\n---\n{PATCH}-- \n2.39.5\n".encode(),
    ],
    ids=["plain", "no-last-line-end", "crlf", "bom", "powershell", "mail"],
)
def test_a_patch_applies_however_it_was_saved(patched, saved):
    assert patched({"dir/file.h": OLD}, saved) == ({"dir/file.h": NEW.encode()}, [False])


def test_a_patch_that_upstream_has_is_skipped(patched):
    assert patched({"dir/file.h": NEW}) == ({"dir/file.h": NEW.encode()}, [True])


def test_a_sets_files_are_added(patched):
    files, _ = patched({"dir/file.h": OLD, "BUILD": "old"}, files={"BUILD": Blob(text="new")})
    assert files == {"dir/file.h": NEW.encode(), "BUILD": b"new"}


def test_a_miss_names_the_file_the_hunk_and_the_versions(patched):
    with pytest.raises(PatchError) as miss:
        patched({"dir/file.h": OLD.replace("line 18", "moved on")}, versions="<2.20")
    assert (
        "fix/a.patch does not apply: hunk 2 (@@ -17,3 +17,3 @@) does not match dir/file.h"
        in miss.value.message
    )
    assert "<2.20" in miss.value.fix


def test_a_missing_file_is_named(patched):
    with pytest.raises(PatchError, match=r"dir/file\.h: no such file in the source"):
        patched({"other": ""})


@pytest.mark.parametrize("patch", [b"", b"<html>Sign in</html>", b"\xff\x00\xfe", PATCH[:60].encode()])
def test_what_is_no_patch_is_refused(patched, patch):
    with pytest.raises(PatchError, match=r"fix/a\.patch"):
        patched({"dir/file.h": OLD}, patch)


def test_a_patch_cannot_reach_outside_the_tree(patched, tmp_path):
    with pytest.raises(PatchError):
        patched({"a": ""}, b"--- /dev/null\n+++ b/../escaped\n@@ -0,0 +1 @@\n+x\n")
    assert not list(tmp_path.rglob("escaped"))


def test_added_files_replace_what_is_there_and_leave_the_rest(context, tmp_path):
    old = import_folder(context, write_files(tmp_path / "src", {"a/kept": "1", "a/replaced": "1", "b": "1"}))
    files = {"a/replaced": Blob(text="2"), 'b/é "q"\n': Blob.of(b"\xff\n", executable=True)}
    new = old.with_files(files | {".git/config": Blob(text="")})
    assert contents(new) == {"a/kept": b"1", "a/replaced": b"2", 'b/é "q"\n': b"\xff\n"}
    assert executables(new) == {'b/é "q"\n'}
    assert contents(Tree(old.store, EMPTY_TREE).with_files({"only": Blob(text="")})) == {"only": b""}
    with pytest.raises(InputError, match="outside"):
        old.with_files({"a/../../x": Blob(text="")})


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_an_8_bit_patch_is_never_transcoded(patched, line_end):
    added = "Привет".encode("cp1251")
    patch = b"--- a/a\n+++ b/a\n@@ -1 +1,2 @@\n first\n+%s\n" % added
    assert patched({"a": "first\n"}, patch.replace(b"\n", line_end))[0] == {"a": b"first\n%s\n" % added}


def diff(old, new, body="@@ -1 +1 @@\n-one\n+two\n"):
    return f"--- {old}\n+++ {new}\n{body}".encode()


ADDS = "@@ -0,0 +1 @@\n+new\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("src/f.orig\t2026-01-02 03:04:05 UTC", "src/f"),
        ("src/f", "src/f"),
        ("./src/f", "./src/f"),
        ("demo-1.0.orig/src/f", "demo-1.0/src/f"),
        ("demo/src/f.orig", "demo/src/f"),
    ],
)
def test_the_names_of_a_patch_are_read_with_or_without_a_leading_folder(patched, old, new):
    assert patched({"src/f": "one\n"}, diff(old, new))[0] == {"src/f": b"two\n"}


@pytest.mark.parametrize("patch", [diff("src/f", "src/f"), diff("/dev/null", "src/g", ADDS)])
def test_where_both_readings_apply_the_user_is_asked(patched, patch):
    source = {"src/f": "one\n", "f": "one\n"}
    with pytest.raises(PatchError, match="could be that or") as asked:
        patched(source, patch)
    assert "`strip: 0`" in asked.value.fix
    changed = [
        patched(source, patch, strip=strip)[0].items() - {("f", b"one\n"), ("src/f", b"one\n")}
        for strip in (0, 1)
    ]
    assert [name.startswith("src/") for ((name, _),) in changed] == [True, False]


def test_a_refusal_names_the_strip_that_would_work(patched):
    with pytest.raises(PatchError) as miss:
        patched({"f": "one\n"}, diff("x/y/f", "z/y/f"))
    assert "`strip: 2`" in miss.value.fix


@pytest.mark.parametrize("fuzz", [1, 2])
def test_fuzz_is_asked_for_and_gives_what_gnu_patch_gives(patched, tmp_path, fuzz):
    lines = [f" line {number}\n" for number in range(5, 11)]
    lines[6 - fuzz] = " spelt differently\n"
    patch = diff("a/f", "b/f", "".join(["@@ -5,6 +5,7 @@\n", *lines[:3], "+added\n", *lines[3:]]))
    with pytest.raises(PatchError) as miss:
        patched({"f": OLD}, patch, fuzz=fuzz - 1)
    assert f"with fuzz {fuzz}" in miss.value.fix
    ours = patched({"f": OLD}, patch, fuzz=fuzz)[0]["f"]
    subprocess.run(["patch", "-p1", f"--fuzz={fuzz}"], cwd=tmp_path / "src", input=patch, check=True)
    assert ours == (tmp_path / "src/f").read_bytes() != OLD.encode()


def test_a_patch_without_context_goes_to_its_line(patched):
    patch = diff("a/f", "b/f", "@@ -1,0 +2 @@\n+between\n")
    assert patched({"f": "one\ntwo\n"}, patch)[0] == {"f": b"one\nbetween\ntwo\n"}


def test_line_ends_are_the_authors(patched):
    adds = diff("/dev/null", "b/run.sh", ADDS)
    assert patched({"f": ""}, adds.replace(b"\n", b"\r\n"))[0]["run.sh"] == b"new\n"
    assert patched({"f": ""}, adds.replace(b"+new", b"+new\r"))[0]["run.sh"] == b"new\r\n"
    assert patched({"f": b"one\r\n"}, diff("a/f", "b/f").replace(b"\n", b"\r\n"))[0]["f"] == b"two\r\n"


@pytest.mark.parametrize(
    ("patch", "said"),
    [
        (diff("a/typo", "/dev/null", "@@ -1 +0,0 @@\n-one\n"), "no such file"),
        (diff("a/f", "b/f") + b"+three\n", r"no hunk holds the change `\+three`"),
        (diff("a/f", "b/f") + b"Binary files a/x and b/x differ\n", "no hunk holds the change `Binary"),
        (diff("a/f", "b/f", "@@ -1,2 +1,2 @@\n\xa0zero\n-one\n+two\n"), "no-break spaces"),
    ],
)
def test_a_change_that_would_be_lost_is_refused(patched, patch, said):
    with pytest.raises(PatchError, match=said):
        patched({"f": "one\n"}, patch)


STEPS = st.lists(
    st.tuples(st.sampled_from(["edit", "rename", "add", "delete"]), st.integers(0, 5)), min_size=2, max_size=4
)
FORMS = {
    "mails": ["format-patch", "--stdout", "-M"],
    "mails without prefixes": ["format-patch", "--stdout", "-M", "--no-prefix"],
    "log": ["log", "--patch", "--reverse", "-M"],
    "coloured log": ["log", "--patch", "--reverse", "-M", "--color=always"],
}


@pytest.mark.slow
@settings(max_examples=12)
@given(steps=STEPS, form=st.sampled_from(list(FORMS)), taken=st.integers(0, 4))
@example(steps=[("edit", 0), ("rename", 0)], form="mails", taken=0)
@example(steps=[("edit", 0), ("edit", 0), ("rename", 0)], form="mails", taken=2)
def test_a_series_gives_the_tree_of_its_last_commit(tmp_path_factory, steps, form, taken):
    top = tmp_path_factory.mktemp("series")
    folder, context = top / "src", Context(Home(top / "home"))
    first, trees = commit(folder, {f"f{n}": OLD.replace("line", f"f{n}") for n in range(5)}), []
    for number, (step, choice) in enumerate(steps):
        trees.append(import_folder(context, folder))
        files = sorted(folder.glob("f*"))
        file = files[choice % len(files)]
        if step == "rename":
            file.rename(f"{file}x")
        elif step == "delete":
            file.unlink()
        else:
            file = file if step == "edit" else folder / f"fnew{number}"
            file.write_text(
                f"step {number}\n" + (file.read_text().partition("\n")[2] if file.exists() else "")
            )
        commit(folder)
    series = PatchSet(
        name="s", why="", patches={"s.patch": Blob(text=git(folder, *FORMS[form], f"{first}..") + "\n")}
    )
    # That upstream has deleted a file cannot be told from a wrong name.
    taken = taken if taken < len(steps) and all(step == "edit" for step, _ in steps[:taken]) else 0
    assert apply_set(trees[taken], series)[0].id == git(folder, "rev-parse", "HEAD^{tree}")


def test_diffs_that_were_only_put_one_after_another_apply_in_turn(patched):
    rename = b"diff --git a/f b/g\nsimilarity index 100%\nrename from f\nrename to g\n"
    assert patched({"f": "one\n"}, b"diff --git a/f b/f\n" + diff("a/f", "b/f") + rename)[0] == {
        "g": b"two\n"
    }


@given(
    st.lists(
        st.sampled_from([*PATCH.splitlines(True), "diff --git a/x b/y\n", "rename from dir/file.h\n", "\n"])
    )
)
def test_splitting_keeps_the_order_of_lines_and_every_file(lines):
    text = "".join(lines).encode()
    diffs = split_diffs(text)
    assert b"".join(diff.text for diff in diffs) in text
    assert sum(len(diff.names) for diff in diffs) >= lines.count("diff --git a/x b/y\n")
