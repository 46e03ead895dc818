import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from buildkit.cli import options
from buildkit.cli.options import RunOptions, with_run_options
from buildkit.cli.output import json_option, print_json, print_warnings
from buildkit.context.log import keeping_log
from buildkit.engine.terminal import Console
from buildkit.runner.workspace.edits import Edits
from buildkit.shell import Shell, check_destination, open_shell
from buildkit.util.text import some_of


@click.command("shell")
@options.profile_argument()
@click.argument("words", nargs=-1, metavar="[-- COMMAND...]")
@click.option("--command", "-c", "script", metavar="SCRIPT", help="Run this with bash, and leave.")
@click.option("--save", type=options.FOLDER, metavar="DIR", help="Save the edits as a patch set here.")
@click.option("--network", is_flag=True, help="Give the shell the network, which compiling never has.")
@with_run_options
@json_option
def command(
    profile_args: options.ProfileArgs,
    run_options: RunOptions,
    words: tuple[str, ...],
    script: str | None,
    save: Path | None,
    network: bool,
    as_json: bool,
) -> None:
    """Open a shell where a profile's build ran.

    In it, `again` reruns the command that failed, `bazel` has the build's flags, and `edit FILE` opens your
    own editor. Edits to /work/src and /work/pins become a patch set when you leave. They stay for the next
    shell, but no build uses them until that set is listed in `patches`. The exit code is the shell's own.
    """
    if script is not None and words:
        raise click.UsageError("Give either --command or a command after --, not both.")
    if network and run_options.offline:
        raise click.UsageError("--network and --offline contradict each other.")
    if save:
        check_destination(save)
    loaded = profile_args.load()
    console = Console(0, 2 if as_json else 1, 2)
    with ExitStack() as held:
        with run_options.context() as shown:
            context, log = held.enter_context(keeping_log(shown, f"{loaded.name}-shell"))
            shell = held.enter_context(open_shell(context, log, loaded, network))
        if script is None and not words and sys.stdin.isatty():
            _greet(shell)
        try:
            exit_code = shell.run(words if script is None else ("bash", "-c", script), console, _edit)
        finally:
            edits = shell.keep_edits(save)
            _report(edits, save)
    if as_json:
        sets = [
            {"path": str(path), "repository": patch.repository, "files": patch.files}
            for path, patch in edits.patches.items()
        ]
        print_json({"exit_code": exit_code, "patch_sets": sets, "warnings": edits.warnings})
    click.get_current_context().exit(exit_code)


def _greet(shell: Shell) -> None:
    again = "reruns the command that failed" if shell.failed else "builds the profile's targets"
    network = "on" if shell.network else "off (--network turns it on)"
    click.echo(f"`again` {again}, and `bazel` has the build's flags. The network is {network}.", err=True)
    click.echo("`edit FILE` opens your editor. Edits become a patch set when you leave.", err=True)


def _edit(name: str, content: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, name)
        file.write_bytes(content)
        try:
            click.edit(filename=str(file))
        except click.ClickException as error:
            click.echo(f"{error.message}. Set EDITOR to your editor's command.", err=True)
        return file.read_bytes()


def _report(edits: Edits, save: Path | None) -> None:
    print_warnings(edits.warnings)
    for folder, patch in edits.patches.items():
        where = f" of {patch.repository}" if patch.repository else ""
        click.echo(f"Saved the edits to {some_of(patch.files)}{where} as {folder}", err=True)
    if edits.patches:
        click.echo(
            "A build uses them only once that path is at the end of the profile's `patches`.", err=True
        )
    elif save:
        click.echo("Nothing was edited, so no patch set was saved.", err=True)
