"""Finds the first bad commit with git's bisection. It builds nothing: a `judge` says what each state is.

When several parts have moved, their first-parent histories are laid end to end in order of time, so each
step changes one part, and a source meets only pins of its own day. The guilty step, if it is a merge, is
then searched from inside. The same verdicts always lead to the same questions.
"""

import heapq
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Literal

from buildkit.errors import InputError
from buildkit.nightly.revisions import Commits
from buildkit.source.store import Store

Verdict = Literal["good", "bad", "skip"]
Judge = Callable[[Commits, int], Verdict]
"""Is also told how many commits may still be the first bad one."""


@dataclass(frozen=True)
class Suspect:
    part: str
    commit: str
    state: Commits
    """Every part's commit, this one included."""
    merged_by: str | None = None
    rewinds: bool = False
    """It is no new commit, but the one that a rewritten branch started from again."""


def first_bad(stores: Mapping[str, Store], good: Commits, bad: Commits, judge: Judge) -> list[Suspect]:
    """Returns the first bad commit, or those among which skips hide it. `stores` has each moved part."""
    with ExitStack() as stack:
        histories = {part: stack.enter_context(store.borrower()) for part, store in stores.items()}
        steps = list(_timeline(histories, good, bad))
        scratch = histories[steps[0].part]
        start, *chain = _stand_ins(scratch, len(steps) + 1)
        step_of = dict(zip(chain, steps, strict=True))
        found = _bisect(scratch, start, chain[-1], lambda link, left: judge(step_of[link].state, left))
        suspects = [step_of[link] for link in found]
        if len(suspects) > 1 or suspects[0].rewinds:
            return suspects
        return _inside(histories[suspects[0].part], suspects[0], judge)


def _timeline(histories: Mapping[str, Store], good: Commits, bad: Commits) -> Iterator[Suspect]:
    lines = [_first_parents(history, part, good[part], bad[part]) for part, history in histories.items()]
    state = dict(good)
    for _, part, commit, rewinds in heapq.merge(*lines, key=lambda step: step[0]):
        state = state | {part: commit}
        yield Suspect(part, commit, state, rewinds=rewinds)


def _first_parents(history: Store, part: str, good: str, bad: str) -> list[tuple[int, str, str, bool]]:
    listed = history.id_from("rev-list", "--first-parent", "--reverse", "--timestamp", bad, f"^{good}")
    steps = [(int(time), part, commit, False) for time, commit in map(str.split, listed.splitlines())]
    if not steps:
        raise InputError(
            f"In {part}, the bad commit {bad[:12]} comes before the good one, {good[:12]}.",
            "Give an earlier --good, or swap the two.",
        )
    base = history.find(f"{steps[0][2]}^1")
    if base is None:
        raise InputError(
            f"In {part}, {good[:12]} is not on the main line that leads to {bad[:12]}.",
            "Give a --good commit from the same history.",
        )
    return steps if base == good else [(steps[0][0], part, base, True), *steps]


def _stand_ins(scratch: Store, count: int) -> list[str]:
    """Makes a line of empty commits, oldest first: git bisects one history, and the steps span several."""
    commit = "commit refs/heads/steps\ncommitter buildkit <buildkit@localhost> {} +0000\ndata 0\n\n"
    scratch.git("fast-import", "--quiet", stdin="".join(map(commit.format, range(1, count + 1))).encode())
    return scratch.id_from("rev-list", "--reverse", "refs/heads/steps").split()


def _inside(history: Store, step: Suspect, judge: Judge) -> list[Suspect]:
    first_parent, *merged = history.id_from("rev-parse", f"{step.commit}^@").split()
    if not merged:
        return [step]

    def at(commit: str) -> Suspect:
        merge = None if commit == step.commit else step.commit
        return Suspect(step.part, commit, {**step.state, step.part: commit}, merge)

    found = _bisect(history, first_parent, step.commit, lambda commit, left: judge(at(commit).state, left))
    return list(map(at, found))


def _bisect(history: Store, good: str, bad: str, judge: Callable[[str, int], Verdict]) -> list[str]:
    history.git("update-ref", "HEAD", bad)
    goods = [good]
    skipped: set[str] = set()
    command = ["start", "--no-checkout", bad, good, "--"]
    while True:
        left = history.id_from("rev-list", "--topo-order", "--reverse", bad, "--not", *goods).split()
        if skipped >= set(left) - {bad}:
            return left
        history.git("bisect", *command)
        commit = history.id_from("rev-parse", "BISECT_HEAD")
        verdict = judge(commit, len(left))
        command = [verdict, commit]
        if verdict == "good":
            goods.append(commit)
        elif verdict == "bad":
            bad = commit
        else:
            skipped.add(commit)
