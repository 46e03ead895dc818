"""Chooses, among everything that the rules found, the one that explains the failure."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import BinaryIO

from buildkit.diagnosis.cleaning import clean_lines
from buildkit.diagnosis.decoding import NotTextError, text_blocks
from buildkit.diagnosis.defects import defects_of, defects_shown_by
from buildkit.diagnosis.evidence import MOST_ERRORS, compiler_errors, evidence, fatal_line, last_report
from buildkit.diagnosis.excerpts import select
from buildkit.diagnosis.facts import Facts, read_facts, with_hardware
from buildkit.diagnosis.matching import RuleMatch, findings
from buildkit.diagnosis.outline import BazelRun, Line, runs_since_last_success
from buildkit.diagnosis.rulebook import Rule, marks, rules
from buildkit.diagnosis.wording import filled, shortened, without_a_profile
from buildkit.errors import GUESS, Diagnosis, EvidenceLine

_EXAMINE = "Run `buildkit doctor --env PYTHON` to examine the Python that ran the program."
_ATTEMPTS_READ = 3
_DOWNLOAD_EFFECTS = ("missing-download", "network", "unknown")
_DOWNLOAD_WARNING = r"Download from (\S+) failed"


def diagnose(
    log: BinaryIO,
    *,
    exit_code: int | None = None,
    failure_codes: Sequence[str] = (),
    first_line: int = 1,
    profile: str = "PROFILE",
) -> Diagnosis:
    """Diagnoses `log`, which need not be seekable, from its current position to its end.

    `exit_code` is Bazel's. `failure_codes` are its build events', written like `crash.CRASH_OOM`.
    `first_line` is the number of the first line read, and `profile` goes into suggested commands.
    """
    if exit_code == 0:
        return _no_failure(None)
    try:
        lines = list(clean_lines(select(text_blocks(log), first_line)))
    except NotTextError:
        return _verdict(_rule_for_codes(exit_code, failure_codes) or _named("unknown.binary"), BazelRun(), {})
    runs = runs_since_last_success(lines)
    facts = read_facts("log", "\n".join(dict.fromkeys(line.text for line in lines)))
    facts |= {"profile": profile} if profile != "PROFILE" else {}
    run, finding = _deciding_run(runs, facts)
    failed = run.failed or exit_code is not None or bool(failure_codes)
    succeeded = runs[0].success is not None and len(runs) == 1 and not failed
    if succeeded and finding and not (finding.rule.in_warnings or finding.rule.category == "disk"):
        finding = None

    coded = _rule_for_codes(exit_code, failure_codes)
    if finding and not (coded and _code_knows_better(coded, finding.rule)):
        return _verdict(finding.rule, run, facts, finding)
    if coded:
        return _verdict(coded, run, facts)
    if succeeded:
        return _no_failure(runs[0].success)
    unrecognised = "unknown.program" if run.phase == "running" else "unknown.no-rule"
    return _verdict(_named(unrecognised if failed or fatal_line(run) else "unknown.no-verdict"), run, facts)


def _named(name: str) -> Rule:
    return next(rule for rule in rules() if rule.id == name)


def _deciding_run(runs: list[BazelRun], facts: Facts) -> tuple[BazelRun, RuleMatch | None]:
    """Returns the last failed attempt, with its finding. A wrapper's complaint after it is no attempt."""
    failed = [run for run in runs if run.failed] or runs[-1:]
    for run in reversed(failed[-_ATTEMPTS_READ:]):
        finding = _choose(findings(run.lines, run.phase, facts), run)
        if finding or (run.errors and run.ended):
            return run, finding
    return failed[-1], None


def _choose(found: list[RuleMatch], run: BazelRun) -> RuleMatch | None:
    """Returns the best match in the fatal error, or what explains it, or else one from elsewhere."""
    found = _without_harmless_downloads(found, run)
    loud = [finding for finding in found if not finding.line.is_warning]
    causes = [finding for finding in loud if finding.rule.strength == "cause"]
    symptoms = [finding for finding in loud if finding.rule.strength == "symptom"]
    # A full disk breaks things in any order, and often says so last.
    if full_disk := [finding for finding in causes if finding.rule.category == "disk"]:
        return _strongest(full_disk)
    report = set(last_report(run))
    if cause := _in_fatal_error(causes, report):
        return _explanation(cause, found) or cause
    symptom = _in_fatal_error(symptoms, report)
    if symptom and symptom.rule.category != "unknown":
        return _explanation(symptom, found) or symptom
    if report and not any(marks("about_gpu", line.text) and not marks("frame", line.text) for line in report):
        return symptom  # the program's own mistake, which no earlier complaint explains
    # A program that could not use its GPU may say so only in warnings. A build does not need one.
    warned = [] if run.is_bazel else [finding for finding in found if finding.rule.in_warnings]
    stray = _strongest(causes) or symptom or _strongest(symptoms) or _strongest(warned)
    stray = stray and (_explanation(stray, found) or stray)
    # Nothing ties a match outside the fatal error to it.
    is_apart = stray and not stray.line.error and (run.errors or (stray.line.is_warning and run.failed))
    return replace(stray, rule=replace(stray.rule, broad=True)) if stray and (report or is_apart) else stray


def _strongest(found: Iterable[RuleMatch]) -> RuleMatch | None:
    return min(
        found, key=lambda one: (one.rule.strength != "cause", one.rule.rank, one.position), default=None
    )


def _in_fatal_error(found: list[RuleMatch], report: set[Line]) -> RuleMatch | None:
    """Returns the strongest match in a program's last `report`, or without one in the first error."""
    if report:
        return _strongest(finding for finding in found if finding.line in report)
    first = next((finding.line.error for finding in found if finding.line.error), None)
    return _strongest(finding for finding in found if first and finding.line.error == first)


def _explanation(effect: RuleMatch, found: list[RuleMatch]) -> RuleMatch | None:
    """Returns the cause of `effect`, if found: pip, for one, reports a dead network as a missing version."""
    candidates = [
        finding
        for finding in found
        if finding.rule.category in effect.rule.explained_by and finding.rule.strength == "cause"
    ]
    loud = [
        finding for finding in candidates if not finding.line.is_warning and effect.rule.strength == "symptom"
    ]
    return _strongest(loud or (finding for finding in candidates if _warning_explains(finding, effect.rule)))


def _warning_explains(warning: RuleMatch, effect: Rule) -> bool:
    if not warning.line.is_warning:
        return False
    if warning.rule.in_warnings:
        return True
    url = _download_url(warning.line)
    if effect.strength == "symptom":
        return bool(url) or effect.category in _DOWNLOAD_EFFECTS
    # Once the origin has answered, it does not matter that a mirror could not be reached.
    return bool(url) and (warning.rule.category == "checksum" or "mirror" not in url)


def _without_harmless_downloads(found: list[RuleMatch], run: BazelRun) -> list[RuleMatch]:
    """Drops the findings about failed URLs that no error names, since Bazel went on to the next URL."""
    errors = "\n".join(line.text for line in run.lines if line.error and not line.is_warning)
    return [finding for finding in found if _download_url(finding.line) in errors]


def _download_url(line: Line) -> str:
    match = re.search(_DOWNLOAD_WARNING, line.text[:2000]) if line.is_warning else None
    return match[1] if match else ""


def _rule_for_codes(exit_code: int | None, failure_codes: Sequence[str]) -> Rule | None:
    def names_failure(rule: Rule) -> bool:
        return any(re.fullmatch(known, code) for known in rule.failure_codes for code in failure_codes)

    by_event = (rule for rule in rules() if names_failure(rule))
    by_exit = (rule for rule in rules() if exit_code in rule.exit_codes)
    return next(by_event, None) or next(by_exit, None)


def _code_knows_better(coded: Rule, matched: Rule) -> bool:
    if coded.category == "remote-cache" and matched.category == "network":
        return True  # the code says whose connection it was
    return matched.strength == "symptom" and coded.strength == "cause"


def _verdict(rule: Rule, run: BazelRun, facts: Facts, finding: RuleMatch | None = None) -> Diagnosis:
    fatal = fatal_line(run, finding.line.error or 1 if finding else 1)
    line = finding.line if finding else fatal
    facts = {**facts, run.phase: "yes", **read_facts("line", line.text[:2000] if line else "")}
    facts |= {"reason": fatal.text} if fatal else {}
    facts |= {name: value for name, value in finding.details.items() if value} if finding else {}
    facts = with_hardware(facts)
    is_certain = not rule.broad and rule.strength == "cause"
    is_at_run_time = run.phase == "running" or (rule.category == "driver" and not run.is_bazel)
    more = len(compiler_errors(run)) - MOST_ERRORS
    fix = [
        own := filled(rule.fix, facts),
        "" if "profile" in facts else without_a_profile(own),
        *(_known_defects(line.text, facts) if line and is_at_run_time else ()),
        _EXAMINE if is_at_run_time else "",
        f"The log has at least {more} more errors." if more > 0 else "",
        "" if is_certain else GUESS,
    ]
    # Only a build can be run again with fewer jobs.
    remedy = rule.remedy if run.phase == "building" or rule.remedy == "wait" else "none"
    return Diagnosis(
        category=rule.category,
        cause=filled(rule.cause, facts),
        fix=" ".join(filter(None, fix)),
        retry=remedy != "none",
        evidence=evidence(run, fatal, finding),
        rule=rule.id,
        remedy=remedy,
        certain=is_certain,
    )


def _known_defects(line: str, facts: Facts) -> Iterator[str]:
    """Yields a hint for each defect that shows as this line, unless the log names another release."""
    for defect in defects_shown_by(line):
        version = facts.get(f"{defect.framework}_version")
        suspects = defects_of(defect.framework, version, facts.get("cuda", "12"))
        if defect.framework in facts and (not version or defect in suspects):
            yield f"If this is {defect.framework} {defect.versions}, it {defect.problem}. {defect.fix}"


def _no_failure(success: EvidenceLine | None) -> Diagnosis:
    quoted = (EvidenceLine(success.line, shortened(success.text)),) if success else ()
    return Diagnosis("none", "The build succeeded.", "Nothing needs fixing.", evidence=quoted, rule="none")
