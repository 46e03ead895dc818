import platform

import pytest
from hypothesis import given
from hypothesis import strategies as st

from buildkit.check import check, python
from buildkit.check.driver import driver_problem
from buildkit.check.overrides import KEYS, OLDER_NAMES
from buildkit.hardware import find_gpu
from buildkit.hardware.chips import chips
from buildkit.hardware.detect import DetectedGpu
from buildkit.profile.lock import SourceFacts
from buildkit.profile.model import Profile
from buildkit.profile.patchset import Blob, PatchSet, load_patch_set

CUDA = {"version": "12.8.1", "cudnn": "9.8", "archs": "sm_120"}
ROCM = {"version": "6.3.4", "archs": "gfx1030"}


@pytest.fixture(autouse=True)
def user_runs_python_3_12(program):
    program("python3", "echo Python 3.12.4")


def problems(version=None, wants_bazel=None, patch_sets=(), **keys):
    profile = Profile.model_validate({"framework": "tensorflow", "source": {"path": "/tree"}} | keys)
    return check(profile, SourceFacts(version=version, bazel=wants_bazel), patch_sets)


def cuda(llvm="20", **changes):
    return {"cuda": CUDA | changes, "toolchain": {"llvm": llvm}}


def rocm(**changes):
    image = f"rocm/dev-ubuntu-22.04:{(ROCM | changes)['version']}-complete"
    return {"rocm": ROCM | changes, "toolchain": {"base_image": image}}


def plain(keys):
    return keys | {"framework": "bazel", "bazel": {"targets": "//:wheel"}}


def jax(keys, version=None):
    return keys | {"framework": "jax", "version": version}


def flags(*words):
    return {"bazel": {"flags": list(words)}}


def bazel(chosen, wanted="7.4.1"):
    return {"toolchain": {"bazel": chosen}, "wants_bazel": wanted}


def own_clang(path):
    return {"cuda": CUDA, "toolchain": {"base_image": "ubuntu:22.04", "clang": path}}


FINE = [
    {},
    cuda() | {"version": "2.20.0-dev0"},
    cuda(version="12.8"),
    cuda(version="11.8.0", cudnn=None, archs="sm_89"),
    cuda(cudnn="9.10"),
    cuda(llvm="18", compiler="nvcc"),
    cuda(llvm="20", compiler="nvcc", version="13.0.0", cudnn="9.12"),
    plain(cuda(archs="sm_120a")),
    plain(cuda(llvm="19", archs="sm_120f", version="12.9", compiler="nvcc")),
    own_clang("/usr/lib/llvm-20/bin/clang"),
    own_clang("/opt/vendor/bin/clang"),
    rocm() | {"version": "2.18.1"},
    plain(rocm(version="5.2.3")),
    *(bazel(version) for version in ("7", "7.4", "7.4.1", "7.10.0")),
    bazel("6.5.0", wanted=None),
    jax({"python": "3.13-ft"}, "0.6.2"),
    cuda(llvm="20", compiler="nvcc", version="13.5.1", cudnn="9.29.0.40", archs="sm_107"),
    flags("--copt=-Xptxas=-O3", "--copt=-Xptxas", "--copt=-O3", "--copt", "-Xptxas", "-c", "opt"),
    flags("--action_env=NVCC_APPEND_FLAGS=-Xptxas -O3", "--copt=-DNOTE=a -arch b", "--define=darwin=windows"),
]
# Each has exactly one error: the profile, what its message says, and what its fix says.
REFUSED = [
    (cuda(llvm="18"), "LLVM 18", "`toolchain.llvm` to 20"),
    (cuda(llvm="19.1.7"), "sm_120", "nvcc"),
    (own_clang("/usr/bin/clang-18"), "LLVM 18", "`toolchain.clang`"),
    (cuda(version="12.9.1", archs="sm_103"), "sm_103", "to 22"),
    (cuda(version="12.6.3"), "CUDA 12.6.3 cannot compile for sm_120", "12.8.1"),
    (cuda(version="12.6.3", compiler="nvcc"), "CUDA 12.8 or later", "12.8.1"),
    (cuda(version="13.0.0", cudnn=None, archs="sm_61"), "dropped", "12.9.1"),
    (cuda(cudnn="9.12", archs="sm_70"), "does not support sm_70", "9.8.0"),
    (cuda(version="13.0.0", cudnn="9.12", archs="sm_101,sm_120"), "dropped", "sm_110"),
    (cuda(version="12.7", archs="sm_89"), "never released", "12.8.1"),
    (cuda(version="12.8.93"), "12.8.93", "12.8.0 or 12.8.1"),
    (cuda(version="11.8.89", cudnn=None, archs="sm_89"), "none called 11.8.89", "to 11.8."),
    (cuda(archs="sm_87"), "Arm", "NVIDIA's own"),
    (cuda(archs="sm_30"), "dropped", "older than any CUDA"),
    ({"version": "2.22.0", "python": "3.13t"}, "free-threaded", "to 3.13."),
    (jax({"python": "3.13t"}, "0.12.1"), "3.14t to 3.15t, not 3.13t", "--python"),
    (plain({"python": "3.12t"}), "began with 3.13", "3.14t"),
    (cuda(archs="sm_99"), "no architecture sm_99", "--gpu"),
    (cuda(archs="sm_120a"), "TensorFlow", "Write sm_120 "),
    (jax(cuda(archs="sm_120a")), "JAX", "Write sm_120 "),
    (plain(cuda(archs="sm_120f", version="12.9")), "family", "nvcc"),
    (plain(cuda(archs="sm_120f", compiler="nvcc")), "CUDA 12.9 or later", "12.9.1"),
    (cuda(cudnn="8.9"), "cuDNN 8.9 does not support sm_120", "9.8.0"),
    (cuda(version="13.0.0", cudnn="9.3"), "CUDA 13.0.0", "9.12.0"),
    (rocm(archs="gfx1034"), "gfx1034", "HSA_OVERRIDE_GFX_VERSION=10.3.0"),
    (jax(rocm(archs="gfx1031")), "gfx1031", "`rocm.archs` to gfx1030"),
    (plain(rocm(archs="gfx1034", version="5.2.3")), "dpp_ctrl", "--gpu gfx1034"),
    ({"rocm": ROCM}, "ROCm", "`toolchain.base_image`"),
    *(
        (bazel(version), "asks for Bazel 7.4.1", "Remove `toolchain.bazel`")
        for version in ("6.5", "7.3", "8")
    ),
    (flags("--copt=-Xptxas -O3"), "one argument", "`--copt=-Xptxas=-O3`"),
    (flags("-Xptxas  -O3"), "one argument", "`--copt=-Xptxas=-O3`"),
    (flags("--copt", "-Xptxas -O3"), "one argument", "-Xptxas=-O3"),
    (flags("--per_file_copt=.*cu@-g,-gencode arch=compute_89"), "-gencode", "@-g,-gencode=arch=compute_89"),
    (flags("--copt=-Xcuda-ptxas -O3"), "one argument", "`--copt=-Xcuda-ptxas` and `--copt=-O3`"),
    (flags("-Xptxas", "-O3"), "option of nvcc", "--copt=-Xptxas="),
    (flags("--copt=-O2 --copt=-g"), "several flags", "[--copt=-O2, --copt=-g]"),
    (flags("--jobs 4"), "one word", "`--jobs=4`"),
    (flags("-c opt"), "one word", "[-c, opt]"),
    ({"version": "2.19.1", "python": "3.13"}, "Python 3.9 to 3.12, not 3.13", "--python"),
    (jax({"python": "3.9"}, "0.6.2"), "3.10 to 3.13", "--python"),
    (cuda() | {"bazel": {"configs": "win_clang"}}, "since 2.10", "WSL2"),
    (jax(cuda() | flags("--cpu=x64_windows")), "JAX has no native Windows", "WSL2"),
    (
        {"toolchain": {"base_image": "mcr.microsoft.com/windows/servercore:ltsc2022"}},
        "Linux wheels only",
        "WSL2",
    ),
]
# Each has exactly one problem, a warning.
DOUBTED = [
    (cuda(compiler="nvcc"), "clang up to 19", "`toolchain.llvm` to 19"),
    (cuda(version="12.9.1"), "knows CUDA up to 12.8", "to 22"),
    (cuda(llvm="22"), "clang up to 21", "21 or lower"),
    (own_clang("/usr/bin/clang-21"), "`toolchain.llvm` is 20", "to 21"),
    (cuda(cudnn="9.3"), "not confirmed", "9.8.0"),
    (cuda(cudnn="9.99"), "none called 9.99", "9.29.0"),
    (cuda(version="12.8.2"), "not confirmed", "12.8.1"),
    (cuda(version="14.0", cudnn="9.16", compiler="nvcc"), "not in buildkit's tables", "probe"),
    (cuda(version="13.1", cudnn="9.16", compiler="nvcc", archs="sm_130"), "not confirmed", "--gpu"),
    (
        jax(cuda(version="13.0", cudnn="9.12", compiler="nvcc"), "0.5.3"),
        "11.8 to 12.9",
        "source.ref",
    ),
    (cuda(archs="sm_87,sm_89"), "sm_87 is only found in Arm", "Remove it"),
    (cuda(llvm="18", compiler="nvcc") | {"version": "2.20.0"}, "does not build with nvcc", "to clang"),
    (rocm(override="10.3.0"), "gfx1030", "HSA_OVERRIDE_GFX_VERSION=10.3.0"),
    (rocm(archs="gfx1102"), "not confirmed", "gfx1100"),
    (rocm(archs="gfx1034", version="7.1"), "not confirmed", "gfx1030"),
    (rocm(archs="gfx1010"), "gfx1010", "probe"),
    (jax(cuda(), "0.5.0"), "CUDA 11.8 to 12.6", "`source.ref`"),
    (rocm() | {"version": "2.20.0"}, "ROCm 7.0 to 7.2", "`rocm.version`"),
    (flags("\u2013copt=-O2"), "'\\u2013copt=-O2', which is not ASCII", "long dash"),
    ({"python": "3.15", "version": "2.24.0"}, "not confirmed", "--python"),
]


@pytest.mark.parametrize("keys", FINE)
def test_a_sound_profile_has_no_problem(keys):
    assert problems(**keys) == []


@pytest.mark.parametrize(("keys", "cause", "fix"), REFUSED)
def test_what_cannot_work_is_an_error(keys, cause, fix):
    error, *others = problems(**keys)
    assert (error.severity, {other.severity for other in others} - {"warning"}) == ("error", set())
    assert cause in error.message
    assert fix in error.fix


@pytest.mark.parametrize(("keys", "cause", "fix"), DOUBTED)
def test_what_may_not_work_is_a_warning(keys, cause, fix):
    [problem] = problems(**keys)
    assert problem.severity == "warning"
    assert cause in problem.message
    assert fix in problem.fix


@pytest.mark.parametrize(
    ("keys", "missing"),
    [
        (cuda(), "cuda-12.8.1, cutlass-clang19, gpu-prim-cub"),
        (cuda(version="12.8"), "cuda-12.8.1, cutlass-clang19, gpu-prim-cub"),
        (cuda(version="12.8.0"), "cutlass-clang19, gpu-prim-cub"),
    ],
)
def test_a_release_is_told_the_patch_sets_that_it_needs(keys, missing):
    [problem] = problems(**keys, version="2.19.1")
    assert (problem.severity, f"Add {missing} to" in problem.fix) == ("warning", True)
    assert problems(**keys, version="2.19.1", patch_sets=list(map(load_patch_set, missing.split(", ")))) == []


def patch_of(file):
    return [PatchSet(name="mine", why="", patches={"a.patch": Blob(text=f"--- a/{file}\n+++ b/{file}\n")})]


@pytest.mark.parametrize(
    ("version", "keys", "file"),
    [
        ("2.20.0", cuda(version="12.9"), "tensorflow/core/kernels/gpu_prim.h"),
        ("2.19.1", cuda(version="12.9"), "tensorflow/core/kernels/gpu_prim.h"),
        ("2.19.1", cuda(compiler="nvcc"), "tensorflow/core/util/gpu_device_functions.h"),
    ],
)
def test_a_pair_that_cannot_compile_stops_only_the_unpatched_release(version, keys, file):
    def said(remote, patch_sets):
        source = {"git": f"https://github.com/{remote}/tensorflow", "ref": f"v{version}"}
        found = problems(version, patch_sets=patch_sets, source=source, **keys)
        return [problem.severity for problem in found if file in problem.message]

    assert said("tensorflow", [load_patch_set("gpu-prim-cub")]) == ["error"]
    assert said("a-fork", []) == ["warning"]
    assert said("tensorflow", patch_of(file)) == []


@pytest.mark.parametrize(
    ("version", "file", "lost"),
    [("0.5.3", "jax/a.py", True), ("0.5.3", "jaxlib/a.py", False), ("0.6.2", "jax/a.py", False)],
)
def test_a_patch_that_reaches_no_wheel_is_a_warning(version, file, lost):
    assert len(problems(**jax({}, version), patch_sets=patch_of(file))) == lost


@pytest.mark.parametrize(
    ("cudnn", "warned"), [("9.8", True), ("9.10", False), ("9.10.2.21", False), (None, False)]
)
def test_a_newer_jax_wants_a_newer_cudnn(cudnn, warned):
    found = problems(**jax(cuda(cudnn=cudnn), "0.11.2"))
    assert any("cuDNN" in problem.message for problem in found) is warned


@pytest.mark.parametrize(("archs", "needs"), [(["sm_89"], None), (["sm_86"], None), (["sm_75"], "needs 570")])
def test_only_ptx_needs_a_driver_as_new_as_the_toolkit(archs, needs):
    problem = driver_problem(DetectedGpu(find_gpu("RTX 4090"), "550.54.14", None), "12.8.1", archs)
    assert needs in problem.message if needs else problem is None


def test_a_patch_set_for_another_version_is_a_warning():
    sets = [PatchSet(name="old-fix", why="", framework="tensorflow", versions="<2.20")]
    assert problems(version="2.19.1", patch_sets=sets) == []
    [problem] = problems(version="2.20.0-dev0+selfbuilt", patch_sets=sets)
    assert problem.severity == "warning"
    assert "`old-fix` is for tensorflow <2.20" in problem.message


def test_on_windows_the_user_is_sent_to_wsl2(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    [problem] = problems(**cuda())
    assert (problem.severity, "2.10" in problem.message, "WSL2" in problem.fix) == ("warning", True, True)


def test_the_users_python_is_not_started_when_its_name_tells(program):
    link = program("python3", "")
    link.unlink()
    link.symlink_to(program("python3.13", "exit 1"))
    assert python.users_python() == "3.13"


def test_a_broken_python_is_no_problem(program):
    program("python3", "echo 'pyenv: version not installed' >&2; exit 127")
    assert python.users_python() is None


def test_a_free_threaded_python_is_told_from_the_usual_one(program):
    program("python3", "echo 'Python 3.14.0 free-threading build (main, Oct  7 2025) [GCC 14]'")
    assert python.users_python() == "3.14t"


def test_every_recent_nvidia_chip_names_its_first_cuda():
    recent = [chip for chip in chips().values() if chip.arch.startswith("sm_") and not chip.dropped]
    assert recent and all(chip.cuda != "0" for chip in recent)


def test_any_versions_give_problems_with_fixes():
    versions = st.lists(st.sampled_from([0, 1, 6, 8, 9, 12, 13, 20, 93]), min_size=1, max_size=4)
    versions = versions.map(lambda parts: ".".join(map(str, parts)))

    @given(
        versions,
        versions,
        versions,
        st.sampled_from([*(arch for arch in chips() if "sm_" in arch), "sm_90a", "sm_200f"]),
    )
    def holds(toolkit, cudnn, other, arch):
        found = problems(**cuda(other, version=toolkit, cudnn=cudnn, archs=arch) | {"version": other})
        assert all(problem.message and problem.fix for problem in found)

    holds()


def overriding(*words, **variables):
    return cuda() | {"bazel": {"flags": list(words), "repo_env": variables}, "smoke": {}}


@pytest.mark.parametrize(
    ("keys", "key"),
    [
        (overriding("--repo_env", "HERMETIC_CUDNN_VERSION=8.9"), "cuda.cudnn"),
        (overriding("--repo_env=HERMETIC_PYTHON_VERSION=3.10"), "python"),
        (overriding(HERMETIC_CUDA_COMPUTE_CAPABILITIES="8.9"), "cuda.archs"),
        (overriding(HERMETIC_CUDA_VERSION="new"), "cuda.version"),
        (overriding(HERMETIC_CUDA_VERSION="12.8.0"), "cuda.version"),
        (overriding(TF_CUDA_COMPUTE_CAPABILITIES="8.9"), "cuda.archs"),
        (overriding("--action_env=HERMETIC_CUDA_VERSION=12.3.2"), "cuda.version"),
        (cuda(llvm="20", version="13.0", cudnn="9.12") | flags("--config=cuda_nvcc"), "cuda.compiler"),
        (rocm() | flags("--action_env=TF_ROCM_AMDGPU_TARGETS=gfx1100"), "rocm.archs"),
        (flags("--repo_env=HERMETIC_CUDA_VERSION=12.8.1"), "cuda.version"),
    ],
)
def test_an_override_that_contradicts_a_key_is_refused(keys, key):
    [problem] = [problem for problem in problems(**keys) if f"`{key}` is" in problem.message]
    assert (problem.severity, f"`{key}`" in problem.fix) == ("error", True)


def test_an_override_for_another_chip_is_refused():
    [problem] = problems(**rocm(override="11.0.0"))
    assert (problem.severity, "10.3.0" in problem.fix) == ("error", True)


def test_an_override_that_agrees_or_is_itself_overridden_is_no_problem():
    same = {"HERMETIC_CUDNN_VERSION": "9.8.0", "HERMETIC_CUDA_COMPUTE_CAPABILITIES": "sm_120,compute_120"}
    assert problems(**overriding(**same)) == []
    assert problems(**overriding("--repo_env=HERMETIC_CUDA_VERSION=12.8", HERMETIC_CUDA_VERSION="11")) == []


@given(
    st.sampled_from([*KEYS, *OLDER_NAMES]),
    st.from_regex(r"[0-9a-z_.,-]{0,9}|1?[0-9]\.1?[0-9]t?", fullmatch=True),
)
def test_any_override_gives_problems_with_fixes(name, value):
    assert all(problem.fix for problem in problems(**overriding(f"--repo_env={name}={value}")))
