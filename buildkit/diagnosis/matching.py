"""Finds the lines that each rule matches."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from buildkit.diagnosis.facts import Facts, holds
from buildkit.diagnosis.outline import Line
from buildkit.diagnosis.rulebook import Phase, Rule, rules

_MATCHES_PER_PATTERN = 200


@dataclass(frozen=True)
class RuleMatch:
    rule: Rule
    line: Line
    position: int
    column: int
    details: dict[str, str]


def findings(lines: Sequence[Line], phase: Phase, facts: Facts) -> list[RuleMatch]:
    """Returns the matches in `lines` of the rules for this phase and these facts, in the log's order."""
    distinct: dict[tuple[str, int | None], Line] = {}
    for line in lines:
        distinct.setdefault((line.text, line.error), line)
    lines = list(distinct.values())
    # One search of the joined text for each pattern is far quicker than one for each line, and
    # lower-casing it first keeps `re`'s fast path for literal prefixes, which IGNORECASE loses.
    original = "".join(f"\n{line.text}" for line in lines) + "\n"
    lowered = original.encode().lower().decode()
    starts = list(accumulate((len(line.text) + 1 for line in lines), initial=0))
    reports: dict[int | None, list[str]] = {}
    for line in lines:
        reports.setdefault(line.error, []).append(line.text.lower())
    found = []
    for rule in (rule for rule in rules() if rule.when in (None, phase) and holds(rule.given, facts)):
        applies: dict[int | None, bool] = {}
        for match in _matches(rule, lowered):
            position = bisect_right(starts, match.start()) - 1
            if position == len(lines) or lines[position].is_code:
                continue
            line = lines[position]
            if line.error not in applies:
                applies[line.error] = _applies(rule, lowered, reports[line.error])
            if applies[line.error]:
                details = {name: original[slice(*match.span(name))] for name in match.groupdict()}
                found.append(RuleMatch(rule, line, position, match.start() - starts[position], details))
    return sorted(found, key=lambda one: (one.position, one.rule.rank))


def _matches(rule: Rule, text: str) -> Iterator[re.Match[str]]:
    for source in rule.match:
        matches = list(_compiled(source).finditer(text))
        yield from matches[:_MATCHES_PER_PATTERN]
        yield from matches[_MATCHES_PER_PATTERN:][-_MATCHES_PER_PATTERN:]


@cache
def _compiled(source: str) -> re.Pattern[str]:
    # `^` would be tried at every character, where a literal line end is searched for.
    return re.compile("\n" + source[1:] if source.startswith("^") else source, re.MULTILINE)


def _applies(rule: Rule, run: str, report: list[str]) -> bool:
    if rule.needs and not re.search(rule.needs, run):
        return False
    return not (rule.unless and re.search(rule.unless, "\n".join(report)))
