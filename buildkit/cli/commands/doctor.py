from collections.abc import Sequence

import click

from buildkit.check import Problem
from buildkit.cli import options
from buildkit.cli.output import COLOURS, json_option, print_json, say
from buildkit.context.home import Home
from buildkit.context.settings import load_settings
from buildkit.errors import MachineError
from buildkit.hardware import find_gpus
from buildkit.maintenance.doctor import examine
from buildkit.smoke.environment.examine import examine_environment
from buildkit.util.text import printable


@click.command("doctor")
@options.profile_argument(required=False)
@click.option(
    "--env",
    metavar="PYTHON",
    help="Examine the TensorFlow or JAX of this Python, or of an environment's folder.",
)
@options.engine_option
@json_option
def command(profile_args: options.ProfileArgs, env: str | None, engine: str | None, as_json: bool) -> None:
    """Say whether this machine is ready to build, and what to fix.

    Without PROFILE, it is measured against a TensorFlow GPU build. Exits 3 if it cannot build at all.
    With --env it says instead why an installed framework does not use the GPU, and exits 1 on an error.
    """
    if env is not None:
        if profile_args.name or profile_args.settings or profile_args.python or engine:
            raise click.UsageError("--env examines what is installed, so only --gpu and --json go with it.")
        _examine_environment(env, profile_args.gpu, as_json)
    if not profile_args.name and profile_args.has_overrides:
        raise click.UsageError("--set, --python and --gpu change a PROFILE. Name one.")
    profile = profile_args.load().profile if profile_args.name else None
    findings = examine(profile, Home.default(), engine=engine or load_settings().engine)
    ready = all(finding.severity != "error" for finding in findings)
    if as_json:
        print_json({"ready": ready, "findings": [finding.as_json() for finding in findings]})
    else:
        _print(findings)
    if not ready:
        click.get_current_context().exit(MachineError.exit_code)


def _examine_environment(python: str, gpu: str | None, as_json: bool) -> None:
    found = examine_environment(python, find_gpus(gpu) if gpu else ())
    errors = [problem for problem in found.problems if problem.severity == "error"]
    if as_json:
        problems = [
            {"severity": it.severity, "message": it.message, "fix": it.fix or f"Run: {found.command}"}
            for it in found.problems
        ]
        findings = [finding.as_json() for finding in found.findings]
        print_json({"problems": problems, "install": found.command, "findings": findings})
    else:
        _print(found.findings)
        click.secho(printable(f"cause: {errors[0].message}") if errors else "All is well.", bold=True)
        if found.command:
            click.echo(f"{'To mend it' if errors else 'For the best result'}, run:\n  {found.command}")
        elif errors:
            click.echo(printable(errors[0].fix))
    click.get_current_context().exit(1 if errors else 0)


def _print(findings: Sequence[Problem]) -> None:
    for finding in findings:
        status = click.style(f"{finding.severity:8}", fg=COLOURS[finding.severity], bold=True)
        click.echo(f"{status} {finding.topic:8} {printable(finding.message)}")
        if finding.fix:
            say(f"{'':18}fix", finding.fix)
