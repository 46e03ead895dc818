from dataclasses import asdict, replace
from datetime import datetime, timezone
from pathlib import Path

import click

from buildkit.cli import options
from buildkit.cli.options import RunOptions, with_run_options
from buildkit.cli.output import json_option, print_failure, print_json, say
from buildkit.nightly import baseline
from buildkit.nightly.reports import folder_of_test_results, write_test_results
from buildkit.runner.resolve import resolve
from buildkit.runner.result import failure_json
from buildkit.upstream_tests.run import SuiteRun, run_tests
from buildkit.upstream_tests.suite import checked_targets
from buildkit.upstream_tests.verdicts import Report, judge

_COLOURS = {"new": "red", "failed": "red", "fixed": "green", "recovered": "green"}


@click.command("test")
@options.profile_argument()
@click.option(
    "--target", "targets", multiple=True, metavar="TARGET", help="Run only these tests. Repeatable."
)
@click.option(
    "--nightly",
    "folder",
    type=options.FOLDER,
    metavar="DIR",
    help="Compare with the last night there. By default, where `nightly` last wrote this profile.",
)
@click.option(
    "--junit",
    type=click.Path(dir_okay=False, resolve_path=True, path_type=Path),
    metavar="FILE",
    help="Also write the results as JUnit XML.",
)
@with_run_options
@json_option
def command(
    profile_args: options.ProfileArgs,
    run_options: RunOptions,
    targets: tuple[str, ...],
    folder: Path | None,
    junit: Path | None,
    as_json: bool,
) -> None:
    """Run the source's own Bazel tests.

    The profile's `test` section chooses them, and they get this machine's GPUs if it has any. A test that
    passes on a rerun is flaky, not failed. Exits 1 if a test fails that is not in quarantine.
    """
    loaded, only = profile_args.load(), checked_targets(targets, "--target")
    if junit:
        folder_of_test_results(junit).check(junit)
    with run_options.context() as context:
        before = baseline.last_tests(baseline.nights_of(context.home, loaded, profile_args.gpu, folder))
        before = before or baseline.last_own_run(context.home, loaded)
        typed = replace(context, invocation=profile_args.invocation(loaded, run_options))
        run = run_tests(typed, loaded.name, lambda logged: resolve(loaded, logged), only=only)
    report, error = None, run.error
    if not error:
        today = datetime.now(timezone.utc).date()
        report = judge(run.outcomes, loaded.profile.test.quarantine, today, before, run.gpu, bool(only))
        error = report.error(loaded.name)
        if not only:
            baseline.remember_run(context.home, loaded, report)
        if junit:
            write_test_results(junit, loaded.name, run.outcomes, report)
    _print(run, report, as_json)
    click.get_current_context().exit(error.exit_code if error else 0)


def _print(run: SuiteRun, report: Report | None, as_json: bool) -> None:
    if run.error:
        print_failure(run.error, run.log)
    if as_json:
        print_json(
            {
                "status": "passed" if report and not report.failures else "failed",
                **(report.model_dump(mode="json") if report else {}),
                "tests": list(map(asdict, run.outcomes)),
                **failure_json(run.error, run.log),
            }
        )
        return
    if report:
        for finding in report.findings:
            heading = click.style(f"{finding.heading:<12}", fg=_COLOURS.get(finding.verdict, "yellow"))
            click.echo(f"{heading} {finding.target}: {finding.detail}")
        for note in report.notes:
            click.echo(note)
        click.secho(report.summary, fg="red" if report.failures else "green", bold=True)
        say("log", run.log)
