from pathlib import Path

import click

from buildkit.cli import options
from buildkit.cli.output import json_option, print_json
from buildkit.runner.export import write_rendered
from buildkit.runner.resolve import resolve


@click.command("render")
@options.profile_argument()
@click.option("--out", type=options.FOLDER, required=True, metavar="DIR", help="Where the files go.")
@click.option(
    "--context", "with_context", is_flag=True, help="Also write the packages that the Dockerfile copies."
)
@json_option
def command(profile_args: options.ProfileArgs, out: Path, with_context: bool, as_json: bool) -> None:
    """Write a profile's Dockerfile, .bazelrc and requirements.txt."""
    loaded = profile_args.load()
    with options.RunOptions().context() as context:
        written = write_rendered(context, resolve(loaded, context, builds_here=False), out, with_context)
    if as_json:
        print_json({"files": written})
    else:
        click.echo("\n".join(map(str, written)))
