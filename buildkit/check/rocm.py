"""Can this ROCm target these GPUs, and will the result load on them?"""

from collections.abc import Iterator

from buildkit.check.problem import Case, Problem, error, warning
from buildkit.hardware.chips import chip_of, override_for
from buildkit.hardware.toolkits import major_minor
from buildkit.profile.model import Rocm

# From here on AMD ships code for the smaller RDNA chips themselves.
_FIRST_WITH_SMALL_CHIPS = (7, 0)
_FIRST_WHOSE_ROCPRIM_KNOWS_THEM = (6, 1)


def problems(case: Case) -> Iterator[Problem]:
    rocm = case.profile.rocm
    if not rocm:
        return
    if not case.profile.toolchain.base_image:
        yield error(
            "ROCm is not among the locked packages, and this profile has no image that brings it.",
            f"Set `toolchain.base_image` to one, such as rocm/dev-ubuntu-22.04:{rocm.version}-complete.",
        )
    for arch in rocm.archs:
        yield from _target(rocm, arch)
    if rocm.override:
        yield _override(rocm, rocm.override)


def _target(rocm: Rocm, arch: str) -> Iterator[Problem]:
    chip = chip_of(arch)
    version = major_minor(rocm.version)
    first = chip.rocm
    if chip.build_for:
        cause = f"XLA and ROCm's libraries have no code for {arch}"
        if version < _FIRST_WHOSE_ROCPRIM_KNOWS_THEM:
            cause += ", and rocPRIM may not compile for it (`Invalid dpp_ctrl value`)"
        override = override_for(chip.build_for)
        yield error(
            f"ROCm {rocm.version} does not support {arch}: {cause}.",
            f"Use --gpu {arch}, or set `rocm.archs` to {chip.build_for} and `rocm.override` to {override}. "
            f"The card runs that code with HSA_OVERRIDE_GFX_VERSION={override}.",
            chip.verified and version < _FIRST_WITH_SMALL_CHIPS,
        )
    elif first is None:
        yield warning(
            f"{arch} is not among the chips that ROCm is known to support.",
            "Check `rocm.archs`, or name the card with --gpu. The probe stage tries the real compiler.",
        )
    elif version < major_minor(first):
        sibling = f", or build for {chip.sibling} with `rocm.override`" if chip.sibling else ""
        yield warning(
            f"ROCm supports {arch} from {first}; the libraries of {rocm.version} may have no code for it.",
            f"Set `rocm.version` and `toolchain.base_image` to ROCm {first} or later{sibling}.",
        )


def _override(rocm: Rocm, override: str) -> Problem:
    for arch in rocm.archs:
        if override_for(arch) == override:
            return warning(
                f"This card runs the wheels' {arch} code only when it is told to pass for that chip.",
                f"Set HSA_OVERRIDE_GFX_VERSION={override} wherever you use the wheels.",
            )
    return warning(
        f"`rocm.override` is {override}, which makes the card pass for a chip that is not in `rocm.archs`.",
        f"Set it to {override_for(rocm.archs[0])} for {rocm.archs[0]}, or remove it.",
    )
