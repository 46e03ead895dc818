from pathlib import Path

import click

from buildkit.cli import options
from buildkit.cli.output import json_option, print_json
from buildkit.jobs.image import make_images
from buildkit.jobs.matrix import load_cells


@click.command("image")
@options.matrix_arguments
@click.option("--tag", "-t", metavar="NAME", help="The image's name (default buildkit-job:PROFILE).")
@click.option("--push", is_flag=True, help="Push it to the registry that --tag names.")
@click.option("--export", metavar="FILE", help="Write it to a tar file for `docker load`.")
@click.option("--no-track", is_flag=True, help="Take the toolchain of `ref`, not of the tracked branch.")
@options.with_download_options
@json_option
def command(
    matrix: options.MatrixArgs,
    tag: str | None,
    push: bool,
    export: str | None,
    no_track: bool,
    run_options: options.RunOptions,
    as_json: bool,
) -> None:
    """Build a job's image: the toolchain, buildkit and the profiles.

    It runs `buildkit nightly` as any user, with no daemon or privilege. An image holds one toolchain, so
    for several Pythons put {python} in --tag and --export; {profile} and {gpu} work the same way.
    """
    cells = load_cells(*matrix)
    file = Path(export).expanduser().absolute() if export else None
    with run_options.context() as context:
        made = make_images(context, cells, tag, push, file, follow=not no_track)
    if as_json:
        print_json({"status": "built", "images": [vars(image) for image in made]})
        return
    for image in made:
        click.echo(image.name)
        for verb, place in (("pushed as", image.pushed), ("written to", image.file)):
            if place:
                click.echo(f"  {verb} {place}")
