"""Keeps a nightly job's own disk bounded, and leaves what other builds of that home use."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from buildkit.bazel.session import workspace_name
from buildkit.context import Context
from buildkit.context.report import Reporter
from buildkit.engine.scripts import command_of
from buildkit.hardware.toolkits import numbers
from buildkit.profile.recipe import Recipe
from buildkit.runner.stages import prepare_toolchain
from buildkit.util import paths
from buildkit.util.files import remove

NIGHTS_OF_WORK = 3


def drop_old_work(
    context: Context, recipe: Recipe, cell: object, started: float, log: Path, identity: str | None
) -> None:
    """Notes tonight's build, and removes what only this cell's builds of some nights ago have used."""
    home, toolchain = context.home, prepare_toolchain(replace(context, reporter=Reporter()), recipe)
    name = workspace_name(recipe, toolchain)
    tonight = {"times": [started, time.time()], "workspace": name, "log": log.name, "identity": identity}
    nights: list[dict[str, Any]] = [*(home.recall("nightly-work", cell) or []), tonight]
    old, kept = nights[:-NIGHTS_OF_WORK], nights[-NIGHTS_OF_WORK:]
    home.remember("nightly-work", cell, kept)
    # The home keeps every finished build, but a past night's stamp never recurs.
    for before in {night.get("identity") for night in nights} - {identity, None}:
        remove(home.builds / str(before))
    for night in old:
        remove(home.logs / night["log"])
        # Before Bazel 7, using an action leaves no trace, so none is known to be old.
        if numbers(recipe.plan.bazel) < (7,):
            continue
        with (
            home.lock(f"workspace-{home.id}-{name}"),
            toolchain.engine.open(toolchain.image, name) as workspace,
        ):
            # Downloads stay: unlike actions, few are new each night.
            workspace.capture(
                *command_of("cache_files", "trim-actions", paths.CACHE, *map(str, night["times"]))
            )
    # A new Bazel or compiler brings a new workspace.
    if unused := {night["workspace"] for night in old} - {night["workspace"] for night in kept}:
        from buildkit.maintenance.gc import remove_volumes  # which loads Docker's SDK

        remove_volumes(context, {f"work-{name}" for name in unused})
