"""A user's Python: what is installed for it, and how to run the probe in it."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import Distribution, distributions
from pathlib import Path
from typing import Any

import psutil
from packaging.utils import canonicalize_name

from buildkit.engine.scripts import script
from buildkit.errors import InputError
from buildkit.util.resources import read_table

FACTS = read_table(Path(__file__).with_name("facts.yaml"))
Variables = Mapping[str, str | None]
"""Changes to the environment's variables. None unsets one."""

# Both frameworks would take most of the GPU's memory, which may also drive a screen.
SPARE_GPU_MEMORY = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TF_FORCE_GPU_ALLOW_GROWTH": "true"}
_IDLE_SECONDS, _STEP_SECONDS, _GPU_STEP_SECONDS = 10, 60, 600


@dataclass(frozen=True)
class Answer:
    facts: Mapping[str, Any]
    output: str
    failures: Mapping[str, str]
    """What each step that failed said, in order."""


@dataclass(frozen=True)
class Interpreter:
    executable: str
    version: str
    packages: Mapping[str, Distribution]


def find_python(given: str) -> Interpreter:
    """Returns the Python at a path, in an environment's folder, or of that name on PATH."""
    path = os.path.expanduser(given)  # noqa: PTH111 - never raises
    places = [f"{path}/bin/python", f"{path}/bin/python3", f"{path}/python3", path] if given else []
    program = next(filter(None, map(shutil.which, places)), None)
    fix = "Give a Python, such as python3 or .venv/bin/python, or an environment's folder."
    if not program:
        raise InputError(f"There is no Python at {given!r}.", fix)
    try:
        facts = probe(program, "python").facts
    except OSError as error:
        raise InputError(f"{program} cannot be run: {error.strerror}.", fix) from None
    if "path" not in facts:
        raise InputError(f"{program} does not answer as Python 3.8 or later.", fix)
    found = reversed([one for one in distributions(path=facts["path"]) if one.read_text("METADATA")])
    packages = {str(canonicalize_name(one.metadata["Name"] or "")): one for one in found}  # the first wins
    return Interpreter(facts["executable"], facts["version"], packages)


def probe(program: str, task: str, *arguments: object, variables: Variables | None = None) -> Answer:
    """Runs one task of the probe, and stops it if it hangs."""
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "output").open("wb") as output:
        written = Path(scratch, "facts")
        written.touch()
        env = {**os.environ, **SPARE_GPU_MEMORY, "KERAS_HOME": scratch, **(variables or {})}
        process = psutil.Popen(
            [program, "-B", script("probe_environment"), written, task, json.dumps(arguments)],
            env={name: value for name, value in env.items() if value is not None},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            code = _wait(process, written)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        facts, said = _read(written), Path(output.name).read_text(errors="replace")
    failures = {key[7:]: value for key, value in facts.items() if key.startswith("failed ")}
    if step := facts.get("step", "the start"):
        how = "it hung" if code is None else signal.strsignal(-code) if code < 0 else f"exit status {code}"
        failures[step] = f"{how}. {telling_line(said) if code else ''}".strip()
    return Answer(facts, said, failures)


def telling_line(output: str) -> str:
    """Returns the last fatal line of a program's output, or else its last line."""
    lines = output.strip().splitlines() or [""]
    fatal = [line for line in lines if re.match(r"F\d{4} |[\d :.-]+F |\w*Error: ", line)]
    return (fatal or lines)[-1]


def _read(written: Path) -> dict[str, Any]:
    lines = written.read_text().split("\n")[:-1]  # the last may be unfinished
    return {key: value for line in lines for key, value in json.loads(line).items()}


def _wait(process: psutil.Popen, written: Path) -> int | None:
    """Returns the exit status, or None once a step takes too long, or an import uses no CPU for a while."""
    since: dict[object, float] = {}
    while True:
        with suppress(psutil.TimeoutExpired):
            return int(process.wait(0.5) or 0)
        facts, now = _read(written), time.monotonic()
        step, work = facts.get("step"), round(sum(process.cpu_times()[:4]), 1)
        limit = _GPU_STEP_SECONDS if "computed" in facts else _STEP_SECONDS
        is_idle = now - since.setdefault(work, now) > _IDLE_SECONDS and step in (None, "the import")
        if is_idle or now - since.setdefault(step, now) > limit:
            return None
