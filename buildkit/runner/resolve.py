"""Profile -> Recipe: the check stage, the lock, the plan and the rendered files."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from buildkit import frameworks
from buildkit.check import Problem, check
from buildkit.check.news import news
from buildkit.context import Context
from buildkit.errors import InputError
from buildkit.frameworks.interface import interface_of
from buildkit.output.folder import single_file
from buildkit.profile.load import LoadedProfile
from buildkit.profile.lock import Lock, lock_text, starts_as_a_lock
from buildkit.profile.patchset import Blob, PatchSet
from buildkit.profile.recipe import Recipe
from buildkit.profile.secrets import read_secrets
from buildkit.render import render_bazelrc, render_dockerfile
from buildkit.runner.lock_resolver import LockResolver, bazel_version, is_shipped
from buildkit.runner.preflight import find_problems, patch_sets_of, replaced_repositories
from buildkit.toolchain.image import image_prefixes
from buildkit.util.resources import in_checkout


def resolve(loaded: LoadedProfile, context: Context, builds_here: bool = True) -> Recipe:
    """Refuses an impossible profile before it downloads anything.

    Without `builds_here` the recipe is for another machine, so this one's CPU does not matter.
    """
    secrets = read_secrets(loaded.profile.secrets) if builds_here else {}
    context = context.with_secrets(secrets)
    loaded = _with_source_by_hash(loaded, context)
    resolver, patch_sets = LockResolver(context, loaded), patch_sets_of(loaded)
    facts = resolver.known_facts()
    problems = find_problems(loaded.profile, facts, patch_sets, builds_here)
    refuse_errors(problems)
    if facts is None:
        facts = resolver.download_facts()
        problems = find_problems(loaded.profile, facts, patch_sets, builds_here)
        refuse_errors(problems)
    for problem in problems:
        context.warn_once(f"{problem.message} {problem.fix}")
    recipe = make_recipe(loaded, resolver.lock(facts, resolver.known_commits()), patch_sets)
    return recipe.model_copy(update={"secret_values": secrets})


def _with_source_by_hash(loaded: LoadedProfile, context: Context) -> LoadedProfile:
    """Replaces a tag whose commit no lock holds with its archive, where that one's hash is known."""
    profile, remote = loaded.profile, loaded.profile.source.location
    archive = profile.is_upstream and interface_of(profile.framework).archive_of(profile.source)
    if not archive or context.settings.mirrored(remote) != remote:  # a mirror of git serves no archives
        return loaded
    facts = LockResolver(context, loaded).known_facts()
    if facts and facts.commit:
        return loaded
    return replace(loaded, profile=profile.model_copy(update={"source": archive}))


def resolve_with_news(loaded: LoadedProfile, context: Context) -> Recipe:
    """Resolves for someone who will install the wheels, and so should hear if they may not want them."""
    recipe = resolve(loaded, context)
    for problem in news(loaded.profile, recipe.lock.source, loaded.python_given):
        context.warn_once(f"{problem.message} {problem.fix}")
    return recipe


def refresh_lock(
    loaded: LoadedProfile, context: Context, toolchain_only: bool, overridden: bool
) -> tuple[Lock, Path | None]:
    """Returns the lock, and its file if one was written."""
    # A shipped lock is rewritten only by someone who works in a checkout of buildkit.
    writes = not is_shipped(loaded.lock_path) or (in_checkout() and not overridden)
    refuse_errors(check(loaded.profile, None))
    folder = single_file(loaded.lock_path, "name for the profile", starts_as_a_lock)
    if writes:
        folder.check(loaded.lock_path)
    with suppress(InputError):  # a lock needs one only for a URL
        context = context.with_secrets(read_secrets(loaded.profile.secrets))
    old, new = LockResolver(context, loaded), LockResolver(context, loaded, refresh=writes)
    if toolchain_only:
        lock = new.lock(old.known_facts() or old.download_facts(), old.known_commits())
    else:
        lock = new.lock(new.newest_facts(), new.newest_commits())
    if writes:
        folder.write({loaded.lock_path: lock_text(lock)})
    return lock, loaded.lock_path if writes else None


def refuse_errors(problems: Sequence[Problem]) -> None:
    errors = [problem for problem in problems if problem.severity == "error"]
    if errors:
        raise InputError(
            "\n".join(error.message for error in errors), "\n".join(error.fix for error in errors)
        )


def make_recipe(loaded: LoadedProfile, lock: Lock, patch_sets: tuple[PatchSet, ...]) -> Recipe:
    profile = loaded.profile
    pinned = replaced_repositories(profile, patch_sets)
    plan = frameworks.make_plan(profile, lock.source, bazel_version(lock), pinned)
    script = profile.smoke and profile.smoke.script
    return Recipe(
        name=loaded.name,
        profile=profile,
        lock=lock,
        plan=plan,
        patch_sets=patch_sets,
        build_files={
            name: Blob.read(Path(pin.build_file), "BUILD file")
            for name, pin in profile.pins.items()
            if pin.build_file
        },
        smoke_script=Blob.read(Path(script), "smoke script") if script else None,
        bazelrc=render_bazelrc(plan),
        dockerfile=render_dockerfile(plan, image_prefixes(lock)),
    )
