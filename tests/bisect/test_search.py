"""The search itself, on real git histories, with a judge that reads files instead of building."""

import pytest

from buildkit.bisect.ends import Range, find_ends
from buildkit.bisect.search import first_bad
from buildkit.context import Context
from buildkit.context.home import Home
from buildkit.errors import InputError
from buildkit.profile.load import load_profile
from buildkit.source.remote import Remote
from tests.nightly.indexes import entry, history
from tests.support.projects import commit, git, write_profile


class Line:
    """A remote whose commits each add empty files, and the store that it is fetched into."""

    def __init__(self, folder, name):
        self.folder = folder / name
        self.context = Context(Home(folder / "home"))
        self.remote = Remote(self.context, str(self.folder))
        self.start = commit(self.folder, {name: ""})

    def add(self, *files, remove=()):
        for name in remove:
            (self.folder / name).unlink()
        return commit(self.folder, dict.fromkeys(files, ""))

    def many(self, count, name="n"):
        return [self.add(f"{name}{number}") for number in range(count)]

    def branch(self, name, at="HEAD"):
        git(self.folder, "checkout", "--quiet", "-B", name, at)

    def merge(self, branch, into="main"):
        git(self.folder, "checkout", "--quiet", into)
        git(self.folder, "merge", "--quiet", "--no-ff", "--no-edit", branch)
        return git(self.folder, "rev-parse", "HEAD")

    def files_at(self, commit):
        return set(git(self.folder, "ls-tree", "--name-only", commit).split())


def search(lines, verdict, good=None):
    """Returns the suspects, and the files of each state that was judged."""
    good = good or {name: line.start for name, line in lines.items()}
    bad = {name: line.remote.commit_with_history("main") for name, line in lines.items()}
    asked = []

    def judge(state, _left):
        asked.append(set().union(*(lines[name].files_at(at) for name, at in state.items())))
        return verdict(asked[-1])

    return first_bad({name: line.remote.store for name, line in lines.items()}, good, bad, judge), asked


def bug(files):
    return "skip" if "other" in files else "bad" if "bug" in files else "good"


@pytest.fixture
def source(tmp_path):
    return Line(tmp_path, "source")


@pytest.mark.slow
def test_any_commit_of_a_line_is_found_in_few_steps_and_always_by_the_same_ones(source):
    commits = source.many(16)
    source.remote.commit_of("main")  # as a build leaves the store: shallow
    for number in (0, 1, 7, 14, 15):
        runs = [
            search({"source": source}, lambda f, n=number: "bad" if f"n{n}" in f else "good") for _ in "ab"
        ]
        (found,), asked = runs[0]
        assert (found.commit, found.merged_by) == (commits[number], None)
        assert len(asked) == 4 and runs[0] == runs[1]


@pytest.mark.slow
def test_the_main_line_is_searched_first_and_then_the_merge_that_broke_it(source):
    source.branch("harmless")
    source.add("other"), source.add(remove=["other"])
    source.merge("harmless")
    source.branch("feature")
    source.many(3, "before")
    source.branch("inner")
    planted = source.add("bug")
    source.add("after")
    source.merge("inner", into="feature")
    source.branch("main", "main")
    source.many(4)
    merge = source.merge("feature")
    source.many(3, "later")
    (found,), asked = search({"source": source}, bug)
    assert (found.commit, found.merged_by) == (planted, merge)
    assert not any("other" in files for files in asked)


def test_two_good_sides_that_fail_together_blame_the_merge(source):
    source.branch("feature")
    source.add("left"), source.add("more")
    source.branch("main", "main")
    source.add("right")
    merge = source.merge("feature")
    source.many(2)
    (found,), _ = search({"source": source}, lambda f: "bad" if {"left", "right"} <= f else "good")
    assert (found.commit, found.merged_by) == (merge, None)


@pytest.mark.slow
def test_commits_that_fail_otherwise_are_stepped_over(source):
    source.many(2)
    source.add("other"), source.many(6, "broken"), source.add(remove=["other"])
    planted = source.add("bug")
    source.many(2, "later")
    (found,), asked = search({"source": source}, bug)
    assert found.commit == planted and any("other" in files for files in asked)


def test_a_culprit_among_skipped_commits_gives_them_all(source):
    source.many(3)
    hidden = [source.add("other"), source.add("bug"), source.add(remove=["other"])]
    source.many(3, "later")
    found, _ = search({"source": source}, bug)
    assert [suspect.commit for suspect in found] == hidden


@pytest.mark.slow
@pytest.mark.parametrize("guilty", ["source", "pins.xla"])
def test_a_source_and_its_pin_are_searched_together_in_order_of_time(tmp_path, monkeypatch, guilty):
    lines = {name: Line(tmp_path, name) for name in ("source", "pins.xla")}
    for day in range(8):
        for hour, name in enumerate(("pins.xla", "source")):
            monkeypatch.setenv("GIT_COMMITTER_DATE", f"2030-01-0{day + 1}T0{hour}:00:00Z")
            made = lines[name].add(f"{name}{day}", *(["bug"] if (name, day) == (guilty, 5) else []))
            if (name, day) == (guilty, 5):
                planted = made

    def verdict(files):
        in_step = all(f"pins.xla{day}" in files for day in range(8) if f"source{day}" in files)
        return bug(files) if in_step else "skip"

    (found,), asked = search(lines, verdict)
    assert (found.part, found.commit) == (guilty, planted)
    assert len(asked) == 4


def test_a_rewritten_branch_is_searched_from_where_it_parted(source):
    base = source.add("base")
    good = source.add("fix")
    source.remote.commit_with_history(good)
    source.branch("main", base)
    first = source.add("bug")
    source.many(3)
    (found,), _ = search({"source": source}, bug, {"source": good})
    assert (found.commit, found.rewinds) == (first, False)
    (found,), _ = search({"source": source}, lambda f: "good" if "fix" in f else "bad", {"source": good})
    assert (found.commit, found.rewinds) == (base, True)


def test_ends_in_the_wrong_order_or_of_two_histories_are_refused(source):
    source.branch("ahead")
    ahead = source.add("more")
    git(source.folder, "checkout", "--quiet", "--orphan", "stranger")
    stranger = source.add("strange")
    for good, complaint in ((ahead, "comes before the good one"), (stranger, "not on the main line")):
        source.remote.commit_with_history(good)
        with pytest.raises(InputError, match=complaint):
            search({"source": source}, bug, {"source": good})


def test_the_ends_come_from_the_nights_unless_they_are_given(tmp_path, source):
    pin = Line(tmp_path, "xla")
    ours, theirs = [source.start, *source.many(2)], [pin.start, *pin.many(2)]
    keys = {"source": {"git": "source", "ref": ours[0], "track": "main"}}
    keys["pins"] = {"xla": {"git": "xla", "ref": theirs[0], "track": "main"}}
    loaded = load_profile(str(write_profile(tmp_path / "demo.yaml", **keys)))

    def state(our, their):
        return {"source": ours[our], "pins.xla": theirs[their]}

    def ends(nights, **asked):
        found = find_ends(source.context, loaded, nights, Range(**asked))
        return found.good, found.bad

    nights = history(entry(1, commits=state(0, 0)), entry(2, "failed", commits=state(1, 1)))
    assert ends(nights) == (state(0, 0), state(1, 1))
    assert ends(nights, pin="xla") == (state(1, 0), state(1, 1))
    assert ends(nights, bad="main") == (state(0, 1), state(2, 1))
    assert ends(nights, pin="xla", good=theirs[1][:8], bad="main") == (state(0, 1), state(0, 2))
    assert ends(history(), good=ours[1]) == (state(1, 0), state(2, 0))
    for asked, complaint in [
        ({}, "No night of demo"),
        ({"good": "main"}, "the same commits"),
        ({"good": "main~2"}, "not a branch, a tag or a commit"),
        ({"good": "absent"}, "no commit, tag or branch `absent`"),
        ({"good": "main", "pin": "llvm"}, "no `pins.llvm.git`"),
        ({"good": "main", "upstream": True}, "no `source.merge`"),
    ]:
        with pytest.raises(InputError, match=complaint):
            ends(history(), **asked)
