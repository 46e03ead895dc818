import re
from contextlib import suppress
from pathlib import Path

import click

from buildkit.check.problem import Problem, warning
from buildkit.cli.options import listed
from buildkit.cli.output import json_option, print_advice, print_json, print_problems
from buildkit.errors import InputError
from buildkit.init.choose import make_profile
from buildkit.init.configure import Port, port_file
from buildkit.init.example import example_files
from buildkit.init.gather import gather
from buildkit.init.request import Request
from buildkit.output.folder import OutputFolder
from buildkit.smoke.environment.examine import examine_environment, frameworks_of
from buildkit.smoke.environment.interpreter import find_python
from buildkit.util.text import printable

_FOLDER = Path("profiles")


@click.command("init")
@click.argument("name", required=False)
@click.option(
    "--framework",
    type=click.Choice(["tensorflow", "jax", "bazel", "pyproject"], case_sensitive=False),
    help="What to build. By default, the checkout that you are in, or else tensorflow.",
)
@click.option("--version", metavar="VERSION", help="A release. By default, the newest that suits.")
@click.option(
    "--gpu",
    "gpus",
    multiple=True,
    metavar="GPU",
    help="A card, an architecture, or `none`. By default, this machine's. Several give one wheel for all.",
)
@click.option(
    "--python", "pythons", multiple=True, metavar="VERSION", help="By default, the one on your PATH."
)
@click.option(
    "--from",
    "configure_file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Port a .tf_configure.bazelrc or .jax_configure.bazelrc.",
)
@click.option(
    "--example", metavar="PROFILE", help="Copy a shipped example, such as jax-kernel, into this folder."
)
@click.option("--force", is_flag=True, help="Replace a profile of that name.")
@json_option
def command(
    name: str | None,
    framework: str | None,
    version: str | None,
    gpus: tuple[str, ...],
    pythons: tuple[str, ...],
    configure_file: Path | None,
    example: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Write a profile for the GPU in this machine, or for --gpu.

    It goes to ./profiles/NAME.yaml. By default, NAME is made from the card and the framework.
    Inside a TensorFlow, JAX or other Bazel checkout, the profile builds that checkout.
    """
    if example:
        if framework or version or configure_file or pythons[1:]:
            raise click.UsageError("--example goes only with --gpu and one --python.")
        path = _path(name or f"my-{example}", force)
        here = Path.cwd()
        files = example_files(example, here, here / path, "".join(pythons), ",".join(gpus))
        _output(here, here / path, force).write(files)
        if as_json:
            print_json({"name": path.stem, "path": str(path.absolute()), "problems": []})
        else:
            click.echo(
                f"Copied {example} into this folder, and wrote {path}. Next:\n  buildkit build {path.stem}"
            )
        return
    port = port_file(configure_file) if configure_file else Port()
    near = configure_file.absolute().parent.resolve() if configure_file else Path.cwd()
    request, assumed = gather(framework, ",".join(gpus), listed(*pythons), version, port, near)
    made = make_profile(request, _FOLDER)
    path = _path(name or made.name, force)
    _output(_FOLDER, path, force).write({path: made.text})
    problems = [*assumed, *_installed(request), *made.problems]
    if as_json:
        print_json(
            {
                "name": path.stem,
                "path": str(path.absolute()),
                "framework": request.framework,
                "version": made.version,
                "problems": [problem.as_json() for problem in problems],
                "published": made.advice and made.advice.as_json(),
                "left_out": [{"setting": setting, "reason": reason} for setting, reason in port.left_out],
            }
        )
        return
    print_problems(problems, err=True)
    print_advice(made.advice)
    if port.left_out:
        click.echo("Not carried over:")
    for setting, reason in port.left_out:
        click.echo(f"  {printable(setting)}\n    {printable(reason)}")
    several = "".join(f" --python {python}" for python in made.pythons if len(made.pythons) > 1)
    click.echo(f"Wrote {path}: {made.summary}. Next:")
    click.echo(f"  buildkit doctor {path.stem}\n  buildkit build {path.stem}{several}")


def _installed(request: Request) -> list[Problem]:
    """Returns a warning if the framework on PATH can use the card without a build."""
    with suppress(InputError):
        own = [it for it in frameworks_of(find_python("python3")) if it.name == request.framework]
        if own and request.cards and not request.checkout:
            found = examine_environment("python3", [card.gpu for card in request.cards])
            title = f"The installed {own[0].main} {own[0].version}"
            if not found.problems:
                return [
                    warning(
                        f"{title} already suits this card.", "Build only if you need changes of your own."
                    )
                ]
            fix = f"Try this before a build: {found.command}" if found.command else found.problems[0].fix
            return [warning(f"{title} was examined. {found.problems[0].message}", fix)]
    return []


def _output(folder: Path, profile: Path, force: bool) -> OutputFolder:
    """Returns the folder, in which only the profile may be replaced, and only with --force."""
    return OutputFolder(
        folder, "folder", lambda file: force and file == profile and file.is_file(), keeps_record=False
    )


def _path(name: str, force: bool) -> Path:
    stem = re.sub(r"\.ya?ml$", "", name)
    if not re.fullmatch(r"\w[\w.+-]{0,99}", stem):
        raise InputError(
            f"{name!r:.80} cannot name a profile.", "Use letters, digits and dashes, like my-tf."
        )
    path = _FOLDER / f"{stem}.yaml"
    for taken in (path, path.with_suffix(".yml")):
        if not force and (taken.exists() or taken.is_symlink()):
            raise InputError(f"{taken} exists already.", "Give another NAME, or add --force to replace it.")
    return path
