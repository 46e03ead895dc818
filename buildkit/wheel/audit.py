"""The audit of one wheel: read it once, then ask it about any GPU."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from buildkit.diagnosis.defects import defects_of_wheel
from buildkit.hardware import Gpu
from buildkit.hardware.chips import chip_of, chips, gpu_of, override_for
from buildkit.util.text import printable, some_of
from buildkit.wheel.advice import build_command, framework_of
from buildkit.wheel.contents import Contents, Progress, read_any
from buildkit.wheel.gpu_code.modules import Module
from buildkit.wheel.portability import Portability, assess, is_vendor_folder
from buildkit.wheel.verdict import NO_GPU_CODE, Judgement, Modules, in_order, judge

FindingKind = Literal[
    "platform-tag",
    "rpath",
    "vendor-rpath",
    "static-libstdcxx",
    "executable-stack",
    "chip-list",
    "record",
    "lfs-pointer",
    "known-defect",
    "gpu-files",
    "unchecked-kernels",
]

_TENSORFLOW_LIBRARY = re.compile(r"(?:^|/)(?:libtensorflow_(?:cc|framework)|_pywrap_tensorflow_internal)\.so")
_UNCHECKED_KERNELS = (
    "TensorFlow's generated kernels went unchecked: the audit found none, so its verdict leaves them out. "
    "They were turned off in the build, or are stored in a form that it cannot read. "
    "Run an element-wise operation, such as `x * x`, on the GPU to try them."
)
_WORST_FIRST = ("fails", "override", "jit", "native", "no-gpu-code")


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    message: str


@dataclass(frozen=True)
class Audit:
    contents: Contents
    portability: Portability
    modules: Modules  # of all libraries together

    def judge(self, gpu: Gpu) -> Judgement:
        judgement = judge(self.modules, gpu)
        if not self.modules:
            return replace(judgement, reason=self.why_no_gpu_code())
        return self._with_chip_list(judgement) if gpu.vendor == "rocm" else judgement

    def _with_chip_list(self, judgement: Judgement) -> Judgement:
        gpu, why_ignored = judgement.gpu, self.contents.chips.why_ignored
        if judgement.verdict == "fails" or not (reason := why_ignored(judgement.runs_as)):
            return judgement
        sibling = chip_of(gpu.arch).sibling
        if sibling and not why_ignored(sibling) and judge(self.modules, gpu_of(sibling)).verdict == "native":
            reason += f" It passes for {sibling} with HSA_OVERRIDE_GFX_VERSION={override_for(sibling)}."
            return replace(judgement, verdict="override", reason=reason, runs_as=sibling)
        if judgement.verdict == "override":
            reason = f"There is no code for {gpu.arch}, and passing for {sibling} does not help. {reason}"
        return replace(judgement, verdict="fails", reason=reason)

    def worst(self, gpus: Sequence[Gpu]) -> Judgement:
        return min(map(self.judge, gpus), key=lambda judgement: _WORST_FIRST.index(judgement.verdict))

    def why_no_gpu_code(self) -> str:
        is_jax = self.contents.file_name.lower().startswith(("jax-", "jaxlib-"))
        return NO_GPU_CODE + " JAX keeps it in the plugin and pjrt wheels: audit those." * is_jax

    def generations(self) -> list[Judgement]:
        """Returns a judgement for each common chip of the vendors that the wheel has code for."""
        vendors = {module.vendor for module in self.modules}
        gpus = (gpu_of(chip.arch, chip.headline) for chip in chips().values() if chip.headline)
        return [self.judge(gpu) for gpu in gpus if gpu.vendor in vendors]

    def command(self, judgement: Judgement, others: Sequence[Gpu] = ()) -> str | None:
        """Returns the command to build native code, if it helps and a shipped profile makes this project."""
        if judgement.verdict not in ("fails", "jit"):
            return None
        gpus = [gpu for gpu in others if gpu.vendor == judgement.gpu.vendor] or [judgement.gpu]
        return build_command(self.contents.file_name, gpus)

    def is_tensorflow(self) -> bool:
        """Says whether the wheel has TensorFlow's name or, as a build may rename it, its libraries."""
        return framework_of(self.contents.file_name) == "tf" or any(
            _TENSORFLOW_LIBRARY.search(library.path) for library in self.contents.libraries
        )

    def has_unchecked_kernels(self) -> bool:
        """Says whether this is TensorFlow for CUDA, with none of its generated kernels in sight.

        In the published wheels they are exactly the modules outside the compiler's section. A Windows
        library's sections are not read, so there they cannot be told from the rest.
        """
        cuda = [module for module in self.modules if module.vendor == "cuda"]
        if not cuda or self.contents.file_name.endswith("-win_amd64.whl"):
            return False
        return self.is_tensorflow() and not any(module.embedded for module in cuda)

    def _ignored_chips(self) -> list[str]:
        compiled = {
            chip for module in self.modules if module.vendor == "rocm" for chip in module.machine_code
        }
        return [chip for chip in in_order(compiled & chips().keys()) if self.contents.chips.why_ignored(chip)]

    def findings(self) -> list[Finding]:
        """Returns what is amiss whatever the GPU."""
        facts = self.portability
        rpaths = {
            path: f"{path} (in {library})"
            for library, paths in facts.absolute_rpaths.items()
            for path in paths
        }
        lists: Sequence[tuple[FindingKind, str, Sequence[str]]] = [
            (
                "platform-tag",
                f"It needs a newer system than its tag {facts.tag} promises",
                [f"{key}_{facts.needed[key]}, not {facts.promised[key]}" for key in facts.broken_promises],
            ),
            (
                "rpath",
                "An absolute RPATH names a folder of the machine that built it",
                [where for path, where in rpaths.items() if not is_vendor_folder(path)],
            ),
            (
                "vendor-rpath",
                "An absolute RPATH expects the GPU's run time in a fixed place",
                [where for path, where in rpaths.items() if is_vendor_folder(path)],
            ),
            (
                "static-libstdcxx",
                "libstdc++ is linked statically, so the process gets more than one C++ run time",
                facts.static_libstdcxx,
            ),
            (
                "executable-stack",
                "A library asks for an executable stack, so glibc 2.41 and later refuse to import it. "
                "Link it with `-z noexecstack`, or run `patchelf --clear-execstack`",
                facts.executable_stack,
            ),
            (
                "chip-list",
                "The wheel has code for chips that the framework's own list lacks, so it ignores them",
                self._ignored_chips(),
            ),
            (
                "lfs-pointer",
                "A Git LFS pointer stands in place of a file's content. "
                "Run `git lfs pull` in a checkout, and build that folder with `source.path`",
                self.contents.lfs_pointers,
            ),
            ("record", "RECORD does not match the wheel's files", self.contents.record_mismatches),
            ("gpu-files", "GPU code in files of its own is not part of the verdict", self.contents.gpu_files),
        ]
        findings = [
            Finding(kind, printable(f"{what}: {some_of(names, separator='; ')}."))
            for kind, what, names in lists
            if names
        ]
        name, version, *_ = [*self.contents.file_name.split("-"), ""]
        framework = {"tf": "tensorflow", "jax": "jax"}.get(framework_of(name) or "", "")
        for defect in defects_of_wheel(framework, version, "12" if name == "tensorflow" else None):
            findings.append(Finding("known-defect", f"This release {defect.problem}. {defect.fix}"))
        if self.has_unchecked_kernels():
            findings.append(Finding("unchecked-kernels", _UNCHECKED_KERNELS))
        return findings

    def report(self, gpu: Gpu | None = None, *more: Gpu) -> dict[str, Any]:
        """Returns the audit's JSON form, for the GPU that fares worst. Without one, see `generations`."""
        gpus = [gpu, *more] if gpu else []
        judgement = self.worst(gpus) if gpus else None
        facts = self.portability
        has_amd_code = any(module.vendor == "rocm" for module in self.modules)
        no_gpu = {"gpu": None, "verdict": None if self.modules else "no-gpu-code", "modules": None}
        return {
            "wheel": self.contents.file_name,
            **(self.summary(judgement, gpus) if judgement else no_gpu),
            "requested": [self.summary(self.judge(one), gpus) for one in gpus],
            **_targets(self.modules),
            "libraries": [
                {
                    "path": library.path,
                    "total": sum(library.modules.values()),
                    "modules": judgement.count(library.modules) if judgement else None,
                    **_targets(library.modules),
                }
                for library in self.contents.libraries
                if library.modules
            ],
            "generations": [
                {"gpu": row.gpu.arch, "verdict": row.verdict, "modules": row.count(self.modules)}
                for row in self.generations()
            ],
            "platform": {"tag": facts.tag, "promised": dict(facts.promised), "needed": dict(facts.needed)},
            "outside_libraries": list(facts.outside_libraries),
            "absolute_rpaths": dict(facts.absolute_rpaths),
            "static_libstdcxx": list(facts.static_libstdcxx),
            "executable_stack": list(facts.executable_stack),
            "accepted_chips": self.contents.chips.accepted if has_amd_code else [],
            "record_mismatches": self.contents.record_mismatches,
            "findings": [{"kind": found.kind, "message": found.message} for found in self.findings()],
        }

    def summary(self, judgement: Judgement, others: Sequence[Gpu] = ()) -> dict[str, Any]:
        return {
            "gpu": judgement.gpu.arch,
            "verdict": judgement.verdict,
            "modules": judgement.count(self.modules),
            "reason": judgement.reason,
            "override": judgement.override,
            "command": self.command(judgement, others),
        }


def audit(wheel: Path, progress: Progress | None = None) -> Audit:
    """Raises InputError for a wheel that is missing, damaged or past a limit."""
    return audit_together([wheel], progress)


def audit_together(wheels: Sequence[Path], progress: Progress | None = None) -> Audit:
    """Judges wheels that are installed together as one, which has the name of the first."""
    contents, *others = (read_any(wheel, progress) for wheel in wheels)
    for other in others:
        contents.libraries += other.libraries
        contents.gpu_files += other.gpu_files
        contents.lfs_pointers += other.lfs_pointers
        contents.record_mismatches += other.record_mismatches
        if other.chips.accepted or other.chips.joined:
            contents.chips = other.chips
    return audit_of(contents)


def audit_of(contents: Contents) -> Audit:
    """Returns the audit of what `read_contents` or `read_files` has read."""
    modules: Counter[Module] = Counter()
    for library in contents.libraries:
        modules.update(library.modules)
    return Audit(contents, assess(contents.file_name, contents.libraries), modules)


def _targets(modules: Iterable[Module]) -> dict[str, list[str]]:
    machine_code = {target for module in modules for target in module.machine_code}
    portable_code = {target for module in modules for target in module.portable_code}
    return {
        "archs": in_order(machine_code | portable_code),
        "machine_code": in_order(machine_code),
        "portable_code": in_order(portable_code),
    }
