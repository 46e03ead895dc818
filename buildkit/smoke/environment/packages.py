"""The framework's packages and the vendor's, held against their own requirements and the card's needs."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from buildkit.check.published import AMD_TENSORFLOW
from buildkit.diagnosis.defects import missing_limits
from buildkit.frameworks.runtime import cuda_libraries
from buildkit.hardware.chips import chip_of
from buildkit.hardware.toolkits import major_minor, numbers, toolkits
from buildkit.profile.model import Cuda
from buildkit.smoke.environment.driver import Driver
from buildkit.smoke.environment.finding import Finding
from buildkit.smoke.environment.interpreter import FACTS, Interpreter

EDITION = "edition"
"""The topic of a finding that the framework is for another vendor, for another CUDA, or for no GPU."""
_GPU_PACKAGE = re.compile(r"nvidia-|jaxlib$|jax-(cuda|rocm)")
_CUDA_EXTRAS = ("and-cuda", "with-cuda", "with_cuda", "")


@dataclass
class Framework:
    name: str
    python: Interpreter

    @cached_property
    def versions(self) -> dict[str, str]:
        """Its own installed packages."""
        pattern = FACTS["frameworks"][self.name]["packages"]
        return {
            name: it.version
            for name, it in sorted(self.python.packages.items())
            if re.fullmatch(pattern, name)
        }

    @property
    def main(self) -> str | None:
        names = (name for name in self.versions if re.fullmatch(FACTS["frameworks"][self.name]["main"], name))
        return next(names, None)

    @property
    def version(self) -> str:
        return self.versions[self.main or ""]

    @cached_property
    def requirements(self) -> dict[str, Requirement]:
        """What its packages ask of each other and of NVIDIA's, with their CUDA extras."""
        found: dict[str, Requirement] = {}
        for line in (line for name in self.versions for line in self.python.packages[name].requires or ()):
            with suppress(InvalidRequirement):
                wanted = Requirement(line)
                name, marker = canonicalize_name(wanted.name), wanted.marker
                if _GPU_PACKAGE.match(name) and (
                    not marker or any(marker.evaluate({"extra": it}) for it in _CUDA_EXTRAS)
                ):
                    wanted.specifier &= found.get(name, wanted).specifier
                    found[name] = wanted
        return found

    @property
    def title(self) -> str:
        return f"{self.main} {self.version}"

    @property
    def cuda(self) -> int | None:
        """The major version of the CUDA that it was built for."""
        if all(name.endswith("-cpu") for name in self.versions):  # which still lists an `and-cuda` extra
            return None
        names = " ".join([*self.versions, *self.requirements])
        if found := re.search(r"-cu(?:da)?(1\d)\b", names):
            return int(found[1])
        return 12 if self.main == "tensorflow" else None

    @property
    def vendor(self) -> str | None:
        return "rocm" if "rocm" in " ".join(self.versions) else "cuda" if self.cuda else None

    def with_gpu(self, vendor: str, cuda: int | None) -> str:
        """Returns the requirement that installs this release with all that the GPU needs."""
        extra = (
            "and-cuda" if self.name == "tensorflow" else f"cuda{cuda or 12}" if vendor == "cuda" else "rocm"
        )
        return f"{self.name}[{extra}]=={self.version}"

    def files(self, *packages: str) -> dict[str, Path]:
        """Returns the libraries of these packages, by default its own, that are on the disk."""
        listed = (
            file for name in packages or self.versions for file in self.python.packages[name].files or ()
        )
        found = {
            str(file): Path(str(file.locate())) for file in listed if re.search(r"\.so(\.\d+)*$", file.name)
        }
        return {name: path for name, path in found.items() if path.is_file()}


def examine_packages(framework: Framework, driver: Driver) -> list[Finding]:
    vendors = {
        name: it.version for name, it in framework.python.packages.items() if re.match("nvidia-|_?rocm", name)
    }
    listed = ", ".join(
        f"{name} {version}" for name, version in (framework.versions | dict(sorted(vendors.items()))).items()
    )
    wrong = [*_wrong_edition(framework, driver)]
    found = [replace(it, topic=EDITION if wrong else "packages") for it in wrong or _unmet(framework, driver)]
    return [Finding("ok", f"{listed}.", topic="packages"), *found]


def beyond_limits(framework: Framework) -> Iterator[Finding]:
    """Yields an error for each dependency that is too new for the release, though pip allowed it."""
    for limit in map(Requirement, missing_limits(framework.name, framework.version)):
        installed = framework.python.packages.get(limit.name)
        if installed and installed.version not in limit.specifier:
            message = f"{limit.name} is {installed.version}, but {framework.title} works only with {limit}."
            yield Finding("error", message, topic="packages", install=[str(limit)])


def _wrong_edition(framework: Framework, driver: Driver) -> Iterator[Finding]:
    """Yields an error if the framework is not the edition for this card's vendor, or for its CUDA."""
    if not driver.cards:
        return
    gpu, title = driver.cards[0].gpu, framework.title
    dropped = major_minor(chip_of(gpu.arch).dropped or "99")[0] - 1
    newest = min(driver.newest_cuda or 99, dropped)
    plugins = [name for name in framework.versions if name.startswith("jax-")]
    majors = set(re.findall(r"cuda(\d+)", " ".join(plugins)))
    if framework.name == "tensorflow" and gpu.vendor == "rocm" != framework.vendor:
        yield Finding("error", f"{title} has no code for AMD's cards.", AMD_TENSORFLOW)
        return
    if framework.vendor != gpu.vendor:
        message = f"{title} is installed without support for {gpu.label}."
    elif gpu.vendor == "cuda" and (framework.cuda or 0) > newest:
        limit = "the card" if newest == dropped else "the driver"
        message = f"{title} is set up for CUDA {framework.cuda}, and {limit} goes only up to CUDA {newest}."
        if newest < 12 or framework.name == "tensorflow":
            yield Finding("error", message, "Update the driver, or install an earlier release.")
            return
    elif len(majors) > 1:
        message = f"JAX has plugins for CUDA {' and '.join(sorted(majors))}, and only one of them can load."
    else:
        return
    # pip would take TensorFlow's CPU edition for the other, since they share their files.
    old = plugins if framework.name == "jax" else list(framework.versions)
    wanted = framework.with_gpu(gpu.vendor, min(int(max(majors, default=12)), newest))
    yield Finding("error", message, remove=old, install=[wanted])


def _unmet(framework: Framework, driver: Driver) -> Iterator[Finding]:
    """Yields an error for each package of a wrong version. A missing library may be the system's to give."""
    installed, card = framework.python.packages, _needs_of_card(framework, driver)
    for name in framework.versions:
        if name != "jaxlib" and name.startswith("jax-") and "jaxlib" in installed and "rocm" not in name:
            own, wanted = (numbers(installed[it].version)[:3] for it in (name, "jaxlib"))
            if own != wanted:
                message = f"{name} is {installed[name].version}, but jaxlib is {installed['jaxlib'].version}."
                yield Finding("error", message, install=[framework.with_gpu("cuda", framework.cuda)])
                return
    for name in sorted(framework.requirements.keys() | card.keys()):
        asked = framework.requirements[name].specifier if name in framework.requirements else SpecifierSet()
        for_card = card.get(name, SpecifierSet())
        version = installed[name].version if name in installed else None
        if not version and not name.startswith("nvidia-"):
            yield Finding("error", f"{name} is not installed.", install=[f"{name}{asked}"])
        elif version and not asked.contains(version, prereleases=True):
            message = f"{name} is {version}, but {framework.title} needs {asked}."
            yield Finding("error", message, install=[f"{name}{_both(asked, for_card)}"])
        elif version and not for_card.contains(version, prereleases=True):
            message = f"{name} is {version}, but {driver.cards[0].gpu.label} needs {for_card}."
            yield Finding("error", message, install=[f"{name}{_both(asked, for_card)}"])


def _both(asked: SpecifierSet, for_card: SpecifierSet) -> SpecifierSet:
    """Returns the versions that suit both, or the card's if the framework pins one that it cannot use."""
    pinned = [it.version for it in asked if it.operator == "=="]
    return asked & for_card if all(map(for_card.contains, pinned)) else for_card


def _needs_of_card(framework: Framework, driver: Driver) -> dict[str, SpecifierSet]:
    """Returns the versions of NVIDIA's packages that know the card."""
    archs: Sequence[str] = [card.gpu.arch for card in driver.cards if card.gpu.vendor == "cuda"]
    if not archs or not framework.cuda:
        return {}
    cap = toolkits().cudnn_cap(f"{framework.cuda}.0", archs)
    needs = {f"nvidia-cudnn-cu{framework.cuda}": f"<{cap}"} if cap else {}
    first = max((chip_of(arch).cuda for arch in archs), key=major_minor)
    if major_minor(first) > (framework.cuda, 0) and major_minor(first)[0] == framework.cuda:
        needs = cuda_libraries(Cuda(version=first, archs=tuple(archs)))
    return {name: SpecifierSet(versions) for name, versions in needs.items()}
