"""What the commands that start from a manifest share."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import click

from buildkit.cli.options import gathered
from buildkit.cli.output import print_failure, print_json
from buildkit.context import Context
from buildkit.context.log import BuildLog, keeping_log
from buildkit.errors import BuildkitError
from buildkit.profile.secrets import checked
from buildkit.rebuild.sources import Places
from buildkit.runner.result import failure_json

FILE = click.Path(resolve_path=True, path_type=Path)


class ManifestPlace(click.Path):
    """A manifest's path. One at a URL is downloaded, with its wheels, for as long as the command runs."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not (ctx and str(value).startswith(("http://", "https://"))):
            return FILE.convert(value, param, ctx)
        from buildkit.runner.prebuilt import fetch_build  # which loads the HTTP libraries

        context = Context(offline=bool(ctx.params.get("offline")), attempts=ctx.params.get("attempts") or 4)
        return fetch_build(context, value, Path(ctx.with_resource(tempfile.TemporaryDirectory())))


def _places(source: str | None, pins: tuple[str, ...], secrets: tuple[str, ...]) -> Places:
    if wrong := [pin for pin in pins if not all(pin.partition("="))]:
        raise click.UsageError(f"--pin {wrong[0]} must be NAME=LOCATION.")
    values = {}
    for name, equals, value in (secret.partition("=") for secret in secrets):
        if not equals and name not in os.environ:
            raise click.UsageError(f"--secret {name} needs the variable {name}, which is not set.")
        values[name] = checked(name, value if equals else os.environ[name])
    manifest = click.get_current_context().params["manifest"]
    return Places(manifest.parent, source, dict(pin.partition("=")[::2] for pin in pins), values)


place_options = gathered(
    "places",
    _places,
    click.option(
        "--source", metavar="LOCATION", help="Where the source is now: a folder, an archive or a URL."
    ),
    click.option("--pin", "pins", multiple=True, metavar="NAME=LOCATION", help="The same, for a pin."),
    click.option(
        "--secret",
        "secrets",
        multiple=True,
        metavar="NAME[=VALUE]",
        help="A secret that the manifest leaves out. Without VALUE, the variable NAME holds it.",
    ),
)


@contextmanager
def logged(
    running: AbstractContextManager[Context], name: str, as_json: bool
) -> Iterator[tuple[Context, BuildLog]]:
    """Keeps a log of the block. A failure is reported as a build's is, and ends the command."""

    with running as shown, keeping_log(shown, name) as (context, log):
        try:
            yield context, log
            return
        except (BuildkitError, OSError) as failure:
            error = log.failed(failure)
    print_failure(error, log.path)
    if as_json:
        print_json({"status": "failed", **failure_json(error, log.path)})
    click.get_current_context().exit(error.exit_code)
