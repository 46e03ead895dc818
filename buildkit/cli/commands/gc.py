import re
import time

import click
from rich.table import Column, Table

from buildkit.cli.options import NUMBER, read_size
from buildkit.cli.output import console, json_option, print_json, print_warnings
from buildkit.context import Context
from buildkit.errors import MachineError
from buildkit.maintenance.gc import GcDecision, GcReport, collect_garbage

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}


def _age(_context: click.Context, _parameter: click.Parameter, typed: str | None) -> float | None:
    if typed is None:
        return None
    age = re.fullmatch(rf"{NUMBER}([a-z]*)", typed.strip().lower(), re.ASCII)
    # A bare `m` could be meant as months, and would then remove nearly everything.
    if age and (not float(age[1]) or age[2] not in ("", "m")):
        for unit, seconds in _SECONDS.items():
            if f"{unit}s".startswith(age[2]):
                return float(age[1]) * seconds
    raise click.BadParameter(f"{typed!r} is not an age with its unit, such as 90min, 12h, 30d or 2w.")


@click.command("gc")
@click.option(
    "--max-size", callback=read_size, metavar="SIZE", help="Prune until this much is left, such as 50G."
)
@click.option(
    "--older-than",
    "--max-age",
    callback=_age,
    metavar="AGE",
    help="Prune what is this long unused, such as 30d.",
)
@click.option("--all", "everything", is_flag=True, help="Prune all that can be made again.")
@click.option("--dry-run", "-n", is_flag=True, help="Show what would go, and remove nothing.")
@click.option("--verbose", "-v", is_flag=True, help="List each item, not only each kind.")
@json_option
def command(
    max_size: int | None,
    older_than: float | None,
    everything: bool,
    dry_run: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Show what takes the space, and prune it by size or age.

    Without a limit, nothing is removed. What has gone unused for longest goes first, down to single entries
    of Bazel's caches. Only this home is touched, with its Docker volumes and images. Safe during a build.
    """
    context, age = Context(attempts=3), 0 if everything else older_than
    report = collect_garbage(context, max_size, age, dry_run)
    left = report.size - report.freed
    if max_size is not None and left > max_size:
        report.warnings.append(f"{_amount(left)} is left, which is in use or is not gc's to remove.")
    print_warnings(report.warnings)
    if as_json:
        totals = {"home": context.home.path, "dry_run": dry_run, "bytes": report.size, "freed": report.freed}
        items = [decision.as_json() for decision in report.decisions]
        print_json(totals | {"items": items, "warnings": report.warnings})
    else:
        heading = None if max_size is None and age is None else "would free" if dry_run else "freed"
        _print_table(report, heading, verbose)
        if heading:
            click.echo(f"{heading} {_amount(report.freed)}, leaving {_amount(left)} in {context.home.path}")
        else:
            click.echo(f"{_amount(report.size)} in {context.home.path}")
            click.echo("Nothing was removed. Prune with --older-than 30d, --max-size 50G or --all.")
    if report.has_failed:
        click.get_current_context().exit(MachineError.exit_code)


def _print_table(report: GcReport, freed_heading: str | None, verbose: bool) -> None:
    headings = ["items", "size", "last used", *filter(None, [freed_heading])]
    columns = (Column(heading, justify="right", no_wrap=True) for heading in headings)
    table = Table(Column("kind", overflow="fold"), *columns, box=None, pad_edge=False)

    def add(label: str, count: str, decisions: list[GcDecision]) -> None:
        size, freed = sum(it.item.size for it in decisions), sum(it.freed for it in decisions)
        cells = [count, _amount(size), _ago(max(it.item.last_used for it in decisions)), _amount(freed)]
        table.add_row(label, *cells[: len(headings)])

    by_kind: dict[str, list[GcDecision]] = {}
    for decision in sorted(report.decisions, key=lambda decision: -decision.item.size):
        by_kind.setdefault(decision.item.kind, []).append(decision)
    for kind, decisions in sorted(
        by_kind.items(), key=lambda pair: -sum(decision.item.size for decision in pair[1])
    ):
        add(kind, str(len(decisions)), decisions)
        for decision in decisions if verbose else ():
            add(f"  {decision.item.name}", "", [decision])
    if by_kind:
        console().print(table)


def _amount(size: int) -> str:
    power = min(4, max(0, size.bit_length() - 1) // 10)
    return f"{size / 1024**power:.1f} {' KMGT'[power]}iB" if power else f"{size} B"


def _ago(moment: float) -> str:
    seconds = time.time() - moment
    for unit in ("day", "hour", "minute"):
        if count := int(max(0, seconds) // _SECONDS[unit]):
            return f"{count} {unit}{'s' * (count > 1)} ago" if moment else "never"
    return "just now"
