import shlex
from dataclasses import asdict, replace
from pathlib import Path

import click

from buildkit.bisect.bisection import Bisection, BisectOptions, Culprit
from buildkit.bisect.ends import Range, find_ends
from buildkit.cli import options
from buildkit.cli.options import RunOptions, with_run_options
from buildkit.cli.output import json_option, print_json
from buildkit.context.invocation import Invocation
from buildkit.nightly.baseline import nights_of
from buildkit.profile.secrets import read_secrets
from buildkit.upstream_tests.suite import checked_targets
from buildkit.util.text import printable


@click.command("bisect")
@options.profile_argument()
@click.option("--good", metavar="REF", help="A commit that works. By default, the last good night's.")
@click.option(
    "--bad", metavar="REF", help="One that fails. By default the first bad night's, else the newest."
)
@click.option("--pin", metavar="NAME", help="Search this pin, such as xla, and hold the rest still.")
@click.option(
    "--upstream", is_flag=True, help="Search the branch that `merge` names, and hold the rest still."
)
@click.option("--test", metavar="TARGET", help="Hunt this test's failure instead of the build's.")
@click.option("--match", metavar="TEXT", help="A failure is the hunted one if its log holds this text.")
@click.option(
    "--nightly",
    "folder",
    type=options.FOLDER,
    metavar="DIR",
    help="The nights to start from. By default, where `nightly` last wrote this profile.",
)
@click.option("--restart", is_flag=True, help="Try again the commits that earlier runs have tried.")
@with_run_options
@json_option
def command(
    profile_args: options.ProfileArgs,
    run_options: RunOptions,
    good: str | None,
    bad: str | None,
    pin: str | None,
    upstream: bool,
    test: str | None,
    match: str | None,
    folder: Path | None,
    restart: bool,
    as_json: bool,
) -> None:
    """Find the commit that broke a build, its smoke test or a test.

    Searches the source and the pins that moved between the last good night and the first bad one.
    Commits that fail in another way are skipped. After an interrupt, the same command resumes.
    """
    loaded = profile_args.load()
    tests = checked_targets([test] if test else [], "--test")
    with run_options.context() as shown, shown.home.in_use():
        context = shown.with_secrets(read_secrets(loaded.profile.secrets))
        nights = nights_of(context.home, loaded, profile_args.gpu, folder)
        ends = find_ends(context, loaded, nights, Range(good, bad, pin, upstream))
        bisection = Bisection(context, loaded, ends, BisectOptions(tests, match, restart))
        culprits = bisection.run()
    found = culprits[0] if len(culprits) == 1 else None
    typed = profile_args.invocation(loaded, run_options)
    reproduce = _command_for(found, bisection, typed) if found else None
    if as_json:
        print_json(
            {
                "status": "found" if found else "ambiguous",
                "first_bad": found and asdict(found),
                "candidates": list(map(asdict, culprits)),
                "reproduce": reproduce,
                "diagnosis": bisection.symptom.failure.diagnosis.as_json(),
                "trials": list(map(asdict, bisection.trials)),
            }
        )
    else:
        _print(culprits, bisection, reproduce)
    click.get_current_context().exit(0 if found else 1)


def _print(culprits: list[Culprit], bisection: Bisection, reproduce: str | None) -> None:
    if len(culprits) == 1:
        click.secho("first bad commit:", fg="green", bold=True)
    else:
        click.secho("skipped commits hide the first bad one; it is one of:", fg="yellow", bold=True)
    for culprit in culprits:
        click.echo(printable(f"  {culprit.part} {culprit.commit} {culprit.subject}"))
        click.echo(printable(f"    {culprit.author}, {culprit.date}"))
        if culprit.merged_by:
            click.echo(f"    merged by {culprit.merged_by}")
        if culprit.rewinds:
            click.echo("    older than the good end: the branch was rewritten from here, and lost a fix")
    click.echo(f"failure: {bisection.symptom.failure.cause}")
    if reproduce:
        click.echo(f"see it with:\n  {reproduce}")
    else:
        click.echo("If the skipped ones fail as the bad end does, name text from their logs with --match.")


def _command_for(culprit: Culprit, bisection: Bisection, typed: Invocation) -> str:
    at_the_culprit = replace(typed, settings=(*typed.settings, *culprit.settings))
    words = at_the_culprit.words("build" if bisection.tests is None else "test")
    return shlex.join([*words, *(word for test in bisection.tests or () for word in ("--target", test))])
