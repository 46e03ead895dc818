from pathlib import Path
from typing import Any

import click

from buildkit.cli import options
from buildkit.cli.commands.nightly import command as nightly
from buildkit.cli.output import json_option, print_json, print_warnings
from buildkit.errors import InputError
from buildkit.jobs.cron import parse_cron
from buildkit.jobs.matrix import load_cells
from buildkit.jobs.schedule import Schedule, render_schedule, write_schedule


@click.command("schedule")
@options.matrix_arguments
@click.option(
    "--for",
    "kind",
    type=click.Choice(("kubernetes", "github", "systemd"), case_sensitive=False),
    required=True,
    help="What runs the job.",
)
@click.option("--cron", default="17 2 * * *", metavar="EXPRESSION", help='When (default "17 2 * * *").')
@click.option("--time-zone", default="UTC", metavar="ZONE", help="The zone of --cron (default UTC).")
@click.option("--image", metavar="NAME", help="From `buildkit image`; for kubernetes and github.")
@click.option("--name", metavar="NAME", help="Of the job and its volumes (default nightly-PROFILE).")
@click.option(
    "--wheels",
    metavar="PLACE",
    help="Where nightly publishes: a claim of yours, a Docker volume, or for systemd a folder.",
)
@click.option("--keep", type=click.IntRange(1), metavar="N", help="Good builds that nightly keeps.")
@click.option("--test", "gate", is_flag=True, help="Publish only if `buildkit test` passes too.")
@click.option(
    "--option", "more", multiple=True, metavar="OPTION", help="Another of nightly's, as in --option=--jobs=8."
)
@click.option(
    "--timeout",
    "hours",
    type=click.IntRange(1, 120),
    default=23,
    metavar="HOURS",
    help="Stop a run after this long; the next resumes it (default 23).",
)
@click.option("--pull-secret", metavar="NAME", help="For kubernetes: the Secret that pulls the image.")
@click.option(
    "--runs-on",
    multiple=True,
    metavar="LABEL",
    help="For github: a label of the runner. Repeatable. ubuntu-latest builds in slices.",
)
@click.option(
    "--install", metavar="REQUIREMENT", help="For a hosted runner with no --image: where pip gets buildkit."
)
@click.option(
    "--out", type=options.FOLDER, metavar="DIR", help="Write the files here instead of printing them."
)
@json_option
def command(
    matrix: options.MatrixArgs,
    kind: str,
    cron: str,
    keep: int | None,
    gate: bool,
    more: tuple[str, ...],
    out: Path | None,
    as_json: bool,
    **fields: Any,
) -> None:
    """Write the files that run `nightly` at set times.

    They are a Kubernetes CronJob, a GitHub workflow or a systemd timer. An image holds one toolchain, so for
    several Pythons put {python} in --image, and each gets a job; {profile} and {gpu} work the same way.
    """
    when, extra = parse_cron(cron), [*[f"--keep={keep}"] * bool(keep), *["--test"] * gate, *more]
    _check_nightly_takes(more, in_an_image=kind != "systemd" and not fields["install"])
    cells = load_cells(*matrix)
    rendered = render_schedule(kind, Schedule(cells, when, matrix.settings, extra, **fields))
    print_warnings(rendered.warnings)
    written = write_schedule(rendered.files, out) if out else []
    if as_json:
        print_json({"status": "rendered", "files": written, "contents": rendered.files})
    elif out:
        click.echo("\n".join(map(str, written)))
    else:
        for file, text in rendered.files.items():
            click.echo(f"# {file}\n{text}" if len(rendered.files) > 1 else text.rstrip("\n"))


def _check_nightly_takes(words: tuple[str, ...], in_an_image: bool) -> None:
    """Raises unless `nightly` takes these options: the first night is too late to find a typing error."""
    fix = "Write each like --option=--jobs=8. `buildkit nightly --help` lists them."
    try:
        parsed = nightly.make_context("nightly", ["--out=.", *words, "--", "x"], help_option_names=[])
    except click.ClickException as error:
        raise InputError(f"nightly would refuse --option: {error.format_message()}", fix) from None
    if parsed.params["profiles"] != ("x",):
        raise InputError("--option holds a word that is no option of nightly.", fix)
    given = [parsed.params[key] for key in ("python", "gpu", "settings")]
    if any(given) or any(word.partition("=")[0] == "--out" for word in words):
        fix = "Give `schedule` its own --python, --gpu, --set or --wheels."
        raise InputError("--option cannot choose what is built, or where it goes.", fix)
    if in_an_image and parsed.params["engine"] not in (None, "in-place"):
        raise InputError("A job in an image has only the in-place engine.", "Remove --engine.")
