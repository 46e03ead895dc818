import shlex
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import click

from buildkit.cli import options
from buildkit.cli.options import ProfileArgs, RunOptions, with_build_options
from buildkit.cli.output import json_option, print_failure, print_json
from buildkit.cli.progress import clock
from buildkit.context.home import Home
from buildkit.errors import BuildkitError, InputError, interrupted
from buildkit.runner.build import Options, build
from buildkit.runner.debug import for_debugging
from buildkit.runner.resolve import resolve, resolve_with_news
from buildkit.runner.result import Result, combined_json, ended_by
from buildkit.runner.stages import STOPS, Build


@click.command("build")
@options.profile_argument(several_pythons=True)
@click.option(
    "--out", type=options.FOLDER, default="dist", metavar="DIR", help="Where wheels go (default dist)."
)
@click.option("--until", type=click.Choice(STOPS), metavar="STAGE", help=f"Stop after: {', '.join(STOPS)}.")
@click.option("--force", is_flag=True, help="Run Bazel even though the result is known.")
@click.option(
    "--watch", is_flag=True, help="Keep Bazel's server, and build again when a folder source changes."
)
@click.option("--debug", is_flag=True, help="Build for a debugger, and write compile_commands.json in --out.")
@click.option(
    "--from",
    "prebuilt",
    metavar="URL",
    help="Take this very build from what `nightly` or `build --out` published there, if it has it.",
)
@with_build_options
@json_option
def command(
    profile_args: ProfileArgs,
    run_options: RunOptions,
    out: Path,
    until: str | None,
    force: bool,
    watch: bool,
    debug: bool,
    prebuilt: str | None,
    as_json: bool,
) -> None:
    """Build, audit and smoke-test a profile's wheels.

    PROFILE is a name from `buildkit list` or a YAML file. A build that was interrupted or paused resumes.
    """
    builds = replace(profile_args, debug_in=out if debug else None).for_each_python()
    chosen = Options(out, until=until, force=force, prebuilt=prebuilt)
    if watch and (len(builds) > 1 or run_options.time_limit):
        raise click.UsageError("--watch goes with one --python, and with no --time-limit.")
    if watch:
        _watch(builds[0], run_options, chosen, as_json)
    results = _build_each(builds, run_options, chosen)
    _report(builds, results, until, as_json)
    click.get_current_context().exit(ended_by(results).exit_code)


def _build_each(
    builds: Sequence[ProfileArgs], run_options: RunOptions, chosen: Options, open_build: Build | None = None
) -> list[Result]:
    """Returns each build's result. One that fails does not stop the others; an interrupt does."""
    results: list[Result] = []
    try:
        profiles = [for_debugging(it.load(), it.debug_in) if it.debug_in else it.load() for it in builds]
        with run_options.context() as context:
            for loaded in profiles if len(profiles) > 1 else ():  # the last Python's refusal comes first too
                resolve(loaded, context)
            for arguments, loaded in zip(builds, profiles, strict=True):
                if len(builds) > 1:
                    context.reporter.stage(f"Python {loaded.profile.python}")
                typed = replace(context, invocation=arguments.invocation(loaded, run_options))
                get_recipe = partial(resolve_with_news, loaded)
                results.append(build(typed, loaded.name, get_recipe, chosen, results.append, open_build))
    except BuildkitError as error:
        results = [*(it for it in results if it.status != "paused"), Result.of_error(error)]
    except KeyboardInterrupt as interrupt:
        if not results or results[-1].exit_code != interrupted(interrupt).exit_code:
            results.append(Result.of_error(interrupted(interrupt)))
    return results


def _watch(arguments: ProfileArgs, run_options: RunOptions, chosen: Options, as_json: bool) -> NoReturn:
    from buildkit.runner.watch import watched_paths, watching  # its library is slow to load

    paths, home = watched_paths(arguments.load()), Home.default()
    own = [folder for folder in (home.path, run_options.cache_dir) if folder]
    open_build = Build([chosen.out], chosen.until, watching=True)
    with closing(open_build), home.in_use():
        last = None
        while True:
            with suppress(InputError):  # the build reports a broken profile
                paths = watched_paths(arguments.load())
            with watching(paths, chosen.out, own) as changed:
                (result,) = _build_each([arguments], run_options, chosen, open_build)[-1:]
                identity = result.published and result.published.manifest.identity
                if not identity or identity != last:  # an ignored file's change is no news
                    _report([arguments], [result], chosen.until, as_json)
                if result.exit_code > 128:
                    click.get_current_context().exit(result.exit_code)
                last, chosen = identity, replace(chosen, force=False)
                try:
                    click.echo("Watching for changes. Ctrl-C stops.\n", err=True)
                    changed.wait()
                except KeyboardInterrupt as interrupt:
                    # No build was cut short, so there is nothing to report.
                    click.get_current_context().exit(interrupted(interrupt).exit_code)


def _report(
    builds: Sequence[ProfileArgs], results: Sequence[Result], until: str | None, as_json: bool
) -> None:
    for arguments, result in zip(builds, results, strict=False):
        if len(results) > 1 and (result.error or not as_json):
            click.secho(f"Python {arguments.python}:", bold=True, err=bool(result.error))
        if result.status == "paused" and result.error:
            click.echo(f"{result.error.message} {result.error.fix}", err=True)
        elif result.error:
            print_failure(result.error, result.log)
        elif not as_json:
            _print_success(result, until)
    if as_json:
        print_json(combined_json(results, [arguments.python for arguments in builds]))


def _print_success(result: Result, until: str | None) -> None:
    if not (published := result.published):
        click.echo(f"stopped after {until}, in {clock(result.seconds)}")
        return
    click.secho(f"{result.status} in {clock(result.seconds)}", fg="green", bold=True)
    for path in (*published.wheels, *published.artifacts, published.manifest_path, published.sbom_path):
        click.echo(f"  {path}")
    if published.wheels:
        click.echo(f"install with:\n  {' && '.join(published.install_steps)}")
    for name, value in published.manifest.recipe.plan.run_env.items():
        click.echo(f"and before you run it:\n  export {name}={shlex.quote(value)}")
