"""The parts of a plan that are the same for every framework."""

import shlex
from collections.abc import Sequence

from buildkit.errors import InputError
from buildkit.frameworks.gpu import rocm_files
from buildkit.frameworks.interface import Row
from buildkit.frameworks.probes import probes_for
from buildkit.frameworks.tree import NO_MODULE_LOCK
from buildkit.hardware import arch_order
from buildkit.hardware.toolkits import numbers
from buildkit.profile.lock import SourceFacts
from buildkit.profile.model import Profile
from buildkit.profile.plan import OWN_TAG_IF_TRUE, SOURCE_HASH, Plan, Run
from buildkit.util import paths

_ACTION_VARIABLES = ("PATH", "LANG", "TZ", "SOURCE_DATE_EPOCH")
_SANDBOXED = "--spawn_strategy=processwrapper-sandbox,local"
"""The one sandbox of Bazel's that starts inside a container."""


def plan_from(
    framework: Sequence[Row], profile: Profile, facts: SourceFacts, bazel: str, pinned: Sequence[str]
) -> Plan:
    """Adds up what every build needs, the framework's rows and the profile's own values, in that order."""
    rows, own = [_base_row(profile, facts, bazel), *framework], profile.bazel

    def listed(field: str) -> tuple[str, ...]:
        return tuple(item for row in rows for item in getattr(row, field))

    def mapped(field: str) -> dict[str, str]:
        return {name: value for row in rows for name, value in getattr(row, field).items()}

    # A config among the flags would expand last and undo the profile's values.
    late_configs = [flag.removeprefix("--config=") for flag in own.flags if flag.startswith("--config=")]
    not_modules = tuple(name for name in pinned if name not in facts.modules)
    can_look_up = facts.bzlmod and numbers(bazel) >= (7, 1)
    override = profile.rocm.override if profile.rocm else None
    return Plan(
        bazel=bazel,
        archs=profile.archs,
        base_image=profile.toolchain.base_image,
        setup=profile.toolchain.setup,
        image_files=rocm_files(profile) if profile.is_upstream else {},
        probes=probes_for(profile),
        startup=own.startup,
        default_mode="opt",
        imports=listed("imports"),
        configs=_in_order(listed("configs"), (*own.configs, *late_configs)),
        options=listed("options"),
        repo_env=mapped("repo_env") | own.repo_env,
        pinned_repositories=() if can_look_up else not_modules,
        pinned_modules=tuple(name for name in pinned if name in facts.modules),
        bzlmod_pins=not_modules if can_look_up else (),
        profile_flags=tuple(flag for flag in own.flags if not flag.startswith("--config=")),
        locked_python=not profile.is_upstream,
        env=mapped("env"),
        first_targets=tuple(dict.fromkeys(listed("first_targets") + own.first_targets)),
        second_targets=listed("second_targets"),
        targets=tuple(dict.fromkeys(listed("targets") + own.targets)),
        artifacts=own.artifacts,
        runs=tuple(map(_parse_run, listed("runs") + own.run)),
        build_requires=facts.build_requires if profile.framework == "pyproject" else None,
        failure_hint="".join(row.failure_hint for row in rows),
        local_version=profile.wheel.local_version,
        version_parts=() if profile.wheel.local_version else version_parts(profile),
        version_flags=listed("version_flags"),
        wheel_platform=profile.wheel.platform or OWN_TAG_IF_TRUE,
        external_libraries=profile.wheel.external_libraries,
        requirements=listed("requirements"),
        gpu_requirements=tuple(map("".join, sorted(mapped("gpu_requirements").items()))),
        run_env={"HSA_OVERRIDE_GFX_VERSION": override} if override else {},
    )


def _base_row(profile: Profile, facts: SourceFacts, bazel: str) -> Row:
    # TensorFlow and JAX are built remotely upstream, so they declare their inputs, and are spared the links.
    options = ["--spawn_strategy=local" if profile.is_upstream else _SANDBOXED]
    for name in _ACTION_VARIABLES:
        options += [f"--{scope}action_env={name}={paths.ENVIRONMENT[name]}" for scope in ("", "host_")]
    major = int(bazel.split(".")[0])
    if not facts.bzlmod and major in (7, 8):
        options += ["--noenable_bzlmod", *(["--enable_workspace"] if major == 8 else [])]
    if NO_MODULE_LOCK in facts.traits:  # the compile has no registry to ask, so it needs the fetch's lock
        options.append("--lockfile_mode=update")
    repo_env = {
        # Bazel configures its own C++ toolchain even when another is chosen, and looks for gcc otherwise.
        "CC": profile.toolchain.clang or paths.CLANG,
        # Under Bzlmod only a flag asks for free threading, and the suffix is refused.
        "HERMETIC_PYTHON_VERSION": profile.python_minor.replace("t", "" if facts.bzlmod else "-ft"),
    }
    env = {"PYTHONPATH": paths.PACKAGES} if profile.toolchain.python_packages or facts.build_requires else {}
    return Row(options=tuple(options), repo_env=repo_env, env=env)


def version_parts(profile: Profile) -> tuple[str, ...]:
    """Returns what tells a build's version from another's: its GPUs, and a framework's patches and edits."""
    gpus = [arch.replace("_", "") for arch in sorted(profile.archs, key=arch_order)]
    return (*gpus, SOURCE_HASH) if profile.is_upstream else tuple(gpus)


def _in_order(planned: Sequence[str], own: Sequence[str]) -> tuple[str, ...]:
    """Returns the plan's configs, then the profile's, then the plan's for CUDA, which those would undo."""
    for_cuda = [name for name in planned if "cuda" in name]
    return (*dict.fromkeys(name for name in (*planned, *own) if name not in for_cuda), *for_cuda)


def _parse_run(command: str) -> Run:
    try:
        target, *arguments = shlex.split(command)
    except ValueError:
        fix = "Write it like `//:make_wheel --output={out}`, with every quote closed."
        message = f"`bazel.run` has {command!r}, which is not a target and its arguments."
        raise InputError(message, fix) from None
    return Run(target=target, arguments=tuple(word.replace("{out}", paths.RUN_OUTPUT) for word in arguments))
