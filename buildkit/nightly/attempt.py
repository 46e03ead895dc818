"""One cell on one night: finds the newest commits, builds if anything moved, tests and publishes."""

import time
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from buildkit.context import Context
from buildkit.context.log import keeping_log
from buildkit.errors import BuildkitError, InputError, TimeLimitReached, as_buildkit_error
from buildkit.nightly.failure import Failure
from buildkit.nightly.history import Entry, time_of
from buildkit.nightly.index import WheelIndex
from buildkit.nightly.matrix import Cell
from buildkit.nightly.old_work import drop_old_work
from buildkit.nightly.revisions import Follower, held_at, inputs_key, parts_of, settings_for
from buildkit.output.folder import OutputFolder
from buildkit.output.publish import Published
from buildkit.profile.load import LoadedProfile
from buildkit.profile.recipe import Recipe, Stamp
from buildkit.profile.secrets import read_secrets
from buildkit.runner.build import run_stages
from buildkit.runner.resolve import resolve
from buildkit.runner.result import Result
from buildkit.runner.sources import with_recovery
from buildkit.runner.stages import Build
from buildkit.source.merge import merge_on_trial
from buildkit.upstream_tests.run import run_tests
from buildkit.upstream_tests.verdicts import judge
from buildkit.util.files import PARTIAL_SUFFIX, fingerprint, remove

_BEFORE_THE_SOURCE = ("check", "toolchain", "probe")


@dataclass(frozen=True)
class NightOptions:
    out: Path
    keep: int | None = None
    force: bool = False
    publish_logs: bool = False


@dataclass
class Attempt:
    context: Context
    cell: Cell
    entry: Entry
    earlier: list[Entry]
    """This cell's entries, oldest first."""
    follower: Follower
    options: NightOptions

    def __post_init__(self) -> None:
        self.index = WheelIndex(self.options.out / self.cell.target)
        self.today = datetime.now(timezone.utc).date()
        self.stage = "check"
        # Wheels wait here, where no one is served them, until the tests have passed.
        name = f".{fingerprint(str(self.options.out))[:32]}{PARTIAL_SUFFIX}"
        self.waiting = self.context.home.staging / name
        self.build = Build((self.waiting, self.options.out))

    def run(self) -> Entry:
        started = time.monotonic()
        try:
            if isinstance(loaded := self.cell.loaded, InputError):
                raise loaded
            remove(self.waiting)
            keep = self.index.builds_to_keep(self.options.keep)
            self.index.refresh(keep)
            self.context = self.context.with_secrets(read_secrets(loaded.profile.secrets))
            if built := self._build(loaded):
                if loaded.profile.test.gate:
                    self._test(loaded)
                self._publish(built, keep)
        except (BuildkitError, OSError) as failure:
            self._set(status="failed", failure=Failure.of(as_buildkit_error(failure), self.stage))
        except TimeLimitReached:
            pass  # the entry stays unfinished
        finally:
            with suppress(OSError):
                remove(self.waiting)
        self._set(seconds=max(0.1, round(time.monotonic() - started, 1)))
        return self.entry

    def _build(self, loaded: LoadedProfile) -> Published | None:
        """Builds the newest commits. Returns None if nothing has moved."""

        def build_if_moved(recipe: Recipe) -> Result | None:
            if last := self._last_with_the_same_inputs():
                self._carry_over(last)
                return None
            self.build.begin(self._with_invocation(context, loaded), log, recipe)
            return run_stages(self.build, self.waiting)

        started = time.time()
        with keeping_log(self.context, loaded.name) as (context, log):
            try:
                log.stage("check")
                with closing(self.build):
                    result = with_recovery(context, lambda _: self._plan(context, loaded), build_if_moved)
            except (BuildkitError, OSError) as failure:
                result = Result("failed", error=log.failed(failure))
            except TimeLimitReached:
                self._set(log=self._keep_log(log.path, "build"))
                raise
            if not result:
                return None
            self.stage = log.current_stage
            if result.published or self.stage not in (*_BEFORE_THE_SOURCE, "source"):
                self._set(absorbed_patches=tuple(it.name for it in self.build.sources.patches if it.absorbed))
        self._set(log=self._keep_log(log.path, "build"))
        if self.stage not in _BEFORE_THE_SOURCE:
            self._drop_old_work(started, log.path, result.published)
        if result.error:
            raise result.error
        assert result.published
        work = result.published.manifest.work
        self._set(actions_run=work.actions_run, cache_hits=work.cache_hits)
        return result.published

    def _plan(self, context: Context, loaded: LoadedProfile) -> Recipe:
        """Returns the recipe for the newest commits, and records those in the entry."""
        parts = parts_of(loaded.profile)
        if "source" in parts and not any(part.branch for part in parts.values()):
            context.reporter.warn(f"{loaded.name} follows no branch. Name one in `source.track`.")
        commits = self.follower.newest(context, loaded)
        self._set(commits=commits)
        for name, commit in commits.items():
            context.reporter.note(f"{name} is at {commit}.")
        held = held_at(loaded, commits)
        for name, part in parts_of(held.profile).items():
            if part.source.is_a_merge and f"{name}.merge" in commits:
                self._set(merges=self.entry.merges | {name: merge_on_trial(context, part.source)})
        recipe = resolve(held, context)
        self._set(key=fingerprint(inputs_key(context, recipe, [self.options.out]), self._gate_key(recipe)))
        stamp = Stamp(night=self.entry.night, floors=self.index.floors(before=self.entry.night))
        return recipe.model_copy(update={"stamp": stamp})

    def _with_invocation(self, context: Context, loaded: LoadedProfile) -> Context:
        """Returns a context whose fixes suggest commands for tonight's commits."""
        if not (typed := self.cell.typed):
            return context
        settings = (*typed.settings, *settings_for(loaded.profile, self.entry.commits))
        return replace(context, invocation=replace(typed, settings=settings, engine=context.engine))

    def _gate_key(self, recipe: Recipe) -> object:
        tests = recipe.profile.test
        tolerated = [entry.target for entry in tests.quarantine if entry.expires >= self.today]
        return tests.gate and [tests.model_dump(mode="json", exclude={"quarantine"}), tolerated]

    def _last_with_the_same_inputs(self) -> Entry | None:
        last = next((entry for entry in reversed(self.earlier) if entry.key and not entry.is_paused), None)
        if self.options.force or not last or last.key != self.entry.key:
            return None
        if last.failure:
            return last if last.failure.will_recur else None
        published = {(release.night, release.python) for release in self.index.releases()}
        return last if (last.built, last.python) in published else None

    def _carry_over(self, last: Entry) -> None:
        self.context.reporter.note(f"Nothing has moved since {time_of(last.built):%Y-%m-%d %H:%M} UTC.")
        kept = ("built", "versions", "absorbed_patches", "failure", "tests", "log", "test_log")
        self._set(status="failed" if last.failure else "unchanged", **{n: getattr(last, n) for n in kept})

    def _drop_old_work(self, started: float, log: Path, built: Published | None) -> None:
        cell, identity = [str(self.options.out), *self.entry.cell], built.manifest.identity if built else None
        with suppress(BuildkitError, OSError):  # the night's result matters more
            drop_old_work(self.context, self.build.recipe, cell, started, log, identity)

    def _test(self, loaded: LoadedProfile) -> None:
        context, recipe = self._with_invocation(self.context, loaded), self.build.recipe
        run = run_tests(context, recipe.name, lambda _: recipe, [self.options.out])
        self.stage = "test"
        self._set(test_log=self._keep_log(run.log, "test"))
        if run.error:
            raise run.error
        before = next((entry.tests for entry in reversed(self.earlier) if entry.tests), None)
        report = judge(run.outcomes, recipe.profile.test.quarantine, self.today, before, run.gpu)
        self._set(tests=report)
        if error := report.error(recipe.name):
            raise error

    def _publish(self, built: Published, keep: int) -> None:
        self.stage = "publish"
        self.context.reporter.stage(self.stage)
        release = self.index.add(self.entry.night, built)
        self.index.refresh(keep)
        self._set(status="published", versions=release.versions)

    def _keep_log(self, log: Path, kind: str) -> str | None:
        if not self.options.publish_logs:  # a log shows paths, hosts and source lines
            self.context.reporter.note(f"The {kind}'s log is {log}.")
            return None
        # Any web server sends .txt as plain text, so no browser runs what a log holds.
        name = f"{self.cell.target}/logs/{self.entry.night}-py{self.cell.python}-{kind}.txt"
        with suppress(InputError, OSError):
            OutputFolder(self.options.out).write({self.options.out / name: log})
            return name
        return None

    def _set(self, **changes: Any) -> None:
        self.entry = self.entry.model_copy(update=changes)
