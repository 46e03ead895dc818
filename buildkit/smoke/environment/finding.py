"""One thing that was found, and the command that puts findings right."""

import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from uv import find_uv_bin

from buildkit.check.problem import Problem
from buildkit.smoke.environment.interpreter import FACTS, Interpreter, Variables


@dataclass(frozen=True)
class Finding(Problem):
    fix: str = ""
    variables: Variables = field(default_factory=dict)
    remove: Sequence[str] = ()
    reinstall: Sequence[str] = ()
    install: Sequence[str] = ()


def command_for(python: Interpreter, findings: Sequence[Finding]) -> str | None:
    """Returns one shell command that changes the variables, and the packages with pip or else uv."""
    steps = [
        f"unset {name}" if value is None else f"export {name}={shlex.quote(value)}"
        for name, value in changes_of(findings).items()
    ]
    for key, words in (("remove", ()), ("reinstall", ("--force-reinstall", "--no-deps")), ("install", ())):
        if named := dict.fromkeys(name for finding in findings for name in getattr(finding, key)):
            verb = "uninstall" if key == "remove" else "install"
            if "pip" in python.packages:
                tool = [python.executable, "-m", "pip", verb, *["-y"] * (key == "remove")]
            else:
                uv = "uv" if shutil.which("uv") else find_uv_bin()
                tool = [uv, "pip", verb, "--python", python.executable]
            steps.append(shlex.join([*tool, *words, *named]))
    return " && ".join(steps) or None


def changes_of(findings: Sequence[Finding]) -> dict[str, str | None]:
    return {name: value for finding in findings for name, value in finding.variables.items()}


def without_source_of(file: str) -> Variables:
    """Returns the changes that take the entries which lead to this file out of the search variables."""
    changes = {}
    for name in FACTS["redirecting"]:
        entries = os.environ.get(name, "").split(":")
        kept = [entry for entry in entries if not (entry and _leads(entry, file, name))]
        if kept != entries:
            changes[name] = ":".join(filter(None, kept)) or None
    return changes


def _leads(entry: str, file: str, variable: str) -> bool:
    pattern = "nvidia/*/lib/lib*" if variable == "PYTHONPATH" else "lib*.so*"
    return any(str(path.resolve()) == file for path in (Path(entry), *Path(entry).glob(pattern)))
