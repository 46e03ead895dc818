"""One night: builds every cell in turn, and leaves the folder usable after each step."""

from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from pathlib import Path

from buildkit.context import Context
from buildkit.context.home import holding
from buildkit.errors import InputError
from buildkit.nightly.attempt import Attempt, NightOptions
from buildkit.nightly.baseline import remember_folder
from buildkit.nightly.history import HISTORY, Entry, History, next_night, read_history, time_of, write_history
from buildkit.nightly.index import WheelIndex
from buildkit.nightly.matrix import Cell
from buildkit.nightly.reports import REPORTS, folder_of_reports, write_reports
from buildkit.nightly.revisions import Follower
from buildkit.output.folder import OutputFolder, single_file
from buildkit.profile.load import LoadedProfile

_LOCK = ".lock"
_CLOCK_JUMP = timedelta(days=30)  # after a smaller one, the dates soon catch up by themselves


def run_night(context: Context, cells: Sequence[Cell], options: NightOptions) -> list[Entry]:
    out = options.out
    for cell in cells:
        if cell.target in (HISTORY, *REPORTS):
            raise InputError(f"A profile named {cell.target} would replace that report.", "Rename it.")
    # The lock is in the folder, because the runs that share it need not share a home.
    single_file(out / _LOCK, "--out", lambda _: False).check(out / _LOCK)
    waiting = f"Waiting for another run that writes to {out}."
    with context.home.in_use(), holding(out / _LOCK, lambda: context.reporter.note(waiting)):
        history = read_history(out)
        folder = folder_of_reports(out, history)
        folder.check(*(out / name for name in REPORTS))
        night, follower = _tonight(out, history), _resuming(history, cells)
        for cell in cells:
            history = history.with_entry(
                Entry(target=cell.target, python=cell.python, status="unfinished", night=night, built=night)
            )
        history = history.shortened()
        folder.remove(set(out.glob("*/logs/*")) - {out / log for log in history.logs()})
        _record(folder, history)
        for cell, entry in zip(cells, history.on(night), strict=True):
            context.reporter.stage(entry.title)
            if isinstance(cell.loaded, LoadedProfile):
                remember_folder(context.home, cell.loaded, out)
            entry = Attempt(context, cell, entry, history.of(*entry.cell), follower, options).run()
            history = history.with_entry(entry)
            with context.time_limit.deferred():
                _record(folder, history)
            if entry.is_paused:
                break
        return history.on(night)


def _tonight(out: Path, history: History) -> str:
    """Returns this night's id, unless a wrong clock would give its wheels a false date for months."""
    now, indexes = datetime.now(timezone.utc), (WheelIndex(builds.parent) for builds in out.glob("*/builds"))
    night = next_night([*history.nights, *(it.night for index in indexes for it in index.releases())], now)
    if time_of(night) > now + _CLOCK_JUMP:
        raise InputError(
            f"{out} has a night of {time_of(night):%Y-%m-%d}, and this machine's date is {now:%Y-%m-%d}.",
            f"Set the clock. If it is right, delete {HISTORY} and the later nights in TARGET/builds/. "
            "Whoever installed their wheels then needs `pip install --force-reinstall`.",
        )
    return night


def _resuming(history: History, cells: Sequence[Cell]) -> Follower:
    """Returns a follower that stays at a paused night's commits, since otherwise no night might finish."""
    follower, last = Follower(), history.on(history.nights[-1]) if history.entries else []
    commits = {entry.cell: entry.commits for entry in last if any(entry.is_paused for entry in last)}
    for cell in cells:
        if isinstance(cell.loaded, LoadedProfile):
            follower.stay_at(cell.loaded, commits.get((cell.target, cell.python), {}))
    return follower


def _record(folder: OutputFolder, history: History) -> None:
    write_history(folder.path, history)
    write_reports(folder, history)
