"""Renders the files that run `nightly` at set times. It needs no engine and no network."""

import math
import os
import re
import sys
import zoneinfo
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from buildkit.bazel.resources import GIB, MIB
from buildkit.errors import InputError
from buildkit.hardware import find_gpu
from buildkit.jobs import hosted, layout
from buildkit.jobs.cron import Cron
from buildkit.jobs.matrix import JobBuild, check_reference, group_by_image
from buildkit.jobs.profile import check_remotes, local_files
from buildkit.jobs.quoting import bash_word, render
from buildkit.output.folder import OutputFolder
from buildkit.profile.fields import bytes_in
from buildkit.profile.load import load_profile
from buildkit.runner.lock_resolver import is_shipped
from buildkit.runner.machine import needs_of
from buildkit.util.credentials import inline_credentials, redact_argument
from buildkit.util.files import fingerprint
from buildkit.util.resources import shipped

MARK = b"# Rendered by buildkit"
_LONGEST_NAME = 52  # of a CronJob
_NAME = re.compile(r"[a-z]([a-z0-9-]*[a-z0-9])?")
_OBJECT_NAME = re.compile(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*")
_RUNNER_LABEL = re.compile(r"\w[\w. -]*", re.ASCII)
_GITHUB_SHORTEST_GAP = 5
_OF_THIS_SHELL = ("BUILDKIT_HOME", "BUILDKIT_ENGINE", "BUILDKIT_CONFIG")
_CPUS = {"tensorflow": 8, "jax": 8, "bazel": 2, "pyproject": 2}
_WHEELS_GIB = {"tensorflow": 10, "jax": 10, "bazel": 1, "pyproject": 1}


@dataclass(frozen=True)
class Schedule:
    cells: Sequence[JobBuild]
    cron: Cron
    settings: Sequence[str] = ()
    options: Sequence[str] = ()
    """More of `nightly`'s."""
    name: str | None = None
    time_zone: str = "UTC"
    hours: int = 23
    image: str | None = None
    wheels: str | None = None
    pull_secret: str | None = None
    runs_on: Sequence[str] = ()
    install: str | None = None
    """What pip installs buildkit from, on a hosted runner with no image."""


@dataclass(frozen=True)
class Rendered:
    files: dict[str, str]
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    """One run of `nightly` in one image."""

    name: str
    image: str
    arguments: list[str]
    millicpus: int
    limits_cpus: bool
    memory_mib: int
    disk_gib: int
    secrets: list[str]


def render_schedule(kind: str, schedule: Schedule) -> Rendered:
    _check_time_zone(schedule.time_zone)
    public = {name for cell in schedule.cells for name in cell.loaded.profile.public}
    for word in (*schedule.settings, *schedule.options, schedule.install or ""):
        if any(name not in public for name, _ in inline_credentials(word)):
            raise InputError(
                f"{redact_argument(word)!r:.120} had a credential in it, which the rendered file would show.",
                "Give it to the job as a secret: see docs/container-jobs.md.",
            )
    owners = {
        "--pull-secret": (schedule.pull_secret, "kubernetes"),
        "--runs-on": (schedule.runs_on, "github"),
        "--install": (schedule.install, "github"),
    }
    for option, (value, owner) in owners.items():
        if value and kind != owner:
            raise InputError(f"{option} is for --for {owner}, not {kind}.", "Remove it.")
    renderer = {"kubernetes": _kubernetes, "github": _github, "systemd": _systemd}[kind]
    warnings = [it for cell in schedule.cells if schedule.image for it in check_remotes(cell.loaded.profile)]
    rendered = renderer(schedule, _name(schedule))
    return Rendered(rendered.files, list(dict.fromkeys([*warnings, *rendered.warnings])))


def write_schedule(files: Mapping[str, str], out: Path) -> list[Path]:
    folder = OutputFolder(out, recognises=lambda file: file.is_file() and file.read_bytes().startswith(MARK))
    folder.write({out / name: text for name, text in files.items()})
    return [out / name for name in files]


def _kubernetes(schedule: Schedule, name: str) -> Rendered:
    jobs, warnings = [_job(schedule, *group) for group in _groups(schedule, name).items()], []
    if schedule.pull_secret:
        _check_object_name("--pull-secret", schedule.pull_secret)
    if variables := sorted({variable for job in jobs for variable in job.secrets}):
        warnings.append(f"The job needs {', '.join(variables)}. Put that in the Secret {name}-proxy.")
    size = sum(_WHEELS_GIB[cell.loaded.profile.framework] for cell in schedule.cells)
    wheels = _volume(schedule, name)
    text = render("cronjob.yaml.j2", schedule=schedule, name=name, jobs=jobs, wheels=wheels, wheels_gib=size)
    return Rendered({f"{name}.yaml": text}, warnings)


def _github(schedule: Schedule, name: str) -> Rendered:
    if schedule.cron.shortest_gap < _GITHUB_SHORTEST_GAP:
        message = f"GitHub runs a workflow at most every {_GITHUB_SHORTEST_GAP} minutes."
        raise InputError(message, "Give one minute in the first field of --cron.")
    labels = list(dict.fromkeys(schedule.runs_on)) or ["self-hosted", "linux", "x64"]
    for label in labels:
        if not _RUNNER_LABEL.fullmatch(label):
            raise InputError(f"--runs-on {label!r:.80} is not a runner's label.", "Give one label to each.")
    if runner := hosted.hosted_runner(labels):
        return _hosted(schedule, name, runner)
    if schedule.install:
        raise InputError(
            "--install is for GitHub's own runners.", "Add --runs-on ubuntu-latest, or use --image."
        )
    jobs = [_job(schedule, *group) for group in _groups(schedule, name).items()]
    wheels = _volume(schedule, name)
    text = render("workflow.yaml.j2", schedule=schedule, name=name, jobs=jobs, wheels=wheels, labels=labels)
    return Rendered({f"{name}.yml": text})


def _hosted(schedule: Schedule, name: str, runner: str) -> Rendered:
    if bool(schedule.image) == bool(schedule.install):
        raise InputError(
            "A hosted runner needs either --image or --install, to get buildkit from.",
            "Give --install what you gave pip, as git+https://HOST/buildkit.git@COMMIT, or make an image "
            "with `buildkit image PROFILE --tag NAME --push`.",
        )
    if schedule.cron.longest_gap > hosted.CACHE_DAYS:
        message = (
            f"GitHub deletes a cache after {hosted.CACHE_DAYS} idle days, and with it the job's history."
        )
        raise InputError(message, "Give --cron a time that comes at least once a week.")
    groups, warnings = _groups(schedule, name) if schedule.image else {name: schedule.cells}, []
    for cell in schedule.cells if not schedule.image else ():
        if cell.loaded.profile.toolchain.setup:
            raise InputError(
                f"{cell.loaded.name} has `toolchain.setup`, so each slice would start again.",
                "Make the image once with `buildkit image --push`, and name it with --image.",
            )
    if schedule.wheels:
        warnings.append("A hosted runner keeps no volume, so --wheels is unused. The wheels are an artifact.")
    minutes, chains = min(schedule.hours, hosted.JOB_HOURS) * 60, []
    options = hosted.slice_options(minutes, len(groups), bool(schedule.image))
    own = [*["--engine=in-place"] * bool(schedule.image), "--keep=2"]
    for label, cells in groups.items():
        builds = [cell.loaded for cell in cells]
        profiles = _profiles(cells) if schedule.image else _in_the_checkout(schedule)
        words = _arguments(schedule, cells, own, profiles)[1:]
        chain = hosted.Chain(
            name=label,
            command=" ".join(["nightly", options, *map(bash_word, words)]),
            count=hosted.slices_for(builds, minutes),
            cache_key=label,
            runner=runner,
            minutes=minutes,
            image=schedule.image and cells[0].fill(schedule.image),
            requirement=schedule.install,
            secrets=_secret_variables(cells),
        )
        chains.append(chain)
        warnings += hosted.size_warnings(builds)
    text = render("hosted.yaml.j2", schedule=schedule, name=name, chains=chains)
    return Rendered({f"{name}.yml": text}, warnings)


def _in_the_checkout(schedule: Schedule) -> list[str]:
    """Returns the profiles as a runner finds them, where this folder is the top of the repository."""
    named = (path for cell in schedule.cells for path in local_files(cell.loaded.profile))
    for path in (*(cell.loaded.files[0] for cell in schedule.cells), *map(Path, named)):
        if not path.is_relative_to(Path.cwd()) and not path.is_relative_to(shipped("profiles").parent):
            fix = "Run this at the top of the repository that holds it, or use --image."
            raise InputError(f"{path} is outside this folder, so a runner would not have it.", fix)
    return _profiles(schedule.cells, lambda file: file.relative_to(Path.cwd()).as_posix())


def _systemd(schedule: Schedule, name: str) -> Rendered:
    if schedule.image:
        fix = "Remove --image. This buildkit makes its own containers, for any number of toolchains."
        raise InputError("A systemd timer runs this machine's buildkit, not an image.", fix)
    if re.search("[\"'\\\\$\0-\x1f\x7f]", sys.executable):
        fix = "Install buildkit under a path with no quote, backslash or dollar sign."
        raise InputError(f"systemd cannot run {sys.executable!r}.", fix)
    # A timer has none of this shell's variables, and would use another home, engine and config.
    own = [f"{variable}={value}" for variable in _OF_THIS_SHELL if (value := os.environ.get(variable))]
    wheels = Path(schedule.wheels or "nightly").expanduser().absolute()
    command = [*(["/usr/bin/env", *own] if own else ()), sys.executable, "-m", "buildkit"]
    command += _arguments(schedule, schedule.cells, [f"--out={wheels}"], _profiles(schedule.cells, str))
    values = {"schedule": schedule, "name": name, "command": command, "folder": str(Path.cwd())}
    units = {f"{name}.{unit}": render(f"nightly.{unit}.j2", **values) for unit in ("service", "timer")}
    return Rendered(units)


def _groups(schedule: Schedule, name: str) -> dict[str, Sequence[JobBuild]]:
    """Returns the builds of each image, by the name of their job."""
    if not schedule.image:
        raise InputError(
            "This job needs --image.", "Make one with `buildkit image PROFILE --tag NAME --push`."
        )
    for cell in schedule.cells if schedule.settings else ():
        as_written = load_profile(str(cell.loaded.files[0])).profile
        if added := local_files(cell.loaded.profile) - local_files(as_written):
            raise InputError(
                f"--set names {min(added)}, a path of this machine.",
                "Give that --set to `buildkit image` alone. The image keeps it.",
            )
    groups = group_by_image(schedule.cells, schedule.image)
    for image in groups:
        check_reference(image, digest_allowed=True)
    pattern = "-".join([name, *(mark for mark in schedule.cells[0].marks if mark in schedule.image)])
    return {_label(cells[0].fill(pattern) if len(groups) > 1 else name): cells for cells in groups.values()}


def _job(schedule: Schedule, name: str, cells: Sequence[JobBuild]) -> Job:
    """Returns one image's job, whose builds run one after another and each keep their own workspace."""
    profiles = [cell.loaded.profile for cell in cells]
    memory = max(
        bytes_in(each.resources.memory) if each.resources.memory else needs_of(each).memory * GIB
        for each in profiles
    )
    cpus = max(each.resources.cpus or each.resources.jobs or _CPUS[each.framework] for each in profiles)
    return Job(
        name=name,
        image=cells[0].fill(schedule.image or ""),
        arguments=_arguments(schedule, cells, [f"--out={layout.OUT}", "--engine=in-place"], _profiles(cells)),
        millicpus=math.ceil(cpus * 1000),
        limits_cpus=all(each.resources.cpus for each in profiles),
        memory_mib=math.ceil(memory / MIB),
        disk_gib=sum(needs_of(each).disk for each in profiles),
        secrets=_secret_variables(cells),
    )


def _profiles(cells: Sequence[JobBuild], path_of: Callable[[Path], str] | None = None) -> list[str]:
    """Returns each profile once: by its name, or with `path_of` by its file unless it is shipped."""
    files = dict.fromkeys(cell.loaded.files[0] for cell in cells)
    return [path_of(file) if path_of and not is_shipped(file) else file.stem for file in files]


def _secret_variables(cells: Sequence[JobBuild]) -> list[str]:
    secrets = (secret for cell in cells for secret in cell.loaded.profile.secrets.values())
    return sorted({secret.env for secret in secrets if secret.env})


def _arguments(schedule: Schedule, cells: Sequence[JobBuild], own: list[str], names: list[str]) -> list[str]:
    pythons = dict.fromkeys(cell.python for cell in cells if cell.python)
    typed = dict.fromkeys(cell.gpu for cell in cells if cell.gpu)
    # `auto` means this machine's card, and the job's machine may have none.
    gpus = [find_gpu(gpu).arch if gpu.strip().lower() == "auto" else gpu for gpu in typed]
    words = ["nightly", *own, *(f"--python={python}" for python in pythons)]
    level = f"cpu={cells[0].loaded.profile.cpu}"  # the same goes for `native`
    settings = [level if it.lower() == "cpu=native" else it for it in schedule.settings]
    words += [*(f"--gpu={gpu}" for gpu in gpus), *(f"--set={setting}" for setting in settings)]
    return [*words, *schedule.options, "--", *names]


def _name(schedule: Schedule) -> str:
    if schedule.name is None:
        return _label("-".join(["nightly", *_profiles(schedule.cells)]))
    if len(schedule.name) > _LONGEST_NAME or not _NAME.fullmatch(schedule.name):
        raise InputError(
            f"--name {schedule.name!r:.80} cannot name a job.",
            f"Use at most {_LONGEST_NAME} lower-case letters, digits and dashes, with a letter first.",
        )
    return schedule.name


def _label(text: str) -> str:
    label = re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")
    if len(label) <= _LONGEST_NAME:
        return label
    return f"{label[: _LONGEST_NAME - 7].rstrip('-')}-{fingerprint(label)[:6]}"


def _volume(schedule: Schedule, name: str) -> str:
    return _check_object_name("--wheels", schedule.wheels) if schedule.wheels else f"{name}-wheels"


def _check_object_name(option: str, name: str) -> str:
    if not 1 < len(name) <= 253 or not _OBJECT_NAME.fullmatch(name):
        fix = "Give a name of lower-case letters, digits, dashes and dots. Only systemd takes a folder."
        raise InputError(f"{option} {name!r:.80} cannot name a volume or a Secret.", fix)
    return name


def _check_time_zone(zone: str) -> None:
    if zone != "UTC" and zone not in (known := zoneinfo.available_timezones() - {"localtime", "Factory"}):
        nearest = get_close_matches(zone.title()[:80], known, n=1, cutoff=0.5)
        fix = f"Did you mean {nearest[0]}?" if nearest else "Name one like Europe/Berlin, or install tzdata."
        raise InputError(f"There is no time zone {zone!r:.80}.", fix)
