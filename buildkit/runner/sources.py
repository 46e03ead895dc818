"""The source stage, and the recovery from what can turn out to be wrong in it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from buildkit import frameworks
from buildkit.context import Context
from buildkit.errors import StalePlanError
from buildkit.profile.recipe import Recipe
from buildkit.runner.amd_chips import check_amd_chips
from buildkit.runner.lock_resolver import remember_facts
from buildkit.source.assemble import Sources, assemble, fetch_inputs
from buildkit.source.damage import refetching_if_damaged
from buildkit.source.fetch import Fetched
from buildkit.source.omissions import refuse_empty_submodules

T = TypeVar("T")


def prepare_sources(context: Context, recipe: Recipe, leave_out: Sequence[Path]) -> Sources:
    """Fetches and patches the source and the pins, and checks that the plan suits them."""
    inputs = fetch_inputs(context, recipe, leave_out)
    if recipe.lock.source.origin:
        _check_lock(context, recipe, inputs.main)
    sources = assemble(context, recipe, inputs)
    refuse_empty_submodules(sources.main, recipe.profile.source, "source")
    for name, pin in recipe.profile.pins.items():
        if not pin.sha256:  # an archive is what Bazel itself would have built
            refuse_empty_submodules(sources.pins[name], pin, f"pins.{name}")
    for warning in sources.warnings:
        context.warn_once(warning)
    for patch in sources.patches:
        if patch.absorbed:
            context.reporter.note(f"Skipped {patch.name}: upstream already has this change.")
    frameworks.check_tree(recipe.profile, recipe.plan, sources.main)
    check_amd_chips(context, recipe, sources)
    return sources


def with_recovery(
    context: Context, get_recipe: Callable[[Context], Recipe], action: Callable[[Recipe], T]
) -> T:
    """Runs `action` on the recipe, and again if a cached source was damaged or the plan was stale."""

    def plan_and_act() -> T:
        recipe = get_recipe(context)
        try:
            return action(recipe)
        except StalePlanError:
            # The facts that were just read outrank those that buildkit ships, but not the user's own lock.
            corrected = get_recipe(context)
            if corrected.lock.source == recipe.lock.source:
                raise
        context.reporter.note("The source differs from what was known of it; planning again.")
        return action(corrected)

    return refetching_if_damaged(context, plan_and_act)


def _check_lock(context: Context, recipe: Recipe, source: Fetched) -> None:
    """Raises unless the source is as the lock says, since the toolchain and the plan follow from that."""
    locked, profile = recipe.lock.source, recipe.profile
    real = frameworks.read_facts(profile, source.tree).model_copy(update={"commit": source.commit})
    plan = frameworks.make_plan(profile, real, recipe.plan.bazel, recipe.plan.pinned)
    if not recipe.plan.second_targets:  # they only order the work, so a lock need not know them
        plan = plan.model_copy(update={"second_targets": ()})
    if real.bazel != locked.bazel or plan != recipe.plan:
        remember_facts(context, profile, real, source.commit)
        raise StalePlanError(
            f"The lock says that the source is version {locked.version} for Bazel {locked.bazel}, "
            f"but it is version {real.version} for Bazel {real.bazel}, or builds in another way.",
            context.as_typed(f"Run `buildkit lock {recipe.name}`, then build again."),
        )
