"""Discards a damaged copy of a source, so that it is fetched again."""

import time
from collections.abc import Callable
from typing import TypeVar

from buildkit.context import Context
from buildkit.errors import BuildkitError, StepError
from buildkit.source.store import Store
from buildkit.util.files import discard

_NOT_FROM_DAMAGE = ("network", "disk", "certificate", "checksum", "missing-download")
_COARSEST_FILE_TIME = 2

T = TypeVar("T")


def refetching_if_damaged(context: Context, action: Callable[[], T]) -> T:
    """Runs `action`, and once more if it failed while buildkit's copy of a source was damaged.

    Damage shows as anything from a missing file to a patch that does not apply, so git is asked.
    """
    started = time.time() - _COARSEST_FILE_TIME
    try:
        return action()
    except (BuildkitError, OSError) as error:
        if isinstance(error, StepError) or getattr(error, "category", "") in _NOT_FROM_DAMAGE:
            raise
        used = [path for path in context.home.sources.glob("*.git") if path.stat().st_mtime >= started]
        if not [path for path in used if _discard_if_damaged(context, Store(path))]:
            raise
    return action()


def _discard_if_damaged(context: Context, store: Store) -> bool:
    with store.opened(context.home):
        index = {"GIT_INDEX_FILE": str(store.path / "folder.index")}
        found = store.attempt("fsck", "--no-dangling", "--no-progress", env=index)
        said = (found.stderr + found.stdout).splitlines()
        # Upstream's own oddities, such as a malformed date, are no damage.
        if not found.returncode or all(
            line.startswith((b"error in ", b"warning", b"notice")) for line in said
        ):
            return False
        context.warn_of_retry(f"The cached source {store.path.stem} is damaged; getting it again.")
        discard(store.path)
        return True
