"""Can this CUDA, this compiler and this cuDNN target these GPUs?"""

import re
from collections.abc import Iterator

from packaging.specifiers import SpecifierSet

from buildkit.check.problem import Case, Problem, error, warning
from buildkit.frameworks.gpu import cuda_label, cudnn_label
from buildkit.hardware.archs import split_cuda_arch
from buildkit.hardware.chips import chip_of, chips
from buildkit.hardware.toolkits import major_minor, numbers, toolkits
from buildkit.profile.model import Cuda, Toolchain


def problems(case: Case) -> Iterator[Problem]:
    cuda = case.profile.cuda
    if not cuda:
        return
    clang = clang_major(case.profile.toolchain)
    yield from _release(cuda, case)
    for arch in cuda.archs:
        yield from _toolkit_targets(cuda, arch)
        if case.is_upstream and split_cuda_arch(arch)[1]:
            yield error(
                f"{case.title} cannot be built for {arch}: its build takes architectures as plain numbers.",
                f"Write {arch[:-1]} in `cuda.archs`. It runs on the same GPU.",
            )
        elif clang and cuda.compiler == "clang":
            yield from _clang_targets(clang, arch, case.profile.toolchain)
    if clang and cuda.compiler == "clang":
        yield from _clang_knows_toolkit(clang, cuda)
    elif clang:
        yield from _nvcc_accepts_host(clang, cuda)
    if cuda.cudnn:
        yield from _cudnn(cuda, cuda.cudnn, case)
    if beside_arm := [arch for arch in cuda.archs if chip_of(arch.rstrip("af")).arm]:
        message = f"{', '.join(beside_arm)} is only found in Arm machines, but the wheels will be for x86-64."
        if len(beside_arm) == len(cuda.archs):
            yield error(message, "Use NVIDIA's own wheels or containers for that machine.")
        else:
            yield warning(message, "Remove it from `cuda.archs`: no machine could use that code.")


def clang_major(toolchain: Toolchain) -> int | None:
    """Returns clang's major version, or None if an image's clang path hides it: the probe stage tries it."""
    if not toolchain.clang:
        return numbers(toolchain.llvm)[0]
    named = re.search(r"(?:llvm|clang)-?(\d\d)\b", toolchain.clang)
    return int(named[1]) if named else None


def _label_from(version: str) -> str:
    """Returns the last release of the first CUDA that is at least `version`."""
    return next(row.labels[-1] for row in toolkits().cuda if major_minor(row.version) >= major_minor(version))


def _release(cuda: Cuda, case: Case) -> Iterator[Problem]:
    table = toolkits()
    release = table.cuda_release(cuda.version)
    if major_minor(cuda.version) in map(major_minor, table.never_released):
        fix = f"Set `cuda.version` to {_label_from(cuda.version)}."
        yield error(f"NVIDIA never released a CUDA {cuda.version}.", fix)
    elif release is None:
        known = f"{table.cuda[0].version} to {table.cuda[-1].version}"
        fix = f"Check `cuda.version`; the tables cover {known}. The probe stage tries the real compiler."
        yield warning(f"CUDA {cuda.version} is not in buildkit's tables.", fix)
    elif case.is_upstream and cuda_label(cuda) not in release.labels:
        # A release's third number has one digit; 12.8.93 is what `nvcc --version` prints.
        is_a_component = numbers(cuda.version)[2] > 9
        yield error(
            f"{case.title} downloads CUDA by release, and has none called {cuda.version}.",
            f"Set `cuda.version` to {' or '.join(release.labels)}.",
            is_a_component,
        )


def _toolkit_targets(cuda: Cuda, arch: str) -> Iterator[Problem]:
    table = toolkits()
    number, suffix = split_cuda_arch(arch)
    target = chips().get(f"sm_{number}")
    if target is None:
        fix = "Correct `cuda.archs`, or name the card with --gpu."
        yield error(f"CUDA {cuda.version} has no architecture {arch}.", fix, table.is_measured(cuda.version))
        return
    first = max(target.cuda, table.suffixes.get(suffix, "0"), key=major_minor)
    if major_minor(cuda.version) < major_minor(first):
        yield error(
            f"CUDA {cuda.version} cannot compile for {arch}, which needs CUDA {first} or later.",
            f"Set `cuda.version` to {_label_from(first)}.",
        )
    elif target.dropped and major_minor(cuda.version) >= major_minor(target.dropped):
        earlier = [row for row in table.cuda if major_minor(row.version) < major_minor(target.dropped)]
        instead = f"write {target.renamed}, its new name," if target.renamed else f"remove {arch}"
        yield error(
            f"CUDA {cuda.version} cannot compile for {arch}, which CUDA {target.dropped} dropped.",
            f"Set `cuda.version` to {earlier[-1].labels[-1]}, or {instead} in `cuda.archs`."
            if earlier
            else f"Remove {arch} from `cuda.archs`: it is older than any CUDA that buildkit knows.",
        )


def _clang_targets(clang: int, arch: str, toolchain: Toolchain) -> Iterator[Problem]:
    table = toolkits()
    number, suffix = split_cuda_arch(arch)
    target = chips().get(f"sm_{number}")
    if suffix == "f":
        yield error(
            f"LLVM {clang}'s clang cannot compile device code for a family target such as {arch}.",
            f"Set `cuda.compiler` to nvcc, or write sm_{number} in `cuda.archs`.",
            clang <= max(table.clang),
        )
    elif target and clang < int(target.clang):
        change = "Point `toolchain.clang` at clang" if toolchain.clang else "Set `toolchain.llvm` to"
        yield error(
            f"LLVM {clang}'s clang cannot compile device code for {arch}, "
            f"which needs LLVM {target.clang} or later.",
            f"{change} {target.clang}, or set `cuda.compiler` to nvcc, leaving clang the host code.",
        )


def _clang_knows_toolkit(clang: int, cuda: Cuda) -> Iterator[Problem]:
    known = toolkits().clang
    if clang in known and major_minor(cuda.version) > major_minor(known[clang]):
        later = [major for major, newest in known.items() if major_minor(newest) >= major_minor(cuda.version)]
        upgrade = f"set `toolchain.llvm` to {later[0]}, or " if later else ""
        yield warning(
            f"clang {clang} knows CUDA up to {known[clang]}; the headers of {cuda.version} may not compile.",
            f"If they do not, {upgrade}set `cuda.compiler` to nvcc.",
        )


def _nvcc_accepts_host(clang: int, cuda: Cuda) -> Iterator[Problem]:
    release = toolkits().cuda_release(cuda.version)
    # Upstream tells nvcc to skip this test, and has released wheels from such pairs.
    if release and release.host_clang and clang > release.host_clang:
        yield warning(
            f"nvcc {release.version} takes clang up to {release.host_clang} as its host, not clang {clang}.",
            f"If host code fails, set `toolchain.llvm` to {release.host_clang}, or use a later CUDA.",
        )


def _cudnn(cuda: Cuda, cudnn: str, case: Case) -> Iterator[Problem]:
    table = toolkits()
    oldest = case.interface.oldest_cudnn(case.version, cuda.version) if case.interface else None
    for gap in table.cudnn_gaps:
        archs, lacking_it = gap.archs_in(cuda.version, cuda.archs), SpecifierSet(gap.cudnn)
        if archs and cudnn in lacking_it:
            target = ", ".join(archs) if gap.sm else f"CUDA {cuda.version}"
            message = f"cuDNN {cudnn} does not support {target}, so convolutions would fail at run time."
            other = max(gap.use, oldest or "0", key=numbers)
            fix = f"Set `cuda.cudnn` to {other}."
            if other in lacking_it:  # this source cannot use the cuDNN that would do
                fix = f"Set `cuda.version` to 12 and `cuda.cudnn` to {gap.use}."
            yield error(message, fix, gap.verified)
    labels = table.cudnn_labels
    if case.is_upstream and cudnn_label(cudnn) not in labels:
        nearest = [labels[0], *(label for label in labels if numbers(label) <= numbers(cudnn))][-1]
        fix = f"Set `cuda.cudnn` to {nearest}, unless this tree is newer than buildkit."
        yield warning(
            f"{case.title} downloads cuDNN by release, and buildkit knows none called {cudnn}.", fix
        )
