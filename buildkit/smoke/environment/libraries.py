"""Which file each GPU library is really loaded from, and why one does not load."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from buildkit.hardware.toolkits import numbers
from buildkit.smoke.environment.finding import Finding, without_source_of
from buildkit.smoke.environment.interpreter import FACTS, Answer
from buildkit.smoke.environment.packages import Framework


def libraries_of(framework: Framework) -> dict[str, str]:
    """Returns the NVIDIA libraries that the framework opens, each with the package that would bring it."""
    cuda, found = str(framework.cuda), {}
    for stem, row in FACTS["libraries"].items() if framework.vendor == "cuda" else ():
        package = next((it for it in framework.requirements if it.startswith(row["package"])), None)
        package = package or f"{row['package']}{f'-cu{cuda}' * (cuda != '13' or stem == 'libcudnn')}"
        suffix = row.get(cuda)
        if stem == "libcudnn":
            asked = framework.requirements.get(package)
            suffix = min((numbers(it.version)[0] for it in asked.specifier), default=9) if asked else 9
        if suffix and stem not in FACTS["frameworks"][framework.name]["unused"]:
            found[f"{stem}.so.{suffix}"] = package
    return found


def examine_libraries(framework: Framework, libraries: dict[str, str], answer: Answer) -> Iterator[Finding]:
    installed = framework.python.packages
    everything = [framework.with_gpu(framework.vendor or "cuda", framework.cuda)]
    unreached: list[str] = []
    for name, package in libraries.items():
        loaded, failure = answer.facts.get(f"file {name}"), answer.failures.get(name)
        own = (
            [os.path.realpath(it) for it in framework.files(package).values() if it.name == name]
            if package in installed
            else []
        )
        if loaded and own and loaded not in own:
            yield _shadowed(framework, name, package, answer)
        elif loaded and not failure:
            yield Finding("ok", f"{name} is {loaded}.", topic="library")
        elif not failure:
            continue  # the probe ended before it came to this one
        elif package not in installed:
            fix = "" if package else "Install ROCm, and put its `lib` folder on LD_LIBRARY_PATH."
            yield Finding(
                "error", f"{name} is missing: {failure}.", fix, "library", install=everything * bool(package)
            )
        elif own and not loaded:
            unreached.append(str(Path(own[0]).parent))
            path = ":".join(dict.fromkeys(filter(None, [*unreached, os.environ.get("LD_LIBRARY_PATH")])))
            message = f"{name} is in {unreached[-1]}, which is not on {framework.main}'s RUNPATH."
            yield Finding("error", message, "", "library", {"LD_LIBRARY_PATH": path})
        elif "cannot open shared object" not in failure or not own:  # otherwise it lacks one of the others
            message = f"{name} of {package} does not load: {failure}."
            yield Finding(
                "error", message, "", "library", reinstall=[f"{package}=={installed[package].version}"]
            )
    compiler = next((name for name in framework.requirements if name.startswith("nvidia-cuda-nvcc")), None)
    has_toolkit = shutil.which("ptxas") or shutil.which("/usr/local/cuda/bin/ptxas")
    if compiler and compiler not in installed and not has_toolkit:
        message = f"There is no ptxas for XLA to compile with, since {compiler} is not installed."
        yield Finding("error", message, "", "library", install=everything)


def _shadowed(framework: Framework, name: str, package: str, answer: Answer) -> Finding:
    loaded, version = answer.facts[f"file {name}"], answer.facts.get(f"version {name}")
    own = framework.python.packages[package].version
    # A library's own number need not be its package's, but an older one's first parts are lower.
    is_harmless = version and name not in answer.failures and numbers(version)[:2] >= numbers(own)[:2]
    changes = without_source_of(loaded)
    which = " and ".join(changes) or "The loader"
    message = (
        f"{which} puts {loaded}{f', version {version},' if version else ''} in place of {package} {own}."
    )
    if is_harmless and not any(re.match("a |the ", step) for step in answer.failures):
        return Finding("warning", message, "It is no older, so it should work.", "library")
    return Finding(
        "error", message, "" if changes else f"Uninstall whatever brought {loaded}.", "library", changes
    )
