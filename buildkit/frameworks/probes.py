"""A few lines for each target GPU, compiled as the build will compile."""

import re
from collections.abc import Sequence

from buildkit.frameworks.gpu import rocm_path
from buildkit.hardware.cpu import compiler_flag
from buildkit.profile.model import Profile
from buildkit.profile.plan import Probe
from buildkit.util import paths

_HOST = "#include <string>\nstd::string probe(int n) { return std::to_string(n); }\n"
_CUDA = "__global__ void probe(float* x) { x[threadIdx.x] = sqrtf(x[threadIdx.x]); }\n"
# The locked HIP has no rocPRIM. These calls need both of its device libraries.
_HIP = """\
#include <hip/hip_runtime.h>
__global__ void probe(float* x) { x[threadIdx.x] = __shfl_down(tanhf(x[threadIdx.x]), 1); }
"""
# A warp scan is where rocPRIM picks instructions by chip, and picks wrongly for one that it does not list.
_ROCM = """\
#include <hip/hip_runtime.h>
#include <rocprim/warp/warp_scan.hpp>
__global__ void probe(int* x) {
  using Scan = rocprim::warp_scan<int, 32>;
  __shared__ Scan::storage_type storage;
  Scan().inclusive_scan(x[threadIdx.x], x[threadIdx.x], storage);
}
"""

_COMPILE_OPTIONS = ("--copt", "--cxxopt")
# These name a file of the workspace, which the probe does not have.
_NEEDS_A_FILE = re.compile(
    r"@|--?(include|imacros|config)|-f(profile|auto-profile|plugin|pass-plugin|.*list=)"
)
# Upstream's wrappers pass on only these to nvcc or hipcc; the rest go to the host compiler or nowhere.
_PASSED_ON = re.compile(r"-[DU].|-O[0-3]$|-std=")
_FOR_NVCC = re.compile(r"-X(ptxas|fatbin|cudafe|nvlink)|--(ptxas-options|use_fast_math|maxrregcount=)")
_WRAPPED_FOR_NVCC = re.compile(r"--?nvcc_options[= ]")


def probes_for(profile: Profile) -> tuple[Probe, ...]:
    # A downloaded ROCm brings its own compiler, which only the compile's first targets can try.
    if not profile.archs or (profile.rocm and profile.rocm.url):
        return (_probe(profile, None),)
    return tuple(_probe(profile, arch) for arch in profile.archs)


def _probe(profile: Profile, arch: str | None) -> Probe:
    clang = profile.toolchain.clang or paths.CLANG
    flags = compiler_flags(profile.bazel.flags)
    level = [compiler_flag(profile.cpu_level)] if profile.cpu_level else []
    env = {}
    if not arch:
        file, source = "probe.cc", _HOST
        compiler = [clang, *level, *flags]
    elif not profile.cuda:
        file, source = "probe.hip", _HIP if profile.has_locked_hip else _ROCM
        compiler = [f"{rocm_path(profile)}/bin/hipcc", "-O2", *level, *filter(_PASSED_ON.match, flags)]
        env = {"HCC_AMDGPU_TARGET": arch}  # the target goes in the variable alone, as it does in the build
    elif profile.cuda.compiler == "nvcc":
        file, source = "probe.cu", _CUDA
        compiler = [f"{paths.CUDA}/bin/nvcc", f"-ccbin={clang}", "-allow-unsupported-compiler"]
        compiler += [f"-arch={arch}", *(f"-Xcompiler={flag}" for flag in level), *_nvcc_flags(flags)]
    else:
        file, source = "probe.cu", _CUDA
        compiler = [clang, f"--cuda-path={paths.CUDA}", f"--cuda-gpu-arch={arch}"]
        compiler += ["-Wno-unknown-cuda-version", *level, *flags]
    command = (*compiler, "-c", file, "-o", "probe.o")
    return Probe(arch=arch, file=file, source=source, command=command, env=env)


def compiler_flags(bazel_flags: Sequence[str], needing_files: bool = False) -> list[str]:
    """Returns what Bazel adds to every C++ compile for these flags; by default none, if one needs a file."""
    given = []
    words = iter(bazel_flags)
    for word in words:
        option, equals, value = word.partition("=")
        if option in _COMPILE_OPTIONS:
            given.append(value if equals else next(words, ""))
    return (
        [] if not needing_files and any(map(_NEEDS_A_FILE.match, given)) else [flag for flag in given if flag]
    )


def _nvcc_flags(flags: Sequence[str]) -> list[str]:
    passed = []
    words = iter(flags)
    for flag in words:
        if wrapped := _WRAPPED_FOR_NVCC.match(flag):
            passed += f"--{flag[wrapped.end() :]}".split()  # the wrapper goes through a shell
        elif _FOR_NVCC.fullmatch(flag) and flag != "--use_fast_math":
            passed += [flag, next(words, "")]
        elif _FOR_NVCC.match(flag) or _PASSED_ON.match(flag):
            passed.append(flag)
    return passed
