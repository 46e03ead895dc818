"""Does the source support the profile's Python, and is it the one that the user runs?"""

import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from buildkit.check.problem import Case, Problem, error
from buildkit.hardware.toolkits import major_minor

_ANSWER_SECONDS = 5
_FIRST_FREE_THREADED = (3, 13)


def problems(case: Case) -> Iterator[Problem]:
    wanted = case.profile.python_minor
    span = case.span("free-threaded" if case.profile.free_threaded else "python")
    source = f"{case.title} {case.version}"
    if case.profile.free_threaded and major_minor(wanted.rstrip("t")) < _FIRST_FREE_THREADED:
        yield error(f"There is no Python {wanted}: free threading began with 3.13.", "Set `python` to 3.14t.")
    elif span and wanted not in span:
        message = f"{source} builds for Python {span}, not {wanted}."
        yield error(message, "Set `python`, or --python, to one of those.", span.verified)
    elif not span and case.profile.free_threaded and case.span("python"):
        fix = f"Set `python`, or --python, to {wanted.rstrip('t')}."
        yield error(f"{source} does not build for a free-threaded Python such as {wanted}.", fix)


def users_python() -> str | None:
    """Returns the version, such as 3.12, of the Python on PATH. buildkit's own may be another."""
    program = shutil.which("python3") or shutil.which("python")
    return _version_of(program) if program else None


@cache
def _version_of(program: str) -> str | None:
    if named := re.fullmatch(r"python(3\.\d+t?)", Path(program).resolve().name):
        return named[1]
    try:
        answer = subprocess.run(
            [program, "-VV"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_ANSWER_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    printed = re.match(r"Python (3\.\d+)", answer.stdout)
    return printed[1] + "t" * ("free-threading" in answer.stdout) if printed else None
