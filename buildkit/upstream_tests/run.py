"""Runs a recipe's Bazel tests in the workspace that builds it."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from buildkit.bazel.calls import BazelRunner
from buildkit.bazel.events import event_lines
from buildkit.bazel.session import Session
from buildkit.context import Context
from buildkit.context.log import keeping_log
from buildkit.engine.gpu import advice_for, cards_in, cards_of_machine
from buildkit.errors import BuildError, BuildkitError, MachineError, StepError
from buildkit.profile.recipe import Recipe
from buildkit.runner.sources import with_recovery
from buildkit.runner.stages import Build
from buildkit.upstream_tests.outcomes import TargetOutcome, read_outcomes
from buildkit.upstream_tests.suite import Suite, suite_of

_TESTS_FAILED, _NO_TESTS = 3, 4


@dataclass(frozen=True)
class SuiteRun:
    log: Path
    outcomes: Sequence[TargetOutcome] = ()
    gpu: str | None = None
    error: BuildkitError | None = None
    """Why the tests could not be run. A test's own failure is an outcome."""
    stage: str = "test"


def run_tests(
    context: Context,
    name: str,
    get_recipe: Callable[[Context], Recipe],
    leave_out: Sequence[Path] = (),
    only: Sequence[str] = (),
) -> SuiteRun:
    """Runs the profile's tests, or `only` those. A failure to run them is returned, not raised."""
    with keeping_log(context, f"{name}-test") as (context, log):
        try:
            log.stage("check")
            with closing(Build(leave_out)) as build:
                return with_recovery(
                    context, get_recipe, lambda it: _run(build.begin(context, log, it), only)
                )
        except (BuildkitError, OSError) as failure:
            return SuiteRun(log.path, error=log.failed(failure), stage=log.current_stage)


def _run(build: Build, only: Sequence[str]) -> SuiteRun:
    build.toolchain()
    build.source()
    gpu = _gpu(build.session)
    suite = suite_of(build.recipe.profile, gpu, only)
    build.fetch(suite.arguments)
    build.log.stage("test")
    outcomes = _test(build.bazel, suite, gpu)
    if not outcomes:
        raise BuildError(
            f"No test matches {' '.join(suite.targets)} and the tag filters.",
            "Correct `test.targets` or `test.tags` in the profile.",
            "test",
        )
    return SuiteRun(build.log.path, outcomes, gpu)


def _gpu(session: Session) -> str | None:
    tests = session.recipe.profile.test
    vendor = None if tests.on_cpu else session.recipe.profile.vendor
    if not vendor or (shown := cards_in(session.workspace, vendor)).cards:
        return vendor
    advice = advice_for(session.workspace, vendor) if cards_of_machine(vendor) else ""
    if tests.gate:
        raise MachineError(
            f"The gate is for a GPU wheel, and no GPU can be passed in: {shown.why_none}.",
            f"{advice} Run this where there is one, or set `test.on_cpu` to true.".strip(),
            "driver",
        )
    warning = f"No GPU can be passed in here, so the tests run without one: {shown.why_none}. {advice}"
    session.log.warn(warning.rstrip())
    return None


def _test(bazel: BazelRunner, suite: Suite, gpu: str | None) -> list[TargetOutcome]:
    session = bazel.session
    variables = [f"--test_env={name}={value}" for name, value in session.recipe.plan.run_env.items()]
    arguments = ["--keep_going", *variables, *suite.arguments]
    try:
        bazel.call("test", arguments, gpu=gpu, good_exits=(0, _TESTS_FAILED, _NO_TESTS))
    except StepError as error:
        # One test that does not build is that test's failure. If none builds, the diagnosis says more.
        built = {outcome.status != "not-built" for outcome in read_outcomes(event_lines(session.workspace))}
        if built != {True, False} or error.diagnosis.retry or error.exit_code != BuildError.exit_code:
            raise
    return read_outcomes(event_lines(session.workspace))
