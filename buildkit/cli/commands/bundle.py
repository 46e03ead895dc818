import shlex
from pathlib import Path

import click

from buildkit.cli.options import RunOptions, with_local_run_options
from buildkit.cli.output import json_option, print_json, say
from buildkit.cli.replaying import FILE, logged, place_options
from buildkit.manifest.model import read_manifest
from buildkit.rebuild.bundle import bundle
from buildkit.rebuild.sources import Places
from buildkit.util.files import sha256_of


@click.command("bundle")
@click.argument("manifest", type=FILE)
@place_options
@click.option("--out", type=FILE, metavar="FILE", help="By default NAME.bundle, beside the manifest.")
@with_local_run_options
@json_option
def command(manifest: Path, places: Places, out: Path | None, run_options: RunOptions, as_json: bool) -> None:
    """Pack a build's inputs into one file, to rebuild it offline.

    It holds the manifest, the toolchain, the source, the pins and what Bazel downloads, but not the packages
    that the smoke test installs. `buildkit verify FILE` rebuilds from it.
    """
    name = f"{manifest.name.removesuffix('.json').removesuffix('.manifest')}.bundle"
    out = out / name if out and out.is_dir() else out or manifest.with_name(name)
    with logged(run_options.context(), "bundle", as_json) as (context, log):
        lacks = bundle(context, log, read_manifest(manifest), places, out)
    size = out.stat().st_size
    if as_json:
        result = {"status": "bundled", "bundle": str(out), "sha256": sha256_of(out), "size": size}
        print_json(result | {"lacks": lacks, "log": str(log.path)})
        return
    click.secho(f"bundled {size / 1e6:,.0f} MB", fg="green", bold=True)
    click.echo(f"  {out}")
    for lacking in lacks:
        say("warning", f"It does not hold {lacking}.", "yellow")
    click.echo(f"rebuild, without the smoke test, with:\n  {shlex.join(['buildkit', 'verify', str(out)])}")
