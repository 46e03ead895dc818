"""Builds a plan's targets: fetching with the network, then compiling without it."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from buildkit.bazel.calls import BazelRunner
from buildkit.bazel.events import Events
from buildkit.bazel.pins import check_pins, look_up_overrides, with_pins_to_paste
from buildkit.bazel.python_toolchain import use_locked_python
from buildkit.bazel.remote import WORKER_CHECK, write_worker_check
from buildkit.bazel.settings_in_force import check_settings
from buildkit.bazel.sync import SENT
from buildkit.errors import BuildError, MachineError, StepError
from buildkit.util import paths
from buildkit.util.files import fingerprint
from buildkit.util.text import some_of

NO_WHEEL_FIX = (
    "Name a target that outputs a .whl in `bazel.targets`, or one that writes some in `bazel.run`. "
    "Other outputs are handed over from `bazel.artifacts`."
)


@dataclass(frozen=True)
class Outputs:
    """Paths in the workspace."""

    of_wheel_targets: list[str]
    artifacts: list[str]


def may_hold_wheels(output: str) -> bool:
    """Returns whether an output's name is a wheel's, or could be a folder's."""
    return output.endswith(".whl") or "." not in PurePosixPath(output).name


def has_fetched(bazel: BazelRunner) -> bool:
    return bazel.state.fetched == _request(bazel)


def fetch(bazel: BazelRunner, tests: Sequence[str] = ()) -> None:
    """Analyses the build or the `tests` that will run, since `bazel fetch` ignores the configuration."""
    session, plan, online = bazel.session, bazel.session.recipe.plan, not bazel.session.context.offline
    try:
        find_overrides(bazel)
        targets = tests or ["--", *plan.first_targets, *plan.all_targets]
        if plan.build_requires and not tests:
            bazel.backend.fetch(online)
        if tests or targets[1:]:
            bazel.call("build", ["--nobuild", "--keep_going", *targets], network=online)
    except StepError as error:
        raise with_pins_to_paste(session, bazel.state.sources["src"], error) from None
    finally:
        with suppress(MachineError, OSError):  # what stopped the fetch matters more
            bazel.repositories()
            session.workspace.write({SENT: b""})  # what a rule writes there is part of a fresh build
    if tests:  # they need not use every pin, and say nothing of what a build needs
        return
    if not bazel.is_replay:
        check_settings(session, bazel.flags_in_force)
    if plan.pinned and not plan.build_requires:  # a backend's later calls may be what uses one
        _check_pins(bazel)
    _check_for_wheels(bazel, online)
    bazel.state.fetched = _request(bazel)
    bazel.state.save(session.workspace)


def find_overrides(bazel: BazelRunner) -> None:
    """Finds the flags that depend on names in the tree: those of pins, and of rules_python."""
    session, state = bazel.session, bazel.state

    def ask(verb: str, arguments: Sequence[str], good_exits: Collection[int] = (0,)) -> list[str]:
        lines: list[str] = []
        online = not session.context.offline
        bazel.call(verb, arguments, network=online, good_exits=good_exits, on_line=lines.append)
        return lines

    def repo_mappings(arguments: Sequence[str]) -> list[Mapping[str, str]]:
        return [json.loads(it) for it in ask("mod", ["dump_repo_mapping", *arguments]) if it[:2] == '{"']

    state.overrides = look_up_overrides(session.workspace, session.recipe.plan, repo_mappings)
    state.overrides += use_locked_python(session.workspace, session.recipe, state.sources["src"], ask)


def compile_first_targets(bazel: BazelRunner, skipped_fetch: bool) -> None:
    """Builds the small targets that are likeliest to fail, unless that has been done."""
    session, state, plan = bazel.session, bazel.state, bazel.session.recipe.plan
    call = partial(bazel.call, may_lack_repositories=skipped_fetch)
    if plan.pinned and state.pins_used != _request(bazel) and session.keeps_server:
        session.steps.close()  # only a new server shows which pins it uses
    if bazel.uses_remote:
        session.log.note(f"Using the {bazel.remote.name}, as {bazel.remote.cache_key}.")
        if bazel.remote.executor:
            # A worker with another compiler at the same path would fill the cache with wrong results.
            try:
                call("build", ["--", write_worker_check(session.workspace, session.recipe)])
            finally:
                session.workspace.capture("rm", "-rf", f"{paths.SOURCE}/{WORKER_CHECK}")
    if plan.first_targets and state.first_built != _request(bazel):
        session.log.note(f"Building the riskiest small targets first: {' '.join(plan.first_targets)}")
        call("build", ["--", *plan.first_targets])
        if plan.second_targets:
            session.log.note(f"Building the next riskiest: {' '.join(plan.second_targets)}")
            call("build", ["--", *plan.second_targets])
        state.first_built = _request(bazel)
        state.save(session.workspace)


def compile_targets(bazel: BazelRunner, skipped_fetch: bool) -> Outputs:
    """Builds the plan's targets, and returns their files. `compile_first_targets` comes first."""
    session, plan = bazel.session, bazel.session.recipe.plan
    call = partial(bazel.call, may_lack_repositories=skipped_fetch)
    if plan.runs or plan.build_requires:
        session.capture("sh", "-ec", 'rm -rf "$0"; mkdir "$0"', paths.RUN_OUTPUT)
    if plan.build_requires:
        bazel.backend.build(skipped_fetch)
    events = call("build", ["--", *plan.all_targets]) if plan.all_targets else Events()
    if skipped_fetch:  # an rc file may have changed since the last one
        check_settings(session, bazel.flags_in_force)
    artifacts = call("build", ["--", *plan.artifacts]) if plan.artifacts else Events()
    outputs = Outputs(list(events.output_files()), list(artifacts.output_files()))
    if plan.pinned and bazel.state.pins_used != _request(bazel):
        _check_pins(bazel)
        bazel.state.save(session.workspace)
    for run in plan.runs:
        call("run", ["--", run.target, *run.arguments])
    return outputs


def _check_for_wheels(bazel: BazelRunner, online: bool) -> None:
    """Raises now, and not after compiling, if the profile's own targets can give no wheel."""
    recipe, plan, lines = bazel.session.recipe, bazel.session.recipe.plan, list[str]()
    own = [target for target in recipe.profile.bazel.targets if target not in plan.artifacts]
    if not own or plan.runs or any(target.startswith("-") for target in own):
        return
    query = ["--output=files", "--", " + ".join(f'"{target}"' for target in own)]
    bazel.call("cquery", query, network=online, good_exits=(0, 1, 2, 7), on_line=lines.append)
    files = [line for line in lines if line.startswith("bazel-out/") or re.fullmatch(r"[\w./+-]+", line)]
    if files and not any(map(may_hold_wheels, files)):
        names = some_of([file.rpartition("/")[2] for file in files])
        message = f"{' '.join(own)} can give no wheel, but only {names}."
        if len(own) == len(plan.targets):
            raise BuildError(message, NO_WHEEL_FIX, "analysis")
        bazel.session.log.warn(f"{message} To have that handed over, name it in `bazel.artifacts`.")


def _check_pins(bazel: BazelRunner) -> None:
    check_pins(bazel.session.workspace, bazel.session.recipe.plan.pinned)
    bazel.state.pins_used = _request(bazel)


def _request(bazel: BazelRunner) -> str:
    """Returns a hash of the flags and targets that the recipe asks for."""
    recipe, plan = bazel.session.recipe, bazel.session.recipe.plan
    return fingerprint(recipe.bazelrc, plan.first_targets, plan.all_targets, plan.env, plan.build_requires)
