"""Does the profile suit this version of the source?"""

import re
from collections.abc import Iterable, Iterator

from packaging.specifiers import SpecifierSet

from buildkit.check.cuda import clang_major
from buildkit.check.problem import Case, Problem, error, warning
from buildkit.diagnosis.defects import defects_of
from buildkit.frameworks.gpu import cuda_label, cudnn_label
from buildkit.hardware.toolkits import numbers, toolkits
from buildkit.profile.patchset import PatchSet

_PATCHED_FILE = re.compile(r"^\+\+\+ (?:b/)?(\S+)", re.MULTILINE)


def problems(case: Case) -> Iterator[Problem]:
    yield from _bazel(case)
    yield from _toolkits(case)
    yield from _gone_upstream(case)
    yield from _patch_sets(case)
    yield from _compile_errors(case)
    yield from _unbuilt_patches(case)


def doubts_about_toolkit(case: Case) -> bool:
    """Returns whether this release is not known to build with the profile's toolkit or compiler."""
    return any(_toolkits(case)) or any(_compile_errors(case))


def _bazel(case: Case) -> Iterator[Problem]:
    chosen, wanted = case.profile.toolchain.bazel, case.facts.bazel
    if not chosen or not wanted:
        return
    have, need = numbers(chosen), numbers(wanted)
    # `7` and `7.4` ask for the newest of their kind, so only the numbers that were typed can be too low.
    if have[0] != need[0] or have < need[: len(have)]:
        yield error(
            f"The source's .bazelversion asks for Bazel {wanted}, but `toolchain.bazel` is {chosen}.",
            f"Remove `toolchain.bazel` to follow the source, or set it to {wanted} or a later {need[0]}.x.",
        )


def _toolkits(case: Case) -> Iterator[Problem]:
    cuda, rocm = case.profile.cuda, case.profile.rocm
    source = f"{case.title} {case.version}"
    if cuda and (span := case.span("cuda")) and cuda.version not in span:
        yield warning(
            f"{source} is known to download CUDA {span}, not {cuda.version}.",
            "Set `cuda.version` within that range, or move `source.ref` to a release that knows it.",
        )
    floor = cuda and case.interface and case.interface.oldest_cudnn(case.version, cuda.version)
    if cuda and cuda.cudnn and floor and numbers(cudnn_label(cuda.cudnn)) < numbers(floor):
        yield warning(
            f"{source} is written for cuDNN {floor} or later, not {cuda.cudnn}.",
            f"Set `cuda.cudnn` to {floor}, or to null to leave it to the source.",
        )
    if rocm and (span := case.span("rocm")) and rocm.version not in span:
        yield warning(
            f"{source} is known to build with ROCm {span}, not {rocm.version}.",
            "Set `rocm.version` and `toolchain.base_image` within that range, or change `source.ref`.",
        )
    clang, newest = clang_major(case.profile.toolchain), toolkits().upstream_clang
    toolchain = case.profile.toolchain
    if clang and clang != numbers(toolchain.llvm)[0]:
        yield warning(
            f"`toolchain.llvm` is {toolchain.llvm}, but `toolchain.clang` is {toolchain.clang}.",
            f"Set `toolchain.llvm` to {clang}: the build's flags are chosen by it.",
        )
    if cuda and clang and (span := case.span("clang")) and clang > int(span.newest):
        message = f"The CUDA rules of {source} list clang up to {span.newest}, and refuse clang {clang}."
        yield error(message, f"Set `toolchain.llvm` to {span.newest}.", span.verified)
    elif cuda and case.is_upstream and clang and clang > newest:
        yield warning(
            f"{case.title}'s CUDA rules list clang up to {newest}, and may refuse clang {clang}.",
            f"If the fetch stage fails on it, set `toolchain.llvm` to {newest} or lower.",
        )


def _gone_upstream(case: Case) -> Iterator[Problem]:
    """Yields what a profile asks for that later releases can no longer build."""
    profile, source = case.profile, f"{case.title} {case.version}"
    release = (profile.framework, numbers(case.version or "0"))
    has_own_clang = profile.toolchain.clang or (profile.rocm and not profile.rocm.url)
    if has_own_clang and profile.framework == "jax" and release[1] >= (0, 12, 1):
        yield error(
            f"{source} needs the clang that it downloads, for its libc++ and its Fortran.",
            "Remove `toolchain.clang`, and take any ROCm from `rocm.url`, as gfx1030-jax-latest does.",
        )
    is_a_library = any("/tools/lib_package" in target for target in profile.bazel.artifacts)
    if is_a_library and profile.framework == "tensorflow" and release[1] >= (2, 20):
        yield error(
            f"{source} cannot build its C library beside its wheel.",
            "Remove it from `bazel.artifacts`, or set `source.ref` to v2.19.1.",
            release[1] >= (2, 21),
        )


def _patch_sets(case: Case) -> Iterator[Problem]:
    framework = case.profile.framework
    for patch_set in case.patch_sets if case.is_upstream else ():  # any other tree's version is unknown
        if not patch_set.suits(framework, case.version):
            meant_for = f"{patch_set.framework or 'versions'} {patch_set.versions}".strip()
            source = f"{framework} {case.version or ''}".strip()
            yield warning(
                f"The patch set `{patch_set.name}` is for {meant_for}, but this is {source}.",
                "Remove it from `patches` if it does not apply or is no longer needed.",
            )
    if missing := missing_patch_sets(case):  # no error, since a fork or a user's patch may have the fix
        yield warning(
            f"{case.title} {case.version} does not build as released with this CUDA and this clang.",
            f"Add {', '.join(missing)} to `patches`, unless this tree has those fixes.",
        )


def missing_patch_sets(case: Case) -> list[str]:
    """Returns the shipped patch sets that this release needs with this CUDA and clang, and lacks."""
    cuda, clang = case.profile.cuda, clang_major(case.profile.toolchain)
    if not cuda or not case.interface:
        return []
    present = [patch_set.name for patch_set in case.patch_sets]
    return [
        row.name
        for row in case.interface.needed_patches
        if row.covers(case.version)
        and row.name not in present
        and cuda_label(cuda) in SpecifierSet(row.cuda)
        and str(clang or 0) in SpecifierSet(row.clang)
    ]


def _compile_errors(case: Case) -> Iterator[Problem]:
    """Yields the release's known defects. Only one that stops the compile of a release is an error."""
    cuda, interface = case.profile.cuda, case.interface
    if not cuda or not interface:
        return
    is_a_release = interface.known_facts(case.profile.source) is not None
    # A shipped set changes one of these files for another fault.
    shipped = {row.name for row in interface.needed_patches}
    patched = set(_patched_files(patch_set for patch_set in case.patch_sets if patch_set.name not in shipped))
    for defect in defects_of(case.profile.framework, case.version, cuda_label(cuda)):
        if defect.file and defect.file not in patched and defect.compiler in (None, cuda.compiler):
            report = error if is_a_release and defect.verified and defect.when == "building" else warning
            yield report(
                f"{case.title} {case.version} {defect.problem} ({defect.file}).",
                f"{defect.fix} Or add a fix for that file to `patches`.",
            )


def _unbuilt_patches(case: Case) -> Iterator[Problem]:
    for row in case.interface.unbuilt if case.interface else ():
        lost = [file for file in _patched_files(case.patch_sets) if file.startswith(f"{row.folder}/")]
        if lost and row.covers(case.version):
            yield error(
                f"A patch changes {lost[0]}, but {case.title} {case.version} makes no wheel from "
                f"{row.folder}/, so that package comes from PyPI unchanged.",
                f"Take that change out and install `{row.folder}` from a patched checkout, "
                "or choose a later `source.ref`.",
            )


def _patched_files(patch_sets: Iterable[PatchSet]) -> Iterator[str]:
    """Yields the files of the main tree that these sets change or add."""
    for patch_set in patch_sets:
        if not patch_set.repository:
            yield from patch_set.files
            for patch in patch_set.patches.values():
                yield from _PATCHED_FILE.findall(patch.content.decode(errors="replace"))
