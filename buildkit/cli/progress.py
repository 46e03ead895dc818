"""Progress on standard error: one live line on a terminal, plain lines anywhere else."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import click

from buildkit.cli.output import console
from buildkit.context.report import Reporter

_PLAIN_EVERY_SECONDS = 30
_SHORTEST_WINDOW_SECONDS, _RATE_WINDOW_SECONDS = 10, 600


@contextmanager
def showing_progress(verbose: bool = False) -> Iterator[Reporter]:
    if sys.stderr.isatty() and not os.environ.get("CI") and os.environ.get("TERM") != "dumb":
        live = _Live(verbose)
        with live.bar:
            yield live
    else:
        yield _Plain(verbose)


def clock(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


class Estimate:
    """The time that a transfer or a compile has left, at its recent rate."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, int, int]] = deque()
        self._lock = threading.Lock()  # downloads run in several threads

    def seconds_left(self, now: float, done: int, total: int) -> float | None:
        with self._lock:
            samples = self._samples
            # A count that falls is another command's, and Bazel's total leaps while it is still finding work.
            if samples and (done < samples[-1][1] or total > samples[0][2] * 1.25):
                samples.clear()
            if not samples or now - samples[-1][0] >= 1:
                samples.append((now, done, total))
            while now - samples[0][0] > _RATE_WINDOW_SECONDS:
                samples.popleft()
            # The first fifth is left out: Bazel starts with quick bookkeeping and hits in its cache.
            start = samples[0][0] + (samples[-1][0] - samples[0][0]) / 5
            since, done_then, total_then = next(sample for sample in samples if sample[0] >= start)
        # Bazel's total keeps growing through a large build, so what counts is how fast the gap closes.
        left, closed = total - done, (total_then - done_then) - (total - done)
        if now - since < _SHORTEST_WINDOW_SECONDS or closed <= 0:
            return None
        seconds = left * (now - since) / closed
        # The last few actions link and package, one after another, so the others' rate says nothing of them.
        return seconds if seconds >= _SHORTEST_WINDOW_SECONDS else None


class _Plain(Reporter):
    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._started = self._shown = time.monotonic()
        self._stage = ""
        self._estimate = Estimate()

    def stage(self, name: str) -> None:
        self._stage, self._estimate, self._shown = name, Estimate(), time.monotonic()
        self._say(f"[{clock(time.monotonic() - self._started)}] {name}", "cyan")

    def note(self, text: str) -> None:
        self._say(f"  {text}")

    def warn(self, text: str) -> None:
        self._say(f"  warning: {text}", "yellow")

    def output(self, line: str) -> None:
        if self._verbose:
            self._say(line)

    def progress(self, done: int, total: int, unit: str) -> None:
        now, text = time.monotonic(), self._describe(done, total, unit)
        if now - self._shown >= _PLAIN_EVERY_SECONDS and done < total:  # Bazel starts at 1 of 1
            self._shown = now
            self._say(f"[{clock(now - self._started)}] {self._stage}: {text}")

    def _describe(self, done: int, total: int, unit: str) -> str:
        count = (
            f"{done >> 20:,} of {total >> 20:,} MiB" if unit == "bytes" else f"{done:,} of {total:,} {unit}"
        )
        left = self._estimate.seconds_left(time.monotonic(), done, total)
        return count if left is None else f"{count}, about {clock(left)} left at this rate"

    def _say(self, text: str, colour: str | None = None) -> None:
        click.secho(text, fg=colour, err=True)


class _Live(_Plain):
    def __init__(self, verbose: bool) -> None:
        from rich import progress

        super().__init__(verbose)
        self.bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(24),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[detail]}", markup=False),
            console=console(stderr=True),
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
        )
        self._task = self.bar.add_task("", total=None, detail="")

    def stage(self, name: str) -> None:
        super().stage(name)
        # Only a new task can go back to having no total.
        self.bar.remove_task(self._task)
        self._task = self.bar.add_task(name, total=None, detail="")
        self.bar.tasks[0].start_time = self._started

    def progress(self, done: int, total: int, unit: str) -> None:
        # A task that reaches its total stops its clock, but Bazel's total grows as it goes.
        self.bar.update(self._task, completed=done, total=total + 1, detail=self._describe(done, total, unit))

    def _say(self, text: str, colour: str | None = None) -> None:
        self.bar.console.print(text, style=colour, soft_wrap=True)
