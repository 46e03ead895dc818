import click

from buildkit.cli import options
from buildkit.cli.output import json_option, print_json
from buildkit.profile.load import unvalidated_profile
from buildkit.runner.missing_hashes import fill_in_hashes
from buildkit.runner.resolve import refresh_lock


@click.command("lock")
@options.profile_argument()
@click.option(
    "--toolchain-only", is_flag=True, help="Leave the source and the pins at the commits they have."
)
@json_option
def command(profile_args: options.ProfileArgs, toolchain_only: bool, as_json: bool) -> None:
    """Write or refresh the lock beside a profile.

    It solves the toolchain again and moves each branch to its newest commit. A shipped profile's lock is part
    of buildkit, so for one of those only the commits move, in BUILDKIT_HOME. A `sha256` that your profile
    lacks is looked up and written into it.
    """
    with options.RunOptions().context() as context:
        fill_in_hashes(context, unvalidated_profile(profile_args.name))
        loaded = profile_args.load()
        lock, path = refresh_lock(loaded, context, toolchain_only, profile_args.has_overrides)
    packages = len(
        {package for environment in lock.environments.values() for package in environment.packages}
    )
    if as_json:
        print_json({"lock": path, "packages": packages, "commit": lock.source.commit})
    else:
        commit = f", source at {lock.source.commit[:12]}" if lock.source.commit else ""
        click.echo(f"{path or loaded.name}: {packages} packages{commit}")
