from pathlib import Path

import click

from buildkit.cli import options
from buildkit.cli.options import RunOptions, with_build_options
from buildkit.cli.output import json_option, print_diagnosis, print_json, say
from buildkit.cli.progress import clock
from buildkit.errors import PausedError
from buildkit.nightly.attempt import NightOptions
from buildkit.nightly.history import Entry
from buildkit.nightly.matrix import expand
from buildkit.nightly.night import run_night
from buildkit.nightly.reports import PAGE


@click.command("nightly")
@options.matrix_arguments
@click.option("--out", type=options.FOLDER, required=True, metavar="DIR", help="The folder to serve or sync.")
@click.option(
    "--keep",
    type=click.IntRange(1),
    metavar="N",
    help="Good builds to keep for each target and Python. By default as last time, and at first 7.",
)
@click.option(
    "--publish-logs", is_flag=True, help="Put whole logs in DIR, and not only each failure's cause."
)
@click.option("--test", "gate", is_flag=True, help="Publish only if `buildkit test` passes too.")
@click.option("--force", is_flag=True, help="Build even if nothing has moved.")
@with_build_options
@json_option
def command(
    matrix: options.MatrixArgs,
    out: Path,
    keep: int | None,
    publish_logs: bool,
    gate: bool,
    force: bool,
    run_options: RunOptions,
    as_json: bool,
) -> None:
    """Build what has moved upstream, and publish it for pip.

    Follows the `track` branch of each profile and of its pins. Wheels that pass go to DIR/TARGET/simple/,
    and DIR/index.html shows how the nights went. Exits 75 if it paused, and otherwise 1 if any build failed.
    """
    settings = matrix.settings + ("test.gate=true",) * gate
    cells = expand(matrix.profiles, settings, matrix.pythons, matrix.gpus)
    with run_options.context() as context:
        entries = run_night(context, cells, NightOptions(out, keep, force, publish_logs))
    failed = [entry for entry in entries if entry.failure]
    is_paused = any(entry.status == "unfinished" for entry in entries)
    for entry in failed:
        _print_failure(entry, out)
    if as_json:
        builds = [e.model_dump(mode="json") | {"index": out / e.target / "simple"} for e in entries]
        status = "paused" if is_paused else "failed" if failed else "passed"
        print_json({"status": status, "night": entries[0].night, "page": out / PAGE, "builds": builds})
    else:
        for entry in entries:
            _print_entry(entry, out)
        click.echo(f"status page: {out / PAGE}")
    click.get_current_context().exit(PausedError.exit_code if is_paused else 1 if failed else 0)


def _print_failure(entry: Entry, out: Path) -> None:
    assert entry.failure
    click.secho(f"{entry.title}, in the {entry.failure.stage} stage:", bold=True, err=True)
    print_diagnosis(entry.failure.diagnosis, stderr=True)
    if log := entry.test_log or entry.log:
        say("log", out / log, err=True)


def _print_entry(entry: Entry, out: Path) -> None:
    colour, status = {"published": "green", "failed": "red"}.get(entry.status), entry.status
    status_shown = click.style("paused" if status == "unfinished" else status, fg=colour, bold=True)
    click.echo(f"{status_shown} {entry.title}, in {clock(entry.seconds)}")
    for project, version in entry.versions.items():
        click.echo(f"  {project} {version}")
    if entry.versions:
        click.echo(f"  index: {(out / entry.target / 'simple').as_uri()}/")
    if entry.tests:
        click.echo(f"  tests: {entry.tests.summary}")
    for patch in entry.absorbed_patches:
        click.echo(f"  upstream has absorbed the patch {patch}")
