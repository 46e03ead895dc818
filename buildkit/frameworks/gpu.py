"""GPU settings in the terms that upstream's rules use."""

from collections.abc import Iterable, Mapping

from buildkit.hardware import arch_order
from buildkit.hardware.toolkits import numbers, toolkits
from buildkit.profile.model import Cuda, Profile
from buildkit.util import paths


def compute_capabilities(cuda: Cuda) -> str:
    """Joins the archs: `sm_N` is machine code only; `compute_N`, the highest, adds PTX for later GPUs."""
    *lower, highest = sorted(cuda.archs, key=arch_order)
    return ",".join([*lower, highest.replace("sm_", "compute_")])


def cuda_label(cuda: Cuda) -> str:
    return _label(cuda.version, [label for release in toolkits().cuda for label in release.labels])


def cudnn_label(version: str) -> str:
    """Returns upstream's name for a cuDNN, which seldom has pip's and conda's build number (9.8.0.87)."""
    return _label(".".join(version.split(".")[:3]), toolkits().cudnn_labels)


def cuda_variables(cuda: Cuda) -> dict[str, str]:
    variables = {"HERMETIC_CUDA_VERSION": cuda_label(cuda)}
    if cuda.cudnn:
        variables["HERMETIC_CUDNN_VERSION"] = cudnn_label(cuda.cudnn)
    return variables | {"HERMETIC_CUDA_COMPUTE_CAPABILITIES": compute_capabilities(cuda)}


def _label(version: str, labels: Iterable[str]) -> str:
    """Returns the exact label that upstream needs: 9.8.0 for 9.8, 11.8 for 11.8.0, 12.8's newest update."""
    typed = numbers(version)
    matching = [label for label in labels if (*numbers(label), 0)[: len(typed)] == typed]
    return max(matching, key=numbers, default=".".join([version, *["0"] * (3 - len(typed))]))


def rocm_path(profile: Profile) -> str:
    """Returns ROCm's folder in the image. It is empty for a download, which any path would turn off."""
    rocm = profile.rocm
    if not rocm or rocm.url:
        return ""
    if profile.has_locked_hip:
        return paths.HIP
    return rocm.path or f"/opt/rocm-{'.'.join([*rocm.version.split('.'), '0', '0'][:3])}"


def rocm_variables(profile: Profile) -> dict[str, str]:
    """Returns ROCm's variables. Upstream's compiler wrapper drops the targets in TF_*; hipcc reads HCC_*."""
    targets = ",".join(profile.archs)
    return {"ROCM_PATH": rocm_path(profile), "TF_ROCM_AMDGPU_TARGETS": targets, "HCC_AMDGPU_TARGET": targets}


def rocm_files(profile: Profile) -> dict[str, str]:
    """Returns the target list that an image's hipcc reads, given no variable, before it tries hardware."""
    if not profile.toolchain.base_image or not (folder := rocm_path(profile)):
        return {}
    return {f"{folder}/bin/target.lst": "".join(f"{arch}\n" for arch in profile.archs)}


def for_actions(variables: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(f"--action_env={name}={value}" for name, value in variables.items())
