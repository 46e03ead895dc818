"""Any workspace other than TensorFlow's or JAX's. Variables tell it its GPUs and its CPU level."""

import posixpath

from buildkit.frameworks import gpu
from buildkit.frameworks.interface import Row
from buildkit.frameworks.runtime import caps_for_extras
from buildkit.hardware.cpu import compiler_flag
from buildkit.profile.model import Profile
from buildkit.util import paths


def workspace_row(profile: Profile) -> Row:
    variables: dict[str, str] = {}
    for_rules: dict[str, str] = {}
    options: tuple[str, ...] = ()
    if profile.cuda:
        variables = {"CUDA_PATH": paths.CUDA} | gpu.cuda_variables(profile.cuda)
        # The name that cuda_configure read before TensorFlow 2.18.
        for_rules = {"TF_CUDA_COMPUTE_CAPABILITIES": gpu.compute_capabilities(profile.cuda)}
    if profile.rocm:
        variables = gpu.rocm_variables(profile)
    if level := profile.cpu_level:
        variables |= {"BUILDKIT_CPU": level, "BUILDKIT_CPU_FLAGS": compiler_flag(level)}
        options = (f"--copt={compiler_flag(level)}",)
    if profile.toolchain.build_python:
        folder = posixpath.dirname(profile.wheel_python)
        for_rules |= {"PYTHON_BIN_PATH": profile.wheel_python, "PATH": f"{paths.PATH}:{folder}"}
    return Row(
        options=options + gpu.for_actions(variables),
        repo_env=variables | for_rules,
        gpu_requirements=caps_for_extras(profile),
    )
