"""Bisects by building: confirms both ends, then judges each state that git asks about."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path

from pydantic import ValidationError

from buildkit.bisect.ends import Ends
from buildkit.bisect.search import Suspect, Verdict, first_bad
from buildkit.bisect.symptom import Observation, Symptom
from buildkit.context import Context
from buildkit.errors import BuildkitError, InputError, MachineError
from buildkit.nightly.failure import Failure
from buildkit.nightly.revisions import Commits, held_at, inputs_key, parts_of, settings_for
from buildkit.profile.load import LoadedProfile
from buildkit.profile.recipe import Recipe
from buildkit.runner.build import Options, build
from buildkit.runner.resolve import resolve
from buildkit.upstream_tests.run import SuiteRun, run_tests
from buildkit.upstream_tests.verdicts import judge


@dataclass(frozen=True)
class BisectOptions:
    tests: tuple[str, ...] = ()
    match: str | None = None
    restart: bool = False


@dataclass(frozen=True)
class BisectStep:
    commits: Commits
    verdict: Verdict
    cause: str | None
    log: str | None
    remembered: bool


@dataclass(frozen=True)
class Culprit:
    part: str
    commit: str
    author: str
    date: str
    subject: str
    merged_by: str | None
    rewinds: bool
    settings: list[str]
    """The values of --set with which any command uses this state."""


@dataclass
class Bisection:
    context: Context
    loaded: LoadedProfile
    ends: Ends
    options: BisectOptions
    trials: list[BisectStep] = field(default_factory=list, init=False)
    symptom: Symptom = field(init=False)
    tests: tuple[str, ...] | None = field(init=False)
    """None if it is the build that fails."""

    def run(self) -> list[Culprit]:
        self.tests = self.options.tests or self.ends.tests
        self._confirm_bad_end()
        if self._judge(self.ends.good, "the good end") != "good":
            raise InputError(
                f"The good end, {self._name(self.ends.good)}, fails too: {self.trials[-1].cause}",
                "Give an earlier --good. If it passed before, the profile or this machine has changed.",
            )
        parts = parts_of(self.loaded.profile)
        stores = {name: parts[name].remote(self.context).store for name in self.ends.moved}
        found = first_bad(
            stores, self.ends.good, self.ends.bad, lambda state, left: self._judge(state, f"{left} left")
        )
        return list(map(self._describe, found))

    def _confirm_bad_end(self) -> None:
        bad = self.ends.bad
        self.context.reporter.stage(f"{self._name(bad)} (the bad end)")
        seen, remembered = self._observe(bad, None)
        if not seen.failure:
            raise InputError(
                f"The bad end, {self._name(bad)}, does not fail.",
                "Give a later --bad. To hunt a test's failure, name it with --test.",
            )
        self.symptom = Symptom(failure=seen.failure, match=self.options.match)
        if self._record(bad, seen, remembered) != "bad":
            raise InputError(
                f"The bad end fails, but its log does not hold {self.options.match!r}: {seen.failure.cause}",
                "Correct --match.",
            )
        # Two tests may have two culprits.
        self.tests = seen.failed_tests[:1] or self.tests

    def _judge(self, commits: Commits, remark: str) -> Verdict:
        self.context.reporter.stage(f"{self._name(commits)} ({remark})")
        return self._record(commits, *self._observe(commits, self.symptom.last_stage))

    def _record(self, commits: Commits, seen: Observation, remembered: bool) -> Verdict:
        verdict, cause = self.symptom.verdict(seen), seen.failure.cause if seen.failure else None
        self.trials.append(BisectStep(commits, verdict, cause, seen.log, remembered))
        said = {"good": "It is good", "bad": "It is bad", "skip": "It fails for another reason"}[verdict]
        when = ", as an earlier run found" if remembered else ""
        self.context.reporter.note(f"{said}{when}{'.' if verdict == 'good' else f': {cause}'}")
        return verdict

    def _observe(self, commits: Commits, until: str | None) -> tuple[Observation, bool]:
        """Returns what the commits do, and whether that was recalled by its inputs, as resuming needs."""
        context, home = self.context, self.context.home
        try:
            recipe = resolve(held_at(self.loaded, commits), context)
            key = [inputs_key(context, recipe), self.tests, until if self.tests is None else None]
        except BuildkitError as error:
            return Observation(failure=_blamed_on_the_source(error, "check")), False
        key.append(None if self.tests is None else recipe.profile.test.model_dump_json())
        if not self.options.restart:
            with suppress(ValidationError):
                return Observation.model_validate(home.recall("bisect", key)), True
        seen = self._build(recipe, until) if self.tests is None else self._test(recipe, self.tests)
        home.remember("bisect", key, seen.model_dump(mode="json"))
        return seen, False

    def _build(self, recipe: Recipe, until: str | None) -> Observation:
        staging = self.context.home.staging
        staging.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="bisect-", dir=staging) as out:
            options = Options(Path(out), until=until, force=self.options.restart)
            result = build(self.context, recipe.name, lambda _: recipe, options)
        failure = result.error and _blamed_on_the_source(result.error, result.stage or "check")
        return Observation(failure=failure, log=str(result.log))

    def _test(self, recipe: Recipe, only: tuple[str, ...]) -> Observation:
        run = run_tests(self.context, recipe.name, lambda _: recipe, only=only)
        if run.error and not (run.stage == "fetch" and _is_not_written_yet(only, run)):
            return Observation(failure=_blamed_on_the_source(run.error, run.stage), log=str(run.log))
        quarantine = () if only else recipe.profile.test.quarantine
        failed = judge(run.outcomes, quarantine, datetime.now(timezone.utc).date(), None).failures
        if not failed:
            return Observation(log=str(run.log))
        failure = Failure(stage="test", category="test", cause=f"{failed[0].target} fails.", fix="")
        return Observation(failure=failure, failed_tests=tuple(f.target for f in failed), log=str(run.log))

    def _name(self, commits: Commits) -> str:
        return ", ".join(f"{part} {commits[part][:12]}" for part in self.ends.moved)

    def _describe(self, suspect: Suspect) -> Culprit:
        store = parts_of(self.loaded.profile)[suspect.part].remote(self.context).store
        shown = store.git("show", "-s", "--format=%an%x00%cI%x00%s", suspect.commit).decode(errors="replace")
        author, date, subject = shown.rstrip("\n").split("\0", 2)
        settings = settings_for(self.loaded.profile, suspect.state)
        return Culprit(
            suspect.part, suspect.commit, author, date, subject, suspect.merged_by, suspect.rewinds, settings
        )


def _blamed_on_the_source(error: BuildkitError, stage: str) -> Failure:
    """Returns the failure, or raises to pause the hunt: a dead network or full disk blames no commit."""
    failure = Failure.of(error, stage)
    if failure.of_the_machine:
        raise MachineError(failure.cause, f"{failure.fix} The same command then resumes.", failure.category)
    return failure


def _is_not_written_yet(tests: tuple[str, ...], run: SuiteRun) -> bool:
    said = run.log.read_text(encoding="utf-8", errors="replace")
    return any(says_it_is_absent(said, test) for test in tests)


def says_it_is_absent(log: str, test: str) -> bool:
    """Returns whether Bazel found no such test. Its line that starts with `Skipping` is sometimes lost."""
    package = test.removeprefix("//").partition(":")[0].removesuffix("/...")
    lines = [f"ERROR: no such target '{test}'", f"ERROR: no such package '{package}'"]
    lines += [f"Skipping '{test}': no {what}" for what in ("such target", "such package", "targets found")]
    return any(line in log for line in lines)
