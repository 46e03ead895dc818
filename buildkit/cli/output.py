"""Results go to standard output, everything else to standard error."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from buildkit.errors import BuildkitError, Diagnosis

if TYPE_CHECKING:  # `--help` and `explain` load this module, and need neither
    from rich.console import Console

    from buildkit.check import Problem
    from buildkit.check.published import Advice

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")


def print_json(result: Mapping[str, object]) -> None:
    click.echo(json.dumps(result, indent=2, default=str))


def say(label: str, text: object, colour: str | None = None, *, err: bool = False) -> None:
    """Prints a line such as `fix: TEXT`, with its label in bold."""
    click.echo(f"{click.style(f'{label}:', fg=colour, bold=True)} {text}", err=err)


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say("warning", warning, "yellow", err=True)


def print_error(error: BuildkitError) -> None:
    say("error", error.message, "red", err=True)
    if error.fix:
        say("fix", error.fix, err=True)


def print_failure(error: BuildkitError, log: Path | None) -> None:
    """Prints the diagnosis and where the log is, or for bad input the message and its fix."""
    if error.diagnosis:
        print_diagnosis(error.diagnosis, stderr=True)
        say("log", log, err=True)
    else:
        print_error(error)


def console(stderr: bool = False) -> "Console":
    """Returns a rich console that prints users' text as it is, never as markup."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


COLOURS = {"ok": "green", "warning": "yellow", "error": "red"}


def print_problems(problems: Iterable["Problem"], err: bool = False) -> None:
    for problem in problems:
        say(problem.severity, problem.message, COLOURS[problem.severity], err=err)
        if problem.fix:
            say("  fix", problem.fix, err=err)


def print_advice(advice: "Advice | None") -> None:
    """Prints what the published wheel does, unless a warning has said it."""
    if advice and not advice.spares_the_build:
        say("note", advice.message)
        if advice.install:
            say("  install", advice.install)


_RETRY = {
    "none": "can help",
    "wait": "can help, after a pause",
    "fewer-jobs": "can help, with fewer jobs",
    "larger-heap": "can help, with a larger heap for Bazel",
}


def print_diagnosis(diagnosis: Diagnosis, *, stderr: bool) -> None:
    if diagnosis.category == "none":
        say("no failure", diagnosis.cause, "green", err=stderr)
        return
    say(diagnosis.category, diagnosis.cause, "red", err=stderr)
    for evidence in diagnosis.evidence:
        click.echo(f"  {click.style(f'line {evidence.line}:', dim=True)} {evidence.text}", err=stderr)
    say("fix", diagnosis.fix, err=stderr)
    if diagnosis.retry:
        say("retry", _RETRY[diagnosis.remedy], err=stderr)
    elif diagnosis.category != "unknown":
        say("retry", "will not help until this is fixed", err=stderr)
