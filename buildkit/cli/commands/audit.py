import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click
from pydantic import TypeAdapter, ValidationError
from rich import progress
from rich.table import Column, Table
from rich.text import Text

from buildkit.cli.output import console, json_option, print_json
from buildkit.errors import InputError
from buildkit.hardware import Gpu, find_gpu
from buildkit.hardware.chips import chip_of
from buildkit.profile.fields import PythonVersion
from buildkit.util.text import printable
from buildkit.wheel.advice import ON_ARM, needs_arm
from buildkit.wheel.audit import Audit, audit_together
from buildkit.wheel.contents import Progress

_COLOURS = {"native": "green", "jit": "yellow", "override": "yellow", "fails": "red"}
_ATTEMPTS = 4  # someone is waiting for the answer
_COUNTS = ("native", "jit", "unloadable")


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--gpu",
    "gpu_names",
    multiple=True,
    metavar="GPU",
    help="An architecture (sm_120), a card (rtx5090), or auto. Repeatable.",
)
@click.option(
    "--python",
    "pythons",
    multiple=True,
    metavar="VERSION",
    help="With a name, the Python whose wheel to take.",
)
@json_option
def command(
    paths: tuple[str, ...], gpu_names: tuple[str, ...], pythons: tuple[str, ...], as_json: bool
) -> None:
    """Say whether a wheel, anyone's, will run on a GPU.

    PATH is a wheel, a library, an installed package's folder, or NAME[==VERSION] for the published wheel.
    Several are judged together. Without --gpu, gives the verdict for each GPU generation. Exits 1 if they
    fail on a GPU named.
    """
    names = (name for listed in gpu_names for name in listed.strip(", ").split(","))
    gpus = list(dict.fromkeys(find_gpu(name.strip()) for name in names))
    is_file = all(map(_is_file, paths))
    if is_file and pythons:
        raise InputError(
            f"--python chooses among published wheels, but {paths[0]} is a path.", "Leave it out."
        )
    found = ([Path(it)] if _is_file(it) else _download(it, _one_python(pythons), gpus) for it in paths)
    files = list(dict.fromkeys(file for some in found for file in some))
    with _progress_bar() as progress:
        audited = audit_together(files, progress)
    if as_json:
        print_json({**audited.report(*gpus), "wheels": [file.name for file in files]})
    else:
        if not is_file:
            click.echo("".join(f"{printable(file.name)}\n" for file in files))
        for gpu in gpus:
            _print_verdict(audited, gpu)
            click.echo("\n" * (gpu != gpus[-1]), nl=False)
        if gpus:
            _print_advice(audited, gpus)
        else:
            _print_generations(audited)
        _print_needs(audited)
    if gpus and audited.worst(gpus).verdict == "fails":
        click.get_current_context().exit(1)


def _is_file(text: str) -> bool:
    """Says whether `text` is meant as a path. A checkout named for its framework is not."""
    if text in ("jax", "jaxlib", "tensorflow"):
        return Path(text).is_file()
    return bool(re.search(r"[/\\]|\.(?:whl|zip|gz|so)$|^\.?$", text)) or os.path.lexists(text)


def _one_python(pythons: Sequence[str]) -> str | None:
    if len(set(pythons)) > 1:
        raise InputError("--python is given more than once.", "Audit one Python's wheel at a time.")
    try:
        return TypeAdapter(PythonVersion).validate_python(pythons[0]) if pythons else None
    except ValidationError:
        raise InputError(f"--python is {pythons[0]!r}.", "Give one version, such as 3.12.") from None


def _download(name: str, python: str | None, gpus: Sequence[Gpu]) -> list[Path]:
    # These load the HTTP libraries, which are slow, and which the audit of a file does not need.
    from buildkit.cli.options import RunOptions
    from buildkit.wheel.published import published_wheels

    with RunOptions(attempts=_ATTEMPTS).context() as context:
        return published_wheels(context, name, python, {gpu.vendor for gpu in gpus})


@contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    terminal = console(stderr=True)
    if not terminal.is_terminal:
        yield None
        return
    columns = (progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn())
    with progress.Progress("Reading", *columns, console=terminal, transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _print_verdict(audited: Audit, gpu: Gpu) -> None:
    judgement = audited.judge(gpu)
    verdict = click.style(judgement.verdict, fg=_COLOURS.get(judgement.verdict), bold=True)
    click.echo(f"{verdict} on {gpu.label}\n{judgement.reason}")
    if not gpu.verified:
        click.echo(f"What buildkit's GPU table says of {gpu.name} is not confirmed.")
    if audited.modules:
        libraries = [library for library in audited.contents.libraries if library.modules]
        _print_table(
            ["Library", *_COUNTS],
            ([library.path, *judgement.count(library.modules).values()] for library in libraries),
        )
    if judgement.override:
        click.echo("\nTo run it, though AMD does not support this officially:")
        click.echo(f"  export HSA_OVERRIDE_GFX_VERSION={judgement.override}")


def _print_advice(audited: Audit, gpus: Sequence[Gpu]) -> None:
    """Prints, for each vendor, the one build that gives machine code for all its GPUs named."""
    for vendor in dict.fromkeys(gpu.vendor for gpu in gpus):
        own = [gpu for gpu in gpus if gpu.vendor == vendor]
        lacking = [found for found in map(audited.judge, own) if found.verdict in ("fails", "jit")]
        if lacking and needs_arm(audited.contents.file_name, own):
            click.echo(f"\n{ON_ARM}")
        elif lacking and (build := audited.command(lacking[0], own)):
            click.echo(
                f"\nTo build one with machine code for {'these GPUs' if own[1:] else 'this GPU'}:\n  {build}"
            )
        elif lacking:
            click.echo(f"\nRebuild it for {', '.join(gpu.build_arch for gpu in own)}; for a Bazel workspace:")
            click.echo(f"  buildkit build PROFILE {' '.join(f'--gpu {gpu.arch}' for gpu in own)}")


def _print_generations(audited: Audit) -> None:
    if not audited.modules:
        click.echo(f"no-gpu-code\n{audited.why_no_gpu_code()}")
        return
    total = sum(audited.modules.values())
    click.echo(f"GPU modules: {total:,}. Add --gpu for one card's reason and fix.")
    rows: list[list[str | int]] = []
    for row in audited.generations():
        chip = chip_of(row.gpu.arch)
        rows.append(
            [chip.generation, chip.arch, chip.headline, row.verdict, *row.count(audited.modules).values()]
        )
    _print_table(["Generation", "Chip", "Cards", "Verdict", *_COUNTS], rows)


def _print_needs(audited: Audit) -> None:
    report = audited.report()
    facts = {
        "Machine code": report["machine_code"],
        "For the driver to compile": report["portable_code"],
        "Chips that the framework accepts": report["accepted_chips"],
        "Needs": [f"{family}_{version}" for family, version in audited.portability.needed.items()],
        "Libraries from outside": report["outside_libraries"],
    }
    lines = [printable(f"{label}: {', '.join(values)}") for label, values in facts.items() if values]
    lines += [f"{click.style('warning:', fg='yellow')} {finding.message}" for finding in audited.findings()]
    if lines:
        click.echo("\n".join(["", *lines]))


def _print_table(headings: Sequence[str], rows: Iterable[Sequence[str | int]]) -> None:
    columns = (
        Column(name, justify="right" if name in _COUNTS else "left", overflow="fold") for name in headings
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        cells = [f"{cell:,}" if isinstance(cell, int) else printable(cell) for cell in row]
        table.add_row(*(Text(cell, _COLOURS.get(cell, "")) for cell in cells))
    click.echo()
    console().print(table)
