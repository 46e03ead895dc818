"""One open build, with a method for each stage. Every command that runs Bazel goes through it."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from buildkit.bazel.calls import BazelRunner
from buildkit.bazel.resources import Budget
from buildkit.bazel.session import PreparedToolchain, Session, workspace_name
from buildkit.bazel.steps import MissingRepositoryError
from buildkit.bazel.targets import Outputs, compile_first_targets, compile_targets, fetch, has_fetched
from buildkit.context import Context
from buildkit.context.log import BuildLog
from buildkit.engine.choose import choose_engine
from buildkit.engine.step_loop import StepLoop
from buildkit.manifest.model import SmokeRecord
from buildkit.profile.recipe import Recipe
from buildkit.runner import machine
from buildkit.runner.artifacts import collect_artifacts, read_artifacts
from buildkit.runner.audit import audit_wheels
from buildkit.runner.collect import collect
from buildkit.runner.finished import staging_folder
from buildkit.runner.probe import check_smoke_needs, run_probes
from buildkit.runner.sources import prepare_sources
from buildkit.runner.workspace.edits import bring_up_to_date
from buildkit.smoke.stage import smoke_data, smoke_test
from buildkit.source.assemble import Sources
from buildkit.toolchain.image import Image
from buildkit.wheel.contents import Contents

STAGES = ("check", "toolchain", "probe", "source", "fetch", "compile", "collect", "audit", "smoke")
STOPS = (*STAGES[:5], "first-targets", *STAGES[5:])
"""What --until takes. The compile stage starts with a few small, risky targets."""


class Stopped(Exception):
    """The next stage lies beyond `until`. This is the one way in which a build stops early."""


@dataclass(frozen=True)
class Collected:
    """A build's files in the home, before they are proven."""

    folder: Path
    wheels: list[Path]
    artifacts: list[Path]

    def to_audit(self) -> list[Path | Contents]:
        return [*self.wheels, *([read_artifacts(self.artifacts, self.folder)] if self.artifacts else [])]


class Build:
    """Call `begin`, and then the stages in the order in which they stand here. Close it afterwards.

    The workspace stays open and locked between stages, and through a later `begin` whose recipe suits it.
    """

    session: Session
    """Open from the toolchain stage on."""
    bazel: BazelRunner
    """Ready from the source stage on."""

    def __init__(self, leave_out: Sequence[Path] = (), until: str | None = None, watching: bool = False):
        """`leave_out` names buildkit's own folders, which are no part of a folder source that they lie in."""
        self.leave_out, self.until, self._watching = leave_out, until, watching
        self._held = ExitStack()
        self._open: Session | None = None

    def close(self) -> None:
        self._open = None
        self._held.close()

    def reaches(self, stop: str) -> bool:
        return not self.until or STOPS.index(stop) <= STOPS.index(self.until)

    def begin(self, context: Context, log: BuildLog, recipe: Recipe) -> "Build":
        """Starts on the recipe that the check stage has made."""
        self.context, self.log, self.recipe = context.with_secrets(recipe.secret_values), log, recipe
        self._sources: Sources | None = None
        self._skipped_fetch = False
        return self

    @property
    def sources(self) -> Sources:
        """The patched source and pins, which are read on first use."""
        if not self._sources:
            self.log.enter("source")
            self._sources = prepare_sources(self.context, self.recipe, self.leave_out)
        return self._sources

    def toolchain(self, check_machine: bool = False, suffix: str | None = None) -> None:
        """Makes the image, and opens the recipe's workspace or the one whose name ends in `suffix`."""
        self._announce("toolchain")
        context, recipe, image, held = self.context, self.recipe, Image.of(self.recipe), self._open
        is_ready = held and held.toolchain.image.id == image.id
        toolchain = held.toolchain if held and is_ready else prepare_toolchain(context, recipe, check_machine)
        name = workspace_name(recipe, toolchain, suffix)
        if held and held.name == name:
            workspace, steps, capacity = held.workspace, held.steps, held.capacity
        else:
            self.close()
            waiting = f"Waiting for another build of {recipe.name} to finish."
            lock = context.home.lock(f"workspace-{context.home.id}-{name}", lambda: self.log.note(waiting))
            self._held.enter_context(lock)
            workspace = self._held.enter_context(toolchain.engine.open(image, name))
            steps = self._held.enter_context(closing(StepLoop(workspace)))
            capacity = toolchain.engine.capacity()
        budget = Budget.of(context.home, name, recipe.profile, capacity, context.jobs)
        self.session = self._open = Session(
            context, self.log, recipe, toolchain, name, workspace, capacity, budget, steps, self._watching
        )

    def probe(self) -> None:
        self._announce("probe")
        run_probes(self.session, again=self.until == "probe")
        check_smoke_needs(self.session, self.leave_out, will_install=self.reaches("smoke"))

    def source(self) -> None:
        """Makes the workspace hold exactly the patched source and pins."""
        self._announce("source")
        smoke_data(self.recipe, self.sources.main)  # a wrong path should not wait for the compile
        self.bazel = BazelRunner(self.session, bring_up_to_date(self.session, self.sources.by_folder))

    def fetch(self, tests: Sequence[str] = ()) -> None:
        """Downloads what the plan's targets need, or what Bazel's arguments in `tests` do.

        A workspace that has fetched for this plan goes straight on, so that Bazel starts only once.
        """
        self._skipped_fetch = not tests and has_fetched(self.bazel) and self.reaches("compile")
        if not self._skipped_fetch:
            self._announce("fetch")
            fetch(self.bazel, tests)

    def compile(self) -> Outputs:
        self._announce("compile", stop="first-targets")
        # In a job's own container, the kernel may kill buildkit together with a compiler.
        is_in_place = not self.session.toolchain.engine.isolates
        try:
            with self.session.budget.surviving_a_kill(self.log.warn) if is_in_place else nullcontext():
                compile_first_targets(self.bazel, self._skipped_fetch)
                if not self.reaches("compile"):
                    raise Stopped
                return compile_targets(self.bazel, self._skipped_fetch)
        except MissingRepositoryError:
            self.log.note("The source needs a repository that is not fetched yet.")
        self.bazel.state.fetched = None
        self.fetch()
        return self.compile()

    @contextmanager
    def collect(self, outputs: Outputs) -> Iterator[Collected]:
        """Yields the wheels and artifacts. They last for the block, and a failure in it sets them aside."""
        self._announce("collect")
        with staging_folder(self.session) as folder:
            wheels = collect(self.session, outputs.of_wheel_targets, folder, self.bazel.state.source_hash)
            yield Collected(folder, wheels, collect_artifacts(self.session, outputs.artifacts, folder))

    def audit(self, files: Collected) -> dict[str, dict[str, Any]]:
        self._announce("audit")
        return audit_wheels(files.to_audit(), self.recipe, self.log)

    def smoke(self, files: Collected) -> SmokeRecord:
        self._announce("smoke")
        return smoke_test(self.session, files.wheels, smoke_data(self.recipe, self.sources.main))

    def _announce(self, stage: str, stop: str | None = None) -> None:
        if not self.reaches(stop or stage):
            raise Stopped
        self.log.stage(stage)


def prepare_toolchain(context: Context, recipe: Recipe, check_machine: bool = False) -> PreparedToolchain:
    """Chooses the engine and makes its image. `check_machine` first warns of too little memory or disk."""
    image = Image.of(recipe)
    engine = choose_engine(context, context.engine or context.settings.engine, image)
    if check_machine:
        capacity = engine.capacity()
        for warning in machine.warnings(recipe.profile, context.home, capacity, docker=engine.folder()):
            context.warn_once(warning)
    prepared = engine.prepare(image)
    context.reporter.note(f"Using the {engine.name} engine and image {prepared.id}.")
    return PreparedToolchain(engine, image, prepared)
