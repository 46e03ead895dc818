"""The profile: what to build, with which toolchain, for which GPU."""

import re
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, Field, field_validator, model_validator

from buildkit.hardware import vendor_of
from buildkit.hardware.chips import chip_of
from buildkit.hardware.cpu import named_level
from buildkit.hardware.toolkits import major_minor
from buildkit.profile.fields import (
    ANY_CASE,
    Archs,
    Configs,
    CpuLevel,
    Day,
    Flags,
    GitName,
    ImageName,
    LocalVersion,
    MergeName,
    Names,
    PlatformTag,
    PythonVersion,
    RepositoryName,
    Requirements,
    Runs,
    Sha256,
    Size,
    TargetPattern,
    TargetPatterns,
    VariableName,
    Version,
    Whole,
    Words,
)
from buildkit.util import paths
from buildkit.util.fields import Frozen, Text, known_format

PROFILE_FORMAT = 1
WORKSPACES = ("bazel", "pyproject")
"""The frameworks that stand for any project, of whose build interface buildkit knows nothing."""
# Each kind of source, with the keys that only make sense beside it.
SOURCE_KINDS = {
    "git": ("ref", "track", "merge"),
    "url": ("sha256", "only"),
    "path": (),
    "pypi": ("sha256", "only"),
}


class Source(Frozen):
    git: Text | None = Field(None, description="A git remote: a URL, or a folder.")
    ref: GitName | None = Field(None, description="The commit, tag or branch of `git` to build.")
    track: GitName | None = Field(None, description="The branch that `nightly` follows.")
    merge: MergeName | None = Field(
        None, description="For a fork: `URL#BRANCH` or `BRANCH`, which `nightly` merges on trial first."
    )
    url: Text | None = Field(None, description="A tar, zip or deb archive: a URL, or a file.")
    pypi: Text | None = Field(None, description="A release on PyPI, as `name==version`.")
    sha256: Sha256 | None = Field(None, description="The hash of the file that `url` or `pypi` names.")
    path: Text | None = Field(None, description="A folder, uncommitted edits included.")
    subdir: Text | None = Field(None, description="Take only this folder of the source.")
    only: Names = Field((), description="Unpack only these paths, named as the archive lists them.")
    unused_submodules: Names = Field((), description="Submodules that may be empty, as no target needs them.")

    @property
    def kind(self) -> str:
        return next(kind for kind in SOURCE_KINDS if getattr(self, kind))

    @property
    def location(self) -> str:
        return str(getattr(self, self.kind))

    @property
    def merged_from(self) -> tuple[str, str]:
        """The remote and the ref that `merge` names."""
        url, _, ref = (self.merge or "").rpartition("#")
        return url or self.location, ref

    @property
    def is_a_merge(self) -> bool:
        """Whether `ref` and `merge` are both whole commits, whose one merge every command builds.
        Only `nightly` follows a branch."""
        return all(re.fullmatch("[0-9a-f]{40}", ref or "") for ref in (self.ref, self.merged_from[1]))

    @model_validator(mode="after")
    def _is_one_kind(self) -> "Source":
        kinds = [kind for kind in SOURCE_KINDS if getattr(self, kind)]
        if len(kinds) != 1:
            has = " and ".join(kinds) or "no location"
            raise ValueError(f"has {has}; give one of git + ref, url + sha256, pypi + sha256, or path")
        for key in ("ref", "track", "merge", "sha256", "only"):
            if getattr(self, key) and key not in SOURCE_KINDS[self.kind]:
                raise ValueError(f"has `{key}`, which does not go with `{self.kind}`; remove it")
        if self.git and not (self.ref or self.track):
            raise ValueError("needs `ref`: the commit, tag or branch to build")
        if (self.url or self.pypi) and not self.sha256:
            raise ValueError("needs `sha256`, the hash of the file: `buildkit lock PROFILE` adds it")
        if self.pypi and self.pypi.count("==") != 1:
            raise ValueError(f"has pypi: {self.pypi}; write it as name==version")
        if self.location.startswith("-"):
            raise ValueError(f"has a `{self.kind}` that starts with a dash; write a URL or a path")
        return self


class Pin(Source):
    build_file: Text | None = Field(None, description="A file to use as the repository's BUILD file.")
    upstream_files: bool = Field(True, description="Keep the BUILD and other files that upstream adds to it.")
    upstream_patches: bool = Field(True, description="Apply the patches that upstream applies to it.")


# conda-forge's 2.39 starts only on an x86-64-v3 processor, which many machines with an old GPU lack.
DEFAULT_GLIBC = "2.34"
DEFAULT_BUILD_PYTHON = "3.12"


class Toolchain(Frozen):
    bazel: Version | None = Field(None, description="By default, what the tree's `.bazelversion` names.")
    llvm: Version = Field("20", description="The version of clang and lld.")
    glibc: Literal["2.28", "2.34", "2.39"] | None = Field(
        None, description="The C library on which the build's programs run: 2.28, 2.34 (default) or 2.39."
    )
    libstdcxx: Literal["8", "12"] | None = Field(
        None, description="The C++ library to link: 12, or 8, the default for a tag before manylinux_2_34."
    )
    build_python: PythonVersion | None = Field(
        None,
        description="The Python on PATH during the build, so that the wheels' Pythons share their work. "
        "By default 3.12 for TensorFlow and JAX, and otherwise the wheels' own.",
    )
    packages: Requirements = Field((), description="More conda-forge packages, beside the Python on PATH.")
    python_packages: Requirements = Field(
        (), description="Packages from PyPI for a build backend or a `bazel.run` script, locked by hash."
    )
    base_image: ImageName | None = Field(None, description="An image to put the locked tools on.")
    setup: Whole = Field((), description="Shell commands run as root, with a network, to finish the image.")
    clang: Text | None = Field(None, description="The path of a clang in `base_image` to use instead.")

    @model_validator(mode="after")
    def _own_compiler_needs_an_image(self) -> "Toolchain":
        if self.clang and not self.base_image:
            raise ValueError("has `clang`, a path in `base_image`, but no `base_image`; add one or remove it")
        if self.libstdcxx and self.clang:
            raise ValueError("has `libstdcxx`, but `clang` uses that of `base_image`; remove one of them")
        if self.glibc and self.base_image:
            raise ValueError("has `glibc`, but `base_image` brings its own; remove one of them")
        return self


def _made_by(vendor: str) -> AfterValidator:
    def check(archs: tuple[str, ...]) -> tuple[str, ...]:
        if not archs:
            raise ValueError("is empty; name at least one architecture")
        for arch in archs:
            if vendor_of(arch) != vendor:
                raise ValueError(f"has {arch}, which belongs under `{vendor_of(arch)}`, not `{vendor}`")
        return archs

    return AfterValidator(check)


class Cuda(Frozen):
    version: Version = Field(
        description="The CUDA release, such as 12.8.1. 12 or 13 alone means the one that the source names."
    )
    cudnn: Version | None = Field(None, description="The cuDNN release, such as 9.8.")
    archs: Annotated[Archs, _made_by("cuda")] = Field(
        description="Architectures to compile for. The highest also gets PTX."
    )
    compiler: Annotated[Literal["clang", "nvcc"], ANY_CASE] = Field(
        "clang", description="What compiles device code."
    )
    packages: Requirements = Field(
        (), description="More conda-forge packages for the toolkit in /opt/cuda, such as libcublas-dev."
    )

    @property
    def oldest_release(self) -> tuple[int, ...]:
        """`version`'s first two numbers, or a major version's first release that knows the GPUs."""
        needed = [] if "." in self.version else [chip_of(arch.rstrip("af")).cuda for arch in self.archs]
        return max(map(major_minor, [self.version, *needed]))


class Rocm(Frozen):
    version: Version = Field(description="The ROCm in `url` or `toolchain.base_image`; with neither, 6.4.")
    archs: Annotated[Archs, _made_by("rocm")] = Field(description="Architectures to compile for.")
    path: Text | None = Field(None, description="Where ROCm is in the image; by default /opt/rocm-VERSION.")
    override: Version | None = Field(None, description="The HSA_OVERRIDE_GFX_VERSION that the card needs.")
    url: Text | None = Field(None, description="A ROCm archive for upstream's own rules to download.")
    sha256: Sha256 | None = Field(None, description="The hash of the file that `url` names.")
    check_chips: bool = Field(True, description="Require that XLA's list of AMD chips has each of `archs`.")

    @model_validator(mode="after")
    def _has_one_place(self) -> "Rocm":
        if bool(self.url) != bool(self.sha256):
            raise ValueError("needs both `url` and `sha256`, the hash of that file, or neither")
        if self.url and not re.match(r"https?://[^/@]+/", self.url):
            raise ValueError("has a `url` that is not HTTP or HTTPS, or that holds a login; correct it")
        if self.url and self.path:
            raise ValueError("has `path`, a folder of `toolchain.base_image`, and also `url`; remove one")
        return self


class Bazel(Frozen):
    targets: Names = Field((), description="Targets whose outputs include wheels.")
    artifacts: Names = Field((), description="Targets whose outputs are handed over as they are.")
    first_targets: Names = Field((), description="Risky targets to build first, so that they fail early.")
    run: Runs = Field((), description="`TARGET ARGS` to `bazel run`; `{out}` is the folder for its wheels.")
    configs: Configs = Field((), description="Configs of the tree's `.bazelrc`, after the framework's.")
    flags: Flags = Field((), description="Build flags, one word an item. They come last, so they win.")
    startup: Flags = Field((), description="Bazel's start-up flags.")
    repo_env: dict[VariableName, Text] = Field({}, description="Variables for repository rules.")

    @field_validator("flags", "startup")
    @classmethod
    def _has_no_empty_word(cls, flags: tuple[str, ...]) -> tuple[str, ...]:
        if not all(flags):
            raise ValueError("has an empty item; remove it")
        return flags


class WheelSettings(Frozen):
    platform: PlatformTag | None = Field(
        None, description="A manylinux tag, which is checked; or `auto`, the oldest that is true."
    )
    external_libraries: Names = Field(
        (), description="Libraries that the tag leaves to other packages, such as `libcudart.so.*`."
    )

    local_version: LocalVersion | None = Field(
        None, description="The part of the version after `+`. By default it names the GPUs."
    )


class Smoke(Frozen):
    script: Text | None = Field(None, description="A Python script; without one, the wheels are imported.")
    requirements: Requirements = Field((), description="More packages that the script needs.")
    gpu_requirements: Requirements = Field((), description="More that it needs when it runs on a GPU.")
    data: Names = Field((), description="Files of the source tree that the script finds in its folder.")


class Quarantined(Frozen):
    target: TargetPattern = Field(description="A test, or a pattern such as //pkg:all or //pkg/...")
    reason: Text = Field(description="Why its failure is tolerated.")
    expires: Day = Field(description="The last day, in UTC, on which it is: YYYY-MM-DD.")

    @field_validator("reason")
    @classmethod
    def _says_something(cls, reason: str) -> str:
        if not reason.strip():
            raise ValueError("is empty; say why the failure is tolerated")
        return reason


class Tests(Frozen):
    targets: TargetPatterns = Field((), description="Tests to run; `-` excludes. By default, upstream's.")
    tags: Words | None = Field(None, description="Tag filters; `-` excludes. By default, upstream's.")
    flags: Flags = Field((), description="More flags for `bazel test`, one word an item.")
    attempts: int = Field(3, ge=1, le=10, description="Runs of a failing test; one pass makes it flaky.")
    quarantine: tuple[Quarantined, ...] = Field((), description="Tests whose failure is tolerated for now.")
    gate: bool = Field(False, description="`nightly` publishes only if the tests pass.")
    on_cpu: bool = Field(False, description="Run them without a GPU, and let that pass the gate.")


class Resources(Frozen):
    jobs: Annotated[int, Field(ge=1, le=5000)] | None = Field(None, description="Actions run at once.")
    heap: Size | None = Field(None, description="Bazel's own Java heap.")
    cpus: Annotated[float, Field(gt=0)] | None = Field(None, description="The most CPUs to use.")
    memory: Size | None = Field(None, description="The most memory to use. Docker enforces it.")


class Retry(Frozen):
    messages: Whole = Field((), description="A failure that prints one of these is worth a rerun.")
    stall: float = Field(
        900, gt=0, description="Seconds with no output and no work after which a step is restarted."
    )


class Secret(Frozen):
    env: VariableName | None = Field(None, description="The variable that holds it.")
    file: Text | None = Field(None, description="The file that holds it.")

    @model_validator(mode="after")
    def _is_in_one_place(self) -> "Secret":
        if bool(self.env) == bool(self.file):
            raise ValueError("needs either `env` or `file`, to say where its value is")
        return self


class Evidence(Frozen):
    level: Literal["built", "probed", "rendered"] = Field(description="How far the profile has been run.")
    note: str = Field("", description="What was run, and the public build that the recipe follows.")


class Profile(Frozen):
    # A file may also hold these; they are gone once it is merged with its parents.
    FILE_KEYS: ClassVar[tuple[str, ...]] = ("extends",)

    format: Annotated[Literal[1], known_format(PROFILE_FORMAT)] = Field(
        1, description="The version of this file format."
    )
    description: str = Field("", description="One line for `buildkit list`.")
    evidence: Evidence | None = Field(None, description="How far it is proven. Never inherited.")
    framework: Annotated[Literal["tensorflow", "jax", "bazel", "pyproject"], ANY_CASE] = Field(
        description="What makes the wheels: tensorflow's or jax's rules, any bazel workspace's targets, "
        "or a pyproject's own backend."
    )
    source: Source = Field(description="The tree to build. `extends` replaces it whole.")
    python: PythonVersion = Field(
        "3.12", description="The Python that the wheels are for; 3.14t is free-threaded."
    )
    cpu: CpuLevel | None = Field(
        None,
        description="The instruction level: x86-64, x86-64-v2, avx, x86-64-v3, x86-64-v4 or native. "
        "By default avx for TensorFlow and JAX.",
    )
    toolchain: Toolchain = Field(default_factory=Toolchain)
    cuda: Cuda | None = None
    rocm: Rocm | None = None
    patches: Names = Field((), description="Patch sets by name, or patch files and set folders by path.")
    pins: dict[RepositoryName, Pin] = Field({}, description="Bazel repositories to replace, by name.")
    bazel: Bazel = Field(default_factory=Bazel)
    wheel: WheelSettings = Field(default_factory=WheelSettings)
    secrets: dict[VariableName, Secret] = Field(
        {}, description="Where to find each secret that flags, `repo_env` and URLs name as `{secret:NAME}`."
    )
    public: Words = Field((), description="Names that look like a credential's, but hold no secret.")
    smoke: Smoke | None = Field(None, description="How the wheels are tried. `null` skips the stage.")
    test: Tests = Field(default_factory=Tests, description="What `buildkit test` runs.")
    resources: Resources = Field(default_factory=Resources)
    retry: Retry = Field(default_factory=Retry)

    @property
    def is_upstream(self) -> bool:
        """Whether the framework is TensorFlow or JAX."""
        return self.framework not in WORKSPACES

    @property
    def archs(self) -> tuple[str, ...]:
        gpu = self.cuda or self.rocm
        return gpu.archs if gpu else ()

    @property
    def vendor(self) -> str | None:
        return "cuda" if self.cuda else "rocm" if self.rocm else None

    @property
    def has_locked_hip(self) -> bool:
        """Whether HIP comes from the locked packages, since no image or download brings ROCm."""
        return bool(self.rocm and not self.rocm.url and not self.toolchain.base_image)

    @property
    def cpu_level(self) -> str | None:
        """`cpu` with its default, and with `native` named. None leaves the compiler's own."""
        level = self.cpu or ("avx" if self.is_upstream else None)
        return level and named_level(level)

    @property
    def python_minor(self) -> str:
        """3.12 for 3.12.4, and 3.14t for a free-threaded 3.14."""
        return ".".join(self.python.removesuffix("t").split(".")[:2]) + "t" * self.free_threaded

    @property
    def free_threaded(self) -> bool:
        return self.python.endswith("t")

    @property
    def python_prefix(self) -> str:
        """The image's prefix with the wheels' Python. A path with the version in it keeps actions apart."""
        return f"python{self.python}" if self.toolchain.build_python else "python"

    @property
    def wheel_python(self) -> str:
        return f"{paths.PREFIXES}/{self.python_prefix}/bin/python3"

    @model_validator(mode="after")
    def _is_whole(self) -> "Profile":
        if self.cuda and self.rocm:
            raise ValueError("has both `cuda` and `rocm`; remove one, with `cuda: null` if it is inherited")
        if self.framework == "bazel" and not (self.bazel.targets or self.bazel.run or self.bazel.artifacts):
            raise ValueError(
                "has `framework: bazel` but no `bazel.targets`; name the targets that make wheels"
            )
        return self
