"""Bazel's flags that are no part of a build's identity, since they depend on the machine or the workspace."""

from functools import lru_cache

from buildkit.bazel.events import EVENTS
from buildkit.bazel.repositories import log_flag
from buildkit.bazel.resources import MIB
from buildkit.bazel.session import Session
from buildkit.bazel.sync import State
from buildkit.frameworks.configs import own_flags
from buildkit.hardware.toolkits import numbers
from buildkit.profile.plan import SOURCE_HASH
from buildkit.render import CONFIG
from buildkit.source.tree import Tree
from buildkit.util import paths


def bazel_release(session: Session) -> tuple[int, ...]:
    return numbers(session.recipe.plan.bazel)


def startup_flags(session: Session) -> list[str]:
    return [
        "--max_idle_secs=0",  # the server ends with its container
        "--nosystem_rc",
        "--nohome_rc",
        f"--bazelrc={paths.BAZELRC}",
        f"--output_user_root={paths.CACHE}/bazel",
        f"--output_base={paths.OUTPUT_BASE}",
        f"--host_jvm_args=-Xmx{session.budget.heap // MIB}m",
        # Bazel's own handler of a full heap needs memory too, and can hang for want of it.
        "--host_jvm_args=-XX:+ExitOnOutOfMemoryError",
    ]


def download_flags(session: Session) -> list[str]:
    flags = [f"--repository_cache={paths.DOWNLOADS}"]
    if bazel_release(session) >= (8, 3):
        # A repository from that cache runs no rule, so its downloads would be missing from the manifest.
        flags.append("--repo_contents_cache=")
    return flags


def build_flags(session: Session, state: State, is_replay: bool) -> list[str]:
    """Returns the flags of a command that analyses targets."""
    plan, budget = session.recipe.plan, session.budget
    # Bazel reads the tree's rc files first, so the plan's default would otherwise win over them.
    modes = _own_mode(state.sources["src"]) if plan.default_mode else ()
    flags = [*(f"--compilation_mode={mode}" for mode in modes), f"--config={CONFIG}"]
    flags += [flag.replace(f".{SOURCE_HASH}", f".{state.source_hash}") for flag in plan.version_flags]
    # Bazel measures the machine, not the container, and may run fewer jobs.
    jobs, memory = budget.jobs, budget.capacity.memory // MIB
    if bazel_release(session) >= (7, 1):
        flags += [f"--jobs={jobs}", f"--local_resources=cpu={jobs}", f"--local_resources=memory={memory}"]
    else:
        flags += [f"--jobs={jobs}", f"--local_cpu_resources={jobs}", f"--local_ram_resources={memory}"]
    flags.append(f"--disk_cache={'' if is_replay else paths.ACTIONS}")
    return [*flags, *state.overrides, "--experimental_convenience_symlinks=ignore"]


@lru_cache(1)
def _own_mode(source: Tree) -> tuple[str, ...]:
    """Returns the compilation mode that the tree's rc files set, if they set one."""
    return tuple(own_flags(source, "-c|--compilation_mode")[-1:])


def step_flags(session: Session, verb: str, network: bool) -> list[str]:
    """Returns the flags of a command that buildkit runs and follows, which one in a shell does not get."""
    flags = ["--color=no", "--curses=no", "--show_progress_rate_limit=1"]
    if verb != "mod":
        seconds = max(1, int(min(30, session.recipe.profile.retry.stall / 3)))
        flags.append(f"--progress_report_interval={seconds}")
    flags += [f"--build_event_json_file={EVENTS}", "--nobuild_event_json_file_path_conversion"]
    if not network:
        # With a remote cache this is what keeps downloads off; without, it makes them fail at once.
        prefix = "" if bazel_release(session) >= (7,) else "experimental_"
        flags.append(f"--{prefix}repository_disable_download")
    return [*flags, log_flag()]
