"""Finds the line that ended a run, by its severity, and the lines that the reader needs with it."""

from itertools import takewhile

from buildkit.diagnosis.matching import RuleMatch
from buildkit.diagnosis.outline import BazelRun, Line
from buildkit.diagnosis.rulebook import marks
from buildkit.diagnosis.wording import shortened
from buildkit.errors import EvidenceLine

MOST_ERRORS = 20
_MOST_DETAIL = 12


def fatal_line(run: BazelRun, error: int | None = 1) -> Line | None:
    """Returns the line that says why `run` failed. In a build, that is within one of its errors."""
    loud = [line for line in run.lines if line.is_loud]
    order = [("exception", -1), ("failed", 0), ("logged_error", -1)]
    if run.phase == "building":
        loud = [line for line in loud if line.error == error] or loud
        order = [("compiler_error", 0), ("reason", 0), ("exception", -1), ("tool_error", 0), ("failed", 0)]
    for marker, index in order:
        if found := [line for line in loud if marks(marker, line.text)]:
            return found[index]
    return None


def last_report(run: BazelRun) -> list[Line]:
    """Returns a program's lines from its last exception on, with the tracebacks that lead to it."""
    fatal = fatal_line(run)
    if not (fatal and run.phase == "running" and marks("exception", fatal.text)):
        return []
    start = index = run.lines.index(fatal)
    is_chained = True
    while (index := index - 1) >= 0:
        text = run.lines[index].text
        if marks("exception", text) and not is_chained and start < run.lines.index(fatal):
            break
        if is_chained and (marks("traceback", text) or marks("exception", text)):
            start, is_chained = index, not marks("traceback", text)
        is_chained = is_chained or marks("chained", text)
    return run.lines[start:]


def compiler_errors(run: BazelRun) -> list[Line]:
    """Returns each error of a compiler or linker once, however many files met it."""
    found = (line for line in run.lines if line.is_loud and marks("compiler_error", line.text))
    return list({line.text: line for line in reversed(list(found))}.values())[::-1]


def evidence(run: BazelRun, fatal: Line | None, finding: RuleMatch | None) -> tuple[EvidenceLine, ...]:
    """Returns, in the log's order: the failed step, the line that matched, and the reason with its detail."""
    matched, column = (finding.line, finding.column) if finding else (None, 0)
    shown = {matched, fatal}
    if fatal:
        report = [line for line in run.lines if line.error and line.error == fatal.error]
        if report and run.phase == "building" and not marks("traceback", report[0].text):
            shown.add(report[0])
        if marks("exception", fatal.text) or marks("reason", fatal.text):
            shown.update(_own_frame(run, fatal), _detail(run, fatal))
        elif not matched and report[:1] == [fatal]:
            shown.update(report[-3:])  # an action that says why in words of its own does so last
    if run.phase == "building":
        shown.update(compiler_errors(run)[:MOST_ERRORS])
    quoted = (
        EvidenceLine(line.number, shortened(line.text, column if line == matched else 0))
        for line in run.lines
        if line in shown
    )
    return tuple(dict.fromkeys(quoted))


def _own_frame(run: BazelRun, exception: Line) -> list[Line]:
    """Returns the traceback's last place in the user's own script, with its code."""
    above = run.lines[: run.lines.index(exception)]
    for index in takewhile(lambda i: not marks("traceback", above[i].text), reversed(range(len(above)))):
        if marks("own_frame", above[index].text):
            return [above[index], *(line for line in above[index + 1 : index + 2] if line.is_code)]
    return []


def _detail(run: BazelRun, first: Line) -> list[Line]:
    """Returns the lines that go on with the message of `first`, such as an assertion's values."""
    below = run.lines[run.lines.index(first) + 1 :][:_MOST_DETAIL]
    return list(takewhile(lambda line: not marks("new_message", line.text), below)) or (
        below[:1] if first.text.endswith("command failed") else []
    )
