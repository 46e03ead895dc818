"""Repeats a manifest's build: the same inputs by hash, and nothing that was built before."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from buildkit.bazel.calls import BazelRunner
from buildkit.bazel.sync import synchronise
from buildkit.context import Context
from buildkit.context.log import BuildLog
from buildkit.errors import InputError, MachineError
from buildkit.manifest.model import Manifest
from buildkit.profile.lock import read_lock
from buildkit.profile.recipe import Recipe
from buildkit.rebuild.secrets import with_secrets
from buildkit.runner.stages import Build
from buildkit.source.assemble import Sources
from buildkit.toolchain.specs import GLIBC, SANDBOX, prefix_specs
from buildkit.util import paths
from buildkit.util.files import fingerprint
from buildkit.util.resources import shipped

# The profile's own flags may name a cache too.
_NO_REMOTE_RESULTS = ("--remote_cache=", "--remote_executor=")
_UNDER_WAY = f"{paths.WORK}/replaying"
# Not the names with a dot: the in-place engine keeps the home there. Bazel leaves read-only folders.
_EMPTY = f"""for entry in {paths.WORK}/*; do
    [ "${{entry##*/}}" != lost+found ] && [ -e "$entry" -o -L "$entry" ] || continue
    find "$entry" -type d ! -perm -u=rwx -exec chmod u+rwx {{}} ';'
    rm -rf "$entry"
done"""


class Replay(Build):
    """A build whose recipe and sources are a manifest's, in a workspace that no other build uses."""

    def __init__(self, manifest: Manifest, sources: Sources) -> None:
        super().__init__()
        self.manifest, self._recorded = manifest, sources

    @property
    def sources(self) -> Sources:
        return self._recorded

    def start(self, *flags: str, resume: bool = False) -> bool:
        """Makes the workspace hold only the sources, and returns whether it was emptied for that.

        With `resume`, what an unfinished replay of the same recipe did after its `mark_under_way` stays.
        """
        workspace = self.session.workspace
        is_fresh = not resume or workspace.read(_UNDER_WAY) != self._mark
        if is_fresh:
            self._empty()
        state = synchronise(workspace, self.sources.by_folder, self.session.recipe.bazelrc)
        more = (*_NO_REMOTE_RESULTS, *flags)
        self.bazel = BazelRunner(self.session, state, is_replay=True, more_flags=more)
        return is_fresh

    def mark_under_way(self) -> None:
        self.session.workspace.write({_UNDER_WAY: self._mark})

    def finish(self) -> None:
        """Empties the workspace. A failure is only a warning, since the result is in hand."""
        try:
            self._empty()
        except MachineError as error:
            self.session.log.warn(f"{error.message} `buildkit gc` reclaims the workspace.")

    def _empty(self) -> None:
        self.session.steps.close()
        self.session.workspace.capture("sh", "-ec", f"rm -f {_UNDER_WAY}; {_EMPTY}")

    @property
    def _mark(self) -> bytes:
        return fingerprint(self.manifest.text(), self.session.toolchain.id).encode()


@contextmanager
def open_replay(
    context: Context, log: BuildLog, manifest: Manifest, sources: Sources, purpose: str, offline: bool = False
) -> Iterator[Replay]:
    """Makes the manifest's image, and opens a workspace that no build uses. `offline` holds from then on."""
    recipe = with_secrets(recipe_of(manifest), context.secrets, log.write)
    check_packages(recipe)
    alone = context.settings.model_copy(update={"remote_cache": None, "remote_executor": None})
    with closing(Replay(manifest, sources)) as replay:
        replay.begin(replace(context, settings=alone), log, recipe)
        replay.toolchain(suffix=f"{purpose}-{manifest.identity[:12]}")
        if offline:
            replay.session = replace(replay.session, context=replace(replay.context, offline=True))
        yield replay


def recipe_of(manifest: Manifest) -> Recipe:
    """Returns the manifest's recipe with buildkit's own bubblewrap, since that runs on the host."""
    lock = manifest.recipe.lock
    own = read_lock(shipped("profiles") / "hello.lock").environments[SANDBOX]
    lock = lock.model_copy(update={"environments": lock.environments | {SANDBOX: own}})
    return manifest.recipe.model_copy(update={"lock": lock})


def check_packages(recipe: Recipe) -> None:
    """Raises if the lock lacks packages that the profile needs."""
    # A manifest of format 1 has no C library but the sysroot's.
    needed = {*prefix_specs(recipe.profile), "bazel"} - {GLIBC}
    if lacking := sorted(needed - recipe.lock.environments.keys()):
        raise InputError(f"The manifest's lock has no `{lacking[0]}` packages.", "Use it as it was written.")
