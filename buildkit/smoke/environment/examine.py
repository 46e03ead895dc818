"""Examines an environment, and says what keeps its framework from the GPU."""

import io
import platform
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from buildkit.check.published import published
from buildkit.diagnosis import diagnose
from buildkit.diagnosis.defects import defects_of_wheel
from buildkit.errors import InputError
from buildkit.hardware import Gpu
from buildkit.hardware.chips import chip_of
from buildkit.hardware.cpu import why_not_here
from buildkit.hardware.toolkits import major_minor, numbers
from buildkit.smoke.environment.driver import Driver, examine_driver
from buildkit.smoke.environment.finding import Finding, changes_of, command_for
from buildkit.smoke.environment.interpreter import FACTS, Answer, Interpreter, find_python, probe
from buildkit.smoke.environment.libraries import examine_libraries, libraries_of
from buildkit.smoke.environment.packages import EDITION, Framework, beyond_limits, examine_packages
from buildkit.wheel.advice import ON_ARM, needs_arm
from buildkit.wheel.audit import Audit, audit_of
from buildkit.wheel.contents import read_files

_JIT_CACHE = {"CUDA_CACHE_MAXSIZE": str(4 << 30)}


@dataclass(frozen=True)
class Examination:
    findings: list[Finding]
    command: str | None
    """What puts right all that a command can."""

    @property
    def problems(self) -> list[Finding]:
        return sorted(
            (it for it in self.findings if it.severity != "ok"), key=lambda it: it.severity != "error"
        )


def frameworks_of(python: Interpreter) -> list[Framework]:
    return [it for name in FACTS["frameworks"] if (it := Framework(name, python)).main]


def examine_environment(given: str, gpus: Sequence[Gpu] = ()) -> Examination:
    """Examines the Python at `given`, for these cards or this machine's. It changes nothing there."""
    python = find_python(given)
    if not (frameworks := frameworks_of(python)):
        message = f"{python.executable} has neither TensorFlow nor JAX."
        return Examination(
            [Finding("error", message, "Name the Python that runs your program.", "packages")], None
        )
    driver = examine_driver(python, gpus, frameworks[0].vendor)
    findings = list(driver.findings)
    for framework in frameworks:
        too_new = list(beyond_limits(framework))
        findings += [*too_new, *_examine(framework, driver, is_explained=bool(too_new))]
    return Examination(findings, command_for(python, findings))


def _examine(framework: Framework, driver: Driver, is_explained: bool) -> list[Finding]:
    found = examine_packages(framework, driver)
    if any(finding.topic == EDITION for finding in found):
        return found  # the rest would describe files that have to go
    files, libraries = framework.files(), libraries_of(framework)
    if framework.vendor == "rocm":
        libraries = {"libamdhip64.so": ""}
    pattern = FACTS["frameworks"][framework.name]["openers"]
    openers = [str(path) for path in files.values() if re.fullmatch(pattern, path.name)]
    with ThreadPoolExecutor(1) as beside:
        name = f"{(framework.main if framework.name == 'tensorflow' else 'jaxlib')}".replace("-", "_")
        audited = beside.submit(lambda: audit_of(read_files(f"{name}-{framework.version}", files)))
        arguments = (framework.name, openers, list(libraries), driver.answers)
        answer = probe(framework.python.executable, *arguments, variables=changes_of(driver.findings))
        found += examine_libraries(framework, libraries, answer)
        try:
            found += (it for card in driver.cards for it in _code(framework, audited.result(), card.gpu))
        except InputError as damage:
            wanted = [f"{name}=={version}" for name, version in framework.versions.items()]
            found.append(Finding("error", damage.message, "", "code", reinstall=wanted))
    found += _cpu(framework)
    if upgrade := [it for it in found if it.topic == "code" and it.install]:
        return [*(it for it in found if it.severity == "ok"), *upgrade]  # which brings its own libraries
    is_explained |= any(finding.severity == "error" for finding in found)
    return [*found, *_run(framework, driver, answer, is_explained)]


def _code(framework: Framework, audited: Audit, gpu: Gpu) -> Iterator[Finding]:
    judgement, title = audited.judge(gpu), framework.title
    is_on_arm = needs_arm(platform.machine(), [gpu])
    build = None if is_on_arm else audited.command(judgement)
    message, verdict = f"{title} on {gpu.label}: {judgement.verdict}. {judgement.reason}", judgement.verdict
    first = FACTS["frameworks"][framework.name]["blackwell"]
    if (
        verdict == "jit"
        and major_minor(chip_of(gpu.arch).cuda) >= (12, 8)
        and numbers(framework.version) < numbers(first)
    ):
        message, verdict = f"{title} is too old for {gpu.label}, which needs {first} or later.", "fails"
    if verdict == "native":
        yield Finding("ok", message, topic="code")
    elif verdict == "jit":
        fix = (
            "It works, after a wait. A larger cache for the driver makes that a wait that you pay only once."
        )
        yield Finding(
            "warning", message, fix + f" For no wait, run `{build}`." * bool(build), "code", _JIT_CACHE
        )
    elif verdict == "override":
        yield Finding("warning", message, "", "code", {"HSA_OVERRIDE_GFX_VERSION": judgement.override})
    elif verdict == "no-gpu-code":
        own = [f"{name}=={version}" for name, version in framework.versions.items()]
        yield Finding("error", f"No installed library of {title} holds GPU code.", "", "code", reinstall=own)
    elif newer := _published_for(framework, gpu):
        yield Finding("error", message, "A published release runs on it.", "code", install=[newer])
    else:
        fix = f"No published wheel runs on it, so a build is the way: `{build or 'buildkit init'}`."
        yield Finding("error", message, ON_ARM if is_on_arm else fix, "code")


def _published_for(framework: Framework, gpu: Gpu) -> str | None:
    python = ".".join(framework.python.version.split(".")[:2])
    for row in published():
        suits = (row.framework, row.vendor) == (framework.name, gpu.vendor) and row.knows(gpu.arch)
        if (
            suits
            and row.worst([gpu.arch])[0] != "fails"
            and numbers(row.version) > numbers(framework.version)
        ):
            first = FACTS["frameworks"][framework.name]["blackwell"]
            return f"{row.install}=={row.version}" if python in row.pythons else f"{row.install}>={first}"
    return None


def _cpu(framework: Framework) -> Iterator[Finding]:
    if "+" not in framework.version and why_not_here("avx"):
        fix = "A build is the way: run `buildkit init` on this machine."
        yield Finding("error", f"{framework.title} needs AVX, which this CPU lacks.", fix, "cpu")
    for defect in defects_of_wheel(framework.name, framework.version):
        if why_not_here(defect.cpu):
            yield Finding("error", f"{framework.title} {defect.problem}.", defect.fix, "cpu")


def _run(framework: Framework, driver: Driver, answer: Answer, is_explained: bool) -> Iterator[Finding]:
    """Yields how the import and the operations went. A failure with a known cause gets no guess."""
    failures = {step: said for step, said in answer.failures.items() if re.match("a |the ", step)}
    if driver.answers and not failures and not answer.facts.get("gpus"):
        failures = {"the search for GPUs": "it found none"}
    for step, said in failures.items():
        fix = "This should follow from the cause above."
        if not is_explained:
            diagnosis = diagnose(io.BytesIO(f"{answer.output}\n{said}\n".encode()))
            fix = f"{diagnosis.cause} {diagnosis.fix.partition('Run `buildkit doctor --env')[0]}".strip()
            if not diagnosis.certain:
                fix = (
                    f"Run `python -c 'import {framework.name}'`, and give its output to `buildkit explain -`."
                )
        yield Finding("error", f"In {framework.name}, {step} failed: {said[:400].rstrip('.')}.", fix, "run")
    if answer.facts.get("computed") and not failures:
        yield Finding("ok", "A matrix product, a convolution and a solve are right on the GPU.", topic="run")
