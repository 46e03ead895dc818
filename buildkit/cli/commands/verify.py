from pathlib import Path

import click

from buildkit.cli import options
from buildkit.cli.options import RunOptions, with_local_run_options
from buildkit.cli.output import json_option, print_json
from buildkit.cli.replaying import ManifestPlace, logged, place_options
from buildkit.rebuild.sources import Places
from buildkit.rebuild.verify import Verification, verify
from buildkit.util.text import printable

_FILES_SHOWN = 50
_MEANINGS = {
    "identical": "The rebuilt wheel has the manifest's hash.",
    "same-files": "Every file in it is identical. Only the zip differs, as it does with another zlib.",
    "unconfirmed": "The hash differs, though the files are those that the manifest lists. Another zlib does "
    "that, and so does a false manifest. Put the original wheel beside the manifest to settle it.",
    "differs": "The rebuilt wheel has other files:",
    "replaced": "The rebuilt wheel has the manifest's hash, but the wheel beside the manifest does not.",
    "misdescribed": "The rebuilt wheel has the manifest's hash, but not the size or the files that it lists.",
    "missing": "The rebuild made no wheel of this name.",
    "extra": "The manifest has no wheel of this name.",
}
_FOR_ARTIFACTS = {verdict: text.replace("wheel", "artifact") for verdict, text in _MEANINGS.items()} | {
    "differs": "The rebuilt artifact has another hash."
}


@click.command("verify")
@click.argument("manifest", type=ManifestPlace())
@place_options
@click.option(
    "--out", type=options.FOLDER, metavar="DIR", help="Keep the wheels here, if they are confirmed."
)
@with_local_run_options
@json_option
def command(manifest: Path, places: Places, out: Path | None, run_options: RunOptions, as_json: bool) -> None:
    """Build a manifest's wheels again, and compare.

    MANIFEST is a build's NAME.manifest.json or its URL, or a bundle, which needs no network.
    No cached action is used. Exits 1, and names the files, if a wheel differs. The smoke test is not run.
    """
    with logged(run_options.context(), "verify", as_json) as (context, log):
        result = verify(context, log, manifest, places, out)
    if as_json:
        print_json(result.as_json() | {"log": str(log.path)})
    else:
        _print(result)
    click.get_current_context().exit(0 if result.confirmed else 1)


def _print(result: Verification) -> None:
    colour = "green" if result.confirmed else "red"
    click.secho("verified" if result.confirmed else "not verified", fg=colour, bold=True)
    for wheel in result.wheels:
        meanings = _MEANINGS if wheel.file.endswith(".whl") else _FOR_ARTIFACTS
        click.echo(f"{wheel.verdict}: {printable(wheel.file)}\n  {meanings[wheel.verdict]}")
        for difference in wheel.differences[:_FILES_SHOWN]:
            click.echo(f"    {difference.change:8} {printable(difference.file)}")
        if rest := wheel.differences[_FILES_SHOWN:]:
            click.echo(f"    and {len(rest):,} more, which --json lists")
    for claim in result.false_claims:
        click.echo(f"misdescribed: {printable(claim)}")
    for commit in result.unchecked_commits:
        click.echo(f"unchecked-commit: {commit}\n  Name a clone that has it with --source or --pin.")
    click.echo(f"Not checked: {', '.join(result.not_checked)}.")
    if result.kept:
        click.echo(f"The rebuilt files are in {result.kept}. They were not smoke-tested.")
