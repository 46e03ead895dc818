"""Following branches and merging on trial, with real git and no build."""

import pytest

from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.errors import InputError, MergeError
from buildkit.nightly.revisions import Follower, held_at, inputs_key
from buildkit.profile.load import load_profile
from buildkit.runner.resolve import resolve
from buildkit.source.assemble import fetch_inputs
from tests.nightly.upstream import fork, start_project
from tests.support.projects import commit, git, write_profile

FORKED = {"git": "fork", "track": "main", "merge": "remote#main"}


@pytest.fixture
def context(tmp_path):
    return Context(Home(tmp_path / "home"))


def load(folder, *settings):
    return load_profile(str(folder / "demo.yaml"), settings)


def tonight(context, loaded):
    return resolve(held_at(loaded, Follower().newest(context, loaded)), context)


def test_a_night_follows_branches_and_a_plain_build_stays_where_it_was(tmp_path, context):
    pins = {"moving": {"git": "dep", "ref": "main", "track": "main"}, "still": {"git": "dep", "ref": "old"}}
    first = start_project(tmp_path, pins=pins), commit(tmp_path / "dep", {"BUILD": ""})
    git(tmp_path / "dep", "branch", "old")
    loaded = load(tmp_path)

    def commits(recipe):
        inputs = fetch_inputs(context, recipe)
        return inputs.main.commit, inputs.pins["moving"].commit, inputs.pins["still"].commit

    assert commits(resolve(loaded, context)) == (*first, first[1])
    second = commit(tmp_path / "remote", {"new": ""}), commit(tmp_path / "dep", {"new": ""})
    git(tmp_path / "dep", "branch", "--force", "old")
    assert commits(tonight(context, loaded)) == (*second, first[1])
    assert commits(resolve(loaded, context)) == (*first, first[1])


def test_all_builds_of_a_night_get_the_same_commit(tmp_path, context):
    first, follower = start_project(tmp_path), Follower()
    follower.newest(context, load(tmp_path))
    commit(tmp_path / "remote")
    assert follower.newest(context, load(tmp_path, "python=3.11")) == {"source": first}


@pytest.mark.slow
def test_what_counts_as_having_moved(tmp_path, context):
    start_project(tmp_path, patches=["fix.patch"], pins={"dep": {"git": "dep", "track": "main"}})
    commit(tmp_path / "dep", {"BUILD": ""})
    patch = "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+{}\n"
    (tmp_path / "fix.patch").write_text(patch.format(1))

    def key(*settings):
        return inputs_key(context, tonight(context, load(tmp_path, *settings)))

    keys = [key()]
    commit(tmp_path / "remote", message="Changes no file")
    assert key("description=Another", "resources.jobs=1") == keys[0]
    keys.append(key("bazel.flags=--copt=-O1"))
    (tmp_path / "fix.patch").write_text(patch.format(2))
    keys.append(key())
    for remote in ("dep", "remote"):
        commit(tmp_path / remote, {"more": ""})
        keys.append(key())
    assert len(set(keys)) == 5


@pytest.mark.slow
def test_a_trial_merge_is_the_same_commit_in_any_home_and_on_any_day(tmp_path, context, monkeypatch):
    start_project(tmp_path, {"old.txt": "a\nb\nc\nd\n"}, source=FORKED)
    ours = commit(fork(tmp_path, "fork"), {"old.txt": "a\nb\nc\nours\n"})
    git(tmp_path / "remote", "mv", "old.txt", "new.txt")
    theirs = commit(tmp_path / "remote")
    loaded = load(tmp_path)
    assert fetch_inputs(context, resolve(loaded, context)).main.commit == ours

    merged = fetch_inputs(context, tonight(context, loaded)).main
    assert merged.tree.read_text("new.txt").endswith("ours\n")
    parents = merged.tree.store.id_from("cat-file", "commit", merged.commit)
    assert f"parent {ours}\nparent {theirs}\n" in parents
    assert git(tmp_path / "fork", "rev-parse", "HEAD") == ours

    commit(tmp_path / "remote", {"later": ""})
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2001-01-01T00:00:00")
    elsewhere = Context(Home(tmp_path / "elsewhere"))
    by_hand = load(tmp_path, f"source.ref={ours}", f"source.merge={tmp_path / 'remote'}#{theirs}")
    assert fetch_inputs(elsewhere, resolve(by_hand, elsewhere)).main.commit == merged.commit


def test_a_conflict_names_its_files(tmp_path, context):
    start_project(tmp_path, source=FORKED)
    commit(fork(tmp_path, "fork"), {"code.py": "ours", "é b.txt": "ours", "mine": ""})
    commit(tmp_path / "remote", {"code.py": "theirs", "é b.txt": "theirs"})
    with pytest.raises(MergeError, match=r"conflicts in code\.py, é b\.txt\.$"):
        tonight(context, load(tmp_path))


def test_a_branch_of_the_same_remote_merges_and_an_unrelated_one_does_not(tmp_path, context):
    start_project(tmp_path, source={"git": "remote", "track": "main", "merge": "next"})
    git(tmp_path / "remote", "checkout", "--quiet", "-b", "next")
    ahead = commit(tmp_path / "remote", {"more": ""})
    assert tonight(context, load(tmp_path)).lock.source.commit == ahead
    commit(tmp_path / "stranger", {"other": ""})
    with pytest.raises(MergeError, match="no history in common"):
        tonight(context, load(tmp_path, f"source.merge={tmp_path / 'stranger'}#main"))
    with pytest.raises(InputError, match="no commit, tag or branch `absent`"):
        tonight(context, load(tmp_path, "source.merge=absent"))


@pytest.mark.parametrize("merge", ["https://example.com/repo", "remote#", "#main", "two words", "-x"])
def test_a_merge_that_names_no_branch_is_refused(tmp_path, merge):
    write_profile(tmp_path / "demo.yaml", source=FORKED | {"merge": merge})
    with pytest.raises(InputError, match="URL#BRANCH"):
        load(tmp_path)
