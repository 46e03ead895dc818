"""`build --watch`: waits for an edit to a folder that a profile builds."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import watchfiles

from buildkit.errors import InputError
from buildkit.profile.load import LoadedProfile

_QUIET_MILLISECONDS = 20  # an editor saves in several steps
_NOISE = re.compile(
    r"(/\.git|/__pycache__|\.artifacts)(/|$)"
    r"|(\.sw[a-px]|~|\.whl|\.partial|\.(manifest|cdx)\.json|\.requirements\.txt)$"
)


def watched_paths(loaded: LoadedProfile) -> list[Path]:
    """Returns the profile's folders, and the other files of the user's that decide its wheels."""
    profile = loaded.profile
    sources = (profile.source, *profile.pins.values())
    folders = [Path(source.path, source.subdir or "") for source in sources if source.path]
    if not folders:
        raise InputError(
            f"--watch follows a folder, and {loaded.name} builds none.",
            "Add --set source.path=FOLDER, or give a pin a `path`.",
        )
    named = (
        *profile.patches,
        profile.smoke and profile.smoke.script,
        *(pin.build_file for pin in profile.pins.values()),
    )
    files = (*loaded.files, *(Path(name) for name in named if name and Path(name).is_absolute()))
    return [path.resolve() for path in (*folders, *files) if path.exists()]


@contextmanager
def watching(paths: Sequence[Path], own: Sequence[Path]) -> Iterator[threading.Event]:
    """Yields an event that is set by any change under `paths`, except to buildkit's `own` folders."""
    changed, ended, started = threading.Event(), threading.Event(), threading.Event()
    failures: list[Exception] = []
    folders = [path for path in paths if path.is_dir()]

    def counts(_: watchfiles.Change, name: str) -> bool:
        path = Path(name)
        is_watched = path in paths or any(map(path.is_relative_to, folders))
        return is_watched and not _NOISE.search(name) and not any(map(path.is_relative_to, own))

    def follow(places: Sequence[Path], recursive: bool) -> None:
        for polls in (None, True):  # a large tree can use up the system's inotify watches
            try:
                for changes in watchfiles.watch(
                    *places,
                    watch_filter=counts,
                    step=_QUIET_MILLISECONDS,
                    stop_event=ended,
                    rust_timeout=200,
                    yield_on_timeout=True,
                    recursive=recursive,
                    force_polling=polls,
                    ignore_permission_denied=True,
                ):
                    if recursive:
                        started.set()
                    if changes:
                        changed.set()
                return
            except (OSError, RuntimeError) as failure:
                failures.append(failure)
        started.set()

    # An editor replaces a file, so its folder is what must be watched.
    beside = list({path.parent for path in paths if path not in folders})
    threads = [threading.Thread(target=follow, args=pair) for pair in ((beside, False), (folders, True))]
    try:
        for thread in threads:
            thread.start()
        started.wait()
        if len(failures) > 1:
            raise InputError(
                f"Cannot watch {os.path.commonpath(folders)}: {failures[-1]}.", "Leave --watch out."
            )
        yield changed
    finally:
        ended.set()
        for thread in threads:
            thread.join()
