"""What TensorFlow and JAX have in common: a plan made from the rows of a data file, on XLA's GPU rules."""

from collections.abc import Sequence

from packaging.version import Version

from buildkit.diagnosis.defects import missing_limits
from buildkit.errors import BuildError, InputError
from buildkit.frameworks import gpu, tree
from buildkit.frameworks.common import version_parts
from buildkit.frameworks.configs import check_configs
from buildkit.frameworks.interface import Row, framework_in, interface_of
from buildkit.frameworks.runtime import cuda_libraries
from buildkit.frameworks.tree import TreeReader
from buildkit.hardware import arch_order
from buildkit.hardware.cpu import compiler_flag, includes
from buildkit.profile.lock import SourceFacts
from buildkit.profile.model import Profile
from buildkit.profile.plan import Plan
from buildkit.util import paths

_NEWEST = "9999"
_PYTHONS = [f"3.{minor}{kind}" for kind in ("t", "") for minor in range(8, 20)]


def read_facts(profile: Profile, files: TreeReader, facts: SourceFacts) -> SourceFacts:
    """Adds upstream's version and traits to what any Bazel workspace tells."""
    interface = interface_of(profile.framework)
    if not interface.is_tree(files):
        raise InputError(
            f"The source is not a tree of {interface.name}: it has no {next(iter(interface.version_in))}.",
            "Point `source` at the top folder of one, "
            f"or set `framework` to {framework_in(files) or 'bazel'}.",
        )
    traits = (*facts.traits, *interface.traits_of(files))
    return facts.model_copy(update={"version": interface.version_of(files), "traits": traits})


def rows(profile: Profile, facts: SourceFacts, bazel: str, pinned: Sequence[str]) -> list[Row]:
    """Returns the parts of the plan that this tree and this profile call for."""
    interface = interface_of(profile.framework)
    for name in pinned:
        if folder := interface.vendored.get(name):
            raise InputError(
                f"`{name}` cannot be pinned: {interface.name} vendors XLA, in {folder}.",
                f"Patch the files under {folder} with `patches`, or choose another `source.ref`.",
            )
    version, oldest = facts.version or interface.version_in_ref(profile.source), interface.oldest
    if version and Version(version) < Version(oldest):
        raise InputError(
            f"This source is {interface.name} {version}; buildkit knows how to build {oldest} and later.",
            "Choose a later `source.ref`, or use `framework: bazel` and name the targets yourself.",
        )
    words, values = {*facts.traits, *profile_words(profile, facts, bazel)}, _placeholders(profile, facts)
    return [
        Row(requirements=tuple(missing_limits(profile.framework, facts.version))),
        _gpu_row(profile, facts),
        *(row.filled(values) for row in interface.plan if row.applies(words, facts.version or _NEWEST)),
    ]


def check_tree(profile: Profile, plan: Plan, files: TreeReader) -> None:
    """Raises if the tree lacks a target or a config of the plan, or the profile's Python."""
    interface = interface_of(profile.framework)
    name, own = interface.name, profile.bazel
    for target in plan.all_targets:
        # A macro may compute the name of one of the profile's targets, so only Bazel can miss that.
        is_the_profiles = target in own.targets + own.artifacts or any(target in run for run in own.run)
        if is_the_profiles and tree.lacks_package(files, target):
            raise BuildError(
                f"The profile names {target}, but the source has no BUILD file in that folder.",
                "Correct that label in `bazel.targets`, `bazel.artifacts` or `bazel.run`.",
                "analysis",
            )
        if not is_the_profiles and not tree.declares(files, target):
            raise BuildError(
                f"The source has no target {target}, which makes a wheel of {name}.",
                f"Check that `source` is a tree of {name}. If upstream has renamed the target, "
                "choose an earlier `source.ref` or upgrade buildkit.",
                "analysis",
            )
    check_configs(profile, plan, files)
    spelled = {python: python.replace(".", "_").replace("t", "_ft") for python in _PYTHONS}
    locks = {python: interface.python_lock.format(name) for python, name in spelled.items()}
    offered = [python for python, path in locks.items() if files.read_text(path) is not None]
    if offered and profile.python_minor not in offered:
        raise InputError(
            f"This {name} builds for Python {', '.join(offered)}, not {profile.python_minor}.",
            f"Use --python {offered[-1]}, or another `source.ref`.",
        )


def profile_words(profile: Profile, facts: SourceFacts, bazel: str) -> Sequence[str]:
    """Returns the words that hold for the profile, which rows may ask for; CONTRIBUTING.md lists them."""
    cuda, toolchain = profile.cuda, profile.toolchain
    clang_compiles_kernels = bool(cuda and cuda.compiler == "clang")
    # The clang that upstream downloads is too old for the newest GPUs, and goes only with a downloaded ROCm.
    downloads_rocm = bool(profile.rocm and profile.rocm.url)
    # From JAX 0.12.1 it is clang 22, and the tree's Fortran and libc++ go only with that one.
    is_current = profile.framework == "jax" and Version(facts.version or _NEWEST) >= Version("0.12.1")
    needs_own_clang = (
        (clang_compiles_kernels and not is_current)
        or (profile.rocm and not downloads_rocm)
        or toolchain.clang
    )
    holds = {
        "cpu": not profile.archs,
        "rocm": profile.rocm,
        "cuda": cuda,
        "cuda-13": cuda and cuda.version.split(".")[0] == "13",
        "cuda-clang": clang_compiles_kernels,
        "cuda-nvcc": cuda and not clang_compiles_kernels,
        "own-clang": needs_own_clang or not {"downloads-clang", "ml-toolchain"} & {*facts.traits},
        "image-clang": toolchain.clang,
        "clang-before-19": int(toolchain.llvm.split(".")[0]) < 19,
        "only-avx": profile.cpu_level == "avx",
        "avx": includes(profile.cpu_level or "avx", "avx"),
        "free-threaded": profile.free_threaded,
        "bazel-8": int(bazel.split(".")[0]) >= 8,
    }
    return [word for word, value in holds.items() if value]


def _placeholders(profile: Profile, facts: SourceFacts) -> dict[str, str]:
    """Returns the values that rows may name in braces."""
    version, commit = facts.version or "0", facts.commit or ""
    archs = sorted(profile.archs, key=arch_order)
    toolkit = profile.cuda or profile.rocm
    major = toolkit.version.split(".")[0] if toolkit else ""
    # JAX's plugins for every ROCm 6 are named jax-rocm60-*.
    platform = "60" if profile.rocm and major == "6" else major
    return {
        "clang": profile.toolchain.clang or paths.CLANG,
        "cpu_flag": compiler_flag(profile.cpu_level or "avx"),
        "cuda_major": major,
        "archs": ",".join(profile.archs),
        "sm_and_compute": ",".join(archs + [highest.replace("sm_", "compute_") for highest in archs[-1:]]),
        "version": version,
        # JAX makes `__version_info__` from the dotted parts that are all digits. `0.6.2+buildkit` would
        # read as (0, 6); with the last number repeated it reads as (0, 6, 2).
        "suffix": f"+buildkit.{version.split('.')[-1]}",
        "parts": ".".join(version_parts(profile)),
        "wheel_arguments": f"--output_path={paths.RUN_OUTPUT} --cpu=x86_64 --jaxlib_git_hash={commit}",
        "plugin_arguments": f"--enable-{profile.vendor}=True --platform_version={platform}",
    }


def _gpu_row(profile: Profile, facts: SourceFacts) -> Row:
    if cuda := profile.cuda:
        variables = gpu.cuda_variables(cuda)
        # Where TensorFlow brings its own clang, its plain `cuda` config names a CUDA 12.
        own_config = "downloads-clang" if cuda.version == "12" else f"cuda-{cuda.version}-config"
        if "." not in cuda.version and {"cuda-major-configs", own_config} & {*facts.traits}:
            del variables["HERMETIC_CUDA_VERSION"]  # the tree's config for this major version chooses
        oldest_cudnn = interface_of(profile.framework).oldest_cudnn(facts.version, cuda.version)
        return Row(repo_env=variables, gpu_requirements=cuda_libraries(cuda, oldest_cudnn))
    if rocm := profile.rocm:
        variables = gpu.rocm_variables(profile)
        download = {"ROCM_DISTRO_URL": rocm.url, "ROCM_DISTRO_HASH": rocm.sha256 or ""} if rocm.url else {}
        return Row(options=gpu.for_actions(variables), repo_env=variables | download)
    return Row()
