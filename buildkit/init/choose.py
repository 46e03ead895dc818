"""Picks the first candidate that `check` has nothing against, and writes it as a profile."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from buildkit.check import Problem
from buildkit.check.cpu import glibc_that_runs_here
from buildkit.check.driver import driver_problem
from buildkit.check.news import news
from buildkit.check.problem import Case, warning
from buildkit.check.published import Advice, advice_for
from buildkit.check.python import problems as python_problems
from buildkit.check.python import users_python
from buildkit.check.upstream import doubts_about_toolkit
from buildkit.errors import InputError
from buildkit.hardware.cpu import machine_level, why_not_here
from buildkit.init.candidates import candidates, case_of
from buildkit.init.request import Candidate, Changes, Request
from buildkit.profile.model import DEFAULT_GLIBC, PROFILE_FORMAT, WORKSPACES
from buildkit.runner.preflight import find_problems, patch_sets_of

_SHORT = {"tensorflow": "tf", "jax": "jax"}


@dataclass(frozen=True)
class NewProfile:
    name: str
    text: str
    summary: str
    """Such as "JAX 0.12.2 for sm_120, with CUDA 13.0.0 and Python 3.12"."""
    version: str | None
    pythons: list[str]
    problems: list[Problem]
    advice: Advice | None


@dataclass(frozen=True)
class _Trial:
    candidate: Candidate
    case: Case
    pythons: list[str]
    problems: list[Problem]
    doubted: bool

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]


def make_profile(request: Request, folder: Path) -> NewProfile:
    """Returns the profile for a request, to be saved in `folder`."""
    failed = []
    for trial in _trials(request):
        if not trial.errors and not trial.doubted:
            return _new_profile(request, trial, folder)
        failed.append(trial)
    if not failed:
        raise InputError(
            f"No shipped ROCm profile builds version {request.version}.",
            "Leave out --version, or run `buildkit init` in a checkout of AMD's branch for that release.",
        )
    best = min(failed, key=lambda trial: len(trial.errors))
    if best.errors:
        raise InputError(f"No profile can be made to suit that: {best.errors[0].message}", best.errors[0].fix)
    return _new_profile(request, best, folder)


def _trials(request: Request) -> Iterator[_Trial]:
    own = users_python()
    choices = [list(request.pythons)] if request.pythons else [*([[own]] if own else []), [""]]
    for candidate in candidates(request):
        candidate = candidate.with_changes(_for_this_cpu(candidate)).with_changes(request.fixed)
        for pythons in choices:
            loaded = [candidate.load(python) for python in pythons]
            case = replace(case_of(loaded[0].profile), patch_sets=patch_sets_of(loaded[0]))
            cases = [replace(case, profile=one.profile) for one in loaded]
            found = [find_problems(one.profile, case.facts, case.patch_sets, True) for one in cases]
            problems = list(dict.fromkeys(problem for listed in found for problem in listed))
            doubted = any(any(python_problems(one)) for one in cases) or doubts_about_toolkit(case)
            names = list(dict.fromkeys(one.profile.python for one in cases))
            yield _Trial(candidate, case, names, problems, doubted)


def _for_this_cpu(candidate: Candidate) -> Changes:
    base, changes = candidate.load().profile, {}
    if (level := machine_level()) and why_not_here(base.cpu_level):
        changes["cpu"] = level
    if (glibc := glibc_that_runs_here()) != DEFAULT_GLIBC and not base.toolchain.base_image:
        changes["toolchain.glibc"] = glibc
    return changes


def _new_profile(request: Request, trial: _Trial, folder: Path) -> NewProfile:
    case, profile = trial.case, trial.case.profile
    chips = [card.gpu.arch for card in request.cards]
    problems = [*trial.problems, *news(profile, case.facts, bool(request.pythons), chips)]
    if cuda := profile.cuda:
        problems += filter(None, (driver_problem(card, cuda.version) for card in request.cards))
    if request.version and not case.facts.version:
        message = f"buildkit's tables do not have {case.title} {case.version}."
        problems.append(warning(message, "Check that it exists. `build` reads the rest from its source."))
    if len(trial.pythons) > 1:
        message = f"A profile holds one Python, so this one has {profile.python}."
        problems.append(warning(message, f"Build with --python {','.join(trial.pythons)} to get them all."))
    text = _text(trial, folder)
    advice = advice_for(profile, chips)
    return NewProfile(_name(request), text, _summary(case), case.version, trial.pythons, problems, advice)


def _name(request: Request) -> str:
    if request.framework in WORKSPACES and request.checkout:
        return "-".join(["my", *re.findall(r"[a-z0-9_]+", request.checkout.name.lower()[:60])])
    cards = [re.sub(r"nvidia|geforce|[^a-z0-9_]", "", card.gpu.name.lower()) for card in request.cards]
    return f"my-{'-'.join(cards)[:80] or 'cpu'}-{_SHORT[request.framework]}"


def _subject(case: Case) -> str:
    source = case.profile.source
    release = f"{case.title} {case.version or ''}".strip()
    what = f"the checkout of {release}" if source.path else release
    return (
        f"{what if case.is_upstream else 'this workspace'} for {', '.join(case.profile.archs) or 'the CPU'}"
    )


def _summary(case: Case) -> str:
    cuda, rocm = case.profile.cuda, case.profile.rocm
    toolkit = f"CUDA {cuda.version} and " if cuda else f"ROCm {rocm.version} and " if rocm else ""
    return f"{_subject(case)}, with {toolkit}Python {case.profile.python}"


def _text(trial: _Trial, folder: Path) -> str:
    profile, subject = trial.case.profile, _subject(trial.case)
    keys = {"format": PROFILE_FORMAT, "description": subject[0].upper() + subject[1:]}
    keys |= {"extends": trial.candidate.base} if trial.case.is_upstream else {"framework": profile.framework}
    keys |= {"python": profile.python} | trial.candidate.keys()
    if profile.source.path:
        keys["source"] = {"path": os.path.relpath(profile.source.path, folder.resolve())}
    heading = "# `buildkit show` prints this profile with all that it inherits, and the defaults.\n"
    return heading + yaml.safe_dump(keys, sort_keys=False, allow_unicode=True, width=110)
